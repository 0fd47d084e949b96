//! Reads the cache's size limit.

const VARIABLE: &str = "WARPSMITH_CACHE_SIZE";
const DEFAULT: u64 = 2 << 30;

pub fn from_environment() -> Result<u64, String> {
    parse(&crate::cargo::unwatched_env(VARIABLE).unwrap_or_default().to_string_lossy())
}

/// The limit in bytes. Every unit is a power of 1024, and empty counts as unset.
pub fn parse(value: &str) -> Result<u64, String> {
    let text = value.trim().to_ascii_lowercase();
    if text.is_empty() {
        return Ok(DEFAULT);
    }
    let (number, unit) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | '.')).unwrap_or(text.len()));
    let power = match unit.trim_start() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(1),
        "m" | "mb" | "mib" => Some(2),
        "g" | "gb" | "gib" => Some(3),
        "t" | "tb" | "tib" => Some(4),
        _ => None,
    };
    match (number.parse::<f64>(), power) {
        (Ok(number), Some(power)) => Ok((number * 1024_u64.pow(power) as f64) as u64),
        _ => Err(format!(
            "{VARIABLE} is `{value}`. Set it to a size such as 500M or 2G, or to a number of bytes"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_with_and_without_units() {
        let sizes = ["", "0", "12345", "500M", "2G", "2GiB", " 1.5 gb "].map(|text| parse(text).unwrap());
        assert_eq!(sizes, [2 << 30, 0, 12345, 500 << 20, 2 << 30, 2 << 30, 3 << 29]);
    }

    #[test]
    fn anything_else_is_refused_by_name() {
        for text in ["big", "G", "-1", "2X", "1.2.3", "1e9", "2 G B", "2é"] {
            assert!(parse(text).unwrap_err().starts_with(&format!("WARPSMITH_CACHE_SIZE is `{text}`. Set")));
        }
    }
}
