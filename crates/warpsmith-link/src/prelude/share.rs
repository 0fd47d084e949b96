//! A thread's position, under the names by which the dealing of `Each` asks for it.

use super::Prelude;

pub fn add(prelude: &mut Prelude) {
    for name in ["thread_idx", "block_idx", "block_dim", "grid_dim"] {
        for axis in ["x", "y", "z"] {
            let body = format!("%r = call i32 @warpsmith.{name}.{axis}()\nret i32 %r");
            prelude.define("i32", format!("share.{name}.{axis}"), "", body);
        }
    }
}
