//! Plans a frame: which draws go to which surface, and which pictures they need first.
//!
//! How a thing is drawn depends on the scene and the camera, never on what else survived, since
//! each way rounds differently. That is what makes a culled picture equal the unculled one.

mod filter;
mod layers;
mod leaves;
mod paints;
mod picture;
mod shapes;
mod surface;
mod thumbnails;

use std::ops::Range;
use std::time::{Duration, Instant};

use kurbo::{Affine, Vec2};
use peniko::Color;

use super::commands::{Call, Draw, HostLeaf, Inputs};
use super::meshes::Meshes;
use super::pages::PageId;
use super::params::{InlineClip, Params, edges};
use super::pipelines::Program;
use super::sheets::{Pass, Sheets, Source, Spot};
use super::splat::Splatter;
use super::textures::{TextureId, Textures};
use super::thumbnails::Thumbnails;
use super::uploads::Uploads;
use super::workshop::Workshop;
use super::{Budgets, FrameStats, GpuError, Target};
use crate::cull::{Op, span};
use crate::{Aabb, Camera, DrawList, View};
use layers::Finish;
pub(super) use paints::GradientRecord;
use picture::{Picture, far_origin};
use shapes::Part;
use surface::Surface;

/// What a frame is made of, and the caches behind it.
#[derive(Debug)]
pub(super) struct Resources {
    pub meshes: Meshes,
    pub textures: Textures,
    pub sheets: Sheets,
    pub thumbnails: Thumbnails,
    pub params: Vec<Params>,
    /// Tiles of stand-ins.
    pub data: Vec<u32>,
    pub inputs: Vec<Inputs>,
    pub host_leaves: Vec<HostLeaf>,
    pub stats: FrameStats,
    pub textures_dropped: bool,
    pub limits: wgpu::Limits,
    target: Target,
    /// Culls for the pictures of thumbnails.
    thumbnail_view: Option<View>,
    /// Whether the frame shows a thumbnail that is out of date, or none.
    lacks_thumbnails: bool,
    uploads: Uploads,
    splatter: Splatter,
    workshop: Workshop,
    surfaces: Vec<Surface>,
    spare_draws: Vec<Vec<Draw>>,
    /// The results of closed surfaces, for the layers that wait on them. `None` is a blank one.
    pictures: Vec<Option<Picture>>,
    meshing_time: Option<Duration>,
    /// When the frame first lacked a mesh, and how many it has lacked while it watched the time.
    meshing_since: Option<Instant>,
    meshes_lacked: usize,
    /// A surface that holds more pixels of pictures than this is drawn so far, to free them.
    most_held_pixels: u64,
}

impl Resources {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, target: Target) -> Self {
        let textures = Textures::new(device, queue);
        Self {
            meshes: Meshes::new(device, queue),
            sheets: Sheets::new(textures.max_side),
            textures,
            params: Vec::new(),
            data: Vec::new(),
            inputs: Vec::new(),
            host_leaves: Vec::new(),
            stats: FrameStats::default(),
            textures_dropped: false,
            limits: device.limits(),
            target,
            thumbnails: Thumbnails::default(),
            thumbnail_view: None,
            lacks_thumbnails: false,
            uploads: Uploads::default(),
            splatter: Splatter::default(),
            workshop: Workshop::default(),
            surfaces: Vec::new(),
            spare_draws: Vec::new(),
            pictures: Vec::new(),
            meshing_time: None,
            meshing_since: None,
            meshes_lacked: 0,
            most_held_pixels: 0,
        }
    }

    pub fn begin(&mut self, budgets: &Budgets) {
        self.sheets.begin(&mut self.textures);
        self.workshop.begin(budgets, &mut self.meshes);
        self.meshes.next_frame(budgets.mesh_bytes);
        self.thumbnails.next_frame(&mut self.textures, budgets.image_bytes);
        self.textures_dropped = self.textures.next_frame(budgets.image_bytes, budgets.layer_bytes);
        if self.textures_dropped {
            self.uploads.forget_dropped(&self.textures);
            self.thumbnails.forget_dropped(&self.textures);
        }
        self.lacks_thumbnails = false;
        self.params.clear();
        self.data.clear();
        self.inputs.clear();
        self.inputs.push([None; 2]);
        self.host_leaves.clear();
        self.surfaces.clear();
        self.pictures.clear();
        self.stats = FrameStats { is_final: true, ..FrameStats::default() };
        // A pixel takes 4 bytes, up to 16 more while it is drawn, and some are lost to packing.
        self.most_held_pixels = budgets.layer_bytes / 32;
        (self.meshing_time, self.meshing_since, self.meshes_lacked) =
            (budgets.meshing_time, None, 0);
    }

    /// Whether a mesh that is lacking must wait for a later frame. Each frame makes a few, whatever the time.
    fn is_out_of_time(&mut self) -> bool {
        const MESHES_A_LOOK: usize = 16;
        let Some(allowed) = self.meshing_time else { return false };
        let since = *self.meshing_since.get_or_insert_with(Instant::now);
        self.meshes_lacked += 1;
        if self.stats.is_final && self.meshes_lacked.is_multiple_of(MESHES_A_LOOK) {
            self.stats.is_final = since.elapsed() <= allowed;
        }
        !self.stats.is_final
    }

    /// See [`super::pages::Pages::use_scratch`].
    fn use_scratch(&mut self, is_on: bool) {
        self.workshop.catch_up(&mut self.meshes);
        self.meshes.pages.use_scratch(is_on);
    }

    /// Sends the frame's new meshes, and makes its draws name them and not their orders.
    pub fn finish_meshes(&mut self) -> Result<(), GpuError> {
        let finished = self.workshop.finish(&mut self.meshes);
        self.meshes.pages.finish();
        self.stats.failed.append(&mut self.workshop.failed);
        let delivered = &self.workshop.delivered;
        if finished.is_ok() && !delivered.is_empty() {
            self.sheets.replace_draws(|draw, draws| match &draw.call {
                Call::Mesh(PageId::ORDERS, orders) => {
                    delivered[span(orders)].iter().for_each(|piece| {
                        Draw::mesh(draws, piece, draw.program, draw.params.start, draw.inputs)
                    })
                }
                _ => draws.push(draw),
            });
        }
        finished
    }

    pub fn is_final(&self) -> bool {
        self.stats.is_final && !self.lacks_thumbnails
    }

    pub fn end(&mut self) {
        self.stats.is_final = self.is_final();
        self.stats.mesh_bytes = self.meshes.pages.bytes();
        (self.stats.image_bytes, self.stats.layer_bytes) =
            (self.textures.bytes(true), self.textures.bytes(false));
    }

    /// Plans the host's pass to show the kept picture.
    pub fn show_kept(&mut self, texture: TextureId, camera: &Camera) {
        let (area, spot) = (
            camera.viewport(),
            Spot { source: Source::Texture(texture), corner: Vec2::ZERO, depth: 0 },
        );
        self.open_host_surface(area);
        self.show(Some(Picture::new(spot, area)).filter(|_| camera.is_valid()), area);
    }

    /// Draws a picture of the whole scene in the host's pass, which ends the frame.
    fn show(&mut self, picture: Option<Picture>, area: Aabb) {
        if let Some(picture) = picture {
            let origin = far_origin(area);
            self.draw_picture(
                &picture.seen_through(Affine::translate(origin)),
                area.translate(-origin),
                1.0,
                None,
                self.target.takes_linear_light(),
            );
        }
        self.close_host_surface();
    }
}

pub(super) fn clear_color(color: Color) -> wgpu::Color {
    // On the levels of 8 bits, a clear and a quad give the same bytes.
    let [r, g, b, a] =
        color.premultiply().to_rgba8().to_u8_array().map(|level| f64::from(level) / 255.0);
    wgpu::Color { r, g, b, a }
}

/// How the leaves at hand get to the current surface.
#[derive(Clone, Copy, Debug)]
struct Context {
    /// From scene units less the camera's centre to the surface's pixels.
    lens: Affine,
    /// The surface's pixels, and those of them in which the leaves are needed.
    surface: Aabb,
    window: Aabb,
    clip: Option<InlineClip>,
    alpha: f32,
}

/// A leaf or group, and its group's space as a position among the list's frames.
#[derive(Clone, Copy, Debug)]
struct Placed {
    slot: u32,
    frame: u32,
}

/// What is left to do, next last. A stack of these, not recursion, lets layers nest to any depth.
#[derive(Debug)]
enum Job {
    /// Steps of the list, less so many leaves of the first.
    Ops {
        ops: Range<usize>,
        done: usize,
        context: Context,
    },
    Shape {
        leaf: Placed,
        context: Context,
    },
    Part {
        leaf: Placed,
        part: Part,
        context: Context,
    },
    Clip {
        group: Placed,
        context: Context,
    },
    Open {
        area: Aabb,
        is_solo: bool,
    },
    Close,
    Finish(Box<Finish>),
}

/// Plans one list.
pub(super) struct Planner<'a, K> {
    list: DrawList<'a, K>,
    frame: &'a mut Resources,
    jobs: Vec<Job>,
}

impl<'a, K> Planner<'a, K> {
    pub fn new(frame: &'a mut Resources, list: DrawList<'a, K>) -> Self {
        frame.meshes.shortcuts.follow(list.scene);
        Self { list, frame, jobs: Vec::new() }
    }

    /// Plans the list as a whole frame.
    pub fn root(mut self, background: Color) -> Result<(), GpuError> {
        let (area, target) = (self.list.area(), self.frame.target);
        let root = self
            .list
            .scene
            .group(self.list.record.group.unwrap_or(self.list.scene.root().slot()))
            .summary;
        self.take_thumbnails()?;
        self.frame.open_host_surface(area);
        if area.area() <= 0.0 {
            self.frame.close_host_surface();
        } else if target.takes_linear_light()
            || target.sample_count < 4
            || root.blends
            || root.has_many_layers()
        {
            let picture = self.offscreen(background, true)?;
            self.frame.show(picture, area);
        } else {
            if background.components[3] > 0.0 {
                let wgpu::Color { r, g, b, a } = clear_color(background);
                let mut params = Params::new(edges(area.translate(-far_origin(area))), 1.0, None);
                params.set(5, [super::params::row([r, g, b, a])]);
                self.frame.draw(Program::Solid, params, Call::Quads(1), [None; 2]);
            }
            self.run()?;
            self.frame.close_host_surface();
        }
        Ok(())
    }

    /// Plans the list's area to be drawn anew in the kept picture.
    pub fn redraw(mut self, background: Color, kept: TextureId) -> Result<(), GpuError> {
        self.take_thumbnails()?;
        let picture = self.offscreen(background, true)?;
        if let Some(from) =
            picture.and_then(|picture| self.frame.sheets.texture(picture.spot.source))
        {
            self.frame.sheets.passes.push(Pass::Copy {
                from,
                corner: Vec2::ZERO,
                to: kept,
                area: self.list.area(),
            });
        }
        self.frame.sheets.release(&mut self.frame.textures);
        Ok(())
    }

    /// Only a solo surface has a background.
    fn offscreen(&mut self, background: Color, is_solo: bool) -> Result<Option<Picture>, GpuError> {
        self.frame.open_surface(self.list.area(), is_solo.then(|| clear_color(background)))?;
        self.frame.surface().is_needed = true;
        self.run()?;
        Ok(self.frame.close_surface())
    }

    fn run(&mut self) -> Result<(), GpuError> {
        if self.list.is_cut_short() {
            return Err(GpuError::TooMany("instances in view"));
        }
        let context = Context::of_surface(self.list.record.lens, self.list.area());
        self.jobs.push(Job::Ops { ops: 0..self.list.record.ops.len(), done: 0, context });
        while let Some(job) = self.jobs.pop() {
            match job {
                Job::Ops { ops, done, context } => self.ops(ops, done, &context)?,
                Job::Shape { leaf, context } => self.shape(leaf, &context),
                Job::Part { leaf, part, context } => self.part(leaf, part, &context)?,
                Job::Clip { group, context } => self.clip_parts(group, &context),
                Job::Open { area, is_solo } => {
                    self.frame.open_surface(area, is_solo.then_some(wgpu::Color::TRANSPARENT))?
                }
                Job::Close => {
                    let picture = self.frame.close_surface();
                    self.frame.pictures.push(picture);
                }
                Job::Finish(finish) => self.finish_layer(*finish)?,
            }
        }
        Ok(())
    }

    /// Plans steps until one needs jobs of its own, under which it leaves the rest.
    fn ops(
        &mut self,
        mut ops: Range<usize>,
        mut done: usize,
        context: &Context,
    ) -> Result<(), GpuError> {
        let record = self.list.record;
        while ops.start < ops.end {
            match record.ops[ops.start] {
                Op::Leaves { frame, ref leaves } => {
                    let leaves = &record.leaves[span(leaves)];
                    done += self.simple_leaves(frame, &leaves[done..], context);
                    if let Some(&leaf) = leaves.get(done) {
                        self.jobs.push(Job::Ops { ops, done: done + 1, context: *context });
                        return self.other_leaf(leaf, frame, context);
                    }
                }
                Op::StandIns { ref clusters, .. } => {
                    self.stand_ins(&record.clusters[span(clusters)], context)
                }
                Op::Thumbnail(ref thumbnail) => self.thumbnail(thumbnail, context),
                Op::Push { group, frame, end, .. } => {
                    self.jobs.push(Job::Ops {
                        ops: end as usize + 1..ops.end,
                        done: 0,
                        context: *context,
                    });
                    return self.group_layer(
                        Placed { slot: group, frame },
                        ops.start + 1..end as usize,
                        context,
                    );
                }
                Op::PushMask { .. } | Op::Pop { .. } => {
                    unreachable!("a layer's own job takes its mask and its pop")
                }
            }
            (ops.start, done) = (ops.start + 1, 0);
        }
        Ok(())
    }
}

impl Context {
    /// For a new surface of `area`.
    fn of_surface(lens: Affine, area: Aabb) -> Self {
        let origin = far_origin(area);
        let surface = area.translate(-origin);
        Self {
            lens: lens.then_translate(-origin),
            surface,
            window: surface,
            clip: None,
            alpha: 1.0,
        }
    }

    /// The clip, unless it is sure to leave the box alone.
    fn clip_for(&self, pixels: Aabb) -> Option<&InlineClip> {
        self.clip.as_ref().filter(|clip| !clip.contains(pixels.intersection(self.surface)))
    }
}
