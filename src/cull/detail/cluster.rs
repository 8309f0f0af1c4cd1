use kurbo::{Affine, Point, Vec2};
use peniko::Color;
use peniko::color::PremulColor;

use super::tone::{self, Tone};
use crate::Aabb;
use crate::geom::AffineExt;
use crate::scene::Node;

/// Some tiny leaves, as the colour that they give a small box of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    /// The middle of the box, in pixels.
    pub center: [f32; 2],
    /// The box's width and height, in pixels: 3 at most, and often far below 1.
    pub size: [f32; 2],
    /// The premultiplied sRGB colour, times the square pixels that it covers.
    pub ink: [f32; 4],
    /// How many leaves it stands for.
    pub count: u32,
}

impl Cluster {
    #[inline]
    pub(super) fn new(bounds: Aabb, tone: &Tone, to_pixels: Affine) -> Self {
        let (center, area_scale) = (to_pixels * bounds.center(), to_pixels.determinant().abs());
        // The upright box that is as spread out as the turned one; the box around it would be more so.
        let size = to_pixels.pre_scale_non_uniform(bounds.width(), bounds.height()).disc_reach();
        Self {
            center: [center.x as f32, center.y as f32],
            size: [size.x as f32, size.y as f32],
            ink: tone.ink.map(|ink| (ink * area_scale) as f32),
            count: tone.leaves.try_into().unwrap_or(u32::MAX),
        }
    }

    pub(crate) fn of_leaf<K>(node: &Node<K>, to_pixels: Affine) -> Self {
        Self::new(node.stored.ink().bounds, &tone::of_leaf(node).unwrap_or_default(), to_pixels)
    }

    /// The box, in pixels.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        let ([x, y], [width, height]) = (self.center.map(f64::from), self.size.map(f64::from));
        Aabb::around(Point::new(x, y), Vec2::new(width, height) / 2.0)
    }

    /// The colour to fill [`Self::bounds`] with.
    pub fn color(&self) -> Color {
        let area = (self.size[0] * self.size[1]).max(self.ink[3]).max(f32::MIN_POSITIVE);
        PremulColor::new(self.ink.map(|ink| ink / area)).un_premultiply()
    }
}
