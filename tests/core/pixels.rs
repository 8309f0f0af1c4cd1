//! Culls and damage never cost a pixel, in a host that paints its own leaves.

use cull2d::kurbo::Affine;
use cull2d::{Aabb, At, Camera, CullMode, Custom, Error, Group, Scene, Step, View};

use crate::painter::{Picture, paint, pixels};
use crate::support::dice::for_seeds;
use crate::support::model::Model;
use crate::support::sight::camera;

#[track_caller]
fn assert_same(ours: &Picture, expected: &Picture, camera: &Camera) {
    let wrong: Vec<_> =
        pixels(camera.viewport()).filter(|&pixel| ours.at(pixel) != expected.at(pixel)).collect();
    assert!(
        wrong.is_empty(),
        "{} pixels differ, in {:?}: {:?} for {:?}",
        wrong.len(),
        Aabb::of_points(wrong.clone()),
        ours.at(wrong[0]),
        expected.at(wrong[0])
    );
}

#[test]
fn no_exact_cull_changes_a_pixel() {
    let mut occluded = 0;
    for_seeds(80, |dice| {
        let mut model = Model::new(true);
        let mut views = [CullMode::None, CullMode::Viewport, CullMode::Exact].map(View::with_mode);
        for _ in 0..3 {
            (0..15).for_each(|_| model.edit(dice));
            let camera = camera(dice);
            let [whole, in_view, unhidden] =
                views.each_mut().map(|view| model.scene.cull(&camera, view));
            occluded += unhidden.stats().occlusion;
            let expected = paint(whole);
            assert_same(&paint(in_view), &expected, &camera);
            assert_same(&paint(unhidden), &expected, &camera);
        }
    });
    assert!(occluded > 200, "{occluded}");
}

#[test]
fn redrawing_the_damage_gives_the_whole_new_picture() {
    let mut partial = 0;
    for_seeds(40, |dice| {
        let (mut model, camera) = (Model::new(true), camera(dice));
        let (mut view, mut fresh) = (View::new(), View::with_mode(CullMode::Viewport));
        (0..20).for_each(|_| model.edit(dice));
        assert_eq!(model.scene.damage(&camera, &mut view), [camera.viewport()]);
        let mut kept = paint(model.scene.cull(&camera, &mut view));
        for _ in 0..25 {
            (0..dice.one_of(&[1, 1, 3])).for_each(|_| model.edit(dice));
            for area in model.scene.damage(&camera, &mut view).to_vec() {
                let redrawn = paint(model.scene.cull_area(&camera, area, &mut view));
                kept.update(area, |pixel, _| redrawn.at(pixel));
                partial += u32::from(area != camera.viewport());
            }
            assert_same(&kept, &paint(model.scene.cull(&camera, &mut fresh)), &camera);
        }
    });
    assert!(partial > 50, "{partial}");
}

fn opaque(x0: f64, x1: f64) -> Custom {
    let bounds = Aabb::new(x0, 0.0, x1, 200.0);
    Custom::new(bounds).opaque(bounds)
}

#[test]
fn two_leaves_hide_a_third_together_unless_their_seam_is_soft() -> Result<(), Error> {
    for (seam, hidden) in [(100.0, 1), (100.5, 0)] {
        let mut scene = Scene::new();
        let leaves = [
            Custom::new(Aabb::new(50.0, 50.0, 150.0, 150.0)),
            opaque(0.0, seam),
            opaque(seam, 200.0),
        ];
        scene.extend(At::top(scene.root()), leaves.map(|leaf| ((), leaf)))?;
        assert_eq!(
            scene.cull(&Camera::new([200, 200]), &mut View::new()).stats().occlusion,
            hidden
        );
    }
    Ok(())
}

#[test]
fn a_far_move_damages_its_two_ends_and_many_edits_damage_all() -> Result<(), Error> {
    let (mut scene, camera, mut view) = (Scene::new(), Camera::new([800, 600]), View::new());
    let leaf =
        scene.insert(At::top(scene.root()), (), Custom::new(Aabb::new(10.0, 10.0, 20.0, 20.0)))?;
    scene.damage(&camera, &mut view);
    scene.set_transform(leaf, Affine::translate((700.0, 500.0)))?;
    assert!(scene.damage(&camera, &mut view).iter().map(|area| area.area()).eq([144.0; 2]));
    (0..2000).try_for_each(|_| scene.mark_repainted(leaf))?;
    assert_eq!(scene.damage(&camera, &mut view), [camera.viewport()]);
    Ok(())
}

#[test]
fn the_revision_of_a_layer_follows_its_content_and_not_its_place() -> Result<(), Error> {
    let (mut scene, mut view) = (Scene::new(), View::new());
    let layer = scene.insert(At::top(scene.root()), (), Group::new().isolate())?;
    let leaf = scene.insert(At::top(layer), (), opaque(0.0, 9.0))?;
    let mut revision =
        |scene: &Scene| match scene.cull(&Camera::new([99, 99]), &mut view).steps().next() {
            Some(Step::Push(layer)) => layer.revision,
            step => panic!("{step:?}"),
        };
    let first = revision(&scene);
    scene.set_transform(layer, Affine::translate((5.0, 5.0)))?;
    assert_eq!(revision(&scene), first);
    scene.mark_repainted(leaf)?;
    assert_ne!(revision(&scene), first);
    Ok(())
}
