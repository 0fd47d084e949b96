pub const TABLE: &[u8] = &[];
