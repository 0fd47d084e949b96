//! The GPU and the driver that the user names.

use std::fmt;

use warpsmith_image::{Arch, CudaDevice, CudaVersion, Gfx, Image, Module, Sm, select, select_gfx};

use crate::failure::{Exit, Result};

/// Well-known products, as [`parse`] leaves their names. A GeForce card goes by its series.
const PRODUCTS: [(&str, &[&str]); 14] = [
    ("sm_60", &["p100"]),
    ("sm_61", &["p4", "p40", "gtx10xx"]),
    ("sm_70", &["v100"]),
    ("sm_75", &["t4", "gtx16xx", "rtx20xx"]),
    ("sm_80", &["a100", "a30", "a800"]),
    ("sm_86", &["a10", "a10g", "a40", "rtx30xx"]),
    ("sm_89", &["l4", "l40", "l40s", "rtx40xx"]),
    ("sm_90", &["h100", "h200", "h20", "h800", "gh200"]),
    ("sm_100", &["b100", "b200", "gb200"]),
    ("sm_103", &["b300", "gb300"]),
    ("sm_120", &["rtx50xx"]),
    ("gfx908", &["mi100"]),
    ("gfx90a", &["mi210", "mi250", "mi250x"]),
    ("gfx942", &["mi300a", "mi300x", "mi325x"]),
];

/// The first release of NVIDIA's driver for each version of CUDA.
#[rustfmt::skip]
const RELEASES: [(u32, (u32, u32)); 24] = [
    (410, (10, 0)), (418, (10, 1)), (440, (10, 2)), (450, (11, 0)), (455, (11, 1)), (460, (11, 2)), (465, (11, 3)),
    (470, (11, 4)), (495, (11, 5)), (510, (11, 6)), (515, (11, 7)), (520, (11, 8)), (525, (12, 0)), (530, (12, 1)),
    (535, (12, 2)), (545, (12, 3)), (550, (12, 4)), (555, (12, 5)), (560, (12, 6)), (565, (12, 7)), (570, (12, 8)),
    (575, (12, 9)), (580, (13, 0)), (590, (13, 1)),
];

#[derive(Clone, Copy)]
pub enum Gpu {
    /// Without a driver, any version will do.
    Nvidia(Sm, Option<CudaVersion>),
    Amd(Gfx),
}

pub fn parse(text: &str) -> std::result::Result<Arch, String> {
    let lower = text.trim().to_lowercase();
    let words = lower
        .split([' ', '-'])
        .filter(|word| !["", "nvidia", "geforce", "tesla", "amd", "instinct"].contains(word));
    let words = Vec::from_iter(words);
    let product = match words[..] {
        [series @ ("gtx" | "rtx"), number, ..] => format!("{series}{number}"),
        _ => words.first().copied().unwrap_or_default().into(),
    };
    let product = match product.as_bytes() {
        // Workstation cards, such as the RTX 4000 and 5880, and the RTX 2050 are of other generations than their numbers.
        [b'g', b't', b'x', _, _, _, b'0'] | [b'r', b't', b'x', _, b'0', b'5'..=b'9', b'0']
            if product != "rtx2050" =>
        {
            product.get(..5).map(|series| format!("{series}xx")).unwrap_or_default()
        }
        _ => product,
    };
    let name =
        PRODUCTS.iter().find(|(_, names)| names.contains(&&*product)).map_or(&*lower, |(arch, _)| arch);
    let sm = Sm::parse(name).map(|sm| Arch::Sm(Sm::new(sm.major, sm.minor)));
    sm.or(Gfx::parse(name).map(Arch::Gfx)).ok_or(
        "name its architecture, such as sm_86, 9.0 or gfx942. `cargo warpsmith doctor` prints it on that machine".into(),
    )
}

pub fn parse_driver(text: &str) -> std::result::Result<CudaVersion, String> {
    let numbers = text.trim().split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>();
    let version = match numbers.as_deref() {
        Some(&[major @ ..100, ref rest @ ..]) => Some((major, rest.first().copied().unwrap_or(0))),
        // What a later release supports is unknown.
        Some(&[release @ ..595, ..]) => {
            RELEASES.iter().rfind(|(first, _)| *first <= release).map(|(_, version)| *version)
        }
        _ => None,
    };
    version
        .map(|(major, minor)| CudaVersion(major, minor))
        .ok_or("give the CUDA version that nvidia-smi prints, such as 12.4".into())
}

impl Gpu {
    pub fn new(arch: Arch, driver: Option<CudaVersion>) -> Result<Self> {
        match (arch, driver) {
            (Arch::Sm(sm), _) => Ok(Self::Nvidia(sm, driver)),
            (Arch::Gfx(gfx), None) => Ok(Self::Amd(gfx)),
            _ => Err(Exit::Usage
                .because(format!("the image for {arch} does not depend on a driver. Leave out `--driver`"))),
        }
    }

    pub fn sm(self) -> Option<Sm> {
        if let Self::Nvidia(sm, _) = self { Some(sm) } else { None }
    }

    /// As the runtime does.
    pub fn select(
        self,
        module: &Module,
        kernel: Option<&str>,
    ) -> std::result::Result<&'static Image, String> {
        let choice = match self {
            Self::Nvidia(capability, driver) => select(
                module,
                kernel,
                CudaDevice { capability, driver: driver.unwrap_or(CudaVersion(u32::MAX, 0)) },
            ),
            Self::Amd(gfx) => select_gfx(module, kernel, gfx),
        };
        choice.map_err(|why| why.to_string())
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(sm, Some(driver)) => write!(f, "{sm} with a driver for CUDA {driver}"),
            Self::Nvidia(sm, None) => sm.fmt(f),
            Self::Amd(gfx) => gfx.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_go_by_architecture_or_by_product() {
        for (name, arch) in [
            ("8.6", "sm_86"),
            ("SM_90a", "sm_90"),
            ("61", "sm_61"),
            ("gfx90a:xnack-", "gfx90a:xnack-"),
            ("NVIDIA H100 80GB HBM3", "sm_90"),
            ("Tesla V100-SXM2-16GB", "sm_70"),
            ("GeForce RTX 4070 Ti", "sm_89"),
            ("rtx3090", "sm_86"),
            ("MI300X", "gfx942"),
        ] {
            assert_eq!(parse(name).unwrap().to_string(), arch);
        }
        for name in
            ["", "fast", "RTX 4000", "RTX 5000 Ada", "RTX 5880", "RTX 2050", "rtx40", "4090", "rtxé9é"]
        {
            assert!(parse(name).is_err(), "{name}");
        }
        crate::damage::survives("GeForce RTX 4070 Ti", |text| parse(text).is_ok());
    }

    #[test]
    fn drivers_go_by_cuda_version_or_by_release() {
        let versions = ["12.4", "11", "12.4.1", "550.54.15", "552.22", "440"]
            .map(|text| parse_driver(text).unwrap().to_string());
        assert_eq!(versions, ["12.4", "11.0", "12.4", "12.4", "12.4", "10.2"]);
        assert!(["", "new", "12.", "390.1", "900"].iter().all(|text| parse_driver(text).is_err()));
        crate::damage::survives("550.54.15", |text| parse_driver(text).is_ok());
    }
}
