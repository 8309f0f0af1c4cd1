//! The buffers that meshes lie in.
//!
//! Meshes are appended in the order that they are first drawn, so neighbours in a list tend to be
//! neighbours in a page, and share a draw call. A page grows before another is opened, since a call
//! that changes pages costs three that do not. Pages are evicted whole.

use std::ops::Range;
use std::sync::OnceLock;

use super::GpuError;
use super::plan::GradientRecord;
use crate::mesh::{Mesh, Vertex};

/// The room of a page. The shaders find a gradient by its word of the page, which f32 must hold.
const PAGE_VERTICES: Range<u64> = 1 << 12..1 << 21;
const SCRATCH_VERTICES: u64 = 1 << 15;
/// Vertices are sent once so many wait, so that they pass through memory that is warm.
const MOST_WAITING: usize = 1 << 13;
const INDICES_A_VERTEX: u64 = 3;
const NO_PAGE: u16 = u16::MAX;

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

/// Those of a page with room for so many vertices.
fn sizes_of_page(vertices: u64) -> [u64; 2] {
    sizes_for([vertices, vertices * INDICES_A_VERTEX])
}

fn create(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("cull2d meshes"),
        size,
        usage: usage | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    })
}

#[derive(Debug)]
pub(super) struct Pages {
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
    copies: Option<wgpu::CommandEncoder>,
    pages_made: u32,
    frame: u64,
}

impl Pages {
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
            copies: None,
            pages_made: 0,
            frame: 0,
        }
    }

    #[inline]
    pub fn get(&self, PageId(at, serial): PageId) -> Option<&Page> {
        self.pages.get(usize::from(at))?.as_ref().filter(|page| page.serial == serial)
    }

    /// Whether the mesh is there, or on order.
    #[inline]
    pub fn holds(&self, piece: Piece) -> bool {
        self.get(piece.page).is_some() || piece.page == PageId::ORDERS
    }

    #[inline]
    pub fn is_scratch(&self) -> bool {
        self.set_aside.is_some()
    }

    /// Makes the meshes that are added from now on last for this frame only, or ends that. They are
    /// not found again, and push no others out.
    pub fn use_scratch(&mut self, is_on: bool) {
        if is_on != self.is_scratch() {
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

    /// How many vertices and indices the open page has, from those that it was sent.
    #[inline]
    fn with_waiting(&self, [vertices, indices]: [u64; 2]) -> [u64; 2] {
        [vertices + self.waiting.vertices.len() as u64, indices + self.waiting.indices.len() as u64]
    }

    /// The page for so many more vertices and indices, and how many it has before them.
    #[inline]
    fn make_room(&mut self, needed: [u64; 2]) -> Result<(PageId, [u64; 2]), GpuError> {
        if let Some((id, sent)) = self.open
            && let Some(page) = self.get(id)
        {
            let used = self.with_waiting(sent);
            let sizes = sizes_for([used[0] + needed[0], used[1] + needed[1]]);
            if (sizes[0] <= page.vertices.size() && sizes[1] <= page.indices.size())
                || self.grow(id, sizes_for(sent), sizes)
            {
                return Ok((id, used));
            }
        }
        self.open_page(needed)
    }

    /// Moves what a page was `sent` to buffers of at least these sizes, unless they are too large.
    #[cold]
    fn grow(&mut self, PageId(at, _): PageId, sent: [u64; 2], sizes: [u64; 2]) -> bool {
        let most = sizes_of_page(self.most_capacity);
        let may_grow =
            |page: &&mut Page| !page.is_scratch && sizes[0] <= most[0] && sizes[1] <= most[1];
        let Some(page) = self.pages[usize::from(at)].as_mut().filter(may_grow) else {
            return false;
        };
        let copies = self
            .copies
            .get_or_insert_with(|| self.device.create_command_encoder(&Default::default()));
        for (nth, buffer) in [&mut page.vertices, &mut page.indices].into_iter().enumerate() {
            if buffer.size() < sizes[nth] {
                let size = (2 * buffer.size()).clamp(sizes[nth], most[nth]);
                let outgrown =
                    std::mem::replace(buffer, create(&self.device, size, buffer.usage()));
                copies.copy_buffer_to_buffer(&outgrown, 0, buffer, 0, sent[nth]);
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
        let is_scratch = self.is_scratch();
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
        if let Some(copies) = self.copies.take() {
            self.queue.submit([copies.finish()]);
        }
    }

    /// Sends the meshes that wait.
    fn upload(&mut self) {
        let Some((id, sent)) = self.open.filter(|_| !self.waiting.vertices.is_empty()) else {
            return;
        };
        if let Some(page) = self.get(id) {
            let offsets = sizes_for(sent);
            self.queue.write_buffer(
                &page.vertices,
                offsets[0],
                bytemuck::cast_slice(&self.waiting.vertices),
            );
            self.queue.write_buffer(
                &page.indices,
                offsets[1],
                bytemuck::cast_slice(&self.waiting.indices),
            );
        }
        self.open = Some((id, self.with_waiting(sent)));
        self.waiting.clear();
    }

    /// The most that a page grows to: a small share of the budget, which can be bound as one buffer.
    pub fn most_page_bytes(&self) -> u64 {
        sizes_of_page(self.most_capacity).iter().sum()
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(Page::bytes).sum()
    }

    /// Evicts down to the budget, and starts a frame. Pages that the last frame did not use go
    /// first, oldest first. Then go those that it used little of, whose meshes are made again, packed.
    /// Tells whether any went.
    pub fn next_frame(&mut self, budget: u64) -> bool {
        self.use_scratch(false);
        self.pages.iter_mut().for_each(|page| drop(page.take_if(|page| page.is_scratch)));
        let before = self.bytes();
        let mut bytes = before;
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
        }
        // A page is the unit of eviction, so it stays a small share of what is kept.
        let vertex_bytes = sizes_of_page(1).iter().sum::<u64>();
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
        bytes < before
    }
}
