use kurbo::{Point, Vec2};

use super::Runs;
use crate::Aabb;
use crate::geom::{Contour, Segment};

/// A curve that needs more chords than this is halved first, so that a half outside the window
/// costs nothing.
const MOST_STEPS: f64 = 24.0;
const DEEPEST_HALVING: u32 = 48;
/// A chord is halved at most this often to follow a tight turn; what still turns then is a cusp.
const DEEPEST_TURN: u32 = 10;

/// A vertex of a flattened contour.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub at: Point,
    /// The outline's own unit directions on each side, which a chord's would only approximate.
    pub arriving: Vec2,
    pub leaving: Vec2,
    /// The length of the contour up to here, if it was asked for.
    pub distance: f64,
    /// Whether the pen's join applies. Elsewhere a turn is round.
    pub is_corner: bool,
    /// Whether the edge that ends here stands in for a part outside the window.
    pub after_gap: bool,
}

/// Turns contours into samples, relative to `origin`.
///
/// A part outside the window becomes its chord. That stays within the part's hull, so it is outside
/// too, and winding numbers in the window hold. Which samples fall in the window does not depend
/// on the window, so neighbouring cuts agree.
#[derive(Debug)]
pub(super) struct Flattener<'a> {
    pub origin: Vec2,
    /// Relative to `origin`.
    pub window: Aabb,
    pub tolerance: f64,
    /// For a stroke, the cosine of the most that the outline may turn along one chord.
    pub turn_limit: Option<f64>,
    pub measure: bool,
    pub simplify: bool,
    pub samples: &'a mut Vec<Sample>,
}

impl Flattener<'_> {
    /// Replaces the samples with those of the contour. One that goes nowhere gives one sample.
    pub fn contour(&mut self, segments: &[Segment], contour: &Contour, runs: Option<&Runs>) {
        let (first, end) = (contour.segments.start, contour.segments.end);
        let along_x = Vec2::new(1.0, 0.0);
        let at = segments[first].start() - self.origin;
        self.samples.clear();
        self.samples.push(Sample {
            at,
            arriving: along_x,
            leaving: along_x,
            distance: 0.0,
            is_corner: true,
            after_gap: false,
        });

        let distances = runs.filter(|_| self.measure).map(|runs| runs.distances(segments));
        let distance_before =
            |at: usize| distances.map(|distances| distances[at] - distances[first]);
        let mut at = first;
        while at < end {
            // A cap's angle comes from the segment at the end, so that one is never simplified away.
            let may_simplify =
                |count| self.simplify && (contour.closed || (at > first && at + count < end));
            let shortcut = runs.into_iter().flat_map(|runs| runs.starting_at(at, end)).find_map(
                |(count, run)| {
                    let is_straight = may_simplify(count) && run.deviation <= self.tolerance;
                    let is_outside = !run.bounds.translate(-self.origin).intersects(self.window);
                    (is_straight || is_outside).then_some((count, is_outside))
                },
            );
            let start = self.last().at;
            if let Some((count, is_outside)) = shortcut {
                at += count;
                let (end, distance) =
                    (segments[at - 1].end() - self.origin, distance_before(at).unwrap_or(0.0));
                if is_outside {
                    self.gap(end, distance);
                } else {
                    self.last().is_corner = false;
                    self.piece(&Segment::Line([start, end]), [None; 2], distance, 0);
                }
                self.last().is_corner = false;
            } else {
                let segment = segments[at].map(|point| point - self.origin);
                at += 1;
                let length = || if self.measure { segment.length() } else { 0.0 };
                let distance = distance_before(at)
                    .unwrap_or_else(|| self.samples[self.samples.len() - 1].distance + length());
                self.piece(&segment, [None; 2], distance, 0);
                self.last().is_corner = true;
            }
        }
    }

    fn last(&mut self) -> &mut Sample {
        self.samples.last_mut().expect("a contour starts with a sample")
    }

    fn push(&mut self, at: Point, direction: Vec2, distance: f64) {
        let (arriving, leaving) = (direction, direction);
        self.samples.push(Sample {
            at,
            arriving,
            leaving,
            distance,
            is_corner: false,
            after_gap: false,
        });
    }

    fn gap(&mut self, at: Point, distance: f64) {
        let direction = self.last().arriving;
        self.push(at, direction, distance);
        self.last().after_gap = true;
    }

    /// `ends` has the directions at those of its ends that are its whole segment's. A shorter piece would
    /// not take the same handles for noise, and its joins would leave the ink bounds.
    fn piece(&mut self, segment: &Segment, ends: [Option<Vec2>; 2], distance: f64, depth: u32) {
        let hull = segment.hull();
        if !hull.intersects(self.window) {
            return self.gap(segment.end(), distance);
        }
        let from = self.last().distance;
        let steps = segment.steps(self.tolerance);
        // A stroke is not cut afterwards, so a long flat curve must not carry it far past the window.
        let is_long = self.turn_limit.is_some()
            && !matches!(segment, Segment::Line(_))
            && hull.size().max_side() > (self.window.size().max_side() / 4.0).max(self.tolerance);
        if (steps > MOST_STEPS || is_long) && depth < DEEPEST_HALVING {
            let [head, tail] = segment.halves();
            let share =
                if self.measure { head.length() / (head.length() + tail.length()) } else { 0.5 };
            let whole = self.turn_limit.filter(|_| depth == 0).and_then(|_| segment.tangents());
            let [leaving, arriving] = whole.map_or(ends, |tangents| tangents.map(Some));
            self.piece(&head, [leaving, None], from + (distance - from) * share, depth + 1);
            return self.piece(&tail, [None, arriving], distance, depth + 1);
        }
        let [leaving, arriving] = match self.turn_limit.map(|_| segment.tangents()) {
            Some(Some(own)) => [0, 1].map(|end| ends[end].unwrap_or(own[end])),
            Some(None) => return,
            None => [Vec2::ZERO; 2],
        };
        self.last().leaving = leaving;

        if let Segment::Line([a, b]) = *segment {
            // Only a stroke needs a line cut short: a fill is cut later, as a polygon.
            if self.turn_limit.is_none() || self.window.contains(hull) {
                return self.push(b, arriving, distance);
            }
            let Some([enter, leave]) = part_in(self.window, a, b) else {
                return self.gap(b, distance);
            };
            let distance_at = |t: f64| from + (distance - from) * t;
            if enter > 0.0 {
                self.gap(a.lerp(b, enter), distance_at(enter));
                self.last().leaving = leaving;
            }
            self.push(if leave < 1.0 { a.lerp(b, leave) } else { b }, arriving, distance_at(leave));
            if leave < 1.0 {
                self.gap(b, distance);
            }
            return;
        }

        let (first, steps) = (self.samples.len(), steps.min(MOST_STEPS));
        for step in 1..=steps as u32 {
            let (t0, t1) = (f64::from(step - 1) / steps, f64::from(step) / steps);
            let end =
                if t1 < 1.0 { self.sample_at(segment, t1) } else { (segment.end(), arriving) };
            self.chord(segment, [t0, t1], end, 0);
        }
        if self.measure {
            spread_distance(&mut self.samples[first - 1..], distance);
        }
    }

    fn sample_at(&mut self, segment: &Segment, t: f64) -> (Point, Vec2) {
        let (point, heading) = segment.at(t);
        let has_direction = self.turn_limit.is_some() && heading.hypot2() > 0.0;
        (point, if has_direction { heading / heading.hypot2().sqrt() } else { self.last().leaving })
    }

    /// Adds the chord to `end`, in parts if the outline turns too far along it.
    fn chord(&mut self, segment: &Segment, [t0, t1]: [f64; 2], end: (Point, Vec2), depth: u32) {
        let leaving = self.last().leaving;
        if self.turn_limit.is_some_and(|limit| leaving.dot(end.1) < limit) {
            let t = t0.midpoint(t1);
            let middle = self.sample_at(segment, t);
            if depth < DEEPEST_TURN {
                self.chord(segment, [t0, t], middle, depth + 1);
                return self.chord(segment, [t, t1], end, depth + 1);
            }
            self.push(middle.0, leaving, 0.0);
            self.last().leaving = end.1;
        }
        self.push(end.0, end.1, 0.0);
    }
}

/// Shares the distance from the first sample to `end` among the chords, by their lengths.
fn spread_distance(samples: &mut [Sample], end: f64) {
    let total: f64 = samples.windows(2).map(|pair| pair[0].at.distance(pair[1].at)).sum();
    let scale = if total > 0.0 { (end - samples[0].distance) / total } else { 0.0 };
    for at in 1..samples.len() {
        samples[at].distance = (samples[at - 1].distance
            + samples[at - 1].at.distance(samples[at].at) * scale)
            .min(end);
    }
    samples[samples.len() - 1].distance = end;
}

/// The parameters at which the line enters and leaves the window.
fn part_in(window: Aabb, a: Point, b: Point) -> Option<[f64; 2]> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for (from, to, min, max) in
        [(a.x, b.x, window.min.x, window.max.x), (a.y, b.y, window.min.y, window.max.y)]
    {
        if from != to {
            let (t0, t1) = ((min - from) / (to - from), (max - from) / (to - from));
            (enter, leave) = (enter.max(t0.min(t1)), leave.min(t0.max(t1)));
        }
    }
    (enter <= leave).then_some([enter, leave])
}
