//! From a leaf's slot straight to its mesh, with no look at the node.
//!
//! A frame spends most of its time here, so an entry is 12 bytes. What many meshes have in common
//! is kept once, as their kind.

use kurbo::Point;

use super::meshes::{MeshForm, MeshKey, Resident};
use super::pages::{PageId, Piece};
use super::pipelines::PaintKind;
use crate::cull::LeafRef;
use crate::scene::Bookmark;
use crate::{HashMap, Scene};

/// Past so many kinds, most are of pages that are gone, and all is forgotten.
const MOST_KINDS: usize = 1 << 16;
/// The mark of a dot on an entry's tag: that of a leaf that wants one.
const DOT: u32 = LeafRef::TINY;
const FETCHED_AT_ONCE: usize = 64;

/// A tag, which is the number of a kind or else 0, and the first and the end of a mesh's indices.
/// Being plain words, a table of them takes memory only where it is written.
type Entry = [u32; 3];

/// What meshes must share to share a draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct MeshKind {
    page: PageId,
    origin: [u64; 2],
    step: i16,
    /// [`MeshForm::Whole`] for dots too.
    form: MeshForm,
    gradient: Option<PaintKind>,
}

/// The meshes of some leaves in a row, which follow each other in a page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub count: usize,
    pub form: MeshForm,
    pub resident: Resident,
}

#[derive(Debug, Default)]
pub(super) struct Shortcuts {
    bookmark: Bookmark,
    /// By slot, for even and for odd zoom steps, so that a zoom that crosses a step and turns back loses nothing.
    tables: [Vec<Entry>; 2],
    kinds: Vec<MeshKind>,
    /// The tags up to this one are of kinds that are forgotten.
    last_forgotten: u32,
    tags: HashMap<MeshKind, u32>,
    latest_tag: u32,
}

impl Shortcuts {
    /// Drops those of the nodes that may have changed since the last call.
    pub fn follow<K>(&mut self, scene: &Scene<K>) {
        match self.bookmark.advance(scene).filter(|_| self.kinds.len() < MOST_KINDS) {
            Some(slots) => slots.for_each(|slot| {
                let entries = self.tables.iter_mut().filter_map(|all| all.get_mut(slot as usize));
                entries.filter(|entry| entry[0] != 0).for_each(|entry| entry[0] = 0);
            }),
            None => self.forget(),
        }
        self.tables.iter_mut().for_each(|table| _ = scene.fit_table(table));
    }

    fn forget(&mut self) {
        self.last_forgotten += self.kinds.len() as u32;
        self.kinds.clear();
        self.tags.clear();
        if self.last_forgotten > DOT / 2 {
            (self.tables, self.last_forgotten) = Default::default();
        }
    }

    #[inline]
    fn kind(&self, tag: u32) -> Option<&MeshKind> {
        self.kinds.get(tag.wrapping_sub(self.last_forgotten + 1) as usize)
    }

    /// Notes the one mesh of a leaf that lies in its group's own space.
    #[inline]
    pub fn add(&mut self, key: MeshKey, Resident { piece, origin, gradient }: Resident) {
        let (form, mark) =
            if key.form == MeshForm::Dot { (MeshForm::Whole, DOT) } else { (key.form, 0) };
        let origin = [origin.x, origin.y].map(f64::to_bits);
        let kind = MeshKind { page: piece.page, origin, step: key.step, form, gradient };
        if self.kind(self.latest_tag) != Some(&kind) {
            self.latest_tag = *self.tags.entry(kind).or_insert_with(|| {
                self.kinds.push(kind);
                self.last_forgotten + self.kinds.len() as u32
            });
        }
        self.tables[key.step as usize % 2][key.node.slot() as usize] =
            [self.latest_tag | mark, piece.first, piece.first + piece.count];
    }

    /// The longest run that the leaves start with, if the first has a shortcut at this step to a page
    /// and a form that `is_usable`. A shape with shadows is a run by itself.
    #[inline(always)]
    pub fn run(
        &self,
        step: i16,
        leaves: &[u32],
        is_usable: impl FnOnce(PageId, MeshForm) -> bool,
    ) -> Option<Run> {
        let table = self.tables[step as usize % 2].as_slice();
        // A mesh whose form is not what the leaf wants is left with a tag that no kind has.
        let entry = |leaf: u32| {
            let [tag, first, end] = table[LeafRef(leaf).slot() as usize];
            [tag ^ (leaf & DOT), first, end]
        };
        let (&leaf, rest) = leaves.split_first()?;
        let [tag, first, mut end] = entry(leaf);
        // Asked before the run is measured, or each leaf of a useless one would measure the rest of it.
        let kind =
            self.kind(tag).filter(|kind| kind.step == step && is_usable(kind.page, kind.form))?;
        let mut count = 1;
        if kind.form != MeshForm::Shadowed {
            for &leaf in rest {
                match entry(leaf) {
                    [next_tag, start, next_end] if (next_tag, start) == (tag, end) => {
                        end = next_end
                    }
                    _ => break,
                }
                count += 1;
            }
        }
        let [x, y] = kind.origin.map(f64::from_bits);
        let piece = Piece { page: kind.page, first, count: end - first };
        let resident = Resident { piece, origin: Point::new(x, y), gradient: kind.gradient };
        Some(Run { count, form: kind.form, resident })
    }

    /// Reads the entries of the first leaves in a loop so short that their cache misses overlap. Gives
    /// how many it read.
    #[inline]
    pub fn fetch(&self, step: i16, leaves: &[u32]) -> usize {
        let (table, leaves) =
            (&self.tables[step as usize % 2], &leaves[..leaves.len().min(FETCHED_AT_ONCE)]);
        let tags = leaves.iter().map(|&leaf| table[LeafRef(leaf).slot() as usize][0]);
        std::hint::black_box(tags.fold(0, u32::wrapping_add));
        leaves.len()
    }
}
