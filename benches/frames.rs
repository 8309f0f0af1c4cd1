//! Whole frames: culled against unculled, and very long paths against just their visible parts.

use criterion::{Criterion, criterion_group, criterion_main};
use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::{Headless, Pixels};
use cull2d::kurbo::Point;
use cull2d::peniko::Color;
use cull2d::{At, Camera, CullMode, Geometry, Join, Scene, Shape, Stroke, View, wgpu};

const SIZE: [u32; 2] = [1280, 720];

fn frame<K>(gpu: &mut Headless, scene: &Scene<K>, camera: &Camera, view: &mut View) {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    gpu.renderer.prepare(&mut encoder, &scene.cull(camera, view)).expect("a frame");
    gpu.record(&mut encoder, SIZE, Color::WHITE);
    gpu.queue.submit([encoder.finish()]);
    gpu.device.poll(wgpu::PollType::wait_indefinitely()).expect("the GPU");
}

fn culled_and_unculled(criterion: &mut Criterion) {
    let scene = Recipe::new(Kind::Scatter, 100_000).build();
    let camera = Camera { center: scene.bounds().center(), ..Camera::new(SIZE) };
    let mut group = criterion.benchmark_group("1% of 100,000");
    let pictures = [CullMode::None, CullMode::Exact].map(|mode| {
        let (mut gpu, mut view) = (Headless::new().expect("a GPU adapter"), View::with_mode(mode));
        group.sample_size(10).bench_function(format!("{mode:?}"), |bencher| {
            bencher.iter(|| frame(&mut gpu, &scene, &camera, &mut view))
        });
        gpu.picture(&scene, &camera, &mut view).expect("a picture")
    });
    assert_eq!(pictures[0], pictures[1]);
}

fn coast(from: f64, to: f64) -> Shape {
    let shore = (from as u32..to as u32)
        .map(f64::from)
        .map(|x| Point::new(x, (x * 0.7).sin() * 3.0 + (x * 0.013).sin() * 9.0));
    let land = Geometry::polygon(shore.chain([Point::new(to, 500.0), Point::new(from, 500.0)]));
    Shape::new(land)
        .fill(Color::from_rgb8(230, 220, 180))
        .stroke(Stroke::new(0.5, Color::BLACK).join(Join::Round))
}

fn dashed(from: f64, to: f64) -> Shape {
    Shape::new(Geometry::Line((from, 0.0).into(), (to, 0.0).into()))
        .stroke(Stroke::new(1.0, Color::BLACK).dashes([3.0, 2.0], from))
}

/// A cold frame makes its meshes anew, as after a jump; a warm one has them.
fn long_paths(criterion: &mut Criterion) {
    let camera = Camera { center: Point::new(500_100.0, 0.0), zoom: 4.0, ..Camera::new(SIZE) };
    let seen = camera.visible().aabb().expand(4.0);
    for (name, make) in [("coastline", coast as fn(f64, f64) -> Shape), ("dashed line", dashed)] {
        let mut group = criterion.benchmark_group(name);
        let [whole, part]: [Pixels; 2] =
            [("whole", 0.0, 1e6), ("visible part", seen.min.x, seen.max.x)].map(
                |(side, from, to)| {
                    let (mut scene, mut gpu, mut view) =
                        (Scene::new(), Headless::new().expect("a GPU adapter"), View::new());
                    let node = scene
                        .insert(At::top(scene.root()), (), make(from, to))
                        .expect("a valid shape");
                    for is_cold in [false, true] {
                        group.sample_size(10).bench_function(
                            format!("{side}, {}", if is_cold { "cold" } else { "warm" }),
                            |bencher| {
                                bencher.iter(|| {
                                    if is_cold {
                                        scene.mark_repainted(node).expect("a live node");
                                    }
                                    frame(&mut gpu, &scene, &camera, &mut view);
                                });
                            },
                        );
                    }
                    gpu.picture(&scene, &camera, &mut view).expect("a picture")
                },
            );
        let differing = whole.data.iter().zip(&part.data).filter(|(a, b)| a != b).count();
        assert!(differing < 100, "{differing} pixels differ");
    }
}

criterion_group!(benches, culled_and_unculled, long_paths);
criterion_main!(benches);
