//! Whether filled polygons have a point in common.

use kurbo::{Point, Vec2};
use smallvec::SmallVec;

use super::figure::Figure;
use crate::Aabb;

/// The inside of any of some figures, or the outside of them all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area<'a> {
    figures: &'a [Figure],
    is_outside: bool,
}

impl<'a> Area<'a> {
    pub fn inside(figure: &'a Figure) -> Self {
        Self::union(std::slice::from_ref(figure))
    }

    pub fn union(figures: &'a [Figure]) -> Self {
        Self { figures, is_outside: false }
    }

    pub fn flipped(self) -> Self {
        Self { is_outside: !self.is_outside, ..self }
    }

    fn any_edge(&self, bounds: Aabb, mut test: impl FnMut(Point, Point) -> bool) -> bool {
        self.figures.iter().any(|figure| figure.any_edge(bounds, &mut test))
    }

    /// An inside includes all within `slack` of its edge, and an outside does not.
    pub fn holds(&self, point: Point, slack: f64) -> bool {
        self.figures.iter().any(|figure| figure.holds(point, slack)) != self.is_outside
    }
}

/// Whether some point of `window` is in all the areas, of which at least one is an inside.
///
/// If one is, then so is a stretch of some area's edge. So each edge is cut where others cross it,
/// and one point of each piece is tried.
pub(super) fn share_a_point(areas: &[Area<'_>], window: Aabb, slack: f64) -> bool {
    let mut cuts = SmallVec::<[f64; 16]>::new();
    areas.iter().enumerate().any(|(own, area)| {
        let others = || areas[..own].iter().chain(&areas[own + 1..]);
        // An edge that no other comes near is on the same side of everything as the one before it.
        let mut settled_at = None;
        area.any_edge(window.expand(slack), |a, b| {
            cuts.clear();
            let mut is_alone = true;
            for other in others() {
                other.any_edge(Aabb::from_corners(a, b).expand(slack), |c, d| {
                    let crossing = |edge: Vec2| (c - a).cross(edge) / (b - a).cross(d - c);
                    let (along_ours, along_theirs) = (crossing(d - c), crossing(b - a));
                    let is_cut =
                        along_ours > 0.0 && along_ours < 1.0 && (along_theirs - 0.5).abs() < 0.51;
                    cuts.extend(is_cut.then_some(along_ours));
                    is_alone = false;
                    false
                });
            }
            let follows = std::mem::replace(&mut settled_at, is_alone.then_some(b)) == Some(a);
            if follows && is_alone && !area.is_outside {
                return false;
            }
            cuts.extend([0.0, 1.0]);
            cuts.sort_unstable_by(f64::total_cmp);
            cuts.dedup();
            // An outside's edge is not part of it, so it shows only what lies strictly beside it.
            let step_off =
                if a == b { Vec2::ZERO } else { (b - a).normalize().turn_90() * (4.0 * slack) };
            let tried = cuts.windows(2).flat_map(|piece| [piece[0], piece[0].midpoint(piece[1])]);
            tried.map(|t| a.lerp(b, t)).any(|point| {
                if area.is_outside {
                    [point + step_off, point - step_off]
                        .into_iter()
                        .any(|point| areas.iter().all(|area| area.holds(point, slack)))
                } else {
                    others().all(|other| other.holds(point, slack))
                }
            })
        })
    })
}
