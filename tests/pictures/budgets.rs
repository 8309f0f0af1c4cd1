//! Caches keep to their budgets, and the picture is right whatever those are.

use std::time::Duration;

use cull2d::generate::{Kind, Recipe};
use cull2d::kurbo::Affine;
use cull2d::peniko::Gradient;
use cull2d::{At, Camera, CullMode, Geometry, Group, Instance, Scene, Shape, Stroke};

use crate::random::Random;
use crate::support::*;

#[test]
fn pictures_are_the_same_under_budgets_of_nothing() {
    let (mut starved, mut roomy) = (with_budget(0), gpu());
    for seed in 0..cases(12) {
        let mut random = Random::filled(seed, 3);
        for shot in 0..3 {
            let camera = random.camera();
            let expected = draw(&mut roomy, &random.scene, &camera, CullMode::Exact);
            assert_same(
                &draw(&mut starved, &random.scene, &camera, CullMode::Exact),
                &expected,
                &format!("starved {seed} {shot}"),
            );
        }
    }
    assert!(starved.stats().layer_bytes < roomy.stats().layer_bytes);
}

#[test]
fn hundreds_of_full_view_layers_keep_to_the_budget() {
    let (mut scene, camera) = (Scene::new(), Camera::new([256, 256]));
    for _ in 0..200 {
        let group = scene.insert(At::top(scene.root()), (), Group::new().opacity(0.02)).unwrap();
        scene
            .extend(
                At::top(group),
                [RED, BLUE].map(|color| ((), cull2d::Shape::new(camera.viewport()).fill(color))),
            )
            .unwrap();
    }
    let mut gpu = with_budget(16 << 20);
    let [red, _, blue, _] = draw(&mut gpu, &scene, &camera, CullMode::Exact).at(128, 128);
    assert!(red == 0 && blue > 200, "{red} {blue}");
    assert!(gpu.stats().layer_bytes <= 32 << 20, "{:?}", gpu.stats());
}

#[test]
fn with_no_time_for_meshes_the_picture_still_ends_up_final() {
    let scene = Recipe::new(Kind::Scatter, 300).build();
    let (mut hurried, camera) = (gpu(), Camera::fit(scene.bounds(), [200, 120]));
    hurried.renderer.budgets.meshing_time = Some(Duration::ZERO);
    let mut frames = 1;
    let picture = loop {
        let picture = draw(&mut hurried, &scene, &camera, CullMode::Exact);
        if hurried.stats().is_final {
            break picture;
        }
        frames += 1;
        assert!(frames < 300);
    };
    assert!(frames > 1);
    assert_same(&picture, &draw(&mut gpu(), &scene, &camera, CullMode::Exact), "hurried");
}

#[test]
fn tiny_images_that_are_no_longer_shown_do_not_pile_up() {
    use cull2d::peniko::{ImageAlphaType, ImageData, ImageFormat, ImageQuality};
    let (mut gpu, camera) = (with_budget(128 << 10), Camera::new([8, 8]));
    let counts: Vec<_> = (0..40)
        .map(|level| {
            let (format, alpha_type) = (ImageFormat::Rgba8, ImageAlphaType::Alpha);
            let data =
                ImageData { data: vec![level; 4].into(), format, alpha_type, width: 1, height: 1 };
            let paint = cull2d::Paint::image(data, ImageQuality::Low, Affine::IDENTITY);
            draw(
                &mut gpu,
                &scene_of([cull2d::Shape::new(camera.viewport()).fill(paint)]),
                &camera,
                CullMode::Exact,
            );
            gpu.stats().image_bytes
        })
        .collect();
    assert!(counts[3] > counts[0] && counts[39] == counts[19], "{counts:?}");
}

#[test]
fn any_number_of_threads_makes_the_same_meshes_as_a_warm_frame_draws() {
    for kind in [Kind::Scatter, Kind::Canvas, Kind::Map] {
        let mut scene = Recipe::new(kind, 3000).build();
        let camera = Camera::fit(scene.bounds(), [300, 200]);
        // Copies at other zoom steps displace meshes that are still on order.
        let (top, first) = (At::top(scene.root()), scene.children(scene.root()).unwrap().next());
        let group = scene.insert(top, 0, Group::new()).unwrap();
        scene.move_to(first.unwrap(), At::top(group)).unwrap();
        for scale in [0.3, 2.5, 1.0, 0.3] {
            scene.insert(top, 0, Instance::of(group).transform(Affine::scale(scale))).unwrap();
        }
        let [alone, helped] = [1, 8].map(|threads| {
            let mut gpu = gpu();
            gpu.renderer.budgets.meshing_threads = threads;
            let first = (draw(&mut gpu, &scene, &camera, CullMode::Viewport), gpu.stats().clone());
            assert_same(&first.0, &draw(&mut gpu, &scene, &camera, CullMode::Viewport), "warm");
            assert_eq!((gpu.stats().meshes_made, gpu.stats().triangles), (0, first.1.triangles));
            first
        });
        assert_same(&alone.0, &helped.0, "threads");
        assert_eq!(alone.1, helped.1);
        assert!(alone.1.meshes_made > 2000, "{:?}", alone.1);
    }
}

#[test]
fn with_no_time_shapes_that_are_drawn_in_parts_use_the_meshes_of_another_zoom() {
    let disc = |nth: u32| {
        let center = (f64::from(nth % 20) * 5.0, f64::from(nth / 20) * 5.0);
        let paint = Gradient::new_linear((0.0, 0.0), (100.0, 0.0)).with_stops([RED, BLUE]);
        Shape::new(Geometry::circle(center, 2.0)).fill(paint).stroke(Stroke::new(1.0, RED))
    };
    let (scene, mut hurried) = (scene_of((0..400).map(disc)), gpu());
    let camera = |zoom| Camera { zoom, center: (48.0, 48.0).into(), ..Camera::new([220, 220]) };
    draw(&mut hurried, &scene, &camera(1.9), CullMode::Exact);
    hurried.renderer.budgets.meshing_time = Some(Duration::ZERO);
    let stale = draw(&mut hurried, &scene, &camera(2.1), CullMode::Exact);
    assert!(!hurried.stats().is_final && (1..20).contains(&hurried.stats().meshes_made));
    let expected = draw(&mut gpu(), &scene, &camera(2.1), CullMode::Exact);
    assert!((total_alpha(&stale) / total_alpha(&expected) - 1.0).abs() < 0.02);
    let mut pictures = std::iter::repeat_with(|| {
        (draw(&mut hurried, &scene, &camera(2.1), CullMode::Exact), hurried.stats().is_final)
    })
    .take(100);
    assert_same(&pictures.find(|picture| picture.1).unwrap().0, &expected, "hurried parts");
}
