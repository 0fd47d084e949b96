//! Damaged texts for the tests of the command's own readers.

#[path = "../../warpsmith-build/src/parser_tests/mutation.rs"]
mod mutation;

/// Checks that `accepts` ends without a panic on changed forms of `seed`, and takes some of them but not all.
#[track_caller]
pub fn survives(seed: &str, mut accepts: impl FnMut(&str) -> bool) {
    let rounds = std::env::var("PARSER_ROUNDS").map_or(300, |text| text.parse().unwrap());
    let (seeds, mut random) = ([seed.into()], fastrand::Rng::with_seed(1));
    let mut next = || String::from_utf8_lossy(&mutation::mutate(&seeds, &mut random)).into_owned();
    let accepted = (0..rounds).filter(|_| accepts(&next())).count();
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds}");
}
