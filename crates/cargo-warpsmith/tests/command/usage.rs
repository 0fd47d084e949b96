//! What all subcommands share: help, mistakes, colour and pipes.

use std::os::unix::fs::symlink;

use crate::machine::{Machine, PROGRAM, Run, workspace};

const SUBCOMMANDS: [&str; 7] = ["new", "doctor", "setup", "compile", "inspect", "prebuild", "cache"];

#[test]
fn it_works_through_cargo_and_alone() {
    let mut machine = Machine::new();
    symlink(PROGRAM, machine.home.join("bin/cargo-warpsmith")).unwrap();
    // Cargo would prefer a command that this user has installed.
    let home = machine.home.clone();
    machine.set("CARGO_HOME", home);
    let help =
        machine.shell("cargo warpsmith --help", 0).has(&SUBCOMMANDS).has(&["Exit codes"]).lacks("probe");
    assert_eq!(machine.shell("cargo-warpsmith --help", 0).stdout, help.stdout);
    machine.shell("cargo warpsmith --version", 0).has(&[env!("CARGO_PKG_VERSION")]);
    machine.shell("cargo warpsmith", 2).has(&["Usage: cargo warpsmith"]);
}

#[test]
fn the_manual_has_every_option() {
    let (machine, page) =
        (Machine::new(), std::fs::read_to_string(workspace().join("docs/command.md")).unwrap());
    for subcommand in SUBCOMMANDS {
        let help = machine
            .run(&format!("{subcommand} -h"), 0)
            .has(&[&format!("Usage: cargo warpsmith {subcommand}")]);
        for option in
            help.stdout.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help")
        {
            assert!(page.contains(&format!("`{option}")), "{subcommand} {option}");
        }
    }
}

#[test]
fn a_wrong_command_line_exits_with_2_and_says_why() {
    let machine = Machine::new();
    machine.write("a.cu", "").write("a.rs", "").write("a.txt", "");
    for (arguments, why) in [
        ("docter", "'doctor'"),
        ("cache purge", "show, clear"),
        ("compile a.cu", "--out"),
        ("compile b.cu --out o", "there is no file b.cu"),
        ("compile a.txt --out o", "no compiler takes a.txt"),
        ("compile a.cu --out a.txt", "a.txt is a file"),
        ("compile a.cu --out o --arch 60", "`60` in --arch: sm_60 is below the floor of sm_70"),
        ("compile a.cu --out o --arch ''", "`--arch` is empty"),
        ("compile a.cu --out o --arch 80,gfx942", "a.cu is for NVIDIA GPUs, and gfx942 is none"),
        ("compile a.cu --out o -I nowhere", "no include folder nowhere"),
        ("compile a.cu --out o -D 1x", "defines no macro"),
        ("compile a.cu --out o -j 0", "--jobs"),
        ("compile a.rs --out o -D A", "takes no -I or -D"),
        ("inspect", "there is no Cargo.toml here"),
        ("inspect bin", "bin is no project"),
        ("inspect nothing", "there is no file nothing"),
        ("inspect a.cu --gpu fast", "such as sm_86"),
        ("inspect a.cu --driver 12.4", "--gpu"),
        ("inspect a.cu --gpu gfx942 --driver 12.4", "Leave out `--driver`"),
        ("inspect a.cu --ptx --json", "cannot be used with"),
        ("prebuild", "cargo warpsmith new NAME"),
        ("doctor -p app", "there is no Cargo.toml here"),
    ] {
        assert_eq!(machine.run(arguments, 2).has(&[why]).stdout, "", "{arguments}");
    }
    assert!(!machine.here.join("o").exists());
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let machine = Machine::new();
    for (arguments, code) in [("--help", 0), ("inspect nothing", 2)] {
        machine.run(arguments, code).lacks("\x1b");
        machine.on_a_terminal(&format!("\"$WARPSMITH\" {arguments}"), code).has(&["\x1b[1m"]);
        machine.on_a_terminal(&format!("NO_COLOR=1 \"$WARPSMITH\" {arguments}"), code).lacks("\x1b");
    }
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_disk_is() {
    let machine = Machine::new();
    for (arguments, code) in [("--help", 0), ("cache", 0), ("cache --json", 0), ("new a", 0), ("new a", 2)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = machine.command(PROGRAM);
        Run::of(command.args(arguments.split(' ')).stdout(closed.try_clone().unwrap()).stderr(closed), code);
    }
    machine.run("cache > /dev/full", 1).has(&["cannot write the output"]);
}
