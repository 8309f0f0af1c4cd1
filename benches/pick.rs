//! Selection among 1,000,000 leaves, beside rstar with the same exact test.

mod scatter;

use std::cmp::Reverse;
use std::hint::black_box;
use std::time::Instant;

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

/// The sides take turns, since the time of a cache miss drifts by more than they differ in a round.
fn points(scene: &Scene<u32>, peer: &Peer) {
    const ROUNDS: usize = 21;
    const PICKS: u32 = 500_000;
    let (mut picker, mut ours, mut theirs) = (Picker::new(), Vec::new(), Vec::new());
    let mut next = scatter::points(LEAVES, 0.0);
    for point in std::iter::repeat_with(&mut next).take(10_000) {
        pick(scene, point, &mut picker, &mut ours);
        peer.pick(point, &mut picker, &mut theirs);
        assert_eq!(ours, theirs);
    }
    let mut time = |side: &mut dyn FnMut(Point, &mut Picker)| {
        let start = Instant::now();
        (0..PICKS).for_each(|_| side(next(), &mut picker));
        start.elapsed().as_secs_f64() * 1e9 / f64::from(PICKS)
    };
    let mut rounds: [[f64; 2]; ROUNDS] = std::array::from_fn(|_| {
        [
            time(&mut |point, picker| pick(scene, point, picker, black_box(&mut ours))),
            time(&mut |point, picker| peer.pick(point, picker, black_box(&mut theirs))),
        ]
    });
    let ratio = |[ours, theirs]: [f64; 2]| theirs / ours;
    rounds.sort_unstable_by(|&a, &b| ratio(a).total_cmp(&ratio(b)));
    let [least, median, most] = [0, ROUNDS / 2, ROUNDS - 1].map(|nth| rounds[nth]);
    println!(
        "point: cull2d {:.0} ns, rstar {:.0} ns, {:.2}x in the median round ({:.2}x to {:.2}x)",
        median[0],
        median[1],
        ratio(median),
        ratio(least),
        ratio(most)
    );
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
    points(&scene, &peer);
    marquee(criterion, &scene, &peer);
}

criterion_group!(benches, selection);
criterion_main!(benches);
