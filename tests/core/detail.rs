//! Stand-ins keep the count, ink and order of the leaves that they replace.

use cull2d::cull::Cluster;
use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::peniko::Color;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, DrawList, Error, Geometry, Group, Instance, NodeId,
    Options, Scene, Shape, Step, Stroke, View,
};

use crate::support::dice::for_seeds;
use crate::support::sight::assert_well_formed;

const SIDE: f64 = 0.5;

/// A dot of one of the three primary colours, in a cell of its own on a grid 64 wide.
fn dot(cell: usize, channel: usize) -> Custom {
    let mut color = [0.0, 0.0, 0.0, 1.0];
    color[channel] = 1.0;
    Custom::new(Aabb::from_xywh((cell % 64) as f64, (cell / 64) as f64, SIDE, SIDE))
        .stand_in(Color::new(color))
}

fn stand_ins<K>(step: &Step<'_, K>) -> Vec<Cluster> {
    match step {
        Step::StandIns(clusters) => clusters.to_vec(),
        Step::Leaf(leaf) => leaf.stand_in().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// How many leaves the stand-ins are for, and their ink in scene units.
fn totals<K>(list: DrawList<'_, K>) -> (u64, [f64; 3]) {
    let clusters: Vec<_> = list.steps().flat_map(|step| stand_ins(&step)).collect();
    let ink = |channel: usize| {
        clusters.iter().map(|cluster| f64::from(cluster.ink[channel])).sum::<f64>()
            / list.camera().zoom.powi(2)
    };
    (clusters.iter().map(|cluster| u64::from(cluster.count)).sum(), [0, 1, 2].map(ink))
}

fn far_camera(zoom: f64, rotation: f64) -> Camera {
    Camera { center: Point::new(32.0, 32.0), zoom, rotation, size: [400, 400] }
}

#[test]
fn stand_ins_keep_the_count_and_ink_through_edits() {
    for_seeds(25, |dice| {
        let (mut scene, mut view) = (Scene::new(), View::with_mode(CullMode::Detail));
        let inner = scene.insert(At::top(scene.root()), (), Group::new()).unwrap();
        let groups = [scene.root(), inner];
        // Each cell's dot, with its channel if it is shown.
        let mut cells: Vec<Option<(NodeId, usize, Options)>> = vec![None; 64 * 64];
        for round in 0..25 {
            for _ in 0..if round == 0 { 2500 } else { dice.one_of(&[1, 1, 30]) } {
                let (cell, channel, at) = (
                    dice.below(cells.len()),
                    dice.below(3),
                    dice.one_of(&[At::top, At::bottom])(dice.one_of(&groups)),
                );
                let plain = Options::DEFAULT;
                let options = dice.one_of(&[
                    plain,
                    plain.with_hidden(true),
                    plain.with_categories(2),
                    plain.with_zoom(0.0, 0.2),
                ]);
                cells[cell] = match (cells[cell], dice.below(4)) {
                    (None, _) => {
                        Some((scene.insert(at, (), dot(cell, channel)).unwrap(), channel, plain))
                    }
                    (Some((node, ..)), 0) => scene.remove(node).map(|()| None).unwrap(),
                    (Some((node, _, old)), 1) => scene
                        .replace(node, dot(cell, channel))
                        .map(|()| Some((node, channel, old)))
                        .unwrap(),
                    (Some((node, old, _)), 2) => scene
                        .set_options(node, options)
                        .map(|()| Some((node, old, options)))
                        .unwrap(),
                    (Some(same), _) => scene.move_to(same.0, at).map(|()| Some(same)).unwrap(),
                };
            }
            let camera = far_camera(dice.magnitude(0.01, 3.0), dice.range(0.0, 1.0));
            view.categories = if round < 20 { 1 } else { 3 };
            let mut expected = [0_u32; 3];
            for (_, channel, options) in cells.iter().flatten() {
                expected[*channel] += u32::from(
                    !options.hidden
                        && options.categories & view.categories != 0
                        && options.zoom.contains(camera.zoom),
                );
            }
            let list = scene.cull(&camera, &mut view);
            assert_well_formed(list);
            let (count, ink) = totals(list);
            assert_eq!(count, u64::from(expected.iter().sum::<u32>()));
            assert_eq!(
                ink.map(|ink| (ink / (SIDE * SIDE)).round() as u32),
                expected,
                "round {round}"
            );
        }
    });
}

#[test]
fn stand_ins_keep_their_side_of_a_larger_leaf_that_they_overlap() {
    for_seeds(40, |dice| {
        // Dots under the sheet are red, and those over it are green.
        let (mut scene, mut view) = (Scene::new(), View::with_mode(CullMode::Detail));
        let (top, sheet_area) = (
            At::top(scene.root()),
            Aabb::around(Point::new(32.0, 32.0), Vec2::splat(dice.range(8.0, 40.0))),
        );
        let sheet = scene.insert(top, (), Custom::new(sheet_area)).unwrap();
        let share_under = dice.one_of(&[0.02, 0.5, 0.98]);
        let mut dots: Vec<_> =
            (0..64 * 64).map(|cell| (scene.insert(top, (), dot(cell, 1)).unwrap(), 1)).collect();
        for edits in [4000, 3, 3] {
            for _ in 0..edits {
                let (cell, channel) =
                    (dice.below(dots.len()), usize::from(!dice.chance(share_under)));
                scene.replace(dots[cell].0, dot(cell, channel)).unwrap();
                scene.move_to(dots[cell].0, [At::below(sheet), top][channel]).unwrap();
                dots[cell].1 = channel;
            }
            let camera = far_camera(dice.magnitude(0.2, 3.0), 0.0);
            let list = scene.cull(&camera, &mut view);
            assert_eq!(totals(list).0, 64 * 64);
            let mut wrong_channel = 1;
            for step in list {
                if matches!(&step, Step::Leaf(leaf) if leaf.node() == sheet) {
                    wrong_channel = 0;
                }
                let overlaps = |cluster: &&Cluster| {
                    cluster.bounds().intersects(sheet_area.transform(camera.transform()))
                };
                assert!(
                    stand_ins(&step)
                        .iter()
                        .filter(overlaps)
                        .all(|cluster| cluster.ink[wrong_channel] == 0.0)
                );
            }
            assert_eq!(wrong_channel, 0);
        }
    });
}

#[test]
fn a_hundred_million_copies_cost_no_more_than_their_pixels() -> Result<(), Error> {
    let (mut scene, mut view) = (Scene::new(), View::with_mode(CullMode::Detail));
    let tile = scene.insert(At::aside(), (), Group::new())?;
    scene.extend(At::top(tile), (0..100).map(|cell| ((), dot(cell, 2))))?;
    scene.insert(At::top(scene.root()), (), Instance::of(tile).grid(1000, 1000, (64.0, 64.0)))?;
    let list = scene.cull(&Camera::fit(scene.bounds(), [100, 100]), &mut view);
    let (count, ink) = totals(list);
    assert_eq!((count, list.stats().detail), (100_000_000, 100_000_000));
    assert!((ink[2] / (1e8 * SIDE * SIDE) - 1.0).abs() < 1e-3);
    assert!(list.steps().map(|step| stand_ins(&step).len()).sum::<usize>() < 2 * 100 * 100);
    Ok(())
}

#[test]
fn the_stand_in_of_a_shape_has_about_its_painted_area() -> Result<(), Error> {
    let (circle, pi) = (Geometry::circle((0.0, 0.0), 10.0), std::f64::consts::PI);
    let triangle = Geometry::polygon([(0.0, 0.0), (20.0, 0.0), (3.0, 10.0)]);
    for (shape, area) in [
        (Shape::new(circle.clone()).fill(Color::WHITE), 100.0 * pi),
        (
            Shape::new(circle).stroke(Stroke::new(2.0, Color::WHITE).dashes([1.0, 1.0], 0.0)),
            20.0 * pi,
        ),
        (Shape::new(triangle).fill(Color::WHITE).transform(Affine::scale(2.0)), 400.0),
    ] {
        let mut scene = Scene::new();
        scene.insert(At::top(scene.root()), (), shape)?;
        let (_, ink) =
            totals(scene.cull(&far_camera(0.01, 0.0), &mut View::with_mode(CullMode::Detail)));
        assert!((ink[0] / area - 1.0).abs() < 0.02, "{} for {area}", ink[0]);
    }
    Ok(())
}

#[test]
fn a_tiny_leaf_with_a_loose_quick_box_leaves_its_place_only_as_a_stand_in() -> Result<(), Error> {
    let mut scene = Scene::new();
    let top = At::top(scene.root());
    scene.insert(top, 0, Custom::new(Aabb::new(0.0, 0.0, 9.0, 9.0)))?;
    // Its miter limit could take it far, though it has no join.
    let dash = Shape::new(Geometry::Line((40.0, 40.0).into(), (41.0, 40.0).into()));
    scene.insert(top, 1, dash.stroke(Stroke::new(1.0, Color::BLACK).miter_limit(10.0)))?;
    scene.extend(top, (0..60).map(|cell| (2, dot(64 * 500 + cell, 0))))?;
    let mut view = View::with_mode(CullMode::Detail);
    let list = scene.cull(&Camera::new([64, 64]), &mut view);
    let leaves: Vec<_> =
        list.leaves().map(|leaf| (*leaf.key(), leaf.stand_in().is_some())).collect();
    assert_eq!(leaves, [(1, true), (0, false)]);
    Ok(())
}
