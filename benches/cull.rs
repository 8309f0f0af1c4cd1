//! The cull alone, with about 1,000 leaves in view, in scenes of growing size.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use cull2d::generate::{Kind, Recipe};
use cull2d::kurbo::Vec2;
use cull2d::{Camera, CullMode, View};

fn cull(criterion: &mut Criterion) {
    for kind in [Kind::Scatter, Kind::Canvas] {
        let mut group = criterion.benchmark_group(format!("cull {}", kind.name()));
        for count in [10_000, 100_000, 1_000_000] {
            let scene = Recipe::new(kind, count).build();
            let whole = Camera::fit(scene.bounds(), [1280, 720]);
            let home = Camera { zoom: whole.zoom * (f64::from(count) / 1000.0).sqrt(), ..whole };
            for mode in [CullMode::None, CullMode::Viewport, CullMode::Exact, CullMode::Detail] {
                let (mut view, mut turn) = (View::with_mode(mode), 0.0);
                group.bench_function(BenchmarkId::new(format!("{mode:?}"), count), |bencher| {
                    bencher.iter(|| {
                        let mut camera = home;
                        turn += 0.01;
                        camera.pan(Vec2::from_angle(turn) * 300.0);
                        scene.cull(&camera, &mut view).slots().fold(0, u32::wrapping_add)
                    });
                });
            }
        }
        group.finish();
    }
}

criterion_group!(benches, cull);
criterion_main!(benches);
