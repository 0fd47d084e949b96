//! The building blocks of `warpsmith-kernels`, on types of awkward sizes and with an operator that is not commutative.
#![cfg(test)]

mod epilogues;
mod kernels;
mod products;
mod tests;

warpsmith::include_kernels!();
