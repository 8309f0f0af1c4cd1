use std::sync::OnceLock;

use crate::Aabb;
use crate::geom::{Segment, distance_squared_to_line};

/// Past so many segments, a path keeps a box for each contour, and a contour summaries of its runs.
pub(super) const LONG: usize = 64;

/// Summaries of a path's segments in aligned runs of 2, 4, 8 and so on, which let a walk along the
/// path step over what is outside its window or straighter than its tolerance.
#[derive(Debug)]
pub(crate) struct Runs {
    /// `levels[k][i]` covers the `2 << k` segments from `i * (2 << k)`.
    levels: Vec<Vec<Run>>,
    distances: OnceLock<Vec<f64>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub bounds: Aabb,
    /// No point of the run is further than this from its chord.
    pub deviation: f64,
}

impl Runs {
    pub fn new(segments: &[Segment]) -> Self {
        let deviation_of = |segments: &[Segment]| {
            let (start, end) = (segments[0].start(), segments[segments.len() - 1].end());
            let mut most = 0.0_f64;
            for &point in segments.iter().flat_map(|segment| &segment.points()[1..]) {
                most = most.max(distance_squared_to_line(point, start, end));
            }
            most.sqrt()
        };
        let pairs = segments.chunks_exact(2).map(|pair| Run {
            bounds: pair[0].hull().merge(pair[1].hull()),
            deviation: deviation_of(pair),
        });
        let mut levels = vec![pairs.collect::<Vec<_>>()];
        while let Some(below) = levels.last().filter(|below| below.len() > 1) {
            let runs = segments.chunks_exact(2 << levels.len()).zip(below.chunks_exact(2));
            let level = runs.map(|(run, halves)| {
                let bounds = halves[0].bounds.merge(halves[1].bounds);
                // Short runs are measured; long ones add how far their halves' chords stray.
                if run.len() <= 16 {
                    return Run { bounds, deviation: deviation_of(run) };
                }
                let bend = distance_squared_to_line(
                    run[run.len() / 2].start(),
                    run[0].start(),
                    run[run.len() - 1].end(),
                );
                let deviation = halves[0].deviation.max(halves[1].deviation) + bend.sqrt();
                Run { bounds, deviation }
            });
            levels.push(level.collect());
        }
        Self { levels, distances: OnceLock::new() }
    }

    /// The runs that start at segment `at` and stop by `end`, longest first, with their lengths.
    pub fn starting_at(&self, at: usize, end: usize) -> impl Iterator<Item = (usize, &Run)> {
        let longest = at.trailing_zeros().min((end - at).ilog2()) as usize;
        (0..longest).rev().map(move |level| (2 << level, &self.levels[level][at >> (level + 1)]))
    }

    /// The length of the path before each segment, and lastly its whole length.
    pub fn distances(&self, segments: &[Segment]) -> &[f64] {
        self.distances.get_or_init(|| {
            let running = segments.iter().scan(0.0, |distance, segment| {
                *distance += segment.length();
                Some(*distance)
            });
            std::iter::once(0.0).chain(running).collect()
        })
    }
}
