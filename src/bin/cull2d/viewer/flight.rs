//! Smooth paths between cameras, and the tour that is made of them.

use std::f64::consts::{PI, TAU};

use cull2d::kurbo::Vec2;
use cull2d::{Aabb, Camera};

/// The camera a share of the way from one to another. It rises as far as it needs to see where it
/// is going: van Wijk and Nuij's path of constant perceived speed, with ρ = √2.
pub fn between(from: &Camera, to: &Camera, share: f64) -> Camera {
    if share >= 1.0 {
        return *to;
    }
    let eased = share * share * (3.0 - 2.0 * share);
    let side = f64::from(to.size[0].max(to.size[1]));
    let (first, last, distance) =
        (side / from.zoom, side / to.zoom, from.center.distance(to.center));
    let (along, width) = if distance < first.max(last) * 1e-6 {
        (eased, first * (last / first).powf(eased))
    } else {
        let angle = |width: f64, sign: f64| {
            -((last * last - first * first + sign * 4.0 * distance * distance)
                / (4.0 * width * distance))
                .asinh()
        };
        let (start, end) = (angle(first, 1.0), angle(last, -1.0));
        let now = start + (end - start) * eased;
        let width = first * start.cosh() / now.cosh();
        (first * (now - start).sinh() / (2.0 * distance * now.cosh()), width)
    };
    let turn = (to.rotation - from.rotation + PI).rem_euclid(TAU) - PI;
    Camera {
        center: from.center.lerp(to.center, along),
        zoom: side / width,
        rotation: from.rotation + turn * eased,
        size: to.size,
    }
}

/// A round trip: close-ups near and far, a turned one, and the whole scene.
#[derive(Clone, Debug)]
pub struct Tour {
    stops: Vec<Camera>,
}

impl Tour {
    pub const SECONDS: f64 = 40.0;
    /// About how many leaves the closest stop shows.
    const CLOSE_LEAVES: f64 = 300.0;

    pub fn new(start: Camera, extent: Aabb, leaves: u64) -> Self {
        let whole = Camera::fit(extent, start.size);
        let close = (leaves as f64 / Self::CLOSE_LEAVES).sqrt().max(4.0);
        let span = if extent.is_finite() { extent.size().to_vec2() } else { Vec2::ZERO };
        // A place in shares of the extent from its middle, and a step from there in close views.
        let stop = |place: (f64, f64), step: (f64, f64), closeness: f64, degrees: f64| {
            let offset = Vec2::from(place) + Vec2::from(step) * (1.0 / close).min(0.1);
            Camera {
                center: whole.center + Vec2::new(offset.x * span.x, offset.y * span.y),
                zoom: whole.zoom * (close * closeness).max(1.5),
                rotation: degrees.to_radians(),
                ..whole
            }
        };
        let (here, there) = ((-0.25, -0.2), (0.12, 0.1));
        let mut stops = vec![
            start,
            stop(here, (0.0, 0.0), 1.0, 0.0),
            stop(here, (2.0, 0.5), 0.8, 0.0),
            stop(here, (3.0, 2.5), 0.4, 20.0),
            stop(there, (0.0, 0.0), 1.0, 0.0),
            stop(there, (-1.5, 1.0), 2.0, -15.0),
            stop(there, (1.0, 2.0), 0.25, 0.0),
        ];
        // From a start that shows about everything, a stop at the whole scene would be a pause.
        stops.extend((start.zoom > whole.zoom * 1.5).then_some(whole));
        stops.push(start);
        Self { stops }
    }

    /// The camera after a share of one round. Rounds repeat.
    pub fn at(&self, rounds: f64) -> Camera {
        let legs = self.stops.len() - 1;
        let position = rounds.rem_euclid(1.0) * legs as f64;
        let leg = (position as usize).min(legs - 1);
        between(&self.stops[leg], &self.stops[leg + 1], position - leg as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn camera(x: f64, zoom: f64) -> Camera {
        Camera { center: (x, 0.0).into(), zoom, ..Camera::new([800, 600]) }
    }

    #[test]
    fn a_flight_joins_its_ends_without_a_jump() {
        for (from, to) in
            [(camera(0.0, 1.0), camera(9e5, 40.0)), (camera(5.0, 1e-3), camera(5.0, 8.0))]
        {
            for (share, end) in [(0.0, from), (1.0 - 1e-9, to)] {
                let near = between(&from, &to, share);
                assert!(near.center.distance(end.center) * end.zoom < 0.01, "{near:?}");
                assert!((near.zoom / end.zoom - 1.0).abs() < 1e-6, "{near:?}");
            }
        }
    }

    #[test]
    fn a_long_flight_rises_to_see_the_way() {
        let middle = between(&camera(0.0, 1.0), &camera(1e5, 1.0), 0.5);
        assert!(middle.visible().aabb().width() > 5e4);
    }

    #[test]
    fn a_flight_turns_the_short_way_round() {
        let from = Camera { rotation: TAU - 0.2, ..camera(0.0, 1.0) };
        assert!((between(&from, &camera(0.0, 1.0), 0.5).rotation - (TAU - 0.1)).abs() < 1e-9);
    }

    #[test]
    fn the_tour_shows_the_whole_scene_and_close_ups_and_returns() {
        let (start, extent) = (camera(10.0, 1.0), Aabb::new(0.0, 0.0, 8e4, 6e4));
        let tour = Tour::new(start, extent, 1_000_000);
        let cameras: Vec<_> = (0..=800).map(|step| tour.at(f64::from(step) / 800.0)).collect();
        assert!(cameras.iter().all(|camera| extent.expand(1.0).contains_point(camera.center)));
        assert!(cameras.iter().any(|camera| camera.visible().aabb().expand(1.0).contains(extent)));
        assert!(cameras.iter().any(|camera| camera.visible().area() < extent.area() / 5000.0));
        assert!(cameras[800].center.distance(start.center) < 1e-6);
    }

    #[test]
    fn the_tour_of_an_empty_scene_is_valid() {
        let tour = Tour::new(camera(0.0, 1.0), Aabb::EMPTY, 0);
        assert!((0..100).all(|step| tour.at(f64::from(step) / 100.0).is_valid()));
    }
}
