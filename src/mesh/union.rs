//! The outline of many overlapping pieces.
//!
//! One sweep of them all would find every crossing of two edges, and in a scribble there are millions,
//! nearly all of them deep inside. So neighbouring pieces are united first, then those unions, and so
//! on. Each round sweeps only the outlines that the last one left.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::i_shape::flat::buffer::FlatContoursBuffer;
use kurbo::{Point, Vec2};

use crate::Aabb;
use crate::outline::{Polygons, Rib};

/// The steps of the grid across the pieces: as many as the f32 of a mesh tells apart.
const STEPS: f64 = (1 << 23) as f64;
/// The ribs of a piece, and how many pieces or unions are united at a time.
const PIECE: usize = 24;
const FAN: usize = 4;

pub(super) struct Union {
    overlay: Overlay<i32>,
    bounds: Aabb,
    step: f64,
    /// The polygons of the piece that is being added.
    piece: Polygons,
    /// By round, the unions that wait for their neighbours.
    rounds: Vec<Vec<FlatContoursBuffer<i32>>>,
}

impl Union {
    /// For pieces that are cut to these bounds, which are finite.
    pub fn within(bounds: Aabb) -> Self {
        let step = (bounds.size().max_side() / STEPS).max(f64::MIN_POSITIVE);
        Self {
            overlay: Overlay::new(0),
            bounds,
            step,
            piece: Polygons::default(),
            rounds: Vec::new(),
        }
    }

    /// Adds the area that a strip sweeps.
    pub fn add_strip(&mut self, ribs: &[Rib], half_width: f64) {
        // Pieces overlap, or rounding would open a crack between them.
        for first in (0..ribs.len()).step_by(PIECE) {
            let ribs = &ribs[first.saturating_sub(2)..ribs.len().min(first + PIECE)];
            self.piece.push_strip(ribs, half_width, self.bounds);
            if self.piece.points().len() >= 2 * PIECE {
                self.add_piece();
            }
        }
    }

    fn add_piece(&mut self) {
        self.feed_piece();
        for round in 0.. {
            let united = self.unite();
            self.rounds.resize_with(self.rounds.len().max(round + 1), Vec::new);
            self.rounds[round].push(united);
            if self.rounds[round].len() < FAN {
                break;
            }
            self.feed_round(round);
        }
    }

    fn feed_piece(&mut self) {
        let on_grid = |point: &Point| {
            let steps = ((*point - self.bounds.center()) / self.step).round();
            IntPoint::new(steps.x as i32, steps.y as i32)
        };
        for polygon in self.piece.iter() {
            self.overlay.add_path_iter(polygon.iter().map(on_grid), ShapeType::Subject);
        }
        self.piece.clear();
    }

    fn feed_round(&mut self, round: usize) {
        for outline in self.rounds[round].drain(..) {
            self.overlay.add_source(&outline, ShapeType::Subject);
        }
    }

    /// The outline of all that was fed.
    fn unite(&mut self) -> FlatContoursBuffer<i32> {
        let mut outline = FlatContoursBuffer::default();
        self.overlay.overlay_into(OverlayRule::Subject, FillRule::NonZero, &mut outline);
        self.overlay.clear();
        outline
    }

    /// Polygons whose edges do not cross, and whose non-zero fill is the union.
    pub fn finish(mut self) -> Polygons {
        // A piece may wind against the unions, and would cancel them.
        self.add_piece();
        (0..self.rounds.len()).for_each(|round| self.feed_round(round));
        let outline = self.unite();
        let off_grid = |point: &IntPoint<i32>| {
            self.bounds.center() + Vec2::new(point.x.into(), point.y.into()) * self.step
        };
        for range in outline.ranges {
            self.piece.push(outline.points[range].iter().map(off_grid), Aabb::EVERYTHING);
        }
        self.piece
    }
}
