//! A picture's place in the window: between its pixels and egui's points.

use cull2d::kurbo::Point;
use cull2d::{Aabb, Camera, Obb};
use egui::emath::GuiRounding;
use egui::{Color32, Mesh, Painter, Pos2, Rect, Shape, Stroke};

/// What reaches further than this many pixels outside the picture is cut, to fit an `f32`.
const REACH: f64 = 64.0;

pub struct Screen {
    pub painter: Painter,
    /// On whole pixels.
    pub rect: Rect,
    /// Pixels to a point.
    pub scale: f32,
}

impl Screen {
    pub fn new(painter: &Painter, rect: Rect) -> Self {
        let scale = painter.pixels_per_point();
        let rect = rect.round_to_pixels(scale);
        Self { painter: painter.with_clip_rect(rect), rect, scale }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.rect.width(), self.rect.height()]
            .map(|side| ((side * self.scale).round() as u32).max(1))
    }

    pub fn to_pixels(&self, position: Pos2) -> Point {
        let pixel = (position - self.rect.min) * self.scale;
        Point::new(pixel.x.into(), pixel.y.into())
    }

    pub fn to_points(&self, pixel: Point) -> Pos2 {
        self.rect.min + egui::vec2(pixel.x as f32, pixel.y as f32) / self.scale
    }

    /// The points of the part of a polygon of pixels that is near the picture.
    fn near_part(&self, corners: impl IntoIterator<Item = Point>) -> Option<Vec<Pos2>> {
        let [width, height] = self.size().map(f64::from);
        let near =
            cut(corners.into_iter().collect(), Aabb::new(0.0, 0.0, width, height).expand(REACH));
        let points: Vec<_> = near.into_iter().map(|pixel| self.to_points(pixel)).collect();
        (points.len() > 1 && points.iter().all(|point| point.is_finite())).then_some(points)
    }

    /// Paints a polygon of pixels. Only a convex one can have a fill.
    pub fn polygon(&self, corners: impl IntoIterator<Item = Point>, fill: Color32, stroke: Stroke) {
        self.painter.extend(
            self.near_part(corners).map(|points| Shape::convex_polygon(points, fill, stroke)),
        );
    }

    /// Fills a convex polygon of pixels with no antialiasing, so that neighbours show no seam.
    pub fn tile(&self, corners: impl IntoIterator<Item = Point>, fill: Color32) {
        let mut mesh = Mesh::default();
        self.near_part(corners)
            .into_iter()
            .flatten()
            .for_each(|point| mesh.colored_vertex(point, fill));
        (2..mesh.vertices.len() as u32).for_each(|last| mesh.add_triangle(0, last - 1, last));
        self.painter.add(mesh);
    }

    /// Paints a box of the scene, as a camera sees it.
    pub fn scene_box(&self, camera: &Camera, area: impl Into<Obb>, fill: Color32, stroke: Stroke) {
        self.polygon(area.into().corners().map(|corner| camera.to_pixels(corner)), fill, stroke);
    }
}

/// The part of a polygon that lies in a box.
fn cut(corners: Vec<Point>, window: Aabb) -> Vec<Point> {
    if corners.iter().all(|&corner| window.contains_point(corner)) {
        return corners;
    }
    (0..4).fold(corners, |corners, side| {
        let depth = |point: Point| {
            [
                point.x - window.min.x,
                point.y - window.min.y,
                window.max.x - point.x,
                window.max.y - point.y,
            ][side]
        };
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let kept = edges.flat_map(|(&from, &to)| {
            let (start, end) = (depth(from), depth(to));
            [
                (start >= 0.0).then_some(from),
                (start * end < 0.0).then(|| from.lerp(to, start / (start - end))),
            ]
        });
        kept.flatten().collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_box_is_cut_to_the_window_and_a_far_one_to_nothing() {
        let window = Aabb::new(0.0, 0.0, 100.0, 100.0);
        let inside = cut(Aabb::new(50.0, -1e9, 1e9, 1e9).corners().into(), window);
        assert_eq!(
            Aabb::of_points(inside.into_iter().map(Point::round)),
            Aabb::new(50.0, 0.0, 100.0, 100.0)
        );
        assert_eq!(cut(Aabb::new(200.0, 0.0, 300.0, 50.0).corners().into(), window), []);
    }
}
