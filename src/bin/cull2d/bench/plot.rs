//! Bar charts, as SVG.

use super::tables::{percent, rounded};
use super::{Results, Row};

const WIDTH: f64 = 760.0;
/// Where bars start and may end.
const LEFT: f64 = 190.0;
const RIGHT: f64 = WIDTH - 130.0;
const ROW: f64 = 22.0;
const MODE_COLORS: [(&str, &str); 4] =
    [("none", "#9aa3b2"), ("viewport", "#7fb2f0"), ("exact", "#2f6fde"), ("detail", "#18a57b")];
const STAGES: [(&str, &str); 4] = [
    ("cull", "#e8833a"),
    ("prepare", "#8e5bd6"),
    ("encode", "#2f6fde"),
    ("wait for the GPU", "#c3c9d4"),
];

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{content}</text>"#)
}

fn rect(x: f64, y: f64, width: f64, height: f64, color: &str) -> String {
    format!(
        r#"<rect x="{x:.1}" y="{y:.1}" width="{:.1}" height="{height:.1}" fill="{color}"/>"#,
        width.max(0.0)
    )
}

/// One line for each mode of each run, under a heading of `top` and over what `behind` draws to that height.
fn chart(
    results: &Results,
    top: String,
    behind: impl Fn(f64) -> String,
    bar: impl Fn(&Row, &Row, f64) -> String,
) -> String {
    let (mut body, mut y) = (String::new(), 34.0);
    for run in &results.runs {
        body.extend(
            run.visible
                .map(|share| text(8.0, y + 14.0, "start", &format!("{} visible", percent(share)))),
        );
        for row in &run.rows {
            body += &(text(LEFT - 8.0, y + 14.0, "end", &row.name) + &bar(row, &run.rows[0], y));
            y += ROW;
        }
        y += ROW / 2.0;
    }
    let (paper, behind) = (rect(0.0, 0.0, WIDTH, y, "#fff"), behind(y - ROW / 2.0));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" font-family="sans-serif" font-size="13" fill="#222b3a">{paper}{behind}{top}{body}</svg>"##
    )
}

/// A time of each mode, on a logarithmic scale.
pub fn times(results: &Results, time: fn(&Row) -> f64) -> String {
    let powers =
        || results.runs.iter().flat_map(|run| &run.rows).map(|row| time(row).max(1e-4).log10());
    let (least, most) = (
        (powers().fold(f64::MAX, f64::min) - 0.1).floor(),
        powers().fold(f64::MIN, f64::max).ceil(),
    );
    let x = |power: f64| LEFT + (RIGHT - LEFT) * (power - least) / (most - least);
    let ticks = || (least as i32..=most as i32).map(|power| (x(power.into()), 10_f64.powi(power)));
    let labels =
        ticks().map(|(x, value)| text(x, 20.0, "middle", &format!("{value} ms"))).collect();
    chart(
        results,
        labels,
        |bottom| ticks().map(|(x, _)| rect(x, 28.0, 1.0, bottom - 28.0, "#e3e6ec")).collect(),
        |row, first, y| {
            let color = MODE_COLORS
                .iter()
                .find(|mode| row.name.starts_with(mode.0))
                .map_or("#000", |mode| mode.1);
            let end = x(time(row).max(1e-4).log10());
            let ratio = if std::ptr::eq(row, first) {
                String::new()
            } else {
                format!(", {:.1}×", time(first) / time(row))
            };
            rect(LEFT, y + 2.0, end - LEFT, ROW - 5.0, color)
                + &text(end + 6.0, y + 15.0, "start", &format!("{} ms{ratio}", rounded(time(row))))
        },
    )
}

/// Each stage's share of a mode's frame.
pub fn stages(results: &Results) -> String {
    let key = (0..).zip(STAGES).map(|(at, (name, color))| {
        let x = LEFT + f64::from(at) * 95.0;
        rect(x, 9.0, 12.0, 12.0, color) + &text(x + 17.0, 20.0, "start", name)
    });
    chart(
        results,
        key.collect(),
        |_| String::new(),
        |row, _, y| {
            let times = [
                row.cull_ms,
                row.prepare_ms,
                row.cpu_ms - row.cull_ms - row.prepare_ms,
                row.frame_ms - row.cpu_ms,
            ]
            .map(|time| time.max(0.0));
            let (mut x, scale) = (LEFT, (RIGHT - LEFT) / times.iter().sum::<f64>());
            let parts = times.iter().zip(STAGES).map(|(time, (_, color))| {
                x += time * scale;
                rect(x - time * scale, y + 2.0, time * scale, ROW - 5.0, color)
            });
            parts.collect::<String>()
                + &text(RIGHT + 6.0, y + 15.0, "start", &format!("{} ms", rounded(row.frame_ms)))
        },
    )
}
