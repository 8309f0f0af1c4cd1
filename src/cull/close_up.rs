//! Tests of real outlines against the window. In a close-up, many a large shape's box is in view
//! while the shape passes by, and others fill the view.

use kurbo::{Affine, Cap, Point};

use super::{Frame, LeafRef, Op, Record, span};
use crate::geom::AffineExt;
use crate::ink::ANTIALIAS_MARGIN;
use crate::outline::{Clearance, is_inside};
use crate::scene::Node;
use crate::style::{Align, Units};
use crate::{Aabb, Content, Geometry, Scene, Shape};

/// A list of up to so many leaves is a close-up.
const MOST_LEAVES: usize = 256;
/// A shape that spans fewer pixels is cheaper to draw than to test.
const SMALLEST_TESTED: f64 = 32.0;
/// How far a renderer's edge may lie from the true outline, in pixels.
const STRAYING: f64 = 0.75;

// The list of a whole large group is kept for the next cull, and must get no gaps.
const _: () = assert!(MOST_LEAVES < super::walk::OWN_STATE);

impl Record {
    pub(super) fn is_close_up(&self) -> bool {
        self.leaves.len() <= MOST_LEAVES
    }

    /// Drops the leaves that [pass the window by](passes_by).
    pub(super) fn drop_passers_by<K>(&mut self, scene: &Scene<K>) {
        for op in &mut self.ops {
            let Op::Leaves { frame, leaves: run } = op else { continue };
            let (frame, mut end) = (&self.frames[*frame as usize], run.start);
            for at in span(run) {
                let leaf = self.leaves[at];
                if !passes_by(scene.node(LeafRef(leaf).slot()), frame) {
                    self.leaves[end as usize] = leaf;
                    end += 1;
                }
            }
            self.stats.oriented += if frame.in_mask { 0 } else { u64::from(run.end - end) };
            run.end = end;
        }
    }
}

/// Whether a leaf is a large shape whose fill and stroke are sure to miss the frame's window.
#[inline]
pub(super) fn passes_by<K>(node: &Node<K>, frame: &Frame) -> bool {
    let (Content::Shape(shape), options) = (node.stored.content(), node.options()) else {
        return false;
    };
    // An aligned stroke may be drawn along a round rectangle whose radius was rounded to f32.
    let is_aligned = shape.pen().is_some_and(|pen| pen.align != Align::Center);
    let is_as_drawn = shape.effects().is_empty()
        && !(is_aligned && shape.geometry().rounded_box().is_some())
        && frame.is_precise()
        && !frame.in_effect
        && !options.never_cull
        && (options.margin, options.pixel_margin) == (0.0, 0.0);
    let (painted, to_pixels) = (shape.painted_quickly(), frame.to_pixels * shape.placement());
    let on_screen = painted.bounds.transform(to_pixels);
    if !is_as_drawn
        || frame.window.contains(on_screen)
        || on_screen.size().max_side() < SMALLEST_TESTED
    {
        return false;
    }
    let window = frame.window.expand(ANTIALIAS_MARGIN + painted.margin);
    let Some(window) = local_window(shape, window, to_pixels) else { return false };
    let pen = shape.pen().filter(|pen| pen.units == Units::Local).map(|pen| pen.centered());
    let [edges, corners] = pen.map_or([window; 2], |pen| {
        // The corners of a dash's cap may lie anywhere along the outline.
        let has_caps = shape.dashes().is_some() && pen.cap == Cap::Square;
        let along = if has_caps { std::f64::consts::SQRT_2 } else { 1.0 };
        [along, pen.reach().max(along)].map(|reach| window.expand(reach * pen.width() / 2.0))
    });
    let is_filled = shape.fill_paint().is_some();
    let winding = Clearance { edges, corners }.winding(shape.geometry(), is_filled);
    winding.is_some_and(|winding| !(is_filled && is_inside(winding, shape.rule())))
}

/// Whether a leaf is an opaque path or star with all of the frame's window well inside its fill.
pub(super) fn fills_window<K>(node: &Node<K>, frame: &Frame) -> bool {
    let Content::Shape(shape) = node.stored.content() else { return false };
    let (geometry, to_pixels) = (shape.geometry(), frame.to_pixels * shape.placement());
    let is_candidate = shape.has_opaque_fill()
        && matches!(geometry, Geometry::Path(_) | Geometry::Star(_))
        && shape.effects().is_empty()
        && shape.painted_quickly().bounds.transform(to_pixels).contains(frame.window)
        && to_pixels.keeps_angles();
    let winding = || {
        let window = local_window(shape, frame.window.expand(STRAYING), to_pixels)?;
        Clearance { edges: window, corners: window }.winding(geometry, true)
    };
    is_candidate && winding().is_some_and(|winding| is_inside(winding, shape.rule()))
}

/// A box of the shape's space that holds some pixels and all that may stray into them, unless
/// rounding makes that a guess.
fn local_window(shape: &Shape, pixels: Aabb, to_pixels: Affine) -> Option<Aabb> {
    // Far corners have lost digits, and the edges between them with them.
    let all = shape.geometry().bounds().include(Point::ZERO).transform(to_pixels).merge(pixels);
    let rounding = all.size().max_side() * 16.0 * f64::EPSILON;
    let inverse = to_pixels.invert().filter(|_| rounding < 1.0)?;
    Some(pixels.expand(STRAYING + rounding).transform(inverse)).filter(|window| window.is_finite())
}
