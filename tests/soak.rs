//! A long run of edits and camera moves. This is a binary of its own, so that its memory is too.
//!
//! `CULL2D_SOAK_FRAMES` sets its length.

mod counting;
#[path = "pictures/random.rs"]
mod random;
#[expect(dead_code, reason = "the picture tests use the rest")]
#[path = "pictures/support.rs"]
mod support;

use std::sync::atomic::Ordering;

use cull2d::gpu::Headless;
use cull2d::peniko::Color;
use cull2d::{At, Camera, Content, CullMode, NodeId, Scene, View};

use random::Random;
use support::{assert_same, draw, gpu, with_budget};

const BUDGET: u64 = 2 << 20;
const SAMPLES: u32 = 10;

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

/// The bytes held after each frame of a stretch.
#[derive(Default)]
struct Stretch {
    /// The Rust heap: the scene, view and renderer, and wgpu's own records.
    heap: Level,
    /// Every buffer and texture of the device, as wgpu's allocator counts them.
    device: Level,
    /// The process, with the driver.
    resident: Level,
}

#[derive(Clone, Copy, Default)]
struct Level {
    sum: u64,
    frames: u64,
    peak: u64,
}

impl Level {
    fn add(&mut self, bytes: u64) {
        *self = Self { sum: self.sum + bytes, frames: self.frames + 1, peak: self.peak.max(bytes) };
    }

    fn mean(self) -> u64 {
        self.sum / self.frames
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [mean, peak] = [self.mean(), self.peak].map(|bytes| bytes as f64 / 1e6);
        write!(formatter, "{mean:.1} MB (peak {peak:.1})")
    }
}

impl Stretch {
    fn measure(&mut self, gpu: &Headless) {
        let (stats, heap) = (gpu.stats(), counting::LIVE_BYTES.load(Ordering::Relaxed));
        let report = gpu.device.generate_allocator_report();
        let own_count = stats.mesh_bytes + stats.image_bytes + stats.layer_bytes;
        self.heap.add(heap as u64);
        self.device.add(report.map_or(own_count, |all| all.total_allocated_bytes));
        self.resident.add(resident_bytes().unwrap_or(0));
    }
}

/// The process's resident bytes, which include the driver's.
fn resident_bytes() -> Option<u64> {
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?;
    Some(pages.split(' ').nth(1)?.parse::<u64>().ok()? * 4096)
}

/// The bytes of layers that this one frame needs.
fn layers_afresh(scene: &Scene<u32>, camera: &Camera) -> u64 {
    let mut gpu = with_budget(BUDGET);
    draw(&mut gpu, scene, camera, CullMode::Exact);
    gpu.stats().layer_bytes
}

#[test]
fn a_soak_of_edits_and_camera_moves_stays_flat_and_matches_a_fresh_start() {
    let frames: u32 =
        std::env::var("CULL2D_SOAK_FRAMES").map_or(300, |frames| frames.parse().expect("a number"));
    let (mut random, mut used, mut view) =
        (Random::filled(11, 2), with_budget(BUDGET), View::new());
    used.renderer.background = Color::WHITE;
    let (mut camera, mut stretch, mut samples) = (random.camera(), Stretch::default(), Vec::new());
    let (mut crowded_frames, mut heaviest) = (0, (0, 0, 0));
    for frame in 1..=frames {
        random.edit();
        camera.pan((3.0, -2.0));
        camera = if frame % 10 == 0 { random.camera() } else { camera };
        let picture = used.picture(&random.scene, &camera, &mut view).unwrap();
        stretch.measure(&used);
        let layer_bytes = used.stats().layer_bytes;
        if layer_bytes > heaviest.0 {
            heaviest = (layer_bytes, frame, layers_afresh(&random.scene, &camera));
        }
        crowded_frames +=
            u32::from(used.stats().mesh_bytes.max(used.stats().image_bytes) > 2 * BUDGET);
        if frame % (frames / SAMPLES) == 0 {
            let Stretch { heap, device, resident } = std::mem::take(&mut stretch);
            println!("to frame {frame}: heap {heap}, device {device}, resident {resident}");
            samples.push([heap.peak, heap.mean(), device.mean()]);
            let (mut fresh, mut gpu) = (Scene::new(), gpu());
            let root = fresh.root();
            copy_children(&random.scene, random.scene.root(), &mut fresh, root);
            gpu.renderer.background = Color::WHITE;
            let expected = draw(&mut gpu, &fresh, &camera, CullMode::Exact);
            assert_same(&picture, &expected, &format!("soak {frame}"));
        }
    }
    // What one frame needs is kept whatever the budget, and a rare one needs much.
    assert!(crowded_frames <= frames / 100, "{crowded_frames}");
    println!("{crowded_frames} frames held over twice the budget of meshes or images");
    let (held, frame, needed) = heaviest;
    println!(
        "frame {frame} held the most bytes of layers: {held}, and {needed} in a fresh renderer"
    );
    // The device's peak follows the rare frame that needs much. What is never given back raises its mean.
    let (early, late) = samples.split_at(samples.len() / 2);
    for kind in 0..3 {
        let [early, late] =
            [early, late].map(|half| half.iter().map(|sample| sample[kind]).max().unwrap());
        assert!(late <= early + early / 4 + BUDGET, "{samples:?}");
    }
}
