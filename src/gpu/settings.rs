use std::time::Duration;

use crate::NodeId;

/// The kind of pass that is drawn into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The colour attachment's format. `*Srgb` and float formats are given linear light.
    pub format: wgpu::TextureFormat,
    /// Samples a pixel. With fewer than 4, the scene is antialiased offscreen and composited.
    pub sample_count: u32,
    /// The depth and stencil attachment's format, if there is one. It is neither tested nor written.
    pub depth_stencil: Option<wgpu::TextureFormat>,
}

impl Target {
    /// The passes that the renderer makes for itself.
    pub const OFFSCREEN: Self = Self::new(wgpu::TextureFormat::Rgba8Unorm);

    /// A pass with 4 samples and no depth buffer.
    pub const fn new(format: wgpu::TextureFormat) -> Self {
        Self { format, sample_count: 4, depth_stencil: None }
    }

    pub(super) fn takes_linear_light(&self) -> bool {
        use wgpu::TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        self.format.is_srgb() || matches!(self.format, Rgba16Float | Rgba32Float | Rg11b10Ufloat)
    }
}

impl From<wgpu::TextureFormat> for Target {
    fn from(format: wgpu::TextureFormat) -> Self {
        Self::new(format)
    }
}

/// What a renderer may keep and spend. What one frame needs is kept for that frame whatever they say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budgets {
    /// Bytes of meshes.
    pub mesh_bytes: u64,
    /// Bytes of images, thumbnails, and tiles that painters made.
    pub image_bytes: u64,
    /// Bytes of offscreen textures.
    pub layer_bytes: u64,
    /// This long after `prepare` first lacks a mesh, a shape is drawn with one from another zoom, or
    /// waits for a later frame, and so does a thumbnail. [`FrameStats::is_final`] then says to draw again.
    /// Clips, and shapes that are large or drawn in parts, never wait: with no mesh to hand, they are meshed.
    pub meshing_time: Option<Duration>,
    /// The most threads that make meshes, the caller's among them, and never more than there are
    /// cores. The others start when a frame first lacks many meshes. The picture is the same for any number.
    pub meshing_threads: usize,
}

impl Budgets {
    /// 512 MiB of meshes, 256 MiB each of images and layers, no limit on time, and 8 threads.
    pub const DEFAULT: Self = Self {
        mesh_bytes: 512 << 20,
        image_bytes: 256 << 20,
        layer_bytes: 256 << 20,
        meshing_time: None,
        meshing_threads: 8,
    };
}

impl Default for Budgets {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// What a prepared frame holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// Offscreen passes.
    pub passes: usize,
    /// Draw calls, in those and in the host's pass.
    pub draw_calls: usize,
    /// Triangles in those calls.
    pub triangles: u64,
    /// Meshes that had to be made.
    pub meshes_made: usize,
    /// Pictures of [dense groups](crate::View::thumbnails) that had to be drawn.
    pub thumbnails_taken: usize,
    /// Leaves whose pixels come from a [painter](crate::scene::Painter).
    pub rasterized: usize,
    /// Tiles that painters had to paint.
    pub tiles_painted: usize,
    /// Bytes of meshes on the GPU.
    pub mesh_bytes: u64,
    /// Bytes of images, thumbnails and painted tiles on the GPU.
    pub image_bytes: u64,
    /// Bytes of offscreen textures.
    pub layer_bytes: u64,
    /// False if [`Budgets::meshing_time`] ran out, so that another frame would look better.
    pub is_final: bool,
    /// The shapes that could not be tessellated just now. They are left out of the picture.
    pub failed: Vec<NodeId>,
}

impl FrameStats {
    /// Adds the work of a later tile of the same picture.
    pub(super) fn add(&mut self, tile: &Self) {
        self.failed.extend(&tile.failed);
        *self = Self {
            passes: self.passes + tile.passes,
            draw_calls: self.draw_calls + tile.draw_calls,
            triangles: self.triangles + tile.triangles,
            meshes_made: self.meshes_made + tile.meshes_made,
            thumbnails_taken: self.thumbnails_taken + tile.thumbnails_taken,
            rasterized: self.rasterized + tile.rasterized,
            tiles_painted: self.tiles_painted + tile.tiles_painted,
            is_final: self.is_final && tile.is_final,
            failed: std::mem::take(&mut self.failed),
            ..*tile
        };
    }
}

/// Why there is no picture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The machine has no GPU, and no software driver.
    #[error(
        "no GPU adapter was found; install a Vulkan, Metal, DirectX 12 or OpenGL driver (on Debian: mesa-vulkan-drivers)"
    )]
    NoAdapter(#[from] wgpu::RequestAdapterError),
    /// The adapter refused a device.
    #[error("the GPU adapter gave no device: {0}")]
    NoDevice(#[from] wgpu::RequestDeviceError),
    /// The device failed while a picture was drawn or read back.
    #[error("the GPU failed: {0}")]
    Device(String),
    /// A picture or layer is larger than one texture.
    #[error(
        "a picture or layer of {0} pixels a side is over the limit of {1}; draw it in tiles with `Scene::cull_area`"
    )]
    TooLarge(u64, u32),
    /// The frame is past a limit, which the text names.
    #[error("the frame has too many {0}; zoom in, or cull with `detail`")]
    TooMany(&'static str),
}
