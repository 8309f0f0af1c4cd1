use fearless_simd::Level;

use super::{
    Handle, Index, Order, Query, SimdLevel,
    search::{Found, Request, Search},
    sort::{Keyed, sort_by_radix},
};

/// The state of one camera: the scratch space of its queries and what makes the next one cheaper.
///
/// Any view gives right answers on any index. It is fastest when it follows one camera on one
/// index. Once its buffers have grown, queries allocate nothing.
#[derive(Debug)]
pub struct IndexView<K = u32> {
    search: Search,
    /// The answer, where the search cannot write it itself.
    keys: Vec<K>,
    sorting: Sorting<K>,
    tracking: Tracking<K>,
}

#[derive(Debug)]
struct Sorting<K> {
    /// The keys in paint order, with their depths.
    unsorted: Vec<(K, f64)>,
    order: Vec<Keyed>,
    scratch: Vec<Keyed>,
}

#[derive(Debug)]
struct Tracking<K> {
    /// The identity of the index that `visible` belongs to.
    index: u64,
    visible: Vec<(Handle, K)>,
    entered: Vec<(Handle, K)>,
    /// Between calls, what left; during one, what was visible before.
    left: Vec<(Handle, K)>,
    /// By id, the handles that were visible before. All are `None` between calls.
    unmatched: Vec<Option<Handle>>,
}

/// What a view sees, and how that differs from its last [`Index::query_changes`].
#[derive(Clone, Copy, Debug)]
pub struct Changes<'a, K> {
    /// All that matches, in the query's order.
    pub visible: &'a [(Handle, K)],
    /// Those of `visible` that were not visible before.
    pub entered: &'a [(Handle, K)],
    /// Those that were visible and no longer are, with the keys they had. Some may be removed.
    pub left: &'a [(Handle, K)],
}

impl<K> IndexView<K> {
    /// A view that has seen nothing. It allocates on first use.
    pub fn new() -> Self {
        Self {
            search: Search::new(Level::new()),
            keys: Vec::new(),
            sorting: Sorting { unsorted: Vec::new(), order: Vec::new(), scratch: Vec::new() },
            tracking: Tracking {
                index: 0,
                visible: Vec::new(),
                entered: Vec::new(),
                left: Vec::new(),
                unmatched: Vec::new(),
            },
        }
    }

    /// A view whose queries use this instruction set and not the best one.
    pub fn with_simd(simd: SimdLevel) -> Self {
        Self { search: Search::new(simd.level), ..Self::new() }
    }

    /// How many nodes the last query visited; none if it needed no walk of the tree.
    pub fn nodes_visited(&self) -> usize {
        self.search.nodes_visited()
    }
}

impl<K> Default for IndexView<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Copy + 'static> Index<K> {
    /// The keys of the items that match, in the query's order.
    ///
    /// No item that [`Query::matches`] is missed. One that misses the window by a rounding step of
    /// f32 may be included.
    #[inline]
    pub fn query<'a>(&'a self, query: impl Into<Query>, view: &'a mut IndexView<K>) -> &'a [K] {
        self.query_by_ref(&query.into(), view)
    }

    /// For a caller that keeps its query, which is too large to copy for nothing.
    #[inline(always)]
    pub(crate) fn query_by_ref<'a>(&'a self, query: &Query, view: &'a mut IndexView<K>) -> &'a [K] {
        self.find_keys(query, &mut view.search, &mut view.keys)
    }

    #[inline(always)]
    fn find_keys<'a>(
        &'a self,
        query: &Query,
        search: &'a mut Search,
        out: &'a mut Vec<K>,
    ) -> &'a [K] {
        let request = Request { store: &self.store, keys: self.keys.as_u32(), wants_slots: false };
        match (search.run(&request, query), query.order) {
            (Found::Leading(len), Order::Paint | Order::Any) => &self.keys[..len],
            (Found::Leading(len), Order::Reverse) => {
                out.clear();
                out.extend(self.keys[..len].iter().rev());
                out
            }
            (Found::Listed(len), order) => {
                if order == Order::Reverse {
                    search.reverse(len);
                }
                if let Some(keys) = search.values.first_as(len) {
                    return keys;
                }
                out.clear();
                out.extend(search.values[..len].iter().map(|&slot| self.keys[slot as usize]));
                out
            }
        }
    }

    /// As [`Self::query`], but sorted by `depth`, least first, with ties in paint order.
    /// [`Order::Reverse`] reverses the whole. `depth` is called once for each item that matches.
    ///
    /// ```
    /// use cull2d::{Aabb, Index, index::IndexView};
    ///
    /// let sprites = [Aabb::new(0.0, 5.0, 2.0, 9.0), Aabb::new(1.0, 0.0, 3.0, 4.0)];
    /// let index = Index::build(sprites.into_iter().enumerate())?;
    /// let mut view = IndexView::new();
    /// let by_feet = index.query_sorted(Aabb::EVERYTHING, &mut view, |key| sprites[key].max.y);
    /// assert_eq!(by_feet, [1, 0]);
    /// # Ok::<(), cull2d::Error>(())
    /// ```
    pub fn query_sorted<'a>(
        &self,
        query: impl Into<Query>,
        view: &'a mut IndexView<K>,
        mut depth: impl FnMut(K) -> f64,
    ) -> &'a [K] {
        let (query, Sorting { unsorted, order, scratch }) = (query.into(), &mut view.sorting);
        let keys = self.find_keys(&query.order(Order::Paint), &mut view.search, &mut view.keys);
        unsorted.clear();
        // Adding zero makes the two zeros a tie.
        unsorted.extend(keys.iter().map(|&key| (key, depth(key) + 0.0)));
        order_by_depth(unsorted, order, scratch);
        view.keys.clear();
        view.keys.extend(order.iter().map(|item| unsorted[item.value as usize].0));
        if query.order == Order::Reverse {
            view.keys.reverse();
        }
        &view.keys
    }

    /// As [`Self::query`], with handles, and with what entered and left since this was last called
    /// on the view. If that was for another index, all that it saw has left.
    pub fn query_changes<'a>(
        &self,
        query: impl Into<Query>,
        view: &'a mut IndexView<K>,
    ) -> Changes<'a, K> {
        let (query, store) = (query.into(), &self.store);
        let Tracking { index, visible, entered, left, unmatched } = &mut view.tracking;
        std::mem::swap(visible, left);
        visible.clear();
        let item = |slot: u32| (store.handle_at(slot), self.keys[slot as usize]);
        match view
            .search
            .run(&Request { store, keys: self.keys.as_u32(), wants_slots: true }, &query)
        {
            Found::Leading(len) => visible.extend((0..len as u32).map(item)),
            Found::Listed(len) => {
                visible.extend(view.search.values[..len].iter().copied().map(item))
            }
        }
        if query.order == Order::Reverse {
            visible.reverse();
        }

        entered.clear();
        if std::mem::replace(index, store.identity) == store.identity {
            unmatched.resize(unmatched.len().max(store.handles.id_limit()), None);
            left.iter().for_each(|&(handle, _)| unmatched[handle.id as usize] = Some(handle));
            entered.extend(visible.iter().filter(|(handle, _)| {
                unmatched[handle.id as usize].take_if(|before| before == handle).is_none()
            }));
            left.retain(|(handle, _)| unmatched[handle.id as usize].take().is_some());
        } else {
            entered.extend_from_slice(visible);
        }
        Changes { visible, entered, left }
    }
}

/// Sorts the numbers of the items by a coarse depth, and then those that tie by the exact one.
fn order_by_depth<K>(items: &[(K, f64)], order: &mut Vec<Keyed>, scratch: &mut Vec<Keyed>) {
    let finite = items.iter().map(|item| item.1).filter(|depth| depth.is_finite());
    let (least, greatest) = finite.fold((f64::MAX, f64::MIN), |(least, greatest), depth| {
        (if depth < least { depth } else { least }, if depth > greatest { depth } else { greatest })
    });
    let bits = (items.len().max(1).ilog2() + 5).min(30);
    let last = f64::from((1_u32 << bits) - 1);
    let scale = (last / (greatest - least)).clamp(f64::MIN_POSITIVE, f64::MAX);
    order.clear();
    // `min` puts NaN last.
    let coarse = |depth: f64| ((depth - least) * scale).min(last) as u32;
    order.extend(items.iter().zip(0..).map(|(item, value)| Keyed { value, key: coarse(item.1) }));
    scratch.resize(items.len(), Keyed::default());
    sort_by_radix(order, scratch, bits);
    let depth = |item: &Keyed| items[item.value as usize].1;
    for ties in order.chunk_by_mut(|a, b| a.key == b.key).filter(|ties| ties.len() > 1) {
        ties.sort_unstable_by(|a, b| {
            let by_depth = depth(a).partial_cmp(&depth(b));
            by_depth
                .unwrap_or(depth(a).is_nan().cmp(&depth(b).is_nan()))
                .then(a.value.cmp(&b.value))
        });
    }
}
