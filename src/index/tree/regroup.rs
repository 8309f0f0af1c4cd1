//! Keeping the tree in shape: splitting full nodes and regrouping worn ones.
//!
//! To regroup a node is to deal its grandchildren, at most 256, out afresh among its children. It
//! is the same step at every height. A regrouped node wears its parent, so leaves change twigs now
//! and then, and their boxes then mix with those of their new neighbours.

use fearless_simd::{Level, dispatch};
use smallvec::SmallVec;

use super::{Meta, TOP, Tree, class};
use crate::index::{
    blocks::Spot,
    lanes::{LANES, ones},
    packed::{Edges, Packed, least},
    sort::sort_distinct,
};

/// The wear at which a node is regrouped. A grandchild that comes or goes adds one.
const WORN: u16 = 192;
/// The wear that regrouping a node adds to its parent.
const WEAR_OF_REGROUPING: u16 = 16;
/// How many lanes regrouping fills, which leaves a few for insertions.
const FILL: usize = 14;
const MOST_MEMBERS: usize = LANES * LANES;

/// What a lane holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub entry: Packed,
    pub link: u32,
}

type Members = SmallVec<[Member; MOST_MEMBERS]>;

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

    #[inline(always)]
    pub(super) fn wear_parent(&mut self, node: usize, amount: u16) {
        let parent = self.meta[node].parent.block();
        if let Some(meta) = self.meta.get_mut(parent).filter(|_| parent != TOP) {
            let before = meta.wear;
            meta.wear = before.saturating_add(amount);
            if before < WORN && meta.wear >= WORN {
                self.worn.push(parent as u32);
            }
        }
    }

    /// Regroups one worn node of a settled tree, if there is one.
    #[inline]
    pub fn repair(&mut self) -> bool {
        while let Some(node) = self.worn.pop() {
            // A node that was freed since it was listed has no wear.
            if self.meta[node as usize].wear >= WORN {
                self.regroup(node as usize);
                self.settle();
                return true;
            }
        }
        false
    }

    /// Shares a full node's members and one more with a new sibling. Gives the parent, and the
    /// sibling as the member that it must take.
    pub(super) fn split(&mut self, node: usize, extra: Member) -> (usize, Member) {
        let Meta { mut parent, height, class, .. } = self.meta[node];
        if parent.block() == TOP {
            let root = self.add_node(Meta { parent, ..Meta::new(class.into(), height + 1) });
            self.blocks.set_link(parent, root as u32);
            self.touch(TOP);
            parent = Spot::new(root, 0);
        }
        let mut members = Members::new();
        members.push(extra);
        self.drain(node, &mut members);
        let sibling = self.add_node(Meta::new(class.into(), height));
        self.deal(&members, &[node, sibling]);
        // The sibling borrows the node's lane to have its summary taken.
        let entry = dispatch!(Level::new(), simd => {
            self.attach(simd, sibling, parent);
            let entry = self.blocks.get(parent);
            self.attach(simd, node, parent);
            entry
        });
        self.touch(node);
        self.touch(sibling);
        self.wear_parent(parent.block(), 1);
        (parent.block(), Member { entry, link: sibling as u32 })
    }

    fn regroup(&mut self, node: usize) {
        let Meta { parent, height, class, .. } = self.meta[node];
        let mut children: SmallVec<[usize; LANES]> = ones(self.blocks.taken(node))
            .map(|lane| self.blocks.link(Spot::new(node, lane)) as usize)
            .collect();
        self.blocks.clear(node);
        let mut members = Members::new();
        children.iter().for_each(|&child| self.drain(child, &mut members));
        let count = members.len().div_ceil(FILL).min(LANES);
        children.drain(count.min(children.len())..).for_each(|spare| self.free_node(spare));
        children.resize_with(count, || self.add_node(Meta::new(class.into(), height - 1)));
        self.deal(&members, &children);
        self.meta[node].wear = 0;
        self.wear_parent(node, WEAR_OF_REGROUPING);
        let is_needless_root = count == 1 && parent.block() == TOP;
        let first = if is_needless_root { parent } else { Spot::new(node, 0) };
        dispatch!(Level::new(), simd => {
            for (nth, &child) in children.iter().enumerate() {
                self.attach(simd, child, Spot::new(first.block(), first.lane() + nth));
            }
        });
        if is_needless_root {
            self.free_node(node);
        }
        self.touch(first.block());
    }

    fn drain(&mut self, node: usize, members: &mut Members) {
        let spots = ones(self.blocks.taken(node)).map(|lane| Spot::new(node, lane));
        members.extend(
            spots.map(|spot| Member { entry: self.blocks.get(spot), link: self.blocks.link(spot) }),
        );
        self.blocks.clear(node);
    }

    /// Fills vacant nodes evenly with compact groups: cuts the members into strips across their
    /// longer axis, and each strip into tiles.
    fn deal(&mut self, members: &[Member], nodes: &[usize]) {
        let middles: SmallVec<[Edges; MOST_MEMBERS]> =
            members.iter().map(|member| member.entry.edges.middle()).collect();
        let extent = middles.iter().fold(Edges::EMPTY, |all, &middle| all.merge(middle));
        let (size, weights) = (extent.size(), class::weights(self.meta[nodes[0]].class.into()));
        let weighted = [size[0] * weights[0], size[1] * weights[1]];
        let long = usize::from(weighted[1] > weighted[0]);
        let aspect = weighted[long] / weighted[1 - long];
        let strips = (((nodes.len() as f32 * aspect).sqrt() + 0.5) as usize).clamp(1, nodes.len());

        // The low byte of each word names a member, and the rest is its position along an axis.
        let sort = |order: &mut [u32], axis: usize| {
            const STEPS: f32 = (1 << 22) as f32;
            let (scale, mut words) = (STEPS / size[axis], [0; MOST_MEMBERS]);
            for (word, &nth) in words.iter_mut().zip(order.iter()) {
                let along = (middles[nth as usize].0[axis] - extent.0[axis]) * scale;
                *word = (least(along, STEPS) as u32) << 8 | nth;
            }
            dispatch!(Level::new(), simd => sort_distinct(simd, &mut words, order.len()));
            order.iter_mut().zip(words).for_each(|(nth, word)| *nth = word & 0xff);
        };
        let mut order: SmallVec<[u32; MOST_MEMBERS]> = (0..members.len() as u32).collect();
        sort(&mut order, long);
        let share = |group: usize| group * members.len() / nodes.len();
        for strip in 0..strips {
            let groups = strip * nodes.len() / strips..(strip + 1) * nodes.len() / strips;
            if groups.len() > 1 {
                sort(&mut order[share(groups.start)..share(groups.end)], 1 - long);
            }
            for group in groups {
                for (lane, &nth) in order[share(group)..share(group + 1)].iter().enumerate() {
                    self.put(Spot::new(nodes[group], lane), members[nth as usize]);
                }
            }
        }
    }
}
