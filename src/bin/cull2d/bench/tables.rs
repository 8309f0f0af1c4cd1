//! The results as a table to read, as CSV and as JSON.

use serde_json::{Map, Value, json};

use super::{Results, Row, Run};
use crate::output::printable;

pub const HEADINGS: [&str; 10] = [
    "mode",
    "drawn",
    "triangles",
    "calls",
    "cull ms",
    "CPU ms",
    "GPU ms",
    "frame ms",
    "p99 ms",
    "speed-up",
];

/// A number with its thousands apart.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A time to three or four digits.
pub fn rounded(value: f64) -> String {
    let decimals = if value >= 100.0 {
        0
    } else if value >= 10.0 {
        1
    } else if value >= 1.0 {
        2
    } else {
        3
    };
    format!("{value:.decimals$}")
}

pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}

/// The lines that say what was measured, and on what.
pub fn conditions(results: &Results) -> [(&'static str, String); 4] {
    let Results { leaves, size: [width, height], frames, path, adapter, cpu, .. } = results;
    [
        (
            "scene",
            format!(
                "{}: {} leaves, loaded in {} ms",
                results.scene,
                grouped(*leaves),
                rounded(results.load_ms)
            ),
        ),
        (
            "frames",
            format!(
                "medians of {frames} at {width}x{height} with 4 samples, path {}",
                format!("{path:?}").to_lowercase()
            ),
        ),
        (
            "adapter",
            format!(
                "{adapter}{}",
                if results.is_software {
                    ", a software rasteriser: pixels cost far more than on a GPU"
                } else {
                    ""
                }
            ),
        ),
        ("CPU", format!("{cpu}, {}", cull2d::index::simd_level())),
    ]
}

/// The cells under [`HEADINGS`]. The speed-up is over the first row.
pub fn cells(run: &Run) -> impl Iterator<Item = [String; 10]> {
    run.rows.iter().map(|row| {
        [
            row.name.clone(),
            grouped(row.counts.drawn),
            grouped(row.frame.triangles),
            grouped(row.frame.draw_calls as u64),
            rounded(row.cull_ms),
            rounded(row.cpu_ms),
            row.gpu_ms.map_or("-".into(), rounded),
            rounded(row.frame_ms),
            rounded(row.frame_p99_ms),
            format!("{:.1}x", run.rows[0].frame_ms / row.frame_ms),
        ]
    })
}

pub fn text(results: &Results) -> String {
    let mut lines = conditions(results)
        .map(|(name, value)| format!("{name:<8} {}", printable(&value)))
        .to_vec();
    for run in &results.runs {
        lines.push(String::new());
        lines.extend(run.visible.map(|share| format!("{} visible", percent(share))));
        let rows: Vec<_> = std::iter::once(HEADINGS.map(String::from)).chain(cells(run)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let aligned = |(column, cell): (usize, &String)| {
            if column == 0 {
                format!("{cell:<0$}", width(0))
            } else {
                format!("{cell:>0$}", width(column))
            }
        };
        lines.extend(
            rows.iter()
                .map(|row| row.iter().enumerate().map(aligned).collect::<Vec<_>>().join("  ")),
        );
    }
    lines.join("\n")
}

fn fields(row: &Row) -> Value {
    json!({
        "drawn": row.counts.drawn,
        "merged": row.counts.detail,
        "triangles": row.frame.triangles,
        "draw_calls": row.frame.draw_calls,
        "passes": row.frame.passes,
        "cull_ms": row.cull_ms,
        "prepare_ms": row.prepare_ms,
        "cpu_ms": row.cpu_ms,
        "gpu_ms": row.gpu_ms,
        "frame_ms": row.frame_ms,
        "frame_p99_ms": row.frame_p99_ms,
    })
}

pub fn json(results: &Results, is_sweep: bool) -> Value {
    let modes = |run: &Run| {
        run.rows.iter().map(|row| (row.name.clone(), fields(row))).collect::<Map<_, _>>()
    };
    let mut report = json!({
        "scene": results.scene,
        "adapter": results.adapter,
        "software": results.is_software,
        "cpu": results.cpu,
        "simd": cull2d::index::simd_level(),
        "size": results.size,
        "leaves": results.leaves,
        "load_ms": results.load_ms,
    });
    if is_sweep {
        report["sweep"] = results
            .runs
            .iter()
            .map(|run| json!({"visible": run.visible, "modes": modes(run)}))
            .collect();
    } else {
        report["modes"] = modes(&results.runs[0]).into();
    }
    report
}

/// A quoted cell. A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
fn csv_text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", printable(text).replace('"', "\"\""))
}

pub fn csv(results: &Results) -> String {
    let mut lines = Vec::new();
    for (run, row) in results.runs.iter().flat_map(|run| run.rows.iter().map(move |row| (run, row)))
    {
        let leading = json!({"scene": results.scene, "adapter": results.adapter, "leaves": results.leaves, "visible": run.visible, "mode": row.name});
        let record = [leading, fields(row)];
        let columns = || record.iter().filter_map(Value::as_object).flatten();
        if lines.is_empty() {
            lines.push(columns().map(|column| column.0.as_str()).collect::<Vec<_>>().join(","));
        }
        let cell = |value: &Value| match value {
            Value::String(text) => csv_text(text),
            Value::Null => String::new(),
            number => number.to_string(),
        };
        lines.push(columns().map(|column| cell(column.1)).collect::<Vec<_>>().join(","));
    }
    lines.join("\n")
}
