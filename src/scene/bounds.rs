//! The boxes of nodes and selections, in scene units.

use kurbo::{Affine, Point};

use super::{ChildKey, Content, NodeId, Scene, Stored};
use crate::outline::{Cut, Cutter};
use crate::style::{Align, Units};
use crate::{Aabb, Error, Obb};

/// A walk for bounds visits at most this many nodes through instances, which can multiply without end.
const MOST_COPIED_NODES: usize = 1 << 24;

impl<K> Scene<K> {
    /// A box that holds all that is painted: what to fit in a view. Margins in pixels, and the
    /// endless reach of a leaf that is never culled, are left out.
    pub fn bounds(&self) -> Aabb {
        self.ink_bounds(self.root).unwrap_or_default()
    }

    /// A box that holds all that a node paints, before its ancestors' clips and effects.
    pub fn ink_bounds(&self, node: NodeId) -> Result<Aabb, Error> {
        let mut bounds = Aabb::EMPTY;
        self.descend(node, |stored, transform| {
            let ink = stored.ink().bounds;
            let is_known = ink.is_finite() || ink.is_empty() || !stored.is_branch();
            if is_known {
                bounds = bounds.merge(ink.transform(transform));
            }
            !is_known
        })?;
        Ok(bounds)
    }

    /// The least box that holds the fills and strokes of a node's shown leaves, and the bounds of
    /// its custom ones: what to draw around a selection. Clips do not cut it. It is refused if
    /// nested instances would have it visit over 2²⁴ nodes.
    pub fn stroke_bounds(&self, node: NodeId) -> Result<Aabb, Error> {
        let mut bounds = Aabb::EMPTY;
        self.descend(node, |stored, transform| {
            match stored.content() {
                Content::Shape(shape) => {
                    bounds = bounds.merge(shape.stroke_bounds(transform).bounds)
                }
                Content::Custom(custom) => {
                    bounds = bounds.merge(custom.bounds().transform(transform * custom.placement()))
                }
                Content::Group(_) | Content::Instance(_) => {}
            }
            true
        })?;
        Ok(bounds)
    }

    /// The box of a node's ink in its own space, carried into the scene's.
    pub fn oriented_bounds(&self, node: NodeId) -> Result<Obb, Error> {
        let Obb { local, transform } = self.get(node)?.stored.oriented_ink();
        Ok(Obb::new(local, self.parent_transform(node)? * transform))
    }

    /// Points on the fills and strokes of a selection, whose hull is the selection's to within
    /// `tolerance`. They feed [`convex_hull`](crate::geom::convex_hull),
    /// [`bounding_circle`](crate::geom::bounding_circle) and [`least_area_box`](crate::geom::least_area_box).
    pub fn outline_points(
        &self,
        selection: impl IntoIterator<Item = NodeId>,
        tolerance: f64,
    ) -> Result<Vec<Point>, Error> {
        let (mut points, mut cutter) = (Vec::new(), Cutter::default());
        for node in selection {
            self.descend(node, |stored, transform| {
                let transform = transform * stored.transform();
                let mut add =
                    |local: &[Point]| points.extend(local.iter().map(|&point| transform * point));
                match stored.content() {
                    _ if stored.ink().bounds.is_empty() => {}
                    Content::Shape(shape) => {
                        let cut = Cut::new(Aabb::EVERYTHING, tolerance / transform.spectral_norm());
                        add(cutter.fill(shape.geometry(), &cut).points());
                        if let Some(pen) = shape
                            .pen()
                            .filter(|pen| pen.units == Units::Local && pen.align != Align::Inside)
                        {
                            add(cutter
                                .stroke(shape.geometry(), &pen.centered(), shape.dashes(), &cut)
                                .polygons
                                .points());
                        }
                    }
                    Content::Custom(custom) => add(&custom.bounds().corners()),
                    Content::Group(_) | Content::Instance(_) => {}
                }
                true
            })?;
        }
        Ok(points)
    }

    /// The boxes of the index nodes that touch `window`, with their depths, for a debugging overlay.
    /// It stops at `limit`.
    pub fn index_boxes(&self, window: Aabb, limit: usize) -> Vec<(Obb, u32)> {
        let mut boxes = Vec::new();
        let mut groups = vec![(self.root.slot(), Affine::IDENTITY)];
        while let Some((slot, outer)) = groups.pop().filter(|_| boxes.len() < limit) {
            let Some(group) = self.node(slot).stored.as_group() else { continue };
            let transform = outer * group.group.transform;
            let in_view = |bounds: Aabb| Obb::new(bounds, transform).touches(window);
            let mut enter = |key: ChildKey, bounds| {
                groups
                    .extend((key.is_branch() && in_view(bounds)).then_some((key.slot(), transform)))
            };
            match &group.children {
                super::Children::Few(few) => {
                    few.iter().for_each(|(key, entry)| enter(*key, entry.bounds))
                }
                super::Children::Many(index) => {
                    let mut nodes: std::collections::VecDeque<_> =
                        index.root().map(|root| (root, 0)).into_iter().collect();
                    while let Some((node, depth)) =
                        nodes.pop_front().filter(|_| boxes.len() < limit)
                    {
                        if in_view(node.bounds()) {
                            boxes.extend(
                                node.bounds()
                                    .is_finite()
                                    .then_some((Obb::new(node.bounds(), transform), depth)),
                            );
                            nodes.extend(node.children().map(|child| (child, depth + 1)));
                            node.items()
                                .for_each(|item| enter(ChildKey(item.key), item.entry.bounds));
                        }
                    }
                }
            }
        }
        boxes
    }

    /// Visits a shown node with its parent's transform, and those below it where `visit` says to.
    /// Of a grid, only the corner copies are visited: they span its hull.
    fn descend(
        &self,
        node: NodeId,
        mut visit: impl FnMut(&Stored, Affine) -> bool,
    ) -> Result<(), Error> {
        let mut stack = vec![(node.slot(), self.parent_transform(node)?, false)];
        let mut copied = 0;
        while let Some((slot, outer, is_copy)) = stack.pop() {
            copied += usize::from(is_copy);
            if copied > MOST_COPIED_NODES {
                return Err(Error::Invalid(
                    "the node's instances multiply to too many nodes to measure",
                ));
            }
            let node = self.node(slot);
            if node.options().hidden || !visit(&node.stored, outer) {
                continue;
            }
            let inner = outer * node.stored.transform();
            match &node.stored {
                Stored::Group(group) => {
                    stack.extend(group.children.keys().map(|key| (key.slot(), inner, is_copy)))
                }
                Stored::Instance(stored) if stored.instance.copies() > 0 => {
                    let corners = stored.instance.offsets().corners();
                    let distinct = (0..4).filter(|&at| !corners[..at].contains(&corners[at]));
                    stack.extend(distinct.map(|at| corners[at]).map(|corner| {
                        (stored.instance.of.slot(), inner.pre_translate(corner.to_vec2()), true)
                    }));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
