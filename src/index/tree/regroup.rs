//! Keeping the tree in shape: splitting full nodes and regrouping worn ones.
//!
//! To regroup a node is to deal what lies under it out afresh. A node of height two or less deals
//! out its boxes, 4,096 at most; a higher one its grandchildren. Either touches under 300 nodes.

use std::{cmp::Reverse, ops::Range};

use fearless_simd::{Level, dispatch};

use super::{
    Meta, TOP, Tree, class,
    tile::{Tiling, share},
};
use crate::index::{
    blocks::Spot,
    lanes::{LANES, NONE, bytes},
    packed::Packed,
};

/// The greatest height at which regrouping reaches the boxes.
const BOX_HEIGHT: u8 = 2;
/// The life of a node that has just been made of others, which may not suit each other.
pub(super) const SHORT_LIFE: u16 = 64;

/// How many lanes regrouping fills in the lowest nodes, and in those above. The rest are for insertions.
const LOWEST_FILL: usize = 15;
const FILL: usize = 14;

/// What a lane holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub entry: Packed,
    pub link: u32,
}

/// The members that are being dealt out.
#[derive(Clone, Debug, Default)]
pub(super) struct Deck {
    members: Vec<Member>,
    tiling: Tiling,
}

impl Deck {
    pub fn bytes(&self) -> usize {
        bytes(&self.members) + self.tiling.bytes()
    }
}

/// The life of a full node that was loaded in bulk. It is short, or most of its leaves would split
/// first. It differs with `seed`, or even wear would bring all nodes due in the same few frames.
pub(super) fn life_when_loaded(height: u8, seed: usize) -> u16 {
    let share = (seed as u32).wrapping_mul(0x9e37_79b9) >> 24;
    match height {
        1 => 256,
        2 => 150 + 4 * share as u16,
        _ => SHORT_LIFE,
    }
}

impl Tree {
    /// Fills a lane, and tells the child or the item where it now is.
    #[inline(always)]
    pub(super) fn put(&mut self, spot: Spot, Member { entry, link }: Member) {
        self.blocks.fill(spot, entry, link);
        if self.meta[spot.block()].height == 0 {
            self.placed.push((link, spot));
        } else {
            self.meta[link as usize].parent = spot;
            self.touched += 1;
        }
    }

    /// Notes that members have entered or left a node, on the node that would deal them out.
    #[inline(always)]
    pub(super) fn wear(&mut self, node: usize, members: u16) {
        let parent = |node: usize| {
            Some(self.meta[node].parent.block())
                .filter(|parent| (TOP + 1..self.meta.len()).contains(parent))
        };
        let dealer = match self.meta[node].height {
            0 => parent(node).map(|twig| parent(twig).unwrap_or(twig)),
            1 => None,
            _ => parent(node),
        };
        if let Some(dealer) = dealer {
            let life = &mut self.meta[dealer].life;
            if (1..=members).contains(life) {
                self.worn.push(dealer as u32);
            }
            *life = life.saturating_sub(members);
        }
    }

    #[inline]
    pub fn is_worn(&self) -> bool {
        !self.worn.is_empty()
    }

    /// Regroups one worn node of a settled tree, if there is one.
    #[inline]
    pub fn repair(&mut self) {
        while let Some(node) = self.worn.pop() {
            // A node that was freed since it was listed has a new life.
            if self.meta[node as usize].life == 0 {
                self.regroup(node as usize);
                return self.settle();
            }
        }
    }

    /// Shares a full node's members and one more with a new sibling. Gives the parent, and the
    /// sibling as the member that it must take.
    pub(super) fn split(&mut self, node: usize, extra: Member) -> (usize, Member) {
        let Meta { mut parent, height, class, life, .. } = self.meta[node];
        if parent.block() == TOP {
            let root = self.add_node(Meta { parent, ..Meta::new(class.into(), height + 1) });
            self.blocks.set_link(parent, root as u32);
            self.touch(TOP);
            parent = Spot::new(root, 0);
        }
        let sibling = self.add_node(Meta { life: life.max(1), ..Meta::new(class.into(), height) });
        self.deck.members.clear();
        self.deck.members.push(extra);
        self.drain(node, height);
        let all = self.start_tiling();
        self.deck.tiling.cut(&all, 2, class::weights(class.into()));
        self.deal(sibling, height, share(&all, 0..1, 2));
        self.deal(node, height, share(&all, 1..2, 2));
        // The sibling borrows the node's lane to have its summary taken.
        self.hang(sibling, parent);
        let entry = self.blocks.get(parent);
        self.hang(node, parent);
        self.touch(node);
        self.touch(sibling);
        self.wear(parent.block(), 1);
        (parent.block(), Member { entry, link: sibling as u32 })
    }

    fn regroup(&mut self, node: usize) {
        let Meta { parent, height, .. } = self.meta[node];
        let lowest = if height <= BOX_HEIGHT { 0 } else { height - 1 };
        let children = self.blocks.taken(node).count_ones();
        if lowest > 0 && !self.is_sparse(node) {
            // Dealing out whole nodes adds overlap, which only a saving of nodes makes up for.
            self.meta[node].life = SHORT_LIFE / 4;
            return;
        }
        self.deck.members.clear();
        let unused = self.free[0].len();
        self.drain(node, lowest);
        // Neighbouring leaves should be neighbours in memory.
        self.free[0][unused..].sort_unstable_by_key(|&leaf| Reverse(leaf));
        let all = self.start_tiling();
        // A root may have become taller than it need be.
        let meta = &mut self.meta[node];
        while parent.block() == TOP
            && meta.height > lowest
            && all.len() <= roomy(meta.height - lowest)
        {
            meta.height -= 1;
        }
        meta.life =
            if lowest == 0 { (all.len() * 7 / 10) as u16 + SHORT_LIFE } else { SHORT_LIFE / 4 };
        self.deal(node, lowest, all);
        self.touch(node);
        self.wear(node, children.abs_diff(self.blocks.taken(node).count_ones()) as u16);
    }

    /// Whether the node has one child, or children that are mostly vacant.
    fn is_sparse(&self, node: usize) -> bool {
        let children = self.blocks.links[node].0.into_iter().filter(|&link| link != NONE);
        let (count, members) = children.fold((0, 0), |(count, members), child| {
            (count + 1, members + self.blocks.taken(child as usize).count_ones())
        });
        count == 1 || members < 6 * count
    }

    fn start_tiling(&mut self) -> Range<usize> {
        let Deck { members, tiling } = &mut self.deck;
        tiling.start(members.iter().map(|member| member.entry.edges));
        0..members.len()
    }

    /// Empties a node. The members of the nodes of height `lowest` go to the deck, and the nodes
    /// under this one down to there are freed.
    fn drain(&mut self, node: usize, lowest: u8) {
        let links = self.blocks.links[node].0;
        let lanes = links.into_iter().enumerate().filter(|&(_, link)| link != NONE);
        if self.meta[node].height == lowest {
            let member =
                |(lane, link)| Member { entry: self.blocks.get(Spot::new(node, lane)), link };
            self.deck.members.extend(lanes.map(member));
        } else {
            for (_, child) in lanes {
                self.drain(child as usize, lowest);
                self.free_node(child as usize);
            }
        }
        self.blocks.clear(node);
    }

    /// Puts a range of the deck under an empty node, in new nodes down to height `lowest`.
    fn deal(&mut self, node: usize, lowest: u8, range: Range<usize>) {
        let Meta { height, class, .. } = self.meta[node];
        if height == lowest {
            for (lane, at) in range.enumerate() {
                self.put(
                    Spot::new(node, lane),
                    self.deck.members[self.deck.tiling.order[at] as usize],
                );
            }
            return;
        }
        let count = range.len().div_ceil(roomy(height - lowest)).min(LANES);
        self.deck.tiling.cut(&range, count, class::weights(class.into()));
        for lane in 0..count {
            let child = self.add_node(Meta::new(class.into(), height - 1));
            self.deal(child, lowest, share(&range, lane..lane + 1, count));
            self.hang(child, Spot::new(node, lane));
        }
    }

    fn hang(&mut self, node: usize, parent: Spot) {
        dispatch!(Level::new(), simd => self.attach(simd, node, parent));
    }
}

/// How many members regrouping puts in so many levels of nodes.
fn roomy(levels: u8) -> usize {
    levels.checked_sub(1).map_or(1, |above| LOWEST_FILL * FILL.pow(above.into()))
}
