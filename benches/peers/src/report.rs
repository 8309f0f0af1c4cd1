//! A line for each case, and a summary of each group.

use crate::race::Outcome;

/// No ratio counts for more than this in a mean.
const MOST_IN_MEAN: f64 = 50.0;

struct Row {
    group: &'static str,
    case: String,
    ratio: f64,
}

pub struct Report {
    json: bool,
    rows: Vec<Row>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { json, rows: Vec::new() }
    }

    /// Prints a case's line on standard output.
    pub fn add(&mut self, group: &'static str, case: &str, outcome: Outcome) {
        let Outcome { ours_ns, peer, peer_ns } = outcome;
        let ratio = peer_ns / ours_ns;
        if self.json {
            let line = serde_json::json!({
                "group": group, "case": case, "ours_ns": ours_ns,
                "peer": peer, "peer_ns": peer_ns, "ratio": ratio,
            });
            println!("{line}");
        } else {
            println!(
                "{group:5} {case:34} {ours_ns:12.0} ns {peer:>20} {peer_ns:12.0} ns {ratio:7.2}x"
            );
        }
        self.rows.push(Row { group, case: case.to_owned(), ratio });
    }

    /// Prints each group's geometric mean and worst case on standard error.
    pub fn summarize(mut self) {
        self.rows.sort_by(|a, b| a.group.cmp(b.group).then(a.ratio.total_cmp(&b.ratio)));
        for rows in self.rows.chunk_by(|a, b| a.group == b.group) {
            let mean = geometric_mean(&rows.iter().map(|row| row.ratio).collect::<Vec<_>>());
            let (Row { group, case, ratio }, count) = (&rows[0], rows.len());
            eprintln!(
                "{group}: {count} cases, geometric mean {mean:.2}x, least {ratio:.2}x ({case})"
            );
        }
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    let logs = ratios.iter().map(|ratio| ratio.min(MOST_IN_MEAN).ln());
    (logs.sum::<f64>() / ratios.len() as f64).exp()
}
