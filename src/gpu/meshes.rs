//! Which meshes are on the GPU, and where.

use kurbo::Point;

use super::pages::{PageId, Pages, Piece};
use super::pipelines::PaintKind;
use super::shortcuts::Shortcuts;
use crate::{HashMap, NodeId};

const SLOTS_A_BLOCK: usize = 64;
const MAPS: usize = 61;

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

/// The plain mesh that a node was last drawn with, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Latest {
    pub key: MeshKey,
    pub resident: Resident,
    /// Then its mesh is all that there is to know of the node.
    pub has_no_transform: bool,
}

/// The maps take unequal shares, or they would all grow in the same frame.
fn map_of(key: MeshKey) -> usize {
    (key.node.slot() as usize % (MAPS * MAPS)).isqrt()
}

const _: () = assert!(size_of::<Option<Latest>>() == 64);

type Block = Box<[Option<Latest>; SLOTS_A_BLOCK]>;

#[derive(Debug)]
pub(super) struct Meshes {
    pub pages: Pages,
    pub shortcuts: Shortcuts,
    /// Each node's latest plain mesh, by slot, which takes no hash to find.
    latest: Vec<Option<Block>>,
    /// All other meshes. Growing one large map would stall a frame, so there are many, by slot.
    others: Vec<HashMap<(MeshKey, Variant), Resident>>,
}

impl Meshes {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            pages: Pages::new(device, queue),
            shortcuts: Shortcuts::default(),
            latest: Vec::new(),
            others: vec![HashMap::default(); MAPS],
        }
    }

    /// What was last [set](Self::set_latest) for a slot, whatever its key.
    #[inline]
    pub fn latest(&self, slot: u32) -> Option<&Latest> {
        let block = self.latest.get(slot as usize / SLOTS_A_BLOCK)?.as_ref()?;
        block[slot as usize % SLOTS_A_BLOCK]
            .as_ref()
            .filter(|latest| self.pages.holds(latest.resident.piece))
    }

    #[inline]
    pub fn set_latest(&mut self, latest: Latest) {
        let Latest { key, .. } = latest;
        if self.pages.is_scratch() {
            return;
        }
        if latest.has_no_transform && latest.resident.piece.page != PageId::ORDERS {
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
                && self.pages.holds(old.resident.piece)
        };
        if let Some(old) = before.filter(may_return) {
            self.keep(old.key, Variant::default(), old.resident);
        }
    }

    pub fn find(&self, key: MeshKey, variant: Variant) -> Option<Resident> {
        self.others[map_of(key)]
            .get(&(key, variant))
            .copied()
            .filter(|resident| self.pages.holds(resident.piece))
    }

    pub fn keep(&mut self, key: MeshKey, variant: Variant, resident: Resident) {
        if !self.pages.is_scratch() {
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
            if latest.has_no_transform {
                self.shortcuts.add(key, latest.resident);
            }
        }
        let other = self.others[map_of(key)].get_mut(&(key, variant));
        if let Some(other) = other.filter(|other| other.piece == ordered) {
            other.piece = piece;
        }
    }

    /// Evicts down to the budget, and starts a frame.
    pub fn next_frame(&mut self, budget: u64) {
        if self.pages.next_frame(budget) {
            for map in &mut self.others {
                map.retain(|_, resident| self.pages.holds(resident.piece));
            }
        }
    }
}
