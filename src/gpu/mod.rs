//! Draws a [`DrawList`] with wgpu.
//!
//! The host owns the device and the pass, and submits the frame. [`Renderer::prepare`] makes the meshes that
//! are missing and records any offscreen passes; [`Renderer::render`] then draws into the host's
//! pass, within its viewport, with premultiplied alpha. [`Headless`] does all of that for a host
//! that only wants pixels.

mod commands;
mod frame_buffer;
mod gather;
mod headless;
mod meshes;
mod order;
mod pages;
mod params;
mod pipelines;
mod plan;
mod settings;
mod sheets;
mod shortcuts;
mod splat;
mod textures;
mod thumbnails;
mod uploads;
mod workshop;

use peniko::Color;

use commands::Encoder;
pub use commands::{DrawHost, HostLeaf};
pub use headless::{Headless, Pixels, request_device};
use plan::{Planner, Resources};
pub use settings::{Budgets, FrameStats, GpuError, Target};
use textures::TextureId;
use thumbnails::Thumbnails;

use crate::{Aabb, Camera, DrawList, Scene, View};

/// Draws lists into one kind of target, keeping meshes and textures on the GPU between frames.
///
/// It holds one prepared frame, whose buffers are written when the queue is next submitted. Two
/// views in one submit need a renderer each. After a lost device, make a new one: a scene holds
/// nothing of the GPU's.
#[derive(Debug)]
pub struct Renderer {
    /// Painted first. Unlike the host's own pixels, it takes part in blend modes, and an `*Srgb`
    /// target mixes translucent paint with it as a plain target does.
    pub background: Color,
    /// How much is kept between frames, and how long a frame may spend on new meshes.
    pub budgets: Budgets,
    resources: Resources,
    encoder: Encoder,
    kept: Option<Kept>,
}

/// The picture that damage is redrawn into.
#[derive(Clone, Copy, Debug)]
struct Kept {
    texture: TextureId,
    size: [u32; 2],
    background: Color,
    /// False if a frame failed, or was drawn with stale meshes.
    is_whole: bool,
}

impl Renderer {
    /// A renderer for passes of this kind. A texture format alone means 4 samples and no depth buffer.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, target: impl Into<Target>) -> Self {
        let target = target.into();
        Self {
            background: Color::TRANSPARENT,
            budgets: Budgets::DEFAULT,
            resources: Resources::new(device, queue, target),
            encoder: Encoder::new(device, queue, target),
            kept: None,
        }
    }

    /// Gets the list ready to be drawn, and records its offscreen passes. Custom leaves with no
    /// [painter](crate::Custom::painted_by) are skipped. The encoder must be submitted, as this frame and
    /// later ones may need what it records. After an error, `render` draws nothing.
    ///
    /// When the meshes outgrow a buffer, this submits a copy of it, and with that the queue's pending writes.
    pub fn prepare<K>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        list: &DrawList<'_, K>,
    ) -> Result<&FrameStats, GpuError> {
        self.prepare_with(encoder, list, &mut |_, _| {})
    }

    /// As [`Self::prepare`], calling `host` to draw each custom leaf that lies in an offscreen layer.
    pub fn prepare_with<K>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        list: &DrawList<'_, K>,
        host: &mut DrawHost<'_>,
    ) -> Result<&FrameStats, GpuError> {
        self.resources.begin(&self.budgets);
        let planned = Planner::new(&mut self.resources, *list).root(self.background);
        self.finish(planned, encoder, host)
    }

    /// Culls and redraws only what [edits have damaged](Scene::damage), into a picture that the
    /// renderer keeps, and gets that ready to be drawn. Its bytes are those of a full redraw into it.
    pub fn prepare_damage<K>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene<K>,
        camera: &Camera,
        view: &mut View,
        host: &mut DrawHost<'_>,
    ) -> Result<&FrameStats, GpuError> {
        self.resources.begin(&self.budgets);
        let (size, background) = (camera.size, self.background);
        let planned = self.resources.sheets.check_size(camera.viewport()).and_then(|()| {
            let kept = match self.kept.take() {
                Some(kept) if kept.size == size => kept,
                other => {
                    other.into_iter().for_each(|old| self.resources.textures.release(old.texture));
                    Kept {
                        texture: self.resources.textures.acquire(size, 1),
                        size,
                        background,
                        is_whole: false,
                    }
                }
            };
            if !kept.is_whole || kept.background != background || !camera.is_valid() {
                view.invalidate();
            }
            self.kept = Some(Kept { background, is_whole: false, ..kept });
            let damage: smallvec::SmallVec<[Aabb; 8]> = scene.damage(camera, view).into();
            for area in damage {
                Planner::new(&mut self.resources, scene.cull_area(camera, area, view))
                    .redraw(background, kept.texture)?;
            }
            self.resources.show_kept(kept.texture, camera);
            self.kept = Some(Kept { background, is_whole: self.resources.is_final(), ..kept });
            Ok(())
        });
        self.finish(planned, encoder, host)
    }

    /// Draws the prepared frame. It sets the pass's pipeline, bind groups 0 and 1, vertex buffers 0
    /// and 1 and index buffer, and leaves its viewport, scissor and depth buffer alone.
    pub fn render(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.render_with(pass, &mut |_, _| {});
    }

    /// As [`Self::render`], calling `host` to draw each custom leaf in its turn.
    pub fn render_with(&self, pass: &mut wgpu::RenderPass<'_>, host: &mut DrawHost<'_>) {
        self.encoder.draw_root(pass, &self.resources, host);
    }

    /// What the prepared frame holds.
    pub fn stats(&self) -> &FrameStats {
        &self.resources.stats
    }

    fn finish(
        &mut self,
        planned: Result<(), GpuError>,
        encoder: &mut wgpu::CommandEncoder,
        host: &mut DrawHost<'_>,
    ) -> Result<&FrameStats, GpuError> {
        self.encoder.gatherer.clear_jobs();
        let meshed = self.resources.finish_meshes();
        let uploaded = planned.and(meshed).and_then(|()| self.encoder.upload(&mut self.resources));
        if uploaded.is_err() {
            self.resources.sheets.abandon();
            self.resources.thumbnails = Thumbnails::default();
            self.kept.iter_mut().for_each(|kept| kept.is_whole = false);
        }
        self.encoder.record_passes(encoder, &self.resources, host);
        self.resources.end();
        uploaded.map(|()| &self.resources.stats)
    }
}
