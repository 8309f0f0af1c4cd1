//! The camera that is shown, the one that culls, and how they move.

use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::{Aabb, Camera, Obb};

use super::flight::{self, Tour};

const GLIDE_SECONDS: f64 = 0.35;
/// The share of the picture that a fitted area fills.
const FIT_SHARE: f64 = 0.9;
/// The share of the picture's width that the frozen camera takes up.
const PULL_BACK: f64 = 0.42;
const MOST_ZOOM: f64 = 1e12;

#[derive(Debug)]
pub struct Navigator {
    pub camera: Camera,
    /// The camera that culls, while it is held apart from the one that is shown.
    pub frozen: Option<Camera>,
    /// Pixels to a point: the zoom that is called 100%.
    pub scale: f64,
    motion: Option<Motion>,
}

#[derive(Debug)]
enum Motion {
    Glide { from: Camera, to: Camera, seconds: f64 },
    Tour { tour: Tour, seconds: f64 },
}

/// The camera that shows all of an area with a margin, turned as `like` is.
pub fn fitting(area: Aabb, like: &Camera) -> Camera {
    let turned = Obb::new(area, Affine::rotate(like.rotation)).aabb();
    if area.is_empty() || !turned.is_finite() {
        return *like;
    }
    Camera { center: area.center(), zoom: Camera::fit(turned, like.size).zoom * FIT_SHARE, ..*like }
}

fn pulled_back(camera: &Camera) -> Camera {
    Camera { zoom: camera.zoom * PULL_BACK, ..*camera }
}

impl Navigator {
    pub fn new(camera: Camera, scale: f64) -> Self {
        Self { camera, frozen: None, scale, motion: None }
    }

    pub fn culling(&self) -> Camera {
        self.frozen.unwrap_or(self.camera)
    }

    pub fn is_moving(&self) -> bool {
        self.motion.is_some()
    }

    pub fn is_touring(&self) -> bool {
        matches!(self.motion, Some(Motion::Tour { .. }))
    }

    /// Follows the window. What is in the middle stays there, at the same size to the eye.
    pub fn resize(&mut self, size: [u32; 2], scale: f64) {
        self.camera.size = size;
        self.camera.zoom *= scale / self.scale;
        self.scale = scale;
    }

    /// Takes the camera in hand, which ends a glide or the tour. A change that spoils it is dropped.
    pub fn steer(&mut self, change: impl FnOnce(&mut Camera)) {
        self.motion = None;
        self.show(change);
    }

    fn show(&mut self, change: impl FnOnce(&mut Camera)) {
        let mut camera = self.camera;
        change(&mut camera);
        camera.size = self.camera.size;
        if camera.is_valid() {
            self.camera = camera;
        }
    }

    pub fn zoom_at(&mut self, pixel: Point, factor: f64) {
        let zoom = self.camera.zoom;
        let wanted = (zoom * factor).clamp(zoom.min(MOST_ZOOM.recip()), zoom.max(MOST_ZOOM));
        self.steer(|camera| camera.zoom_at(pixel, wanted / zoom));
    }

    /// Moves the frozen camera by so many pixels of the shown one, or else the shown one.
    pub fn shift_culling(&mut self, pixels: Vec2) {
        let offset = self.camera.to_scene(pixels.to_point()) - self.camera.to_scene(Point::ZERO);
        self.motion = None;
        self.frozen.as_mut().unwrap_or(&mut self.camera).center += offset;
    }

    pub fn is_over_frozen(&self, pixel: Point) -> bool {
        let point = self.camera.to_scene(pixel);
        self.frozen.is_some_and(|frozen| frozen.viewport().contains_point(frozen.to_pixels(point)))
    }

    /// Where the camera is, or will be once it has glided there.
    fn destination(&self) -> Camera {
        match self.motion {
            Some(Motion::Glide { to, .. }) => Camera { size: self.camera.size, ..to },
            _ => self.camera,
        }
    }

    /// Glides to a camera. Changes add up, since each starts from the last one's end.
    pub fn glide(&mut self, change: impl FnOnce(Camera) -> Camera) {
        let to = change(self.destination());
        self.motion = Some(Motion::Glide { from: self.camera, to, seconds: 0.0 });
    }

    /// Holds the culling camera and pulls back from it, or returns to it.
    pub fn toggle_freeze(&mut self) {
        let held = self.frozen.take();
        self.frozen = held.is_none().then(|| self.destination());
        if !self.is_touring() {
            self.glide(|camera| held.unwrap_or_else(|| pulled_back(&camera)));
        }
    }

    pub fn toggle_tour(&mut self, extent: Aabb, leaves: u64) {
        let tour = Tour::new(self.culling(), extent, leaves);
        self.motion = (!self.is_touring()).then_some(Motion::Tour { tour, seconds: 0.0 });
    }

    pub fn advance(&mut self, elapsed: f64) {
        let next = match &mut self.motion {
            None => return,
            Some(Motion::Glide { from, to, seconds }) => {
                *seconds += elapsed;
                let next = flight::between(from, to, *seconds / GLIDE_SECONDS);
                if *seconds >= GLIDE_SECONDS {
                    self.motion = None;
                }
                next
            }
            Some(Motion::Tour { tour, seconds }) => {
                *seconds += elapsed;
                let next = tour.at(*seconds / Tour::SECONDS);
                self.frozen = self.frozen.and(Some(next));
                if self.frozen.is_some() { pulled_back(&next) } else { next }
            }
        };
        self.show(|camera| *camera = next);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn navigator() -> Navigator {
        Navigator::new(Camera::new([800, 600]), 1.0)
    }

    #[test]
    fn zooming_keeps_the_point_under_the_cursor_and_stops_at_a_limit() {
        let (mut navigator, cursor) = (navigator(), Point::new(100.0, 50.0));
        navigator.zoom_at(cursor, 4.0);
        assert_eq!((navigator.camera.zoom, navigator.camera.to_scene(cursor)), (4.0, cursor));
        for factor in [f64::INFINITY, f64::NAN] {
            navigator.zoom_at(cursor, factor);
            assert_eq!(navigator.camera.zoom, MOST_ZOOM);
        }
    }

    #[test]
    fn a_turned_camera_fits_the_whole_area() {
        let area = Aabb::new(-500.0, 0.0, 3000.0, 900.0);
        let camera = fitting(area, &Camera { rotation: 1.0, ..Camera::new([800, 600]) });
        let shown = area.transform(camera.transform());
        assert!(camera.viewport().contains(shown) && shown.height() > 500.0);
        assert_eq!(fitting(Aabb::EMPTY, &camera), camera);
    }

    #[test]
    fn freezing_holds_the_culling_camera_and_thawing_returns_to_it() {
        let mut navigator = navigator();
        let start = navigator.camera;
        navigator.toggle_freeze();
        navigator.advance(1.0);
        navigator.steer(|camera| camera.pan((30.0, 0.0)));
        assert_eq!((navigator.culling(), navigator.camera.zoom), (start, PULL_BACK));
        navigator.toggle_freeze();
        navigator.advance(1.0);
        assert_eq!(
            (navigator.camera, navigator.frozen, navigator.is_moving()),
            (start, None, false)
        );
    }

    #[test]
    fn a_frozen_tour_flies_the_culling_camera_until_it_is_steered() {
        let mut navigator = navigator();
        navigator.toggle_freeze();
        navigator.toggle_tour(Aabb::new(0.0, 0.0, 9e3, 9e3), 1000);
        navigator.advance(3.0);
        assert_ne!(navigator.culling().center, Camera::new([800, 600]).center);
        assert_eq!(navigator.camera, pulled_back(&navigator.culling()));
        navigator.zoom_at(Point::ZERO, 2.0);
        assert!(!navigator.is_moving());
    }

    #[test]
    fn a_new_scale_factor_shows_the_same_part_of_the_scene() {
        let mut navigator = navigator();
        let before = navigator.camera.visible().aabb();
        navigator.resize([1600, 1200], 2.0);
        assert_eq!(navigator.camera.visible().aabb(), before);
    }
}
