macro_rules! twice {
    ($value:expr) => { $value * $crate::shapes::TWO };
}

macro_rules! constant {
    ($name:ident = $value:expr) => { pub const $name: u32 = $value; };
}
