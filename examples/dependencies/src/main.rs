//! Ordinary `no_std` crates at work inside kernels.

use glam::Vec3;
use warpsmith::{GpuBackend, Launch, Result};

mod kernels;
warpsmith::include_kernels!();

fn turn(gpu: &GpuBackend, angle: f32, points: &[Vec3]) -> Result<Vec<Vec3>> {
    let mut points = gpu.upload(points)?;
    kernels::turn(gpu, Launch::over(points.len()), Vec3::Z * 5.0, angle, &mut points)?;
    points.to_vec()
}

fn hash_prefixes(gpu: &GpuBackend, message: &[u8]) -> Result<Vec<[u8; 32]>> {
    let mut digests = gpu.zeros(message.len() + 1)?;
    kernels::hash_prefixes(gpu, Launch::over(digests.len()), &gpu.upload(message)?, &mut digests)?;
    digests.to_vec()
}

fn hex(digest: [u8; 32]) -> String {
    digest.map(|byte| format!("{byte:02x}")).concat()
}

fn main() -> Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    println!("On {gpu}, x turned by a radian is {}", turn(&gpu, 1.0, &[Vec3::X])?[0]);
    println!("and the SHA-256 of `abc` is {}", hex(hash_prefixes(&gpu, b"abc")?[3]));
    Ok(())
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn glam_turns_points() -> Result<()> {
        let points =
            turn(&GpuBackend::new(MODULES)?, 1.0, &[Vec3::X * 3.0, Vec3::ZERO, Vec3::new(0.0, 3.0, 4.0)])?;
        let (sin, cos) = 1f32.sin_cos();
        let expected = [Vec3::new(cos, sin, 0.0), Vec3::ZERO, Vec3::new(-0.6 * sin, 0.6 * cos, 0.8)];
        assert!(
            points.iter().zip(expected).all(|(point, expected)| point.abs_diff_eq(expected, 1e-6)),
            "{points:?}"
        );
        Ok(())
    }

    #[test]
    fn sha2_hashes_every_length() -> Result<()> {
        let message: Vec<u8> = b"abc".iter().copied().chain(0..=255).collect();
        let digests = hash_prefixes(&GpuBackend::new(MODULES)?, &message)?;
        assert_eq!(hex(digests[3]), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        assert!(digests.iter().enumerate().all(|(len, digest)| *digest == *Sha256::digest(&message[..len])));
        Ok(())
    }
}
