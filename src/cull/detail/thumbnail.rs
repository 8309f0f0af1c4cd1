//! Which groups are so dense that a renderer should draw them from a picture that it keeps.

use std::ops::RangeInclusive;

use kurbo::Vec2;
use peniko::Color;

use super::{Cluster, Detail};
use crate::cull::Frame;
use crate::geom::AffineExt;
use crate::index::ZoomRange;
use crate::outline::ChunkGrid;
use crate::scene::GroupNode;
use crate::{Aabb, Camera, Scene};

/// A scene with fewer leaves is drawn soon enough as it is, and stays sharp.
pub(in crate::cull) const LEAST_SCENE: u64 = 30_000;
/// A group with fewer leaves saves too little, and one with more would stall the frame that draws it.
const LEAVES: RangeInclusive<u64> = 16..=4096;
const MOST_PIXELS_A_LEAF: f64 = 40.0;
const LONGEST_SIDE: f64 = 512.0;

/// A group that is listed without its content.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thumbnail {
    pub group: u32,
    /// The group's own space, as a position among the list's frames.
    pub frame: u32,
    /// The picture's pixels to a unit of that space: the zoom step at or above the view's scale.
    pub scale: f64,
    /// The mean over the group's box.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "only the renderer shows it"))]
    pub color: Color,
    pub leaves: u64,
}

impl Thumbnail {
    /// The part of the group's space that the picture is of: its box, but never so thin that it
    /// could fall between samples.
    pub fn bounds(&self, group: &GroupNode) -> Aabb {
        let bounds = group.state.ink.bounds;
        let padding = |side: f64| if side * self.scale < 1.0 { self.scale.recip() } else { 0.0 };
        bounds.expand_by(Vec2::new(padding(bounds.width()), padding(bounds.height())))
    }

    /// The camera that takes the picture. Its first pixel starts at the corner of [`Self::bounds`].
    pub fn camera(&self, group: &GroupNode) -> Camera {
        let (bounds, zoom) = (self.bounds(group), self.scale);
        let size = (bounds.size() * zoom).ceil();
        let center = bounds.min + size.to_vec2() / (2.0 * zoom);
        Camera { center, zoom, ..Camera::new([size.width as u32, size.height as u32]) }
    }

    /// The whole pixels that it paints, of those that its frame needs.
    pub fn area(group: &GroupNode, frame: &Frame) -> Aabb {
        group.state.ink.on_screen(frame.to_pixels).round_out().intersection(frame.window)
    }
}

impl Detail {
    /// The thumbnail of a group, if it is dense and looks the same at every zoom and on any backdrop.
    /// `frame` is the group's own space, which will be kept at the position `frame_at`.
    #[inline]
    pub fn thumbnail<K>(
        &mut self,
        scene: &Scene<K>,
        slot: u32,
        frame: &Frame,
        frame_at: u32,
    ) -> Option<Thumbnail> {
        let GroupNode { group, state, summary, .. } = scene.group(slot);
        let (bounds, leaves) = (state.ink.bounds, summary.leaves);
        let pixels = bounds.area() * frame.to_pixels.determinant().abs();
        let is_dense = LEAVES.contains(&leaves) && pixels <= MOST_PIXELS_A_LEAF * leaves as f64;
        if !is_dense || summary.hosts || !frame.to_pixels.keeps_angles() {
            return None;
        }
        let scale = ChunkGrid::step_scale(frame.to_pixels.max_scale());
        let (Some(tone), ZoomRange::ALL) = (bounds.size().max_side() * scale <= LONGEST_SIDE)
            .then(|| self.digests.tone(scene, slot))?
        else {
            return None;
        };
        let own_tone = tone.scaled(group.transform.determinant().abs().recip());
        let color = Cluster::new(bounds, &own_tone, frame.to_pixels).color();
        self.made_clusters = true;
        Some(Thumbnail { group: slot, frame: frame_at, scale, color, leaves })
    }
}
