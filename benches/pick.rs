//! Selection among 1,000,000 leaves, beside rstar with the same exact test.

mod scatter;

use std::cmp::Reverse;

use criterion::{Criterion, criterion_group, criterion_main};
use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::{Aabb, Pick, Picker, Scene, Shape};
use rstar::primitives::{GeomWithData, Rectangle};

const LEAVES: u32 = 1_000_000;
const TOLERANCE: f64 = 3.0;

struct Peer {
    shapes: Vec<Shape>,
    tree: rstar::RTree<GeomWithData<Rectangle<[f64; 2]>, u32>>,
}

impl Peer {
    fn new() -> Self {
        let shapes: Vec<_> = scatter::shapes(LEAVES).map(|(_, shape)| shape).collect();
        let entry = |(key, shape): (u32, &Shape)| {
            let Aabb { min, max } = shape.stroke_bounds(Affine::IDENTITY).bounds;
            GeomWithData::new(Rectangle::from_corners([min.x, min.y], [max.x, max.y]), key)
        };
        Self { tree: rstar::RTree::bulk_load((0..).zip(&shapes).map(entry).collect()), shapes }
    }

    fn pick(&self, point: Point, picker: &mut Picker, keys: &mut Vec<u32>) {
        let Aabb { min, max } = Aabb::around(point, Vec2::splat(TOLERANCE));
        let window = rstar::AABB::from_corners([min.x, min.y], [max.x, max.y]);
        keys.clear();
        let _ = self.tree.locate_in_envelope_intersecting_int(window, |entry| {
            keys.push(entry.data);
            std::ops::ControlFlow::<()>::Continue(())
        });
        let pick = Pick::point(point).tolerance(TOLERANCE);
        keys.retain(|&key| picker.test(&pick, &self.shapes[key as usize]));
        keys.sort_unstable_by_key(|&key| Reverse(key));
    }
}

fn pick(scene: &Scene<u32>, point: Point, picker: &mut Picker, keys: &mut Vec<u32>) {
    let hits = scene.pick(&Pick::point(point).tolerance(TOLERANCE), picker);
    keys.clear();
    keys.extend(hits.iter().filter_map(|hit| scene.key(hit.node)));
}

fn points(criterion: &mut Criterion, scene: &Scene<u32>, peer: &Peer) {
    let (mut picker, mut ours, mut theirs) = (Picker::new(), Vec::new(), Vec::new());
    let mut next = scatter::points(LEAVES, 0.0);
    for point in std::iter::repeat_with(&mut next).take(10_000) {
        pick(scene, point, &mut picker, &mut ours);
        peer.pick(point, &mut picker, &mut theirs);
        assert_eq!(ours, theirs);
    }
    let mut group = criterion.benchmark_group("point");
    group.bench_function("cull2d", |bencher| {
        bencher.iter(|| pick(scene, next(), &mut picker, &mut ours))
    });
    group.bench_function("rstar", |bencher| {
        bencher.iter(|| peer.pick(next(), &mut picker, &mut theirs))
    });
}

fn marquee(criterion: &mut Criterion, scene: &Scene<u32>, peer: &Peer) {
    let side = scatter::side(LEAVES / 10);
    let (area, mut picker) = (Aabb::from_xywh(side, side, side, side), Picker::new());
    let boxes = peer.shapes.iter().map(|shape| shape.stroke_bounds(Affine::IDENTITY).bounds);
    let cut = boxes.filter(|&bounds| area.intersects(bounds) && !area.contains(bounds)).count();
    let mut group = criterion.benchmark_group("marquee");
    for (name, contain) in [("touch", false), ("contain", true)] {
        let pick = Pick::marquee(area).contain(contain);
        let hits = scene.pick(&pick, &mut picker).len();
        assert_eq!(picker.exact_tests(), cut);
        println!("marquee/{name}: {hits} leaves picked, with exact tests of the {cut} on its edge");
        group.bench_function(name, |bencher| bencher.iter(|| scene.pick(&pick, &mut picker).len()));
    }
}

fn selection(criterion: &mut Criterion) {
    let (scene, peer) = (scatter::scene(LEAVES), Peer::new());
    points(criterion, &scene, &peer);
    marquee(criterion, &scene, &peer);
}

criterion_group!(benches, selection);
criterion_main!(benches);
