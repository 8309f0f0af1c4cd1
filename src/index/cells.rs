//! A coarse map of an unchanging index: for each slot, the cell of a grid that holds its box's
//! near corner.
//!
//! It is stored as planes, one for each bit of a cell's column and row. A few logical operations
//! then tell for a whole page which slots lie in a block of cells. A large window starts from the
//! block that is most like it, and walks the tree only along its rim.

use std::{
    array::from_fn,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytemuck::cast_slice_mut;
use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16, prelude::*, u16x16};

use super::{
    blocks::Slices,
    lanes::{LANES, bytes, reserve},
    packed::Edges,
    ruler::Ruler,
    search::Earlier,
    sequence::{PAGE, Sequence},
    tree::Tree,
};

/// The bits of a cell's column, and of its row.
const BITS: usize = 5;
/// The cells along each axis.
const SIDE: f32 = (1 << BITS) as f32;

/// A bit for each slot of a page.
type Plane = [u16; PAGE / LANES];

/// The map pays for a window that sees more than one in so many entries.
pub(super) const WORTHWHILE: usize = 24;
/// The fewest entries that are mapped. Scanning a list of fewer is as quick.
const LEAST: usize = 4096;
/// Mapping costs about as much as marking every entry so many times.
const MAPPING: usize = 3;

/// The borders of cells along each axis.
const BORDERS: usize = (1 << BITS) + 1;

#[derive(Debug, Default)]
struct Tables {
    /// By page, the planes of the column and of the row, lowest bit first.
    planes: Vec<[[Plane; BITS]; 2]>,
    /// By the border of a row and of a column, how many entries lie before both.
    counts: Vec<[u32; BORDERS]>,
}

impl Tables {
    fn bytes(&self) -> usize {
        bytes(&self.planes) + bytes(&self.counts)
    }

    fn reserve(&mut self, pages: usize) {
        self.planes.clear();
        reserve(&mut self.planes, pages);
        self.counts.clear();
        self.counts.reserve_exact(BORDERS);
    }
}

/// The map, once queries have spent on marking what it costs. All views share it.
#[derive(Debug, Default)]
pub(super) struct LazyCells {
    marks: AtomicUsize,
    cells: OnceLock<Cells>,
    /// Space for the next map. The first large query sets it aside, so that a late one need not.
    spare: Mutex<Tables>,
}

impl Clone for LazyCells {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl LazyCells {
    #[inline(always)]
    pub fn get(&self) -> Option<&Cells> {
        self.cells.get()
    }

    pub fn bytes(&self) -> usize {
        let spare = || self.spare.lock().map_or(0, |spare| spare.bytes());
        self.get().map_or_else(spare, |cells| cells.tables.bytes())
    }

    /// Drops the map and keeps its space.
    #[inline]
    pub fn forget(&mut self) {
        *self.marks.get_mut() = 0;
        if let Some(cells) = self.cells.take() {
            self.spare = Mutex::new(cells.tables);
        }
    }

    /// Counts the marks that a map would have saved. The one thread that passes its cost makes it,
    /// and the others wait for nothing.
    pub fn count_marks(&self, marks: usize, tree: &Tree, sequence: &Sequence, scratch: &mut [u32]) {
        if tree.len < LEAST || marks <= tree.len / WORTHWHILE || self.get().is_some() {
            return;
        }
        // An order that is mostly holes is not worth mapping.
        let Some(scratch) = cast_slice_mut(scratch).get_mut(..=sequence.ids.len()) else { return };
        let (before, pages) = (self.marks.fetch_add(marks, Relaxed), sequence.ids.len() / PAGE);
        if before == 0
            && let Ok(mut spare) = self.spare.try_lock()
        {
            spare.reserve(pages);
        }
        if (before..before.saturating_add(marks)).contains(&(MAPPING * tree.len))
            && let Some(ruler) = Ruler::across(tree.finite_extent(), SIDE)
        {
            let tables = self.spare.try_lock().map(|mut spare| std::mem::take(&mut *spare));
            self.cells.get_or_init(|| Cells::of(tree, ruler, tables.unwrap_or_default(), scratch));
        }
    }
}

#[derive(Debug)]
pub(super) struct Cells {
    ruler: Ruler,
    tables: Tables,
}

/// The column of values of the first edge, or the row of those of the second. The fraction is
/// yet to be dropped.
#[inline(always)]
fn locate<S: Simd>(ruler: &Ruler, axis: usize, values: f32x16<S>) -> f32x16<S> {
    (ruler.measure(axis, values) + SIDE / 2.0).max(0.0).min(SIDE - 1.0)
}

impl Cells {
    /// Maps a tree's entries. `cells` is scratch space for each slot, and one more for vacant lanes.
    fn of(tree: &Tree, ruler: Ruler, mut tables: Tables, cells: &mut [u16]) -> Self {
        let (slots, blocks) = (cells.len() - 1, tree.blocks.slices());
        tables.reserve(slots / PAGE);
        let Tables { planes, counts } = &mut tables;
        planes.resize(slots / PAGE, Default::default());
        counts.resize(BORDERS, [0; BORDERS]);
        dispatch!(Level::new(), simd => {
            for leaf in tree.leaves() {
                let [x, y, ..] = blocks.load_edges(simd, leaf);
                let [column, row]: [i32x16<_>; 2] = [locate(&ruler, 0, x).to_int(), locate(&ruler, 1, y).to_int()];
                let links = blocks.load_links(simd, leaf).min(slots as u32);
                for (slot, cell) in links.to_array().into_iter().zip((column | (row << BITS as u32)).to_array()) {
                    cells[slot as usize] = cell as u16;
                    counts[1 + (cell >> BITS) as usize][1 + cell as usize % (1 << BITS)] += u32::from(slot < slots as u32);
                }
            }
            for (planes, cells) in planes.iter_mut().zip(cells.as_chunks::<PAGE>().0) {
                for (bit, plane) in planes.as_flattened_mut().iter_mut().enumerate() {
                    for (bits, cells) in plane.iter_mut().zip(cells.as_chunks().0) {
                        *bits = (u16x16::load_array_ref(simd, cells) & (1 << bit)).simd_ne(0).to_bitmask() as u16;
                    }
                }
            }
        });
        for row in 1..BORDERS {
            let (above, mut sum) = (counts[row - 1], 0);
            for (count, above) in counts[row].iter_mut().zip(above) {
                sum += *count;
                *count = above + sum;
            }
        }
        Self { ruler, tables }
    }

    /// The block of cells that is most like a window, unless far more may lie in the cells on the
    /// window's rim than within it.
    pub fn block_like(&self, Edges([x0, y0, x1, y1]): Edges) -> Option<CellBlock> {
        let Ruler { middle, scale } = self.ruler;
        let places: [f32; 4] = from_fn(|edge| {
            ([x0, y0, -x1, -y1][edge] - middle[edge % 2]) * scale[edge % 2] + SIDE / 2.0
        });
        let borders = |near: f32, far: f32| -> [u8; 4] {
            from_fn(|edge| (places[edge] + [near, far][edge / 2]).clamp(0.0, SIDE) as u8)
        };
        let (inner, outer) = (self.count(borders(1.0, 0.0)), self.count(borders(0.0, 1.0)));
        let [left, top, right, bottom] = borders(0.5, 0.5).map(f32::from);
        (inner > 0 && outer / 3 <= inner).then_some(CellBlock {
            ruler: self.ruler,
            starts: [left, top],
            ends: [right, bottom],
        })
    }

    /// How many entries lie between the left, top, right and bottom borders.
    fn count(&self, borders: [u8; 4]) -> u32 {
        let ([left, top, right, bottom], counts) = (borders.map(usize::from), &self.tables.counts);
        let before = |row: usize| counts[row][right].saturating_sub(counts[row][left]);
        before(bottom).saturating_sub(before(top))
    }

    /// Writes a bit for each slot, which tells whether it is shown and in the block.
    pub fn mark(&self, level: Level, block: &CellBlock, shown: &[u16], marks: &mut [u16]) {
        dispatch!(level, simd => {
            let (none, all) = (u16x16::splat(simd, 0), u16x16::splat(simd, u16::MAX));
            // For the first and the last cell on each axis, all ones for each bit that is clear.
            let clear_bits = |cell: f32| -> [_; BITS] { from_fn(|bit| if cell as u32 >> bit & 1 == 0 { all } else { none }) };
            let (firsts, lasts) = (block.starts.map(clear_bits), block.ends.map(|end| clear_bits(end - 1.0)));
            let pages = self.tables.planes.iter().zip(shown.as_chunks().0).zip(marks.as_chunks_mut().0);
            for ((planes, shown), marks) in pages {
                let mut is_marked = u16x16::load_array_ref(simd, shown);
                for axis in 0..2 {
                    // The carries out of adding the complements of those cells.
                    let (mut is_from_first, mut is_past_last) = (all, none);
                    for bit in 0..BITS {
                        let plane = u16x16::load_array_ref(simd, &planes[axis][bit]);
                        is_from_first = majority(is_from_first, plane, firsts[axis][bit]);
                        is_past_last = majority(is_past_last, plane, lasts[axis][bit]);
                    }
                    is_marked &= is_from_first & !is_past_last;
                }
                is_marked.store_array(marks);
            }
        });
    }
}

#[inline(always)]
fn majority<S: Simd>(a: u16x16<S>, b: u16x16<S>, c: u16x16<S>) -> u16x16<S> {
    (a & b) | (c & (a | b))
}

/// The cells from a column and a row on, and short of another column and row.
#[derive(Clone, Copy, Debug)]
pub(super) struct CellBlock {
    ruler: Ruler,
    starts: [f32; 2],
    ends: [f32; 2],
}

impl CellBlock {
    /// The lanes that are not vacant, whose `lows` are from the start on and `highs` short of the end.
    #[inline(always)]
    fn admits<S: Simd>(&self, lows: [f32x16<S>; 2], highs: [f32x16<S>; 2]) -> mask32x16<S> {
        locate(&self.ruler, 0, lows[0]).simd_ge(self.starts[0])
            & locate(&self.ruler, 1, lows[1]).simd_ge(self.starts[1])
            & locate(&self.ruler, 0, highs[0]).simd_lt(self.ends[0])
            & locate(&self.ruler, 1, highs[1]).simd_lt(self.ends[1])
    }
}

impl Earlier for CellBlock {
    #[inline(always)]
    fn had_entries<S: Simd>(&self, simd: S, blocks: Slices<'_>, leaf: usize) -> mask32x16<S> {
        let [x, y, ..] = blocks.load_edges(simd, leaf);
        self.admits([x, y], [x, y]) & x.simd_lt(f32::INFINITY)
    }

    #[inline(always)]
    fn had_children<S: Simd>(&self, simd: S, blocks: Slices<'_>, node: usize) -> [mask32x16<S>; 2] {
        let [x0, y0, x1, y1] = blocks.load_edges(simd, node);
        let (near, far) = ([x0, y0], [-x1, -y1]);
        [self.admits(far, near) & x0.simd_lt(f32::INFINITY), self.admits(near, far)]
    }
}
