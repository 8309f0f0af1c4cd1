//! The parameters of gradients, images and closed-form shadows.

use kurbo::{Affine, Vec2};
use peniko::{Color, Extend, GradientKind, ImageQuality};
use smallvec::SmallVec;

use super::{Context, Planner, Resources};
use crate::geom::AffineExt;
use crate::gpu::commands::Call;
use crate::gpu::params::{Params, edges, linear, pair, row};
use crate::gpu::pipelines::{PaintKind, Program};
use crate::gpu::sheets::Source;
use crate::ink::BLUR_REACH;
use crate::mesh::MeshSpace;
use crate::style::{Gradient, Image};
use crate::{Aabb, Effect, Shadow, Shape};

/// A shadow is at least this soft, in pixels, which antialiases it within the margin of its box.
const SHARPEST_SHADOW: f64 = 0.3;
/// The fewest pixels that are worth leaving out of a shadow.
const SMALLEST_HOLE: f64 = 256.0;

/// The parts of a window above, below and beside a hole.
fn around(Aabb { min, max }: Aabb, window: Aabb) -> [Aabb; 4] {
    const FAR: f64 = f64::INFINITY;
    [
        [-FAR, -FAR, FAR, min.y],
        [-FAR, min.y, min.x, max.y],
        [max.x, min.y, FAR, max.y],
        [-FAR, max.y, FAR, FAR],
    ]
    .map(|part| window.intersection(part.into()))
}

/// A blurred round rectangle.
pub(super) struct SoftBox {
    pub rect: Aabb,
    pub radius: f64,
    pub sigma: f64,
    pub color: Color,
}

/// A gradient as its mesh carries it, so that meshes with different ones share a draw call.
#[derive(Debug)]
pub(in crate::gpu) struct GradientRecord {
    pub kind: PaintKind,
    /// The map from the mesh's space to the gradient's; its translation, how it extends and whether
    /// it mixes premultiplied; its radii and the distance between its centres, or its angles; the
    /// number of stops; and then each stop's offset and colour.
    pub words: SmallVec<[u32; 24]>,
}

impl GradientRecord {
    /// `None` if its transform flattens it.
    pub(super) fn new(gradient: &Gradient, space: &MeshSpace) -> Option<Self> {
        let to_own = (gradient.transform.invert()? * Affine::translate(space.origin.to_vec2()))
            .pre_scale(space.scale.recip());
        // To a space where the gradient starts at the origin and runs along x, with this as its unit.
        let along = |start: kurbo::Point, direction: Vec2, unit: f64| {
            let Vec2 { x, y } =
                if direction == Vec2::ZERO { Vec2::new(1.0, 0.0) } else { direction.normalize() }
                    / unit;
            Affine::new([x, -y, y, x, 0.0, 0.0]) * to_own.then_translate(-start.to_vec2())
        };
        let (kind, map, form) = match gradient.kind {
            GradientKind::Linear(line) => (
                PaintKind::Linear,
                along(line.start, line.end - line.start, line.start.distance(line.end)),
                [0.0; 4],
            ),
            GradientKind::Radial(cone) => {
                let lengths = [
                    cone.start_radius.into(),
                    cone.end_radius.into(),
                    cone.start_center.distance(cone.end_center),
                    0.0,
                ];
                let unit = (lengths[1] - lengths[0]).abs().max(lengths[2]);
                (
                    PaintKind::Radial,
                    along(cone.start_center, cone.end_center - cone.start_center, unit),
                    row(lengths.map(|length| length / unit)),
                )
            }
            GradientKind::Sweep(sweep) => (
                PaintKind::Sweep,
                along(sweep.center, Vec2::ZERO, 1.0),
                [sweep.start_angle, sweep.end_angle, 0.0, 0.0],
            ),
        };
        // As in SVG, a gradient of no length is its last colour.
        let is_point = !map.is_finite() || (kind == PaintKind::Sweep && form[0] == form[1]);
        let stops = &gradient.stops[if is_point { gradient.stops.len() - 1 } else { 0 }..];
        let (kind, map) =
            if is_point { (PaintKind::Linear, Affine::IDENTITY) } else { (kind, map) };
        let extend = match gradient.extend {
            Extend::Pad => 0.0,
            Extend::Repeat => 1.0,
            Extend::Reflect => 2.0,
        };
        let origin =
            pair(map.translation(), Vec2::new(extend, f64::from(u8::from(gradient.premultiplied))));
        let numbers = [linear(map), origin, [form[0], form[1], form[2], stops.len() as f32]]
            .into_iter()
            .flatten()
            .map(f32::to_bits);
        let stops = stops.iter().flat_map(|(offset, color)| {
            [offset.to_bits(), u32::from_le_bytes(color.to_rgba8().to_u8_array())]
        });
        Some(Self { kind, words: numbers.chain(stops).collect() })
    }
}

impl Resources {
    /// Fills in an image's rows, and returns its kind and its textures. `None` if its transform
    /// flattens it. `to_shape` leads from pixels to the shape's space.
    pub(super) fn image(
        &mut self,
        image: &Image,
        to_shape: Affine,
        params: &mut Params,
    ) -> Option<(PaintKind, u32)> {
        let to_own = image.transform.invert()? * to_shape;
        let id = self.uploads.image(image, &mut self.textures);
        let texture = self.textures.view(id).texture();
        let map = to_own.then_scale_non_uniform(
            f64::from(texture.width()) / f64::from(image.data.width),
            f64::from(texture.height()) / f64::from(image.data.height),
        );
        // Bilinear taps already span two texels, so the next level is not needed until then.
        let level = map.determinant().abs().log2() / 2.0 - 0.5;
        params.set(7, [linear(map), pair(map.translation(), Vec2::new(level.max(0.0), 0.0))]);
        let kind = match image.quality {
            ImageQuality::Low if level <= 0.0 => PaintKind::Nearest,
            ImageQuality::High if level < -0.5 - 1e-6 => PaintKind::Bicubic,
            _ => PaintKind::Smooth,
        };
        Some((kind, self.keep_inputs([Some(Source::Texture(id)), None])))
    }
}

impl<K> Planner<'_, K> {
    /// Draws the shadows of a shape whose silhouette is this round rectangle.
    pub(super) fn box_shadows(
        &mut self,
        shape: &Shape,
        rect: Aabb,
        radius: f64,
        to_pixels: Affine,
        context: &Context,
    ) {
        // The shape's own fill hides the middle, where a shadow's pixels would be most and dear.
        let hole = (shape.geometry().round_rect_parts())
            .map(|(fill, radius)| {
                fill.expand(-0.3 * radius).transform(to_pixels).expand(-2.0).round_out()
            })
            .filter(|hole| to_pixels.keeps_axes() && hole.area() >= SMALLEST_HOLE);
        for effect in shape.effects() {
            let Effect::DropShadow(Shadow { offset, sigma, spread, color, .. }) = *effect else {
                continue;
            };
            let rect = rect.translate(offset).expand(spread);
            // As in CSS, a sharp corner stays sharp under a spread.
            let radius = if radius > 0.0 { radius + spread } else { 0.0 };
            let soft = SoftBox { rect, radius, sigma, color };
            match hole {
                Some(hole) => around(hole, context.window).into_iter().for_each(|window| {
                    self.soft_box(&soft, to_pixels, &Context { window, ..*context })
                }),
                None => self.soft_box(&soft, to_pixels, context),
            }
        }
    }

    pub(super) fn soft_box(&mut self, soft: &SoftBox, to_pixels: Affine, context: &Context) {
        let (rect, sigma) = (soft.rect, soft.sigma.max(SHARPEST_SHADOW / to_pixels.max_scale()));
        let area = rect
            .expand(BLUR_REACH * sigma)
            .transform(to_pixels)
            .round_out()
            .intersection(context.window);
        let Some(inverse) =
            to_pixels.linear().invert().filter(|_| area.area() > 0.0 && rect.area() > 0.0)
        else {
            return;
        };
        let radius = soft.radius.clamp(0.0, rect.size().min_side() / 2.0);
        let axes = inverse.then_scale(sigma.recip());
        let sides =
            Aabb::from_corners(axes * (to_pixels * rect.min), axes * (to_pixels * rect.max));
        let mut params = Params::new(edges(area), context.alpha, context.clip.as_ref());
        let color = soft.color.premultiply().components;
        params.set(5, [linear(axes), edges(sides), color, row([radius / sigma, 0.0, 0.0, 0.0])]);
        self.frame.draw(Program::Shadow, params, Call::Quads(1), [None; 2]);
    }
}
