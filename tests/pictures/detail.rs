//! Stand-ins, against pictures that are drawn large and shrunk.

use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::{Headless, Pixels};
use cull2d::{Aabb, At, Camera, CullMode, Geometry, Instance, Scene, Shape, View};

use crate::support::*;

fn supersampled(gpu: &mut Headless, scene: &Scene<u32>, camera: &Camera) -> Pixels {
    shrink(
        &draw(
            gpu,
            scene,
            &Camera {
                zoom: camera.zoom * 12.0,
                size: camera.size.map(|side| side * 12),
                ..*camera
            },
            CullMode::Viewport,
        ),
        12,
    )
}

fn mean_error(a: &Pixels, b: &Pixels) -> f64 {
    differences(a, b).map(f64::from).sum::<f64>() / a.data.len() as f64
}

fn dots(count: u32, radius: f64) -> impl Iterator<Item = Shape> {
    let mut random = fastrand::Rng::with_seed(3);
    (0..count).map(move |_| {
        Shape::new(Geometry::circle((random.f64() * 100.0, random.f64() * 100.0), radius)).fill(RED)
    })
}

#[test]
fn dense_scenes_are_no_further_from_a_supersampled_picture_than_unculled_ones() {
    let mut gpu = gpu();
    for kind in [Kind::Scatter, Kind::Map, Kind::Canvas] {
        let scene = Recipe::new(kind, 20_000).build();
        let camera = Camera::fit(scene.bounds(), [128, 72]);
        let truth = supersampled(&mut gpu, &scene, &camera);
        let [plain, detail] = [CullMode::None, CullMode::Detail]
            .map(|mode| mean_error(&draw(&mut gpu, &scene, &camera, mode), &truth));
        assert!(detail <= plain, "{kind:?}: {detail} against {plain}");
    }
}

#[test]
fn dots_keep_their_ink_at_every_zoom_with_no_pop() {
    let (mut gpu, scene) = (gpu(), scene_of(dots(4000, 0.25)));
    let area = 1e4 * (1.0 - (-4000.0 * std::f64::consts::PI * 0.0625 / 1e4).exp());
    let mut previous = None;
    for step in 0..28 {
        let zoom = 6.0 * 0.85_f64.powi(step);
        let camera = Camera {
            center: (50.0, 50.0).into(),
            zoom,
            ..Camera::new([(zoom * 102.0) as u32 + 4; 2])
        };
        let share =
            total_alpha(&draw(&mut gpu, &scene, &camera, CullMode::Detail)) / (zoom * zoom) / area;
        assert!((share - 1.0).abs() < 0.08, "zoom {zoom}: {share}");
        assert!(
            previous.replace(share).is_none_or(|previous: f64| (share - previous).abs() < 0.07),
            "zoom {zoom}: {share}"
        );
    }
}

#[test]
fn abutting_tiles_stay_opaque() {
    let tiles = (0..40_000).map(|at| {
        Shape::new(Aabb::from_xywh(f64::from(at % 200), f64::from(at / 200), 1.0, 1.0)).fill(RED)
    });
    let drawn = draw(
        &mut gpu(),
        &scene_of(tiles),
        &Camera::fit(Aabb::new(20.0, 20.0, 180.0, 180.0), [90, 90]),
        CullMode::Detail,
    );
    assert!(total_alpha(&drawn) > 0.9 * 8100.0, "{}", total_alpha(&drawn));
}

#[test]
fn stand_ins_stay_on_their_side_of_a_larger_shape() {
    let halves = [Aabb::new(0.0, 0.0, 50.0, 100.0), Aabb::new(50.0, 0.0, 100.0, 100.0)]
        .map(|half| Shape::new(half).fill(BLUE));
    let scene = scene_of(
        [halves[0].clone()].into_iter().chain(dots(30_000, 0.15)).chain([halves[1].clone()]),
    );
    let drawn = draw(&mut gpu(), &scene, &Camera::new([100, 100]), CullMode::Detail);
    let red = |columns: std::ops::Range<u32>| {
        columns
            .flat_map(|x| (0..100).map(move |y| (x, y)))
            .map(|(x, y)| u32::from(drawn.at(x, y)[0]))
            .sum::<u32>()
    };
    assert!(red(0..50) > 5000 * 40);
    assert_eq!(red(50..100), 0);
}

#[test]
fn a_hundred_million_instanced_dots_cost_no_more_clusters_than_pixels() {
    let mut scene = Scene::new();
    let tile = scene.insert(At::aside(), 0, cull2d::Group::new()).unwrap();
    scene.extend(At::top(tile), (0..).zip(dots(10_000, 0.3))).unwrap();
    scene
        .insert(At::top(scene.root()), 0, Instance::of(tile).grid(100, 100, (100.0, 100.0)))
        .unwrap();
    let (camera, mut view) =
        (Camera::fit(scene.bounds(), [160, 160]), View::with_mode(CullMode::Detail));
    let list = scene.cull(&camera, &mut view);
    let clusters: usize = list
        .steps()
        .map(|step| if let cull2d::Step::StandIns(clusters) = step { clusters.len() } else { 0 })
        .sum();
    assert_eq!(list.stats().detail, 100_000_000);
    assert!(clusters <= 160 * 160, "{clusters}");
    let coverage = total_alpha(&gpu().picture(&scene, &camera, &mut view).unwrap()) / 25_600.0;
    assert!((coverage - 0.246).abs() < 0.025, "{coverage}");
}
