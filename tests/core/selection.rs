//! Picks against a search of signed distances.

use cull2d::kurbo::{Affine, Point, Shape as _, Vec2};
use cull2d::peniko::{Color, Fill};
use cull2d::scene::{Clip, ClipPart};
use cull2d::style::Units;
use cull2d::{
    Aabb, Align, At, Camera, Custom, Error, Geometry, Group, Instance, NodeId, Obb, Options, Path,
    Pick, Picker, Scene, Shadow, Shape, Stroke,
};

use crate::oracle::{Area, checkable_stroke, is_met, polygon};
use crate::support::dice::{Dice, for_seeds};
use crate::support::shapes;

/// Where paint and region come this close to just touching, either answer is right.
const DOUBT: f64 = 0.1;

/// What one leaf paints, in the scene's space.
struct Painted {
    node: NodeId,
    top: NodeId,
    fill: Area,
    is_filled: bool,
    stroke: Option<(Area, Align)>,
    /// The parts of each clip around it.
    clips: Vec<Vec<Area>>,
}

impl Painted {
    fn distance(&self, point: Point) -> f64 {
        let fill = self.fill.distance(point);
        let stroke = self.stroke.as_ref().map_or(f64::INFINITY, |(stroke, align)| match align {
            Align::Center => stroke.distance(point),
            Align::Inside => stroke.distance(point).max(fill),
            Align::Outside => stroke.distance(point).max(-fill),
        });
        let clips = self.clips.iter().map(|parts| {
            parts.iter().map(|part| part.distance(point)).fold(f64::INFINITY, f64::min)
        });
        clips.fold(if self.is_filled { fill.min(stroke) } else { stroke }, f64::max)
    }

    /// Whether some paint is inside the region, or with a `side` of -1, outside it.
    fn reaches(&self, region: &Area, side: f64) -> Option<bool> {
        let world = Aabb::new(-600.0, -600.0, 600.0, 600.0);
        is_met(world, DOUBT, |point| self.distance(point).max(side * region.distance(point)))
    }
}

fn rule(dice: &mut Dice<'_>) -> Fill {
    dice.one_of(&[Fill::NonZero, Fill::EvenOdd])
}

fn add_leaf(
    dice: &mut Dice<'_>,
    scene: &mut Scene<()>,
    group: NodeId,
    zoom: f64,
    is_custom: bool,
) -> Painted {
    let (placement, geometry) = (dice.transform(30.0, 1.5), shapes::ordinary_geometry(dice, 20.0));
    let geometry = if is_custom { Geometry::Rect(geometry.bounds()) } else { geometry };
    let mut shape = Shape::new(geometry.clone()).transform(placement).fill_rule(rule(dice));
    if !is_custom && dice.chance(0.7) {
        let width = dice.range(1.0, 8.0);
        shape = shape.stroke(checkable_stroke(dice, &geometry, width, 15.0));
    }
    if shape.pen().is_none() || dice.chance(0.3) {
        shape = shape.fill(Color::WHITE);
    }
    if dice.chance(0.2) {
        shape = shape.shadow(Shadow::new((20.0, 20.0), 3.0, Color::BLACK));
    }
    let custom = Custom::new(geometry.bounds()).transform(placement);
    let item: cull2d::scene::Item = if is_custom { custom.into() } else { shape.clone().into() };
    let node = scene.insert(At::top(group), (), item).unwrap();

    let (transform, outline) =
        (scene.parent_transform(node).unwrap() * placement, shapes::outline(&geometry));
    let stroke = shape.pen().map(|pen| match pen.units {
        Units::Local => {
            (Area::stroke(&outline, pen, shape.dashes(), 1.0).under(transform), pen.align)
        }
        Units::Pixels => {
            (Area::stroke(&(transform * &outline), pen, shape.dashes(), zoom.recip()), pen.align)
        }
    });
    let line: Vec<_> =
        std::iter::successors(Some(node), |&node| scene.parent(node).unwrap()).collect();
    let clips = line.iter().filter_map(|&group| {
        let cull2d::Content::Group(settings) = scene.content(group).unwrap() else { return None };
        let transform = scene.parent_transform(group).unwrap() * settings.transform;
        let area = |part: &ClipPart| {
            Area::fill(&shapes::outline(&part.geometry), part.rule)
                .under(transform * part.transform)
        };
        Some(settings.clip.as_ref()?.parts.iter().map(area).collect())
    });
    Painted {
        node,
        top: line[line.len() - 2],
        fill: Area::fill(&outline, shape.rule()).under(transform),
        is_filled: shape.fill_paint().is_some(),
        stroke,
        clips: clips.collect(),
    }
}

/// A few leaves in paint order, in nested groups of which some clip. Some drawings have only bounds.
fn drawing(dice: &mut Dice<'_>, zoom: f64) -> (Scene<()>, Vec<Painted>) {
    let mut scene = Scene::new();
    let (mut group, is_bounds_only) = (scene.root(), dice.chance(0.15));
    let leaves = (0..5).map(|_| {
        group = dice.one_of(&[group, scene.root()]);
        if dice.chance(0.5) {
            let mut settings = Group::new().transform(dice.transform(10.0, 1.2));
            let parts: Vec<_> = (0..dice.below(3))
                .map(|_| ClipPart {
                    geometry: shapes::ordinary_geometry(dice, 50.0),
                    rule: rule(dice),
                    transform: dice.transform(10.0, 1.2),
                })
                .collect();
            settings.clip = (!parts.is_empty()).then_some(Clip { parts });
            group = scene.insert(At::top(group), (), settings).unwrap();
        }
        let is_custom = is_bounds_only || dice.chance(0.1);
        add_leaf(dice, &mut scene, group, zoom, is_custom)
    });
    let leaves = leaves.collect();
    (scene, leaves)
}

fn polygon_area(corners: &[Point]) -> Area {
    Area::fill(&polygon(corners.iter().copied()), Fill::NonZero)
}

fn nodes<K>(scene: &Scene<K>, pick: &Pick) -> Vec<NodeId> {
    scene.pick(pick, &mut Picker::new()).iter().map(|hit| hit.node).collect()
}

#[test]
fn every_kind_of_pick_agrees_with_the_oracle() {
    let mut verdicts = [0; 3];
    for_seeds(250, |dice| {
        let camera = Camera { zoom: dice.magnitude(0.7, 2.0), ..Camera::new([9, 9]) };
        let (scene, leaves) = drawing(dice, camera.zoom);
        let kind = dice.below(4);
        let (pick, region) = match kind {
            0 => {
                let (point, tolerance) = (dice.point(40.0), dice.range(0.3, 12.0));
                (Pick::point(point).tolerance(tolerance), Area::disc(point, tolerance))
            }
            1 | 2 => {
                let turn = if kind == 1 { 0.0 } else { dice.range(0.0, 3.0) };
                let area = Obb::rotated(shapes::aabb(dice, 70.0).expand(15.0), turn);
                (Pick::marquee(area), polygon_area(&area.corners()))
            }
            _ => {
                let corners: Vec<_> = (0..9)
                    .map(|at| {
                        (Vec2::from_angle(f64::from(at) * 0.7 + dice.range(0.0, 1.0))
                            * dice.range(15.0, 110.0))
                        .to_point()
                    })
                    .collect();
                (Pick::lasso(corners.clone()), polygon_area(&corners))
            }
        };
        let contain = kind > 0 && dice.chance(0.5);
        let pick = pick.contain(contain).seen_by(&camera);
        let (mut picked, mut tops) =
            (nodes(&scene, &pick), nodes(&scene, &pick.clone().top_level(true)));
        assert_eq!(nodes(&scene, &pick.limit(1)), picked[..picked.len().min(1)]);
        if kind == 0 {
            picked.reverse();
            tops.reverse();
        }
        let in_order = || leaves.iter().filter(|leaf| picked.contains(&leaf.node));
        assert!(in_order().map(|leaf| leaf.node).eq(picked.iter().copied()));

        let mut expected_tops: Vec<_> = in_order().map(|leaf| leaf.top).collect();
        expected_tops.dedup();
        for leaf in &leaves {
            let touches = leaf.reaches(&region, 1.0);
            let sticks_out = if contain { leaf.reaches(&region, -1.0) } else { Some(false) };
            let expected = match (touches, sticks_out) {
                // A leaf that paints nothing, though its box does not show it, is picked by its box.
                (Some(false), _)
                    if leaf.clips.is_empty() && leaf.reaches(&region, -1.0) != Some(true) =>
                {
                    None
                }
                (Some(false), _) | (_, Some(true)) => Some(false),
                (Some(true), Some(false)) => Some(true),
                _ => None,
            };
            verdicts[expected.map_or(2, usize::from)] += 1;
            let is_picked = picked.contains(&leaf.node);
            assert!(
                expected.is_none_or(|expected| expected == is_picked),
                "kind {kind}, contain {contain}, picked {is_picked}: {:?}",
                scene.content(leaf.node)
            );
            if sticks_out == Some(true) || (sticks_out.is_none() && !tops.contains(&leaf.top)) {
                expected_tops.retain(|&top| top != leaf.top);
            }
        }
        assert_eq!(tops, expected_tops);
    });
    println!("missed, picked and in doubt: {verdicts:?}");
    assert!(verdicts[2] * 5 < verdicts[0] + verdicts[1]);
}

#[test]
fn a_point_with_no_tolerance_hits_just_the_paint() {
    for_seeds(150, |dice| {
        let (scene, leaves) = drawing(dice, 1.0);
        for _ in 0..20 {
            let point = dice.point(40.0);
            let picked = nodes(&scene, &Pick::point(point));
            for leaf in leaves.iter().filter(|leaf| leaf.distance(point).abs() > DOUBT) {
                assert_eq!(
                    picked.contains(&leaf.node),
                    leaf.distance(point) < 0.0,
                    "{point:?} {:?}",
                    scene.content(leaf.node)
                );
            }
        }
    });
}

fn square(x: f64, y: f64) -> Shape {
    Shape::new(Aabb::from_xywh(x, y, 10.0, 10.0)).fill(Color::BLACK)
}

#[test]
fn hidden_locked_and_filtered_nodes_are_skipped_with_all_below_them() -> Result<(), Error> {
    let (mut scene, plain) = (Scene::new(), Options::DEFAULT);
    let barred = [
        plain.with_hidden(true),
        plain.with_locked(true),
        plain.with_categories(2),
        plain.with_zoom(2.0, 4.0),
    ];
    for (key, options) in barred
        .map(|options| ("barred", options))
        .into_iter()
        .chain([("refused", plain), ("open", plain)])
    {
        let group = scene.insert(At::top(scene.root()), key, (Group::new(), options))?;
        scene.insert(At::top(group), "child", square(0.0, 0.0))?;
        scene.insert(At::top(scene.root()), key, (square(0.0, 0.0), options))?;
    }
    let (pick, mut picker) = (Pick::point((5.0, 5.0)).categories(1), Picker::new());
    let hits = scene.pick_where(&pick, &mut picker, |_, key| *key != "refused");
    assert!(hits.iter().map(|hit| scene.key(hit.node)).eq([Some(&"open"), Some(&"child")]));
    Ok(())
}

#[test]
fn a_host_test_narrows_a_leaf_and_is_asked_in_its_space() -> Result<(), Error> {
    let mut scene = Scene::new();
    let left_half = |points: &[Point]| points.iter().any(|point| point.x < 5.0);
    let leaf = Custom::new(Aabb::new(0.0, 0.0, 10.0, 10.0))
        .hit_test(left_half)
        .transform(Affine::scale(10.0));
    let leaf = scene.insert(At::top(scene.root()), (), leaf)?;
    assert_eq!(nodes(&scene, &Pick::point((45.0, 50.0))), [leaf]);
    assert_eq!(nodes(&scene, &Pick::point((55.0, 50.0))), []);
    assert_eq!(nodes(&scene, &Pick::point((55.0, 50.0)).tolerance(6.0)), [leaf]);
    assert_eq!(nodes(&scene, &Pick::marquee(Aabb::new(60.0, 0.0, 200.0, 50.0))), []);
    assert_eq!(
        nodes(&scene, &Pick::marquee(Aabb::new(-1.0, -1.0, 200.0, 200.0)).contain(true)),
        [leaf]
    );
    Ok(())
}

#[test]
fn a_hit_in_a_grid_names_its_copy() -> Result<(), Error> {
    let mut scene = Scene::new();
    let tile = scene.insert(At::aside(), (), Group::new())?;
    let leaf = scene.insert(At::top(tile), (), square(0.0, 0.0))?;
    let grid = scene.insert(
        At::top(scene.root()),
        (),
        Instance::of(tile).grid(100_000, 100_000, (20.0, 20.0)),
    )?;
    let mut picker = Picker::new();
    let [hit] = scene.pick(&Pick::point((1405.0, 65.0)), &mut picker) else { panic!("one hit") };
    assert_eq!((hit.node, hit.instances[0].node, hit.instances[0].cell), (leaf, grid, [70, 3]));
    assert_eq!(hit.parent_transform, Affine::translate((1400.0, 60.0)));
    assert_eq!(nodes(&scene, &Pick::marquee(Aabb::new(15.0, 15.0, 75.0, 55.0))).len(), 6);
    assert_eq!(nodes(&scene, &Pick::marquee(Aabb::EVERYTHING).top_level(true)), [grid]);
    Ok(())
}

#[test]
fn a_marquee_tests_only_the_leaves_that_its_edge_cuts() -> Result<(), Error> {
    let mut scene = Scene::new();
    scene.extend(
        At::top(scene.root()),
        (0..10_000).map(|at| ((), square(f64::from(at % 100) * 20.0, f64::from(at / 100) * 20.0))),
    )?;
    let (area, mut picker) = (Aabb::new(5.0, 5.0, 985.0, 985.0), Picker::new());
    for (pick, count) in [
        (Pick::marquee(area), 50 * 50),
        (Pick::lasso(area.corners().into_iter().rev()).contain(true), 48 * 48),
    ] {
        assert_eq!(scene.pick(&pick, &mut picker).len(), count);
        assert_eq!(picker.exact_tests(), 4 * 49);
    }
    Ok(())
}

#[test]
fn a_long_outside_stroke_is_contained_without_testing_every_pair_of_edges() {
    let rim = (0..100_000).map(|at| {
        (Vec2::from_angle(f64::from(at) * std::f64::consts::TAU / 1e5)
            * f64::from(100_000 + at % 2))
        .to_point()
    });
    let shape = Shape::new(Geometry::polygon(rim))
        .stroke(Stroke::new(2.0, Color::BLACK).align(Align::Outside));
    let is_inside = |reach: f64| {
        Picker::new()
            .test(&Pick::marquee(Aabb::new(-reach, -reach, reach, reach)).contain(true), &shape)
    };
    assert_eq!([100_002.0, 100_004.0].map(is_inside), [false, true]);
}

#[test]
fn a_marquee_of_everything_still_respects_a_small_clip() -> Result<(), Error> {
    let mut scene = Scene::new();
    let frame = scene.insert(
        At::top(scene.root()),
        (),
        Group::new().clip(Geometry::circle((0.0, 0.0), 100.0)),
    )?;
    let leaves = scene.extend(At::top(frame), [60.0, 80.0].map(|at| ((), square(at, at))))?;
    assert_eq!(nodes(&scene, &Pick::marquee(Aabb::EVERYTHING)), leaves[..1]);
    Ok(())
}

#[test]
fn the_gaps_of_a_filled_and_dashed_line_are_not_picked() {
    let line = Geometry::Line(Point::ZERO, Point::new(100.0, 100.0));
    let shape = Shape::new(line)
        .fill(Color::BLACK)
        .stroke(Stroke::new(2.0, Color::BLACK).dashes([10.0, 100.0], 0.0));
    let is_hit = |at: f64| Picker::new().test(&Pick::point((at, at)).tolerance(1.0), &shape);
    assert_eq!([is_hit(3.0), is_hit(40.0)], [true, false]);
}

#[test]
fn a_thin_curve_is_picked_far_from_the_origin() {
    let center = Point::new(1e9, -1e9);
    let ring = Path::new(cull2d::kurbo::Circle::new(center, 1.0).path_elements(1e-7));
    let shape = Shape::new(ring).stroke(Stroke::new(0.002, Color::BLACK));
    let camera = Camera { zoom: 1e4, ..Camera::new([9, 9]) };
    let is_hit = |radius: f64| {
        Picker::new()
            .test(&Pick::point(center + Vec2::from_angle(0.4) * radius).seen_by(&camera), &shape)
    };
    assert_eq!([0.9988, 0.9992, 1.0008, 1.0012].map(is_hit), [false, true, true, false]);
}
