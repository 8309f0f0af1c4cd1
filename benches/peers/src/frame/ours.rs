//! Our renderer, with a clock on each stage.

use std::time::{Duration, Instant};

use cull2d::gpu::{Budgets, Headless};
use cull2d::peniko::Color;
use cull2d::{Camera, CullMode, Scene, View};

use super::Result;
use super::entrant::{Entrant, Feed, Times, wait_for};
use super::picture::Picture;

/// One frame. The stages are by the wall clock.
#[derive(Clone, Copy, Default)]
pub struct Stages {
    pub cull: Duration,
    pub prepare: Duration,
    pub encode: Duration,
    pub times: Times,
    pub drawn: u64,
}

impl Stages {
    /// What `cull2d bench` calls `cpu_ms`.
    pub fn cpu_part(&self) -> Duration {
        self.cull + self.prepare + self.encode
    }
}

pub struct Ours {
    pub gpu: Headless,
    pub view: View,
    pub latest: Stages,
}

impl Ours {
    pub fn new() -> Result<Self> {
        let gpu = Headless::new()?;
        let adapter = gpu.adapter.get_info();
        eprintln!("adapter: {} ({:?}, {:?})", adapter.name, adapter.backend, adapter.device_type);
        Ok(Self { gpu, view: View::new(), latest: Stages::default() })
    }

    pub fn draw(&mut self, scene: &Scene<u32>, camera: &Camera, mode: CullMode) -> Result<Stages> {
        let (device, mut stages) = (self.gpu.device.clone(), Stages::default());
        let Self { gpu, view, .. } = self;
        (view.mode, view.thumbnails) = (mode, true);
        let submit = || {
            let mut since = Instant::now();
            let mut lap = || std::mem::replace(&mut since, Instant::now()).elapsed();
            let list = scene.cull(camera, view);
            (stages.cull, stages.drawn) = (lap(), list.stats().drawn);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            gpu.renderer.prepare(&mut encoder, &list)?;
            stages.prepare = lap();
            gpu.record(&mut encoder, camera.size, Color::WHITE);
            let commands = encoder.finish();
            stages.encode = lap();
            gpu.queue.submit([commands]);
            Ok(())
        };
        stages.times = Times::of(submit, || wait_for(&device))?;
        self.latest = stages;
        Ok(stages)
    }

    /// Where the latest frame's time went.
    pub fn account(&self) -> String {
        let (Stages { cull, prepare, encode, drawn, .. }, stats) =
            (self.latest, self.gpu.renderer.stats());
        format!(
            "cull {cull:.1?}, prepare {prepare:.1?}, encode {encode:.1?}; {drawn} drawn, {} passes, {} calls, {} triangles",
            stats.passes, stats.draw_calls, stats.triangles
        )
    }
}

impl Entrant for Ours {
    fn name(&self) -> &'static str {
        "cull2d"
    }

    fn forget_scene(&mut self) {
        let Headless { adapter, device, queue, .. } = &self.gpu;
        self.gpu = Headless::on(adapter.clone(), device.clone(), queue.clone());
    }

    fn frame(&mut self, scene: &Scene<u32>, camera: &Camera, feed: Feed) -> Result<Times> {
        let mode = if feed == Feed::Everything { CullMode::Detail } else { CullMode::Exact };
        // Where CPU time is compared it is the calling thread's, so that one does all the work.
        self.gpu.renderer.budgets.meshing_threads =
            if feed == Feed::Survivors { 1 } else { Budgets::DEFAULT.meshing_threads };
        Ok(self.draw(scene, camera, mode)?.times)
    }

    fn picture(&mut self) -> Result<Picture> {
        Ok(Picture::new(&self.gpu.read()?.data))
    }
}
