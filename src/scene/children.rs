use crate::Index;
use crate::index::{Entry, Handle, IndexView, Place, Query};

/// A group with more children than this gets an index.
const FEW: usize = 32;

/// A child's slot, and whether a query must look at the node itself. Most hits need no look, and
/// pass from the index to the draw list in bulk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChildKey(pub u32);

impl ChildKey {
    /// A group or an instance.
    pub const BRANCH: u32 = 1 << 31;
    /// A leaf whose axis-aligned box is loose.
    pub const LOOSE: u32 = 1 << 30;
    pub const MARKS: u32 = Self::BRANCH | Self::LOOSE;

    #[inline]
    pub fn slot(self) -> u32 {
        self.0 & !Self::MARKS
    }

    #[inline]
    pub fn is_branch(self) -> bool {
        self.0 & Self::BRANCH != 0
    }

    #[inline]
    pub fn is_marked(self) -> bool {
        self.0 & Self::MARKS != 0
    }
}

/// How to find a child: by its slot among few, by its handle among many.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub slot: u32,
    pub handle: Option<Handle>,
}

/// A group's children in paint order, with their boxes in the group's space.
#[derive(Debug)]
pub(crate) enum Children {
    Few(Vec<(ChildKey, Entry)>),
    Many(Box<Index<u32>>),
}

impl Default for Children {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

const IN_STEP: &str = "a scene's entries are valid, and its nodes hold their live handles";

impl Link {
    fn position(self, few: &[(ChildKey, Entry)]) -> usize {
        few.iter().position(|child| child.0.slot() == self.slot).expect(IN_STEP)
    }

    fn handle(self) -> Handle {
        self.handle.expect(IN_STEP)
    }
}

impl Children {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Few(few) => few.len(),
            Self::Many(index) => index.len(),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = ChildKey> {
        let (few, many) = match self {
            Self::Few(few) => (&few[..], None),
            Self::Many(index) => (&[][..], Some(index.iter())),
        };
        few.iter()
            .map(|child| child.0)
            .chain(many.into_iter().flatten().map(|(_, key)| ChildKey(key)))
    }

    pub fn summary(&self) -> Entry {
        match self {
            Self::Few(few) => {
                let inked = few.iter().filter(|child| !child.1.bounds.is_empty());
                inked.fold(Entry::NOTHING, |all, child| all.merge(child.1))
            }
            Self::Many(index) => index.summary(),
        }
    }

    /// Appends the keys that match, in the query's order.
    #[inline]
    pub fn query<'a>(
        &self,
        query: &Query,
        scratch: impl FnOnce() -> &'a mut IndexView<u32>,
        hits: &mut Vec<u32>,
    ) {
        match self {
            Self::Few(few) => hits
                .extend(few.iter().filter(|child| query.matches(&child.1)).map(|child| child.0.0)),
            Self::Many(index) => hits.extend_from_slice(index.query(*query, scratch())),
        }
    }

    /// Adds children, in their order, and reports each handle that a node must now keep.
    pub(super) fn add(
        &mut self,
        place: Place<Link>,
        added: &[(ChildKey, Entry)],
        mut keep: impl FnMut(u32, Handle),
    ) {
        match self {
            Self::Few(few) => {
                let at = match place {
                    Place::Top => few.len(),
                    Place::Bottom => 0,
                    Place::Above(sibling) => sibling.position(few) + 1,
                    Place::Below(sibling) => sibling.position(few),
                };
                if few.len() + added.len() <= FEW {
                    few.splice(at..at, added.iter().copied());
                    return;
                }
                let all = few[..at].iter().chain(added).chain(&few[at..]);
                let index = Index::build(all.map(|&(key, entry)| (key.0, entry))).expect(IN_STEP);
                index.iter().for_each(|(handle, key)| keep(ChildKey(key).slot(), handle));
                *self = Self::Many(Box::new(index));
            }
            Self::Many(index) if matches!(place, Place::Top) && added.len() > 1 => {
                let handles =
                    index.extend(added.iter().map(|&(key, entry)| (key.0, entry))).expect(IN_STEP);
                added.iter().zip(handles).for_each(|(child, handle)| keep(child.0.slot(), handle));
            }
            Self::Many(index) => {
                let mut place = match place {
                    Place::Top => Place::Top,
                    Place::Bottom => Place::Bottom,
                    Place::Above(sibling) => Place::Above(sibling.handle()),
                    Place::Below(sibling) => Place::Below(sibling.handle()),
                };
                for &(key, entry) in added {
                    let handle = index.insert(place, key.0, entry).expect(IN_STEP);
                    keep(key.slot(), handle);
                    place = Place::Above(handle);
                }
            }
        }
    }

    pub(super) fn remove(&mut self, child: Link) {
        match self {
            Self::Few(few) => drop(few.remove(child.position(few))),
            Self::Many(index) => drop(index.remove(child.handle()).expect(IN_STEP)),
        }
    }

    /// Sets each child's entry, and its key where one is given.
    pub(super) fn update(
        &mut self,
        changes: impl ExactSizeIterator<Item = (Link, Option<ChildKey>, Entry)>,
    ) {
        match self {
            Self::Few(few) => {
                for (child, key, entry) in changes {
                    let at = child.position(few);
                    few[at] = (key.unwrap_or(few[at].0), entry);
                }
            }
            Self::Many(index) => {
                let entries = changes.map(|(child, key, entry)| {
                    key.into_iter()
                        .for_each(|key| index.set_key(child.handle(), key.0).expect(IN_STEP));
                    (child.handle(), entry)
                });
                match entries.collect::<smallvec::SmallVec<[_; 1]>>()[..] {
                    [(handle, entry)] => index.update(handle, entry),
                    ref entries => index.update_many(entries),
                }
                .expect(IN_STEP);
            }
        }
    }

    /// The slot of the child just over or under this one.
    pub(super) fn neighbour(&self, child: Link, over: bool) -> Option<u32> {
        let key = match self {
            Self::Few(few) => {
                few.get(child.position(few).checked_add_signed(if over { 1 } else { -1 })?)?.0
            }
            Self::Many(index) => {
                let neighbour =
                    if over { index.above(child.handle()) } else { index.below(child.handle()) };
                ChildKey(neighbour.expect(IN_STEP)?.1)
            }
        };
        Some(key.slot())
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Few(few) => few.capacity() * size_of::<(ChildKey, Entry)>(),
            Self::Many(index) => index.bytes(),
        }
    }
}
