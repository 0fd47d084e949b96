//! Chooses the features that a dependency gets on the GPU.

use std::collections::{BTreeMap, BTreeSet};

/// The `[features]` of a package.
pub struct Features(pub BTreeMap<String, Vec<String>>);

impl Features {
    /// Whether a feature is `std` or `alloc`, or turns on one of those, in this package or in another.
    pub fn needs_std(&self, name: &str) -> bool {
        let is_std =
            |entry: &&str| !entry.contains('?') && matches!(entry.rsplit('/').next(), Some("std" | "alloc"));
        self.implied(name).iter().any(is_std)
    }

    /// Those of `asked` that work without `std`. If `default` does not, it gives way to those of its parts that do.
    pub fn for_the_gpu(&self, asked: &[&str]) -> BTreeSet<String> {
        let (for_host, mut kept): (Vec<_>, Vec<_>) =
            asked.iter().copied().partition(|name| self.needs_std(name));
        if for_host.contains(&"default") {
            let (for_host, others): (Vec<_>, Vec<_>) =
                self.entries("default").partition(|name| self.needs_std(name));
            // A dependency that a feature of the host turns on is there to serve it, like the system's random numbers.
            let serving = BTreeSet::from_iter(for_host.iter().flat_map(|name| self.implied(name)));
            let serves =
                |name: &str| serving.contains(name) && self.entries(name).any(|own| own.contains([':', '/']));
            kept.extend(others.into_iter().filter(|name| !serves(name)));
        }
        kept.into_iter().filter(|name| self.0.contains_key(*name)).map(String::from).collect()
    }

    pub fn entries(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(name).into_iter().flatten().map(String::as_str)
    }

    /// The feature itself, and all that it turns on.
    fn implied<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![name]);
        while let Some(name) = pending.pop() {
            if found.insert(name) {
                pending.extend(self.entries(name));
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_needs_std_or_serves_it_is_left_out() {
        let table = "default: std chacha system small exact thread\nstd: alloc exact\nalloc:\nchacha: dep:chacha\n\
            system: core/system\nsmall:\nexact:\nthread: std chacha system\nfiles: io/std\nweak: io?/std";
        let rows = table.lines().filter_map(|row| row.split_once(':'));
        let rows =
            rows.map(|(name, entries)| (name.into(), entries.split_whitespace().map(String::from).collect()));
        let features = super::Features(rows.collect());
        for (asked, kept) in [
            (&["default"][..], &["exact", "small"][..]),
            (&["default", "chacha"], &["chacha", "exact", "small"]),
            (&["thread", "small", "files", "weak"], &["small", "weak"]),
        ] {
            assert_eq!(Vec::from_iter(features.for_the_gpu(asked)), kept);
        }
    }
}
