//! The plain list that an index must agree with, and random input for both.

use cull2d::{
    Aabb, Index, Obb,
    index::{Entry, Handle, IndexView, Place, Query, ZoomRange},
    kurbo::Affine,
};
use fastrand::Rng;

pub const WORLD: i32 = 2000;

/// A box with whole-number edges, which f32 holds exactly.
pub fn random_box(rng: &mut Rng, [width, height]: [i32; 2]) -> Aabb {
    let [x, y] = [(); 2].map(|()| rng.i32(-WORLD / 2..WORLD / 2).into());
    Aabb::from_xywh(x, y, rng.i32(0..=width).into(), rng.i32(0..=height).into())
}

/// Mostly small boxes, with some of every other size class.
pub fn any_box(rng: &mut Rng) -> Aabb {
    match rng.u32(0..200) {
        0 => Aabb::EMPTY,
        1 => Aabb::EVERYTHING,
        2..6 => random_box(rng, [WORLD, 4]),
        6..10 => random_box(rng, [4, WORLD]),
        10..14 => random_box(rng, [WORLD, WORLD]),
        _ => random_box(rng, [20, 20]),
    }
}

pub fn any_entry(rng: &mut Rng) -> Entry {
    let min = rng.u8(0..4).into();
    Entry {
        bounds: any_box(rng),
        margin: if rng.bool() { 0.0 } else { rng.u8(0..12).into() },
        categories: rng.u32(0..16),
        zoom: if rng.bool() { ZoomRange::ALL } else { ZoomRange { min, max: min + 2.0 } },
    }
}

/// From a point to more than the world.
pub fn any_window(rng: &mut Rng) -> Aabb {
    let half = [0, 5, 40, 200, 700, 1500, 3000][rng.usize(0..7)];
    random_box(rng, [0, 0]).expand(half.into())
}

pub fn with_any_filter(rng: &mut Rng, query: Query) -> Query {
    let query = query.pixel_size(f64::from(rng.u8(0..5)) / 2.0);
    let query = if rng.bool() { query.zoom(f64::from(rng.u8(0..12)) / 2.0) } else { query };
    if rng.bool() { query.categories(rng.u32(0..16)) } else { query }
}

pub fn turned(rng: &mut Rng, window: Aabb) -> Obb {
    let center = window.center().to_vec2();
    let turn = Affine::rotate(7.0 * rng.f64()) * Affine::skew(rng.f64() - 0.5, 0.0);
    Obb::new(window.translate(-center), turn.then_translate(center))
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub handle: Handle,
    pub key: u32,
    pub entry: Entry,
    pub is_hidden: bool,
}

/// An index, and the list that takes the same edits.
#[derive(Clone, Default)]
pub struct Model {
    pub index: Index,
    pub rows: Vec<Row>,
    next_key: u32,
    /// Whether keys count up, as positions in an array do, or are scattered.
    counts_keys: bool,
}

impl Model {
    pub fn new(entries: impl IntoIterator<Item = impl Into<Entry>>) -> Self {
        let mut model = Self::default();
        model.extend(entries.into_iter().map(Into::into).collect());
        model
    }

    /// With keys that count up from `first`.
    pub fn counted(first: u32, entries: impl IntoIterator<Item = impl Into<Entry>>) -> Self {
        let mut model =
            Self { next_key: first.wrapping_sub(1), counts_keys: true, ..Self::default() };
        model.extend(entries.into_iter().map(Into::into).collect());
        model
    }

    fn new_key(&mut self) -> u32 {
        self.next_key = self.next_key.wrapping_add(1);
        if self.counts_keys { self.next_key } else { self.next_key.reverse_bits() }
    }

    pub fn extend(&mut self, entries: Vec<Entry>) {
        let items: Vec<_> = entries.into_iter().map(|entry| (self.new_key(), entry)).collect();
        let handles = self.index.extend(items.iter().copied()).unwrap();
        assert_eq!(handles.len(), items.len());
        let rows = handles.into_iter().zip(items);
        self.rows.extend(rows.map(|(handle, (key, entry))| Row {
            handle,
            key,
            entry,
            is_hidden: false,
        }));
    }

    pub fn insert(&mut self, place: Place, entry: impl Into<Entry>) -> Handle {
        let (key, entry) = (self.new_key(), entry.into());
        let handle = self.index.insert(place, key, entry).unwrap();
        self.rows.insert(self.position(place), Row { handle, key, entry, is_hidden: false });
        handle
    }

    pub fn remove(&mut self, at: usize) {
        let row = self.rows.remove(at);
        assert_eq!(self.index.remove(row.handle), Ok(row.key));
    }

    pub fn update(&mut self, at: usize, entry: impl Into<Entry>) {
        self.rows[at].entry = entry.into();
        self.index.update(self.rows[at].handle, self.rows[at].entry).unwrap();
    }

    pub fn update_many(&mut self, updates: impl IntoIterator<Item = (usize, Entry)>) {
        let mut batch = Vec::new();
        for (at, entry) in updates {
            self.rows[at].entry = entry;
            batch.push((self.rows[at].handle, entry));
        }
        self.index.update_many(&batch).unwrap();
    }

    fn position(&self, place: Place) -> usize {
        let find = |handle| self.rows.iter().position(|row| row.handle == handle).unwrap();
        match place {
            Place::Top => self.rows.len(),
            Place::Bottom => 0,
            Place::Above(other) => find(other) + 1,
            Place::Below(other) => find(other),
        }
    }

    fn any_place(&self, rng: &mut Rng) -> Place {
        // Half of the places crowd near one position, to fill pages there.
        let reach = if rng.bool() { self.rows.len() } else { self.rows.len().min(40) };
        match (rng.choice(&self.rows[..reach]), rng.u8(0..6)) {
            (None, _) | (_, 0) => Place::Top,
            (_, 1) => Place::Bottom,
            (Some(row), 2 | 3) => Place::Above(row.handle),
            (Some(row), _) => Place::Below(row.handle),
        }
    }

    /// Makes one edit of any kind, which tends to bring the length to `target`.
    pub fn edit(&mut self, rng: &mut Rng, target: usize, new_entry: fn(&mut Rng) -> Entry) {
        let len = self.rows.len();
        if len == 0 || (len < target && rng.bool()) {
            self.insert(self.any_place(rng), new_entry(rng));
            return;
        }
        let at = rng.usize(0..len);
        let Row { handle, entry, .. } = self.rows[at];
        let nudged = |rng: &mut Rng, entry: Entry| {
            let step = (rng.i32(-9..10).into(), rng.i32(-9..10).into());
            Entry { bounds: entry.bounds.translate(step.into()), ..entry }
        };
        match rng.u32(0..if len > target { 2000 } else { 1000 }) {
            0 => self.extend((0..rng.usize(0..len / 4 + 20)).map(|_| new_entry(rng)).collect()),
            1..10 => {
                let (count, is_far) = (rng.usize(0..len) >> rng.u8(0..6), rng.bool());
                let update = |at: usize, rng: &mut Rng| {
                    (at, if is_far { new_entry(rng) } else { nudged(rng, self.rows[at].entry) })
                };
                let updates: Vec<_> = (0..count).map(|_| update(rng.usize(0..len), rng)).collect();
                self.update_many(updates);
            }
            10..200 => self.update(at, new_entry(rng)),
            200..400 => self.update(at, nudged(rng, entry)),
            400..450 => {
                self.rows[at].key = self.new_key();
                self.index.set_key(handle, self.rows[at].key).unwrap();
            }
            450..500 => {
                self.rows[at].is_hidden = rng.u8(0..4) == 0;
                self.index.set_hidden(handle, self.rows[at].is_hidden).unwrap();
            }
            500..550 => {
                self.index.raise(handle).unwrap();
                self.rows.swap(at, (at + 1).min(len - 1));
            }
            550..600 => {
                self.index.lower(handle).unwrap();
                self.rows.swap(at, at.saturating_sub(1));
            }
            600..850 => {
                let place = self.any_place(rng);
                self.index.reorder(handle, place).unwrap();
                let to = self.position(place);
                let row = self.rows.remove(at);
                self.rows.insert(to - usize::from(to > at), row);
            }
            _ => self.remove(at),
        }
    }

    pub fn expected(&self, query: impl Into<Query>) -> Vec<u32> {
        let query = query.into();
        let matching = self.rows.iter().filter(|row| !row.is_hidden && query.matches(&row.entry));
        matching.map(|row| row.key).collect()
    }

    #[track_caller]
    pub fn assert_exact(&self, query: impl Into<Query>, view: &mut IndexView) {
        let query = query.into();
        assert_eq!(self.index.query(query, view), self.expected(query), "{query:?}");
    }

    /// The answer is in order, has all that `query` matches, and nothing that `loose` does not.
    #[track_caller]
    pub fn assert_between(&self, query: Query, loose: Query, view: &mut IndexView) {
        let is_within = |part: &[u32], whole: &[u32]| {
            let mut whole = whole.iter();
            part.iter().all(|key| whole.any(|other| other == key))
        };
        let found = self.index.query(query, view);
        assert!(is_within(&self.expected(query), found), "missed something in {query:?}");
        assert!(is_within(found, &self.expected(loose)), "found too much in {query:?}");
    }

    #[track_caller]
    pub fn assert_consistent(&self) {
        let Self { index, rows, .. } = self;
        assert_eq!(index.validate(), Ok(()));
        assert_eq!(index.len(), rows.len());
        let pair = |row: &Row| (row.handle, row.key);
        assert!(index.iter().eq(rows.iter().map(pair)));
        assert!(index.iter().rev().eq(rows.iter().rev().map(pair)));
        assert!(
            rows.is_sorted_by(|a, b| index.rank(a.handle).unwrap() < index.rank(b.handle).unwrap())
        );
        for (at, row) in rows.iter().enumerate() {
            assert_eq!(index.above(row.handle), Ok(rows.get(at + 1).map(pair)));
            assert_eq!(index.below(row.handle), Ok(rows[..at].last().map(pair)));
            assert_eq!(index.is_hidden(row.handle), Ok(row.is_hidden));
            assert!(index.get(row.handle).unwrap().entry.bounds.contains(row.entry.bounds));
        }
    }

    /// The rows that some query could return.
    pub fn showable(&self) -> impl Iterator<Item = &Row> {
        let everything = Query::new(Aabb::EVERYTHING);
        self.rows.iter().filter(move |row| !row.is_hidden && everything.matches(&row.entry))
    }
}
