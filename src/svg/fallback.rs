//! Leaves that resvg paints.

use std::sync::Arc;

use kurbo::Affine;
use resvg::tiny_skia::{FilterQuality, Pixmap, PixmapMut, PixmapPaint, Transform};

use super::shapes::{aabb, affine, has_pattern, patterns, solid_twin};
use super::usvg::{Node, Tree};
use crate::geom::AffineExt;
use crate::scene::Painter;
use crate::{Custom, Pick, Picker};

/// resvg paints a pattern's tile whole, at the scale of the picture, and drops one that rounds to
/// no pixels. So the picture is painted coarser, or up to four times finer, to keep it in this range.
const TILE_PIXELS: [f64; 2] = [1.0, 2048.0];
const FINEST: f64 = 4.0;

enum Subtree {
    /// A node, and the transform from its parent's space to the leaf's.
    Node(Node, Affine),
    Whole(Box<Tree>),
}

impl Painter for Subtree {
    fn paint(&self, transform: Affine, [width, height]: [u32; 2], pixels: &mut [u8]) {
        let Some(mut target) = PixmapMut::from_bytes(pixels, width, height) else { return };
        let mut sides = [f64::INFINITY, 0.0];
        match self {
            Self::Node(node, to_leaf) => tile_sides(node, transform * *to_leaf, &mut sides),
            Self::Whole(tree) => tree
                .root()
                .children()
                .iter()
                .for_each(|node| tile_sides(node, transform, &mut sides)),
        }
        let scale = (TILE_PIXELS[0] / sides[0]).clamp(1.0, FINEST).min(TILE_PIXELS[1] / sides[1]);
        if scale == 1.0 {
            return self.render(transform, &mut target);
        }
        // A pixel more on each side feeds the interpolation at the edge.
        let [width, height] =
            [width, height].map(|side| (f64::from(side) * scale).ceil() as u32 + 2);
        let (Some(mut scaled), to_scaled) =
            (Pixmap::new(width, height), Affine::scale(scale).then_translate((1.0, 1.0).into()))
        else {
            return;
        };
        self.render(to_scaled * transform, &mut scaled.as_mut());
        let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
        target.draw_pixmap(0, 0, scaled.as_ref(), &paint, narrow(to_scaled.inverse()), None);
    }
}

impl Subtree {
    fn render(&self, transform: Affine, pixmap: &mut PixmapMut<'_>) {
        match self {
            Self::Whole(tree) => resvg::render(tree, narrow(transform), pixmap),
            Self::Node(node, to_leaf) => {
                // resvg moves the node's box to the origin, which this undoes.
                let corner = node
                    .abs_layer_bounding_box()
                    .map_or((0.0, 0.0), |bounds| (bounds.x().into(), bounds.y().into()));
                resvg::render_node(
                    node,
                    narrow((transform * *to_leaf).pre_translate(corner.into())),
                    pixmap,
                );
            }
        }
    }
}

fn narrow(transform: Affine) -> Transform {
    let [a, b, c, d, e, f] = transform.as_coeffs().map(|value| value as f32);
    Transform::from_row(a, b, c, d, e, f)
}

/// Widens `sides` to the shortest and longest side, in pixels, of the pattern tiles under a node.
fn tile_sides(node: &Node, mut transform: Affine, sides: &mut [f64; 2]) {
    match node {
        Node::Path(path) => {
            for pattern in patterns(path) {
                let to_pixels = (transform * affine(pattern.transform())).pre_scale_non_uniform(
                    pattern.rect().width().into(),
                    pattern.rect().height().into(),
                );
                let size = to_pixels.axis_scales().to_size();
                *sides = [sides[0].min(size.min_side()), sides[1].max(size.max_side())];
            }
        }
        Node::Group(group) => {
            transform *= affine(group.transform());
            group.children().iter().for_each(|child| tile_sides(child, transform, sides));
        }
        Node::Image(_) | Node::Text(_) => {}
    }
    node.subroots(|root| {
        root.children().iter().for_each(|child| tile_sides(child, transform, sides))
    });
}

/// Whether resvg must paint the node, but can only do so with its group: a patterned, flat line.
pub(super) fn needs_its_group(node: &Node) -> bool {
    matches!(node, Node::Path(path) if has_pattern(path) && path.stroke().is_some() && node.abs_layer_bounding_box().is_none())
}

/// `outer` is the transform of the node's parent. `None` if the node covers nothing.
pub(super) fn leaf(node: &Node, outer: Affine) -> Option<Custom> {
    let (custom, own) = match node {
        Node::Group(group) => {
            (Custom::new(aabb(group.layer_bounding_box()?.to_rect())), affine(group.transform()))
        }
        Node::Path(path) => {
            let twin = solid_twin(path);
            let bounds = twin.ink(Affine::IDENTITY).bounds;
            let touches = move |region: &[kurbo::Point]| {
                Picker::new().test(
                    &if let [point] = region {
                        Pick::point(*point)
                    } else {
                        Pick::lasso(region.iter().copied())
                    },
                    &twin,
                )
            };
            (Custom::new(bounds).hit_test(touches), Affine::IDENTITY)
        }
        Node::Image(_) | Node::Text(_) => return None,
    };
    Some(
        custom
            .transform(outer * own)
            .painted_by(Arc::new(Subtree::Node(node.clone(), own.invert()?))),
    )
}

pub(super) fn whole(tree: &Tree, transform: Affine) -> Option<Custom> {
    let bounds = aabb(tree.root().layer_bounding_box()?.to_rect());
    Some(
        Custom::new(bounds)
            .transform(transform)
            .painted_by(Arc::new(Subtree::Whole(Box::new(tree.clone())))),
    )
}
