//! Caches keep to their budgets, and the picture is right whatever those are.

use std::time::Duration;

use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::Headless;
use cull2d::peniko::Color;
use cull2d::{At, Camera, Content, CullMode, Group, NodeId, Scene, View};

use crate::random::Random;
use crate::support::*;

fn with_budget(bytes: u64) -> Headless {
    let mut gpu = gpu();
    let budgets = &mut gpu.renderer.budgets;
    (budgets.mesh_bytes, budgets.image_bytes, budgets.layer_bytes) = (bytes, bytes, bytes);
    gpu
}

#[test]
fn pictures_are_the_same_under_budgets_of_nothing() {
    let (mut starved, mut roomy) = (with_budget(0), gpu());
    for seed in 0..cases(12) {
        let mut random = Random::filled(seed, 3);
        for shot in 0..3 {
            let camera = random.camera();
            let expected = draw(&mut roomy, &random.scene, &camera, CullMode::Exact);
            assert_same(
                &draw(&mut starved, &random.scene, &camera, CullMode::Exact),
                &expected,
                &format!("starved {seed} {shot}"),
            );
        }
    }
    assert!(starved.stats().layer_bytes < roomy.stats().layer_bytes);
}

#[test]
fn hundreds_of_full_view_layers_keep_to_the_budget() {
    let (mut scene, camera) = (Scene::new(), Camera::new([256, 256]));
    for _ in 0..200 {
        let group = scene.insert(At::top(scene.root()), (), Group::new().opacity(0.02)).unwrap();
        scene
            .extend(
                At::top(group),
                [RED, BLUE].map(|color| ((), cull2d::Shape::new(camera.viewport()).fill(color))),
            )
            .unwrap();
    }
    let mut gpu = with_budget(16 << 20);
    let [red, _, blue, _] = draw(&mut gpu, &scene, &camera, CullMode::Exact).at(128, 128);
    assert!(red == 0 && blue > 200, "{red} {blue}");
    assert!(gpu.stats().layer_bytes <= 32 << 20, "{:?}", gpu.stats());
}

#[test]
fn with_no_time_for_meshes_the_picture_still_ends_up_final() {
    let scene = Recipe::new(Kind::Scatter, 300).build();
    let (mut hurried, camera) = (gpu(), Camera::fit(scene.bounds(), [200, 120]));
    hurried.renderer.budgets.meshing_time = Some(Duration::ZERO);
    let mut frames = 1;
    let picture = loop {
        let picture = draw(&mut hurried, &scene, &camera, CullMode::Exact);
        if hurried.stats().is_final {
            break picture;
        }
        frames += 1;
        assert!(frames < 300);
    };
    assert!(frames > 1);
    assert_same(&picture, &draw(&mut gpu(), &scene, &camera, CullMode::Exact), "hurried");
}

/// Copies a group's children, and the groups that they refer to, into another scene.
fn copy_children(from: &Scene<u32>, group: NodeId, to: &mut Scene<u32>, into: NodeId) {
    for child in from.children(group).unwrap() {
        copy_node(from, child, to, At::top(into));
    }
}

fn copy_node(from: &Scene<u32>, node: NodeId, to: &mut Scene<u32>, at: At) -> NodeId {
    let item: cull2d::scene::Item = match from.content(node).unwrap() {
        Content::Instance(&(mut instance)) => {
            instance.of = copy_node(from, instance.of, to, At::aside());
            instance.into()
        }
        Content::Group(group) => group
            .mask
            .map_or(group.clone(), |mask| {
                group.clone().mask(copy_node(from, mask.content, to, At::aside()), mask.kind)
            })
            .into(),
        leaf => leaf.into(),
    };
    let copy = to.insert(at, 0, (item, from.options(node).unwrap())).unwrap();
    copy_children(from, node, to, copy);
    copy
}

/// The process's resident bytes, which on a software adapter include the GPU's.
fn resident_bytes() -> Option<u64> {
    Some(
        std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse::<u64>().ok()?
            * 4096,
    )
}

/// `CULL2D_SOAK_FRAMES` makes it long; run it alone then, so that the process's memory is its own.
#[test]
fn a_soak_of_edits_and_camera_moves_stays_flat_and_matches_a_fresh_start() {
    const BUDGET: u64 = 2 << 20;
    let long = std::env::var("CULL2D_SOAK_FRAMES")
        .ok()
        .map(|frames| frames.parse::<u32>().expect("a number"));
    let frames = long.unwrap_or(300);
    let (mut random, mut used, mut view) =
        (Random::filled(11, 2), with_budget(BUDGET), View::new());
    used.renderer.background = Color::WHITE;
    let (mut camera, mut peak, mut samples) = (random.camera(), 0, Vec::new());
    for frame in 1..=frames {
        random.edit();
        camera.pan((3.0, -2.0));
        camera = if frame % 10 == 0 { random.camera() } else { camera };
        let picture = used.picture(&random.scene, &camera, &mut view).unwrap();
        let stats = used.stats();
        peak = peak.max(stats.mesh_bytes).max(stats.image_bytes);
        if frame % (frames / 5) == 0 {
            samples.push([
                random.scene.bytes() as u64,
                stats.mesh_bytes + stats.image_bytes + stats.layer_bytes,
                resident_bytes().unwrap_or(0),
            ]);
            let (mut fresh, mut gpu) = (Scene::new(), gpu());
            let root = fresh.root();
            copy_children(&random.scene, random.scene.root(), &mut fresh, root);
            gpu.renderer.background = Color::WHITE;
            assert_same(
                &picture,
                &draw(&mut gpu, &fresh, &camera, CullMode::Exact),
                &format!("soak {frame}"),
            );
        }
    }
    println!(
        "bytes of the scene, the GPU and the process at each fifth of {frames} frames: {samples:?}"
    );
    assert!(peak <= 2 * BUDGET, "{peak}");
    assert!(
        samples[4][0] <= 2 * samples[0][0] && samples.iter().all(|sample| sample[1] <= 16 * BUDGET),
        "{samples:?}"
    );
    assert!(long.is_none() || samples[4][2] <= samples[1][2] + samples[1][2] / 5, "{samples:?}");
}
