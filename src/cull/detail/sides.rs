//! How large each leaf is, by slot, so that telling whether it is tiny takes no look at the node.

use super::TINY_PIXELS;
use crate::Scene;
use crate::scene::{Bookmark, Node};

/// What a fresh table holds.
const UNKNOWN: f32 = 0.0;

#[derive(Debug, Default)]
pub(in crate::cull) struct Sides {
    bookmark: Bookmark,
    by_slot: Vec<f32>,
    /// All the slots that have been set, so that forgetting costs no more than learning did.
    known: Vec<u32>,
}

/// The longer side of a leaf's box, which is endless if no stand-in can replace the leaf.
#[inline(never)]
fn side_of<K>(node: &Node<K>) -> f32 {
    let ink = node.loose_ink();
    if ink.margin == 0.0 && node.stored.has_tone() {
        (ink.bounds.size().max_side() as f32).max(f32::MIN_POSITIVE)
    } else {
        f32::INFINITY
    }
}

impl Sides {
    /// Forgets the leaves that may have changed since the last call.
    pub fn follow<K>(&mut self, scene: &Scene<K>) {
        if scene.fit_table(&mut self.by_slot) {
            self.known.clear();
        }
        let is_crowded = self.known.len() > self.by_slot.len();
        let forget = |slot: u32| self.by_slot[slot as usize] = UNKNOWN;
        match self.bookmark.advance(scene).filter(|_| !is_crowded) {
            Some(changed) => changed.for_each(forget),
            None => self.known.drain(..).for_each(forget),
        }
    }

    /// For a leaf of the scene that was last [followed](Self::follow).
    #[inline]
    pub fn is_tiny<K>(&mut self, scene: &Scene<K>, slot: u32, scale: f64) -> bool {
        let side = &mut self.by_slot[slot as usize];
        if *side == UNKNOWN {
            *side = side_of(scene.node(slot));
            self.known.push(slot);
        }
        f64::from(*side) * scale <= TINY_PIXELS
    }
}
