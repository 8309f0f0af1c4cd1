//! The times of recent frames, and the timed tour.

use std::collections::VecDeque;

use cull2d::CullMode;

use crate::bench::{grouped, percentile, rounded};

/// A frame in which the scene was drawn. Times are in milliseconds.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub mode: CullMode,
    /// Input, culling, meshing, the panels and encoding.
    pub cpu: f64,
    /// That, and the wait for the GPU.
    pub whole: f64,
}

#[derive(Debug, Default)]
pub struct History(pub VecDeque<Sample>);

impl History {
    pub const LENGTH: usize = 64;

    pub fn push(&mut self, sample: Sample) {
        if self.0.len() == Self::LENGTH {
            self.0.pop_front();
        }
        self.0.push_back(sample);
    }
}

/// One round of the tour in equal steps, so that every machine draws the same frames.
#[derive(Debug)]
pub struct TimedTour {
    pub frames: u32,
    pub samples: Vec<Sample>,
}

impl TimedTour {
    pub fn is_done(&self) -> bool {
        self.samples.len() >= self.frames as usize
    }

    pub fn table(&self) -> String {
        let row = |name: &str, time: fn(&Sample) -> f64| {
            let mut times: Vec<_> = self.samples.iter().map(time).collect();
            let cells = [0.5, 0.9, 0.99, 1.0].map(|share| {
                format!("{:>9}", rounded(percentile(&mut times, share).unwrap_or(0.0)))
            });
            format!("{name:<9}{}", cells.concat())
        };
        format!(
            "{} frames\n            median      p90      p99     most\n{}\n{}",
            grouped(self.samples.len() as u64),
            row("cpu_ms", |sample| sample.cpu),
            row("frame_ms", |sample| sample.whole),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_holds_the_percentiles() {
        let sample = |at: u32| Sample { mode: CullMode::Detail, cpu: at.into(), whole: 0.0 };
        let table =
            TimedTour { frames: 200, samples: (0..200).rev().map(sample).collect() }.table();
        let cpu: Vec<_> = table.lines().nth(2).unwrap().split_whitespace().collect();
        assert_eq!(cpu, ["cpu_ms", "100", "180", "198", "199"]);
    }
}
