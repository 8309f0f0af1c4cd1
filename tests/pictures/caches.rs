//! A renderer that has drawn other frames draws the next as a fresh one does.

use cull2d::generate::{Kind, Recipe};
use cull2d::kurbo::{Affine, Vec2};
use cull2d::peniko::{Color, Gradient};
use cull2d::{Aabb, At, Camera, CullMode, Geometry, Group, NodeId, Scene, Shadow, Shape};

use crate::support::*;

fn square(nth: u32, color: Color) -> Shape {
    let [x, y] = [nth % 20, nth / 20].map(|cell| f64::from(cell) * 6.0);
    Shape::new(Aabb::from_xywh(x, y, 5.0, 5.0)).fill(color)
}

#[test]
fn each_kind_of_edit_shows_however_many_others_follow_it() {
    let edits: [fn(&mut Scene<u32>, NodeId); 5] = [
        |scene, node| scene.replace(node, square(3, BLUE)).unwrap(),
        |scene, node| scene.set_transform(node, Affine::translate((2.0, 3.0))).unwrap(),
        |scene, node| {
            let shadow = Shadow::new((2.0, 2.0), 1.0, BLUE);
            scene.update_shape(node, |shape| shape.shadow(shadow)).unwrap()
        },
        |scene, node| {
            scene.remove(node).unwrap();
            let heir = scene.insert(At::top(scene.root()), 0, square(41, BLUE)).unwrap();
            assert_eq!(heir.slot(), node.slot());
        },
        |scene, _| *scene = scene_of((0..100).map(|nth| square(nth, BLUE))),
    ];
    let (mut warm, camera) = (gpu(), Camera::new([120, 30]));
    for (nth, edit) in edits.iter().enumerate() {
        for others in [0, 100, 5000] {
            let mut scene = scene_of((0..100).map(|nth| square(nth, RED)));
            let before = draw(&mut warm, &scene, &camera, CullMode::Exact);
            let node = scene.children(scene.root()).unwrap().nth(50).unwrap();
            edit(&mut scene, node);
            let first = scene.children(scene.root()).unwrap().next().unwrap();
            (0..others).for_each(|_| scene.mark_repainted(first).unwrap());
            let expected = draw(&mut gpu(), &scene, &camera, CullMode::Exact);
            assert_ne!(before, expected);
            let case = format!("edit {nth} and {others} more");
            assert_same(&draw(&mut warm, &scene, &camera, CullMode::Exact), &expected, &case);
        }
    }
}

#[test]
fn frames_at_other_zooms_and_in_other_modes_leave_no_trace() {
    let scene = Recipe::new(Kind::Canvas, 1000).build();
    let (mut warm, fit) = (gpu(), Camera::fit(scene.bounds(), [160, 100]));
    for zoom in [1.0, 2.0, 4.0, 1.0, 0.5, 4.0] {
        for mode in [CullMode::Detail, CullMode::Exact, CullMode::Detail] {
            let camera = Camera { zoom: fit.zoom * zoom, ..fit };
            let expected = draw(&mut gpu(), &scene, &camera, mode);
            let case = format!("zoom {zoom} under {mode:?}");
            assert_same(&draw(&mut warm, &scene, &camera, mode), &expected, &case);
        }
    }
}

#[test]
fn meshes_keep_their_places_and_share_one_call_as_their_page_grows() {
    let (mut scene, mut warm) = (Scene::new(), gpu());
    let mut camera = Camera { zoom: 0.5, ..Camera::new([64, 1000]) };
    camera.center += Vec2::new(30.0, 500.0);
    let mut sizes = Vec::new();
    for count in [100, 1000, 5000] {
        let added = (scene.leaf_count() as u32..count).map(|nth| (nth, square(nth, RED)));
        scene.extend(At::top(scene.root()), added).unwrap();
        let expected = draw(&mut gpu(), &scene, &camera, CullMode::None);
        assert_same(&draw(&mut warm, &scene, &camera, CullMode::None), &expected, "growth");
        assert_eq!((warm.stats().draw_calls, warm.stats().triangles), (1, 2 * u64::from(count)));
        sizes.push(warm.stats().mesh_bytes);
    }
    assert!(sizes[2] > 2 * sizes[0], "{sizes:?}");
}

#[test]
fn meshes_that_were_made_out_of_order_are_drawn_in_order_by_few_calls() {
    let (mut scene, camera) = (Scene::new(), Camera::new([130, 130]));
    let layer = scene.insert(At::top(scene.root()), 0, Group::new().opacity(0.7)).unwrap();
    let (mut rng, mut late) = (fastrand::Rng::with_seed(1), Vec::new());
    for (group, has_gradient) in [(layer, false), (scene.root(), true), (scene.root(), false)] {
        for nth in 0..600 {
            let color = Color::from_rgba8(rng.u8(..), rng.u8(..), rng.u8(..), 100);
            let disc = Shape::new(Geometry::circle((rng.f64() * 130.0, rng.f64() * 130.0), 6.0));
            let fade = Gradient::new_linear((0.0, 0.0), (130.0, 0.0))
                .with_stops([color, RED.with_alpha(0.2)]);
            let disc = if has_gradient { disc.fill(fade) } else { disc.fill(color) };
            let node = scene.insert(At::top(group), nth, disc).unwrap();
            late.extend((nth % 2 == 0).then_some(node));
        }
    }
    // One large page, and several small ones that lie mixed in the order.
    for (budget, most_calls) in [(512 << 20, 3), (4 << 20, 1800)] {
        let mut warm = gpu();
        warm.renderer.budgets.mesh_bytes = budget;
        for is_hidden in [true, false] {
            late.iter().for_each(|&node| scene.set_hidden(node, is_hidden).unwrap());
            let mut fresh = gpu();
            let expected = draw(&mut fresh, &scene, &camera, CullMode::Exact);
            assert_same(&draw(&mut warm, &scene, &camera, CullMode::Exact), &expected, "gathered");
            assert_eq!(warm.stats().triangles, fresh.stats().triangles);
            // One more shows the layer.
            assert!(warm.stats().draw_calls <= most_calls + 1, "{:?}", warm.stats());
        }
    }
}

/// So many leaves that work which grew as their square would stall it. Time is not asserted.
#[test]
fn a_second_frame_of_a_large_stretched_group_equals_the_first() {
    let stretch = Group::new().transform(Affine::scale_non_uniform(0.5, 0.001));
    let scene = scene_in(stretch, (0..300_000).map(|nth| square(nth, RED)));
    let (mut warm, camera) = (gpu(), Camera::new([60, 90]));
    let [first, second] = [(); 2].map(|()| draw(&mut warm, &scene, &camera, CullMode::Exact));
    assert_eq!((warm.stats().meshes_made, warm.stats().triangles), (0, 600_000));
    assert_same(&second, &first, "stretched");
}
