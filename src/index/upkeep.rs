//! Choosing between a tight tree and a loose one.
//!
//! When much moves in every frame and little is asked, sorting boxes by place costs more than it
//! saves. A loose tree leaves each box in its leaf: a batch only overwrites them, and a query may
//! have to look at them all. If that goes on, they are put in paint order, as batches mostly are. Once
//! queries have cost what a tight tree would, one of them builds it, and the next edit adopts it. So no
//! pattern of use costs more than a few times its best.
//!
//! Costs are counted in scans of the whole index.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, AtomicU8, Ordering::Relaxed},
};

use super::tree::{Form, Tree};

/// What must have been wasted before the tree goes loose.
const LOOSENING: f32 = 12.0;
/// What loading a tree in paint order costs, and a tight one.
const ORDERING: f32 = 16.0;
const TIGHTENING: f32 = 48.0;
/// Moving a box costs a tight tree as much more as scanning this many, and finding it another
/// leaf this many more.
const MOVE: f32 = 20.0;
const STRAY: f32 = 600.0;

#[derive(Debug, Default)]
pub(super) struct Upkeep {
    /// What a loose tree would have saved of late, or has.
    credit: f32,
    /// The part of that which takes paint order.
    order_credit: f32,
    /// What a tight tree spent on each box of its last batch, in boxes scanned.
    cost_of_move: f32,
    /// The walks since the last batch. Threads may lose each other's counts, which does no harm.
    walks: AtomicU8,
    is_tightening: AtomicBool,
    /// The tight twin of a loose tree, without its parked entries.
    pub tight: OnceLock<Box<Tree>>,
}

impl Clone for Upkeep {
    fn clone(&self) -> Self {
        let Self { credit, order_credit, cost_of_move, .. } = *self;
        Self { credit, order_credit, cost_of_move, ..Self::default() }
    }
}

impl Upkeep {
    /// Counts a walk, and gives the tree to make it on.
    #[inline(always)]
    pub fn tree_to_walk<'a>(&'a self, tree: &'a Tree, tighten: impl FnOnce() -> Tree) -> &'a Tree {
        let walks = self.walks.load(Relaxed);
        if walks < u8::MAX {
            self.walks.store(walks + 1, Relaxed);
        }
        if !tree.is_loose() {
            tree
        } else if f32::from(walks) > self.credit + TIGHTENING
            && self.tight.get().is_none()
            && !self.is_tightening.swap(true, Relaxed)
        {
            self.tight_tree(tree, tighten)
        } else {
            // Other threads go on with the loose one, and wait for nothing.
            self.tight.get().map_or(tree, |tight| tight)
        }
    }

    /// A tight tree, for a caller who walks it, and is taken to walk it often.
    pub fn tight_tree<'a>(&'a self, tree: &'a Tree, tighten: impl FnOnce() -> Tree) -> &'a Tree {
        self.walks.store(u8::MAX, Relaxed);
        if tree.is_loose() { self.tight.get_or_init(|| Box::new(tighten())) } else { tree }
    }

    /// The tight twin, if a query has built it.
    #[inline]
    pub fn take_tight(&mut self) -> Option<Box<Tree>> {
        self.tight.take().inspect(|_| *self = Self::default())
    }

    /// The form that the tree should have for the batch that comes now.
    pub fn wanted_form(&mut self, form: Form) -> Form {
        self.credit -= f32::from(std::mem::take(self.walks.get_mut()));
        if self.credit < if form == Form::Tight { LOOSENING } else { -TIGHTENING } {
            self.credit = self.credit.max(0.0);
            Form::Tight
        } else if form == Form::Ordered || self.order_credit >= ORDERING {
            Form::Ordered
        } else {
            Form::Drifting
        }
    }

    /// Notes a batch of `moved` boxes, of which `strays` left their leaves.
    pub fn record_batch(&mut self, tree: &Tree, moved: usize, strays: usize) {
        if !tree.is_loose() {
            self.cost_of_move = MOVE + STRAY * strays as f32 / moved.max(1) as f32;
        }
        let share = moved as f32 / tree.len.max(1) as f32;
        self.credit = (self.credit + self.cost_of_move * share).min(2.0 * ORDERING);
        self.order_credit = (self.order_credit + MOVE * share).min(self.credit.max(0.0));
    }
}
