//! Stands in for a host's window: the textures of a pass, which can be read back.

use cull2d::gpu::{GpuError, Pixels, Target};
use cull2d::wgpu::{self, TextureUsages};

pub struct Attachments {
    color: wgpu::TextureView,
    samples: Option<wgpu::TextureView>,
    depth: Option<wgpu::TextureView>,
}

impl Attachments {
    pub fn new(device: &wgpu::Device, target: Target, [width, height]: [u32; 2]) -> Self {
        let view = |format, sample_count, usage| {
            let descriptor = wgpu::TextureDescriptor {
                label: Some("host attachment"),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            };
            device.create_texture(&descriptor).create_view(&Default::default())
        };
        let sampled = |format| view(format, target.sample_count, TextureUsages::empty());
        Self {
            color: view(target.format, 1, TextureUsages::COPY_SRC),
            samples: (target.sample_count > 1).then(|| sampled(target.format)),
            depth: target.depth_stencil.map(sampled),
        }
    }

    /// A pass that starts black, at the greatest depth.
    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let store = wgpu::StoreOp::Store;
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("host pass"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: self.samples.as_ref().unwrap_or(&self.color),
                resolve_target: self.samples.as_ref().map(|_| &self.color),
                depth_slice: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store },
            })],
            depth_stencil_attachment: self.depth.as_ref().map(|view| {
                wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
                    stencil_ops: None,
                }
            }),
            ..Default::default()
        })
    }

    pub fn read(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Pixels, GpuError> {
        let texture = self.color.texture();
        Pixels::read(device, queue, texture, [texture.width(), texture.height()])
    }
}

/// A device of the host's own, with wgpu's default limits and no optional feature.
pub fn open_device() -> crate::common::Result<(wgpu::Device, wgpu::Queue)> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    Ok(pollster::block_on(adapter.request_device(&Default::default()))?)
}
