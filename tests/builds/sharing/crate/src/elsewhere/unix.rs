pub const TABLE: &[u8] = include_bytes!("../../data/table.bin");
constant!(MADE = 20);
thread_local!(pub static COUNT: u32 = const { 0 });
