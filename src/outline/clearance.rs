//! Whether an outline keeps clear of a box, and how it then winds around it. Nothing is flattened.

use kurbo::Point;

use super::runs::LONG;
use super::winding_step;
use crate::geom::Segment;
use crate::{Aabb, Geometry};

/// A curve whose hull still touches the box after so many halvings is taken to touch it itself.
const DEEPEST_HALVING: u32 = 10;

/// So is an outline that takes more looks than this at contours, runs and segments.
const MOST_LOOKS: usize = 2048;

/// The boxes that an outline must keep out of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clearance {
    pub edges: Aabb,
    /// For the ends of segments, where joins and caps reach further. It contains `edges`.
    pub corners: Aabb,
}

impl Clearance {
    /// The outline's winding number within the boxes, or `None` if it may enter them. Open contours
    /// are closed if `is_filled`; the number means nothing otherwise.
    pub fn winding(&self, geometry: &Geometry, is_filled: bool) -> Option<i32> {
        let path = if let Geometry::Path(path) = geometry { Some(path) } else { None };
        let mut looks =
            MOST_LOOKS.checked_sub(path.map_or(1, |path| path.contours().list.len()))?;
        let hulls =
            path.filter(|path| path.segment_count() > LONG).map(|path| path.contour_hulls());
        geometry.with_contours(|contours| {
            let (segments, mut winding) = (contours.segments, 0);
            for (nth, contour) in contours.list.iter().enumerate() {
                if hulls.is_some_and(|hulls| !hulls[nth].intersects(self.corners)) {
                    continue;
                }
                let runs = path.filter(|_| contour.segments.len() > LONG).map(|path| path.runs());
                let (mut at, end) = (contour.segments.start, contour.segments.end);
                let closing = [segments[end - 1].end(), segments[at].start()];
                while at < end {
                    looks = looks.checked_sub(1)?;
                    let mut runs = runs.into_iter().flat_map(|runs| runs.starting_at(at, end));
                    let far = runs.find(|(_, run)| !run.bounds.intersects(self.corners));
                    let (first, count) = (&segments[at], far.map_or(1, |(count, _)| count));
                    at += count;
                    winding += match far {
                        Some(_) => self.chord(first.start(), segments[at - 1].end()),
                        None if self.corners.contains_point(first.start()) => return None,
                        None => self.segment(first, 0)?,
                    };
                }
                if self.corners.contains_point(closing[0]) {
                    return None;
                } else if is_filled {
                    winding += self.segment(&Segment::Line(closing), 0)?;
                }
            }
            Some(winding)
        })
    }

    /// A part whose hull misses the box winds as its chord does.
    #[inline]
    fn chord(&self, from: Point, to: Point) -> i32 {
        winding_step(self.edges.center(), from, to)
    }

    fn segment(&self, segment: &Segment, depth: u32) -> Option<i32> {
        let (from, to) = (segment.start(), segment.end());
        if !segment.hull().intersects(self.edges) || self.is_beside(segment) {
            Some(self.chord(from, to))
        } else if matches!(segment, Segment::Line(_))
            || depth == DEEPEST_HALVING
            || self.edges.contains_point(to)
        {
            None
        } else {
            let [head, tail] = segment.halves();
            Some(self.segment(&head, depth + 1)? + self.segment(&tail, depth + 1)?)
        }
    }

    /// Whether a line along the segment's chord parts the box from all its control points.
    fn is_beside(&self, segment: &Segment) -> bool {
        let (along, half) = (segment.end() - segment.start(), self.edges.size().to_vec2() / 2.0);
        let reach = along.x.abs() * half.y + along.y.abs() * half.x;
        let sides =
            || segment.points().iter().map(|&point| along.cross(point - self.edges.center()));
        sides().all(|side| side > reach) || sides().all(|side| side < -reach)
    }
}
