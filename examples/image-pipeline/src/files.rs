//! Reads a photograph and writes the result.

use std::path::Path;

use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageFormat, ImageReader, ImageResult};

pub struct Picture {
    /// The width and the height.
    pub size: [usize; 2],
    pub pixels: Vec<[u8; 4]>,
}

/// Reads a PNG or a JPEG of any size, whatever its extension, and turns it upright.
pub fn read(path: &Path) -> Result<Picture, String> {
    let decode = || -> ImageResult<_> {
        let mut reader = ImageReader::open(path)?.with_guessed_format()?;
        reader.no_limits();
        let mut decoder = reader.into_decoder()?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image.into_rgba8())
    };
    let image =
        decode().map_err(|why| format!("cannot read {} as a PNG or JPEG image: {why}", path.display()))?;
    let size = [image.width(), image.height()].map(|side| side as usize);
    Ok(Picture { size, pixels: image.as_raw().as_chunks().0.into() })
}

pub fn write_gray(path: &Path, size: [usize; 2], pixels: &[u8]) -> Result<(), String> {
    let [width, height] = size.map(|side| side as u32);
    image::save_buffer_with_format(path, pixels, width, height, ExtendedColorType::L8, ImageFormat::Png)
        .map_err(|why| format!("cannot write {}: {why}", path.display()))
}

#[cfg(test)]
mod tests {
    use image::codecs::jpeg::JpegEncoder;
    use image::{ImageBuffer, ImageEncoder, Luma};

    use super::*;

    #[test]
    fn a_deep_png_is_read_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("größe, 1.JPG");
        ImageBuffer::from_pixel(3, 2, Luma([0x8080u16])).save_with_format(&path, ImageFormat::Png).unwrap();
        let picture = read(&path).unwrap();
        assert_eq!((picture.size, picture.pixels), ([3, 2], vec![[128, 128, 128, 255]; 6]));
    }

    #[test]
    fn a_jpeg_is_turned_upright() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut encoder = JpegEncoder::new(file.as_file());
        let quarter_turn = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        encoder.set_exif_metadata(quarter_turn.into()).unwrap();
        encoder.write_image(&[200; 16 * 8], 16, 8, ExtendedColorType::L8).unwrap();
        assert_eq!(read(file.path()).unwrap().size, [8, 16]);
    }

    #[test]
    fn what_is_no_image_is_refused_by_name() {
        let file = tempfile::NamedTempFile::with_suffix(".png").unwrap();
        for content in [&b""[..], b"text", b"\x89PNG\r\n\x1a\n\0\0"] {
            std::fs::write(&file, content).unwrap();
            assert!(read(file.path()).err().unwrap().contains(file.path().to_str().unwrap()));
        }
    }
}
