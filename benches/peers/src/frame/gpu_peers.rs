//! vello_gpu and vello, on our device.

use cull2d::gpu::{Headless, Pixels};
use cull2d::kurbo::{Affine, BezPath, Rect, Stroke};
use cull2d::peniko::{Brush, Color, Fill};
use cull2d::wgpu::{self, TextureUsages};
use cull2d::{Aabb, Paint};

use super::display_list::{Canvas, DisplayList, LayerStyle, Outline, SoftRect};
use super::entrant::{Peer, wait_for};
use super::picture::Picture;
use super::sparse_strips::peniko_brush;
use super::{Result, SIZE};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const WIDTH: u32 = SIZE[0];
const HEIGHT: u32 = SIZE[1];

/// The texture that a peer draws into.
struct Screen {
    device: wgpu::Device,
    queue: wgpu::Queue,
    view: wgpu::TextureView,
}

impl Screen {
    fn new(gpu: &Headless, usage: TextureUsages) -> Self {
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("peer"),
            size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        let view = texture.create_view(&Default::default());
        Self { device: gpu.device.clone(), queue: gpu.queue.clone(), view }
    }

    /// Wipes the texture too, because vello leaves the old picture when its buffers overflow.
    fn take_picture(&self) -> Result<Picture> {
        let texture = self.view.texture();
        let mut pixels = Pixels::read(&self.device, &self.queue, texture, SIZE)?.data;
        let picture = Picture::new(&pixels);
        pixels.fill([255, 0, 255, 255]);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * WIDTH), ..Default::default() };
        self.queue.write_texture(
            texture.as_image_copy(),
            pixels.as_flattened(),
            layout,
            texture.size(),
        );
        self.queue.submit([]);
        wait_for(&self.device)?;
        Ok(picture)
    }
}

canvas!(vello_gpu::Scene, vello_gpu::PaintType, false);

pub struct VelloGpu {
    screen: Screen,
    depth: wgpu::TextureView,
    renderer: vello_gpu::Renderer,
    resources: vello_gpu::Resources,
    scene: vello_gpu::Scene,
}

impl VelloGpu {
    const SIZE: vello_gpu::RenderSize =
        vello_gpu::RenderSize { width: WIDTH as u16, height: HEIGHT as u16 };

    pub fn new(gpu: &Headless) -> Self {
        let target = vello_gpu::RenderTargetConfig {
            format: FORMAT,
            width: WIDTH as u16,
            height: HEIGHT as u16,
        };
        let (renderer, resources) = vello_gpu::Renderer::new(&gpu.device, &target);
        Self {
            screen: Screen::new(gpu, TextureUsages::RENDER_ATTACHMENT),
            depth: vello_gpu::Renderer::create_depth_texture_view(&gpu.device, &Self::SIZE),
            renderer,
            resources,
            scene: vello_gpu::Scene::new(WIDTH as u16, HEIGHT as u16),
        }
    }
}

impl Peer for VelloGpu {
    type Canvas = vello_gpu::Scene;

    fn submit(&mut self, calls: &DisplayList<Self::Canvas>, shift: Affine) -> Result {
        self.scene.reset();
        calls.play(&mut self.scene, shift);
        let Screen { device, queue, view } = &self.screen;
        let mut encoder = device.create_command_encoder(&Default::default());
        self.renderer.render(
            &self.scene,
            &mut self.resources,
            device,
            queue,
            &mut encoder,
            &Self::SIZE,
            view,
            Some(&self.depth),
            &vello_gpu::TextureBindings::new(),
            vello_gpu::TargetInit::Clear(vello_gpu::ClearSettings::Viewport {
                color: Color::WHITE,
            }),
        )?;
        queue.submit([encoder.finish()]);
        Ok(())
    }

    fn picture(&mut self) -> Result<Picture> {
        self.screen.take_picture()
    }

    fn device(&self) -> Option<wgpu::Device> {
        Some(self.screen.device.clone())
    }
}

impl Canvas for vello::Scene {
    type Path = BezPath;
    type Brush = (Brush, Option<Affine>);
    type Pen = Stroke;

    fn path(outline: Outline) -> BezPath {
        outline.path
    }

    fn brush(paint: &Paint) -> Self::Brush {
        let (brush, transform) = peniko_brush(paint);
        (brush, Some(transform).filter(|transform| *transform != Affine::IDENTITY))
    }

    fn pen(stroke: Stroke) -> Stroke {
        stroke
    }

    fn fill(&mut self, at: Affine, path: &BezPath, rule: Fill, brush: &Self::Brush) {
        Self::fill(self, rule, at, &brush.0, brush.1, path);
    }

    fn stroke(&mut self, at: Affine, path: &BezPath, pen: &Stroke, brush: &Self::Brush) {
        Self::stroke(self, pen, at, &brush.0, brush.1, path);
    }

    fn shadow(&mut self, at: Affine, shadow: &SoftRect) {
        self.draw_blurred_rounded_rect(at, shadow.rect, shadow.color, shadow.radius, shadow.sigma);
    }

    fn push(&mut self, at: Affine, area: Aabb, style: &LayerStyle<BezPath>) {
        let LayerStyle { ref clip, opacity, blend, is_isolated } = *style;
        match (clip, is_isolated) {
            (Some((clip, rule)), true) => self.push_layer(*rule, blend, opacity, at, clip),
            (Some((clip, rule)), false) => self.push_clip_layer(*rule, at, clip),
            (None, true) => {
                let area = if area.is_empty() { Rect::ZERO } else { area.into() };
                self.push_layer(Fill::NonZero, blend, opacity, Affine::IDENTITY, &area);
            }
            (None, false) => {}
        }
    }

    fn pop(&mut self, _: Affine, style: &LayerStyle<BezPath>) {
        if style.is_isolated || style.clip.is_some() {
            self.pop_layer();
        }
    }
}

pub struct Vello {
    screen: Screen,
    renderer: vello::Renderer,
    scene: vello::Scene,
    /// The whole scene, encoded once and appended under each frame's transform.
    retained: vello::Scene,
}

impl Vello {
    pub fn new(gpu: &Headless) -> Result<Self> {
        let antialiasing_support = vello::AaSupport::area_only();
        let options = vello::RendererOptions { antialiasing_support, ..Default::default() };
        Ok(Self {
            screen: Screen::new(gpu, TextureUsages::STORAGE_BINDING),
            renderer: vello::Renderer::new(&gpu.device, options)?,
            scene: vello::Scene::new(),
            retained: vello::Scene::new(),
        })
    }

    fn render(&mut self) -> Result {
        let params = vello::RenderParams {
            base_color: Color::WHITE,
            width: WIDTH,
            height: HEIGHT,
            antialiasing_method: vello::AaConfig::Area,
        };
        let Screen { device, queue, view } = &self.screen;
        Ok(self.renderer.render_to_texture(device, queue, &self.scene, view, &params)?)
    }
}

impl Peer for Vello {
    type Canvas = vello::Scene;

    fn submit(&mut self, calls: &DisplayList<Self::Canvas>, shift: Affine) -> Result {
        self.scene.reset();
        calls.play(&mut self.scene, shift);
        self.render()
    }

    fn picture(&mut self) -> Result<Picture> {
        self.screen.take_picture()
    }

    fn device(&self) -> Option<wgpu::Device> {
        Some(self.screen.device.clone())
    }

    fn retain(&mut self, calls: &DisplayList<Self::Canvas>) {
        self.retained.reset();
        calls.play(&mut self.retained, Affine::IDENTITY);
    }

    fn submit_retained(&mut self, _: &DisplayList<Self::Canvas>, shift: Affine) -> Result {
        self.scene.reset();
        self.scene.append(&self.retained, Some(shift));
        self.render()
    }
}
