use std::sync::mpsc;

use peniko::Color;

use super::commands::begin_pass;
use super::textures::create_view;
use super::{FrameStats, GpuError, Renderer, Target};
use crate::{Aabb, Camera, DrawList, Scene, View};

/// A large picture is drawn in tiles of this side.
const TILE: u32 = 4096;

/// Picks an adapter, one that can show `surface` if that is given, and opens it with its own
/// limits and, where it has them, timestamps.
pub fn request_device(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface<'_>>,
) -> Result<(wgpu::Adapter, wgpu::Device, wgpu::Queue), GpuError> {
    let power_preference =
        wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let options = wgpu::RequestAdapterOptions {
        power_preference,
        compatible_surface: surface,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    let timestamps =
        wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("cull2d"),
        required_features: adapter.features() & timestamps,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    Ok((adapter, device, queue))
}

/// A picture in memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Pixels {
    /// The width and height.
    pub size: [u32; 2],
    /// Premultiplied sRGB RGBA, row by row.
    pub data: Vec<[u8; 4]>,
}

impl Pixels {
    /// The pixel in a column and row.
    pub fn at(&self, x: u32, y: u32) -> [u8; 4] {
        self.data[y as usize * self.size[0] as usize + x as usize]
    }

    /// The bytes with straight alpha, as a PNG holds them.
    pub fn into_straight(mut self) -> Vec<u8> {
        for [r, g, b, alpha] in self.data.iter_mut().filter(|pixel| !matches!(pixel[3], 0 | 255)) {
            let alpha = u32::from(*alpha);
            [r, g, b].into_iter().for_each(|level| {
                *level = ((u32::from(*level) * 255 + alpha / 2) / alpha).min(255) as u8
            });
        }
        self.data.into_flattened()
    }

    /// Reads back the top left `size` of a texture with four bytes a pixel, after all that was submitted.
    pub fn read(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        texture: &wgpu::Texture,
        size: [u32; 2],
    ) -> Result<Self, GpuError> {
        // On a lost device the buffer is invalid, which is an error to return and not to panic on.
        let errors = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let stride = (size[0] * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let bytes = u64::from(stride) * u64::from(size[1]);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("cull2d readback"),
            size: bytes,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(stride),
            rows_per_image: None,
        };
        let extent = wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            extent,
        );
        queue.submit([encoder.finish()]);

        let (sender, receiver) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        pollster::block_on(errors.pop()).map_or(Ok(()), |_| {
            Err(failed("the texture could not be read; the device may be lost"))
        })?;
        device.poll(wgpu::PollType::wait_indefinitely()).map_err(failed)?;
        receiver.recv().map_err(failed)?.map_err(failed)?;
        let mapped = buffer.get_mapped_range(..).map_err(failed)?;
        let rows =
            mapped.chunks(stride as usize).flat_map(|row| &row.as_chunks().0[..size[0] as usize]);
        Ok(Self { size, data: rows.copied().collect() })
    }
}

impl std::fmt::Debug for Pixels {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Pixels").field("size", &self.size).finish_non_exhaustive()
    }
}

fn failed(error: impl std::fmt::Display) -> GpuError {
    GpuError::Device(error.to_string())
}

/// A device, a renderer and a texture, for pictures with no window.
///
/// ```
/// use cull2d::{Aabb, At, Camera, Scene, Shape, View, gpu::Headless, peniko::Color};
///
/// let mut scene = Scene::new();
/// scene.insert(At::top(scene.root()), (), Shape::new(Aabb::new(2.0, 2.0, 6.0, 6.0)).fill(Color::WHITE))?;
/// let picture = Headless::new()?.picture(&scene, &Camera::new([8, 8]), &mut View::new())?;
/// assert_eq!((picture.at(1, 1), picture.at(2, 2)), ([0; 4], [255; 4]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Headless {
    /// The adapter that the device is of.
    pub adapter: wgpu::Adapter,
    /// The device.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    /// Its background and budgets may be set.
    pub renderer: Renderer,
    /// The attachment with 4 samples, and the texture that it is resolved into.
    canvas: Option<[wgpu::TextureView; 2]>,
    stats: FrameStats,
}

impl Headless {
    /// Opens the best adapter. wgpu's environment variables, such as `WGPU_BACKEND`, apply.
    pub fn new() -> Result<Self, GpuError> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let (adapter, device, queue) = request_device(&instance, None)?;
        Ok(Self::on(adapter, device, queue))
    }

    /// A fresh renderer and texture on a device that is already open.
    pub fn on(adapter: wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            renderer: Renderer::new(&device, &queue, Target::OFFSCREEN),
            adapter,
            device,
            queue,
            canvas: None,
            stats: FrameStats::default(),
        }
    }

    /// Culls and draws the camera's whole picture, in tiles if it is large.
    pub fn picture<K>(
        &mut self,
        scene: &Scene<K>,
        camera: &Camera,
        view: &mut View,
    ) -> Result<Pixels, GpuError> {
        let [width, height] = camera.size.map(|side| side as usize);
        let mut data = Vec::new();
        data.try_reserve_exact(width.saturating_mul(height))
            .map_err(|_| GpuError::TooMany("pixels"))?;
        data.resize(width * height, [0; 4]);
        self.stats = FrameStats { is_final: true, ..FrameStats::default() };
        // Under a turned camera a layer may be half as large again as its tile.
        let side = TILE.min(self.renderer.resources.sheets.longest_side() / 2) as usize;
        for (left, top) in (0..height)
            .step_by(side)
            .flat_map(|top| (0..width).step_by(side).map(move |left| (left, top)))
        {
            let area = Aabb::from_xywh(left as f64, top as f64, side as f64, side as f64);
            let tile = self.draw(&scene.cull_area(camera, area, view))?;
            self.stats.add(self.renderer.stats());
            for (row, pixels) in tile.data.chunks(tile.size[0].max(1) as usize).enumerate() {
                data[(top + row) * width + left..][..pixels.len()].copy_from_slice(pixels);
            }
        }
        Ok(Pixels { size: camera.size, data })
    }

    /// Draws the pixels of a list's [area](DrawList::area): one tile of a picture of any size, if
    /// the list is from [`Scene::cull_area`].
    pub fn draw<K>(&mut self, list: &DrawList<'_, K>) -> Result<Pixels, GpuError> {
        let size = [list.area().width() as u32, list.area().height() as u32];
        if size.contains(&0) {
            return Ok(Pixels { size, data: Vec::new() });
        }
        self.renderer.resources.sheets.check_size(list.area())?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.renderer.prepare(&mut encoder, list)?;
        self.record(&mut encoder, size, Color::TRANSPARENT);
        self.queue.submit([encoder.finish()]);
        self.read()
    }

    /// What the last [picture](Self::picture) took, summed over its tiles.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    /// Records the pass that clears the texture to a colour and draws the prepared frame in it.
    /// With [`Renderer::prepare`] before and a submit after, this is a frame with no read back.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, size: [u32; 2], clear: Color) {
        let size = size.map(|side| side.clamp(1, self.renderer.resources.textures.max_side));
        self.canvas
            .take_if(|[_, color]| [color.texture().width(), color.texture().height()] != size);
        let [samples, color] = self.canvas.get_or_insert_with(|| {
            let attachment = wgpu::TextureUsages::RENDER_ATTACHMENT;
            [(4, attachment), (1, attachment | wgpu::TextureUsages::COPY_SRC)].map(
                |(samples, usage)| {
                    create_view(&self.device, "cull2d canvas", size, samples, 1, usage)
                },
            )
        });
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(super::plan::clear_color(clear)),
            store: wgpu::StoreOp::Discard,
        };
        self.renderer.render(&mut begin_pass(encoder, samples, Some(color), ops));
    }

    /// The texture's pixels, once all that was submitted is drawn.
    pub fn read(&self) -> Result<Pixels, GpuError> {
        let Some([_, color]) = &self.canvas else {
            return Ok(Pixels { size: [0, 0], data: Vec::new() });
        };
        Pixels::read(
            &self.device,
            &self.queue,
            color.texture(),
            [color.texture().width(), color.texture().height()],
        )
    }
}
