use bytemuck::{Pod, Zeroable};
use kurbo::{Point, Vec2};
use peniko::color::Rgba8;

/// A corner of a triangle, with what a vertex shader needs to keep thin things visible.
///
/// | `reach` | `normal` | The shader |
/// |---|---|---|
/// | 0 | | leaves it as it is |
/// | above 0 | at most 1 long | has a stroke of this half width. Under half a pixel, it moves the vertex out along `normal` and fades it |
/// | above 0 | (±1, ±1) | has a dot of this half side, centred on `position`, and does the same both ways |
/// | below 0 | 1 long | moves it this many pixels along `normal` |
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In the mesh's space.
    pub position: [f32; 2],
    /// A direction, with 32,767 as 1.
    pub normal: [i16; 2],
    /// See the table.
    pub reach: f32,
    /// sRGB, with straight alpha.
    pub color: [u8; 4],
}

impl Vertex {
    #[inline]
    fn new(position: Point, normal: Vec2, reach: f64, color: Rgba8) -> Self {
        Self {
            position: [position.x as f32, position.y as f32],
            normal: [normal.x, normal.y].map(|part| (part * f64::from(i16::MAX)) as i16),
            reach: reach as f32,
            color: color.to_u8_array(),
        }
    }

    #[inline]
    pub(super) fn at(position: Point, color: Rgba8) -> Self {
        Self::new(position, Vec2::ZERO, 0.0, color)
    }

    /// `side` is the offset from the outline in half widths, which is over 1 at a miter.
    #[inline]
    pub(super) fn on_stroke(position: Point, side: Vec2, half_width: f64, color: Rgba8) -> Self {
        // Most are 1 but for rounding, and need no root.
        let normal = if side.hypot2() > 1.0 + 1e-9 { side / side.hypot2().sqrt() } else { side };
        Self::new(position, normal, half_width.max(f32::MIN_POSITIVE.into()), color)
    }

    pub(super) fn on_dot(center: Point, corner: Vec2, half_side: f64, color: Rgba8) -> Self {
        Self::new(center, corner, half_side.max(f32::MIN_POSITIVE.into()), color)
    }

    #[inline]
    pub(super) fn in_pixels(position: Point, offset: Vec2, color: Rgba8) -> Self {
        let length = offset.hypot2().sqrt();
        Self::new(position, offset / length.max(f64::MIN_POSITIVE), -length, color)
    }
}
