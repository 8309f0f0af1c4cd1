//! The colour that things have from afar.

use std::f64::consts::PI;

use kurbo::{Affine, Point};
use peniko::Fill;
use smallvec::SmallVec;

use crate::geom::Segment;
use crate::outline::is_inside;
use crate::scene::Node;
use crate::style::{Align, Effect};
use crate::{Aabb, Content, Geometry, Paint, Shape};

/// A filled path's area is measured along this many lines.
const SCANLINES: u32 = 16;

/// How much of each colour something lays down.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tone {
    /// Premultiplied colour times area.
    pub ink: [f64; 4],
    pub leaves: u64,
}

impl Tone {
    fn of_paint(paint: &Paint, area: f64) -> Self {
        Self {
            ink: paint.mean_color().premultiply().components.map(|level| f64::from(level) * area),
            leaves: 0,
        }
    }

    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        Self { ink: self.ink.map(|ink| ink * factor), ..self }
    }

    pub fn repeated(self, copies: u64) -> Self {
        Self { leaves: self.leaves.saturating_mul(copies), ..self.scaled(copies as f64) }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self {
            ink: std::array::from_fn(|at| self.ink[at] + other.ink[at]),
            leaves: self.leaves.saturating_add(other.leaves),
        }
    }

    /// No more than an opaque coat over `area`.
    #[inline]
    pub fn within(self, area: f64) -> Self {
        if self.ink[3] > area { self.scaled(area / self.ink[3]) } else { self }
    }
}

/// Takes from each tone, bottom first, the share that those above it probably cover. The tones can
/// then be added up, whether their leaves overlap or abut. One of over `largest_ratio` times the
/// area is left out of it.
pub(super) fn discount_overlaps(layers: &mut [(Aabb, Tone)], largest_ratio: f64) {
    for under in 0..layers.len() {
        let (bounds, tone) = layers[under];
        let showing = layers[under + 1..].iter().map(|(over, tone)| {
            let shared = bounds.intersection(*over).area();
            let counts = shared > 0.0 && over.area() <= bounds.area() * largest_ratio;
            if counts {
                1.0 - shared / bounds.area() * (tone.ink[3] / over.area()).min(1.0)
            } else {
                1.0
            }
        });
        layers[under].1 = tone.scaled(showing.product());
    }
}

/// A leaf's tone in its group's space.
pub(super) fn of_leaf<K>(node: &Node<K>) -> Option<Tone> {
    let tone = match node.stored.content() {
        Content::Shape(shape) if node.stored.has_tone() => of_shape(shape),
        Content::Custom(custom) => {
            Tone::of_paint(&custom.stand_in_color()?.into(), custom.bounds().area())
        }
        _ => return None,
    };
    Some(Tone { leaves: 1, ..tone.scaled(node.stored.transform().determinant().abs()) })
}

fn of_shape(shape: &Shape) -> Tone {
    let geometry = shape.geometry();
    let inside = if shape.fill_paint().is_some() { area(geometry, shape.rule()) } else { 0.0 };
    let fill = shape.fill_paint().map_or(Tone::default(), |paint| Tone::of_paint(&paint, inside));
    let mut tone = fill;
    if let (Some(pen), Some(paint)) = (shape.pen(), shape.stroke_paint()) {
        let (length, open_contours) = geometry.with_contours(|contours| {
            (
                contours.segments.iter().map(rough_length).sum::<f64>(),
                contours.list.iter().filter(|contour| !contour.closed).count(),
            )
        });
        let painted = length * shape.dashes().map_or(1.0, |dashes| dashes.coverage(&pen))
            + pen.caps_length() * open_contours as f64;
        let stroked = (painted * pen.width())
            .min(geometry.bounds().expand(pen.centered().width() / 2.0).area());
        let stroke = Tone::of_paint(&paint, stroked);
        let share_inside = match pen.align {
            Align::Center => 0.5,
            Align::Inside => 1.0,
            Align::Outside => 0.0,
        };
        let shared = (stroked * share_inside).min(inside);
        let under = |lower: Tone, lower_area: f64, upper: Tone, upper_area: f64| {
            let hidden = if shared > 0.0 {
                (shared / lower_area * upper.ink[3] / upper_area).min(1.0)
            } else {
                0.0
            };
            lower.scaled(1.0 - hidden).plus(upper)
        };
        tone = if shape.is_stroke_first() {
            under(stroke, stroked, fill, inside)
        } else {
            under(fill, inside, stroke, stroked)
        };
    }
    with_shadows(tone, shape.effects(), || shape.painted(Affine::IDENTITY).bounds)
}

/// Adds the part of each drop shadow that shows beside its caster.
pub(super) fn with_shadows(caster: Tone, effects: &[Effect], bounds: impl Fn() -> Aabb) -> Tone {
    effects.iter().fold(caster, |tone, effect| {
        let Effect::DropShadow(shadow) = effect else { return tone };
        let (bounds, cast) = (bounds(), bounds().translate(shadow.offset).expand(shadow.spread));
        // A blur carries 0.4 deviations' worth of ink over each edge.
        let hidden = bounds.intersection(cast.expand(-0.4 * shadow.sigma)).area();
        let showing =
            if bounds.area() > 0.0 { (cast.area() - hidden) / bounds.area() } else { 0.0 };
        tone.plus(Tone::of_paint(&shadow.color.into(), caster.ink[3] * showing))
    })
}

fn rough_length(segment: &Segment) -> f64 {
    let around: f64 =
        segment.points().windows(2).map(|leg| (leg[1] - leg[0]).hypot2().sqrt()).sum();
    let chord = (segment.end() - segment.start()).hypot2().sqrt();
    if matches!(segment, Segment::Arc(..)) {
        0.73 * chord + 0.27 * around
    } else {
        chord.midpoint(around)
    }
}

fn area(geometry: &Geometry, rule: Fill) -> f64 {
    if let Some((rect, radii)) = geometry.rounded_box() {
        return rect.area() - (4.0 - PI) * radii.x * radii.y;
    }
    if let Geometry::Star(star) = geometry {
        return f64::from(star.tips)
            * f64::from(star.outer)
            * f64::from(star.inner)
            * (PI / f64::from(star.tips.max(1))).sin();
    }
    // A signed area would cancel between contours that wind opposite ways, and the leaf would vanish.
    let bounds = geometry.bounds();
    let spacing = bounds.height() / f64::from(SCANLINES);
    let mut crossings = SmallVec::<[(u32, f64, i32); 512]>::new();
    let mut edge = |a: Point, b: Point| {
        let line = |y: f64| ((y - bounds.min.y) / spacing - 0.5).ceil() as u32;
        for row in line(a.y.min(b.y))..line(a.y.max(b.y)).min(SCANLINES) {
            let y = bounds.min.y + (f64::from(row) + 0.5) * spacing;
            crossings.push((
                row,
                a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y),
                if b.y > a.y { 1 } else { -1 },
            ));
        }
    };
    geometry.with_contours(|contours| {
        for segments in
            contours.list.iter().map(|contour| &contours.segments[contour.segments.clone()])
        {
            let mut pen = segments[0].start();
            edge(segments[segments.len() - 1].end(), pen);
            for segment in segments {
                let steps: &[f64] =
                    if matches!(segment, Segment::Line(_)) { &[] } else { &[0.2, 0.4, 0.6, 0.8] };
                for point in steps.iter().map(|&t| segment.at(t).0).chain([segment.end()]) {
                    edge(std::mem::replace(&mut pen, point), point);
                }
            }
        }
    });
    crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut winding = 0;
    let spans = crossings.windows(2).map(|pair| {
        winding += pair[0].2;
        if is_inside(winding, rule) && pair[0].0 == pair[1].0 { pair[1].1 - pair[0].1 } else { 0.0 }
    });
    spans.sum::<f64>() * spacing
}
