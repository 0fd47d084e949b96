//! `cache`: shows and clears the kernel cache.

use indicatif::HumanBytes;
use serde_json::json;
use warpsmith_build::tooling::{Usage, cache_usage, clear_cache};

use crate::failure::Result;
use crate::output::{self, count};

/// Show or clear the cache of compiled kernels
#[derive(clap::Args)]
pub struct Arguments {
    /// What to do
    #[arg(value_enum, default_value = "show")]
    action: Action,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print its folder, size and limit
    Show,
    /// Remove every result that no running build uses
    Clear,
}

pub fn run(&Arguments { action, json }: &Arguments) -> Result {
    let before = cache_usage()?;
    let after = (action == Action::Clear).then(|| clear_cache().and_then(|()| cache_usage())).transpose()?;
    let Usage { folder, results, bytes, limit } = after.as_ref().unwrap_or(&before);
    let (folder, freed) = (folder.to_string_lossy(), before.bytes.saturating_sub(*bytes));
    let removed = before.results.saturating_sub(*results);
    if json {
        return output::print_json(&json!({
            "folder": folder, "results": results, "bytes": bytes, "limit_bytes": limit,
            "removed_results": removed, "removed_bytes": freed,
        }));
    }
    output::print(&match action {
        Action::Show => {
            format!(
                "folder   {folder}\nresults  {results}\nsize     {} of {}\n",
                HumanBytes(*bytes),
                HumanBytes(*limit)
            )
        }
        Action::Clear => {
            let kept = format!("Kept {}, which a running build uses\n", count(*results, "result"));
            let kept = if *results == 0 { "" } else { &kept };
            format!("Removed {} ({}) from {folder}\n{kept}", count(removed, "result"), HumanBytes(freed))
        }
    })
}
