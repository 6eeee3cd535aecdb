//! The ratios as an SVG: a line for each file and a panel for each mode.

use std::collections::BTreeSet;

use crate::report::Report;

const LABELS: f64 = 220.0;
const PANEL: f64 = 170.0;
const LONGEST_BAR: f64 = 120.0;
const TOP: f64 = 50.0;
const LINE: f64 = 18.0;
/// Longer bars are cut here, so that one row does not flatten the rest. Their labels stay exact.
const MOST: f64 = 6.0;

/// Draws on its own white card, so it reads the same on light and dark pages.
pub fn draw(report: &Report) -> String {
    let files: Vec<&str> = BTreeSet::from_iter(report.modes().flatten().map(|row| &*row.file)).into_iter().collect();
    let width = LABELS + PANEL * report.modes().count().max(2) as f64;
    let bottom = TOP + LINE * files.len() as f64;
    let scale = LONGEST_BAR / report.modes().flatten().filter_map(|row| row.ratio).fold(2.0, f64::max).min(MOST);

    let mut parts = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{}" font-family="sans-serif" font-size="12" fill="#1f2328">"##,
            bottom + 12.0
        ),
        r##"<rect width="100%" height="100%" rx="6" fill="#fff"/>"##.into(),
        text(10.0, 20.0, "Marquetry's speed over the fastest peer's. The line marks equal speed."),
    ];
    parts.extend(files.iter().enumerate().map(|(line, file)| text(10.0, TOP + LINE * line as f64 + 11.0, file)));
    for (panel, rows) in report.modes().enumerate() {
        let x = LABELS + PANEL * panel as f64;
        parts.push(text(x, TOP - 8.0, &rows[0].mode.to_string()));
        for (row, ratio) in rows.iter().filter_map(|row| Some((row, row.ratio?))) {
            let y = TOP + LINE * files.partition_point(|file| **file < *row.file) as f64;
            let (length, colour) = (ratio.min(MOST) * scale, if ratio < 1.0 { "#d9730d" } else { "#4c8fd6" });
            parts.push(format!(r#"<rect x="{x}" y="{y}" width="{length:.1}" height="13" fill="{colour}"/>"#));
            parts.push(text(x + length.max(scale) + 4.0, y + 11.0, &format!("{ratio:.2}×")));
        }
        parts.push(format!(r##"<path d="M{:.1} {}V{bottom}" stroke="#1f2328"/>"##, x + scale, TOP - 3.0));
    }
    parts.join("\n") + "\n</svg>\n"
}

fn text(x: f64, y: f64, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;").replace(char::is_control, " ");
    format!(r#"<text x="{x:.1}" y="{y}">{content}</text>"#)
}
