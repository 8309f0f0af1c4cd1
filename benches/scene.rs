//! What a `Scene` costs: its memory, its culls beside a bare `Index`, and its edits.
//!
//! `CULL2D_LEAVES` sets the size of the scene, which is 1,000,000 otherwise.

mod scatter;

use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};
use cull2d::index::{IndexView, Query};
use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::{At, Camera, CullMode, Group, Index, Scene, View};

const GROUP: u32 = 100_000;

/// The process's resident memory, now and at its peak, where Linux tells it.
fn resident_megabytes() -> Option<[f64; 2]> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let field = |name| {
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(name))?;
        Some(kibibytes.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0 / 1e6)
    };
    Some([field("VmRSS:")?, field("VmHWM:")?])
}

fn build(count: u32) -> Scene<u32> {
    let (before, start) = (resident_megabytes(), Instant::now());
    let scene = scatter::scene(count);
    println!(
        "{count} shapes: built in {:.0?}, {:.0} MB by its own count",
        start.elapsed(),
        scene.bytes() as f64 / 1e6
    );
    if let (Some([before, _]), Some([now, peak])) = (before, resident_megabytes()) {
        println!("resident: {:.0} MB, and {:.0} MB at the peak", now - before, peak - before);
    }
    scene
}

/// Cameras that show this share of the scene, jumping about it or circling slowly.
fn cameras(count: u32, share: f64, jumps: bool) -> impl FnMut() -> Camera {
    let (side, seen) = (scatter::side(count), scatter::side(count) * share.sqrt());
    let (mut jump, mut angle) = (scatter::points(count, seen / 2.0), 0.0);
    move || {
        angle += seen / side / 50.0;
        let circling = Point::new(side, side).midpoint(Point::ZERO)
            + Vec2::from_angle(angle) * (side - seen) / 3.0;
        Camera {
            center: if jumps { jump() } else { circling },
            zoom: 1000.0 / seen,
            ..Camera::new([1000, 1000])
        }
    }
}

fn culls(criterion: &mut Criterion, scene: &Scene<u32>, count: u32) {
    let inks = scatter::shapes(count).map(|(key, shape)| (key, shape.ink(Affine::IDENTITY).bounds));
    let index = Index::build(inks).unwrap();
    for (motion, jumps) in [("jump", true), ("pan", false)] {
        for percent in [0.01, 1.0, 100.0] {
            let mut group = criterion.benchmark_group(format!("cull/{motion}/{percent}%"));
            let (mut next, mut view) =
                (cameras(count, percent / 100.0, jumps), View::with_mode(CullMode::Viewport));
            group.bench_function("scene", |bencher| {
                bencher.iter(|| scene.cull(&next(), &mut view).slots().fold(0, u32::wrapping_add))
            });
            let (mut next, mut view) = (cameras(count, percent / 100.0, jumps), IndexView::new());
            group.bench_function("index", |bencher| {
                bencher.iter(|| {
                    let camera = next();
                    let window = camera.visible().aabb().expand(camera.zoom.recip());
                    index
                        .query(Query::from(window), &mut view)
                        .iter()
                        .copied()
                        .fold(0, u32::wrapping_add)
                })
            });
        }
    }
}

fn edits(criterion: &mut Criterion, scene: &mut Scene<u32>, count: u32) {
    let top = At::top(scene.root());
    let (_, shape) = scatter::shapes(count).next().unwrap();
    let (leaf, large) =
        (scene.insert(top, 0, shape).unwrap(), scene.insert(top, 0, Group::new()).unwrap());
    scene.extend(At::top(large), scatter::shapes(GROUP)).unwrap();
    let mut group = criterion.benchmark_group("edit");
    for (name, node) in [("move a leaf", leaf), ("move a group of 100,000", large)] {
        let mut angle = 0.0;
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                angle += 0.01;
                scene.set_transform(node, Affine::translate(Vec2::from_angle(angle) * 500.0))
            })
        });
    }
    // Criterion would build a fork for each of its millions of rounds.
    let mut attach = || {
        let mut fork = scene.fork();
        fork.extend(At::top(fork.root()), scatter::shapes(GROUP)).unwrap();
        let start = Instant::now();
        let node = scene.attach(top, 0, fork).unwrap();
        let elapsed = start.elapsed();
        scene.remove(node).unwrap();
        elapsed
    };
    let mut times: Vec<Duration> = (0..21).map(|_| attach()).collect();
    times.sort_unstable();
    println!("edit/attach 100,000 leaves: median {:.1?}", times[10]);
}

fn scene(criterion: &mut Criterion) {
    let count =
        std::env::var("CULL2D_LEAVES").map_or(1_000_000, |text| text.parse().expect("a count"));
    let mut scene = build(count);
    culls(criterion, &scene, count);
    edits(criterion, &mut scene, count);
}

criterion_group!(benches, scene);
criterion_main!(benches);
