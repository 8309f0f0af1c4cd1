use kurbo::{Affine, Vec2};

use super::Ink;
use super::stroke::bounds_between;
use crate::geom::AffineExt;
use crate::style::{Align, Effect, Filter, Join, Units};
use crate::{Aabb, Geometry, Obb, Shape};

/// Each of these takes the transform of the shape's group, and applies the shape's own as well.
impl Shape {
    /// The least box that holds the outline.
    pub fn geometry_bounds(&self, transform: Affine) -> Aabb {
        self.geometry().bounds_under(transform * self.placement())
    }

    /// The least box that holds the fill and the stroke; empty if neither paints. A stroke in
    /// pixels makes a margin, as long as its longest possible miter.
    pub fn stroke_bounds(&self, transform: Affine) -> Ink {
        self.painted(transform * self.placement())
    }

    /// The box that holds all that the shape paints, shadows and blurs included.
    pub fn ink(&self, transform: Affine) -> Ink {
        let transform = transform * self.placement();
        if self.effects().is_empty() || transform.determinant() == 0.0 {
            return self.painted(transform);
        }
        let filter = Filter::from_effects(self.effects());
        let boxed = filter.ink(self.painted(Affine::IDENTITY)).transform(transform);
        if transform.keeps_axes() || self.shadow_box().is_none() {
            return boxed;
        }
        // A turned box is loose at its corners; the turned shape, swept by its shadows, is not. Only
        // shadows in closed form are sure to end there: a resampled blur fades out a little further.
        boxed.clip(
            self.painted(transform)
                .bounds
                .sweep(filter.ink_offsets().transform(transform.linear())),
        )
    }

    /// The box of [`Self::ink`] in the shape's own space, carried along by the transform.
    pub fn oriented_ink(&self, transform: Affine) -> Obb {
        Obb::new(self.local_ink().bounds, transform * self.placement())
    }

    /// The least box on the screen that holds the fill and the stroke, with the real joins of a
    /// stroke in pixels too.
    pub fn screen_bounds(&self, to_pixels: Affine) -> Aabb {
        match self.pen().filter(|pen| pen.units == Units::Pixels && pen.align != Align::Inside) {
            Some(pen) => {
                let placed = to_pixels * self.placement();
                bounds_between(
                    self.geometry(),
                    &pen.centered(),
                    self.dashes().is_some(),
                    placed,
                    Affine::IDENTITY,
                )
            }
            None => self.stroke_bounds(to_pixels).bounds,
        }
    }

    pub(crate) fn local_ink(&self) -> Ink {
        let painted = self.painted(Affine::IDENTITY);
        if self.effects().is_empty() {
            painted
        } else {
            Filter::from_effects(self.effects()).ink(painted)
        }
    }

    /// The bounds of fill and stroke under a transform from the shape's own space.
    #[inline]
    pub(crate) fn painted(&self, transform: Affine) -> Ink {
        let outline = || self.geometry().bounds_under(transform);
        if transform.determinant() == 0.0 {
            return Ink::NONE;
        }
        let Some(pen) = self.pen() else {
            let filled =
                self.fills_an_area().then(|| self.geometry().filled_bounds_under(transform));
            return filled.map_or(Ink::NONE, Ink::from);
        };
        match (pen.align, pen.units, pen.centered()) {
            (Align::Inside, ..) => outline().into(),
            (_, Units::Pixels, pen) => {
                Ink { bounds: outline(), margin: pen.width() / 2.0 * pen.reach() }
            }
            (_, Units::Local, pen) => bounds_between(
                self.geometry(),
                &pen,
                self.dashes().is_some(),
                Affine::IDENTITY,
                transform,
            )
            .into(),
        }
    }

    /// Whether it has a fill, and an outline that is not plainly flat.
    #[inline]
    pub(crate) fn fills_an_area(&self) -> bool {
        self.fill_paint().is_some()
            && match self.geometry() {
                Geometry::Line(..) => false,
                Geometry::Path(path) => {
                    path.contours().list.iter().any(|contour| !contour.is_straight)
                }
                geometry => geometry.bounds().size().min_side() > 0.0,
            }
    }

    /// Loose bounds of the fill and of the stroke as if centred, in the shape's own space, in constant time.
    #[inline]
    pub(crate) fn painted_quickly(&self) -> Ink {
        let outline = match self.geometry() {
            Geometry::Star(star) => {
                Aabb::around(star.center, Vec2::splat(star.outer.max(star.inner).into()))
            }
            geometry => geometry.bounds(),
        };
        let pen = self.pen().map(|pen| pen.centered());
        let reach = pen.map_or(0.0, |pen| pen.width() / 2.0 * pen.reach());
        if pen.is_some_and(|pen| pen.units == Units::Pixels) {
            Ink { bounds: outline, margin: reach }
        } else {
            outline.expand(reach).into()
        }
    }

    /// If the shape has only drop shadows, and is an opaque round rectangle with its stroke: that
    /// rectangle and its radius, whose shadows have a closed form.
    pub(crate) fn shadow_box(&self) -> Option<(Aabb, f64)> {
        let only_shadows =
            self.effects().iter().all(|effect| matches!(effect, Effect::DropShadow(_)));
        let (rect, radius) = self
            .geometry()
            .round_rect_parts()
            .filter(|_| only_shadows && self.has_opaque_fill())?;
        let Some(pen) =
            self.pen().filter(|pen| pen.align != Align::Inside).map(|pen| pen.centered())
        else {
            return Some((rect, radius));
        };
        let half_width = pen.width() / 2.0;
        let radius = match pen.join {
            _ if !self.has_opaque_stroke()
                || self.dashes().is_some()
                || pen.units == Units::Pixels =>
            {
                return None;
            }
            _ if radius > 0.0 => radius + half_width,
            Join::Round => half_width,
            Join::Miter | Join::MiterClip if pen.miter_limit() >= std::f64::consts::SQRT_2 => 0.0,
            _ => return None,
        };
        Some((rect.expand_by(Vec2::splat(half_width)), radius))
    }
}
