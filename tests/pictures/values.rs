//! Extreme values that a scene accepts are drawn, or refused with an error: never a panic or a hang.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::GpuError;
use cull2d::kurbo::{Affine, Point};
use cull2d::peniko::Gradient;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, Geometry, Group, Scene, Shadow, Shape, Stroke, View,
};

use crate::support::*;

#[test]
fn extreme_numbers_leave_the_rest_of_the_frame_standing() {
    let (mut gpu, camera) = (gpu(), Camera::new([48, 48]));
    let star = || {
        Shape::new(Geometry::polygon([(0.0, 0.0), (40.0, 30.0), (40.0, 0.0), (0.0, 30.0)]))
            .fill(RED)
    };
    for value in [0.0, 5e-324, 1e-40, 1e-12, 1e7, 1e15, 1e29] {
        let pen = |width| Stroke::new(width, RED);
        let shapes = [
            star().stroke(pen(value)),
            star().stroke(pen(value).in_pixels()),
            star().stroke(pen(2.0).miter_limit(value)),
            star().stroke(pen(2.0).dashes([value, value], value)),
            star().blur(value),
            star().shadow(Shadow::new((value, -value), 2.0, RED)),
            star().shadow(Shadow::new((0.0, 0.0), value, RED).spread(value)),
            star()
                .reshape(Aabb::new(0.0, 0.0, 9.0, 9.0))
                .shadow(Shadow::new((1.0, 1.0), value, RED).spread(value)),
            star()
                .reshape(Geometry::circle((value, 0.0), value))
                .stroke(pen(1.0).dashes([3.0], 0.0)),
            star().reshape(Geometry::polygon([
                (-value, -value),
                (value, value),
                (value, -value),
                (-value, value),
            ])),
            star().fill(Gradient::new_radial((0.0, 0.0), value as f32).with_stops([RED, BLUE])),
            star().transform(Affine::scale(value)).stroke(pen(1.0)),
            star().transform(Affine::scale_non_uniform(value, 1.0)).blur(1.0),
            star().transform(Affine::skew(value, 0.0)).blur(1.0),
        ];
        for (case, shape) in shapes.into_iter().enumerate() {
            let mut scene =
                scene_in(Group::new().clip(Geometry::circle((0.0, 0.0), 40.0 + value)), [shape]);
            scene
                .insert(
                    At::top(scene.root()),
                    9,
                    Shape::new(Aabb::new(40.0, 40.0, 48.0, 48.0)).fill(BLUE),
                )
                .unwrap();
            for mode in [CullMode::None, CullMode::Detail] {
                let picture = gpu.picture(&scene, &camera, &mut View::with_mode(mode));
                assert_eq!(
                    picture.unwrap_or_else(|error| panic!("{value} {case}: {error}")).at(44, 44),
                    [0, 0, 255, 255],
                    "{value} {case}"
                );
            }
        }
    }
}

#[test]
fn a_camera_that_is_not_valid_draws_nothing() {
    let (mut gpu, scene, camera) = (
        gpu(),
        scene_of([Shape::new(Aabb::new(-1e3, -1e3, 1e3, 1e3)).fill(RED)]),
        Camera::new([8, 8]),
    );
    for broken in [
        Camera { zoom: 0.0, ..camera },
        Camera { zoom: f64::NAN, ..camera },
        Camera { center: Point::new(1e300, 0.0), ..camera },
        Camera::new([0, 8]),
    ] {
        assert_eq!(
            total_alpha(&draw(&mut gpu, &scene, &broken, CullMode::Exact)),
            0.0,
            "{broken:?}"
        );
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        gpu.renderer
            .prepare_damage(&mut encoder, &scene, &broken, &mut View::new(), &mut |_, _| {})
            .unwrap();
    }
}

#[test]
fn a_kept_picture_larger_than_a_texture_is_refused() {
    let mut gpu = gpu();
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let refusal = gpu.renderer.prepare_damage(
        &mut encoder,
        &Scene::<()>::new(),
        &Camera::new([100_000, 8]),
        &mut View::new(),
        &mut |_, _| {},
    );
    assert!(matches!(refusal, Err(GpuError::TooLarge(100_000, _))));
}

#[test]
fn a_shape_that_cannot_be_meshed_is_reported_and_the_rest_is_drawn() {
    // Flattened a million times over and turned, it would take more chunks than a frame allows.
    let flattened = Affine::rotate(0.7) * Affine::new([1.0, 0.0, 1.0, 1e-9, 0.0, 0.0]);
    let shapes = [
        Shape::new(Aabb::new(-1e12, -1e12, 1e12, 1e12)).fill(RED).transform(flattened),
        Shape::new(Aabb::new(0.0, 0.0, 4.0, 4.0)).fill(BLUE),
    ];
    let (mut gpu, scene) = (gpu(), scene_of(shapes));
    assert_eq!(
        draw(&mut gpu, &scene, &Camera::new([48, 48]), CullMode::Exact).at(1, 1),
        [0, 0, 255, 255]
    );
    assert_eq!(
        gpu.stats().failed.iter().map(|&node| scene.key(node)).collect::<Vec<_>>(),
        [Some(&0)]
    );
}

#[test]
fn a_renderer_outlives_the_panic_of_a_painter() {
    struct Faulty;
    impl cull2d::scene::Painter for Faulty {
        fn paint(&self, _: Affine, _: [u32; 2], _: &mut [u8]) {
            std::panic::resume_unwind(Box::new(()));
        }
    }
    let mut scene = Recipe::new(Kind::Scatter, 300).build();
    let (mut used, camera) = (gpu(), Camera::fit(scene.bounds(), [200, 120]));
    let leaf = Custom::new(scene.bounds()).painted_by(Arc::new(Faulty));
    let leaf = scene.insert(At::top(scene.root()), 0, leaf).unwrap();
    let frame = AssertUnwindSafe(|| draw(&mut used, &scene, &camera, CullMode::Exact));
    assert!(std::panic::catch_unwind(frame).is_err());
    scene.remove(leaf).unwrap();
    let expected = draw(&mut gpu(), &scene, &camera, CullMode::Exact);
    // A renderer may move to another thread, or be shared with one.
    let _: &(dyn Send + Sync) = &used.renderer;
    assert_same(&draw(&mut used, &scene, &camera, CullMode::Exact), &expected, "after a panic");
}
