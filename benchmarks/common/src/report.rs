//! The results as Markdown and as JSON.

use std::path::Path;

use serde_json::json;

use crate::bench::{Bench, ROUNDS, Row};
use crate::{Result, chart};

/// The cases of one group.
pub struct Group {
    pub name: &'static str,
    pub peers: String,
    /// From the least.
    pub ratios: Vec<f64>,
}

impl Group {
    pub fn all(rows: &[Row]) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for row in rows {
            if let Some(group) = groups.iter_mut().find(|group| group.name == row.case.group) {
                group.ratios.push(row.ratio());
                group.ratios.sort_by(f64::total_cmp);
            } else {
                let peers = Vec::from_iter(row.sides[1..].iter().map(|(name, _)| *name)).join(" or ");
                groups.push(Self { name: row.case.group, peers, ratios: vec![row.ratio()] });
            }
        }
        groups
    }

    pub fn geometric_mean(&self) -> f64 {
        (self.ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / self.ratios.len() as f64).exp()
    }
}

/// The head of the table of all cases.
pub const HEAD: &str = "| Group | Case | Warpsmith | Peers | Ratio |\n|---|---|---|---|---|";

/// One line of the table of all cases.
pub fn line(row: &Row) -> String {
    let rates = Vec::from_iter(row.rates().map(|rate| format!("{rate:.*}", usize::from(rate < 1000.0))));
    let peers = row.sides.iter().zip(&rates).skip(1).map(|((name, _), rate)| format!("{name} {rate}"));
    let (case, peers) = (&row.case, Vec::from_iter(peers).join(", "));
    format!("| {} | {} | {} {} | {peers} | {:.3} |", case.group, case.name, rates[0], case.unit, row.ratio())
}

/// Prints the summary, and leaves every round's time and the chart in `folder`, in files called `name`.
pub fn finish(bench: &Bench, folder: &Path, name: &str) -> Result {
    println!("\n{}", summary(&bench.rows));
    std::fs::write(folder.join(format!("{name}.json")), json(bench))?;
    std::fs::write(folder.join(format!("{name}.svg")), chart::draw(&bench.gpu.to_string(), &bench.rows))?;
    println!("{} has {name}.json and {name}.svg", folder.display());
    Ok(())
}

fn summary(rows: &[Row]) -> String {
    let mut text =
        "| Group | Beside | Cases | Geometric mean | Least | Most |\n|---|---|---|---|---|---|\n".to_owned();
    for group @ Group { name, peers, ratios } in &Group::all(rows) {
        let (cases, mean) = (ratios.len(), group.geometric_mean());
        text += &format!(
            "| {name} | {peers} | {cases} | {mean:.3} | {:.3} | {:.3} |\n",
            ratios[0],
            ratios[cases - 1]
        );
    }
    text
}

fn json(bench: &Bench) -> String {
    let case = |row: &Row| {
        let sides = row.sides.iter().zip(row.rates());
        let sides =
            sides.map(|((name, seconds), rate)| json!({ "name": name, "rate": rate, "seconds": seconds }));
        let (case, sides) = (&row.case, Vec::from_iter(sides));
        json!({ "group": case.group, "name": case.name, "unit": case.unit, "ratio": row.ratio(), "sides": sides })
    };
    let (device, cases) = (bench.gpu.to_string(), Vec::from_iter(bench.rows.iter().map(case)));
    format!("{:#}\n", json!({ "device": device, "peers": bench.peers, "rounds": ROUNDS, "cases": cases }))
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::bench::Case;

    /// Ratios of 2 and 0.5 in one group, and of 1.25 in another.
    pub fn rows() -> Vec<Row> {
        let row = |group, ours: f64| Row {
            case: Case::moving(group, "case", 8_000_000_000),
            sides: vec![("Warpsmith", vec![0.1, ours, 99.0]), ("slow", vec![8.0]), ("fast", vec![5.0])],
        };
        vec![row("a", 2.5), row("b", 4.0), row("a", 10.0)]
    }

    #[test]
    fn a_ratio_is_of_medians_and_to_the_fastest_peer() {
        assert_eq!(line(&rows()[1]), "| b | case | 2.0 GB/s | slow 1.0, fast 1.6 | 1.250 |");
        let expected = "| a | slow or fast | 2 | 1.000 | 0.500 | 2.000 |\n| b | slow or fast | 1 | 1.250 | 1.250 | 1.250 |\n";
        assert!(summary(&rows()).ends_with(expected), "{}", summary(&rows()));
    }
}
