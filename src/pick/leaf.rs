//! The exact test of one leaf against a region, in the scene's space less the region's centre.

use kurbo::{Affine, Circle, Point, Vec2};
use peniko::Fill;
use smallvec::{SmallVec, smallvec};

use super::area::{Area, share_a_point};
use super::figure::Figure;
use super::region::Region;
use crate::geom::{AffineExt, Segment, distance_squared_to_line};
use crate::outline::{Cut, Cutter, Polygons, is_inside, winding_step};
use crate::scene::Clip;
use crate::style::{Align, Join, Units};
use crate::{Aabb, Custom, Geometry, Obb, Shape};

/// Curves are followed to this share of a pixel, or of their own size if that is less.
const PIXEL_TOLERANCE: f64 = 0.02;
const SIZE_TOLERANCE: f64 = 2e-4;
/// They are never followed closer than this share of the part that is looked at.
const FINEST_TOLERANCE: f64 = 1e-5;

/// A clip, and the transform of its group.
pub(super) type PlacedClip<'a> = (&'a Clip, Affine);

/// A leaf's fill or stroke, as the areas that it is the common part of.
type Part<'a> = SmallVec<[Area<'a>; 2]>;

#[derive(Debug, Default)]
pub(super) struct Tester {
    pub region: Region,
    cutter: Cutter,
    cut_region: Polygons,
    /// The parts in the window of the region, the leaf and its clips.
    near_region: Figure,
    fill: Figure,
    stroke: Figure,
    clip_parts: Vec<Figure>,
}

/// What a leaf's paint has to do with the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    Picked,
    /// In contain mode, some of it lies outside.
    SticksOut,
    Absent,
}

impl Finding {
    fn picked_if(is_hit: bool) -> Self {
        if is_hit { Self::Picked } else { Self::Absent }
    }
}

/// The part of the plane that matters to one test. Whatever cutting does at its edge is outside
/// the region, the leaf or a clip.
#[derive(Clone, Copy)]
struct Window {
    bounds: Aabb,
    /// How far rounding may move a point in it.
    slack: f64,
    zoom: f64,
}

impl Window {
    fn new(region: &Region, leaf: Aabb, clips: &[PlacedClip<'_>]) -> Option<Self> {
        let unclipped = clips.iter().fold(leaf, |rest, (clip, outer)| {
            rest.intersection(
                clip.parts
                    .iter()
                    .map(|part| part.geometry.oriented_box(*outer * part.transform).aabb())
                    .collect(),
            )
        });
        let around = |bounds: Aabb| {
            bounds.expand(bounds.size().max_side() * 0.01 + leaf.size().max_side() * 1e-6)
        };
        let bounds = if region.contain {
            around(unclipped)
        } else {
            around(unclipped).intersection(around(region.bounds))
        };
        let slack = bounds.size().max_side() * 1e-12 + bounds.magnitude() * 4.0 * f64::EPSILON;
        bounds.is_finite().then(|| Self {
            bounds: bounds.expand(16.0 * slack),
            slack,
            zoom: region.zoom,
        })
    }

    /// The window in the space that `transform` leads from.
    fn cut(&self, geometry: &Geometry, transform: Affine) -> Option<Cut> {
        let (window, scale) = (self.bounds.transform(transform.invert()?), transform.max_scale());
        let (of_pixel, of_size) = (
            PIXEL_TOLERANCE / (self.zoom * scale),
            geometry.bounds().size().max_side() * SIZE_TOLERANCE,
        );
        let finest =
            (self.bounds.size().max_side() * FINEST_TOLERANCE).max(16.0 * self.slack) / scale;
        let tolerance = if of_size > 0.0 { of_pixel.min(of_size) } else { of_pixel }.max(finest);
        // Dashes that are too fine to see are picked as the faint line that is drawn for them.
        Some(Cut {
            pixel: (self.zoom * scale).recip().min(500.0 * tolerance).max(20.0 * finest),
            ..Cut::new(window, tolerance)
        })
    }

    fn fill(
        &self,
        figure: &mut Figure,
        cutter: &mut Cutter,
        geometry: &Geometry,
        rule: Fill,
        transform: Affine,
    ) {
        figure.rule = rule;
        match self.cut(geometry, transform) {
            Some(cut) => figure.set(cutter.fill(geometry, &cut).iter(), transform, self.slack),
            None => figure.clear(),
        }
    }
}

impl Tester {
    #[inline]
    pub fn shape(&mut self, shape: &Shape, outer: Affine, clips: &[PlacedClip<'_>]) -> Finding {
        let transform = outer * shape.placement();
        let radius = self.region.radius.filter(|_| clips.is_empty() && shape.dashes().is_none());
        match radius
            .and_then(|radius| local_disc(transform, radius))
            .and_then(|disc| near_round_rect(shape, disc).or_else(|| near_polygon(shape, disc)))
        {
            Some(is_hit) => Finding::picked_if(is_hit),
            None => self.outline(shape, transform, clips),
        }
    }

    fn outline(&mut self, shape: &Shape, transform: Affine, clips: &[PlacedClip<'_>]) -> Finding {
        let (pen, zoom, painted) = (shape.pen(), self.region.zoom, shape.painted_quickly());
        let Some(window) = Window::new(
            &self.region,
            painted.bounds.transform(transform).expand(painted.margin / zoom),
            clips,
        ) else {
            return Finding::Absent;
        };
        if shape.fills_an_area() || pen.is_some_and(|pen| pen.align != Align::Center) {
            window.fill(
                &mut self.fill,
                &mut self.cutter,
                shape.geometry(),
                shape.rule(),
                transform,
            );
        }
        if let Some(pen) = pen {
            let on_screen = (pen.units == Units::Pixels).then(|| {
                shape.geometry().transformed(Affine::scale(zoom) * transform, PIXEL_TOLERANCE)
            });
            let (geometry, transform) =
                on_screen.as_ref().map_or((shape.geometry(), transform), |geometry| {
                    (geometry, Affine::scale(zoom.recip()))
                });
            let Some(cut) = window.cut(geometry, transform) else { return Finding::Absent };
            let stroke = self.cutter.stroke(
                geometry,
                &pen.centered().on(shape.geometry()),
                shape.dashes(),
                &cut,
            );
            self.stroke.set(stroke.polygons.iter(), transform, window.slack);
        }
        // Without clips or alignment, a point needs only its distance from each part.
        let radius = self
            .region
            .radius
            .filter(|_| clips.is_empty() && pen.is_none_or(|pen| pen.align == Align::Center));
        if radius.is_none() {
            self.cut_surroundings(clips, &window);
        }

        let (fill, stroke) = (Area::inside(&self.fill), Area::inside(&self.stroke));
        let mut parts = SmallVec::<[Part<'_>; 2]>::new();
        parts.extend(shape.fills_an_area().then(|| smallvec![fill]));
        parts.extend(pen.map(|pen| match pen.align {
            Align::Center => smallvec![stroke],
            Align::Inside => smallvec![stroke, fill],
            Align::Outside => smallvec![stroke, fill.flipped()],
        }));
        match radius {
            Some(radius) => {
                Finding::picked_if(parts.iter().any(|part| part[0].holds(Point::ZERO, radius)))
            }
            None => self.judge(&parts, clips, &window),
        }
    }

    pub fn custom(&mut self, custom: &Custom, outer: Affine, clips: &[PlacedClip<'_>]) -> Finding {
        let placed = Obb::new(custom.bounds(), outer * custom.placement());
        let Some(window) = Window::new(&self.region, placed.aabb(), clips) else {
            return Finding::Absent;
        };
        self.fill.set([&placed.local.corners()[..]], placed.transform, window.slack);
        self.cut_surroundings(clips, &window);
        let finding = self.judge(&[smallvec![Area::inside(&self.fill)]], clips, &window);
        let (Some(test), Some(inverse), Finding::Picked) =
            (custom.host_test(), placed.transform.invert(), finding)
        else {
            return finding;
        };
        let local: SmallVec<[Point; 48]> =
            self.region.corners().iter().map(|&point| inverse * point).collect();
        Finding::picked_if(test(&local))
    }

    /// Cuts the region and the clips to the window.
    fn cut_surroundings(&mut self, clips: &[PlacedClip<'_>], window: &Window) {
        self.cut_region.clear();
        self.cut_region.push(self.region.corners().iter().copied(), window.bounds);
        self.near_region.set(self.cut_region.iter(), Affine::IDENTITY, window.slack);
        let parts = || {
            clips.iter().flat_map(|(clip, outer)| {
                clip.parts.iter().map(move |part| (part, *outer * part.transform))
            })
        };
        self.clip_parts.resize_with(parts().count().max(self.clip_parts.len()), Figure::default);
        for (figure, (part, transform)) in self.clip_parts.iter_mut().zip(parts()) {
            window.fill(figure, &mut self.cutter, &part.geometry, part.rule, transform);
        }
    }

    fn judge(&self, parts: &[Part<'_>], clips: &[PlacedClip<'_>], window: &Window) -> Finding {
        let region = Area::inside(&self.near_region);
        let clips = clips.iter().scan(0, |end, (clip, _)| {
            *end += clip.parts.len();
            Some(Area::union(&self.clip_parts[*end - clip.parts.len()..*end]))
        });
        let reaches = |region, within: Aabb| {
            parts.iter().any(|part| {
                let areas =
                    std::iter::once(region).chain(part.iter().copied()).chain(clips.clone());
                share_a_point(&areas.collect::<SmallVec<[_; 8]>>(), within, window.slack)
            })
        };
        if self.region.contain && reaches(region.flipped(), window.bounds) {
            Finding::SticksOut
        } else {
            Finding::picked_if(reaches(region, self.region.bounds))
        }
    }
}

/// The disc of this radius about the origin, in the space that `transform` leads from, if it is one.
#[inline]
fn local_disc(transform: Affine, radius: f64) -> Option<Circle> {
    if transform.is_translation() {
        return Some(Circle::new(Point::ZERO - transform.translation(), radius));
    }
    let inverse = transform.invert().filter(|_| transform.keeps_angles())?;
    Some(Circle::new(inverse * Point::ZERO, radius / transform.max_scale()))
}

/// Whether the disc touches an undashed round rectangle's paint, where a distance tells.
#[inline]
fn near_round_rect(shape: &Shape, Circle { center, radius }: Circle) -> Option<bool> {
    let (rect, corner) = shape.geometry().round_rect_parts()?;
    let past = center - rect.center();
    let past =
        Vec2::new(past.x.abs(), past.y.abs()) - rect.size().to_vec2() / 2.0 + Vec2::splat(corner);
    let distance = Vec2::new(past.x.max(0.0), past.y.max(0.0)).hypot2().sqrt()
        + past.x.max(past.y).min(0.0)
        - corner;
    if distance <= radius && shape.fills_an_area() {
        return Some(true);
    }
    let Some(pen) = shape.pen() else { return Some(false) };
    let is_at_sharp_corner =
        corner == 0.0 && past.x > 0.0 && past.y > 0.0 && pen.join != Join::Round;
    (pen.units == Units::Local
        && pen.align == Align::Center
        && !is_at_sharp_corner
        && rect.area() > 0.0)
        .then(|| distance.abs() <= radius + pen.width() / 2.0)
}

/// Whether the disc touches an undashed star's or short polygon's paint, unless that turns on the
/// form of a join.
fn near_polygon(shape: &Shape, Circle { center: point, radius }: Circle) -> Option<bool> {
    const SHORT: usize = 32;
    let corners: SmallVec<[Point; SHORT]> = match shape.geometry() {
        Geometry::Star(star) if usize::from(star.tips) * 2 <= SHORT => star.vertices().collect(),
        Geometry::Path(path)
            if path.segment_count() <= SHORT
                && matches!(path.contours().list, [only] if only.closed) =>
        {
            let corner =
                |segment: &Segment| matches!(segment, Segment::Line(_)).then(|| segment.start());
            path.contours().segments.iter().map(corner).collect::<Option<_>>()?
        }
        _ => return None,
    };
    let pen = shape.pen();
    if pen.is_some_and(|pen| pen.units != Units::Local || pen.align != Align::Center) {
        return None;
    }
    let (half_width, reach) = pen.map_or((0.0, 0.0), |pen| (pen.width() / 2.0, pen.reach()));
    let (mut nearest, mut nearest_corner, mut winding) = (f64::INFINITY, f64::INFINITY, 0);
    for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        nearest = nearest.min(distance_squared_to_line(point, a, b));
        nearest_corner = nearest_corner.min((point - a).hypot2());
        winding += winding_step(point, a, b);
    }
    // The stroke is a full half width deep along an edge, and goes further only at a corner.
    let is_beside_an_edge = nearest < nearest_corner * (1.0 - 1e-9);
    match nearest.sqrt() - radius {
        gap if shape.fills_an_area() && (is_inside(winding, shape.rule()) || gap <= 0.0) => {
            Some(true)
        }
        gap if pen.is_some() && gap <= half_width => is_beside_an_edge.then_some(true),
        _ => {
            (nearest_corner.sqrt() - radius > half_width * reach || pen.is_none()).then_some(false)
        }
    }
}
