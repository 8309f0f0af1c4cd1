//! Deep nesting and multiplying instances overflow no stack and hang nothing.

use cull2d::cull::Verdict;
use cull2d::kurbo::Affine;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, Error, Group, Instance, NodeId, Pick, Picker, Scene, View,
};

use crate::support::sight::assert_well_formed;

const SQUARE: Aabb = Aabb::new(10.0, 10.0, 20.0, 20.0);

/// Nests groups from the inside out, and returns the outermost group and the innermost leaf.
fn nest(
    scene: &mut Scene,
    depth: usize,
    group: &Group,
    has_leaves: bool,
) -> Result<[NodeId; 2], Error> {
    let leaf = scene.insert(At::aside(), (), Custom::new(SQUARE))?;
    let mut inner = leaf;
    for _ in 0..depth {
        let outer = scene.insert(At::aside(), (), group.clone())?;
        if has_leaves {
            scene.insert(At::top(outer), (), Custom::new(SQUARE.translate((50.0, 0.0).into())))?;
        }
        scene.move_to(inner, At::top(outer))?;
        inner = outer;
    }
    scene.move_to(inner, At::top(scene.root()))?;
    Ok([inner, leaf])
}

fn assert_every_walk_copes(depth: usize, group: &Group, has_leaves: bool) -> Result<(), Error> {
    let (mut scene, camera, mut picker) = (Scene::new(), Camera::new([100, 100]), Picker::new());
    let [top, leaf] = nest(&mut scene, depth, group, has_leaves)?;
    let leaves = 1 + depth as u64 * u64::from(has_leaves);
    let mut view = View::new();
    for mode in [CullMode::None, CullMode::Viewport, CullMode::Detail, CullMode::Exact] {
        view.mode = mode;
        let list = scene.cull(&camera, &mut view);
        assert_eq!((list.stats().drawn, list.stats().leaves), (leaves, leaves));
    }
    assert_eq!(scene.explain(leaf, &camera, &mut view)?, Verdict::Drawn);
    assert_eq!(scene.pick(&Pick::point((15.0, 15.0)), &mut picker).len(), 1);
    assert_eq!(scene.pick(&Pick::marquee(SQUARE.expand(99.0)), &mut picker).len() as u64, leaves);
    assert_eq!([scene.bounds().min, scene.stroke_bounds(top)?.min], [SQUARE.min; 2]);
    assert_eq!(scene.outline_points([top], 0.1)?.len() as u64, 4 * leaves);
    assert_eq!(scene.move_to(top, At::above(leaf)), Err(Error::Cycle));
    assert!(format!("{:?}", scene.index_boxes(SQUARE, 9)).len() < 9 && scene.bytes() > depth);

    scene.damage(&camera, &mut view);
    scene.set_transform(leaf, Affine::translate((500.0, 0.0)))?;
    assert!(scene.damage(&camera, &mut view).iter().any(|area| area.contains(SQUARE)));
    let list = scene.cull(&camera, &mut view);
    assert_eq!(list.stats().drawn, leaves - 1);
    assert_eq!(list.steps().next().is_some(), has_leaves);
    // The rest goes with the scene.
    let lower =
        std::iter::successors(Some(leaf), |&node| scene.parent(node).unwrap()).nth(depth / 2);
    scene.remove(lower.unwrap())
}

#[test]
fn groups_nest_a_hundred_thousand_deep() -> Result<(), Error> {
    for group in [Group::new(), Group::new().opacity(0.99)] {
        [false, true]
            .into_iter()
            .try_for_each(|has_leaves| assert_every_walk_copes(100_000, &group, has_leaves))?;
    }
    Ok(())
}

#[test]
fn clips_nest_a_hundred_thousand_deep() -> Result<(), Error> {
    let clip = Group::new().clip(SQUARE.expand(80.0));
    assert_every_walk_copes(100_000, &clip, false)?;
    assert_every_walk_copes(1000, &clip, true)
}

#[test]
fn clips_of_several_parts_nest_without_multiplying_the_work_of_a_pick() -> Result<(), Error> {
    let mut clip = cull2d::scene::Clip::from(Aabb::new(0.0, 0.0, 16.0, 30.0));
    clip.parts.push(clip.parts[0].clone());
    let mut scene = Scene::new();
    let [_, leaf] = nest(&mut scene, 20_000, &Group::new().clip(clip), false)?;
    let innermost = scene.parent(leaf)?.unwrap();
    let is_hit =
        |scene: &Scene| !scene.pick(&Pick::point((12.0, 12.0)), &mut Picker::new()).is_empty();
    assert!(is_hit(&scene));
    scene
        .update_group(innermost, |group| group.clip(cull2d::Geometry::circle((15.0, 15.0), 4.0)))?;
    assert!(!is_hit(&scene));
    Ok(())
}

#[test]
fn a_branch_is_right_as_it_grows_tall_and_shrinks_again() -> Result<(), Error> {
    let (mut scene, camera, mut view) = (Scene::new(), Camera::new([100, 100]), View::new());
    let mut groups = vec![scene.root()];
    for depth in 1..150 {
        groups.push(scene.insert(At::top(groups[depth - 1]), (), Group::new().isolate())?);
        scene.extend(
            At::top(groups[depth]),
            [SQUARE, SQUARE.translate((500.0, 0.0).into())].map(|bounds| ((), Custom::new(bounds))),
        )?;
        assert_eq!(
            (scene.cull(&camera, &mut view).stats().drawn, scene.leaf_count()),
            (depth as u64, 2 * depth as u64)
        );
    }
    for depth in (1..150).rev() {
        scene.remove(groups[depth])?;
        let list = scene.cull(&camera, &mut view);
        assert_eq!(
            (list.stats().drawn, list.stats().leaves),
            (depth as u64 - 1, 2 * (depth as u64 - 1))
        );
        assert_well_formed(list);
    }
    Ok(())
}

#[test]
fn instances_that_double_two_hundred_times_hang_nothing() -> Result<(), Error> {
    let mut scene = Scene::new();
    let mut group = scene.insert(At::aside(), (), Group::new())?;
    let leaf = scene.insert(At::top(group), (), Custom::new(SQUARE))?;
    for _ in 0..200 {
        let inner = std::mem::replace(&mut group, scene.insert(At::aside(), (), Group::new())?);
        scene.extend(At::top(group), [((), Instance::of(inner)); 2])?;
    }
    scene.move_to(group, At::top(scene.root()))?;
    scene.set_transform(leaf, Affine::scale(2.0))?;
    assert_eq!(scene.leaf_count(), u64::MAX);
    assert!(matches!(scene.stroke_bounds(group), Err(Error::Invalid(_))));
    let mut picker = Picker::new();
    assert_eq!(scene.pick(&Pick::point((30.0, 30.0)).limit(3), &mut picker).len(), 3);
    assert!(!picker.is_cut_short());
    assert!(
        scene.pick(&Pick::point((-30.0, 30.0)), &mut picker).is_empty() && picker.is_cut_short()
    );
    Ok(())
}
