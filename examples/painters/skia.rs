//! tiny-skia as a [`Canvas`]. It has no blur, so it draws no shadows.

use cull2d::kurbo::{self, Affine, PathEl};
use cull2d::peniko::{self, Color, Compose, Extend, Fill, GradientKind, Mix};
use cull2d::style::Gradient;
use cull2d::{Aabb, Paint};
use tiny_skia::{self as sk, BlendMode, Pixmap, Shader, Transform};

use super::display_list::{Canvas, DisplayList, LayerStyle, Outline, Painter, SoftRect};

/// A picture and its place among the pixels. A layer that is out of view has no picture.
struct Sheet {
    area: Aabb,
    pixmap: Option<Pixmap>,
}

impl Sheet {
    fn new(area: Aabb) -> Self {
        Self { area, pixmap: Pixmap::new(area.width() as u32, area.height() as u32) }
    }

    fn target(&mut self, to_pixels: Affine) -> Option<(&mut Pixmap, Transform)> {
        Some((self.pixmap.as_mut()?, transform(to_pixels.then_translate(-self.area.min.to_vec2()))))
    }
}

pub struct TinySkia {
    top: Sheet,
    below: Vec<Sheet>,
}

impl TinySkia {
    pub fn new([width, height]: [u32; 2]) -> Self {
        Self {
            top: Sheet::new(Aabb::new(0.0, 0.0, width.into(), height.into())),
            below: Vec::new(),
        }
    }
}

impl Painter for TinySkia {
    type Canvas = Self;

    fn paint(&mut self, calls: &DisplayList<Self>, shift: Affine) {
        self.top.pixmap.iter_mut().for_each(|pixmap| pixmap.fill(sk::Color::WHITE));
        calls.play(self, shift);
    }

    fn pixels(&self) -> &[[u8; 4]] {
        self.top.pixmap.as_ref().map_or(&[], |pixmap| pixmap.data().as_chunks().0)
    }
}

impl Canvas for TinySkia {
    /// tiny-skia has no empty path.
    type Path = Option<sk::Path>;
    type Brush = sk::Paint<'static>;
    type Pen = sk::Stroke;

    fn path(outline: Outline) -> Self::Path {
        if let Some(rect) = outline.rect {
            let [left, top, right, bottom] =
                [rect.x0, rect.y0, rect.x1, rect.y1].map(|edge| edge as f32);
            return sk::Rect::from_ltrb(left, top, right, bottom).map(sk::PathBuilder::from_rect);
        }
        let mut builder = sk::PathBuilder::new();
        for element in outline.path {
            match element {
                PathEl::MoveTo(to) => builder.move_to(to.x as f32, to.y as f32),
                PathEl::LineTo(to) => builder.line_to(to.x as f32, to.y as f32),
                PathEl::QuadTo(a, to) => {
                    builder.quad_to(a.x as f32, a.y as f32, to.x as f32, to.y as f32)
                }
                PathEl::CurveTo(a, b, to) => {
                    let [a, b, to] = [a, b, to].map(point);
                    builder.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y);
                }
                PathEl::ClosePath => builder.close(),
            }
        }
        builder.finish()
    }

    fn brush(paint: &Paint) -> Self::Brush {
        let shader = if let Paint::Gradient(gradient) = paint { shader(gradient) } else { None };
        let shader = shader.unwrap_or_else(|| Shader::SolidColor(color(paint.mean_color())));
        sk::Paint { shader, ..Default::default() }
    }

    fn pen(stroke: kurbo::Stroke) -> sk::Stroke {
        let dashes = stroke.dash_pattern.iter().map(|&length| length as f32).collect();
        sk::Stroke {
            width: stroke.width as f32,
            miter_limit: stroke.miter_limit as f32,
            line_cap: match stroke.start_cap {
                kurbo::Cap::Butt => sk::LineCap::Butt,
                kurbo::Cap::Round => sk::LineCap::Round,
                kurbo::Cap::Square => sk::LineCap::Square,
            },
            line_join: match stroke.join {
                kurbo::Join::Miter => sk::LineJoin::Miter,
                kurbo::Join::Round => sk::LineJoin::Round,
                kurbo::Join::Bevel => sk::LineJoin::Bevel,
            },
            dash: sk::StrokeDash::new(dashes, stroke.dash_offset as f32),
        }
    }

    fn fill(&mut self, at: Affine, path: &Self::Path, rule: Fill, brush: &Self::Brush) {
        if let (Some(path), Some((pixmap, at))) = (path, self.top.target(at)) {
            pixmap.fill_path(path, brush, fill_rule(rule), at, None);
        }
    }

    fn stroke(&mut self, at: Affine, path: &Self::Path, pen: &sk::Stroke, brush: &Self::Brush) {
        if let (Some(path), Some((pixmap, at))) = (path, self.top.target(at)) {
            pixmap.stroke_path(path, brush, pen, at, None);
        }
    }

    fn shadow(&mut self, _: Affine, _: &SoftRect) {}

    fn push(&mut self, _: Affine, area: Aabb, style: &LayerStyle<Self::Path>) {
        if style.is_isolated || style.clip.is_some() {
            let sheet = Sheet::new(area.intersection(self.top.area));
            self.below.push(std::mem::replace(&mut self.top, sheet));
        }
    }

    fn pop(&mut self, at: Affine, style: &LayerStyle<Self::Path>) {
        let Some(below) = self.below.pop_if(|_| style.is_isolated || style.clip.is_some()) else {
            return;
        };
        let mut layer = std::mem::replace(&mut self.top, below);
        let offset = layer.area.min - self.top.area.min;
        let (Some((picture, at)), Some(below)) = (layer.target(at), &mut self.top.pixmap) else {
            return;
        };
        if let Some((clip, rule)) = &style.clip {
            let mut mask =
                sk::Mask::new(picture.width(), picture.height()).expect("a pixmap has pixels");
            clip.iter().for_each(|clip| mask.fill_path(clip, fill_rule(*rule), true, at));
            picture.apply_mask(&mask);
        }
        let paint = sk::PixmapPaint {
            opacity: style.opacity,
            blend_mode: blend_mode(style.blend),
            ..Default::default()
        };
        below.draw_pixmap(
            offset.x as i32,
            offset.y as i32,
            picture.as_ref(),
            &paint,
            Transform::identity(),
            None,
        );
    }
}

pub fn transform(affine: Affine) -> Transform {
    let [a, b, c, d, e, f] = affine.as_coeffs().map(|number| number as f32);
    Transform::from_row(a, b, c, d, e, f)
}

fn point(point: kurbo::Point) -> sk::Point {
    sk::Point::from_xy(point.x as f32, point.y as f32)
}

fn color(color: Color) -> sk::Color {
    let [red, green, blue, alpha] = color.to_rgba8().to_u8_array();
    sk::Color::from_rgba8(red, green, blue, alpha)
}

fn fill_rule(rule: Fill) -> sk::FillRule {
    match rule {
        Fill::NonZero => sk::FillRule::Winding,
        Fill::EvenOdd => sk::FillRule::EvenOdd,
    }
}

fn shader(gradient: &Gradient) -> Option<Shader<'static>> {
    let stops =
        gradient.stops.iter().map(|&(at, stop)| sk::GradientStop::new(at, color(stop))).collect();
    let spread = match gradient.extend {
        Extend::Pad => sk::SpreadMode::Pad,
        Extend::Repeat => sk::SpreadMode::Repeat,
        Extend::Reflect => sk::SpreadMode::Reflect,
    };
    let at = transform(gradient.transform);
    match gradient.kind {
        GradientKind::Linear(line) => {
            sk::LinearGradient::new(point(line.start), point(line.end), stops, spread, at)
        }
        GradientKind::Radial(cone) => {
            let (start, end) = (point(cone.start_center), point(cone.end_center));
            sk::RadialGradient::new(
                start,
                cone.start_radius,
                end,
                cone.end_radius,
                stops,
                spread,
                at,
            )
        }
        GradientKind::Sweep(sweep) => {
            let (start, end) = (sweep.start_angle.to_degrees(), sweep.end_angle.to_degrees());
            sk::SweepGradient::new(point(sweep.center), start, end, stops, spread, at)
        }
    }
}

fn blend_mode(blend: peniko::BlendMode) -> BlendMode {
    match (blend.mix, blend.compose) {
        (Mix::Normal, Compose::SrcOver) => BlendMode::SourceOver,
        (Mix::Normal, Compose::DestIn) => BlendMode::DestinationIn,
        // The only other operators that a group can have are sums.
        (Mix::Normal, _) => BlendMode::Plus,
        (Mix::Multiply, _) => BlendMode::Multiply,
        (Mix::Screen, _) => BlendMode::Screen,
        (Mix::Overlay, _) => BlendMode::Overlay,
        (Mix::Darken, _) => BlendMode::Darken,
        (Mix::Lighten, _) => BlendMode::Lighten,
        (Mix::ColorDodge, _) => BlendMode::ColorDodge,
        (Mix::ColorBurn, _) => BlendMode::ColorBurn,
        (Mix::HardLight, _) => BlendMode::HardLight,
        (Mix::SoftLight, _) => BlendMode::SoftLight,
        (Mix::Difference, _) => BlendMode::Difference,
        (Mix::Exclusion, _) => BlendMode::Exclusion,
        (Mix::Hue, _) => BlendMode::Hue,
        (Mix::Saturation, _) => BlendMode::Saturation,
        (Mix::Color, _) => BlendMode::Color,
        (Mix::Luminosity, _) => BlendMode::Luminosity,
    }
}
