//! `inspect` on damaged files, which it must describe or refuse.

#[path = "../../../warpsmith-build/src/parser_tests/mutation.rs"]
mod mutation;

use std::fs;

use crate::machine::{Machine, PROGRAM, workspace};

#[test]
fn no_image_makes_it_panic() {
    let (machine, mut random) = (Machine::new(), fastrand::Rng::with_seed(1));
    let rounds = std::env::var("PARSER_ROUNDS").map_or(40, |text| text.parse().unwrap());
    for (name, option) in [
        ("types.cubin", "--json"),
        ("types.hsaco", "--json"),
        ("types.spv", "--json"),
        ("two.metallib", "--json"),
        ("types.ptx", "--ptx"),
    ] {
        let seed = [fs::read(workspace().join("tests/builds/seeds").join(name)).unwrap()];
        let mut described = 0;
        for round in 0..rounds {
            machine.write(name, mutation::mutate(&seed, &mut random));
            let output = machine.command(PROGRAM).args(["inspect", name, option]).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(matches!(output.status.code(), Some(0 | 1)), "{name} in round {round}: {said}");
            described += usize::from(output.status.success());
        }
        assert!(0 < described && described < rounds, "{described} of {name}");
    }
}
