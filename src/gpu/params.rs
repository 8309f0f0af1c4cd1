//! The numbers that one draw call hands to its program. The shaders say what each row means to them.

use bytemuck::{Pod, Zeroable};
use kurbo::{Affine, Vec2};

use crate::Aabb;
use crate::geom::AffineExt;

pub(super) type Row = [f32; 4];

/// A clip whose corners are rounder than this, in pixels, is too large for f32.
const ROUNDEST_CLIP: f64 = 16384.0;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Params {
    /// A mesh's linear transform, or a quad's box.
    pub shape: Row,
    /// Set when the surface gets its place in a texture.
    pub place: Row,
    /// The opacity, the clip's radius, and two numbers of the program's own.
    pub style: Row,
    /// Rows 3 to 11. Programs that draw on a surface have their clip in the first two.
    pub rows: [Row; 9],
}

impl Params {
    pub const ROWS: u32 = 12;

    pub fn new(shape: Row, alpha: f32, clip: Option<&InlineClip>) -> Self {
        let clip = clip.unwrap_or(&InlineClip::OPEN);
        let mut params =
            Self { shape, style: [alpha, clip.radius as f32, 0.0, 0.0], ..Self::zeroed() };
        params.set(3, [linear(clip.axes), edges(clip.edges)]);
        params
    }

    /// Sets rows from `first` on, numbered as in the shaders.
    pub fn set<const N: usize>(&mut self, first: usize, rows: [Row; N]) {
        self.rows[first - 3..][..N].copy_from_slice(&rows);
    }
}

pub(super) fn row(values: [f64; 4]) -> Row {
    values.map(|value| value as f32)
}

pub(super) fn linear(transform: Affine) -> Row {
    let [a, b, c, d, ..] = transform.as_coeffs();
    row([a, b, c, d])
}

pub(super) fn pair(first: Vec2, second: Vec2) -> Row {
    row([first.x, first.y, second.x, second.y])
}

/// Edges far outside any surface come in to where they are still far outside, but finite.
pub(super) fn edges(bounds: Aabb) -> Row {
    row(<[f64; 4]>::from(bounds).map(|edge| edge.clamp(-1e18, 1e18)))
}

/// A round rectangle that fragment shaders cut by, so that it takes no offscreen pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct InlineClip {
    /// From pixels to distances across the rectangle's two pairs of sides, in pixels.
    axes: Affine,
    edges: Aabb,
    radius: f64,
}

impl InlineClip {
    const OPEN: Self = Self { axes: Affine::IDENTITY, edges: Aabb::EVERYTHING, radius: 0.0 };

    pub fn new(rect: Aabb, radius: f64, to_pixels: Affine) -> Option<Self> {
        let radius = radius * to_pixels.max_scale();
        if to_pixels.keeps_axes() && radius == 0.0 {
            return Some(Self { edges: rect.transform(to_pixels), ..Self::OPEN });
        }
        let inverse = to_pixels
            .linear()
            .invert()
            .filter(|_| radius == 0.0 || (to_pixels.keeps_angles() && radius <= ROUNDEST_CLIP))?;
        let unit = inverse.disc_reach();
        let axes = inverse.then_scale_non_uniform(unit.x.recip(), unit.y.recip());
        let edges =
            Aabb::from_corners(axes * (to_pixels * rect.min), axes * (to_pixels * rect.max));
        Some(Self { axes, edges, radius })
    }

    /// Whether it leaves every pixel of the box as it is.
    pub fn contains(&self, pixels: Aabb) -> bool {
        self.edges.expand(-0.3 * self.radius - 1.0).contains(pixels.transform(self.axes))
    }

    /// The one clip that cuts as both do, if there is one. `bounds` are this one's, in pixels.
    pub fn inside(self, outer: &Self, bounds: Aabb) -> Option<Self> {
        let is_parallel = (self.axes.as_coeffs().iter().zip(outer.axes.as_coeffs()))
            .all(|(a, b)| (a - b).abs() < 1e-12);
        if is_parallel && self.radius == 0.0 && outer.radius == 0.0 {
            return Some(Self { edges: self.edges.intersection(outer.edges), ..self });
        }
        outer.contains(bounds).then_some(self)
    }
}
