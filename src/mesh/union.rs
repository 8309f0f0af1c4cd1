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
/// The most ribs of a piece, and the corners after which short strips start another. Its edges may all
/// cross each other, as those of wide dashes do.
const PIECE_RIBS: usize = 24;
const PIECE_CORNERS: usize = 12;

pub(super) struct Union {
    overlay: Overlay<i32>,
    bounds: Aabb,
    step: f64,
    /// The polygons of the piece that is being added.
    piece: Polygons,
    /// By round, the union that waits for its neighbour.
    rounds: Vec<Option<FlatContoursBuffer<i32>>>,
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
        for first in (0..ribs.len()).step_by(PIECE_RIBS) {
            let ribs = &ribs[first.saturating_sub(2)..ribs.len().min(first + PIECE_RIBS)];
            self.piece.push_strip(ribs, half_width, self.bounds);
            if self.piece.points().len() >= PIECE_CORNERS {
                self.add_piece();
            }
        }
    }

    fn add_piece(&mut self) {
        self.feed_piece();
        let (mut united, mut round) = (self.unite(), 0);
        while let Some(neighbour) = self.rounds.get_mut(round).and_then(Option::take) {
            self.overlay.add_source(&united, ShapeType::Subject);
            self.overlay.add_source(&neighbour, ShapeType::Subject);
            (united, round) = (self.unite(), round + 1);
        }
        self.rounds.resize_with(self.rounds.len().max(round + 1), || None);
        self.rounds[round] = Some(united);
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
        for united in self.rounds.iter().flatten() {
            self.overlay.add_source(united, ShapeType::Subject);
        }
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
