//! A picture of the scene in a texture, which is drawn again only when it would differ.

use std::time::Duration;

use cull2d::gpu::{FrameStats, GpuError, Renderer, Target};
use cull2d::peniko::Color;
use cull2d::{Camera, CullMode, DrawList, wgpu};
use egui::{Color32, Painter, Pos2, Rect, TextureId};

use super::display::{Gpu, begin_pass};

/// All that a picture depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subject {
    /// Which document, and its scene's revision.
    pub scene: (u64, u64),
    pub camera: Camera,
    pub frozen: Option<Camera>,
    pub mode: CullMode,
    pub background: Color,
}

pub struct Canvas {
    renderer: Renderer,
    /// The attachment with 4 samples, and the texture that it is resolved into.
    views: [wgpu::TextureView; 2],
    texture: TextureId,
    subject: Option<Subject>,
    /// Whether the picture was drawn with meshes that are missing or from another zoom.
    is_draft: bool,
}

impl Canvas {
    pub fn new(gpu: &mut Gpu) -> Self {
        let views = create_views(&gpu.device, [1, 1]);
        Self {
            renderer: Renderer::new(&gpu.device, &gpu.queue, Target::OFFSCREEN),
            texture: gpu.egui.register_native_texture(
                &gpu.device,
                &views[1],
                wgpu::FilterMode::Nearest,
            ),
            views,
            subject: None,
            is_draft: false,
        }
    }

    pub fn subject(&self) -> Option<&Subject> {
        self.subject.as_ref()
    }

    /// Whether the texture holds the final picture of this subject.
    pub fn holds(&self, subject: &Subject) -> bool {
        !self.is_draft && self.subject() == Some(subject)
    }

    pub fn is_draft(&self) -> bool {
        self.is_draft
    }

    pub fn stats(&self) -> &FrameStats {
        self.renderer.stats()
    }

    /// Draws the subject's list. After an error the picture is blank, and is not tried again.
    pub fn draw(
        &mut self,
        gpu: &mut Gpu,
        subject: Subject,
        list: &DrawList<'_, u32>,
        meshing_time: Duration,
    ) -> Result<(), GpuError> {
        if self.subject.replace(subject).is_none_or(|old| old.camera.size != subject.camera.size) {
            self.views = create_views(&gpu.device, subject.camera.size);
            let filter = wgpu::FilterMode::Nearest;
            gpu.egui.update_egui_texture_from_wgpu_texture(
                &gpu.device,
                &self.views[1],
                filter,
                self.texture,
            );
        }
        self.renderer.background = subject.background;
        self.renderer.budgets.meshing_time = Some(meshing_time);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let is_final = self.renderer.prepare(&mut encoder, list).map(|stats| stats.is_final);
        self.is_draft = matches!(is_final, Ok(false));
        self.renderer.render(&mut begin_pass(&mut encoder, &self.views[0], Some(&self.views[1])));
        gpu.recorded.push(encoder.finish());
        is_final.map(drop)
    }

    pub fn paint(&self, painter: &Painter, rect: Rect, opacity: f32) {
        let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
        painter.image(self.texture, rect, whole, Color32::WHITE.gamma_multiply(opacity));
    }
}

fn create_views(device: &wgpu::Device, [width, height]: [u32; 2]) -> [wgpu::TextureView; 2] {
    use wgpu::TextureUsages as Usages;
    [(Target::OFFSCREEN.sample_count, Usages::empty()), (1, Usages::TEXTURE_BINDING)].map(
        |(sample_count, usage)| {
            let descriptor = wgpu::TextureDescriptor {
                label: Some("viewer canvas"),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format: Target::OFFSCREEN.format,
                usage: usage | Usages::RENDER_ATTACHMENT,
                view_formats: &[],
            };
            device.create_texture(&descriptor).create_view(&Default::default())
        },
    )
}
