//! Rows of figures, as a Markdown table or as lines of JSON.

use std::time::Duration;

use serde_json::Value;

pub struct Table {
    json: bool,
    has_heading: bool,
}

impl Table {
    pub fn new(json: bool) -> Self {
        Self { json, has_heading: false }
    }

    /// Prints an object, whose keys are the columns.
    pub fn add(&mut self, row: &Value) {
        if self.json {
            return println!("{row}");
        }
        let cells = row.as_object().expect("a row is an object");
        let print = |cells: Vec<String>| println!("| {} |", cells.join(" | "));
        if !std::mem::replace(&mut self.has_heading, true) {
            print(cells.keys().map(|key| key.replace('_', " ")).collect());
            let rule = |cell: &Value| if cell.is_string() { "---" } else { "--:" }.to_owned();
            print(cells.values().map(rule).collect());
        }
        let text = |cell: &Value| match cell {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            _ if cell.is_f64() => format!("{:.2}", cell.as_f64().unwrap_or_default()),
            other => other.to_string(),
        };
        print(cells.values().map(text).collect());
    }
}

/// The median of a time in each sample, in milliseconds.
pub fn median_ms<T>(samples: &[T], time: impl Fn(&T) -> Duration) -> f64 {
    let mut times: Vec<_> = samples.iter().map(time).collect();
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]).as_secs_f64() * 500.0
}
