//! Redrawing only what changed.

use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::{Headless, Pixels};
use cull2d::kurbo::Affine;
use cull2d::peniko::Color;
use cull2d::{Aabb, Camera, CullMode, Group, Scene, Shape, View};

use crate::random::Random;
use crate::support::*;

fn redraw(gpu: &mut Headless, scene: &Scene<u32>, camera: &Camera, view: &mut View) -> Pixels {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    gpu.renderer.prepare_damage(&mut encoder, scene, camera, view, &mut |_, _| {}).unwrap();
    gpu.record(&mut encoder, camera.size, Color::TRANSPARENT);
    gpu.queue.submit([encoder.finish()]);
    gpu.read().unwrap()
}

#[test]
fn a_damaged_redraw_equals_a_full_one_after_any_edit() {
    let (mut kept, mut full, mut partial_frames) = (gpu(), gpu(), 0);
    for seed in 0..cases(14) {
        let mut random = Random::filled(seed, 3);
        let (camera, mut view, mut watcher) =
            (Camera { size: [200, 160], ..random.camera() }, View::new(), View::new());
        for frame in 0..8 {
            let expected =
                redraw(&mut full, &random.scene, &camera, &mut View::with_mode(CullMode::None));
            assert_same(
                &redraw(&mut kept, &random.scene, &camera, &mut view),
                &expected,
                &format!("damage seed {seed} frame {frame}"),
            );
            let damaged: f64 =
                random.scene.damage(&camera, &mut watcher).iter().map(|rect| rect.area()).sum();
            partial_frames +=
                usize::from(damaged > 0.0 && damaged < camera.viewport().area() / 2.0);
            (0..=frame % 2).for_each(|_| random.edit());
        }
    }
    assert!(partial_frames > 10, "{partial_frames}");
}

#[test]
fn dragging_one_shape_redraws_only_those_near_it() {
    let mut scene = Recipe::new(Kind::Scatter, 2000).build();
    let (mut gpu, mut view, camera) = (gpu(), View::new(), Camera::fit(scene.bounds(), [640, 360]));
    redraw(&mut gpu, &scene, &camera, &mut view);
    let all = gpu.renderer.stats().triangles;
    let dragged = scene.children(scene.root()).unwrap().nth(1000).unwrap();
    scene.set_transform(dragged, Affine::translate((7.0, 3.0))).unwrap();
    let picture = redraw(&mut gpu, &scene, &camera, &mut view);
    assert!(gpu.renderer.stats().triangles * 50 < all);
    // A plain frame clips triangles at the view's edge, which can move a sample there.
    assert_close(&picture, &draw(&mut gpu, &scene, &camera, CullMode::Exact), 0, 20, "drag");
}

#[test]
fn a_shape_that_misses_a_clip_by_under_a_pixel_is_damaged_too() {
    let (inside, beside) = (Aabb::new(20.0, 2.0, 24.0, 6.0), Aabb::new(4.0, 20.0, 10.4, 28.0));
    let clip = Group::new().clip(Aabb::new(10.5, 0.0, 30.0, 30.0));
    // Hiding the one inside leaves the group with no ink, which hides the other's edge too.
    for hidden in 0..2 {
        let mut scene =
            scene_in(clip.clone(), [inside, beside].map(|rect| Shape::new(rect).fill(RED)));
        let (mut kept, mut view, camera) = (gpu(), View::new(), Camera::new([32, 32]));
        assert_ne!(redraw(&mut kept, &scene, &camera, &mut view).at(10, 24), [0; 4]);
        let group = scene.children(scene.root()).unwrap().next().unwrap();
        let leaf = scene.children(group).unwrap().nth(hidden).unwrap();
        scene.set_hidden(leaf, true).unwrap();
        let expected = redraw(&mut gpu(), &scene, &camera, &mut View::new());
        assert_same(&redraw(&mut kept, &scene, &camera, &mut view), &expected, "beside a clip");
    }
}
