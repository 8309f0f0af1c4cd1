//! What layers cost, and what strokes and shadows look like.

use cull2d::kurbo::{Affine, Point};
use cull2d::peniko::Color;
use cull2d::{
    Aabb, Align, At, Camera, CullMode, Geometry, Group, Join, Path, Scene, Shadow, Shape, Stroke,
};

use crate::support::*;

const SQUARE: Aabb = Aabb::new(30.0, 30.0, 90.0, 90.0);

fn camera() -> Camera {
    Camera::new([120, 120])
}

#[test]
fn plain_clips_and_opacity_on_one_paint_take_no_offscreen_pass() {
    let (mut gpu, square) = (gpu(), || Shape::new(SQUARE).fill(RED));
    let turn = Affine::rotate_about(0.4, SQUARE.center());
    let cases = [
        (Group::new().clip(Aabb::new(0.0, 0.0, 60.0, 120.0)), square(), 1800.0),
        (Group::new().clip(Aabb::new(0.0, 0.0, 60.0, 120.0)).transform(turn), square(), 1800.0),
        (
            Group::new().clip(Geometry::circle(SQUARE.center(), 20.0)),
            square(),
            400.0 * std::f64::consts::PI,
        ),
        (
            Group::new().clip(Geometry::Ellipse(Aabb::new(0.0, -20.0, 120.0, 140.0))),
            square(),
            3600.0,
        ),
        (Group::new().opacity(0.6), square(), 2160.0),
        (Group::new(), square().shadow(Shadow::new((200.0, 0.0), 4.0, BLUE)), 3600.0),
    ];
    for (case, (group, shape, ink)) in cases.into_iter().enumerate() {
        let drawn =
            total_alpha(&draw(&mut gpu, &scene_in(group, [shape]), &camera(), CullMode::Exact));
        assert_eq!(gpu.stats().passes, 0, "case {case}");
        assert!((drawn - ink).abs() < ink * 0.01, "case {case}: {drawn}");
    }
}

#[test]
fn a_hundred_blurs_take_as_many_passes_as_twenty() {
    let mut gpu = gpu();
    let mut passes = |count: u32| {
        let blurred = (0..count).map(|at| {
            Shape::new(Geometry::circle(
                (f64::from(at % 10) * 12.0, f64::from(at / 10) * 12.0),
                4.0,
            ))
            .fill(RED)
            .blur(1.0)
        });
        draw(&mut gpu, &scene_of(blurred), &camera(), CullMode::Exact);
        gpu.stats().passes
    };
    assert_eq!((passes(20), passes(100)), (4, 4));
}

#[test]
fn a_blur_stays_small_and_right_at_a_zoom_of_ten_thousand() {
    let (mut gpu, scene) = (gpu(), scene_of([Shape::new(SQUARE).fill(RED).blur(4.0)]));
    for (deviations, alpha) in [(0.0, 128_u8), (1.0, 40), (-1.0, 215)] {
        let camera =
            Camera { center: Point::new(90.0 + 4.0 * deviations, 60.0), zoom: 1e4, ..camera() };
        let drawn = draw(&mut gpu, &scene, &camera, CullMode::Exact).at(60, 60)[3];
        assert!(drawn.abs_diff(alpha) <= 6, "{deviations}: {drawn}");
        assert!(gpu.stats().layer_bytes < 2 << 20, "{:?}", gpu.stats());
    }
}

#[test]
fn a_shadow_in_closed_form_matches_a_blurred_one() {
    let mut gpu = gpu();
    for (radius, sigma) in [(0.0, 3.0), (8.0, 1.0), (8.0, 8.0), (30.0, 2.0), (30.0, 7.0)] {
        let (card, shadow) = (
            Shape::new(Geometry::round_rect(SQUARE, radius)).fill(RED),
            Shadow::new((6.0, 9.0), sigma, Color::BLACK),
        );
        let closed =
            draw(&mut gpu, &scene_of([card.clone().shadow(shadow)]), &camera(), CullMode::Exact);
        assert_eq!(gpu.stats().passes, 0);
        let blurred = draw(
            &mut gpu,
            &scene_in(Group::new().shadow(shadow), [card]),
            &camera(),
            CullMode::Exact,
        );
        assert_close(
            &closed,
            &blurred,
            if sigma < 2.5 { 16 } else { 8 },
            0,
            &format!("shadow {radius} {sigma}"),
        );
    }
}

#[test]
fn a_translucent_stroke_does_not_darken_where_it_crosses_itself() {
    let knot =
        Path::polyline([(20.0, 20.0), (100.0, 100.0), (100.0, 20.0), (20.0, 100.0), (24.0, 96.0)]);
    let stroked = |stroke: Stroke| Shape::new(knot.clone()).stroke(stroke.join(Join::Round));
    let faint = RED.with_alpha(0.5);
    let scenes = [
        scene_of([stroked(Stroke::new(14.0, faint))]),
        scene_of([stroked(Stroke::new(14.0, faint).in_pixels())]),
        scene_in(Group::new().opacity(0.5), [stroked(Stroke::new(14.0, RED))]),
    ];
    let mut gpu = gpu();
    for scene in scenes {
        let darkest = draw(&mut gpu, &scene, &camera(), CullMode::Exact)
            .data
            .iter()
            .map(|pixel| pixel[3])
            .max()
            .unwrap();
        assert!(darkest.abs_diff(128) <= 1, "{darkest}");
    }
}

#[test]
fn inside_and_outside_strokes_keep_to_their_side() {
    let mut gpu = gpu();
    for geometry in [Geometry::Rect(SQUARE), Geometry::polygon(SQUARE.corners())] {
        for (align, outer, inner) in [(Align::Inside, 0.0, -6.0), (Align::Outside, 6.0, 0.0)] {
            let drawn = draw(
                &mut gpu,
                &scene_of(
                    [Shape::new(geometry.clone()).stroke(Stroke::new(6.0, RED).align(align))],
                ),
                &camera(),
                CullMode::Exact,
            );
            for (at, pixel) in (0..).zip(&drawn.data) {
                let center = Point::new(f64::from(at % 120) + 0.5, f64::from(at / 120) + 0.5);
                let is_painted = SQUARE.expand(outer).contains_point(center)
                    && !SQUARE.expand(inner).contains_point(center);
                assert_eq!(pixel[3], if is_painted { 255 } else { 0 }, "{align:?} {center:?}");
            }
        }
    }
}

#[test]
fn strokes_in_pixels_and_hairlines_keep_their_ink_while_zooming_with_one_mesh() {
    let line = || Shape::new(Geometry::Line((-100.0, 60.3).into(), (220.0, 60.3).into()));
    let mut gpu = gpu();
    for (width, in_pixels) in [(3.0, true), (0.4, true), (0.4, false)] {
        let scene = scene_of([line().stroke(if in_pixels {
            Stroke::new(width, RED).in_pixels()
        } else {
            Stroke::new(width, RED)
        })]);
        for (frame, zoom) in [1.0, 0.8, 0.6].into_iter().enumerate() {
            let ink =
                total_alpha(&draw(&mut gpu, &scene, &Camera { zoom, ..camera() }, CullMode::Exact))
                    / 120.0;
            assert!(
                (ink - width * if in_pixels { 1.0 } else { zoom }).abs() < 0.02,
                "{width} {in_pixels} {zoom}: {ink}"
            );
            assert_eq!(gpu.stats().meshes_made, usize::from(frame == 0));
        }
    }
}

#[test]
fn groups_nested_a_hundred_thousand_deep_are_drawn() {
    let (mut scene, mut gpu) = (Scene::new(), gpu());
    let mut parent = scene.root();
    for depth in 0..100_000 {
        let group = if depth % 200 == 0 {
            Group::new().opacity(0.9999)
        } else {
            Group::new().transform(Affine::translate((1e-4, 0.0)))
        };
        parent = scene.insert(At::top(parent), (), group).unwrap();
    }
    scene
        .insert(At::top(parent), (), Shape::new(Aabb::new(0.0, 0.0, 10.0, 10.0)).fill(RED))
        .unwrap();
    let drawn = draw(&mut gpu, &scene, &Camera::new([32, 16]), CullMode::Exact);
    assert_eq!((drawn.at(5, 5)[3], drawn.at(15, 5)[3] > 200), (0, true));
}
