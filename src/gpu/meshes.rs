//! Meshes that stay on the GPU.
//!
//! They are appended to pages in the order that they are first drawn, so neighbours in a list tend
//! to be neighbours in a buffer, and share a draw call. A page grows before another is
//! opened, since a call that changes pages costs three that do not. Pages are evicted whole.

use std::ops::Range;
use std::sync::OnceLock;

use kurbo::Point;

use super::GpuError;
use super::pipelines::PaintKind;
use super::plan::GradientRecord;
use super::shortcuts::Shortcuts;
use crate::mesh::{Mesh, Vertex};
use crate::{HashMap, NodeId};

/// The room of a page. The shaders find a gradient by its word of the page, which f32 must hold.
const PAGE_VERTICES: Range<u64> = 1 << 12..1 << 21;
const SCRATCH_VERTICES: u64 = 1 << 15;
/// Vertices are sent once so many wait, so that they pass through memory that is warm.
const MOST_WAITING: usize = 1 << 13;
const INDICES_A_VERTEX: u64 = 3;
const SLOTS_A_BLOCK: usize = 64;
const MAPS: usize = 61;
const NO_PAGE: u16 = u16::MAX;

/// All that a mesh depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct MeshKey {
    pub node: NodeId,
    pub version: u32,
    /// The zoom step: the scale is two to this power.
    pub step: i16,
    pub form: MeshForm,
}

/// Which of a node's meshes it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MeshForm {
    /// A solid fill and stroke together, or just one of them with a gradient.
    Whole,
    /// The same, of a shape whose shadows are too small to draw.
    Unshadowed,
    /// The same, of a shape whose shadows are drawn under it in closed form.
    Shadowed,
    Dot,
    Fill,
    Stroke {
        may_overlap: bool,
    },
    /// The fill in white, to cut an aligned stroke by.
    Silhouette,
    Clip,
}

/// What else tells a mesh apart, for the few that need more than a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    /// A chunk's cell, and the bits of the cell's size.
    pub chunk: Option<([i64; 2], [u64; 2])>,
    /// The bits of the exact linear transform.
    pub exact: [u32; 4],
    pub clip_part: u32,
}

/// Where a mesh is, and the point of the shape's space at its origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resident {
    pub piece: Piece,
    pub origin: Point,
    /// The kind of the gradient that it carries.
    pub gradient: Option<PaintKind>,
}

/// A run of a page's indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub page: PageId,
    pub first: u32,
    pub count: u32,
}

impl Piece {
    /// Of a mesh that found no room.
    pub const LOST: Self = Self { page: PageId(NO_PAGE, 1), first: 0, count: 0 };

    /// Stands for the mesh of one of this frame's orders. Those of neighbouring orders are neighbours.
    pub fn ordered(number: u32) -> Self {
        Self { page: PageId::ORDERS, first: number, count: 1 }
    }
}

/// A page's position, and a number that tells it from earlier ones there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PageId(u16, u32);

impl PageId {
    pub const ORDERS: Self = Self(NO_PAGE, 0);
}

#[derive(Debug)]
pub(super) struct Page {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    /// Binds the vertices as data, for the gradients among them.
    pub as_data: OnceLock<wgpu::BindGroup>,
    serial: u32,
    /// Whether its meshes are for one frame.
    is_scratch: bool,
    last_used: u64,
    /// How many indices the frame that last used it drew.
    drawn: u64,
}

impl Page {
    fn bytes(&self) -> u64 {
        self.vertices.size() + self.indices.size()
    }
}

/// The bytes of so many vertices and indices.
fn sizes_for([vertices, indices]: [u64; 2]) -> [u64; 2] {
    [vertices * size_of::<Vertex>() as u64, indices * 4]
}

fn create(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("cull2d meshes"),
        size,
        usage: usage | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    })
}

/// The plain mesh that a node was last drawn with, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Latest {
    pub key: MeshKey,
    pub resident: Resident,
    /// Whether the node lies in its group's own space, so that its mesh is all there is to know of it.
    pub is_unplaced: bool,
}

/// The maps take unequal shares, or they would all grow in the same frame.
fn map_of(key: MeshKey) -> usize {
    (key.node.slot() as usize % (MAPS * MAPS)).isqrt()
}

const _: () = assert!(size_of::<Option<Latest>>() == 64);

type Block = Box<[Option<Latest>; SLOTS_A_BLOCK]>;

#[derive(Debug)]
pub(super) struct Meshes {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pages: Vec<Option<Page>>,
    /// The page being filled, the vertices and indices that it has been sent, and those that wait.
    open: Option<(PageId, [u64; 2])>,
    waiting: Mesh,
    /// While scratch pages are filled: what was `open` before.
    set_aside: Option<Option<(PageId, [u64; 2])>>,
    /// The vertices that a new page has room for, and that one may grow to.
    next_capacity: u64,
    most_capacity: u64,
    /// The copies from the buffers that pages have outgrown.
    moves: Option<wgpu::CommandEncoder>,
    pages_made: u32,
    frame: u64,
    pub shortcuts: Shortcuts,
    /// Each node's latest plain mesh, by slot, which takes no hash to find.
    latest: Vec<Option<Block>>,
    /// All other meshes. Growing one large map would stall a frame, so there are many, by slot.
    others: Vec<HashMap<(MeshKey, Variant), Resident>>,
}

impl Meshes {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pages: Vec::new(),
            open: None,
            waiting: Mesh::new(),
            set_aside: None,
            next_capacity: PAGE_VERTICES.start,
            most_capacity: PAGE_VERTICES.start,
            moves: None,
            pages_made: 0,
            frame: 0,
            shortcuts: Shortcuts::default(),
            latest: Vec::new(),
            others: vec![HashMap::default(); MAPS],
        }
    }

    #[inline]
    pub fn page(&self, PageId(at, serial): PageId) -> Option<&Page> {
        self.pages.get(usize::from(at))?.as_ref().filter(|page| page.serial == serial)
    }

    #[inline]
    fn holds(&self, resident: &Resident) -> bool {
        self.page(resident.piece.page).is_some() || resident.piece.page == PageId::ORDERS
    }

    /// Makes the meshes that are added from now on last for this frame only, or ends that. They are
    /// not found again, and push no others out.
    pub fn use_scratch(&mut self, is_on: bool) {
        if is_on != self.set_aside.is_some() {
            self.upload();
            (self.open, self.set_aside) = (self.set_aside.flatten(), is_on.then_some(self.open));
        }
    }

    /// Notes that this frame draws so many of a page's indices.
    pub fn touch(&mut self, PageId(at, _): PageId, indices: u64) {
        if let Some(page) = &mut self.pages[usize::from(at)] {
            page.drawn = indices + if page.last_used == self.frame { page.drawn } else { 0 };
            page.last_used = self.frame;
        }
    }

    /// What was last [set](Self::set_latest) for a slot, whatever its key.
    #[inline]
    pub fn latest(&self, slot: u32) -> Option<&Latest> {
        let block = self.latest.get(slot as usize / SLOTS_A_BLOCK)?.as_ref()?;
        block[slot as usize % SLOTS_A_BLOCK].as_ref().filter(|latest| self.holds(&latest.resident))
    }

    #[inline]
    pub fn set_latest(&mut self, latest: Latest) {
        let Latest { key, .. } = latest;
        if self.set_aside.is_some() {
            return;
        }
        if latest.is_unplaced && latest.resident.piece.page != PageId::ORDERS {
            self.shortcuts.add(key, latest.resident);
        }
        let (block, at) =
            (key.node.slot() as usize / SLOTS_A_BLOCK, key.node.slot() as usize % SLOTS_A_BLOCK);
        if self.latest.len() <= block {
            self.latest.resize_with(block + 1, || None);
        }
        let before = self.latest[block].get_or_insert_with(|| Box::new([None; SLOTS_A_BLOCK]))[at]
            .replace(latest);
        let may_return = |old: &Latest| {
            old.key != key
                && (old.key.node, old.key.version) == (key.node, key.version)
                && self.holds(&old.resident)
        };
        if let Some(old) = before.filter(may_return) {
            self.keep(old.key, Variant::default(), old.resident);
        }
    }

    pub fn find(&self, key: MeshKey, variant: Variant) -> Option<Resident> {
        self.others[map_of(key)]
            .get(&(key, variant))
            .copied()
            .filter(|resident| self.holds(resident))
    }

    pub fn keep(&mut self, key: MeshKey, variant: Variant, resident: Resident) {
        if self.set_aside.is_none() {
            self.others[map_of(key)].insert((key, variant), resident);
        }
    }

    /// Replaces what stood for an order's mesh, wherever it was kept.
    pub fn deliver(&mut self, key: MeshKey, variant: Variant, ordered: Piece, piece: Piece) {
        let slot = key.node.slot() as usize;
        let block = self.latest.get_mut(slot / SLOTS_A_BLOCK).and_then(Option::as_mut);
        let latest = block.and_then(|block| block[slot % SLOTS_A_BLOCK].as_mut());
        if let Some(latest) = latest.filter(|latest| latest.resident.piece == ordered) {
            latest.resident.piece = piece;
            if latest.is_unplaced {
                self.shortcuts.add(key, latest.resident);
            }
        }
        let other = self.others[map_of(key)].get_mut(&(key, variant));
        other.filter(|kept| kept.piece == ordered).into_iter().for_each(|kept| kept.piece = piece);
    }

    /// Finds room for a part of `source`. It reaches the GPU by [`Self::finish`].
    pub fn add(
        &mut self,
        source: &Mesh,
        vertices: Range<usize>,
        indices: Range<usize>,
        gradient: Option<&GradientRecord>,
    ) -> Result<Piece, GpuError> {
        let old_base = vertices.start as u32;
        let (vertices, indices) = (&source.vertices[vertices], &source.indices[indices]);
        // A gradient lies before its mesh, as vertices that no triangle has.
        let words =
            gradient.map_or(&[][..], |gradient| &gradient.words).chunks(size_of::<Vertex>() / 4);
        let header = words.map(|words| {
            bytemuck::cast::<[u32; 5], Vertex>(std::array::from_fn(|at| {
                words.get(at).copied().unwrap_or(0)
            }))
        });
        // An empty mesh takes some room too, so that eviction also bounds the keys of those.
        let needed = [(header.len() + vertices.len().max(4)) as u64, indices.len() as u64];
        let (page, used) = self.make_room(needed)?;
        let [start, first] = used.map(|count| count as u32);
        let (base, end) =
            (start + header.len() as u32, self.waiting.vertices.len() + needed[0] as usize);
        self.waiting.vertices.extend(header);
        if gradient.is_some() {
            let [low, middle, high, _] = start.to_le_bytes();
            self.waiting.vertices.extend(
                vertices.iter().map(|vertex| Vertex {
                    color: [low, middle, high, vertex.color[3]],
                    ..*vertex
                }),
            );
        } else {
            self.waiting.vertices.extend_from_slice(vertices);
        }
        self.waiting.vertices.resize(end, bytemuck::Zeroable::zeroed());
        self.waiting.indices.extend(indices.iter().map(|index| index - old_base + base));
        if self.waiting.vertices.len() >= MOST_WAITING {
            self.upload();
        }
        Ok(Piece { page, first, count: indices.len() as u32 })
    }

    /// The page for so many more vertices and indices, and how many it has before them.
    #[inline]
    fn make_room(&mut self, needed: [u64; 2]) -> Result<(PageId, [u64; 2]), GpuError> {
        if let Some((id, [vertices, indices])) = self.open
            && let Some(page) = self.page(id)
        {
            let used = [
                vertices + self.waiting.vertices.len() as u64,
                indices + self.waiting.indices.len() as u64,
            ];
            let sizes = sizes_for([used[0] + needed[0], used[1] + needed[1]]);
            if (sizes[0] <= page.vertices.size() && sizes[1] <= page.indices.size())
                || self.grow(id, sizes_for([vertices, indices]), sizes)
            {
                return Ok((id, used));
            }
        }
        self.open_page(needed)
    }

    /// Moves what a page was `sent` to buffers of at least these sizes, unless they are too large.
    #[cold]
    fn grow(&mut self, PageId(at, _): PageId, sent: [u64; 2], sizes: [u64; 2]) -> bool {
        let most = sizes_for([self.most_capacity, self.most_capacity * INDICES_A_VERTEX]);
        let may_grow =
            |page: &&mut Page| !page.is_scratch && sizes[0] <= most[0] && sizes[1] <= most[1];
        let Some(page) = self.pages[usize::from(at)].as_mut().filter(may_grow) else {
            return false;
        };
        let moves = self
            .moves
            .get_or_insert_with(|| self.device.create_command_encoder(&Default::default()));
        for (nth, buffer) in [&mut page.vertices, &mut page.indices].into_iter().enumerate() {
            if buffer.size() < sizes[nth] {
                let size = (2 * buffer.size()).clamp(sizes[nth], most[nth]);
                let outgrown =
                    std::mem::replace(buffer, create(&self.device, size, buffer.usage()));
                moves.copy_buffer_to_buffer(&outgrown, 0, buffer, 0, sent[nth]);
            }
        }
        page.as_data.take();
        self.next_capacity =
            self.next_capacity.max(page.vertices.size() / size_of::<Vertex>() as u64);
        true
    }

    #[cold]
    fn open_page(&mut self, needed: [u64; 2]) -> Result<(PageId, [u64; 2]), GpuError> {
        self.upload();
        let is_scratch = self.set_aside.is_some();
        let capacity = if is_scratch { SCRATCH_VERTICES } else { self.next_capacity };
        let capacity = capacity.min(self.most_capacity);
        let sizes =
            sizes_for([needed[0].max(capacity), needed[1].max(capacity * INDICES_A_VERTEX)]);
        let at = self.pages.iter().position(Option::is_none).unwrap_or(self.pages.len());
        let position = u16::try_from(at)
            .ok()
            .filter(|&position| position != NO_PAGE)
            .filter(|_| sizes.iter().all(|&size| size <= self.device.limits().max_buffer_size));
        let position = position.ok_or(GpuError::TooMany("triangles"))?;
        let (vertices, indices) = (
            create(
                &self.device,
                sizes[0],
                wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::STORAGE,
            ),
            create(&self.device, sizes[1], wgpu::BufferUsages::INDEX | wgpu::BufferUsages::STORAGE),
        );
        self.pages_made = self.pages_made.wrapping_add(1);
        self.pages.resize_with(self.pages.len().max(at + 1), || None);
        self.pages[at] = Some(Page {
            vertices,
            indices,
            as_data: OnceLock::new(),
            serial: self.pages_made,
            is_scratch,
            last_used: self.frame,
            drawn: 0,
        });
        Ok(*self.open.insert((PageId(position, self.pages_made), [0; 2])))
    }

    /// Sends the meshes that wait, and moves those of pages that have grown. That takes a submit of its
    /// own, or a host that dropped a frame would lose them for good.
    pub fn finish(&mut self) {
        self.upload();
        if let Some(moves) = self.moves.take() {
            self.queue.submit([moves.finish()]);
        }
    }

    /// Sends the meshes that wait.
    fn upload(&mut self) {
        let Some((id, [vertices, indices])) =
            self.open.filter(|_| !self.waiting.vertices.is_empty())
        else {
            return;
        };
        if let Some(page) = self.page(id) {
            self.queue.write_buffer(
                &page.vertices,
                vertices * size_of::<Vertex>() as u64,
                bytemuck::cast_slice(&self.waiting.vertices),
            );
            self.queue.write_buffer(
                &page.indices,
                indices * 4,
                bytemuck::cast_slice(&self.waiting.indices),
            );
        }
        self.open = Some((
            id,
            [
                vertices + self.waiting.vertices.len() as u64,
                indices + self.waiting.indices.len() as u64,
            ],
        ));
        self.waiting.clear();
    }

    /// The most that a page grows to. A buffer of this size can be bound whole.
    pub fn most_page_bytes(&self) -> u64 {
        sizes_for([self.most_capacity, self.most_capacity * INDICES_A_VERTEX]).iter().sum()
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(Page::bytes).sum()
    }

    /// Evicts down to the budget, and starts a frame. Pages that the last frame did not use go
    /// first, oldest first. Then go those that it used little of, whose meshes are made again, packed.
    pub fn next_frame(&mut self, budget: u64) {
        self.use_scratch(false);
        self.pages.iter_mut().for_each(|page| drop(page.take_if(|page| page.is_scratch)));
        let mut bytes = self.bytes();
        if bytes > budget {
            let open = self.open.map(|open| open.0.1);
            let is_spare = |page: &Page| {
                page.last_used < self.frame
                    || (Some(page.serial) != open
                        && page.drawn * 4 * 8 < page.indices.size()
                        && page.drawn * 8 * size_of::<Vertex>() as u64 <= page.vertices.size())
            };
            let mut spare: Vec<_> = self
                .pages
                .iter()
                .enumerate()
                .filter_map(|(at, page)| {
                    page.as_ref()
                        .filter(|page| is_spare(page))
                        .map(|page| (page.last_used, page.drawn, at))
                })
                .collect();
            spare.sort_unstable();
            for &(.., at) in &spare {
                bytes -= self.pages[at].take_if(|_| bytes > budget).map_or(0, |page| page.bytes());
            }
            if !spare.is_empty() {
                let mut others = std::mem::take(&mut self.others);
                for map in &mut others {
                    map.retain(|_, resident| self.holds(resident));
                }
                self.others = others;
            }
        }
        // A page is the unit of eviction, so it stays a small share of what is kept.
        let vertex_bytes = size_of::<Vertex>() as u64 + 4 * INDICES_A_VERTEX;
        let limits = self.device.limits();
        let most_bytes =
            (budget / 8).min(limits.max_buffer_size).min(limits.max_storage_buffer_binding_size);
        self.most_capacity =
            (most_bytes / vertex_bytes).clamp(PAGE_VERTICES.start, PAGE_VERTICES.end);
        if self.waiting.vertices.capacity() > 4 * MOST_WAITING {
            self.upload();
            self.waiting = Mesh::new();
        }
        self.frame += 1;
    }
}
