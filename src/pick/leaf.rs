//! The exact test of one leaf against a region, in the scene's space less the region's centre.

use kurbo::{Affine, Point, Vec2};
use peniko::Fill;
use smallvec::SmallVec;

use super::area::{Area, share_a_point};
use super::region::Region;
use crate::geom::AffineExt;
use crate::outline::{Cut, Cutter, Polygons};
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
    fill: Polygons,
    stroke: Polygons,
    clip_parts: Vec<Polygons>,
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
        self.fill.copy_from(self.cutter.fill(shape.geometry(), &cut), transform);
        match pen.map(|pen| pen.centered()) {
            Some(pen) if pen.units == Units::Pixels => {
                let on_screen =
                    shape.geometry().transformed(Affine::scale(zoom) * transform, PIXEL_TOLERANCE);
                let cut = Cut::new(window.transform(Affine::scale(zoom)), PIXEL_TOLERANCE);
                self.stroke.copy_from(
                    self.cutter.stroke(&on_screen, &pen, shape.dashes(), &cut).polygons,
                    Affine::scale(zoom.recip()),
                );
            }
            Some(pen) => self.stroke.copy_from(
                self.cutter.stroke(shape.geometry(), &pen, shape.dashes(), &cut).polygons,
                transform,
            ),
            None => self.stroke.clear(),
        }
        self.cut_clips(clips, window);

        let (fill, stroke) =
            (Area::inside(&self.fill, shape.rule()), Area::inside(&self.stroke, Fill::NonZero));
        let mut parts = SmallVec::<[Part<'_>; 2]>::new();
        parts.extend(shape.fill_paint().map(|_| smallvec::smallvec![fill]));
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
        self.fill.clear();
        self.fill
            .push(custom.bounds().corners().map(|corner| transform * corner), Aabb::EVERYTHING);
        self.cut_clips(clips, window);
        self.region.make_polygon();
        let finding = self.judge(
            &[smallvec::smallvec![Area::inside(&self.fill, Fill::NonZero)]],
            clips,
            window,
        );
        let (Some(test), Some(inverse), Finding::Picked) =
            (custom.host_test(), transform.invert(), finding)
        else {
            return finding;
        };
        let local: SmallVec<[Point; 48]> =
            self.region.polygon.points().iter().map(|&point| inverse * point).collect();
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
        self.clip_parts.resize_with(parts().count().max(self.clip_parts.len()), Polygons::default);
        for (at, (part, transform)) in parts().enumerate() {
            match self.cut(&part.geometry, transform, window) {
                Some(cut) => {
                    self.clip_parts[at].copy_from(self.cutter.fill(&part.geometry, &cut), transform)
                }
                None => self.clip_parts[at].clear(),
            }
        }
    }

    fn judge(&self, parts: &[Part<'_>], clips: &[PlacedClip<'_>], window: Aabb) -> Finding {
        let region = Area::inside(&self.region.polygon, Fill::NonZero);
        let slack = window.size().max_side() * 1e-12;
        let reaches = |region: Area<'_>, within: Aabb| {
            parts.iter().any(|part| {
                let mut areas = std::iter::once(region).chain(part.iter().copied()).collect();
                self.under_clips(&mut areas, clips, 0, within, slack)
            })
        };
        match () {
            () if self.region.contain && reaches(region.flipped(), window) => Finding::SticksOut,
            () if reaches(region, self.region.bounds.expand(slack)) => Finding::Picked,
            () => Finding::Absent,
        }
    }

    /// Whether the areas share a point with some part of each clip.
    fn under_clips<'a>(
        &'a self,
        areas: &mut SmallVec<[Area<'a>; 8]>,
        clips: &[PlacedClip<'_>],
        first_part: usize,
        window: Aabb,
        slack: f64,
    ) -> bool {
        // Clips of one part leave no choice, and need no recursion however many there are.
        let single = clips.iter().take_while(|(clip, _)| clip.parts.len() == 1).count();
        let kept = areas.len();
        areas.extend(
            clips[..single]
                .iter()
                .zip(&self.clip_parts[first_part..])
                .map(|((clip, _), polygons)| Area::inside(polygons, clip.parts[0].rule)),
        );
        let is_shared = share_a_point(areas, window, slack)
            && clips.get(single).is_none_or(|(clip, _)| {
                let (first, count) = (first_part + single, clip.parts.len());
                clip.parts.iter().zip(&self.clip_parts[first..]).any(|(part, polygons)| {
                    areas.push(Area::inside(polygons, part.rule));
                    let is_shared =
                        self.under_clips(areas, &clips[single + 1..], first + count, window, slack);
                    areas.pop();
                    is_shared
                })
            });
        areas.truncate(kept);
        is_shared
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
    if shape.fill_paint().is_some() && distance <= radius {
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
