//! The descent from the root: viewport, clip and oriented-box culling.

use std::ops::Range;

use kurbo::Affine;

use super::detail::{Detail, Filters, LEAST_SCENE, TINY_PIXELS, is_tiny};
use super::list::{CopyLink, GroupContent};
use super::{CullMode, Frame, LeafRef, Op, Record, View};
use crate::geom::AffineExt;
use crate::index::{IndexView, Order, Query};
use crate::scene::{ChildKey, Children, GroupNode, Stored};
use crate::{Aabb, Camera, HashMap, Instance, Scene};

const MOST_LEAVES: usize = 1 << 28;
const MOST_FRAMES: usize = 1 << 24;
/// A group of this many children gets a query state of its own, which can follow the camera.
pub(super) const OWN_STATE: usize = 512;
/// That state is dropped after so many culls without use.
const STATE_LIFE: u64 = 1024;
/// In the list of hits, the place of clusters that are already made.
pub(super) const CLUSTERS: u32 = u32::MAX;
/// There, the marks of a leaf that is known to be tiny. No child has both for itself.
pub(super) const TINY_HIT: u32 = ChildKey::MARKS;

/// What is left to do, innermost last. A stack of these, not recursion, lets groups nest to any depth.
#[derive(Debug)]
enum Task {
    Hits(Hits),
    /// The copies of an instance from `next` on, row by row.
    Copies {
        instance: u32,
        frame: u32,
        columns: Range<u32>,
        next: [u32; 2],
        end_row: u32,
    },
    Mask {
        group: u32,
        frame: u32,
    },
    Pop {
        start: u32,
    },
}

/// A group's hits, which lie on the stack of hits from `first` to its top.
#[derive(Debug)]
struct Hits {
    frame: u32,
    first: usize,
    next: usize,
    /// Whether each one is tested again in f64, and whether each one may be tiny.
    check_all: bool,
    shrink: bool,
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    tasks: Vec<Task>,
    hits: Vec<u32>,
    sorting: Vec<(f32, u32, u32)>,
    shared: IndexView<u32>,
    own: HashMap<u32, (IndexView<u32>, u64)>,
    culls: u64,
}

struct Walk<'a, K> {
    scene: &'a Scene<K>,
    record: &'a mut Record,
    scratch: &'a mut Scratch,
    detail: &'a mut Detail,
    mode: CullMode,
    filters: Filters,
    order: Order,
    thumbnails: bool,
}

/// Fills the view's record with what touches `window`: of the scene, or of one group in its own space.
pub(super) fn walk<K>(
    scene: &Scene<K>,
    group: Option<u32>,
    camera: &Camera,
    window: Aabb,
    mode: CullMode,
    view: &mut View,
) {
    let View { record, scratch, detail, categories, ordered, thumbnails, .. } = view;
    record.start(scene, camera, mode, window);
    (record.categories, record.group) = (*categories, group);
    scratch.culls += 1;
    if scratch.culls % STATE_LIFE == 0 {
        scratch.own.retain(|_, state| state.1 + STATE_LIFE > scratch.culls);
        detail.forget_removed(scene);
    }
    if window.area() <= 0.0 {
        return;
    }
    let filters = Filters { categories: *categories, zoom: camera.zoom };
    detail.start(scene, filters);
    // What feeds a backdrop effect is worked out from the order of the list.
    let order = if *ordered || scene.has_backdrops() { Order::Paint } else { Order::Any };
    let thumbnails = *thumbnails && scene.leaf_count() >= LEAST_SCENE;
    let mut walk = Walk { scene, record, scratch, detail, mode, filters, order, thumbnails };
    let frame = Frame::of_camera(camera, window);
    match group {
        Some(slot) => walk.enter(slot, scene.group(slot), &frame, None),
        None => walk.visit(scene.root().slot(), &frame),
    }
    while let Some(task) = walk.scratch.tasks.pop() {
        walk.run(task);
    }
}

impl<K> Walk<'_, K> {
    fn run(&mut self, task: Task) {
        match task {
            Task::Hits(hits) => self.hits(hits),
            Task::Copies { instance, frame, columns, next: cell @ [column, row], end_row } => {
                let next = if column + 1 < columns.end {
                    [column + 1, row]
                } else {
                    [columns.start, row + 1]
                };
                if next[1] < end_row && !self.is_full() {
                    self.scratch.tasks.push(Task::Copies {
                        instance,
                        frame,
                        columns,
                        next,
                        end_row,
                    });
                }
                let Stored::Instance(stored) = &self.scene.node(instance).stored else {
                    unreachable!("copies are of an instance")
                };
                let mut inner = self.record.frames[frame as usize]
                    .inside(self.record.lens, Affine::translate(stored.instance.offset(cell)));
                self.record.copies.push(CopyLink { instance, cell, outer: inner.copy });
                inner.copy = Some(self.record.copies.len() as u32 - 1);
                self.visit(stored.instance.of.slot(), &inner);
            }
            Task::Mask { group, frame } => {
                let mask = self.scene.group(group).group.mask.expect("a masked group");
                self.push(Op::PushMask { kind: mask.kind, end: 0 });
                self.visit(mask.content.slot(), &{ self.record.frames[frame as usize] });
            }
            Task::Pop { start } => self.record.ops.push(Op::Pop { start }),
        }
    }

    fn push(&mut self, op: Op) {
        self.scratch.tasks.push(Task::Pop { start: self.record.ops.len() as u32 });
        self.record.ops.push(op);
    }

    fn keep(&mut self, frame: Frame) -> u32 {
        self.record.frames.push(frame);
        self.record.frames.len() as u32 - 1
    }

    fn is_full(&mut self) -> bool {
        let record = &mut *self.record;
        record.is_cut_short |= record.leaves.len() + record.clusters.len() > MOST_LEAVES
            || record.frames.len().max(record.copies.len()) > MOST_FRAMES;
        record.is_cut_short
    }

    #[inline(always)]
    fn query(&self, frame: &Frame) -> Option<Query> {
        let query = if self.mode == CullMode::None {
            Query::new(Aabb::EVERYTHING)
        } else {
            frame.query()?
        };
        Some(query.zoom(self.filters.zoom).categories(self.filters.categories).order(self.order))
    }

    fn shrinks(&self, frame: &Frame) -> bool {
        self.mode == CullMode::Detail && !frame.in_effect && !frame.in_mask
    }

    /// Enters a group that no parent's query has tested: the root, a mask, or what is instanced.
    fn visit(&mut self, slot: u32, frame: &Frame) {
        let node = self.scene.node(slot);
        if let Some(query) = &self.query(frame)
            && query.matches(&node.entry())
        {
            self.branch(
                slot,
                frame,
                (node.stored.transform() == Affine::IDENTITY).then_some(query),
            );
        }
    }

    /// `query` is the one for the branch's own space, if that is at hand.
    fn branch(&mut self, slot: u32, outer: &Frame, query: Option<&Query>) {
        if self.is_full()
            || (self.shrinks(outer)
                && self.detail.merge_branch(self.scene, slot, outer, self.record))
        {
            return;
        }
        let node = self.scene.node(slot);
        let frame = outer.within(self.record.lens, node);
        let query = query.filter(|_| frame.margin == outer.margin);
        match &node.stored {
            Stored::Instance(stored) => self.copies(slot, &stored.instance, &frame),
            Stored::Group(group) => {
                let (may_shrink, frame_at) =
                    (self.thumbnails && self.shrinks(outer), self.record.frames.len() as u32);
                match may_shrink
                    .then(|| self.detail.thumbnail(self.scene, slot, &frame, frame_at))
                    .flatten()
                {
                    Some(thumbnail) => {
                        self.keep(frame);
                        self.record.ops.push(Op::Thumbnail(thumbnail));
                        self.record.has_thumbnails = true;
                    }
                    None => self.enter(slot, group, &frame, query),
                }
            }
            _ => unreachable!("a branch is a group or an instance"),
        }
    }

    /// Goes into a group, whose own space `frame` is.
    #[inline]
    fn enter(&mut self, slot: u32, group: &GroupNode, frame: &Frame, query: Option<&Query>) {
        if !group.state.form.is_layer {
            return self.children(slot, group, frame, query);
        }
        let (area, inner) = frame.through_layer(group);
        if area.is_empty() && self.mode != CullMode::None && group.summary.entry.bounds.is_finite()
        {
            return;
        }
        let mask_frame =
            group.group.mask.map(|_| self.keep(Frame { window: area, in_mask: true, ..*frame }));
        self.push(Op::Push { group: slot, frame: self.record.frames.len() as u32, area, end: 0 });
        self.scratch.tasks.extend(mask_frame.map(|frame| Task::Mask { group: slot, frame }));
        self.children(slot, group, &inner, None);
    }

    fn copies(&mut self, slot: u32, instance: &Instance, frame: &Frame) {
        let Some((window, pixel_size)) = frame.local_window() else { return };
        let content = self.scene.node(instance.of.slot()).entry();
        let window = if self.mode == CullMode::None || frame.keeps_all() {
            Aabb::EVERYTHING
        } else {
            window.aabb().expand(f64::from(content.margin) * pixel_size)
        };
        let [columns, rows] = instance.cells_touching(content.bounds, window);
        let cells = [columns.clone(), rows.clone()];
        if columns.is_empty()
            || rows.is_empty()
            || (self.shrinks(frame)
                && self.detail.merge_grid(self.scene, instance, cells, frame, self.record))
        {
            return;
        }
        let (frame, next) = (self.keep(*frame), [columns.start, rows.start]);
        self.scratch.tasks.push(Task::Copies {
            instance: slot,
            frame,
            columns,
            next,
            end_row: rows.end,
        });
    }

    fn children(&mut self, slot: u32, group: &GroupNode, frame: &Frame, query: Option<&Query>) {
        let frame_at = self.keep(*frame);
        self.record.contents.resize(frame_at as usize, GroupContent::default());
        self.record
            .contents
            .push(GroupContent { ink: group.state.content, opaque: group.totals.opaque });
        let made = if query.is_none() { self.query(frame) } else { None };
        let Some(query) = query.or(made.as_ref()) else { return };
        let scale = frame.to_pixels.max_scale();
        self.record.largest_opaque =
            self.record.largest_opaque.max(f64::from(group.totals.opaque.largest) * scale);

        let shrink = self.shrinks(frame)
            && group.totals.smallest.is_some_and(|side| f64::from(side) * scale <= TINY_PIXELS);
        // An index keeps f32, whose steps at a deep zoom span many pixels.
        let check_all = self.mode != CullMode::None && {
            let (content, far) = (group.state.content.bounds, frame.to_pixels.translation());
            let extent = if content.is_finite() {
                content.size().max_side() * scale
            } else {
                far.x.abs() + far.y.abs()
            };
            extent * f64::from(f32::EPSILON) > 0.5
        };
        // A short list of leaves that all have a tone shows which are tiny with no node read.
        let toned = match &group.children {
            Children::Few(few) if shrink && group.totals.toneless == 0 && !group.group.sorted => {
                Some(few)
            }
            _ => None,
        };
        let is_plain = group.totals.marked == 0 && (!shrink || toned.is_some()) && !check_all;

        let Scratch { hits, shared, own, culls, .. } = &mut *self.scratch;
        let found = if is_plain { &mut self.record.leaves } else { hits };
        let first = found.len();
        // Among mostly larger children, tiny ones would each keep their own place anyway.
        let is_merged = shrink
            && group.totals.typical_side() * scale <= TINY_PIXELS
            && !group.group.sorted
            && self.detail.merge_children(
                self.scene,
                slot,
                frame,
                query,
                found,
                &mut self.record.clusters,
            );
        let holds_all = group.totals.conditional == 0 && query.holds(group.state.content.bounds);
        if let Some(few) = toned.filter(|_| is_plain) {
            let shown = few.iter().filter(|(_, entry)| holds_all || query.matches(entry));
            found.extend(shown.map(|(key, entry)| {
                key.0 | if is_tiny(entry.bounds, scale) { LeafRef::TINY } else { 0 }
            }));
        } else if !is_merged {
            match &group.children {
                Children::Many(index) if index.len() >= OWN_STATE => {
                    let state = own.entry(slot).or_default();
                    state.1 = *culls;
                    let keys = index.query_by_ref(query, &mut state.0);
                    if is_plain && first == 0 && keys.len() == index.len() && !group.group.sorted {
                        self.record.start_with_whole(slot, self.order == Order::Paint, keys);
                    } else {
                        found.extend_from_slice(keys);
                    }
                }
                Children::Few(few) if holds_all => found.extend(few.iter().map(|child| child.0.0)),
                children => children.query(query, || shared, found),
            }
        }
        let found = if is_plain { &mut self.record.leaves } else { &mut self.scratch.hits };
        if group.group.sorted {
            self.scene.sort_siblings(&mut found[first..], &mut self.scratch.sorting);
        }
        if frame.clipped && !frame.in_mask && !is_merged {
            let leaves_of = |key: ChildKey| {
                if key.is_branch() && !is_plain {
                    self.scene.node(key.slot()).summary().leaves
                } else {
                    1
                }
            };
            self.record.stats.clip += group
                .totals
                .leaves
                .saturating_sub(found[first..].iter().map(|&key| leaves_of(ChildKey(key))).sum());
        }
        if is_plain {
            self.record.close_leaves(frame_at, first);
        } else {
            self.scratch.tasks.push(Task::Hits(Hits {
                frame: frame_at,
                first,
                next: first,
                check_all,
                shrink,
            }));
        }
    }

    /// Goes through a group's hits, as far as the next branch.
    fn hits(&mut self, mut hits: Hits) {
        let frame = self.record.frames[hits.frame as usize];
        let (mut start, scale) = (self.record.leaves.len(), frame.to_pixels.max_scale());
        if hits.shrink {
            self.detail.sides.follow(self.scene);
        }
        while let Some(&hit) = self.scratch.hits.get(hits.next) {
            hits.next += 1;
            let key = ChildKey(hit);
            if hit == CLUSTERS {
                self.record.close_leaves(hits.frame, start);
                start = self.record.leaves.len();
                self.detail.place_waiting(self.record);
                continue;
            }
            if hit & TINY_HIT == TINY_HIT {
                self.record.leaves.push(key.slot() | LeafRef::TINY);
                continue;
            }
            if key.is_marked() || hits.check_all {
                let node = self.scene.node(key.slot());
                let may_be_loose =
                    hits.check_all || !key.is_branch() || !node.stored.transform().keeps_axes();
                if may_be_loose && self.mode != CullMode::None && !frame.refine(node) {
                    self.record.stats.oriented +=
                        if frame.in_mask { 0 } else { node.summary().leaves };
                    continue;
                } else if key.is_branch() {
                    self.record.close_leaves(hits.frame, start);
                    self.scratch.tasks.push(Task::Hits(hits));
                    return self.branch(key.slot(), &frame, None);
                }
            }
            let is_tiny = hits.shrink && self.detail.sides.is_tiny(self.scene, key.slot(), scale);
            self.record.leaves.push(key.slot() | if is_tiny { LeafRef::TINY } else { 0 });
        }
        self.record.close_leaves(hits.frame, start);
        self.scratch.hits.truncate(hits.first);
    }
}
