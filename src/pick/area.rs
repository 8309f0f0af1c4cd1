//! Whether filled polygons have a point in common.

use kurbo::{Point, Vec2};
use peniko::Fill;
use smallvec::SmallVec;

use crate::Aabb;
use crate::geom::distance_squared_to_line;
use crate::outline::Polygons;

/// Polygons and their fill rule.
#[derive(Debug, Default)]
pub(super) struct Figure {
    pub polygons: Polygons,
    pub rule: Fill,
}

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

    fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.figures.iter().flat_map(|figure| figure.polygons.edges())
    }

    /// An inside includes all within `slack` of its edge, and an outside does not.
    pub fn holds(&self, point: Point, slack: f64) -> bool {
        let is_filled =
            self.figures.iter().any(|figure| figure.polygons.contains(point, figure.rule));
        let is_near =
            || self.edges().any(|(a, b)| distance_squared_to_line(point, a, b) <= slack * slack);
        (is_filled || is_near()) != self.is_outside
    }
}

/// Whether some point of `window` is in all the areas, of which at least one is an inside.
///
/// If one is, then so is a stretch of some area's edge. So each edge is cut where others cross it,
/// and one point of each piece is tried.
pub(super) fn share_a_point(areas: &[Area<'_>], window: Aabb, slack: f64) -> bool {
    let others = |own: usize| {
        areas.iter().enumerate().filter(move |(at, _)| *at != own).map(|(_, area)| area)
    };
    let mut cuts = SmallVec::<[f64; 16]>::new();
    areas.iter().enumerate().any(|(own, area)| {
        // An edge that no other comes near is on the same side of everything as the one before it.
        let mut settled_at = None;
        area.edges().any(|(a, b)| {
            let bounds = Aabb::from_corners(a, b).expand(slack);
            if !bounds.intersects(window) {
                return false;
            }
            cuts.clear();
            let mut is_alone = true;
            for (c, d) in others(own)
                .flat_map(|other| other.edges())
                .filter(|&(c, d)| Aabb::from_corners(c, d).intersects(bounds))
            {
                let t = (c - a).cross(d - c) / (b - a).cross(d - c);
                cuts.extend((t > 0.0 && t < 1.0).then_some(t));
                is_alone = false;
            }
            if std::mem::replace(&mut settled_at, is_alone.then_some(b)) == Some(a)
                && is_alone
                && !area.is_outside
            {
                return false;
            }
            cuts.extend([0.0, 1.0]);
            cuts.sort_unstable_by(f64::total_cmp);
            // An outside's edge is not part of it, so it shows only what lies strictly beside it.
            let step_off =
                if a == b { Vec2::ZERO } else { (b - a).normalize().turn_90() * (4.0 * slack) };
            cuts.windows(2)
                .flat_map(|piece| [piece[0], piece[0].midpoint(piece[1])])
                .map(|t| a.lerp(b, t))
                .any(|point| {
                    if area.is_outside {
                        [point + step_off, point - step_off]
                            .into_iter()
                            .any(|point| areas.iter().all(|area| area.holds(point, slack)))
                    } else {
                        others(own).all(|other| other.holds(point, slack))
                    }
                })
        })
    })
}
