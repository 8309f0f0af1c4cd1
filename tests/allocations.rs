//! Warm culls, picks and queries allocate nothing. This is a binary of its own, for its allocator.

mod counting;

use cull2d::index::{IndexView, Order, Query};
use cull2d::kurbo::{Affine, Point};
use cull2d::peniko::Color;
use cull2d::scene::MaskKind;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, Error, Geometry, Group, Index, Instance, Obb, Path, Pick,
    Picker, Scene, Shadow, Shape, Step, Stroke, View,
};

use counting::ALLOCATIONS;

/// How many times a run of `work` allocates, after three to warm it.
fn allocations_when_warm(mut work: impl FnMut()) -> u64 {
    (0..3).for_each(|_| work());
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

fn leaf(rng: &mut fastrand::Rng) -> cull2d::scene::Item {
    let (at, side) =
        (Point::new(rng.f64() * 2000.0, rng.f64() * 2000.0), 1.0 + 90.0 * rng.f64().powi(8));
    let (rect, pen) = (Aabb::from_xywh(at.x, at.y, side, side), Stroke::new(1.0, Color::BLACK));
    let star =
        cull2d::geom::Star { center: at, outer: side as f32, inner: 0.5, turn: 0.0, tips: 24 };
    match rng.u8(..40) {
        0 => Shape::new(star).stroke(pen.in_pixels()).into(),
        1 => Shape::new(star).stroke(pen).into(),
        2 => Shape::new(Path::polygon(star.vertices())).fill(Color::WHITE).into(),
        3 => Shape::new(rect)
            .fill(Color::WHITE)
            .shadow(Shadow::new((1.0, 1.0), 0.1, Color::BLACK))
            .into(),
        4..10 => Custom::new(rect).opaque(rect).stand_in(Color::WHITE).into(),
        10..20 => {
            Shape::new(rect).fill(Color::WHITE).transform(Affine::rotate_about(0.5, at)).into()
        }
        _ => Shape::new(Geometry::round_rect(rect, 2.0)).fill(Color::WHITE).stroke(pen).into(),
    }
}

/// Every kind of node, in groups large and small.
fn scene() -> Result<Scene, Error> {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
    let (top, tile) = (At::top(scene.root()), scene.insert(At::aside(), (), Group::new())?);
    let plain = Group::new();
    let mut groups = vec![(tile, 20), (scene.root(), 3000)];
    for (group, count) in [
        (plain.clone().sort_children(), 600),
        (plain.clone().clip(Geometry::circle((1000.0, 1000.0), 700.0)), 100),
        (plain.clone().blur(2.0).backdrop(4.0), 20),
        (plain.mask(tile, MaskKind::Alpha), 100),
    ] {
        groups.push((scene.insert(top, (), group)?, count));
    }
    for (group, count) in groups {
        scene.extend(At::top(group), (0..count).map(|_| ((), leaf(&mut rng))))?;
    }
    scene.insert(top, (), Instance::of(tile).grid(3, 3, (500.0, 500.0)))?;
    Ok(scene)
}

#[test]
fn a_warm_cull_allocates_nothing_in_any_mode() -> Result<(), Error> {
    let scene = scene()?;
    let camera = |frame: u32| {
        let time = f64::from(frame);
        Camera {
            center: Point::new(900.0 + 5.0 * time, 1000.0),
            zoom: 0.01 * 1.15_f64.powf(time),
            rotation: (time - 30.0).max(0.0) / 9.0,
            size: [640, 480],
        }
    };
    let counts =
        [CullMode::None, CullMode::Viewport, CullMode::Exact, CullMode::Detail].map(|mode| {
            let mut view = View::with_mode(mode);
            allocations_when_warm(|| {
                for camera in (0..40).map(camera) {
                    for step in scene.cull(&camera, &mut view) {
                        if let Step::Leaf(leaf) = step {
                            std::hint::black_box((
                                leaf.transform(),
                                leaf.bounds(),
                                leaf.stand_in(),
                                leaf.instances().count(),
                            ));
                        }
                    }
                    assert!(
                        view.transitions(&scene).is_some()
                            && !scene.damage(&camera, &mut view).is_empty()
                    );
                }
            })
        });
    assert_eq!(counts, [0; 4]);
    Ok(())
}

#[test]
fn a_warm_pick_of_plain_shapes_allocates_nothing() -> Result<(), Error> {
    let (mut scene, mut picker) = (Scene::new(), Picker::new());
    let shape = |x: f64| {
        Shape::new(Geometry::polygon([(x, 0.0), (x + 9.0, 0.0), (x, 9.0)]))
            .stroke(Stroke::new(1.0, Color::BLACK))
    };
    scene.extend(At::top(scene.root()), (0..1000).map(|x| ((), shape(x.into()))))?;
    let picks = [
        Pick::point((500.0, 3.0)).tolerance(2.0),
        Pick::marquee(Aabb::new(100.0, -9.0, 300.0, 20.0)),
    ];
    assert_eq!(
        allocations_when_warm(|| picks
            .iter()
            .for_each(|pick| assert!(!scene.pick(pick, &mut picker).is_empty()))),
        0
    );
    Ok(())
}

#[test]
fn warm_index_queries_allocate_nothing() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut square = |size: f64| Aabb::from_xywh(1e3 * rng.f64(), 1e3 * rng.f64(), size, size);
    let index = Index::build((0..30_000_u64).map(|key| (key, square(4.0)))).unwrap();
    let mut queries: Vec<Query> =
        (0..60).map(|nth| square(f64::from(nth * nth) / 3.0).into()).collect();
    let pan = |frame: u32| Aabb::from_xywh(frame.into(), 300.0, 150.0, 100.0);
    queries.extend((0..300).map(|frame| Query::new(pan(frame))));
    queries.extend((0..300).map(|frame| Query::new(Obb::rotated(pan(frame), 0.5))));
    queries.push(Query::new(Aabb::EVERYTHING).order(Order::Reverse));

    let mut view = IndexView::new();
    let mut count_allocations = || {
        let before = ALLOCATIONS.get();
        for &query in &queries {
            let found = index.query(query, &mut view).len();
            assert_eq!(index.query_sorted(query, &mut view, |key| (key % 9) as f64).len(), found);
            assert_eq!(index.query_changes(query, &mut view).visible.len(), found);
        }
        ALLOCATIONS.get() - before
    };
    assert!(count_allocations() + count_allocations() > 0);
    assert_eq!(count_allocations(), 0);
}
