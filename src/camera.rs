use kurbo::{Affine, Point, Vec2};

use crate::error::MAX_COORDINATE;
use crate::geom::AffineExt;
use crate::{Aabb, Obb};

/// What part of the scene a picture shows.
///
/// Pixels count from the picture's top left corner, with y down. A camera that is not
/// [valid](Self::is_valid) shows nothing.
///
/// ```
/// use cull2d::{Aabb, Camera};
///
/// let mut camera = Camera::fit(Aabb::new(0.0, 0.0, 400.0, 100.0), [800, 600]);
/// let under_cursor = camera.to_scene((100.0, 100.0));
/// camera.zoom_at((100.0, 100.0), 4.0);
/// assert_eq!((camera.zoom, camera.to_scene((100.0, 100.0))), (8.0, under_cursor));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Camera {
    /// The scene point at the middle of the picture.
    pub center: Point,
    /// Pixels per scene unit.
    pub zoom: f64,
    /// How far the picture is turned clockwise about its middle, in radians.
    pub rotation: f64,
    /// The picture's width and height, in pixels.
    pub size: [u32; 2],
}

impl Camera {
    /// A camera whose pixels are the scene's units.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            center: Point::new(f64::from(size[0]) / 2.0, f64::from(size[1]) / 2.0),
            zoom: 1.0,
            rotation: 0.0,
            size,
        }
    }

    /// The closest upright camera that shows all of `area`, centred. An area that is empty or
    /// unbounded gives [`Self::new`], and a single point is shown at a zoom of 1.
    pub fn fit(area: Aabb, size: [u32; 2]) -> Self {
        if area.is_empty() || !area.is_finite() {
            return Self::new(size);
        }
        let zoom = (f64::from(size[0]) / area.width()).min(f64::from(size[1]) / area.height());
        Self {
            center: area.center(),
            zoom: if zoom.is_normal() { zoom } else { 1.0 },
            ..Self::new(size)
        }
    }

    /// Whether it has pixels, finite numbers and a zoom from 1e-30 to 1e30.
    #[inline]
    pub fn is_valid(&self) -> bool {
        crate::error::finite("", [self.center.x, self.center.y, self.rotation]).is_ok()
            && (1e-30..=MAX_COORDINATE).contains(&self.zoom)
            && self.size.iter().all(|&side| side > 0)
    }

    /// The picture's box, in pixels.
    #[inline]
    pub fn viewport(&self) -> Aabb {
        Aabb::new(0.0, 0.0, self.size[0].into(), self.size[1].into())
    }

    /// The part of the scene that it shows.
    pub fn visible(&self) -> Obb {
        Obb::new(self.viewport(), self.lens().inverse().then_translate(self.center.to_vec2()))
    }

    /// The transform from the scene to pixels.
    #[inline]
    pub fn transform(&self) -> Affine {
        self.lens().pre_translate(-self.center.to_vec2())
    }

    /// The pixel at which a scene point shows.
    pub fn to_pixels(&self, point: impl Into<Point>) -> Point {
        self.lens() * (point.into() - self.center).to_point()
    }

    /// The scene point that shows at a pixel.
    pub fn to_scene(&self, pixel: impl Into<Point>) -> Point {
        self.center + self.lens().inverse().vector(pixel.into() - self.viewport().center())
    }

    /// Drags the picture by so many pixels.
    pub fn pan(&mut self, pixels: impl Into<Vec2>) {
        self.center -= self.lens().inverse().vector(pixels.into());
    }

    /// Multiplies the zoom, keeping what shows at `pixel` there.
    pub fn zoom_at(&mut self, pixel: impl Into<Point>, factor: f64) {
        self.keep(pixel.into(), |camera| camera.zoom *= factor);
    }

    /// Turns the picture clockwise, keeping what shows at `pixel` there.
    pub fn rotate_at(&mut self, pixel: impl Into<Point>, radians: f64) {
        self.keep(pixel.into(), |camera| camera.rotation += radians);
    }

    fn keep(&mut self, pixel: Point, change: impl FnOnce(&mut Self)) {
        let offset =
            |camera: &Self| camera.lens().inverse().vector(pixel - camera.viewport().center());
        let before = offset(self);
        change(self);
        self.center += before - offset(self);
    }

    /// From offsets from `center` to pixels. Subtracting the centre first keeps the digits of a
    /// far, close view.
    #[inline]
    pub(crate) fn lens(&self) -> Affine {
        // Quarter turns are exact, so that they keep axes.
        let exact = |value: f64| if value.abs() < 1e-15 { 0.0 } else { value * self.zoom };
        let (sin, cos) = if self.rotation == 0.0 { (0.0, 1.0) } else { self.rotation.sin_cos() };
        let (sin, cos, middle) = (exact(sin), exact(cos), self.viewport().center());
        Affine::new([cos, sin, -sin, cos, middle.x, middle.y])
    }
}
