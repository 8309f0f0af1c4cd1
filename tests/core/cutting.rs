//! Cut outlines against the uncut path.

use cull2d::kurbo::{Affine, BezPath, Cap, Point, Vec2};
use cull2d::outline::{ChunkGrid, Cut, Cutter, Polygons};
use cull2d::peniko::{Color, Fill};
use cull2d::style::{Dashes, Pen};
use cull2d::{Aabb, Geometry, Join, Path, Stroke};

use crate::oracle::{Area, checkable_stroke};
use crate::support::dice::{Dice, for_seeds};
use crate::support::shapes;

const TOLERANCE: f64 = 0.01;

/// A path long enough to be summarised in runs, with smooth and jagged stretches.
fn wander(dice: &mut Dice<'_>) -> Geometry {
    let (mut path, has_curves) = (BezPath::new(), dice.chance(0.5));
    for _ in 0..1 + dice.below(3) {
        let (mut at, mut heading, jitter) =
            (dice.point(30.0), dice.range(0.0, 6.3), dice.one_of(&[0.002, 0.1, 2.0]));
        path.move_to(at);
        for _ in 0..70 + dice.below(60) {
            heading += dice.range(-jitter, jitter * 1.5);
            let to = at + Vec2::from_angle(heading) * dice.range(0.2, 2.0);
            if has_curves && dice.chance(0.2) {
                path.quad_to(at.midpoint(to) + dice.vector(jitter), to);
            } else {
                path.line_to(to);
            }
            at = to;
        }
        if dice.chance(0.5) {
            path.close_path();
        }
    }
    path.into()
}

fn any_geometry(dice: &mut Dice<'_>) -> Geometry {
    if dice.chance(0.3) { wander(dice) } else { shapes::ordinary_geometry(dice, 50.0) }
}

/// A window on the outline, or all of the plane, with the origin of the results moved.
fn any_cut(dice: &mut Dice<'_>, outline: &[Point]) -> Cut {
    let (origin, near) = (dice.point(50.0), dice.one_of(outline));
    let window =
        Aabb::around(near, Vec2::splat(dice.magnitude(1.0, 50.0))).translate(-origin.to_vec2());
    Cut { origin, ..Cut::new(if dice.chance(0.2) { Aabb::EVERYTHING } else { window }, TOLERANCE) }
}

/// Asserts that the polygons keep to the window, and there have the area, at points near the outline.
fn assert_same_area(
    dice: &mut Dice<'_>,
    polygons: &Polygons,
    rule: Fill,
    cut: &Cut,
    area: &Area,
    near: &[Point],
    doubt: f64,
) {
    assert!(polygons.points().iter().all(|&point| cut.window.expand(1e-9).contains_point(point)));
    for _ in 0..40 {
        let (near, reach) = (dice.one_of(near), dice.magnitude(0.1, 20.0));
        let point =
            Aabb::around(near, Vec2::ZERO).translate(dice.vector(reach) - cut.origin.to_vec2()).min;
        let point = if cut.window.contains_point(point) {
            point
        } else {
            cut.window.center() + dice.vector(cut.window.width() / 2.0)
        };
        let distance = area.distance(point + cut.origin.to_vec2());
        assert!(
            distance.abs() < doubt || polygons.contains(point, rule) == (distance < 0.0),
            "{distance} from the edge at {:?}",
            point + cut.origin.to_vec2()
        );
    }
}

#[test]
fn a_cut_fill_has_the_winding_of_the_whole_path() {
    let mut cutter = Cutter::default();
    for_seeds(600, |dice| {
        let (geometry, rule) = (any_geometry(dice), dice.one_of(&[Fill::NonZero, Fill::EvenOdd]));
        let outline = shapes::outline(&geometry);
        let near = shapes::points_along(&outline, 0.1);
        let cut = any_cut(dice, &near);
        assert_same_area(
            dice,
            cutter.fill(&geometry, &cut),
            rule,
            &cut,
            &Area::fill(&outline, rule),
            &near,
            1.5 * TOLERANCE,
        );
    });
}

#[test]
fn a_cut_stroke_has_the_area_and_dashes_of_the_whole_one() {
    let mut cutter = Cutter::default();
    for_seeds(1000, |dice| {
        let (geometry, width) = (any_geometry(dice), dice.magnitude(0.5, 30.0));
        let Stroke { pen, dashes, .. } = checkable_stroke(dice, &geometry, width, 30.0);
        let outline = shapes::outline(&geometry);
        let near = shapes::points_along(&outline, 0.1);
        let (cut, area) = (any_cut(dice, &near), Area::stroke(&outline, pen, dashes.as_ref(), 1.0));
        let stroke = cutter.stroke(&geometry, &pen.centered(), dashes.as_ref(), &cut);
        assert_eq!(stroke.coverage, 1.0);
        assert_same_area(dice, stroke.polygons, Fill::NonZero, &cut, &area, &near, 5.0 * TOLERANCE);
    });
}

#[test]
fn a_clipped_miter_ends_at_the_limit() {
    let spike = Geometry::from(Path::polyline([(-100.0, -5.0), (0.0, 0.0), (-100.0, 5.0)]));
    let pen = Stroke::new(10.0, Color::BLACK).join(Join::MiterClip).miter_limit(3.0).pen;
    let mut cutter = Cutter::default();
    let polygons =
        cutter.stroke(&spike, &pen, None, &Cut::new(Aabb::EVERYTHING, TOLERANCE)).polygons;
    assert_eq!(
        [14.9, 15.1].map(|x| polygons.contains(Point::new(x, 3.0), Fill::NonZero)),
        [true, false]
    );
}

#[test]
fn a_coastline_costs_what_is_in_the_window() {
    let shore = |at: u32| {
        let angle = f64::from(at) * std::f64::consts::TAU / 1e6;
        (Vec2::from_angle(angle) * (1e5 + 300.0 * (angle * 90.0).sin() + f64::from(at % 3)))
            .to_point()
    };
    let (coast, mut cutter) = (Geometry::polygon((0..1_000_000).map(shore)), Cutter::default());
    let window = Aabb::around(shore(123_456), Vec2::splat(50.0));
    let inside = (0..1_000_000).filter(|&at| window.contains_point(shore(at))).count();
    let cut = Cut::new(window, TOLERANCE);
    assert!((inside / 2..inside + 20).contains(&cutter.fill(&coast, &cut).points().len()));
    let dashes = Dashes::new([3.0, 1.0], 0.0);
    assert!(
        cutter.stroke(&coast, &Pen::new(0.2), dashes.as_ref(), &cut).polygons.points().len()
            < 30 * inside
    );
    // What lies outside the window is stepped over, and not just left out of the answer.
    assert!(cutter.bytes() < 2000 * inside, "{}", cutter.bytes());

    let far = cutter.fill(&coast, &Cut::new(Aabb::EVERYTHING, 50.0));
    assert!(far.points().len() < 2000);
    let simplified = Area::fill(&far.to_path(), Fill::NonZero);
    assert!((0..1_000_000).step_by(997).all(|at| simplified.distance(shore(at)).abs() <= 50.0));
}

#[test]
fn a_long_dashed_line_keeps_its_phase_in_every_window() {
    let (line, dashes) =
        (Geometry::Line(Point::ZERO, Point::new(6e5, 8e5)), Dashes::new([3.0, 2.0], 1.0));
    let mut cutter = Cutter::default();
    for_seeds(100, |dice| {
        let along = |distance: f64| Point::new(0.6 * distance, 0.8 * distance);
        let start = (dice.range(10.0, 199_990.0)).round() * 5.0 - 1.0;
        let cut =
            Cut::new(Aabb::around(along(start), Vec2::splat(dice.range(6.0, 40.0))), TOLERANCE);
        let polygons = cutter.stroke(&line, &Pen::new(1.0), dashes.as_ref(), &cut).polygons;
        let painted = [-0.001, 0.001, 2.999, 3.001]
            .map(|past| polygons.contains(along(start + past), Fill::NonZero));
        assert_eq!(painted, [false, true, true, false]);
        assert!(cutter.bytes() < 20_000);
    });
}

#[test]
fn dashes_finer_than_a_pixel_become_a_faint_line() {
    let (line, dashes) =
        (Geometry::Line(Point::ZERO, Point::new(1e6, 0.0)), Dashes::new([1.0, 3.0], 0.0));
    let mut cutter = Cutter::default();
    let stroke = cutter.stroke(
        &line,
        &Pen::new(1.0),
        dashes.as_ref(),
        &Cut { pixel: 1e3, ..Cut::new(Aabb::EVERYTHING, 1.0) },
    );
    assert_eq!((stroke.coverage, stroke.polygons.points().len()), (0.25, 4));
}

#[test]
fn a_curve_is_smooth_at_a_millionfold_zoom_far_from_the_origin() {
    let mut cutter = Cutter::default();
    for_seeds(200, |dice| {
        let (center, radius, zoom) =
            (dice.point(1e9).round(), dice.magnitude(1.0, 1e4).round(), 1e6);
        let (circle, origin) = (
            Geometry::circle(center, radius),
            center + Vec2::from_angle(dice.range(0.0, 6.3)) * radius,
        );
        let cut = Cut {
            origin,
            ..Cut::new(
                Aabb::new(-512.0, -512.0, 512.0, 512.0).transform(Affine::scale(1.0 / zoom)),
                0.2 / zoom,
            )
        };
        let pixels_out =
            |point: Point| ((point.to_vec2() + (origin - center)).hypot() - radius) * zoom;
        let (mut pen, probe) = (Pen::new(20.0 / zoom), dice.point(300.0 / zoom));
        pen.cap = Cap::Round;
        let at = |pixels: f64| {
            probe + (origin - center).normalize() * ((pixels - pixels_out(probe)) / zoom)
        };
        let fill = cutter.fill(&circle, &cut);
        assert_eq!(
            [-0.25, 0.05].map(|pixels| fill.contains(at(pixels), Fill::NonZero)),
            [true, false]
        );
        let stroke = cutter.stroke(&circle, &pen, None, &cut).polygons;
        assert_eq!(
            [-10.25, -9.9, 9.75, 10.1].map(|pixels| stroke.contains(at(pixels), Fill::NonZero)),
            [false, true, true, false]
        );
        assert!(cutter.bytes() < 100_000);
    });
}

#[test]
fn a_vast_pen_on_a_small_shape_costs_what_a_plain_one_does() {
    let (mut cutter, cut) =
        (Cutter::default(), Cut::new(Aabb::new(-50.0, -50.0, 50.0, 50.0), TOLERANCE));
    let polygons = cutter
        .stroke(&Geometry::Ellipse(Aabb::new(0.0, 0.0, 9.0, 2.0)), &Pen::new(1e18), None, &cut)
        .polygons;
    assert!(
        polygons.contains(Point::new(-41.0, 33.0), Fill::NonZero)
            && polygons.points().len() < 10_000
    );
}

#[test]
fn chunks_tile_the_plane_at_a_steady_size() {
    for_seeds(500, |dice| {
        let to_pixels = dice.transform(1e3, 1e4);
        let (grid, point) = (ChunkGrid::new(to_pixels), dice.point(1e6));
        let [column, row] = grid.cell_at(point);
        let cell = grid.cell_bounds([column, row]);
        assert!(
            cell.contains_point(point) && cell.max == grid.cell_bounds([column + 1, row + 1]).min
        );
        let [a, b, _, d] = cell.corners().map(|corner| to_pixels * corner);
        assert!([a.distance(b), a.distance(d)].iter().all(|side| (511.9..1024.1).contains(side)));
        assert_eq!(grid.cells(cell.expand_by(grid.cell_size() / 2.0)).count(), 9);
        assert_eq!(ChunkGrid::new(to_pixels.then_rotate(dice.range(0.0, 6.3))), grid);
    });
}
