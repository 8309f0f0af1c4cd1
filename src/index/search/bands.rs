//! Unrelated small windows on a small index, with no walk and no sort.
//!
//! Each edge is measured in 128 bands. For each band there is a row of bits, in paint order, for the
//! entries whose edge lies in that band or before it. What is set in the four rows of a window's
//! limits is little more than the answer.

use fearless_simd::{Level, dispatch, f32x4, i32x4, i32x16, prelude::*, u32x8};

use super::{Request, sieve::Window};
use crate::index::{
    blocks::Spot,
    keys::Keys,
    lanes::{LANES, ones},
    lines::Lines,
    packed::Edges,
    ruler::Ruler,
    sequence::{PAGE, turn_page},
    store::Store,
};

const BANDS: usize = 128;
const WORD: usize = u32::BITS as usize;
/// The most slots of an index that is tabled. Longer rows take longer than a walk.
const MOST_SLOTS: usize = 64 * WORD;
/// A query saves about what tabling so many slots costs.
const SAVING: usize = 8;
/// The needless tests that take as long as a walk would.
const SPARE_TESTS: usize = 32;

/// A bit for each of the places in a page.
type Plane = [u32; PAGE / WORD];

#[derive(Debug, Default)]
pub(super) struct Bands {
    state: State,
    ruler: Ruler,
    /// By edge and by band, a plane for each page.
    rows: Lines<[Plane; 2]>,
    /// By place in the order, holes included.
    edges: Vec<Edges>,
    /// The same for slots, and for keys where those are `u32`.
    payloads: [Vec<u32>; 2],
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// So many queries would have been served.
    Wanted(usize),
    /// `debt` counts needless tests past those that can be spared.
    Ready { debt: usize },
    /// Too many entries share their bands, as they do beside a far outlier.
    Useless,
}

impl Default for State {
    fn default() -> Self {
        Self::Wanted(0)
    }
}

#[inline(always)]
fn band<S: Simd, V: SimdFloat<S, Element = f32>, I: SimdCvtTruncate<V>>(steps: V) -> I {
    (steps + (BANDS / 2) as f32).max(0.0).min((BANDS - 1) as f32).to_int()
}

impl Bands {
    /// Starts afresh, for an index that is not the last one, or has changed.
    pub fn forget(&mut self) {
        self.state = State::default();
    }

    /// Whether queries that find about so many are served better in this way than in any other.
    #[inline(always)]
    pub fn suit(store: &Store, found: usize) -> bool {
        let slots = store.sequence.ids.len();
        slots <= MOST_SLOTS && found <= 4 + slots / 40
    }

    /// Writes the payloads of the entries that touch a window and gives their count, once enough
    /// queries have asked for the table to pay.
    #[inline(always)]
    pub fn find(
        &mut self,
        level: Level,
        request: &Request<'_>,
        window: &Edges,
        out: &mut [u32],
    ) -> Option<usize> {
        match self.state {
            State::Ready { debt } => {
                let payloads = &self.payloads[usize::from(request.wants_keys())];
                let (tests, len) = dispatch!(level, simd => self.sift(simd, window, payloads, out));
                let debt = (debt + tests).saturating_sub(2 * len + SPARE_TESTS);
                self.state = if debt < 4 * self.edges.len() {
                    State::Ready { debt }
                } else {
                    State::Useless
                };
                return Some(len);
            }
            State::Wanted(queries) if queries * SAVING < request.store.sequence.ids.len() => {
                self.state = State::Wanted(queries + 1)
            }
            State::Wanted(_) => self.state = self.table(level, request),
            State::Useless => {}
        }
        None
    }

    #[cold]
    fn table(&mut self, level: Level, request: &Request<'_>) -> State {
        let Store { tree, sequence, .. } = request.store;
        let Some(ruler) = Ruler::across(tree.finite_extent(), BANDS as f32) else {
            return State::Useless;
        };
        let (slots, pages) = (sequence.pages.len() * PAGE, sequence.pages.len());
        self.ruler = ruler;
        self.edges.resize(slots, Edges::EMPTY);
        let [slots_by_place, keys] = &mut self.payloads;
        slots_by_place.clear();
        slots_by_place.extend((0..slots as u32).map(|place| turn_page(&sequence.pages, place)));
        keys.clone_from(slots_by_place);
        if let Some(payload) = request.keys.map(Keys::payload) {
            payload.replace(keys, |slot| slot);
        }
        self.rows.clear();
        self.rows.resize(4 * BANDS * pages / 2);
        let rows = self.rows.as_flattened_mut().as_flattened_mut();
        let (blocks, row_len) = (tree.blocks.slices(), slots / WORD);
        dispatch!(level, simd => {
            for leaf in tree.leaves() {
                let mut starts = [[0; LANES]; 4];
                for (edge, values) in blocks.load_edges(simd, leaf).into_iter().enumerate() {
                    let bands: i32x16<_> = band(ruler.measure(edge, values));
                    starts[edge] = ((bands + (edge * BANDS) as i32) * row_len as i32).to_array();
                }
                for lane in ones(tree.blocks.taken(leaf)) {
                    let place = turn_page(&sequence.ranks, blocks.links[leaf].0[lane]) as usize;
                    self.edges[place] = tree.blocks.edges(Spot::new(leaf, lane));
                    for starts in &starts {
                        rows[starts[lane] as usize + place / WORD] |= 1 << (place % WORD);
                    }
                }
            }
            for rows in rows.chunks_exact_mut(BANDS * row_len) {
                rows.chunks_exact_mut(row_len).reduce(|before, row| {
                    row.iter_mut().zip(before).for_each(|(bits, before)| *bits |= *before);
                    row
                });
            }
        });
        State::Ready { debt: 0 }
    }

    /// Gives how many entries were tested, and how many of those passed.
    #[inline(always)]
    fn sift<S: Simd>(
        &self,
        simd: S,
        window: &Edges,
        payloads: &[u32],
        out: &mut [u32],
    ) -> (usize, usize) {
        let limits = f32x4::load_array(simd, Window::new(*window).limits());
        let bands: i32x4<S> = band(self.ruler.measure_limits(simd, *window));
        let (rows, edges) = (self.rows.as_flattened(), self.edges.as_slice());
        let pages = edges.len() / PAGE;
        let row = |edge: usize| {
            &rows[(edge * BANDS + bands[edge ^ 2] as usize % BANDS) * pages..][..pages]
        };
        let (rows, mut marks, mut marked) =
            ([row(0), row(1), row(2), row(3)], [Plane::default(); MOST_SLOTS / PAGE], 0);
        for (page, marks) in marks.iter_mut().enumerate().take(pages) {
            let plane = |edge: usize| u32x8::load_array_ref(simd, &rows[edge][page]);
            let bits = (plane(0) & plane(1)) & (plane(2) & plane(3));
            bits.store_array(marks);
            marked |= bits.simd_ne(0).to_bitmask() << (page * PAGE / WORD);
        }
        let (payloads, mut tests, mut len) = (&payloads[..edges.len()], 0, 0);
        for word in ones(marked) {
            for bit in ones(marks.as_flattened()[word]) {
                let place = word * WORD + bit;
                out[len] = payloads[place];
                len += usize::from(
                    f32x4::load_array_ref(simd, &edges[place].0).simd_le(limits).all_true(),
                );
                tests += 1;
            }
        }
        (tests, len)
    }
}
