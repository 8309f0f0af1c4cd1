use std::fmt;

use super::close_up::passes_by;
use super::detail::TINY_PIXELS;
use super::{CullMode, Frame, LeafRef, Op, View, span};
use crate::geom::AffineExt;
use crate::{Camera, Error, NodeId, Scene};

/// Why a node is in a camera's list, or is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is drawn; of a group, that it is entered.
    Drawn,
    /// It is so small that a stand-in is drawn for it.
    StandIn,
    /// It is, or lies in, a group that is drawn as a [thumbnail](super::Layer::thumbnail).
    InThumbnail,
    /// It is set aside, and no instance or mask of it is drawn.
    NotPlaced,
    /// It, or a group above it, is hidden.
    Hidden,
    /// It, or a group above it, is outside the view's categories or its own zoom range.
    Filtered,
    /// It paints nothing, or a group above it lets nothing through.
    NoInk,
    /// Its ink box misses the view.
    OutsideView,
    /// Its ink box touches the view, but its oriented box does not.
    OrientedBoxOutside,
    /// Its boxes touch the view, but its fill and stroke pass it by.
    OutlineOutside,
    /// It lies outside what a clip or mask leaves of the view.
    Clipped,
    /// Opaque leaves above it hide it.
    Occluded,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Drawn => "kept: no cull removes it",
            Self::StandIn => "kept as a stand-in: it is under 2 pixels across",
            Self::InThumbnail => {
                "kept in a thumbnail: its group is dense, and drawn as one picture"
            }
            Self::NotPlaced => "not drawn: it is set aside, and no copy of it is in view",
            Self::Hidden => "not drawn: it is hidden",
            Self::Filtered => "not drawn: its category or zoom range is filtered out",
            Self::NoInk => "culled: it paints nothing",
            Self::OutsideView => "culled: its ink box misses the view",
            Self::OrientedBoxOutside => "culled: its oriented box misses the view",
            Self::OutlineOutside => "culled: its fill and stroke miss the view",
            Self::Clipped => "culled: a clip or mask cuts it off",
            Self::Occluded => "culled: opaque shapes above it hide it",
        })
    }
}

impl<K> Scene<K> {
    /// Why a node is kept or culled. It culls with `view`, unless that view's latest cull was of
    /// this scene and camera.
    ///
    /// ```
    /// use cull2d::{Aabb, At, Camera, Custom, Scene, View, cull::Verdict};
    ///
    /// let mut scene = Scene::new();
    /// let far = scene.insert(At::top(scene.root()), (), Custom::new(Aabb::new(900.0, 0.0, 950.0, 50.0)))?;
    /// assert_eq!(scene.explain(far, &Camera::new([800, 600]), &mut View::new())?, Verdict::OutsideView);
    /// # Ok::<(), cull2d::Error>(())
    /// ```
    pub fn explain(
        &self,
        node: NodeId,
        camera: &Camera,
        view: &mut View,
    ) -> Result<Verdict, Error> {
        let stored = self.get(node)?;
        if view.latest(self).is_none_or(|list| {
            list.camera() != camera
                || list.area() != camera.viewport()
                || (list.record.mode, list.record.categories) != (view.mode, view.categories)
        }) {
            self.cull(camera, view);
        }
        let record = &view.record;
        let mut listed = record.ops.iter().flat_map(|op| match op {
            Op::Leaves { leaves, .. } => &record.leaves[span(leaves)],
            _ => &[],
        });
        if let Some(&leaf) = listed.find(|&&leaf| LeafRef(leaf).slot() == node.slot()) {
            return Ok(if LeafRef(leaf).is_tiny() { Verdict::StandIn } else { Verdict::Drawn });
        }

        let mut path: Vec<_> =
            std::iter::once(node.slot()).chain(self.ancestors(node.slot())).collect();
        path.reverse();
        let options = || path.iter().map(|&slot| self.node(slot).options());
        let is_in_thumbnail = record
            .ops
            .iter()
            .any(|op| matches!(op, Op::Thumbnail(thumbnail) if path.contains(&thumbnail.group)));
        if path[0] != self.root().slot() && !is_in_thumbnail {
            return Ok(Verdict::NotPlaced);
        } else if options().any(|options| options.hidden) {
            return Ok(Verdict::Hidden);
        } else if options().any(|options| !options.shows(view.categories, camera.zoom)) {
            return Ok(Verdict::Filtered);
        } else if stored.entry().bounds.is_empty() {
            return Ok(Verdict::NoInk);
        } else if is_in_thumbnail {
            return Ok(Verdict::InThumbnail);
        }

        // The node's frame, with and without what clips take from the window.
        let mut frame = Frame::of_camera(camera, camera.viewport());
        let (mut unclipped, mut is_masked) = (frame.window, false);
        for &slot in &path[..path.len() - 1] {
            let group = self.group(slot);
            if group.group.opacity == 0.0 || group.group.transform.determinant() == 0.0 {
                return Ok(Verdict::NoInk);
            }
            frame = frame.within(record.lens, self.node(slot));
            unclipped = group
                .filter
                .as_ref()
                .map_or(unclipped, |filter| filter.reach.feeding(unclipped, frame.to_pixels));
            is_masked |= group.group.mask.is_some();
            if group.state.form.is_layer {
                frame = frame.through_layer(group).1;
            }
        }
        let misses = |frame: Frame| {
            view.mode != CullMode::None
                && !frame.query().is_some_and(|query| query.matches(&stored.entry()))
        };
        let is_tiny =
            stored.entry().bounds.size().max_side() * frame.to_pixels.max_scale() <= TINY_PIXELS;
        Ok(match () {
            () if misses(Frame { window: unclipped, ..frame }) => Verdict::OutsideView,
            () if misses(frame) => Verdict::Clipped,
            () if view.mode != CullMode::None && !frame.refine(stored) => {
                Verdict::OrientedBoxOutside
            }
            () if view.mode == CullMode::Detail && is_tiny => Verdict::StandIn,
            () if stored.stored.is_branch() => Verdict::Drawn,
            () if view.mode >= CullMode::Exact
                && record.is_close_up()
                && passes_by(stored, &frame) =>
            {
                Verdict::OutlineOutside
            }
            () if is_masked || record.stats.occlusion == 0 => Verdict::Clipped,
            () => Verdict::Occluded,
        })
    }
}
