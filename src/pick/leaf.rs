//! The exact test of one leaf against a region, in the scene's space less the region's centre.

use kurbo::{Affine, Point, Vec2};

use smallvec::SmallVec;

use super::area::{Area, Figure, share_a_point};
use super::region::Region;
use crate::geom::AffineExt;
use crate::outline::{Cut, Cutter};
use crate::scene::Clip;
use crate::style::{Align, Join, Units};
use crate::{Aabb, Custom, Geometry, Shape};

/// Curves are followed to this share of a pixel, or of their own size if that is less.
const PIXEL_TOLERANCE: f64 = 0.02;
const SIZE_TOLERANCE: f64 = 2e-4;

/// A clip, and the transform of its group.
pub(super) type PlacedClip<'a> = (&'a Clip, Affine);

/// A leaf's fill or stroke, as the areas that it is the common part of.
type Part<'a> = SmallVec<[Area<'a>; 2]>;

#[derive(Debug, Default)]
pub(super) struct Tester {
    pub region: Region,
    cutter: Cutter,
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

impl Tester {
    pub fn shape(&mut self, shape: &Shape, outer: Affine, clips: &[PlacedClip<'_>]) -> Finding {
        let transform = outer * shape.placement();
        if let Some(is_hit) = self
            .region
            .radius
            .filter(|_| clips.is_empty())
            .and_then(|radius| near_round_rect(shape, transform, radius))
        {
            return if is_hit { Finding::Picked } else { Finding::Absent };
        }
        let (pen, zoom) = (shape.pen(), self.region.zoom);
        let painted = shape.painted_quickly();
        let window = self.window(painted.bounds.transform(transform).expand(painted.margin / zoom));
        let Some(cut) = self.cut(shape.geometry(), transform, window) else {
            return Finding::Absent;
        };
        self.fill.polygons.copy_from(self.cutter.fill(shape.geometry(), &cut), transform);
        match pen.map(|pen| pen.centered()) {
            Some(pen) if pen.units == Units::Pixels => {
                let on_screen =
                    shape.geometry().transformed(Affine::scale(zoom) * transform, PIXEL_TOLERANCE);
                let cut = Cut::new(window.transform(Affine::scale(zoom)), PIXEL_TOLERANCE);
                self.stroke.polygons.copy_from(
                    self.cutter.stroke(&on_screen, &pen, shape.dashes(), &cut).polygons,
                    Affine::scale(zoom.recip()),
                );
            }
            Some(pen) => self.stroke.polygons.copy_from(
                self.cutter.stroke(shape.geometry(), &pen, shape.dashes(), &cut).polygons,
                transform,
            ),
            None => self.stroke.polygons.clear(),
        }
        self.cut_clips(clips, window);

        self.fill.rule = shape.rule();
        let (fill, stroke) = (Area::inside(&self.fill), Area::inside(&self.stroke));
        let mut parts = SmallVec::<[Part<'_>; 2]>::new();
        parts.extend(shape.fills_an_area().then(|| smallvec::smallvec![fill]));
        parts.extend(pen.map(|pen| match pen.align {
            Align::Center => smallvec::smallvec![stroke],
            Align::Inside => smallvec::smallvec![stroke, fill],
            Align::Outside => smallvec::smallvec![stroke, fill.flipped()],
        }));
        if let (Some(radius), [], true) =
            (self.region.radius, clips, parts.iter().all(|part| part.len() == 1))
        {
            return if parts.iter().any(|part| part[0].holds(Point::ZERO, radius)) {
                Finding::Picked
            } else {
                Finding::Absent
            };
        }
        self.region.make_polygon();
        self.judge(&parts, clips, window)
    }

    pub fn custom(&mut self, custom: &Custom, outer: Affine, clips: &[PlacedClip<'_>]) -> Finding {
        let transform = outer * custom.placement();
        let window = self.window(custom.bounds().transform(transform));
        self.fill.polygons.clear();
        self.fill
            .polygons
            .push(custom.bounds().corners().map(|corner| transform * corner), Aabb::EVERYTHING);
        self.cut_clips(clips, window);
        self.region.make_polygon();
        let finding = self.judge(&[smallvec::smallvec![Area::inside(&self.fill)]], clips, window);
        let (Some(test), Some(inverse), Finding::Picked) =
            (custom.host_test(), transform.invert(), finding)
        else {
            return finding;
        };
        let local: SmallVec<[Point; 48]> =
            self.region.figure.polygons.points().iter().map(|&point| inverse * point).collect();
        if test(&local) { Finding::Picked } else { Finding::Absent }
    }

    /// The part of the plane that matters. Whatever cutting does at its edge is outside the region.
    fn window(&self, leaf: Aabb) -> Aabb {
        let bounds =
            if self.region.contain { self.region.bounds.merge(leaf) } else { self.region.bounds };
        bounds.expand(bounds.size().max_side() * 0.01 + leaf.size().max_side() * 1e-6)
    }

    fn cut(&self, geometry: &Geometry, transform: Affine, window: Aabb) -> Option<Cut> {
        let (of_pixel, of_size) = (
            PIXEL_TOLERANCE / (self.region.zoom * transform.max_scale()),
            geometry.bounds().size().max_side() * SIZE_TOLERANCE,
        );
        Some(Cut::new(
            window.transform(transform.invert()?),
            if of_size > 0.0 { of_pixel.min(of_size) } else { of_pixel },
        ))
    }

    fn cut_clips(&mut self, clips: &[PlacedClip<'_>], window: Aabb) {
        let parts = || {
            clips.iter().flat_map(|(clip, outer)| {
                clip.parts.iter().map(move |part| (part, *outer * part.transform))
            })
        };
        self.clip_parts.resize_with(parts().count().max(self.clip_parts.len()), Figure::default);
        for (at, (part, transform)) in parts().enumerate() {
            let cut = self.cut(&part.geometry, transform, window);
            let figure = &mut self.clip_parts[at];
            figure.rule = part.rule;
            match cut {
                Some(cut) => {
                    figure.polygons.copy_from(self.cutter.fill(&part.geometry, &cut), transform)
                }
                None => figure.polygons.clear(),
            }
        }
    }

    fn judge(&self, parts: &[Part<'_>], clips: &[PlacedClip<'_>], window: Aabb) -> Finding {
        let region = Area::inside(&self.region.figure);
        let slack = window.size().max_side() * 1e-12;
        let clips = clips.iter().scan(0, |end, (clip, _)| {
            *end += clip.parts.len();
            Some(Area::union(&self.clip_parts[*end - clip.parts.len()..*end]))
        });
        let reaches = |region, within: Aabb| {
            parts.iter().any(|part| {
                let areas =
                    std::iter::once(region).chain(part.iter().copied()).chain(clips.clone());
                share_a_point(&areas.collect::<SmallVec<[_; 8]>>(), within, slack)
            })
        };
        match () {
            () if self.region.contain && reaches(region.flipped(), window) => Finding::SticksOut,
            () if reaches(region, self.region.bounds.expand(slack)) => Finding::Picked,
            () => Finding::Absent,
        }
    }
}

/// Whether the origin is within `radius` of a round rectangle's paint, where a distance tells.
#[inline]
fn near_round_rect(shape: &Shape, transform: Affine, radius: f64) -> Option<bool> {
    let (rect, corner) = shape
        .geometry()
        .round_rect_parts()
        .filter(|_| transform.keeps_angles() && shape.dashes().is_none())?;
    let past = transform.invert()? * Point::ZERO - rect.center();
    let past =
        Vec2::new(past.x.abs(), past.y.abs()) - rect.size().to_vec2() / 2.0 + Vec2::splat(corner);
    let distance = Vec2::new(past.x.max(0.0), past.y.max(0.0)).hypot2().sqrt()
        + past.x.max(past.y).min(0.0)
        - corner;
    let radius = radius / transform.max_scale();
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
