use glam::{Quat, Vec3};
use sha2::{Digest, Sha256};
use warpsmith::device::prelude::*;

/// Turns each point about `axis`, and puts it on the unit sphere.
#[kernel]
pub fn turn(axis: Vec3, angle: f32, points: Each<Vec3>) {
    let rotation = Quat::from_axis_angle(axis.normalize(), angle);
    for (_, point) in points {
        *point = (rotation * *point).normalize_or_zero();
    }
}

/// Digest `i` is the SHA-256 of the first `i` bytes of `message`.
#[kernel]
pub fn hash_prefixes(message: &[u8], digests: Each<[u8; 32]>) {
    for (i, digest) in digests {
        *digest = Sha256::digest(&message[..i]).into();
    }
}
