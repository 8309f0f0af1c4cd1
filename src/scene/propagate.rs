//! Carries an edit up the tree: boxes, counts, revisions and damage.

use std::cmp::Ordering;
use std::collections::binary_heap::PeekMut;

use super::node::{FEW_LAYERS, GroupState, LayerForm, Summary, TALL};
use super::{ChildKey, Content, GroupNode, Scene, Stored};
use crate::ink::Ink;
use crate::style::Align;
use crate::{Aabb, HashMap};

/// Ink before and after an edit, kept apart so that a far move does not damage all between.
pub(super) type Damage = [Ink; 2];

/// A branch whose content has changed, with the damage in its own space.
#[derive(Debug)]
pub(super) struct Pending {
    height: u8,
    slot: u32,
    damage: Damage,
}

/// Lowest first: a branch that is reached along several paths is then refreshed once.
impl Ord for Pending {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.height, other.slot).cmp(&(self.height, self.slot))
    }
}

impl PartialOrd for Pending {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Pending {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Pending {}

/// A node's summary before and after an edit.
#[derive(Debug)]
pub(super) struct Change {
    pub slot: u32,
    pub old: Summary,
    pub new: Summary,
    /// In the space of the node's parent.
    pub damage: Damage,
}

impl Change {
    pub fn whole(slot: u32, old: Summary, new: Summary) -> Self {
        Self { slot, old, new, damage: [old.ink(), new.ink()] }
    }
}

pub(super) fn merge(a: Damage, b: Damage) -> Damage {
    [a[0].merge(b[0]), a[1].merge(b[1])]
}

impl<K> Scene<K> {
    pub(crate) fn group(&self, slot: u32) -> &GroupNode {
        self.node(slot).stored.as_group().expect("the slot of a group")
    }

    pub(super) fn group_mut(&mut self, slot: u32) -> &mut GroupNode {
        match &mut self.arena.at_mut(slot).stored {
            Stored::Group(group) => group,
            _ => unreachable!("the slot of a group"),
        }
    }

    pub(super) fn mark(&mut self, slot: u32, damage: Damage) {
        self.pending.push(Pending { height: self.node(slot).summary().height, slot, damage });
    }

    /// Tells their parent, and whatever uses them, of changes to some siblings.
    pub(super) fn publish(&mut self, changes: &[Change]) {
        let Some(first) = changes.first() else { return };
        if let Some(parent) = self.node(first.slot).parent() {
            let mut children = std::mem::take(&mut self.group_mut(parent).children);
            children.update(changes.iter().map(|Change { slot, old, new, .. }| {
                let key = (old.marks != new.marks).then_some(ChildKey(slot | new.marks));
                (self.node(*slot).link(*slot), key, new.entry)
            }));
            let group = self.group_mut(parent);
            group.children = children;
            for change in changes {
                group.totals.remove(change.slot, &change.old);
                group.totals.add(change.slot, &change.new);
            }
            self.mark(
                parent,
                changes.iter().map(|change| change.damage).fold([Ink::NONE; 2], merge),
            );
        }
        for &Change { slot, damage, .. } in changes.iter().filter(|change| change.new.height > 0) {
            if slot == self.root.slot() {
                damage.into_iter().for_each(|ink| self.log.record(self.revision + 1, ink));
            }
            let users =
                self.arena.at(slot).stored.as_group().into_iter().flat_map(|group| &group.users);
            self.pending.extend(users.map(|&user| Pending {
                height: self.arena.at(user).summary().height,
                slot: user,
                damage,
            }));
        }
    }

    /// Refreshes every marked branch and all above it. Each edit ends with this.
    pub(super) fn settle(&mut self) {
        while let Some(Pending { slot, mut damage, .. }) = self.pending.pop() {
            while let Some(same) = self.pending.peek_mut().filter(|next| next.slot == slot) {
                damage = merge(damage, PeekMut::pop(same).damage);
            }
            let change = self.refresh(slot, damage);
            if change.new.is_tall() && change.old == change.new {
                self.log.record(self.revision + 1, Ink::EVERYWHERE);
            } else {
                self.publish(&[change]);
            }
        }
        self.revision += 1;
    }

    /// Works a branch's summary out anew, and carries `damage` out into its parent's space.
    fn refresh(&mut self, slot: u32, damage: Damage) -> Change {
        let old = self.node(slot).summary();
        let old_state = self.node(slot).stored.as_group().map(|group| group.state);
        let new = self.summarize(slot);
        let (options, revision) = (*self.node(slot).options(), self.revision + 1);
        let damage = match &mut self.arena.at_mut(slot).stored {
            Stored::Group(group) => {
                group.revision = revision;
                // Each form rounds in its own way, a group with no ink is not drawn at all, and a
                // filter's result is cut to its box.
                let all_differs = old_state.is_some_and(|old| {
                    old.form != group.state.form
                        || old.ink.bounds.is_empty() != group.state.ink.bounds.is_empty()
                        || (group.filter.is_some() && old != group.state)
                });
                if all_differs {
                    return Change::whole(slot, old, new);
                }
                damage.map(|ink| {
                    let spread = group
                        .filter
                        .as_ref()
                        .map_or(ink, |filter| filter.reach.fed_by(ink).merge(ink));
                    // What misses a clip by under a pixel still shows, where both their edges are soft.
                    spread
                        .nearest_in(group.state.clip_bounds.unwrap_or(Aabb::EVERYTHING))
                        .transform(group.group.transform)
                })
            }
            Stored::Instance(node) => {
                let instance = &node.instance;
                damage.map(|ink| {
                    Ink { bounds: ink.bounds.sweep(instance.offsets()), ..ink }
                        .transform(instance.transform)
                })
            }
            _ => damage,
        };
        let padded = |ink: Ink| Ink {
            bounds: ink.bounds.expand(options.margin),
            margin: ink.margin + options.pixel_margin,
        };
        Change {
            slot,
            old,
            new,
            damage: if options.hidden { [Ink::NONE; 2] } else { damage.map(padded) },
        }
    }

    /// The node's summary, brought up to date with its content and options.
    pub(super) fn summarize(&mut self, slot: u32) -> Summary {
        let node = self.node(slot);
        let (state, summary) = match &node.stored {
            Stored::Group(group) => self.summarize_group(slot, group),
            Stored::Instance(stored) => {
                let (instance, of) =
                    (&stored.instance, self.node(stored.instance.of.slot()).summary());
                let ink = Ink { bounds: of.entry.bounds.sweep(instance.offsets()), ..of.ink() };
                let layers =
                    u32::try_from(instance.copies()).unwrap_or(u32::MAX).saturating_mul(of.layers);
                let counts = Summary {
                    leaves: of.leaves.saturating_mul(instance.copies()),
                    layers,
                    height: of.height + 1,
                    ..of
                };
                let is_void = instance.transform.determinant() == 0.0 || instance.copies() == 0;
                (
                    GroupState { ink, ..GroupState::default() },
                    Summary::of_branch(
                        ink.transform(instance.transform),
                        of.entry,
                        node.options(),
                        counts,
                        is_void,
                    ),
                )
            }
            _ => return node.summary(),
        };
        match &mut self.arena.at_mut(slot).stored {
            Stored::Group(group) => (group.state, group.summary) = (state, summary),
            Stored::Instance(instance) => {
                (instance.local_ink, instance.summary) = (state.ink.bounds, summary)
            }
            _ => {}
        }
        summary
    }

    fn summarize_group(&self, slot: u32, node: &GroupNode) -> (GroupState, Summary) {
        let GroupNode { group, filter, children, totals, .. } = node;
        let mut inner = children.summary();
        let content = Ink::of_entry(&inner);
        let filtered = filter.as_ref().map_or(content, |filter| filter.filter.ink(content));
        if filter.as_ref().is_some_and(|filter| filter.paints_alone) {
            inner = Aabb::EVERYTHING.into();
        }
        let mask = group.mask.map(|mask| self.node(mask.content.slot()).summary());
        let mask_bounds =
            mask.filter(|mask| mask.entry.margin == 0.0).map(|mask| mask.entry.bounds);
        let ink = node.state.clip_bounds.into_iter().chain(mask_bounds).fold(filtered, Ink::clip);

        let clip_cuts = group
            .clip
            .as_ref()
            .is_some_and(|clip| filtered.margin > 0.0 || !clip.contains(filtered.bounds));
        let (holds_blends, holds_hosts) = (totals.blends > 0, totals.hosts > 0);
        let is_layer = clip_cuts
            || !group.keeps_opaque()
            || group.isolated
            || group.backdrop.is_some()
            || (holds_blends && group.clip.is_some());
        let is_one_paint = group.opacity < 1.0
            && children.len() == 1
            && children.keys().all(|key| match self.node(key.slot()).stored.content() {
                Content::Shape(shape) if shape.effects().is_empty() => shape
                    .pen()
                    .is_none_or(|pen| pen.align == Align::Center && shape.fill_paint().is_none()),
                _ => false,
            });
        let inner_layers = totals.layers + mask.map_or(0, |mask| u64::from(mask.layers) + 1);
        let form = LayerForm {
            is_layer,
            clip_cuts,
            holds_blends,
            holds_many_layers: inner_layers > FEW_LAYERS,
            holds_hosts,
            is_one_paint,
        };

        let is_sharp_clip = group.keeps_opaque()
            && !holds_blends
            && !holds_hosts
            && group.clip.as_ref().is_none_or(|clip| clip.as_round_rect().is_some());
        let counts = Summary {
            leaves: totals.leaves,
            layers: u32::try_from(inner_layers + u64::from(is_layer && !is_sharp_clip))
                .unwrap_or(u32::MAX),
            blends: group.blends() || (holds_blends && !is_layer),
            hosts: holds_hosts,
            height: (totals.height().max(mask.map_or(0, |mask| mask.height)) + 1).min(TALL),
            ..Summary::default()
        };
        let is_void = group.opacity == 0.0 || group.transform.determinant() == 0.0;
        let summary = Summary::of_branch(
            ink.transform(group.transform),
            inner,
            self.node(slot).options(),
            counts,
            is_void,
        );
        (GroupState { content, ink, form, ..node.state }, summary)
    }

    /// Tall branches keep no count, so they are walked: each once, however often it is instanced.
    pub(crate) fn leaves_under(&self, slot: u32) -> u64 {
        if self.group(slot).totals.tall.is_empty() {
            return self.group(slot).totals.leaves;
        }
        let (mut stack, mut counts) = (vec![slot], HashMap::<u32, u64>::default());
        while let Some(&branch) = stack.last() {
            let (own, below, copies) = match &self.node(branch).stored {
                Stored::Instance(node) => {
                    (0, std::slice::from_ref(&node.instance.of.slot), node.instance.copies())
                }
                _ => (self.group(branch).totals.leaves, &self.group(branch).totals.tall[..], 1),
            };
            let waiting = stack.len();
            stack.extend(below.iter().filter(|&slot| !counts.contains_key(slot)));
            if stack.len() == waiting {
                let count = below.iter().map(|slot| counts[slot]).fold(own, u64::saturating_add);
                counts.insert(branch, count.saturating_mul(copies));
                stack.pop();
            }
        }
        counts[&slot]
    }
}
