pub fn size(name: &str) -> usize {
    std::fs::read(name).map_or(0, |bytes| bytes.len())
}
