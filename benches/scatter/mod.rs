//! The scene that the benchmarks of the core share.

use cull2d::kurbo::Point;
use cull2d::peniko::Color;
use cull2d::{Aabb, At, Geometry, Scene, Shape, Stroke};

/// The side of the square that holds so many shapes, at the same density for any count.
pub fn side(count: u32) -> f64 {
    f64::from(count).sqrt() * 30.0
}

/// Rectangles, round rectangles and circles, half of them stroked, in no order of position.
pub fn shapes(count: u32) -> impl ExactSizeIterator<Item = (u32, Shape)> {
    let (mut rng, side) = (fastrand::Rng::with_seed(1), side(count));
    (0..count).map(move |key| {
        let (at, size) = (Point::new(rng.f64() * side, rng.f64() * side), 5.0 + 25.0 * rng.f64());
        let rect = Aabb::from_xywh(at.x, at.y, size, 5.0 + 25.0 * rng.f64());
        let geometry = match key % 3 {
            0 => Geometry::Rect(rect),
            1 => Geometry::round_rect(rect, 2.0),
            _ => Geometry::circle(at, size / 2.0),
        };
        let width = if rng.bool() { 2.0 } else { 0.0 };
        (key, Shape::new(geometry).fill(Color::WHITE).stroke(Stroke::new(width, Color::BLACK)))
    })
}

pub fn scene(count: u32) -> Scene<u32> {
    let mut scene = Scene::new();
    scene.extend(At::top(scene.root()), shapes(count)).unwrap();
    scene
}

/// Endless points in the square of so many shapes, at least `inset` from its edge.
pub fn points(count: u32, inset: f64) -> impl FnMut() -> Point {
    let (mut rng, span) = (fastrand::Rng::with_seed(2), side(count) - 2.0 * inset);
    move || Point::new(inset + rng.f64() * span, inset + rng.f64() * span)
}
