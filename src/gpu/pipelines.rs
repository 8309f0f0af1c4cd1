use super::Target;
use super::params::Params;
use crate::HashMap;
use crate::mesh::Vertex;

const SOURCE: &str = concat!(
    include_str!("../../shaders/common.wgsl"),
    include_str!("../../shaders/mesh.wgsl"),
    include_str!("../../shaders/quad.wgsl"),
    include_str!("../../shaders/shadow.wgsl"),
    include_str!("../../shaders/stand_ins.wgsl"),
    include_str!("../../shaders/thumbnail.wgsl"),
    include_str!("../../shaders/picture.wgsl"),
    include_str!("../../shaders/filter.wgsl"),
);

/// What a mesh is painted with, numbered as `PAINT` in mesh.wgsl.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PaintKind {
    Linear,
    Radial,
    Sweep,
    Nearest,
    Smooth,
    Bicubic,
}

impl PaintKind {
    pub fn is_gradient(self) -> bool {
        matches!(self, Self::Linear | Self::Radial | Self::Sweep)
    }
}

/// What is done with one or two pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PictureOp {
    Draw,
    Matrix,
    Shrink,
    Blur,
    Morphology,
    Composite,
    Blend,
}

/// A pair of shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Program {
    Plain,
    Chunk,
    /// A chunk that replaces what is under it, which saves reading that.
    OpaqueChunk,
    Cut,
    Painted(PaintKind),
    Solid,
    Shadow,
    StandIns,
    Thumbnail,
    Picture {
        op: PictureOp,
        general: bool,
    },
}

impl Program {
    /// How many rows of its parameters it reads, if it draws meshes. Others are given all.
    fn mesh_rows(self) -> Option<usize> {
        match self {
            Self::Plain => Some(3),
            Self::Chunk | Self::OpaqueChunk | Self::Cut => Some(7),
            Self::Painted(kind) => Some(if kind.is_gradient() { 7 } else { 9 }),
            _ => None,
        }
    }

    fn entry_points(self) -> [&'static str; 2] {
        let quad = |fragment| ["quad_vertex", fragment];
        match self {
            Self::Plain => ["plain_vertex", "plain_fragment"],
            Self::Chunk => ["cut_vertex", "chunk_fragment"],
            Self::OpaqueChunk => ["cut_vertex", "opaque_chunk_fragment"],
            Self::Cut => ["cut_vertex", "cut_fragment"],
            Self::Painted(kind) => [
                if kind.is_gradient() { "gradient_vertex" } else { "image_vertex" },
                "painted_fragment",
            ],
            Self::StandIns => ["tile_vertex", "tile_fragment"],
            Self::Thumbnail => ["thumbnail_vertex", "thumbnail_fragment"],
            Self::Solid => quad("solid_fragment"),
            Self::Shadow => quad("shadow_fragment"),
            Self::Picture { op, .. } => quad(match op {
                PictureOp::Draw => "picture_fragment",
                PictureOp::Matrix => "matrix_fragment",
                PictureOp::Shrink => "shrink_fragment",
                PictureOp::Blur => "blur_fragment",
                PictureOp::Morphology => "morphology_fragment",
                PictureOp::Composite => "composite_fragment",
                PictureOp::Blend => "blend_fragment",
            }),
        }
    }
}

/// Pipelines, each compiled when it is first needed.
#[derive(Debug)]
pub(super) struct Pipelines {
    device: wgpu::Device,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    pub data_layout: wgpu::BindGroupLayout,
    pub textures_layout: wgpu::BindGroupLayout,
    compiled: HashMap<(Program, Target, bool), wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let layout_of = |label, visibility, types: &[wgpu::BindingType]| {
            let entries: Vec<_> = (0..)
                .zip(types)
                .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
                    binding,
                    visibility,
                    ty,
                    count: None,
                })
                .collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some(label),
                entries: &entries,
            })
        };
        let storage = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: true },
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let data_layout = layout_of("cull2d data", wgpu::ShaderStages::VERTEX_FRAGMENT, &[storage]);
        let textures_layout = layout_of(
            "cull2d textures",
            wgpu::ShaderStages::FRAGMENT,
            &[texture, texture, sampler],
        );
        Self {
            device: device.clone(),
            module: device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("cull2d"),
                source: wgpu::ShaderSource::Wgsl(SOURCE.into()),
            }),
            layout: device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: Some("cull2d"),
                bind_group_layouts: &[Some(&data_layout), Some(&textures_layout)],
                immediate_size: 0,
            }),
            data_layout,
            textures_layout,
            compiled: HashMap::default(),
        }
    }

    /// One that [`Self::compile`] has been asked for.
    pub fn get(&self, program: Program, target: Target, blends: bool) -> &wgpu::RenderPipeline {
        &self.compiled[&(program, target, blends)]
    }

    pub fn compile(&mut self, program: Program, target: Target, blends: bool) {
        // A close-up soon needs both kinds of chunk, and should stall only once.
        match program {
            Program::Chunk | Program::OpaqueChunk => {
                self.compile_one(Program::Chunk, target, blends);
                self.compile_one(Program::OpaqueChunk, target, blends);
            }
            _ => self.compile_one(program, target, blends),
        }
    }

    fn compile_one(&mut self, program: Program, target: Target, blends: bool) {
        self.compiled.entry((program, target, blends)).or_insert_with(|| {
            let rows: Vec<_> = (0..Params::ROWS)
                .map(|row| wgpu::VertexAttribute { format: wgpu::VertexFormat::Float32x4, offset: u64::from(row) * 16, shader_location: row })
                .collect();
            let buffers = [
                Some(wgpu::VertexBufferLayout { array_stride: size_of::<Params>() as u64, step_mode: wgpu::VertexStepMode::Instance, attributes: &rows[..program.mesh_rows().unwrap_or(rows.len())] }),
                Some(wgpu::VertexBufferLayout {
                    array_stride: size_of::<Vertex>() as u64,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: &wgpu::vertex_attr_array![12 => Float32x2, 13 => Snorm16x2, 14 => Float32, 15 => Unorm8x4],
                }),
            ];
            let constant = match program {
                Program::Painted(kind) => Some(("PAINT", f64::from(kind as u8))),
                Program::Picture { general, .. } => Some(("GENERAL", f64::from(u8::from(general)))),
                _ => None,
            };
            let [vertex, fragment] = program.entry_points();
            let blend = (blends && program != Program::OpaqueChunk).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(&format!("cull2d {program:?}")),
                layout: Some(&self.layout),
                vertex: wgpu::VertexState {
                    module: &self.module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: &buffers[..if program.mesh_rows().is_some() { 2 } else { 1 }],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &self.module,
                    entry_point: Some(fragment),
                    compilation_options: wgpu::PipelineCompilationOptions { constants: constant.as_slice(), ..Default::default() },
                    targets: &[Some(wgpu::ColorTargetState { format: target.format, blend, write_mask: wgpu::ColorWrites::ALL })],
                }),
                primitive: Default::default(),
                depth_stencil: target.depth_stencil.map(|format| wgpu::DepthStencilState {
                    format,
                    depth_write_enabled: format.has_depth_aspect().then_some(false),
                    depth_compare: format.has_depth_aspect().then_some(wgpu::CompareFunction::Always),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: target.sample_count, ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        });
    }
}
