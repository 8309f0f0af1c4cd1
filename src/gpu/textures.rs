//! Every texture that the renderer owns: a pool for offscreen passes, and uploaded pictures.

use crate::HashMap;

/// Pooled textures come in sides that are multiples of this, so that they can be used again.
const SIZE_STEP: u32 = 64;
/// No texture counts for less. The smallest take whole pages of the GPU's memory, and records on the
/// CPU, so a budget must bound their number too.
const LEAST_BYTES: u64 = 16 << 10;
/// A pooled texture that has not been used for so many frames is dropped.
const POOL_LIFE: u64 = 600;

/// A texture's number, never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TextureId(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Idle,
    Lent,
    Uploaded,
}

#[derive(Debug)]
struct Held {
    view: wgpu::TextureView,
    bytes: u64,
    last_used: u64,
    role: Role,
}

#[derive(Debug)]
pub(super) struct Textures {
    device: wgpu::Device,
    queue: wgpu::Queue,
    held: HashMap<TextureId, Held>,
    idle: Vec<(TextureId, [u32; 2], u32)>,
    issued: u64,
    frame: u64,
    /// Of the pool, and of uploaded pictures.
    held_bytes: [u64; 2],
    pool_budget: u64,
    /// The longest side that the device allows.
    pub max_side: u32,
}

impl Textures {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let max_side = device.limits().max_texture_dimension_2d;
        Self {
            device: device.clone(),
            queue: queue.clone(),
            held: HashMap::default(),
            idle: Vec::new(),
            issued: 0,
            frame: 0,
            held_bytes: [0; 2],
            pool_budget: 0,
            max_side,
        }
    }

    pub fn view(&self, id: TextureId) -> &wgpu::TextureView {
        &self.held[&id].view
    }

    pub fn contains(&self, id: TextureId) -> bool {
        self.held.contains_key(&id)
    }

    /// Notes that this frame needs it. False if it has been dropped.
    pub fn touch(&mut self, id: TextureId) -> bool {
        self.held.get_mut(&id).map(|held| held.last_used = self.frame).is_some()
    }

    /// Makes it the first to go, though the last frame used it.
    pub fn neglect(&mut self, id: TextureId) {
        self.held.entry(id).and_modify(|held| held.last_used = 0);
    }

    /// Lends a texture of at least this size to draw into, until it is released.
    pub fn acquire(&mut self, size: [u32; 2], samples: u32) -> TextureId {
        let size = size.map(|side| side.max(1).next_multiple_of(SIZE_STEP).min(self.max_side));
        let area = |[width, height]: [u32; 2]| u64::from(width) * u64::from(height);
        // A pass clears and resolves its whole texture, so one that is much too large is no bargain
        // while there is room for another.
        let fits = |have: [u32; 2]| {
            have[0] >= size[0]
                && have[1] >= size[1]
                && (area(have) <= 2 * area(size) || self.bytes(false) > self.pool_budget)
        };
        let best = self
            .idle
            .iter()
            .filter(|idle| idle.2 == samples && fits(idle.1))
            .map(|idle| idle.1)
            .min_by_key(|&have| area(have));
        self.acquire_exact(best.unwrap_or(size), samples)
    }

    /// Lends a texture with 4 samples that can be resolved into `resolved`.
    pub fn acquire_samples_for(&mut self, resolved: TextureId) -> TextureId {
        let texture = self.view(resolved).texture();
        self.acquire_exact([texture.width(), texture.height()], 4)
    }

    fn acquire_exact(&mut self, size: [u32; 2], samples: u32) -> TextureId {
        use wgpu::TextureUsages as Usages;
        let Some(at) = self.idle.iter().position(|idle| (idle.1, idle.2) == (size, samples)) else {
            let reading = if samples == 1 {
                Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST
            } else {
                Usages::empty()
            };
            return self.create(
                "cull2d layer",
                size,
                samples,
                1,
                Usages::RENDER_ATTACHMENT | reading,
                Role::Lent,
            );
        };
        let id = self.idle.swap_remove(at).0;
        self.held
            .entry(id)
            .and_modify(|held| (held.role, held.last_used) = (Role::Lent, self.frame));
        id
    }

    /// Lets passes that are planned after this use the texture again.
    pub fn release(&mut self, id: TextureId) {
        if let Some(held) = self.held.get_mut(&id).filter(|held| held.role == Role::Lent) {
            held.role = Role::Idle;
            let texture = held.view.texture();
            self.idle.push((id, [texture.width(), texture.height()], texture.sample_count()));
        }
    }

    /// A texture to copy pictures to, which is kept and dropped as an uploaded one is.
    pub fn blank(&mut self, size: [u32; 2], levels: u32) -> TextureId {
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        self.create("cull2d image", size, 1, levels, usage, Role::Uploaded)
    }

    /// A texture of premultiplied pixels. Each level is half the size of the one before.
    pub fn upload(&mut self, size: [u32; 2], levels: &[Vec<[u8; 4]>]) -> TextureId {
        let id = self.blank(size, levels.len() as u32);
        let texture = self.view(id).texture();
        for (mip_level, pixels) in (0..).zip(levels) {
            let extent = texture.size().mip_level_size(mip_level, wgpu::TextureDimension::D2);
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(extent.width * 4),
                rows_per_image: None,
            };
            self.queue.write_texture(
                wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
                pixels.as_flattened(),
                layout,
                extent,
            );
        }
        id
    }

    fn create(
        &mut self,
        label: &str,
        size: [u32; 2],
        samples: u32,
        levels: u32,
        usage: wgpu::TextureUsages,
        role: Role,
    ) -> TextureId {
        let view = create_view(&self.device, label, size, samples, levels, usage);
        let levels = (0..levels)
            .map(|level| (u64::from(size[0]) * u64::from(size[1] * samples) * 4) >> (2 * level));
        let bytes = LEAST_BYTES.max(levels.sum());
        self.held_bytes[usize::from(role == Role::Uploaded)] += bytes;
        self.issued += 1;
        self.held.insert(TextureId(self.issued), Held { view, bytes, last_used: self.frame, role });
        TextureId(self.issued)
    }

    /// The bytes of uploaded pictures, or else of the pool.
    pub fn bytes(&self, uploaded: bool) -> u64 {
        self.held_bytes[usize::from(uploaded)]
    }

    /// Drops the least recently used down to the budgets, and starts a frame. Pictures that the last
    /// frame showed stay, being dear to make again. True if any was dropped.
    pub fn next_frame(&mut self, image_budget: u64, layer_budget: u64) -> bool {
        let count = self.held.len();
        let mut idle: Vec<_> =
            self.idle.iter().map(|idle| (self.held[&idle.0].last_used, idle.0)).collect();
        self.evict(&mut idle, false, layer_budget, self.frame.saturating_sub(POOL_LIFE));
        if self.bytes(true) > image_budget {
            let is_unused =
                |held: &Held| held.role == Role::Uploaded && held.last_used < self.frame;
            let unused = self.held.iter().filter(|(_, held)| is_unused(held));
            let mut unused: Vec<_> = unused.map(|(id, held)| (held.last_used, *id)).collect();
            self.evict(&mut unused, true, image_budget, 0);
        }
        self.idle.retain(|idle| self.held.contains_key(&idle.0));
        (self.frame, self.pool_budget) = (self.frame + 1, layer_budget);
        self.held.len() < count
    }

    /// Drops textures, each with its last frame of use: the oldest first while over budget, and all
    /// from before the frame `stale`.
    fn evict(&mut self, unused: &mut [(u64, TextureId)], uploaded: bool, budget: u64, stale: u64) {
        unused.sort_unstable();
        let bytes = &mut self.held_bytes[usize::from(uploaded)];
        for (last_used, id) in unused {
            if *bytes > budget || *last_used < stale {
                *bytes -= self.held.remove(id).map_or(0, |held| held.bytes);
            }
        }
    }
}

pub(super) fn create_view(
    device: &wgpu::Device,
    label: &str,
    [width, height]: [u32; 2],
    samples: u32,
    levels: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels,
        sample_count: samples,
        dimension: wgpu::TextureDimension::D2,
        format: super::Target::OFFSCREEN.format,
        usage,
        view_formats: &[],
    };
    device.create_texture(&descriptor).create_view(&Default::default())
}
