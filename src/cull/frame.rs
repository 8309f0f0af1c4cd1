use kurbo::Affine;

use crate::geom::AffineExt;
use crate::index::Query;
use crate::ink::{ANTIALIAS_MARGIN, Ink};
use crate::scene::{GroupNode, Node};
use crate::style::Units;
use crate::{Aabb, Camera, Content, Obb, Options};

/// An exact test of a stroke in pixels is made for paths of up to this many segments.
const SHORT_PATH: usize = 256;

/// A space in the scene, as a camera sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// To scene units, less the camera's centre.
    pub relative: Affine,
    pub to_pixels: Affine,
    /// The pixels whose content is needed: those in view, less clips, and more for effects.
    pub window: Aabb,
    /// How far the options of the groups above let its content paint past its ink, in pixels. It is
    /// infinite under one that is never culled.
    pub margin: f64,
    /// The innermost copy of an instance that it lies in, as a position in the record's list.
    pub copy: Option<u32>,
    pub in_mask: bool,
    /// Whether an effect resamples its picture, so that its pixels are not the screen's.
    pub in_effect: bool,
    /// Whether a clip, and not the view's edge, is what cuts its content.
    pub clipped: bool,
}

impl Frame {
    #[inline]
    pub fn of_camera(camera: &Camera, window: Aabb) -> Self {
        let relative = Affine::translate(-camera.center.to_vec2());
        Self {
            relative,
            to_pixels: camera.transform(),
            window,
            margin: 0.0,
            copy: None,
            in_mask: false,
            in_effect: false,
            clipped: false,
        }
    }

    #[inline]
    pub fn inside(&self, lens: Affine, transform: Affine) -> Self {
        if transform == Affine::IDENTITY {
            return *self;
        }
        let relative = self.relative * transform;
        Self { relative, to_pixels: lens * relative, ..*self }
    }

    /// The frame of a group or an instance that lies in this one.
    #[inline]
    pub fn within<K>(&self, lens: Affine, branch: &Node<K>) -> Self {
        let Options { never_cull, margin, pixel_margin, .. } = *branch.options();
        let mut inner = self.inside(lens, branch.stored.transform());
        if never_cull {
            inner.margin = f64::INFINITY;
        } else if (margin, pixel_margin) != (0.0, 0.0) {
            inner.margin += self.pixels_of_margin(margin) + pixel_margin;
        }
        inner
    }

    /// The most pixels by which a box grows on the screen, if it grows by `margin` in this space.
    fn pixels_of_margin(&self, margin: f64) -> f64 {
        margin * self.to_pixels.max_scale() * std::f64::consts::SQRT_2
    }

    /// For a layer in this frame: the whole pixels that it may paint and that are needed, and the
    /// frame of its children.
    pub fn through_layer(&self, group: &GroupNode) -> (Aabb, Self) {
        let mut area = group.state.ink.on_screen(self.to_pixels);
        if self.margin > 0.0 {
            let clip = Ink::from(group.state.clip_bounds.unwrap_or(Aabb::EVERYTHING));
            area = area.expand(self.margin).intersection(clip.on_screen(self.to_pixels));
        }
        let area = area.round_out().intersection(self.window);
        let area = if area.area() > 0.0 { area } else { Aabb::EMPTY };
        let mut inner = Self { window: area, ..*self };
        if let Some(filter) = &group.filter {
            (inner.window, inner.in_effect) =
                (filter.reach.feeding(area, self.to_pixels).round_out(), true);
        } else if group.state.form.clip_cuts {
            inner.clipped |= !area
                .contains(group.state.content.on_screen(self.to_pixels).intersection(self.window));
        }
        (area, inner)
    }

    /// Whether it lies under a group that is never culled, and in no clip that is out of view.
    #[inline]
    pub fn keeps_all(&self) -> bool {
        self.margin == f64::INFINITY && !self.window.is_empty()
    }

    /// The pixels by which `to_pixels` may be off, for the digits that a far view loses.
    #[inline]
    fn rounding(&self) -> f64 {
        let far = self.to_pixels.translation();
        (far.x.abs() + far.y.abs()) * 4.0 * f64::EPSILON
    }

    /// Whether paint lands just where `to_pixels` puts it. In a far view renderers keep more digits, by
    /// way of `relative`.
    #[inline]
    pub fn is_precise(&self) -> bool {
        self.rounding() < 0.05 && self.margin == 0.0
    }

    #[inline]
    fn padded_window(&self) -> Aabb {
        self.window.expand(ANTIALIAS_MARGIN + self.rounding() + self.margin)
    }

    /// The window in this space, and the most units that a pixel spans. `None` if it is flattened.
    #[inline]
    pub fn local_window(&self) -> Option<(Obb, f64)> {
        let inverse = self.to_pixels.invert()?;
        Some((Obb::new(self.padded_window(), inverse), inverse.max_scale()))
    }

    #[inline(always)]
    pub fn query(&self) -> Option<Query> {
        // Most frames only scale and move, and then the window needs no inverse.
        let [across, b, c, down, x, y] = self.to_pixels.as_coeffs();
        if b == 0.0 && c == 0.0 && (across * down).is_normal() && across == down && down > 0.0 {
            let (Aabb { min, max }, size) = (self.padded_window(), down.recip());
            let window =
                Aabb::from([min.x - x, min.y - y, max.x - x, max.y - y].map(|edge| edge * size));
            if window.is_finite() {
                return Some(Query::from(window).pixel_size(size));
            }
        }
        self.general_query()
    }

    fn general_query(&self) -> Option<Query> {
        if self.keeps_all() {
            return Some(Query::new(Aabb::EVERYTHING));
        }
        self.local_window().map(|(window, pixel_size)| Query::new(window).pixel_size(pixel_size))
    }

    /// Whether a node whose box in this space touches the window also does so by its oriented box,
    /// and by the real joins of a stroke in pixels.
    pub fn refine<K>(&self, node: &Node<K>) -> bool {
        let (entry, options) = (node.entry(), node.options());
        let window = self.padded_window();
        let on_screen = entry.bounds.transform(self.to_pixels).expand(entry.margin.into());
        if !entry.bounds.is_finite() || window.contains(on_screen) {
            return true;
        }
        let host_margin = self.pixels_of_margin(options.margin);
        let Obb { local, transform } = node.stored.oriented_ink();
        let turned = Obb::new(local, self.to_pixels * transform);
        if !window.intersects(on_screen)
            || !turned.touches(window.expand(f64::from(entry.margin) + host_margin))
        {
            return false;
        }
        let Content::Shape(shape) = node.stored.content() else { return true };
        let is_short = !matches!(shape.geometry(), crate::Geometry::Path(path) if path.segment_count() > SHORT_PATH);
        let has_loose_margin =
            shape.pen().is_some_and(|pen| pen.units == Units::Pixels) && shape.effects().is_empty();
        !(has_loose_margin && is_short)
            || shape
                .screen_bounds(self.to_pixels)
                .intersects(window.expand(options.pixel_margin + host_margin))
    }
}
