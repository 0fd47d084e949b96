//! The results as a picture: for each group a bar to its geometric mean, and a dot for each case.

use crate::bench::Row;
use crate::report::Group;

const WIDTH: f64 = 860.0;
const LEFT: f64 = 330.0;
const RIGHT: f64 = 790.0;
const TOP: f64 = 60.0;
const LINE: f64 = 28.0;

pub fn draw(device: &str, rows: &[Row]) -> String {
    let groups = Group::all(rows);
    let quarters = (rows.iter().map(Row::ratio).fold(1.0, f64::max) * 4.0).ceil() as usize;
    let x = |ratio: f64| (LEFT + ratio * 4.0 / quarters as f64 * (RIGHT - LEFT)).round();
    let bottom = TOP + LINE * groups.len() as f64;
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!("<text x='{x}' y='{y}' text-anchor='{anchor}'>{text}</text>")
    };

    let mut parts = vec![
        format!("<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{}'", bottom + 36.0),
        "font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' fill='white'/>".into(),
        text(WIDTH / 2.0, 22.0, "middle", &format!("Warpsmith's speed over its peer's, on {device}")),
        text(WIDTH / 2.0, 42.0, "middle", "A bar is the geometric mean, and a dot is one case"),
    ];
    for (index, group) in groups.iter().enumerate() {
        let (y, mean) = (TOP + LINE * (index as f64 + 0.5), group.geometric_mean());
        parts.extend([
            text(LEFT - 10.0, y + 4.0, "end", &format!("{} / {}", group.name, group.peers)),
            format!(
                "<rect x='{LEFT}' y='{}' width='{}' height='18' fill='#9cc3e6'/>",
                y - 9.0,
                x(mean) - LEFT
            ),
            text(WIDTH - 16.0, y + 4.0, "end", &format!("{mean:.2}")),
        ]);
        let dot =
            |ratio: &f64| format!("<circle cx='{}' cy='{y}' r='3' fill='#1f4e79' opacity='0.6'/>", x(*ratio));
        parts.extend(group.ratios.iter().map(dot));
    }
    for ratio in (0..=quarters).step_by(quarters.div_ceil(10).next_power_of_two()).map(|n| n as f64 / 4.0) {
        let opacity = if ratio == 1.0 { 0.8 } else { 0.12 };
        parts.push(format!("<path d='M{} {TOP}V{bottom}' stroke='black' opacity='{opacity}'/>", x(ratio)));
        parts.push(text(x(ratio), bottom + 18.0, "middle", &ratio.to_string()));
    }
    parts.join("\n") + "\n</svg>\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_largest_ratio_ends_the_axis() {
        let chart = super::draw("A<B", &crate::report::tests::rows());
        for part in ["<circle cx='790'", "<circle cx='445'", "width='230'", "M560 60V116", "A&lt;B"] {
            assert!(chart.contains(part), "{part} is not in {chart}");
        }
    }
}
