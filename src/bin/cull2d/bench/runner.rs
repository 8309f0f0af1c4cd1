//! Draws and times the frames of one mode, with a view and a renderer of its own.

use std::time::Instant;

use anyhow::Result;
use cull2d::cull::Stats;
use cull2d::gpu::{FrameStats, Headless};
use cull2d::peniko::Color;
use cull2d::{Camera, CullMode, Scene, View, wgpu};

/// One frame. Times are in milliseconds.
#[derive(Debug)]
pub struct Sample {
    pub counts: Stats,
    pub frame: FrameStats,
    /// Under `--damage`, culling is part of preparing.
    pub cull_ms: f64,
    pub prepare_ms: f64,
    pub cpu_ms: f64,
    pub gpu_ms: Option<f64>,
    pub frame_ms: f64,
}

#[derive(Debug)]
pub struct Runner {
    gpu: Headless,
    view: View,
    damage: bool,
    clock: Option<GpuClock>,
}

impl Runner {
    pub fn new(shared: &Headless, mode: CullMode, damage: bool, background: Option<Color>) -> Self {
        let mut gpu =
            Headless::on(shared.adapter.clone(), shared.device.clone(), shared.queue.clone());
        gpu.renderer.background = background.unwrap_or(Color::TRANSPARENT);
        if mode == CullMode::None {
            // The baseline at its best: every mesh stays, at every zoom.
            gpu.renderer.budgets.mesh_bytes = 8 << 30;
        }
        let mut view = View::with_mode(mode);
        view.thumbnails = true;
        Self { clock: GpuClock::new(&gpu.device), gpu, view, damage }
    }

    pub fn frame(&mut self, scene: &Scene<u32>, camera: &Camera) -> Result<Sample> {
        let Self { gpu, view, clock, .. } = self;
        let start = Instant::now();
        let elapsed = || start.elapsed().as_secs_f64() * 1e3;
        let list = (!self.damage).then(|| scene.cull(camera, view));
        let cull_ms = elapsed();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        clock.iter().for_each(|clock| encoder.write_timestamp(&clock.queries, 0));
        let frame = match list {
            Some(list) => gpu.renderer.prepare(&mut encoder, &list)?,
            None => {
                gpu.renderer.prepare_damage(&mut encoder, scene, camera, view, &mut |_, _| {})?
            }
        };
        let (frame, prepare_ms) = (frame.clone(), elapsed() - cull_ms);
        gpu.record(&mut encoder, camera.size, Color::TRANSPARENT);
        clock.iter().for_each(|clock| encoder.write_timestamp(&clock.queries, 1));
        let commands = encoder.finish();
        let cpu_ms = elapsed();
        gpu.queue.submit([commands]);
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        let frame_ms = elapsed();

        let gpu_ms = clock.as_ref().map(|clock| clock.read(gpu)).transpose()?;
        let counts = view.latest(scene).map(|list| list.stats()).unwrap_or_default();
        Ok(Sample { counts, frame, cull_ms, prepare_ms, cpu_ms, gpu_ms, frame_ms })
    }
}

/// Two timestamps around a frame's commands.
#[derive(Debug)]
struct GpuClock {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
}

impl GpuClock {
    fn new(device: &wgpu::Device) -> Option<Self> {
        use wgpu::BufferUsages as Usages;
        let label = Some("frame timestamps");
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size: 16,
                usage,
                mapped_at_creation: false,
            })
        };
        device
            .features()
            .contains(
                wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS,
            )
            .then(|| Self {
                queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                    label,
                    ty: wgpu::QueryType::Timestamp,
                    count: 2,
                }),
                resolved: buffer(Usages::QUERY_RESOLVE | Usages::COPY_SRC),
                readable: buffer(Usages::MAP_READ | Usages::COPY_DST),
            })
    }

    fn read(&self, gpu: &Headless) -> Result<f64> {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, None);
        gpu.queue.submit([encoder.finish()]);
        // A failure to map shows in the read below.
        self.readable.map_async(wgpu::MapMode::Read, .., drop);
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        let [start, end]: [u64; 2] =
            bytemuck::pod_read_unaligned(&self.readable.get_mapped_range(..)?);
        self.readable.unmap();
        Ok(end.saturating_sub(start) as f64 * f64::from(gpu.queue.get_timestamp_period()) / 1e6)
    }
}
