use std::ops::Range;

use super::Pen;
use crate::error::{self, Error};

/// A dash pattern, in the units of its stroke's width.
#[derive(Clone, Debug, PartialEq)]
pub struct Dashes {
    /// Painted and skipped lengths in turn, even in number.
    lengths: Vec<f64>,
    offset: f64,
    period: f64,
}

impl Dashes {
    /// Lengths that are painted and skipped in turn, starting `offset` into the pattern. An odd
    /// list is repeated, as in SVG. `None` if the lengths add up to zero, which means a solid line.
    pub fn new(lengths: impl IntoIterator<Item = f64>, offset: f64) -> Option<Self> {
        let mut lengths: Vec<_> = lengths.into_iter().collect();
        if lengths.len() % 2 == 1 {
            lengths.extend_from_within(..);
        }
        let period = lengths.iter().sum();
        lengths.iter().any(|&length| length != 0.0).then_some(Self { lengths, offset, period })
    }

    /// The painted and skipped lengths, even in number.
    pub fn lengths(&self) -> &[f64] {
        &self.lengths
    }

    /// How far into the pattern a contour starts.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// The length after which the pattern repeats.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// The same pattern, so many times as long.
    pub fn scaled(&self, factor: f64) -> Option<Self> {
        Self::new(self.lengths.iter().map(|length| length * factor), self.offset * factor)
    }

    pub(crate) fn dash_count(&self) -> usize {
        self.lengths.len() / 2
    }

    /// The share of the line that dashes and their caps paint.
    pub(crate) fn coverage(&self, pen: &Pen) -> f64 {
        self.lengths.chunks(2).map(|pair| pair[0] + pen.caps_length().min(pair[1])).sum::<f64>()
            / self.period
    }

    /// The dashes that reach `distance` or lie beyond it, as distances along a contour.
    pub(crate) fn painted_from(&self, distance: f64) -> impl Iterator<Item = Range<f64>> {
        let phase = self.offset.rem_euclid(self.period);
        let first = ((distance + phase) / self.period).floor();
        let starts =
            (0_u32..u32::MAX).map(move |round| (first + f64::from(round)) * self.period - phase);
        // So far along that a period is lost in rounding, the pattern can go no further.
        let starts = starts.take_while(|start| start + self.period > *start);
        let dashes = starts.flat_map(|start| {
            self.lengths.chunks(2).scan(start, |at, pair| {
                let dash = *at..*at + pair[0];
                *at = dash.end + pair[1];
                Some(dash)
            })
        });
        dashes.filter(move |dash| dash.end > distance || dash.start >= distance)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        error::finite("a dash offset", [self.offset])?;
        self.lengths.iter().try_for_each(|&length| error::size("a dash length", length))
    }
}
