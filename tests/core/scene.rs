//! Edits and culls against the plain model.

use std::collections::HashSet;

use cull2d::cull::Verdict;
use cull2d::kurbo::{Affine, Vec2};
use cull2d::peniko::Color;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, Error, Group, Instance, Options, Scene, Shape, Step,
    Stroke, View,
};

use crate::support::dice::{Dice, for_seeds};
use crate::support::model::{Kind, Model, ROOT};
use crate::support::sight::{self, camera};

fn edited(dice: &mut Dice<'_>, edits: usize) -> Model {
    let mut model = Model::new(dice.chance(0.5));
    (0..edits).for_each(|_| model.edit(dice));
    model
}

fn square(x: f64, y: f64) -> Custom {
    Custom::new(Aabb::from_xywh(x, y, 10.0, 10.0))
}

#[test]
fn every_edit_shows_in_the_next_cull() {
    for_seeds(60, |dice| sight::assert_edits_match_the_model(dice, 80));
}

#[test]
fn a_view_that_often_sees_all_of_a_large_group_lists_what_a_fresh_one_does() {
    for_seeds(4, |dice| {
        let (mut scene, mut view) = (Scene::new(), View::new());
        let (top, cover) = (At::top(scene.root()), Aabb::new(0.0, 0.0, 200.0, 200.0));
        let place = |at: u32| square(f64::from(at % 30) * 12.0, f64::from(at / 30) * 12.0);
        let leaves = scene.extend(top, (0..600).map(|at| (at, place(at)))).unwrap();
        scene.insert(top, 600, Custom::new(cover).opaque(cover)).unwrap();
        for _ in 0..60 {
            if dice.chance(0.2) {
                scene.move_to(dice.one_of(&leaves), top).unwrap();
            }
            view.mode = dice.one_of(&[CullMode::Viewport, CullMode::Exact]);
            let camera = Camera::new(dice.one_of(&[[400, 400], [400, 400], [90, 90]]));
            let mut fresh = View::with_mode(view.mode);
            assert!(
                scene.cull(&camera, &mut view).slots().eq(scene.cull(&camera, &mut fresh).slots())
            );
        }
    });
}

#[test]
fn views_on_several_threads_cull_one_scene() {
    for_seeds(5, |dice| {
        let model = &edited(dice, 80);
        std::thread::scope(|scope| {
            for seed in 0..4 {
                scope.spawn(move || {
                    let (mut dice, mut view) =
                        (Dice::new(&[], seed), View::with_mode(CullMode::Viewport));
                    (0..10).for_each(|_| model.assert_cull(&camera(&mut dice), &mut view));
                });
            }
        });
    });
}

#[test]
fn an_unordered_view_has_the_same_leaves() {
    for_seeds(300, |dice| {
        let (model, camera) = (edited(dice, 60), camera(dice));
        let [ordered, unordered] = [true, false].map(|ordered| {
            let mut view = View::with_mode(CullMode::Viewport);
            view.ordered = ordered;
            let mut slots: Vec<_> = model.scene.cull(&camera, &mut view).slots().collect();
            slots.sort_unstable();
            slots
        });
        assert_eq!(ordered, unordered);
    });
}

#[test]
fn transitions_turn_the_last_list_into_this_one() {
    for_seeds(20, |dice| {
        let (mut model, mut view, mut mounted) = (edited(dice, 30), View::new(), HashSet::new());
        for _ in 0..30 {
            model.edit(dice);
            let listed: HashSet<_> = model
                .scene
                .cull(&camera(dice), &mut view)
                .leaves()
                .map(|leaf| leaf.node())
                .collect();
            let transitions = view.transitions(&model.scene).unwrap();
            assert!(transitions.left.iter().all(|node| mounted.remove(node)));
            assert!(transitions.entered.iter().all(|&node| mounted.insert(node)));
            assert_eq!(mounted, listed);
        }
        model.scene.mark_repainted(model.scene.root()).unwrap();
        assert!(view.transitions(&model.scene).is_none());
    });
}

#[test]
fn an_explanation_agrees_with_the_list() {
    for_seeds(60, |dice| {
        let (model, camera) = (edited(dice, 50), camera(dice));
        let mut view = View::with_mode(dice.one_of(&[CullMode::Viewport, CullMode::Exact]));
        let list = model.scene.cull(&camera, &mut view);
        let listed: HashSet<_> = list
            .steps()
            .filter_map(|step| if let Step::Leaf(leaf) = step { Some(leaf.node()) } else { None })
            .collect();
        let placed = model.subtree(ROOT);
        for key in model
            .live()
            .filter(|&key| matches!(model.nodes[key].kind, Kind::Shape(_) | Kind::Custom(_)))
        {
            let node = &model.nodes[key];
            let verdict = model.scene.explain(node.id, &camera, &mut view).unwrap();
            assert_eq!(verdict == Verdict::Drawn, listed.contains(&node.id));
            assert_eq!(
                verdict == Verdict::NotPlaced,
                !listed.contains(&node.id) && !placed.contains(&key)
            );
            assert!(verdict != Verdict::Occluded || view.mode == CullMode::Exact);
        }
    });
}

#[test]
fn each_reason_for_a_cull_is_named() -> Result<(), Error> {
    let (mut scene, camera, mut view) = (Scene::new(), Camera::new([200, 200]), View::new());
    let top = At::top(scene.root());
    let frame = scene.insert(top, None, Group::new().clip(Aabb::new(0.0, 0.0, 20.0, 20.0)))?;
    let cover = Aabb::new(100.0, 100.0, 200.0, 200.0);
    let bar = Custom::new(Aabb::new(-60.0, -1.0, 60.0, 1.0))
        .transform(Affine::rotate(-0.785).then_translate((-20.0, -20.0).into()));
    let nodes = [
        scene.insert(At::top(frame), Some(Verdict::Drawn), square(5.0, 5.0))?,
        scene.insert(At::top(frame), Some(Verdict::Clipped), square(50.0, 50.0))?,
        scene.insert(top, Some(Verdict::OutsideView), square(300.0, 0.0))?,
        scene.insert(top, Some(Verdict::OrientedBoxOutside), bar)?,
        scene.insert(top, Some(Verdict::NoInk), Custom::new(Aabb::EMPTY))?,
        scene.insert(
            top,
            Some(Verdict::Hidden),
            (square(0.0, 0.0), Options::DEFAULT.with_hidden(true)),
        )?,
        scene.insert(
            top,
            Some(Verdict::Filtered),
            (square(0.0, 0.0), Options::DEFAULT.with_categories(2)),
        )?,
        scene.insert(At::aside(), Some(Verdict::NotPlaced), square(0.0, 0.0))?,
        scene.insert(top, Some(Verdict::Occluded), square(150.0, 150.0))?,
        scene.insert(top, Some(Verdict::Drawn), Custom::new(cover).opaque(cover))?,
    ];
    // The view's latest list is of other categories, and must not be taken for the answer.
    scene.cull(&camera, &mut view);
    view.categories = 1;
    for node in nodes {
        assert_eq!(&Some(scene.explain(node, &camera, &mut view)?), scene.key(node).unwrap());
    }
    let stats = scene.cull(&camera, &mut view).stats();
    assert_eq!(
        [stats.viewport, stats.oriented, stats.clip, stats.occlusion, stats.drawn],
        [4, 1, 1, 1, 2]
    );
    Ok(())
}

#[test]
fn a_close_up_drops_a_frame_around_the_view_unless_the_host_paints_past_it() -> Result<(), Error> {
    let (mut scene, camera, mut view) = (Scene::new(), Camera::new([200, 100]), View::new());
    let frame = Shape::new(camera.viewport().expand(20.0)).stroke(Stroke::new(8.0, Color::BLACK));
    let node = scene.insert(At::top(scene.root()), (), frame)?;
    assert_eq!(scene.explain(node, &camera, &mut view)?, Verdict::OutlineOutside);
    let at_its_edge = Camera { center: camera.center + Vec2::new(16.5, 0.0), ..camera };
    assert_eq!(scene.explain(node, &at_its_edge, &mut view)?, Verdict::Drawn);
    let plain = Options::DEFAULT;
    for options in
        [plain.with_margin(30.0), plain.with_pixel_margin(30.0), plain.with_never_cull(true)]
    {
        scene.set_options(node, options)?;
        assert_eq!(scene.explain(node, &camera, &mut view)?, Verdict::Drawn);
    }
    Ok(())
}

#[test]
fn the_margins_of_a_group_and_its_never_being_culled_hold_for_all_below_it() -> Result<(), Error> {
    let plain = Options::DEFAULT;
    let cases = [
        (plain, 0),
        (plain.with_margin(20.0), 1),
        (plain.with_pixel_margin(40.0), 1),
        (plain.with_never_cull(true), 2),
    ];
    for (options, kept) in cases {
        for (inner, rotation) in [(Group::new(), 0.0), (Group::new().opacity(0.5), 0.01)] {
            let (mut scene, mut view) = (Scene::new(), View::new());
            let camera =
                Camera { zoom: 2.0, rotation, center: (50.0, 25.0).into(), size: [200, 100] };
            let source = scene.insert(At::aside(), (), inner.clone())?;
            let outer = scene.insert(At::top(scene.root()), (), Group::new())?;
            let inner = scene.insert(At::top(outer), (), inner)?;
            scene.insert(At::top(outer), (), Instance::of(source))?;
            // One is 30 pixels past the view's edge, and one far off.
            let leaves = || [square(115.0, 20.0), square(900.0, 20.0)].map(|leaf| ((), leaf));
            scene.extend(At::top(source), leaves())?;
            let near = scene.extend(At::top(inner), leaves())?[0];
            scene.set_options(outer, options)?;
            let list = scene.cull(&camera, &mut view);
            assert_eq!(list.stats().drawn, 2 * kept, "{options:?}");
            assert!(list.leaves().all(|leaf| leaf.bounds().intersects(leaf.window())));
            assert_eq!(scene.explain(near, &camera, &mut view)? == Verdict::Drawn, kept > 0);
        }
    }
    Ok(())
}

#[test]
fn handles_and_forks_of_another_scene_are_refused() -> Result<(), Error> {
    let (mut scene, mut other) = (Scene::new(), Scene::new());
    scene.insert(At::top(scene.root()), (), square(0.0, 0.0))?;
    let foreign = other.insert(At::top(other.root()), (), square(0.0, 0.0))?;
    assert_eq!(scene.remove(foreign), Err(Error::StaleHandle));
    let (error, returned) = scene.attach(At::top(scene.root()), (), other).unwrap_err();
    assert!(matches!(error, Error::Invalid(_)) && returned.contains(foreign));
    assert_eq!(scene.leaf_count(), 1);
    Ok(())
}

#[test]
fn a_fork_of_a_large_scene_is_small_and_keeps_its_handles_wherever_its_slots_lie()
-> Result<(), Error> {
    let leaves = |count: u32| (0..count).map(|key| (key, square(key.into(), 0.0)));
    let mut scene = Scene::new();
    let (top, mut freed) = (At::top(scene.root()), scene.fork());
    freed.extend(At::top(freed.root()), leaves(600))?;
    let old = scene.extend(top, leaves(140_000))?;
    drop(freed);
    // It gets the first slots and the last.
    let (mut fork, mut alone) = (scene.fork(), Scene::new());
    let new = fork.extend(At::top(fork.root()), leaves(1000))?;
    alone.extend(At::top(alone.root()), leaves(1000))?;
    assert!(new[0].slot() < old[1000].slot() && old[139_999].slot() < new[999].slot());
    assert!(fork.bytes() < alone.bytes() + 4096);
    assert!(!fork.contains(old[70_000]) && !scene.contains(new[999]));
    scene.attach(top, 0, fork).map_err(|refusal| refusal.0)?;
    for ids in [old, new] {
        assert!(ids.iter().zip(0..).all(|(&id, key)| scene.key(id) == Some(&key)));
    }
    Ok(())
}

#[test]
fn a_scene_that_churns_does_not_grow() -> Result<(), Error> {
    let mut scene = Scene::new();
    let mut sizes = Vec::new();
    for _ in 0..20 {
        let mut tile = scene.fork();
        tile.extend(At::top(tile.root()), (0..1000).map(|at| ((), square(at.into(), 0.0))))?;
        let tile = scene.attach(At::top(scene.root()), (), tile).map_err(|refusal| refusal.0)?;
        sizes.push(scene.bytes());
        scene.remove(tile)?;
    }
    assert!(sizes[19] <= sizes[1], "{sizes:?}");
    Ok(())
}

#[test]
fn a_leaf_keeps_its_place_at_a_deep_zoom_far_from_the_origin() -> Result<(), Error> {
    let (mut scene, far) = (Scene::new(), 1e9);
    let leaves = (0..1000)
        .map(|at| (at, Custom::new(Aabb::from_xywh(far + f64::from(at) * 1e-3, far, 5e-4, 5e-4))));
    scene.extend(At::top(scene.root()), leaves)?;
    scene.insert(At::top(scene.root()), -1, square(0.0, 0.0))?;
    let camera =
        Camera { center: (far + 0.50025, far).into(), zoom: 1e6, ..Camera::new([800, 600]) };
    assert!(scene.cull(&camera, &mut View::new()).leaves().map(|leaf| *leaf.key()).eq([500]));
    Ok(())
}
