//! `new`. Its project is run in the tests of projects, and from a registry's archives in those of the manual.

use std::path::Path;

use crate::machine::{Machine, names, workspace};

#[test]
fn a_bad_name_creates_nothing() {
    let machine = Machine::new();
    for (name, why) in [
        ("2d", "start with a letter"),
        ("'my app'", "it has ' '"),
        ("été", "only ASCII"),
        ("'a\"b'", "it has '\"'"),
        ("deep/fn", "keyword"),
        ("gen", "keyword"),
        ("test", "Rust or Cargo uses"),
        ("warpsmith-build", "Warpsmith's own"),
        ("NUL", "Windows"),
        ("fine --name ''", "start with a letter"),
    ] {
        machine.run(&format!("new {name}"), 2).has(&[why, "Choose another name"]);
    }
    assert_eq!(names(&machine.here), ["bin"]);
    machine.run("new 'deep/mon été' --name summer", 0);
    assert!(machine.read("deep/mon été/Cargo.toml").contains("name = \"summer\""));
}

#[test]
fn nothing_is_overwritten() {
    let machine = Machine::new();
    machine.write("app/Cargo.toml", "mine").write("file", "mine").shell("ln -s nowhere link", 0);
    for name in ["app", "app/", "file", "link", "bin", ". --name a"] {
        machine.run(&format!("new {name}"), 2).has(&["exists already"]);
    }
    machine.run("new file/app", 1).has(&["cannot create file/app"]);
    assert_eq!([machine.read("app/Cargo.toml"), machine.read("file")], ["mine"; 2]);
    assert_eq!((names(&machine.here).len(), names(&machine.here.join("app")).len()), (4, 1));
}

#[test]
fn below_a_workspace_it_is_a_member_only_if_that_lists_it() {
    let (machine, manifest) = (Machine::new(), "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n");
    machine.write("Cargo.toml", manifest);
    for (folder, root) in [("crates/inside", ""), ("outside", "outside")] {
        machine.run(&format!("new {folder}"), 0);
        let metadata =
            machine.shell(&format!("cd {folder} && cargo metadata --no-deps --format-version=1"), 0).json();
        assert_eq!(Path::new(metadata["workspace_root"].as_str().unwrap()), machine.here.join(root));
        let dependency = &metadata["packages"][0]["dependencies"][0];
        assert_eq!(Path::new(dependency["path"].as_str().unwrap()), workspace().join("crates/warpsmith"));
    }
    assert_eq!(machine.read("Cargo.toml"), manifest);
}

#[test]
fn a_command_from_git_names_its_url_and_revision() {
    let mut machine = Machine::new();
    // With one place and one date, Cargo keeps one checkout for as long as the sources stay.
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mon dépôt.git");
    let url = format!("file://{}", repository.display()).replace("mon dépôt", "mon%20d%C3%A9p%C3%B4t");
    machine
        .set("SOURCES", workspace())
        .set("REPOSITORY", &repository)
        .set("URL", &url)
        .unset("CARGO_NET_OFFLINE");
    let commit = "GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1000000000 +0000' \
        git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -q --allow-empty -m test";
    let script = format!(
        "set -e; rm -rf \"$REPOSITORY\"; git init -q \"$REPOSITORY\"; cd \"$SOURCES\"
        cp -R Cargo.* LICENSE-* README.md benchmarks crates examples tests xtask \"$REPOSITORY\"
        cd \"$REPOSITORY\"; git add .; {commit}; git rev-parse HEAD"
    );
    let revision = machine.shell(&script, 0).stdout.trim().to_owned();
    // In a target folder that it has used before, `cargo install --git` takes another revision's build for fresh.
    machine.set("CARGO_TARGET_DIR", repository.with_file_name("target-of-git"));
    machine.shell("rm -rf \"$CARGO_TARGET_DIR\"/debug/.fingerprint/*warpsmith*", 0);
    machine.shell("cargo install --locked --debug --root installed --git \"$URL\" cargo-warpsmith", 0);
    machine.shell(&format!("cd \"$REPOSITORY\" && {commit}"), 0);

    // A copy has no record of its installation beside it.
    machine.shell("installed/bin/cargo-warpsmith new a && cp installed/bin/* copy && ./copy new b", 0);
    for name in ["a", "b"] {
        machine.shell(
            &format!("cd {name} && cp \"$SOURCES/Cargo.lock\" . && cargo update --offline --workspace"),
            0,
        );
        let lock = machine.read(&format!("{name}/Cargo.lock"));
        for package in ["warpsmith", "warpsmith-build"] {
            let entry = lock
                .split("[[package]]")
                .find(|entry| entry.contains(&format!("name = \"{package}\"\n")))
                .unwrap();
            assert!(entry.contains(&format!("source = \"git+{url}?rev={revision}#{revision}\"")), "{entry}");
        }
    }
}
