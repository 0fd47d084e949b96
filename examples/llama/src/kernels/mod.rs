//! The kernels. A token takes five launches for each layer: four products and one attention.

pub mod attention;
pub mod products;
pub mod random;
pub mod tokens;
