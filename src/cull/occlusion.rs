//! Drops what opaque leaves hide, in one pass from the top of the list down.
//!
//! A pixel counts as hidden only if a single leaf covers all of it, so antialiased seams between
//! two leaves never hide anything.

use kurbo::{Affine, Point};
use smallvec::SmallVec;

use super::close_up::fills_window;
use super::coverage::Coverage;
use super::list::GroupContent;
use super::{Frame, LeafRef, Op, Record, Thumbnail, span};
use crate::geom::AffineExt;
use crate::scene::{Node, Stored};
use crate::{Aabb, Content, Geometry, Obb, Scene};

/// A leaf hides others only if its shorter side spans this many pixels.
const SMALLEST_OCCLUDER: f64 = 32.0;
/// The pass looks at this many leaves in vain before it gives up on all but large occluders.
const PATIENCE: u32 = 128;
/// A large occluder earns it this many.
const MOST_PATIENCE: u32 = 2048;
/// A leaf that is found hidden earns this many more, and a small occluder an eighth of them.
const REWARD: u32 = 16;
/// A large occluder spans this share of the view's shorter side.
const LARGE_OCCLUDER: f64 = 0.125;
/// How far inside its true outline a mesh's edge may lie, in pixels.
const MESH_INSET: f64 = 0.75;
/// An upright edge that falls on a pixel's own, but for rounding, covers that pixel.
const EXACT_INSET: f64 = -1e-6;
/// Under more clips than this, leaves hide nothing.
const MOST_CLIPS: usize = 8;

/// A convex polygon in pixels, and how far inside it full coverage starts.
type Solid = (SmallVec<[Point; 12]>, f64);

#[derive(Debug, Default)]
pub(super) struct Occlusion {
    hidden: Coverage,
    /// For each open layer: whether it barred occluders, and whether it added a clip.
    layers: Vec<(bool, bool)>,
    clips: Vec<Solid>,
    /// How many open layers make their opaque leaves translucent, or cut them in unknown ways.
    bars: usize,
    patience: u32,
}

impl Occlusion {
    pub fn cull<K>(&mut self, scene: &Scene<K>, record: &mut Record, window: Aabb) {
        if record.largest_opaque < SMALLEST_OCCLUDER && !has_outlines_to_try(record) {
            return;
        }
        self.hidden.reset(window);
        self.patience = PATIENCE;
        let mut at = record.ops.len();
        while at > 0 {
            at -= 1;
            match record.ops[at] {
                Op::Pop { start } => at = self.enter(scene, record, start as usize, at),
                Op::Push { .. } => {
                    let (barred, clipped) =
                        self.layers.pop().expect("pushes and pops are balanced");
                    self.bars -= usize::from(barred);
                    self.clips.truncate(self.clips.len() - usize::from(clipped));
                    self.expose_backdrop(scene, record, at);
                }
                Op::StandIns { bounds, .. } if self.hidden.covers(bounds) => {
                    drop_ops(record, at..at + 1)
                }
                Op::Thumbnail(Thumbnail { group, frame, .. })
                    if self.hidden.covers(Thumbnail::area(
                        scene.group(group),
                        &record.frames[frame as usize],
                    )) =>
                {
                    drop_ops(record, at..at + 1)
                }
                Op::Leaves { frame, .. } => self.leaves(scene, record, at, frame),
                Op::StandIns { .. } | Op::Thumbnail(_) | Op::PushMask { .. } => {}
            }
        }
    }

    /// Meets the end of a layer, and returns where to go on from: its start, if it is settled whole.
    fn enter<K>(
        &mut self,
        scene: &Scene<K>,
        record: &mut Record,
        start: usize,
        end: usize,
    ) -> usize {
        let Op::Push { group: slot, frame, area, .. } = record.ops[start] else { return start };
        let (group, frame) = (scene.group(slot), record.frames[frame as usize]);
        let may_be_culled = group.summary.entry.bounds.is_finite() && frame.margin.is_finite();
        if may_be_culled && self.hidden.covers(area) {
            drop_ops(record, start..end + 1);
            return start;
        }
        if group.filter.is_some() {
            // What is hidden in there may still cast a shadow that is not.
            (start..end).for_each(|at| self.expose_backdrop(scene, record, at));
            return start;
        }
        let clip =
            group.group.clip.as_ref().filter(|_| group.state.form.clip_cuts).map(
                |clip| match &clip.parts[..] {
                    [part] if self.clips.len() < MOST_CLIPS && frame.is_precise() => {
                        solid(&part.geometry, frame.to_pixels * part.transform)
                    }
                    _ => None,
                },
            );
        let barred = !group.group.keeps_opaque() || matches!(clip, Some(None));
        self.layers.push((barred, matches!(clip, Some(Some(_)))));
        self.bars += usize::from(barred);
        self.clips.extend(clip.flatten());
        end
    }

    /// What a backdrop effect reads must be there, even where something covers it.
    fn expose_backdrop<K>(&mut self, scene: &Scene<K>, record: &Record, at: usize) {
        if let Some(backdrop) = super::damage::Backdrop::of(scene, record, &record.ops[at]) {
            self.hidden.paint(backdrop.around(backdrop.area), false);
        }
    }

    fn leaves<K>(&mut self, scene: &Scene<K>, record: &mut Record, at: usize, frame: u32) {
        let tries_outlines = self.bars == 0 && has_outlines_to_try(record);
        let Op::Leaves { leaves: run, .. } = &mut record.ops[at] else { return };
        let (GroupContent { ink, opaque }, frame) =
            (record.contents[frame as usize], &record.frames[frame as usize]);
        if !frame.is_precise() {
            return;
        }
        let (scale, large) =
            (frame.to_pixels.max_scale(), record.area.size().min_side() * LARGE_OCCLUDER);
        let [largest, others] = [opaque.largest, opaque.others]
            .map(|side| if self.bars == 0 { f64::from(side) * scale } else { 0.0 });
        // Leaves that are never culled make their group unbounded.
        let content = ink.on_screen(frame.to_pixels);
        let is_all_hidden = |hidden: &Coverage| {
            content.is_finite() && hidden.covers(content.intersection(frame.window))
        };
        let mut may_be_hidden = !self.hidden.is_empty()
            && (run.len() == 1 || self.hidden.touches(content.intersection(frame.window)));
        let mut is_settled = may_be_hidden && run.len() > 1 && is_all_hidden(&self.hidden);

        // Survivors gather at the run's end, as it is walked backward.
        let (leaves, total) = (&mut record.leaves[span(run)], run.len());
        let (mut unseen, mut kept) = (total, total);
        while unseen > 0 {
            if is_settled {
                unseen = 0;
                break;
            }
            let least =
                if self.patience > 0 { SMALLEST_OCCLUDER } else { large.max(SMALLEST_OCCLUDER) };
            let tests = self.patience > 0 && may_be_hidden;
            if !tests && others < least && !tries_outlines {
                // Only one leaf can change that, and the nodes of those above it need no look.
                let is_largest = |&leaf: &u32| LeafRef(leaf).slot() == opaque.slot;
                let next =
                    (largest >= least).then(|| leaves[..unseen].iter().rposition(is_largest));
                let Some(next) = next.flatten() else { break };
                let passed = unseen - next - 1;
                if kept > unseen {
                    leaves.copy_within(next + 1..unseen, kept - passed);
                }
                (unseen, kept) = (unseen - passed, kept - passed);
            }
            unseen -= 1;
            let node = scene.node(LeafRef(leaves[unseen]).slot());
            if tests {
                let bounds = node.loose_ink().on_screen(frame.to_pixels);
                if bounds.is_finite() && self.hidden.covers(bounds.intersection(frame.window)) {
                    self.patience = (self.patience + REWARD).min(MOST_PATIENCE);
                    continue;
                }
            }
            self.patience = self.patience.saturating_sub(1);
            kept -= 1;
            leaves[kept] = leaves[unseen];
            if largest >= least
                && let Some((geometry, to_pixels, side)) = opaque_part(node, frame, scale, least)
            {
                self.occlude(&geometry, to_pixels);
                may_be_hidden = !self.hidden.is_empty();
                is_settled = side >= large && unseen > 0 && is_all_hidden(&self.hidden);
                record.occluders.push(Obb::new(geometry.bounds(), to_pixels));
                self.patience =
                    if side >= large { MOST_PATIENCE } else { self.patience + REWARD / 8 };
            } else if tries_outlines && fills_window(node, frame) {
                self.occlude(&Geometry::Rect(frame.window), Affine::IDENTITY);
                record.occluders.push(frame.window.into());
                may_be_hidden = !self.hidden.is_empty();
                (is_settled, self.patience) = (is_all_hidden(&self.hidden), MOST_PATIENCE);
            }
        }
        let dropped = kept - unseen;
        if dropped > 0 {
            leaves.copy_within(..unseen, dropped);
            run.start += dropped as u32;
            record.stats.occlusion += dropped as u64;
        }
    }

    fn occlude(&mut self, geometry: &Geometry, to_pixels: Affine) {
        let Some(own) = solid(geometry, to_pixels) else { return };
        self.hidden.fill_within(
            self.clips.iter().chain([&own]).map(|(polygon, inset)| (&polygon[..], *inset)),
        );
    }
}

/// A leaf's opaque geometry, its transform to pixels, and its shorter side there, if that is `least` or more.
#[inline]
fn opaque_part<K>(
    node: &Node<K>,
    frame: &Frame,
    scale: f64,
    least: f64,
) -> Option<(Geometry, Affine, f64)> {
    let (rect, shape) = match node.stored.content() {
        Content::Shape(shape) if shape.has_opaque_fill() => {
            (shape.geometry().rounded_box()?.0, Some(shape))
        }
        Content::Custom(custom) => (custom.opaque_rect(), None),
        _ => return None,
    };
    let placement = node.stored.transform();
    let side = rect.size().min_side()
        * if matches!(node.stored, Stored::Simple(_)) {
            scale
        } else {
            scale * placement.max_scale()
        };
    let is_unfiltered =
        || shape.is_none_or(|shape| shape.effects().is_empty() || shape.shadow_box().is_some());
    (side >= least && is_unfiltered()).then(|| {
        (
            shape.map_or(Geometry::Rect(rect), |shape| shape.geometry().clone()),
            frame.to_pixels * placement,
            side,
        )
    })
}

fn has_outlines_to_try(record: &Record) -> bool {
    record.is_close_up() && record.leaves.len() > 1
}

fn solid(geometry: &Geometry, to_pixels: Affine) -> Option<Solid> {
    let polygon: SmallVec<[Point; 12]> =
        geometry.inner_polygon().into_iter().map(|corner| to_pixels * corner).collect();
    let inset = if polygon.len() == 4 && to_pixels.keeps_axes() { EXACT_INSET } else { MESH_INSET };
    // Far corners have lost digits, and the edges between them with them.
    let far = polygon
        .iter()
        .map(|corner| corner.x.abs() + corner.y.abs())
        .fold(to_pixels.translation().hypot(), f64::max);
    (!polygon.is_empty() && far.is_finite()).then_some((polygon, inset + far * 8.0 * f64::EPSILON))
}

/// Turns ops into empty runs, which are cleared away when the list is finished.
fn drop_ops(record: &mut Record, ops: std::ops::Range<usize>) {
    for at in ops {
        record.stats.occlusion += record.counts(&record.ops[at]).iter().sum::<u64>();
        record.ops[at] = Op::Leaves { frame: 0, leaves: 0..0 };
    }
}
