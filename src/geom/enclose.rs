//! The least hull, circle and oriented box around a set of points.

use kurbo::{Affine, Circle, Point, Vec2};

use super::{Aabb, Obb};

/// The corners of the convex hull, clockwise on a screen, with no repeated or collinear ones.
///
/// Points that are not finite are left out.
///
/// ```
/// use cull2d::{geom::convex_hull, kurbo::Point};
///
/// let points = [(0.0, 0.0), (1.0, 1.0), (4.0, 0.0), (2.0, 0.0), (0.0, 4.0)].map(Point::from);
/// assert_eq!(convex_hull(points), [(0.0, 0.0), (4.0, 0.0), (0.0, 4.0)].map(Point::from));
/// ```
pub fn convex_hull(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    // Adding zero turns -0 into 0, which `total_cmp` would otherwise keep apart.
    let mut sorted: Vec<_> = points
        .into_iter()
        .filter(|point| point.is_finite())
        .map(|point| point + Vec2::ZERO)
        .collect();
    sorted.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    sorted.dedup();
    if sorted.len() < 3 {
        return sorted;
    }
    let mut hull = half_hull(sorted.iter());
    hull.extend(half_hull(sorted.iter().rev()));
    hull
}

/// One side of Andrew's monotone chain, without its last point, where the other side begins.
fn half_hull<'a>(sorted: impl Iterator<Item = &'a Point>) -> Vec<Point> {
    let mut chain: Vec<Point> = Vec::new();
    for &point in sorted {
        while matches!(chain[..], [.., a, b] if (b - a).cross(point - a) <= 0.0) {
            chain.pop();
        }
        chain.push(point);
    }
    chain.pop();
    chain
}

/// The least circle that holds the points; `None` if there are no finite ones.
///
/// ```
/// use cull2d::{Aabb, geom::bounding_circle};
///
/// let circle = bounding_circle(Aabb::new(0.0, 0.0, 6.0, 8.0).corners()).unwrap();
/// assert_eq!((circle.center, circle.radius), ((3.0, 4.0).into(), 5.0));
/// ```
pub fn bounding_circle(points: impl IntoIterator<Item = Point>) -> Option<Circle> {
    let hull = convex_hull(points);
    let origin = *hull.first()?;
    // Welzl's method is linear only when the points come in no particular order.
    let mut scrambled: Vec<_> = (0_u64..).zip(&hull).collect();
    scrambled.sort_unstable_by_key(|&(at, _)| at.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let points: Vec<Vec2> = scrambled.into_iter().map(|(_, &point)| point - origin).collect();

    let outside = |point: Vec2, (center, on): (Vec2, Vec2)| {
        (point - center).hypot2() > (on - center).hypot2() * (1.0 + 1e-12)
    };
    let mut circle = (points[0], points[0]);
    for (i, &a) in points.iter().enumerate() {
        if !outside(a, circle) {
            continue;
        }
        circle = (a, a);
        for (j, &b) in points[..i].iter().enumerate() {
            if !outside(b, circle) {
                continue;
            }
            circle.0 = a.lerp(b, 0.5);
            for &c in &points[..j] {
                let (u, v) = (b - a, c - a);
                if outside(c, circle) && u.cross(v) != 0.0 {
                    circle.0 =
                        a + (v * u.hypot2() - u * v.hypot2()).turn_90() / (-2.0 * u.cross(v));
                }
            }
        }
    }
    let center = origin + circle.0;
    Some(Circle::new(center, hull.iter().map(|point| point.distance(center)).fold(0.0, f64::max)))
}

/// The rectangle of least area, at any angle, that holds the points; empty if there are none.
///
/// ```
/// use cull2d::{Aabb, Obb, geom::least_area_box};
///
/// let bar = Obb::rotated(Aabb::new(0.0, 0.0, 10.0, 2.0), 0.5);
/// assert!((least_area_box(bar.corners()).area() - 20.0).abs() < 1e-9);
/// ```
pub fn least_area_box(points: impl IntoIterator<Item = Point>) -> Obb {
    let hull = convex_hull(points);
    if hull.len() < 2 {
        return Aabb::of_points(hull).into();
    }
    // Rotating calipers: one side lies on a hull edge, and the three far points only move forward.
    let corner = |at: usize| hull[at % hull.len()];
    let mut far = [1; 3];
    let mut best = (f64::INFINITY, Affine::IDENTITY);
    for edge in 0..hull.len() {
        let along = (corner(edge + 1) - corner(edge)).normalize();
        let mut least = edge + 1;
        let mut reach = [0.0; 3];
        for (side, direction) in [along, along.turn_90(), -along].into_iter().enumerate() {
            let height = |at| (corner(at) - corner(edge)).dot(direction);
            let at = &mut far[side];
            *at = least.max(*at);
            while *at < edge + hull.len() && height(*at + 1) >= height(*at) {
                *at += 1;
            }
            (least, reach[side]) = (*at, height(*at));
        }
        let area = (reach[0] + reach[2]) * reach[1];
        if area < best.0 {
            best = (
                area,
                Affine::new([along.x, along.y, -along.y, along.x, corner(edge).x, corner(edge).y]),
            );
        }
    }
    let (origin, unturn) = (best.1.translation(), best.1.with_translation(Vec2::ZERO).inverse());
    Obb::new(Aabb::of_points(hull.iter().map(|&point| unturn * (point - origin))), best.1)
}
