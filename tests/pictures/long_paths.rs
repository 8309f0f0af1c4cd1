//! Shapes that are far larger than the view.

use cull2d::kurbo::{Affine, BezPath, Cap, Point, Vec2};
use cull2d::peniko::{Color, Fill};
use cull2d::{Aabb, Camera, CullMode, Geometry, Join, Path, Shape, Stroke};

use crate::support::*;

fn coast(points: std::ops::Range<u32>) -> Shape {
    let shore = points.clone().map(|at| {
        Point::new(
            at.into(),
            (f64::from(at) * 0.7).sin() * 3.0 + (f64::from(at) * 0.013).sin() * 9.0,
        )
    });
    let land =
        Geometry::polygon(shore.chain([
            (f64::from(points.end), 500.0).into(),
            (f64::from(points.start), 500.0).into(),
        ]));
    Shape::new(land).fill(RED).stroke(Stroke::new(0.5, BLUE).join(Join::Round))
}

#[test]
fn a_coastline_of_a_million_segments_looks_and_costs_like_its_visible_part() {
    let (mut gpu, camera) = (
        gpu(),
        Camera { center: Point::new(500_100.0, 0.0), zoom: 4.0, ..Camera::new([256, 192]) },
    );
    let part = draw(&mut gpu, &scene_of([coast(499_700..500_500)]), &camera, CullMode::Exact);
    let triangles = gpu.stats().triangles;
    let whole = scene_of([coast(0..1_000_000)]);
    assert_close(&draw(&mut gpu, &whole, &camera, CullMode::Exact), &part, 0, 4, "coast");
    assert!(gpu.stats().triangles <= 2 * triangles);

    draw(&mut gpu, &whole, &Camera::fit(whole.bounds(), [256, 192]), CullMode::Exact);
    assert!(gpu.stats().triangles < 5000, "it is simplified from afar: {:?}", gpu.stats());
}

#[test]
fn dashes_keep_their_phase_along_a_very_long_line_and_across_chunks() {
    let scene = scene_of([Shape::new(Geometry::Line((0.0, 0.0).into(), (1e6, 0.0).into()))
        .stroke(Stroke::new(4.0, RED.with_alpha(0.5)).dashes([7.0, 4.0], 2.0))]);
    let mut gpu = gpu();
    for center in [1024.0, 777_216.0] {
        let drawn = draw(
            &mut gpu,
            &scene,
            &Camera { center: Point::new(center, 0.0), ..Camera::new([200, 8]) },
            CullMode::Exact,
        );
        for x in 0..200 {
            let is_dash = (center - 100.0 + f64::from(x) + 2.0) % 11.0 < 7.0;
            assert_eq!(
                [drawn.at(x, 3)[3], drawn.at(x, 4)[3]],
                [if is_dash { 128 } else { 0 }; 2],
                "{center} {x}"
            );
        }
        assert!(gpu.stats().triangles < 1000);
    }
}

#[test]
fn a_translucent_fill_has_no_seam_where_four_chunks_meet() {
    let scene = scene_of([Shape::new(Geometry::circle((0.0, 0.0), 5000.0))
        .fill(RED.with_alpha(0.5))
        .fill_rule(Fill::EvenOdd)
        .transform(Affine::skew(0.3, 0.0))]);
    let mut gpu = gpu();
    for turn in 0..12 {
        let camera = Camera {
            center: Point::new(0.3, 0.7),
            zoom: 1.0 + f64::from(turn) / 7.0,
            rotation: f64::from(turn) * 0.37,
            size: [300, 300],
        };
        assert!(
            draw(&mut gpu, &scene, &camera, CullMode::Exact)
                .data
                .iter()
                .all(|pixel| pixel[3] == 128),
            "{turn}"
        );
    }
}

#[test]
fn a_curve_is_smooth_and_steady_at_a_million_times_and_far_from_the_origin() {
    let mut gpu = gpu();
    for far in [0.0, 1e9] {
        // A parabola, whose height is known at every x. Its numbers are exact in f64 even at 1e9.
        let (mut path, unit) = (BezPath::new(), 3.0 / 4096.0);
        let at = |x: f64, y: f64| Point::new(far + x * unit, far + y * unit);
        path.move_to(at(-64.0, 4096.0));
        path.quad_to(at(0.0, -4096.0), at(64.0, 4096.0));
        let (scene, zoom) =
            (scene_of([Shape::new(Path::new(path)).fill(Color::BLACK)]), 1_048_576.0);
        for step in 0..4 {
            let shift = Vec2::new(f64::from(step) * 10.25, 30.0);
            let camera =
                Camera { center: at(0.0, 0.0) + shift / zoom, zoom, ..Camera::new([200, 100]) };
            let drawn = draw(&mut gpu, &scene, &camera, CullMode::Exact);
            for x in 0..200 {
                let height = 20.0 + (f64::from(x) + 0.5 - 100.0 + shift.x).powi(2) / (unit * zoom);
                let filled: f64 = (0..100).map(|y| f64::from(drawn.at(x, y)[3]) / 255.0).sum();
                assert!(
                    (100.0 - filled - height).abs() < 0.45,
                    "{far} {step} {x}: {} for {height}",
                    100.0 - filled
                );
            }
        }
    }
}

#[test]
fn the_middle_of_a_ring_that_is_tighter_than_its_vast_pen_is_painted_once() {
    let scene = scene_of([Shape::new(Geometry::circle((0.0, 0.0), 1.0))
        .stroke(Stroke::new(10.0, RED.with_alpha(0.5)))]);
    let camera = Camera { center: Point::ZERO, zoom: 1e6, ..Camera::new([64, 64]) };
    assert!(
        draw(&mut gpu(), &scene, &camera, CullMode::Exact).data.iter().all(|pixel| pixel[3] == 128)
    );
}

#[test]
fn a_stroke_that_is_wider_than_the_view_has_its_edge_in_place() {
    let scene = scene_of([Shape::new(Aabb::new(0.0, 0.0, 100.0, 100.0))
        .stroke(Stroke::new(10.0, RED).join(Join::Round))]);
    let camera = Camera {
        center: (Vec2::new(-0.6, -0.8) * 5.0).to_point(),
        zoom: 1e5,
        ..Camera::new([100, 100])
    };
    let ink = total_alpha(&draw(&mut gpu(), &scene, &camera, CullMode::Exact));
    assert!((ink - 5000.0).abs() < 40.0, "{ink}");
}

#[test]
fn the_dashes_of_a_vast_pen_are_stripes_across_the_view() {
    let pen = Stroke::new(1e6, RED).dashes([1.0, 1.0], 0.0);
    let line = Geometry::Line((0.0, 0.0).into(), (2000.0, 0.0).into());
    let scene = scene_of([Shape::new(line).stroke(pen)]);
    let picture = draw(&mut gpu(), &scene, &Camera::new([48, 48]), CullMode::Exact);
    assert!((0..48).all(|x| picture.at(x, 9)[3] == [255, 0][x as usize % 2]));
}

#[test]
fn dashes_whose_caps_pile_up_are_one_band() {
    let pen = Stroke::new(40.0, RED.with_alpha(0.5)).dashes([1.0, 1.0], 0.0).cap(Cap::Square);
    let line = Geometry::Line((30.0, 30.0).into(), (630.0, 480.0).into());
    let (mut gpu, scene) = (gpu(), scene_of([Shape::new(line).stroke(pen)]));
    let picture = draw(&mut gpu, &scene, &Camera::new([670, 520]), CullMode::Exact);
    assert!(picture.data.iter().all(|pixel| pixel[3] <= 128) && gpu.stats().triangles < 5000);
    assert!((total_alpha(&picture) / (789.0 * 40.0 * 128.0 / 255.0) - 1.0).abs() < 0.005);
}

#[test]
fn a_translucent_scribble_paints_once_what_an_opaque_one_paints_and_takes_few_triangles() {
    let mut gpu = gpu();
    for seed in 0..cases(6) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut scribble, mut at) = (BezPath::new(), Point::new(100.0, 100.0));
        scribble.move_to(at);
        for _ in 0..120 {
            let mut near = || at + Vec2::new(rng.f64() - 0.5, rng.f64() - 0.5) * 30.0;
            let [a, b, end] = [near(), near(), near()];
            scribble.curve_to(a, b, end);
            at = end;
        }
        let (width, join) = (6.0 + 30.0 * rng.f64(), [Join::Round, Join::Bevel][rng.usize(..2)]);
        let [opaque, translucent] = [RED, RED.with_alpha(0.5)].map(|color| {
            let shape = Shape::new(scribble.clone()).stroke(Stroke::new(width, color).join(join));
            draw(&mut gpu, &scene_of([shape]), &Camera::new([200, 200]), CullMode::Exact)
        });
        assert!(gpu.stats().failed.is_empty() && total_alpha(&opaque) > 2000.0);
        assert!(gpu.stats().triangles < 40_000, "seed {seed}: {:?}", gpu.stats());
        let alphas = opaque.data.iter().zip(&translucent.data).map(|(a, b)| (a[3] / 2, b[3]));
        let wrong: Vec<_> = alphas.filter(|(half, ours)| half.abs_diff(*ours) > 2).collect();
        // Rounding may move an edge across one of a pixel's four samples.
        assert!(wrong.len() < 20, "seed {seed}: {wrong:?}");
        assert!(wrong.iter().all(|&(half, ours)| ours <= 128 && half.abs_diff(ours) < 35));
    }
}
