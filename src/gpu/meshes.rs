//! Meshes that stay on the GPU.
//!
//! They are appended to pages in the order that they are first drawn, so neighbours in a list tend
//! to be neighbours in a buffer, and share a draw call. Pages are evicted whole.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::OnceLock;

use kurbo::Point;

use super::GpuError;
use super::pipelines::PaintKind;
use super::plan::GradientRecord;
use crate::mesh::{Mesh, Vertex};
use crate::{HashMap, NodeId};

/// The first page has room for this many vertices, and each next one for twice as many.
const PAGE_VERTICES: Range<u64> = 1 << 12..1 << 19;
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The plain mesh that a node was last drawn with, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Latest {
    pub key: MeshKey,
    pub resident: Resident,
    /// An edition of the scene in which the node was seen to have this mesh, in its group's own
    /// space. While that lasts, the node need not be read.
    pub holds_in: Option<NonZeroU64>,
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
    next_capacity: u64,
    pages_made: u32,
    frame: u64,
    /// The identity and revision of the last scene, and how many different ones there have been.
    edition: ((u64, u64), NonZeroU64),
    /// Each node's latest plain mesh, by slot: the hot path needs no hash.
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
            pages_made: 0,
            frame: 0,
            edition: ((0, 0), NonZeroU64::MIN),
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

    /// A number that stays the same for as long as frames are of this scene, unedited.
    pub fn edition(&mut self, scene: (u64, u64)) -> NonZeroU64 {
        if self.edition.0 != scene {
            self.edition = (scene, self.edition.1.saturating_add(1));
        }
        self.edition.1
    }

    /// What was last [set](Self::set_latest) for a slot, whatever its key.
    #[inline]
    pub fn latest(&self, slot: u32) -> Option<&Latest> {
        self.entry(slot).filter(|latest| self.holds(&latest.resident))
    }

    #[inline]
    fn entry(&self, slot: u32) -> Option<&Latest> {
        let block = self.latest.get(slot as usize / SLOTS_A_BLOCK)?.as_ref()?;
        block[slot as usize % SLOTS_A_BLOCK].as_ref()
    }

    /// Reads the entries of some slots in a loop so short that their cache misses overlap.
    #[inline]
    pub fn fetch(&self, slots: impl Iterator<Item = u32>) {
        std::hint::black_box(slots.fold(false, |sum, slot| sum ^ self.entry(slot).is_some()));
    }

    #[inline]
    pub fn set_latest(&mut self, latest: Latest) {
        let Latest { key, .. } = latest;
        if self.set_aside.is_some() {
            return;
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
        let other = self.others[map_of(key)].get_mut(&(key, variant));
        let kept = latest.map(|latest| &mut latest.resident).into_iter().chain(other);
        kept.filter(|kept| kept.piece == ordered).for_each(|kept| kept.piece = piece);
    }

    /// Finds room for a part of `source`. It reaches the GPU with [`Self::upload`].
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
        let used = |sent: [u64; 2], waiting: &Mesh| {
            [sent[0] + waiting.vertices.len() as u64, sent[1] + waiting.indices.len() as u64]
        };
        let has_room = |&(id, sent): &(PageId, [u64; 2])| {
            let [vertices, indices] = used(sent, &self.waiting);
            self.page(id).is_some_and(|page| {
                (vertices + needed[0]) * size_of::<Vertex>() as u64 <= page.vertices.size()
                    && (indices + needed[1]) * 4 <= page.indices.size()
            })
        };
        let (page, sent) = match self.open.filter(has_room) {
            Some(open) => open,
            None => self.open_page(needed)?,
        };
        let [start, first] = used(sent, &self.waiting).map(|count| count as u32);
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

    fn open_page(&mut self, needed: [u64; 2]) -> Result<(PageId, [u64; 2]), GpuError> {
        self.upload();
        let is_scratch = self.set_aside.is_some();
        let capacity = self.next_capacity.min(if is_scratch { SCRATCH_VERTICES } else { u64::MAX });
        let sizes = [
            needed[0].max(capacity) * size_of::<Vertex>() as u64,
            needed[1].max(capacity * INDICES_A_VERTEX) * 4,
        ];
        let at = self.pages.iter().position(Option::is_none).unwrap_or(self.pages.len());
        let position = u16::try_from(at)
            .ok()
            .filter(|&position| position != NO_PAGE)
            .filter(|_| sizes.iter().all(|&size| size <= self.device.limits().max_buffer_size));
        let position = position.ok_or(GpuError::TooMany("triangles"))?;
        let buffer = |size, usage| {
            let usage = usage | wgpu::BufferUsages::COPY_DST;
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("cull2d meshes"),
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let (vertices, indices) = (
            buffer(sizes[0], wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::STORAGE),
            buffer(sizes[1], wgpu::BufferUsages::INDEX),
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
        self.next_capacity = self.next_capacity.max(capacity * 2).min(PAGE_VERTICES.end);
        Ok(*self.open.insert((PageId(position, self.pages_made), [0; 2])))
    }

    /// Sends the meshes that wait.
    pub fn upload(&mut self) {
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
        self.next_capacity =
            self.next_capacity.min(budget / 8 / vertex_bytes).max(PAGE_VERTICES.start);
        if self.waiting.vertices.capacity() > 4 * MOST_WAITING {
            self.upload();
            self.waiting = Mesh::new();
        }
        self.frame += 1;
    }
}
