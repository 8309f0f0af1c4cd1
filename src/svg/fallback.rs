//! Leaves that resvg paints.

use std::sync::Arc;

use kurbo::Affine;
use resvg::tiny_skia::{PixmapMut, Transform};

use super::shapes::{aabb, affine, has_pattern, solid_twin};
use super::usvg::{Node, Tree};
use crate::geom::AffineExt;
use crate::scene::Painter;
use crate::{Custom, Pick, Picker};

enum Subtree {
    /// A node, and the transform from its parent's space to the leaf's.
    Node(Node, Affine),
    Whole(Box<Tree>),
}

impl Painter for Subtree {
    fn paint(&self, transform: Affine, [width, height]: [u32; 2], pixels: &mut [u8]) {
        let Some(mut pixmap) = PixmapMut::from_bytes(pixels, width, height) else { return };
        let narrow = |transform: Affine| {
            let [a, b, c, d, e, f] = transform.as_coeffs().map(|value| value as f32);
            Transform::from_row(a, b, c, d, e, f)
        };
        match self {
            Self::Whole(tree) => resvg::render(tree, narrow(transform), &mut pixmap),
            Self::Node(node, to_leaf) => {
                // resvg moves the node's box to the origin, which this undoes.
                let corner = node
                    .abs_layer_bounding_box()
                    .map_or((0.0, 0.0), |bounds| (bounds.x().into(), bounds.y().into()));
                resvg::render_node(
                    node,
                    narrow((transform * *to_leaf).pre_translate(corner.into())),
                    &mut pixmap,
                );
            }
        }
    }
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
