//! The paint order: pages of slots with holes, and a table that ranks the pages.
//!
//! An insertion moves at most two pages of items. Adding or dropping a page also renumbers the
//! table, which has one word for each page.

use std::ops::Range;

use super::{
    Place,
    lanes::{LANES, NONE, bytes, grow},
};

/// The slots in a page.
pub(super) const PAGE: usize = 256;
/// A full page shares its items with a neighbour that holds at most this many.
const ROOMY: usize = PAGE - 12;
/// Neighbouring pages are merged when fewer could hold their items with this many each.
const MERGED: usize = PAGE - 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Sequence {
    /// The item in each slot, or [`NONE`].
    pub ids: Vec<u32>,
    /// A bit for each slot whose item is in the tree.
    pub shown: Vec<u16>,
    /// The pages in use, bottom first. None is empty.
    pub pages: Vec<u32>,
    /// Where each page is in `pages`.
    pub ranks: Vec<u32>,
    /// Whether some page may differ from its rank, so that slots do not sort as the order does.
    pub is_shuffled: bool,
    /// The `(from, to)` slots of the items that the last edit moved, all at once.
    pub moves: Vec<(u32, u32)>,
    pub len: usize,
    /// The slots of each page from its first item to its last.
    spans: Vec<Range<u32>>,
    counts: Vec<u16>,
    free: Vec<u32>,
}

/// The same offset in the page that a table names: from a slot to its position by the ranks, and
/// back by the pages.
#[inline(always)]
pub(super) fn turn_page(table: &[u32], at: u32) -> u32 {
    table[at as usize / PAGE] * PAGE as u32 + at % PAGE as u32
}

fn slots_of(page: usize) -> Range<usize> {
    page * PAGE..(page + 1) * PAGE
}

impl Sequence {
    /// The items in the first slots, bottom first and not shown.
    pub fn compact(mut ids: Vec<u32>) -> Self {
        let (len, pages) = (ids.len(), ids.len().div_ceil(PAGE));
        ids.resize(pages * PAGE, NONE);
        let mut sequence = Self { ids, len, pages: (0..pages as u32).collect(), ..Self::default() };
        sequence.allocate_tables(pages);
        sequence.renumber(0);
        sequence.recount(0..pages);
        sequence
    }

    pub fn bytes(&self) -> usize {
        let tables = [&self.ids, &self.pages, &self.ranks, &self.free].map(bytes);
        let others = bytes(&self.shown) + bytes(&self.counts) + bytes(&self.spans);
        tables.iter().sum::<usize>() + others + bytes(&self.moves)
    }

    /// Whether there are just `len` items, and they fill the first slots in order.
    #[inline]
    pub fn is_compact_with(&self, len: usize) -> bool {
        self.len == len
            && !self.is_shuffled
            && self.top().is_some_and(|top| top as usize + 1 == len)
    }

    /// A number that sorts as the slot's place in the order does.
    #[inline(always)]
    pub fn position(&self, slot: u32) -> u32 {
        turn_page(&self.ranks, slot)
    }

    #[inline]
    pub fn is_shown(&self, slot: u32) -> bool {
        self.shown[slot as usize / LANES] >> (slot as usize % LANES) & 1 != 0
    }

    #[inline]
    pub fn set_shown(&mut self, slot: u32, is_shown: bool) {
        let (bits, bit) = (&mut self.shown[slot as usize / LANES], slot as usize % LANES);
        *bits = *bits & !(1 << bit) | u16::from(is_shown) << bit;
    }

    fn taken(&self, slots: Range<u32>) -> impl DoubleEndedIterator<Item = u32> {
        slots.filter(|&slot| self.ids[slot as usize] != NONE)
    }

    fn taken_in(&self, pages: &[u32]) -> impl DoubleEndedIterator<Item = u32> {
        pages.iter().flat_map(|&page| self.taken(self.spans[page as usize].clone()))
    }

    /// The slots of all items, bottom first.
    pub fn slots(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.taken_in(&self.pages)
    }

    #[inline]
    fn top(&self) -> Option<u32> {
        self.pages.last().map(|&page| self.spans[page as usize].end - 1)
    }

    pub fn above(&self, slot: u32) -> Option<u32> {
        let page = slot as usize / PAGE;
        let later = &self.pages[self.ranks[page] as usize + 1..];
        self.taken(slot + 1..self.spans[page].end).chain(self.taken_in(later)).next()
    }

    pub fn below(&self, slot: u32) -> Option<u32> {
        let page = slot as usize / PAGE;
        let earlier = &self.pages[..self.ranks[page] as usize];
        self.taken_in(earlier).chain(self.taken(self.spans[page].start..slot)).next_back()
    }

    /// Gives the item a slot, not shown, at a place that is named by slots.
    pub fn insert(&mut self, place: Place<u32>, id: u32) -> u32 {
        self.moves.clear();
        self.len += 1;
        let (page, gap) = self.gap_at(place);
        if usize::from(self.counts[page]) == PAGE {
            return self.overflow(page, gap, id);
        }
        let slots = slots_of(page);
        let hole = (0..PAGE)
            .flat_map(|distance| [gap + distance, gap.wrapping_sub(distance + 1)])
            .find(|slot| slots.contains(slot) && self.ids[*slot] == NONE)
            .expect("a page that is not full has a hole") as u32;
        let gap = gap as u32;
        self.moves.extend((gap..hole).map(|from| (from, from + 1)));
        self.moves.extend((hole + 1..gap).map(|from| (from, from - 1)));
        self.apply_moves();
        let slot = if hole < gap { gap - 1 } else { gap };
        self.ids[slot as usize] = id;
        let span = &mut self.spans[page];
        *span = span.start.min(hole)..span.end.max(hole + 1);
        self.counts[page] += 1;
        slot
    }

    /// The page for an insertion, and the slot there that the new item goes before.
    fn gap_at(&mut self, place: Place<u32>) -> (usize, usize) {
        let bottom = self.pages.first().map(|&page| self.spans[page as usize].start);
        // Growth at either end starts a new page and moves nothing.
        let (neighbour, gap) = match (place, bottom, self.top()) {
            (Place::Above(slot), ..) => (slot, slot + 1),
            (Place::Below(slot), ..) => (slot, slot),
            (Place::Top, _, Some(top)) if top as usize % PAGE < PAGE - 1 => (top, top + 1),
            (Place::Bottom, Some(bottom), _) if !bottom.is_multiple_of(PAGE as u32) => {
                (bottom, bottom)
            }
            (Place::Top, ..) => {
                let page = self.add_page(self.pages.len());
                return (page, slots_of(page).start);
            }
            (Place::Bottom, ..) => {
                let page = self.add_page(0);
                return (page, slots_of(page).end);
            }
        };
        (neighbour as usize / PAGE, gap as usize)
    }

    /// Inserts into a full page by sharing its items with a neighbour and, if that has little room,
    /// with a new page.
    fn overflow(&mut self, page: usize, gap: usize, id: u32) -> u32 {
        let rank = self.ranks[page] as usize;
        let neighbours = self.around(rank).filter(|&other| other != rank);
        let other = neighbours.min_by_key(|&other| self.count_at(other)).unwrap_or(rank);
        let mut ranks = rank.min(other)..rank.max(other) + 1;
        if self.count_at(other) > ROOMY {
            self.add_page(ranks.end);
            ranks.end += 1;
        }
        let before = gap - page * PAGE + if other < rank { self.count_at(other) } else { 0 };
        let slot = self.spread(ranks.clone(), ranks.len(), Some(before));
        self.ids[slot as usize] = id;
        self.recount(ranks);
        slot
    }

    /// Frees a slot. Only if `may_merge` does that move other items.
    pub fn remove(&mut self, slot: u32, may_merge: bool) {
        self.moves.clear();
        self.len -= 1;
        self.ids[slot as usize] = NONE;
        self.set_shown(slot, false);
        let page = slot as usize / PAGE;
        let rank = self.ranks[page] as usize;
        self.counts[page] -= 1;
        let span = self.spans[page].clone();
        let (Some(first), Some(last)) =
            (self.taken(span.clone()).next(), self.taken(span).next_back())
        else {
            return self.drop_page(rank);
        };
        self.spans[page] = first..last + 1;
        let ranks = self.around(rank);
        let needed = self.count_in(ranks.clone()).div_ceil(MERGED);
        if may_merge && needed < ranks.len() {
            self.spread(ranks.clone(), needed, None);
            self.recount(ranks.start..ranks.start + needed);
            ranks.skip(needed).rev().for_each(|rank| self.drop_page(rank));
        }
    }

    /// Whether the last edit moved so few items that it may be followed by more work.
    pub fn moved_few(&self) -> bool {
        self.moves.len() < LANES
    }

    fn count_at(&self, rank: usize) -> usize {
        self.counts[self.pages[rank] as usize].into()
    }

    fn count_in(&self, ranks: Range<usize>) -> usize {
        ranks.map(|rank| self.count_at(rank)).sum()
    }

    /// A rank and its neighbours.
    fn around(&self, rank: usize) -> Range<usize> {
        rank.saturating_sub(1)..self.pages.len().min(rank + 2)
    }

    /// Spaces the items of some pages evenly over the first `pages` of them. Gives the slot that it
    /// leaves open after `open_after` items.
    fn spread(&mut self, ranks: Range<usize>, pages: usize, open_after: Option<usize>) -> u32 {
        let count = self.count_in(ranks.clone()) + usize::from(open_after.is_some());
        let mut moves = std::mem::take(&mut self.moves);
        let slot = |nth: usize| {
            turn_page(&self.pages, (ranks.start * PAGE + nth * pages * PAGE / count) as u32)
        };
        let targets = (0..count).filter(|&nth| Some(nth) != open_after).map(slot);
        moves.extend(self.taken_in(&self.pages[ranks.clone()]).zip(targets));
        let open = open_after.map_or(NONE, slot);
        self.moves = moves;
        self.apply_moves();
        open
    }

    fn apply_moves(&mut self) {
        if self.moves.is_empty() {
            return;
        }
        let mut lifted = smallvec::SmallVec::<[(u32, bool); 2 * PAGE]>::new();
        for nth in 0..self.moves.len() {
            let from = self.moves[nth].0;
            let id = std::mem::replace(&mut self.ids[from as usize], NONE);
            lifted.push((id, self.is_shown(from)));
            self.set_shown(from, false);
        }
        for (nth, &(id, is_shown)) in lifted.iter().enumerate() {
            let to = self.moves[nth].1;
            self.ids[to as usize] = id;
            self.set_shown(to, is_shown);
        }
    }

    fn recount(&mut self, ranks: Range<usize>) {
        for &page in &self.pages[ranks] {
            let slots = slots_of(page as usize);
            let (ids, is_taken) = (&self.ids[slots.clone()], |id: &u32| *id != NONE);
            let first = slots.start + ids.iter().position(is_taken).unwrap_or(0);
            let last = slots.start + ids.iter().rposition(is_taken).unwrap_or(0);
            self.spans[page as usize] = first as u32..last as u32 + 1;
            self.counts[page as usize] = ids.iter().map(|id| u16::from(is_taken(id))).sum();
        }
    }

    fn allocate_tables(&mut self, count: usize) {
        grow(&mut self.shown, count * PAGE / LANES, 0);
        grow(&mut self.ranks, count, NONE);
        grow(&mut self.spans, count, 0..0);
        grow(&mut self.counts, count, 0);
    }

    fn add_page(&mut self, rank: usize) -> usize {
        let page = self.free.pop().unwrap_or_else(|| {
            grow(&mut self.ids, PAGE, NONE);
            self.allocate_tables(1);
            self.ranks.len() as u32 - 1
        });
        self.spans[page as usize] = Range { start: NONE, end: 0 };
        self.counts[page as usize] = 0;
        self.pages.insert(rank, page);
        self.renumber(rank);
        page as usize
    }

    fn drop_page(&mut self, rank: usize) {
        self.free.push(self.pages.remove(rank));
        self.renumber(rank);
    }

    fn renumber(&mut self, from_rank: usize) {
        for (rank, &page) in self.pages.iter().enumerate().skip(from_rank) {
            self.ranks[page as usize] = rank as u32;
            self.is_shuffled |= page as usize != rank;
        }
    }

    /// Whether the tables agree with the slots.
    pub fn is_consistent(&self) -> bool {
        let mut recounted = self.clone();
        recounted.recount(0..self.pages.len());
        recounted.renumber(0);
        (&self.spans, &self.counts, &self.ranks, self.is_shuffled)
            == (&recounted.spans, &recounted.counts, &recounted.ranks, recounted.is_shuffled)
            && (0..self.pages.len()).all(|rank| self.count_at(rank) > 0)
            && self.pages.len() + self.free.len() == self.ranks.len()
            && self.slots().count() == self.len
            && self.ids.iter().filter(|&&id| id != NONE).count() == self.len
    }
}
