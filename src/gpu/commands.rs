//! Turns a planned frame into wgpu commands.

use std::ops::Range;

use kurbo::{Affine, Vec2};

use super::frame_buffer::FrameBuffer;
use super::gather::Gatherer;
use super::pages::{Page, PageId, Piece};
use super::pipelines::{Pipelines, Program};
use super::plan::Resources;
use super::sheets::{Pass, Source};
use super::textures::{TextureId, create_view};
use super::{GpuError, Target};
use crate::{HashMap, NodeId};

/// The kind of pass that filter steps are drawn in.
const FLAT: Target = Target { sample_count: 1, ..Target::OFFSCREEN };

/// A custom leaf whose turn has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostLeaf {
    /// The leaf; [`Scene::key`](crate::Scene::key) gives the host's key.
    pub node: NodeId,
    /// From the leaf's own space to the pass's clip space.
    pub to_clip: Affine,
    /// The kind of pass: the host's own, or [`Target::OFFSCREEN`] inside a layer. There, paint
    /// premultiplied sRGB-encoded colour, and the layer's clip, opacity and effects apply to it.
    pub target: Target,
}

/// Draws a custom leaf into a pass. It may set any state but the viewport and the scissor.
pub type DrawHost<'a> = dyn FnMut(&mut wgpu::RenderPass<'_>, &HostLeaf) + 'a;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Call {
    Mesh(PageId, Range<u32>),
    /// Meshes of a page, whose indices were [gathered](Gatherer).
    Gathered(PageId, Range<u32>),
    Quads(u32),
    Scissor([u32; 4]),
    /// A position in the frame's list of host leaves.
    Host(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Draw {
    pub call: Call,
    pub program: Program,
    /// Positions in the frame's parameters, each for an instance of the call.
    pub params: Range<u32>,
    /// A position in the frame's list of pairs of textures; 0 is none.
    pub inputs: u32,
}

impl Draw {
    /// A call that needs no program.
    pub fn of(call: Call) -> Self {
        Self { call, program: Program::Plain, params: 0..0, inputs: 0 }
    }

    /// Adds a mesh to the last of the draws if it follows that one's in its page, and else adds a draw.
    #[inline]
    pub fn mesh(draws: &mut Vec<Self>, mesh: &Piece, program: Program, params: u32, inputs: u32) {
        match draws.last_mut() {
            Some(Self {
                call: Call::Mesh(page, indices),
                params: last,
                program: last_program,
                inputs: last_inputs,
            }) if indices.end == mesh.first
                && (*page, last.start, *last_program, *last_inputs)
                    == (mesh.page, params, program, inputs) =>
            {
                indices.end += mesh.count;
            }
            _ if mesh.count == 0 => {}
            _ => draws.push(Self {
                call: Call::Mesh(mesh.page, mesh.first..mesh.first + mesh.count),
                program,
                params: params..params + 1,
                inputs,
            }),
        }
    }
}

pub(super) type Inputs = [Option<Source>; 2];

#[derive(Debug)]
pub(super) struct Encoder {
    device: wgpu::Device,
    queue: wgpu::Queue,
    target: Target,
    pipelines: Pipelines,
    pub gatherer: Gatherer,
    params: FrameBuffer,
    data: FrameBuffer,
    data_group: wgpu::BindGroup,
    sampler: wgpu::Sampler,
    blank: wgpu::TextureView,
    texture_groups: HashMap<[Option<TextureId>; 2], wgpu::BindGroup>,
    /// The bind group of each of the frame's pairs of textures.
    inputs: Vec<wgpu::BindGroup>,
}

pub(super) fn bind<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource<'_>; N],
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("cull2d"),
        layout,
        entries: &entries,
    })
}

impl Encoder {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, target: Target) -> Self {
        let (pipelines, data) =
            (Pipelines::new(device), FrameBuffer::new(device, wgpu::BufferUsages::STORAGE));
        Self {
            device: device.clone(),
            queue: queue.clone(),
            target,
            gatherer: Gatherer::new(device),
            params: FrameBuffer::new(device, wgpu::BufferUsages::VERTEX),
            data_group: bind(device, &pipelines.data_layout, [data.as_entire_binding()]),
            data,
            pipelines,
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                label: Some("cull2d"),
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
            blank: create_view(
                device,
                "cull2d blank",
                [1, 1],
                1,
                1,
                wgpu::TextureUsages::TEXTURE_BINDING,
            ),
            texture_groups: HashMap::default(),
            inputs: Vec::new(),
        }
    }

    /// Sends the frame's numbers, and makes the pipelines and bind groups that it needs.
    pub fn upload(&mut self, frame: &mut Resources) -> Result<(), GpuError> {
        let write = |target: &mut FrameBuffer, bytes: &[u8], limit: u64, what| {
            let needed = bytes.len() as u64;
            if needed > limit {
                return Err(GpuError::TooMany(what));
            }
            let is_new = target.reserve(&self.device, needed, limit);
            if needed > 0 {
                self.queue.write_buffer(target, 0, bytes);
            }
            Ok(is_new)
        };
        write(
            &mut self.params,
            bytemuck::cast_slice(&frame.params),
            frame.limits.max_buffer_size,
            "draw calls",
        )?;
        let data_limit =
            frame.limits.max_storage_buffer_binding_size.min(frame.limits.max_buffer_size);
        if write(&mut self.data, bytemuck::cast_slice(&frame.data), data_limit, "stand-ins")? {
            self.data_group =
                bind(&self.device, &self.pipelines.data_layout, [self.data.as_entire_binding()]);
        }

        self.gatherer.plan(frame, &self.queue);

        if frame.textures_dropped || self.texture_groups.len() > 4 * frame.inputs.len() + 1024 {
            self.texture_groups.clear();
        }
        self.inputs.clear();
        for sources in &frame.inputs {
            let pair = sources.map(|source| frame.sheets.texture(source?));
            let group = self.texture_groups.entry(pair).or_insert_with(|| {
                let [first, second] = pair.map(|id| {
                    wgpu::BindingResource::TextureView(
                        id.map_or(&self.blank, |id| frame.textures.view(id)),
                    )
                });
                bind(
                    &self.device,
                    &self.pipelines.textures_layout,
                    [first, second, wgpu::BindingResource::Sampler(&self.sampler)],
                )
            });
            self.inputs.push(group.clone());
        }

        let offscreen = frame.sheets.passes.iter().filter_map(|pass| match pass {
            Pass::Draw { samples, draws, .. } => Some((
                draws,
                if samples.is_some() { (Target::OFFSCREEN, true) } else { (FLAT, false) },
            )),
            Pass::Copy { .. } => None,
        });
        frame.stats.passes = offscreen.clone().count();
        for (draws, (target, blends)) in
            offscreen.chain([(&frame.sheets.root, (self.target, true))])
        {
            let mut compiled = None;
            for draw in &frame.sheets.draws[draws.clone()] {
                let triangles = match &draw.call {
                    Call::Mesh(page, indices) | Call::Gathered(page, indices) => {
                        frame.meshes.pages.touch(*page, indices.len() as u64);
                        indices.len() as u64 / 3
                    }
                    Call::Quads(count) => 2 * u64::from(*count) * draw.params.len() as u64,
                    Call::Scissor(_) | Call::Host(_) => continue,
                };
                (frame.stats.draw_calls, frame.stats.triangles) =
                    (frame.stats.draw_calls + 1, frame.stats.triangles + triangles);
                if compiled.replace(draw.program) != Some(draw.program) {
                    self.pipelines.compile(draw.program, target, blends);
                }
            }
        }
        Ok(())
    }

    pub fn record_passes(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Resources,
        host: &mut DrawHost<'_>,
    ) {
        self.gatherer.record(encoder, &frame.limits);
        let view = |id| frame.textures.view(id);
        for pass in &frame.sheets.passes {
            match *pass {
                Pass::Copy { from, corner, to, area } => {
                    let at = |id, Vec2 { x, y }| wgpu::TexelCopyTextureInfo {
                        origin: wgpu::Origin3d { x: x as u32, y: y as u32, z: 0 },
                        ..view(id).texture().as_image_copy()
                    };
                    let extent = wgpu::Extent3d {
                        width: area.width() as u32,
                        height: area.height() as u32,
                        depth_or_array_layers: 1,
                    };
                    encoder.copy_texture_to_texture(
                        at(from, corner),
                        at(to, area.min.to_vec2()),
                        extent,
                    );
                }
                Pass::Draw { samples, color, clear, keeps_samples, ref draws } => {
                    let store = if samples.is_some() && !keeps_samples {
                        wgpu::StoreOp::Discard
                    } else {
                        wgpu::StoreOp::Store
                    };
                    let ops = wgpu::Operations {
                        load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
                        store,
                    };
                    let mut pass = begin_pass(
                        encoder,
                        view(samples.unwrap_or(color)),
                        samples.map(|_| view(color)),
                        ops,
                    );
                    let (edge, side) = frame.sheets.viewport;
                    pass.set_viewport(edge, edge, side, side, 0.0, 1.0);
                    let target = if samples.is_some() { Target::OFFSCREEN } else { FLAT };
                    self.draw(&mut pass, frame, draws.clone(), (target, samples.is_some()), host);
                    // wgpu's OpenGL backend resolves only what the last scissor leaves.
                    let whole = view(color).texture();
                    pass.set_scissor_rect(0, 0, whole.width(), whole.height());
                }
            }
        }
    }

    fn page_group<'a>(&self, page: &'a Page, frame: &Resources) -> &'a wgpu::BindGroup {
        // A page that is too large to bind whole has one mesh, whose gradient comes first.
        let size = wgpu::BufferSize::new(
            page.vertices.size().min(frame.limits.max_storage_buffer_binding_size & !3),
        );
        let binding = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &page.vertices,
            offset: 0,
            size,
        });
        page.as_data.get_or_init(|| bind(&self.device, &self.pipelines.data_layout, [binding]))
    }

    pub fn draw_root(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        frame: &Resources,
        host: &mut DrawHost<'_>,
    ) {
        self.draw(pass, frame, frame.sheets.root.clone(), (self.target, true), host);
    }

    fn draw(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        frame: &Resources,
        draws: Range<usize>,
        (target, blends): (Target, bool),
        host: &mut DrawHost<'_>,
    ) {
        // What the pass has bound. The host may change any of it.
        let (mut program, mut inputs, mut page, mut data) = (None, None, None, None);
        for draw in &frame.sheets.draws[draws] {
            match draw.call {
                Call::Scissor([x, y, width, height]) => pass.set_scissor_rect(x, y, width, height),
                Call::Host(leaf) => {
                    host(pass, &HostLeaf { target, ..frame.host_leaves[leaf] });
                    (program, inputs, page, data) = (None, None, None, None);
                }
                Call::Mesh(..) | Call::Gathered(..) | Call::Quads(_) => {
                    let needed_data = match (&draw.call, draw.program) {
                        (Call::Mesh(id, _) | Call::Gathered(id, _), Program::Painted(kind))
                            if kind.is_gradient() =>
                        {
                            Some(*id)
                        }
                        (_, Program::StandIns) => None,
                        _ => data.flatten(),
                    };
                    if data.replace(needed_data) != Some(needed_data) {
                        let page = needed_data.and_then(|id| frame.meshes.pages.get(id));
                        pass.set_bind_group(
                            0,
                            page.map_or(&self.data_group, |page| self.page_group(page, frame)),
                            &[],
                        );
                    }
                    if program.is_none() {
                        pass.set_vertex_buffer(0, self.params.slice(..));
                    }
                    if program.replace(draw.program) != Some(draw.program) {
                        pass.set_pipeline(self.pipelines.get(draw.program, target, blends));
                    }
                    if inputs.is_none() || (draw.inputs != 0 && inputs != Some(draw.inputs)) {
                        pass.set_bind_group(
                            1,
                            &self.inputs[*inputs.insert(draw.inputs) as usize],
                            &[],
                        );
                    }
                }
            }
            match draw.call {
                Call::Mesh(id, ref indices) | Call::Gathered(id, ref indices) => {
                    let is_gathered = matches!(draw.call, Call::Gathered(..));
                    let bound = page.replace((id, is_gathered));
                    if let Some(buffers) = frame.meshes.pages.get(id).filter(|_| bound != page) {
                        if bound.is_none_or(|bound| bound.0 != id) {
                            pass.set_vertex_buffer(1, buffers.vertices.slice(..));
                        }
                        let indices =
                            if is_gathered { &self.gatherer.indices } else { &buffers.indices };
                        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    }
                    pass.draw_indexed(indices.clone(), 0, draw.params.clone());
                }
                Call::Quads(count) => pass.draw(0..6 * count, draw.params.clone()),
                Call::Scissor(_) | Call::Host(_) => {}
            }
        }
    }
}

pub(super) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    resolve_target: Option<&wgpu::TextureView>,
    ops: wgpu::Operations<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let attachment =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("cull2d"),
        color_attachments: &[Some(attachment)],
        ..Default::default()
    })
}
