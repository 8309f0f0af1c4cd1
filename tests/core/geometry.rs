//! Boxes, separating axes and enclosing shapes against brute force.

use cull2d::geom::{Convex, bounding_circle, convex_hull, least_area_box};
use cull2d::kurbo::{self, Affine, Point, Shape as _, Vec2};
use cull2d::{Aabb, Camera, Geometry, Obb};

use crate::support::dice::{Dice, for_seeds};
use crate::support::shapes::{self, overhang};

/// Small whole numbers keep all arithmetic exact, and make shapes touch and flatten often.
fn lattice_point(dice: &mut Dice<'_>) -> Point {
    dice.point(4.0).round()
}

fn lattice_box(dice: &mut Dice<'_>) -> Aabb {
    Aabb::from_corners(lattice_point(dice), lattice_point(dice))
}

fn lattice_obb(dice: &mut Dice<'_>) -> Obb {
    Obb::new(lattice_box(dice), Affine::new([(); 6].map(|()| dice.range(-2.0, 2.0).round())))
}

fn is_on_edge(point: Point, a: Point, b: Point) -> bool {
    (b - a).cross(point - a) == 0.0 && (a - point).dot(b - point) <= 0.0
}

fn pairs(points: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    points.iter().flat_map(move |&a| points.iter().map(move |&b| (a, b)))
}

/// A point is in a hull if it is in a triangle of its points.
fn is_in_hull(point: Point, points: &[Point]) -> bool {
    let is_left = |a: Point, b: Point| (b - a).cross(point - a) > 0.0;
    pairs(points).any(|(a, b)| {
        is_on_edge(point, a, b)
            || points.iter().any(|&c| is_left(a, b) && is_left(b, c) && is_left(c, a))
    })
}

fn hulls_meet(ours: &[Point], theirs: &[Point]) -> bool {
    let parts = |(a, b): (Point, Point), (c, d): (Point, Point)| {
        (b - a).cross(c - a) * (b - a).cross(d - a) < 0.0
    };
    ours.iter().any(|&point| is_in_hull(point, theirs))
        || theirs.iter().any(|&point| is_in_hull(point, ours))
        || pairs(ours).any(|a| pairs(theirs).any(|b| parts(a, b) && parts(b, a)))
}

fn assert_relations(a: &impl Convex, b: &impl Convex) {
    let (ours, theirs) = (a.vertices(), b.vertices());
    let (ours, theirs) = (ours.as_ref(), theirs.as_ref());
    assert_eq!(
        [a.overlaps(b), b.overlaps(a)],
        [hulls_meet(ours, theirs); 2],
        "{ours:?} {theirs:?}"
    );
    assert_eq!(
        a.encloses(b),
        theirs.iter().all(|&point| is_in_hull(point, ours)),
        "{ours:?} {theirs:?}"
    );
}

#[test]
fn separating_axes_agree_with_brute_force_on_flat_and_touching_shapes_too() {
    for_seeds(10_000, |dice| {
        let [a, b] = [(); 2].map(|()| convex_hull((0..dice.below(6)).map(|_| lattice_point(dice))));
        let (obb, aabb) = (lattice_obb(dice), lattice_box(dice));
        assert_relations(&a, &b);
        assert_relations(&obb, &a);
        assert_relations(&obb, &lattice_obb(dice));
        assert_relations(&aabb, &obb);
        assert_relations(&b, &lattice_point(dice));
        assert_eq!(
            obb.touches(aabb),
            hulls_meet(&obb.corners(), &aabb.corners()),
            "{obb:?} {aabb:?}"
        );
        let other = lattice_box(dice);
        assert_eq!(
            [aabb.intersects(other), aabb.contains(other)],
            [aabb.overlaps(&other), aabb.encloses(&other)]
        );
    });
}

#[test]
fn empty_and_unbounded_boxes_behave_as_sets() {
    let (unit, turn) = (Aabb::new(0.0, 0.0, 1.0, 1.0), Affine::rotate(1.0));
    let not_a_box = Aabb::new(f64::NAN, 0.0, 1.0, 1.0);
    for empty in [Aabb::EMPTY, Aabb::new(1.0, 0.0, 0.0, 1.0), not_a_box] {
        assert!(
            empty.is_empty()
                && unit.contains(empty)
                && !unit.intersects(empty)
                && !empty.intersects(unit),
            "{empty:?}"
        );
        assert_eq!([unit.merge(empty), empty.merge(unit)], [unit; 2]);
        assert!(empty.expand(5.0).is_empty() && empty.transform(turn).is_empty());
        assert!(
            !Obb::new(empty, turn).touches(Aabb::EVERYTHING)
                && !Obb::new(unit, turn).touches(empty)
        );
    }
    assert_eq!(Aabb::EVERYTHING.transform(turn), Aabb::EVERYTHING);
    assert!(
        Obb::new(unit, turn).touches(Aabb::EVERYTHING)
            && Obb::new(Aabb::EVERYTHING, turn).touches(unit)
    );
}

fn cloud(dice: &mut Dice<'_>) -> Vec<Point> {
    let (kind, far) = (dice.below(4), dice.one_of(&[Vec2::ZERO, Vec2::new(1e6, -1e6)]));
    let turn = Affine::rotate(dice.range(0.0, 3.0));
    let point = |dice: &mut Dice<'_>| match kind {
        0 => lattice_point(dice),
        1 => (Vec2::from_angle(dice.range(0.0, 6.3)) * 5.0).to_point(),
        2 => turn * lattice_point(dice),
        _ => dice.point(5.0),
    };
    (0..1 + dice.below(12)).map(|_| point(dice) + far).collect()
}

#[test]
fn a_hull_has_just_the_points_that_no_others_enclose() {
    for_seeds(2000, |dice| {
        let points: Vec<_> = (0..dice.below(12)).map(|_| lattice_point(dice)).collect();
        let hull = convex_hull(points.iter().copied().chain([Point::new(f64::NAN, 0.0)]));
        for &point in &points {
            let others: Vec<_> = points.iter().copied().filter(|&other| other != point).collect();
            assert_eq!(
                hull.iter().filter(|&&corner| corner == point).count(),
                usize::from(!is_in_hull(point, &others))
            );
        }
        assert!(hull.windows(3).all(|turn| (turn[1] - turn[0]).cross(turn[2] - turn[1]) > 0.0));
    });
}

#[test]
fn the_bounding_circle_is_the_least_through_two_or_three_points() {
    assert_eq!(bounding_circle([]), None);
    for_seeds(1500, |dice| {
        let points = cloud(dice);
        let radius_from =
            |center: Point| points.iter().map(|point| point.distance(center)).fold(0.0, f64::max);
        let through = |a: Point, b: Point, c: Point| {
            a + kurbo::Triangle::new(Point::ZERO, (b - a).to_point(), (c - a).to_point())
                .circumscribed_circle()
                .center
                .to_vec2()
        };
        let centers = pairs(&points).flat_map(|(a, b)| {
            points.iter().map(move |&c| through(a, b, c)).chain([a.midpoint(b)])
        });
        let least = centers
            .filter(|center| center.is_finite())
            .map(radius_from)
            .fold(f64::INFINITY, f64::min);
        let circle = bounding_circle(points.iter().copied()).unwrap();
        assert!(
            radius_from(circle.center) <= circle.radius && circle.radius <= least + 1e-6,
            "{circle:?} {least}"
        );
    });
}

#[test]
fn the_least_area_box_is_the_least_along_any_two_points() {
    assert!(least_area_box([]).local.is_empty());
    for_seeds(3000, |dice| {
        let points = cloud(dice);
        let area_along = |(a, b): (Point, Point)| {
            Aabb::of_points(
                points
                    .iter()
                    .map(|&point| Affine::rotate(-(b - a).atan2()) * (point - a).to_point()),
            )
            .area()
        };
        let (least, obb) = (
            pairs(&points).map(area_along).fold(f64::INFINITY, f64::min),
            least_area_box(points.iter().copied()),
        );
        assert!(
            points.iter().all(|&point| obb
                .local
                .expand(1e-6)
                .contains_point(obb.transform.inverse() * point))
        );
        assert!((obb.area() - least).abs() < 1e-6, "{} for {least}: {points:?}", obb.area());
    });
}

#[test]
fn the_minimum_rectangle_is_that_of_the_transformed_outline() {
    for_seeds(3000, |dice| {
        let (geometry, transform) = (shapes::geometry(dice, 50.0), dice.transform(100.0, 4.0));
        let sampled =
            Aabb::of_points(shapes::points_along(&(transform * shapes::outline(&geometry)), 1e-3));
        let exact: Aabb = (transform * shapes::outline(&geometry)).bounding_box().into();
        let bounds = geometry.bounds_under(transform);
        assert!(overhang(sampled, bounds) < 2e-3 && overhang(bounds, exact) < 1e-3, "{geometry:?}");
        assert!(geometry.oriented_box(transform).aabb().expand(1e-9).contains(bounds));
    });
}

#[test]
fn the_shapes_of_kurbo_keep_their_area_and_bounds() {
    fn check(shape: impl kurbo::Shape + Copy + Into<Geometry>) {
        let geometry: Geometry = shape.into();
        let (bounds, area) = (shape.bounding_box().into(), geometry.to_path(1e-6).area());
        assert!(
            overhang(bounds, geometry.bounds()).max(overhang(geometry.bounds(), bounds)) < 1e-4,
            "{geometry:?}"
        );
        assert!((area - shape.area().abs()).abs() < 1e-3, "{area} for {}", shape.area());
    }
    check(kurbo::Rect::new(9.0, 1.0, 2.0, 5.0));
    check(kurbo::Circle::new((1.0, 2.0), 3.0));
    check(kurbo::RoundedRect::new(0.0, 0.0, 20.0, 10.0, 3.0));
    check(kurbo::RoundedRect::new(0.0, 0.0, 20.0, 10.0, (1.0, 2.0, 3.0, 0.0)));
    [0.0, 0.7, std::f64::consts::FRAC_PI_2]
        .into_iter()
        .for_each(|turn| check(kurbo::Ellipse::new((1.0, 2.0), (8.0, 3.0), turn)));
}

#[test]
fn a_round_outline_closes_without_a_sliver() {
    for_seeds(500, |dice| {
        let rect = shapes::aabb(dice, 9.0);
        for geometry in [Geometry::Ellipse(rect), Geometry::round_rect(rect, 99.0)] {
            let chord = |segment: kurbo::PathSeg| {
                kurbo::ParamCurve::start(&segment).distance(kurbo::ParamCurve::end(&segment))
            };
            assert!(geometry.to_path(0.1).segments().map(chord).all(|length: f64| length > 1e-9));
        }
    });
}

#[test]
fn boxes_convert_both_ways() {
    let aabb = Aabb::from_xywh(5.0, 2.0, -4.0, 0.5);
    assert_eq!(
        (aabb.to_xywh(), <[f64; 4]>::from(aabb)),
        ([1.0, 2.0, 4.0, 0.5], [1.0, 2.0, 5.0, 2.5])
    );
    assert_eq!([Aabb::from(kurbo::Rect::from(aabb)), [1.0_f32, 2.0, 5.0, 2.5].into()], [aabb; 2]);
    #[cfg(feature = "mint")]
    assert_eq!(Aabb::from(<[mint::Point2<f64>; 2]>::from(aabb)), aabb);
}

#[cfg(feature = "euclid")]
#[test]
fn a_box_narrowed_for_lyon_is_never_too_small() {
    for_seeds(200, |dice| {
        let aabb = shapes::aabb(dice, 1e4);
        let narrowed = Aabb::from(euclid::default::Box2D::<f32>::from(aabb));
        assert!(narrowed.contains(aabb) && overhang(narrowed, aabb) < 1e-3);
        assert_eq!(Aabb::from(euclid::default::Box2D::<f64>::from(aabb)), aabb);
    });
}

#[cfg(feature = "serde")]
#[test]
fn empty_and_unbounded_boxes_survive_json() {
    for aabb in [
        Aabb::new(1.0, 2.0, 3.0, 4.5),
        Aabb::EMPTY,
        Aabb::EVERYTHING,
        Aabb::new(0.0, 0.0, f64::INFINITY, 1.0),
    ] {
        let stored = (Obb::new(aabb, Affine::scale(2.0)), Camera::new([8, 6]));
        assert_eq!(
            serde_json::from_str::<(Obb, Camera)>(&serde_json::to_string(&stored).unwrap())
                .unwrap(),
            stored
        );
    }
}

#[test]
fn a_camera_keeps_the_point_under_the_cursor() {
    for_seeds(500, |dice| {
        let area = shapes::aabb(dice, 1e3);
        let (mut camera, cursor, drag) =
            (Camera::fit(area, [800, 600]), dice.point(800.0), dice.vector(99.0));
        assert!(camera.visible().aabb().expand(1e-6).contains(area));
        let held = camera.to_scene(cursor);
        camera.rotate_at(cursor, dice.range(-6.0, 6.0));
        camera.zoom_at(cursor, dice.magnitude(0.01, 100.0));
        camera.pan(drag);
        assert!(
            [camera.to_pixels(held), camera.transform() * held]
                .iter()
                .all(|at| at.distance(cursor + drag) < 1e-5)
        );
        assert!(camera.visible().corners()[0].distance(camera.to_scene((0.0, 0.0))) < 1e-6);
    });
}

#[test]
fn a_circle_is_a_round_rectangle_wherever_it_lies_and_the_least_oval_is_not() {
    for_seeds(500, |dice| {
        let (center, radius) = (dice.point(1e6), dice.magnitude(0.1, 1e4));
        let (rect, corner) = Geometry::circle(center, radius).round_rect_parts().unwrap();
        assert!((corner - radius).abs() < 1e-9);
        let oval = Aabb { max: rect.max + Vec2::new(radius * 1e-6, 0.0), ..rect };
        assert_eq!(Geometry::Ellipse(oval).round_rect_parts(), None);
    });
}
