//! Unpacks Debian's packages into a folder, which needs no rights of root and changes nothing else on the machine.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::tools::install;
use crate::workspace::{output, run};

/// The release whose own packages are too old, so that they come from its backports.
const OLD_RELEASE: &str = "bookworm";

/// Unpacks the package, and those of its dependencies that the machine lacks or has in too old a version.
pub fn unpack(folder: &Path, package: &str) -> Result {
    install(folder, &format!("{package} from Debian's packages"), || {
        let state = folder.join("apt");
        download(&state, package).map_err(|error| format!("{error}. This needs a system with `apt-get`"))?;
        for item in state.join("archives").read_dir()? {
            let file = item?.path();
            if file.extension().is_some_and(|own| own == "deb") {
                run(Command::new("dpkg-deb").arg("--extract").arg(file).arg(folder))?;
            }
        }
        Ok(fs::remove_dir_all(state)?)
    })
}

/// Runs apt with the machine's sources, but with lists and a cache of its own in `state`.
fn download(state: &Path, package: &str) -> Result {
    for name in ["lists/partial", "archives/partial", "no-sources"] {
        fs::create_dir_all(state.join(name))?;
    }
    let place = state.display();
    // The machine's hooks would act on its own lists and caches.
    let mut settings = format!(
        "Dir::State::lists \"{place}/lists\";\nDir::Cache \"{place}\";\nDebug::NoLocking \"true\";\n\
         #clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n\
         #clear Acquire::IndexTargets::deb::DEP-11;\n"
    );
    let mut options = Vec::new();
    let backports = format!("{OLD_RELEASE}-backports");
    if let Some(mirror) = mirror_of_old_release()? {
        let suites = [OLD_RELEASE, &backports].map(|suite| format!("deb {mirror} {suite} main\n"));
        fs::write(state.join("sources.list"), suites.concat())?;
        settings += &format!(
            "Dir::Etc::SourceList \"{place}/sources.list\";\nDir::Etc::SourceParts \"{place}/no-sources\";\n"
        );
        options.extend(["--target-release", &backports]);
    }
    let file = state.join("apt.conf");
    fs::write(&file, settings)?;
    let apt = |words: &str| {
        let mut command = Command::new("apt-get");
        command.arg("--config-file").arg(&file).arg("-qq").args(words.split(' '));
        command
    };
    run(&mut apt("update"))?;
    run(apt("install --download-only --reinstall --no-install-recommends").args(options).arg(package))
}

/// The mirror from which the machine gets [`OLD_RELEASE`], if it runs that release.
fn mirror_of_old_release() -> Result<Option<String>> {
    let mut command = Command::new("apt-get");
    command.args(["indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Component: main"]);
    let mirrors = output(command.arg(format!("Release: {OLD_RELEASE}")))?;
    Ok(mirrors.lines().next().map(String::from))
}
