//! The device, the window's surface, and the pass that puts egui's shapes on it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use cull2d::gpu::request_device;
use cull2d::wgpu::{self, CurrentSurfaceTexture};
use egui::{ClippedPrimitive, TexturesDelta};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

/// What a frame's pictures are drawn with.
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub egui: egui_wgpu::Renderer,
    /// Submitted together at the end of the frame.
    pub recorded: Vec<wgpu::CommandBuffer>,
}

impl Gpu {
    pub fn longest_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }
}

pub struct Display {
    pub gpu: Gpu,
    instance: wgpu::Instance,
    adapter: wgpu::AdapterInfo,
    /// `None` once it is lost.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    window: Arc<Window>,
}

pub enum Acquired {
    Texture(wgpu::SurfaceTexture),
    /// Ask again soon.
    Later,
    /// Nothing shows until an event says otherwise.
    Hidden,
}

impl Display {
    pub fn new(events: &ActiveEventLoop, window: Arc<Window>) -> Result<Self> {
        let handle = Box::new(events.owned_display_handle());
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(handle));
        let surface = create_surface(&instance, &window)?;
        let (adapter, device, queue) = request_device(&instance, Some(&surface))?;
        crate::exit_on_fault(&device);
        let mut config = surface
            .get_default_config(&adapter, 1, 1)
            .context("the GPU cannot draw to the window")?;
        // The pictures and egui both blend sRGB-encoded values.
        let formats = surface.get_capabilities(&adapter).formats;
        config.format = egui_wgpu::preferred_framebuffer_format(&formats)?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let egui = egui_wgpu::Renderer::new(&device, config.format, options);
        Ok(Self {
            gpu: Gpu { device, queue, egui, recorded: Vec::new() },
            instance,
            adapter: adapter.get_info(),
            surface: Some(surface),
            config,
            is_configured: false,
            window,
        })
    }

    pub fn adapter_name(&self) -> String {
        let is_software = self.adapter.device_type == wgpu::DeviceType::Cpu;
        format!("{}{}", self.adapter.name, if is_software { ", a software rasteriser" } else { "" })
    }

    /// The texture for the next frame, from a surface that is resized or made anew if it has to be.
    pub fn acquire(&mut self) -> Result<Acquired> {
        let size = <[u32; 2]>::from(self.window.inner_size())
            .map(|side| side.min(self.gpu.longest_side()));
        if size.contains(&0) {
            return Ok(Acquired::Hidden);
        }
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(create_surface(&self.instance, &self.window)?),
        };
        if !self.is_configured || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            surface.configure(&self.gpu.device, &self.config);
        }
        let current = surface.get_current_texture();
        self.is_configured = matches!(current, CurrentSurfaceTexture::Success(_));
        Ok(match current {
            CurrentSurfaceTexture::Success(texture)
            | CurrentSurfaceTexture::Suboptimal(texture) => Acquired::Texture(texture),
            CurrentSurfaceTexture::Occluded => Acquired::Hidden,
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Outdated => Acquired::Later,
            CurrentSurfaceTexture::Lost => {
                self.surface = None;
                Acquired::Later
            }
            CurrentSurfaceTexture::Validation => bail!("the GPU refused to draw to the window"),
        })
    }

    pub fn encode(
        &mut self,
        target: &wgpu::SurfaceTexture,
        primitives: &[ClippedPrimitive],
        textures: &TexturesDelta,
        pixels_per_point: f32,
    ) {
        let Gpu { device, queue, egui, recorded } = &mut self.gpu;
        for (id, deltas) in &textures.set {
            deltas.iter().for_each(|delta| egui.update_texture(device, queue, *id, delta));
        }
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [self.config.width, self.config.height],
            pixels_per_point,
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        recorded.extend(egui.update_buffers(device, queue, &mut encoder, primitives, &screen));
        let view = target.texture.create_view(&Default::default());
        let mut pass = begin_pass(&mut encoder, &view, None).forget_lifetime();
        egui.render(&mut pass, primitives, &screen);
        drop(pass);
        recorded.push(encoder.finish());
    }

    /// Waiting keeps frames from queuing up behind the input, and lets their whole cost be timed.
    pub fn submit_and_wait(&mut self, textures: &mut TexturesDelta) -> Result<()> {
        let Gpu { device, queue, egui, recorded } = &mut self.gpu;
        queue.submit(recorded.drain(..));
        textures.free.iter().for_each(|id| egui.free_texture(id));
        textures.clear();
        device.poll(wgpu::PollType::wait_indefinitely()).context("the GPU failed")?;
        Ok(())
    }

    pub fn present(&self, target: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        self.gpu.queue.present(target);
    }
}

fn create_surface(
    instance: &wgpu::Instance,
    window: &Arc<Window>,
) -> Result<wgpu::Surface<'static>> {
    instance.create_surface(window.clone()).context(
        "no GPU adapter can draw to the window; install a graphics driver (on Debian: mesa-vulkan-drivers)",
    )
}

/// A pass that starts transparent. With `resolved`, only that texture keeps the result.
pub fn begin_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    resolved: Option<&wgpu::TextureView>,
) -> wgpu::RenderPass<'e> {
    let store = if resolved.is_some() { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("viewer"),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: resolved,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store },
        })],
        ..Default::default()
    })
}
