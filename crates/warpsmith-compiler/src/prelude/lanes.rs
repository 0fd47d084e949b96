//! The shuffles that count from a thread's own lane, in terms of the one that names a lane.

use super::Prelude;

/// What they call, for a prelude that does not define it.
pub const DECLARATIONS: &str =
    "declare i32 @warpsmith.lane_idx()\ndeclare i32 @warpsmith.shuffle_lane(i32, i32)\n";

pub fn add_relative_shuffles(prelude: &mut Prelude, lanes: usize) {
    for (name, operation) in [("up", "sub"), ("down", "add"), ("xor", "xor")] {
        let body = format!(
            "%own = call i32 @warpsmith.lane_idx()
             %other = {operation} i32 %own, %operand
             %exists = icmp ult i32 %other, {lanes}
             %lane = select i1 %exists, i32 %other, i32 %own
             %r = call i32 @warpsmith.shuffle_lane(i32 %word, i32 %lane)
             ret i32 %r"
        );
        prelude.define("i32", format!("shuffle_{name}"), "i32 %word, i32 %operand", body);
    }
}
