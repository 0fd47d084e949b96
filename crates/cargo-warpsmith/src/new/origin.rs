//! Where this command's own Warpsmith came from.

use std::path::Path;

use toml::{Table, Value};

use crate::failure::Result;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum Origin {
    /// With its index, unless it is the default one.
    Registry(Option<String>),
    Git {
        url: String,
        revision: &'static str,
    },
    /// The folder of the crates.
    Path(&'static Path),
}

impl Origin {
    pub fn of_this_command() -> Result<Self> {
        let lost = |what: String| format!("{what}. Install the command again with `cargo install`").into();
        if option_env!("BUILT_FROM_ARCHIVE").is_some() {
            return Ok(Self::Registry(registry_index(include_str!("../../Cargo.toml"))));
        }
        if let Some(revision) = option_env!("BUILT_FROM_REVISION") {
            let fetched = option_env!("BUILT_FROM_URL").filter(|url| !url.is_empty());
            let url = installed_url(revision).or(fetched.map(String::from));
            let url = url.ok_or_else(|| lost("Cargo kept no record of this command's git URL".into()))?;
            return Ok(Self::Git { url, revision });
        }
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("a package is in a folder");
        match crates.join("warpsmith/Cargo.toml").is_file() {
            true => Ok(Self::Path(crates)),
            false => Err(lost(format!("this command's Warpsmith is no longer in {}", crates.display()))),
        }
    }

    /// The line of Cargo.toml for one of Warpsmith's crates.
    pub fn dependency(&self, name: &str) -> String {
        let quoted = |text: &str| Value::from(text).to_string();
        match self {
            Self::Registry(None) => format!("{name} = \"={VERSION}\""),
            Self::Registry(Some(index)) => {
                format!("{name} = {{ version = \"={VERSION}\", registry-index = {} }}", quoted(index))
            }
            Self::Git { url, revision } => {
                format!("{name} = {{ git = {}, rev = {} }}", quoted(url), quoted(revision))
            }
            Self::Path(crates) => {
                format!("{name} = {{ path = {} }}", quoted(&crates.join(name).to_string_lossy()))
            }
        }
    }
}

/// `cargo package` writes it into the archive's manifest.
fn registry_index(manifest: &str) -> Option<String> {
    let manifest: Table = manifest.parse().ok()?;
    Some(manifest.get("dependencies")?.get("warpsmith")?.get("registry-index")?.as_str()?.into())
}

/// The URL as `cargo install` was given it. Git's own note of it drops a user name, which SSH needs.
fn installed_url(revision: &str) -> Option<String> {
    let list = std::env::current_exe().ok()?.ancestors().nth(2)?.join(".crates.toml");
    url_in(&std::fs::read_to_string(list).ok()?, revision)
}

fn url_in(list: &str, revision: &str) -> Option<String> {
    let start = format!("{} {VERSION} (git+", env!("CARGO_PKG_NAME"));
    list.parse::<Table>().ok()?.get("v1")?.as_table()?.keys().find_map(|package| {
        let (source, commit) = package.strip_prefix(&start)?.rsplit_once('#')?;
        commit.starts_with(revision).then(|| source.split('?').next().unwrap_or(source).into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_is_that_of_this_revision_without_its_branch() {
        let list = format!(
            "[v1]\n\"cargo-warpsmith {VERSION} (git+ssh://git@localhost/w.git?branch=b#abc123)\" = []"
        );
        assert_eq!(url_in(&list, "abc123").as_deref(), Some("ssh://git@localhost/w.git"));
        assert_eq!(url_in(&list, "def456"), None);
    }

    #[test]
    fn an_archive_names_its_version_and_any_other_registry() {
        let line = |manifest| Origin::Registry(registry_index(manifest)).dependency("warpsmith");
        assert_eq!(line("dependencies.warpsmith.version = '1'"), format!("warpsmith = \"={VERSION}\""));
        assert_eq!(
            line("dependencies.warpsmith.registry-index = 'file:///index'"),
            format!("warpsmith = {{ version = \"={VERSION}\", registry-index = \"file:///index\" }}")
        );
    }
}
