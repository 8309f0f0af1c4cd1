//! Culling never costs a pixel.

use cull2d::kurbo::{Affine, BezPath, Cap, PathEl, Point};
use cull2d::peniko::{Color, Fill};
use cull2d::{Aabb, Align, Camera, Content, CullMode, Geometry, Join, Path, Shape, Stroke, View};

use crate::random::Random;
use crate::support::*;

fn assert_culling_changes_nothing(depth: u32, seeds: u64) {
    let (mut gpu, mut removed) = (gpu(), [0; 4]);
    for seed in 0..seeds {
        let mut random = Random::filled(seed, depth);
        gpu.renderer.background = if seed % 2 == 0 { Color::WHITE } else { Color::TRANSPARENT };
        for shot in 0..3 {
            let (camera, mut view) = (random.camera(), View::new());
            let culled = gpu.picture(&random.scene, &camera, &mut view).unwrap();
            assert_same(
                &culled,
                &draw(&mut gpu, &random.scene, &camera, CullMode::None),
                &format!("depth {depth} seed {seed} shot {shot}"),
            );
            let stats = view.latest(&random.scene).unwrap().stats();
            removed = std::array::from_fn(|stage| {
                removed[stage]
                    + [stats.viewport, stats.oriented, stats.occlusion, stats.clip][stage]
            });
        }
    }
    assert!(
        removed[..if depth == 0 { 3 } else { 4 }].iter().all(|&count| count > 0),
        "a stage was never tried: {removed:?}"
    );
}

#[test]
fn strokes_and_shadows_astride_the_edge_look_the_same_culled() {
    assert_culling_changes_nothing(0, cases(25));
}

#[test]
fn nestings_of_every_kind_of_layer_look_the_same_culled() {
    assert_culling_changes_nothing(3, cases(40));
}

/// How many of the scenes above lose pixels when each leaf is culled by `bounds`.
fn pictures_spoiled_by(bounds: impl Fn(&Shape) -> cull2d::ink::Ink) -> usize {
    let mut gpu = gpu();
    let is_spoiled = |&seed: &u64| {
        let mut random = Random::filled(seed, 0);
        let camera = random.camera();
        let whole = draw(&mut gpu, &random.scene, &camera, CullMode::None);
        for &leaf in &random.leaves {
            let Ok(Content::Shape(shape)) = random.scene.content(leaf) else { unreachable!() };
            let is_out = !bounds(shape).on_screen(camera.transform()).intersects(camera.viewport());
            random.scene.set_hidden(leaf, is_out).unwrap();
        }
        draw(&mut gpu, &random.scene, &camera, CullMode::None) != whole
    };
    (0..25).filter(is_spoiled).count()
}

#[test]
fn the_comparison_fails_without_stroke_growth_or_shadow_growth() {
    let without_stroke = |shape: &Shape| {
        if shape.effects().is_empty() {
            shape.geometry_bounds(Affine::IDENTITY).into()
        } else {
            shape.ink(Affine::IDENTITY)
        }
    };
    assert!(pictures_spoiled_by(without_stroke) > 0);
    assert!(pictures_spoiled_by(|shape| shape.stroke_bounds(Affine::IDENTITY)) > 0);
    assert_eq!(pictures_spoiled_by(|shape| shape.ink(Affine::IDENTITY)), 0);
}

#[test]
fn tiles_that_meet_within_a_pixel_hide_nothing_at_their_seam() {
    let mut gpu = gpu();
    for step in 0..24 {
        let seam = 60.0 + f64::from(step) / 6.0;
        let under =
            [Aabb::new(seam - 0.3, 40.0, seam + 0.3, 50.0), Aabb::new(20.0, 40.0, 30.0, 50.0)]
                .map(|rect| Shape::new(rect).fill(RED));
        let over = [Aabb::new(0.0, 0.0, seam - 0.2, 96.0), Aabb::new(seam + 0.2, 0.0, 128.0, 96.0)]
            .map(|rect| Shape::new(rect).fill(BLUE));
        let scene = scene_of(under.into_iter().chain(over));
        let camera = Camera { rotation: f64::from(step % 3) * 0.1, ..Camera::new([128, 96]) };
        assert_eq!(scene.cull(&camera, &mut View::new()).stats().occlusion, 1);
        assert_same(
            &draw(&mut gpu, &scene, &camera, CullMode::Exact),
            &draw(&mut gpu, &scene, &camera, CullMode::None),
            &format!("seam {step}"),
        );
    }
}

#[test]
fn a_picture_does_not_depend_on_what_was_drawn_before() {
    let (mut used, mut random) = (gpu(), Random::filled(7, 3));
    let cameras: Vec<_> = (0..12).map(|_| random.camera()).collect();
    let first: Vec<_> = cameras
        .iter()
        .map(|camera| draw(&mut used, &random.scene, camera, CullMode::Exact))
        .collect();
    let mut fresh = gpu();
    for (shot, camera) in cameras.iter().enumerate().rev() {
        assert_same(
            &draw(&mut fresh, &random.scene, camera, CullMode::Exact),
            &first[shot],
            &format!("history {shot}"),
        );
    }
}

#[test]
fn a_filter_gives_the_same_of_content_that_is_blank_culled_or_not_yet_meshed() {
    let sources = [
        r#"<path d="M0 0L9 9V1V9Z"/>"#,
        r#"<path d="M0 4H9" stroke="red" stroke-dasharray="1 99" stroke-dashoffset="9"/>"#,
        r#"<rect x="900" width="9" height="9"/>"#,
    ];
    let steps = [
        r#"<feComposite in2="SourceGraphic"/>"#,
        r#"<feBlend in="SourceGraphic" mode="multiply" in2="flood"/>"#,
    ];
    for (source, step) in sources.iter().flat_map(|source| steps.map(|step| (source, step))) {
        let text = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg">
            <filter id="f" filterUnits="userSpaceOnUse" x="0" y="0" width="999" height="99">
            <feFlood flood-color="#0b61c7" flood-opacity=".37" result="flood"/>{step}</filter>
            <g filter="url(#f)">{source}</g></svg>"##
        );
        let scene = cull2d::svg::Loader::new().read(text.as_bytes()).unwrap().scene;
        let (mut gpu, camera) = (gpu(), Camera::new([32, 32]));
        let [cold, warm, unculled] = [CullMode::Exact, CullMode::Exact, CullMode::None]
            .map(|mode| draw(&mut gpu, &scene, &camera, mode));
        assert!(cold.at(20, 20)[3] > 0);
        assert_same(&cold, &warm, "cold and warm");
        assert_same(&cold, &unculled, "culled and not");
    }
}

#[test]
fn close_ups_drop_shapes_that_pass_the_view_by_and_look_the_same() {
    let (mut gpu, mut dropped) = (gpu(), 0);
    for seed in 0..cases(10) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let scene = scene_of((0..24).map(|_| sprawling_shape(&mut rng)));
        for shot in 0..8 {
            let center = Point::new(20.0 + 60.0 * rng.f64(), 20.0 + 60.0 * rng.f64());
            let (zoom, rotation) = (3_f64.powi(1 + shot / 2), f64::from(shot % 2) * center.x);
            let (camera, mut view) =
                (Camera { center, zoom, rotation, size: [24, 16] }, View::new());
            let culled = gpu.picture(&scene, &camera, &mut view).unwrap();
            let unculled = draw(&mut gpu, &scene, &camera, CullMode::Viewport);
            assert_same(&culled, &unculled, &format!("passing {seed} shot {shot}"));
            let by_boxes = scene.cull(&camera, &mut View::with_mode(CullMode::Viewport)).stats();
            dropped += view.latest(&scene).unwrap().stats().oriented - by_boxes.oriented;
        }
    }
    assert!(dropped > 40 * cases(10), "{dropped}");
}

#[test]
fn close_ups_look_the_same_where_a_shape_is_drawn_with_more_digits_or_fewer_than_it_is_tested() {
    let mut gpu = gpu();
    let (far, pen) = (Affine::translate((1e12, 0.0)), Stroke::new(2e-6, RED));
    let mut shots = Vec::new();
    for edge in (-12..12).map(|step| f64::from(step) * 1e-5) {
        let rect = Aabb::new(-1e-3, -1e-3, edge, 1e-3);
        let under = Shape::new(Aabb::new(-2e-5, -2e-5, 2e-5, 2e-5)).fill(RED);
        let shapes = [
            under,
            Shape::new(rect).fill(BLUE),
            Shape::new(Path::polygon(rect.corners())).fill(Color::BLACK),
            Shape::new(rect).stroke(pen.clone()),
        ];
        let scene = scene_of(shapes.map(|shape| shape.transform(far)));
        shots.push((
            scene,
            Camera { center: (1e12, 0.0).into(), zoom: 1e6, ..Camera::new([200, 100]) },
        ));
    }
    let nearly_round = Shape::new(Geometry::Ellipse(Aabb::new(0.0, 0.0, 2000.18, 2000.0)));
    let scene = scene_of([nearly_round.stroke(Stroke::new(0.01, RED).align(Align::Outside))]);
    shots.push((
        scene,
        Camera { center: (1707.29032, 1707.11032).into(), zoom: 1e4, ..Camera::new([48, 48]) },
    ));
    for (shot, (scene, camera)) in shots.iter().enumerate() {
        let unculled = draw(&mut gpu, scene, camera, CullMode::Viewport);
        assert_same(
            &draw(&mut gpu, scene, camera, CullMode::Exact),
            &unculled,
            &format!("digits {shot}"),
        );
    }
}

/// A faint shape that leaves most of its box blank, with any kind of stroke.
fn sprawling_shape(rng: &mut fastrand::Rng) -> Shape {
    let (kind, steps, is_closed) = (rng.u8(..8), [3, 3, 3, 90][rng.usize(..4)], rng.bool());
    let mut point = || Point::new(rng.f64() * 100.0, rng.f64() * 100.0);
    let (mut outline, corners) = (BezPath::new(), Aabb::from_corners(point(), point()));
    for contour in 0..1 + kind % 2 {
        let mut at = point();
        outline.move_to(at);
        for step in 0..steps {
            let mut near = || at + (point() - at) * (3.0 / f64::from(steps)).sqrt();
            let [a, b, end] = [near(), near(), near()];
            if step % 2 == contour {
                outline.curve_to(a, b, end)
            } else {
                outline.line_to(end)
            }
            at = end;
        }
        outline.extend(is_closed.then_some(PathEl::ClosePath));
    }
    let mut shape = match kind {
        0 => Shape::new(Geometry::Ellipse(corners)),
        1 => Shape::new(corners),
        _ => Shape::new(outline),
    };
    let faint = Color::from_rgba8(rng.u8(..), rng.u8(..), rng.u8(..), 60);
    let mut stroke = Stroke::new(12.0 * rng.f64().powi(3), faint)
        .join([Join::Miter, Join::MiterClip, Join::Round, Join::Bevel][rng.usize(..4)])
        .cap([Cap::Butt, Cap::Round, Cap::Square][rng.usize(..3)])
        .miter_limit([1.0, 4.0, 10.0][rng.usize(..3)]);
    stroke = match rng.u8(..8) {
        0 => stroke.in_pixels(),
        1 => stroke.align([Align::Inside, Align::Outside][rng.usize(..2)]),
        2 | 3 => stroke.dashes([2.0, 14.0], 0.0),
        _ => stroke,
    };
    let coats = rng.u8(..4);
    if coats < 2 {
        shape = shape.fill(faint).fill_rule([Fill::NonZero, Fill::EvenOdd][rng.usize(..2)]);
    }
    if coats > 0 {
        shape = shape.stroke(stroke);
    }
    let stretch = Affine::new([1.0, 0.3, -0.1, 0.6, 5.0, 5.0]);
    shape.transform(if rng.u8(..4) == 0 { stretch } else { Affine::IDENTITY })
}

#[test]
fn close_ups_of_stacked_paths_drop_those_under_one_that_fills_the_view_and_look_the_same() {
    let (mut gpu, mut hidden) = (gpu(), 0);
    for seed in 0..cases(12) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut point = || Point::new(rng.f64() * 100.0, rng.f64() * 100.0);
        let scene = scene_of((0..12).map(|nth| {
            let mut outline = BezPath::new();
            outline.move_to(point());
            for _ in 0..4 {
                outline.curve_to(point(), point(), point());
                outline.line_to(point());
            }
            let rule = if nth % 2 == 0 { Fill::NonZero } else { Fill::EvenOdd };
            Shape::new(outline).fill_rule(rule).fill(Color::from_rgb8(20 * nth, 255 - 20 * nth, 0))
        }));
        for shot in 0..8 {
            let (center, mut view) = (point().midpoint((50.0, 50.0).into()), View::new());
            let (zoom, rotation) = (4_f64.powi(1 + shot / 2), f64::from(shot % 2) * center.x);
            let camera = Camera { center, zoom, rotation, size: [48, 32] };
            let culled = gpu.picture(&scene, &camera, &mut view).unwrap();
            let unculled = draw(&mut gpu, &scene, &camera, CullMode::Viewport);
            assert_same(&culled, &unculled, &format!("paths {seed} shot {shot}"));
            hidden += view.latest(&scene).unwrap().stats().occlusion;
        }
    }
    assert!(hidden > 20 * cases(12), "{hidden}");
}
