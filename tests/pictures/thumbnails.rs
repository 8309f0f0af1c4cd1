//! Dense groups that are drawn from kept pictures, against the same groups drawn leaf by leaf.

use std::time::Duration;

use cull2d::cull::Verdict;
use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::{Headless, Pixels};
use cull2d::kurbo::Affine;
use cull2d::peniko::Mix;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, Group, Instance, NodeId, Options, Scene, Shape, Step,
    Stroke, View,
};

use crate::support::*;

fn view() -> View {
    let mut view = View::with_mode(CullMode::Detail);
    view.thumbnails = true;
    view
}

fn with_thumbnails(gpu: &mut Headless, scene: &Scene<u32>, camera: &Camera) -> Pixels {
    gpu.picture(scene, camera, &mut view()).unwrap()
}

/// A scene that is large by leaves that are out of view, with a group of 64 squares.
fn board(group: Group) -> (Scene<u32>, NodeId, Vec<NodeId>) {
    let mut scene = Scene::new();
    let top = At::top(scene.root());
    let dot = scene.insert(At::aside(), 0, Group::new()).unwrap();
    scene
        .insert(At::top(dot), 0, Shape::new(Aabb::from_xywh(1e6, 0.0, 1.0, 1.0)).fill(RED))
        .unwrap();
    scene.insert(top, 0, Instance::of(dot).grid(200, 200, (2.0, 2.0))).unwrap();
    let group = scene.insert(top, 0, group).unwrap();
    let square = |at: u32| {
        let (column, row) = (at % 8, at / 8);
        let bounds = Aabb::from_xywh(f64::from(column) * 4.0, f64::from(row) * 4.0, 4.0, 4.0);
        (at, Shape::new(bounds).fill(if (column / 2 + row / 2) % 2 == 0 { RED } else { BLUE }))
    };
    let squares = scene.extend(At::top(group), (0..64).map(square)).unwrap();
    (scene, group, squares)
}

fn camera() -> Camera {
    Camera { center: (16.0, 16.0).into(), ..Camera::new([64, 64]) }
}

#[test]
fn a_far_canvas_is_as_near_to_a_supersampled_picture_as_it_is_without_them() {
    let (mut gpu, scene) = (gpu(), Recipe::new(Kind::Canvas, 40_000).build());
    for (closeness, rotation) in [(1.0, 0.0), (3.3, 0.4)] {
        let fit = Camera::fit(scene.bounds(), [160, 90]);
        let camera = Camera { zoom: fit.zoom * closeness, rotation, ..fit };
        let large = Camera { zoom: camera.zoom * 8.0, size: [1280, 720], ..camera };
        let truth = shrink(&draw(&mut gpu, &scene, &large, CullMode::Viewport), 16);
        let error =
            |picture: Pixels| differences(&shrink(&picture, 2), &truth).map(f64::from).sum::<f64>();
        let direct = error(draw(&mut gpu, &scene, &camera, CullMode::Detail));
        let kept = error(with_thumbnails(&mut gpu, &scene, &camera));
        assert!(gpu.stats().thumbnails_taken > 0);
        assert!(kept <= 1.25 * direct, "{kept} against {direct}");
    }
}

#[test]
fn a_thumbnail_on_whole_pixels_is_the_groups_own_picture_with_its_clip_opacity_and_shadow() {
    let shadow = cull2d::Shadow::new((3.0, 3.0), 0.0, cull2d::peniko::Color::BLACK);
    for group in [
        Group::new(),
        Group::new().opacity(0.5).clip(Aabb::new(2.0, 2.0, 30.0, 20.0)),
        Group::new()
            .effect(cull2d::Effect::DropShadow(shadow))
            .transform(Affine::scale_non_uniform(-1.0, 1.0).then_translate((30.0, 0.0).into())),
    ] {
        let (mut gpu, (scene, ..)) = (gpu(), board(group));
        let kept = with_thumbnails(&mut gpu, &scene, &camera());
        assert_eq!(gpu.stats().thumbnails_taken, 1);
        assert_close(&kept, &draw(&mut gpu, &scene, &camera(), CullMode::Exact), 2, 0, "thumbnail");
    }
}

#[test]
fn a_picture_is_kept_while_the_group_moves_and_taken_anew_after_an_edit_in_it() {
    let (mut gpu, (mut scene, group, squares)) = (gpu(), board(Group::new()));
    let mut taken = |scene: &Scene<u32>| {
        let picture = with_thumbnails(&mut gpu, scene, &camera());
        let fresh = with_thumbnails(&mut crate::support::gpu(), scene, &camera());
        assert_same(&picture, &fresh, "kept thumbnail");
        gpu.stats().thumbnails_taken
    };
    assert_eq!([taken(&scene), taken(&scene)], [1, 0]);
    scene.set_transform(group, Affine::rotate(0.3).then_scale(0.8)).unwrap();
    assert_eq!(taken(&scene), 0);
    scene.update_shape(squares[0], |shape| shape.fill(BLUE)).unwrap();
    assert_eq!(taken(&scene), 1);
    scene.set_transform(squares[9], Affine::translate((-9.0, 0.0))).unwrap();
    assert_eq!(taken(&scene), 1);
    scene.update_group(group, |group| group.opacity(0.5)).unwrap();
    assert_eq!(taken(&scene), 1);
    scene.insert(At::top(scene.root()), 0, Instance::of(group).grid(2, 2, (-20.0, -20.0))).unwrap();
    assert_eq!(taken(&scene), 0);
}

#[test]
fn a_group_whose_look_depends_on_the_zoom_the_backdrop_or_the_host_is_not_a_thumbnail() {
    let square = Shape::new(Aabb::new(0.0, 0.0, 4.0, 4.0)).fill(RED);
    let items: [(cull2d::scene::Item, bool); 5] = [
        (square.clone().into(), true),
        (square.clone().stroke(Stroke::new(1.0, RED).in_pixels()).into(), false),
        ((square.clone(), Options::DEFAULT.with_zoom(0.5, 2.0)).into(), false),
        (Custom::new(square.geometry().bounds()).stand_in(RED).into(), false),
        (Group::new().blend(Mix::Multiply).into(), false),
    ];
    for (item, is_thumbnail) in items {
        let ((mut scene, group, squares), mut view) = (board(Group::new()), view());
        let added = scene.insert(At::top(group), 0, item).unwrap();
        // Only a group takes a child.
        let _ = scene.insert(At::top(added), 0, square.clone());
        let verdict = scene.explain(squares[5], &camera(), &mut view).unwrap();
        assert_eq!(verdict == Verdict::InThumbnail, is_thumbnail, "{:?}", scene.content(added));
    }
}

#[test]
fn a_host_sees_an_empty_layer_whose_camera_culls_the_group() {
    let ((scene, group, _), mut view) = (board(Group::new().transform(Affine::scale(0.7))), view());
    let list = scene.cull(&camera(), &mut view);
    let steps: Vec<_> = list.steps().collect();
    let [Step::Push(layer), Step::Pop] = &steps[..] else { panic!("{steps:?}") };
    assert_eq!((layer.node, list.stats().detail), (group, 64));

    let (own_camera, mut own_view) = (layer.thumbnail().unwrap(), View::new());
    let content = scene.cull_group(group, &own_camera, &mut own_view).unwrap();
    assert!(content.leaves().map(|leaf| *leaf.key()).eq(0..64));
    assert!(content.leaves().all(|leaf| leaf.transform() == own_camera.transform()));
    assert!(own_view.latest(&scene).is_none());
}

#[test]
fn with_no_time_and_no_room_the_picture_still_ends_up_final() {
    let scene = Recipe::new(Kind::Canvas, 32_000).build();
    let (mut hurried, camera) = (with_budget(0), Camera::fit(scene.bounds(), [200, 120]));
    hurried.renderer.budgets.meshing_time = Some(Duration::ZERO);
    let expected = with_thumbnails(&mut gpu(), &scene, &camera);
    let first = with_thumbnails(&mut hurried, &scene, &camera);
    assert!(!hurried.stats().is_final);
    // Those that wait show their colour.
    assert!((total_alpha(&first) / total_alpha(&expected) - 1.0).abs() < 0.1);
    let mut pictures = std::iter::repeat_with(|| {
        (with_thumbnails(&mut hurried, &scene, &camera), hurried.stats().is_final)
    })
    .take(100);
    assert_same(&pictures.find(|picture| picture.1).unwrap().0, &expected, "hurried thumbnails");
}

#[test]
fn groups_that_abut_show_no_seam() {
    let (mut gpu, (mut scene, group, _)) =
        (gpu(), board(Group::new().transform(Affine::scale(1.01))));
    let grid = Instance::of(group).grid(12, 12, (32.32, 32.32));
    scene.insert(At::top(scene.root()), 0, grid).unwrap();
    for (zoom, rotation) in [(0.13, 0.0), (0.55, 0.0), (0.7, 0.3), (0.99, 0.0), (1.3, 0.0)] {
        let camera = Camera { center: (190.3, 190.7).into(), zoom, rotation, size: [40, 40] };
        let picture = with_thumbnails(&mut gpu, &scene, &camera);
        let least = picture.data.iter().map(|pixel| pixel[3]).min().unwrap();
        assert!(least >= 250 && gpu.stats().image_bytes > 0, "{least} at {zoom}");
    }
}

#[test]
fn pages_that_edits_have_left_mostly_dead_are_given_up() {
    let (mut gpu, (mut scene, group, _)) = (with_budget(8 << 20), board(Group::new()));
    let (camera, top) = (Camera::new([400, 400]), At::top(scene.root()));
    scene.remove(group).unwrap();
    let dot = |at: u32| {
        (
            at,
            Shape::new(Aabb::from_xywh(
                f64::from(at % 50) * 6.0,
                f64::from(at / 50) * 6.0,
                1.0,
                1.0,
            ))
            .fill(RED),
        )
    };
    for _ in 0..6 {
        let group = scene.insert(top, 0, Group::new()).unwrap();
        let last = scene.extend(At::top(group), (0..2500).map(dot)).unwrap()[2499];
        for step in 1..=9 {
            scene.set_transform(last, Affine::translate((f64::from(step), 0.0))).unwrap();
            with_thumbnails(&mut gpu, &scene, &camera);
            assert!(
                gpu.stats().thumbnails_taken > 0 && gpu.stats().image_bytes <= 16 << 20,
                "{:?}",
                gpu.stats()
            );
        }
    }
}

#[test]
fn views_of_different_categories_keep_their_own_pictures_in_one_renderer() {
    let (mut gpu, (mut scene, _, squares)) = (gpu(), board(Group::new()));
    scene.set_options(squares[0], Options::DEFAULT.with_categories(2)).unwrap();
    let shots = [1, 3, 1, 3].map(|categories| {
        let mut view = view();
        view.categories = categories;
        let corner = gpu.picture(&scene, &camera(), &mut view).unwrap().at(17, 17)[3];
        (corner, gpu.stats().thumbnails_taken)
    });
    assert_eq!(shots, [(0, 1), (255, 1), (0, 0), (255, 0)]);
}
