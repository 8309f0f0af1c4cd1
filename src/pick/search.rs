//! The descent that finds a pick's candidates, through the same boxes that cull.

use kurbo::Affine;

use super::leaf::{Finding, PlacedClip, Tester};
use super::{Hit, Pick};
use crate::cull::InstanceCopy;
use crate::geom::AffineExt;
use crate::index::{IndexView, Query};
use crate::scene::{ChildKey, GroupNode, Node, Stored};
use crate::{Aabb, Content, Instance, NodeId, Obb, Scene, Shape};

/// A search stops after so many nodes in instances, which can multiply without end.
const MOST_COPIED_NODES: usize = 1 << 24;
const FETCHED_AT_ONCE: usize = 16;

/// What a search took, and whether it finished.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effort {
    pub exact_tests: usize,
    copied_nodes: usize,
}

impl Effort {
    pub fn is_cut_short(self) -> bool {
        self.copied_nodes > MOST_COPIED_NODES
    }
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    tester: Tester,
    index: IndexView<u32>,
    keys: Vec<u32>,
    sorting: Vec<(f32, u32, u32)>,
    levels: Vec<Level>,
    copies: Vec<InstanceCopy>,
}

impl Scratch {
    pub fn test_alone(&mut self, pick: &Pick, shape: &Shape) -> bool {
        self.tester.region.set(pick)
            && self.tester.shape(shape, Affine::translate(-self.tester.region.origin), &[])
                == Finding::Picked
    }
}

/// A group or instance whose children are being visited.
#[derive(Debug)]
struct Level {
    /// To the scene's space, less the region's centre.
    transform: Affine,
    /// How many clips and copies there are around its children.
    clips: usize,
    copies: usize,
    rest: Rest,
}

#[derive(Debug)]
enum Rest {
    /// The keys from `first` on, next last. The nodes of the next so many are in the cache.
    Keys { first: usize, fetched: usize },
    Copies {
        node: NodeId,
        instance: Instance,
        first: [u32; 2],
        columns: u64,
        cells: std::ops::Range<u64>,
    },
}

struct Search<'a, K> {
    scene: &'a Scene<K>,
    pick: &'a Pick,
    scratch: &'a mut Scratch,
    clips: Vec<PlacedClip<'a>>,
    effort: Effort,
}

/// Appends the hits.
pub(super) fn search<K>(
    scene: &Scene<K>,
    pick: &Pick,
    scratch: &mut Scratch,
    hits: &mut Vec<Hit>,
    mut accept: impl FnMut(NodeId, &K) -> bool,
) -> Effort {
    scratch.keys.clear();
    scratch.levels.clear();
    scratch.copies.clear();
    if !scratch.tester.region.set(pick) {
        return Effort::default();
    }
    let origin = scratch.tester.region.origin;
    let mut search = Search { scene, pick, scratch, clips: Vec::new(), effort: Effort::default() };
    let mut next = Some((scene.root().slot(), Affine::translate(-origin)));
    // The root's child that is being searched, and whether it is picked so far.
    let mut top: Option<(Hit, bool)> = None;
    while hits.len() < pick.limit
        && let Some((slot, outer)) = next.take().or_else(|| search.advance())
    {
        search.effort.copied_nodes += usize::from(!search.scratch.copies.is_empty());
        if search.effort.is_cut_short() {
            top = None;
            break;
        }
        let node = scene.node(slot);
        let hit = |instances| Hit {
            node: node.id(slot),
            instances,
            parent_transform: outer.then_translate(origin),
        };
        if pick.top_level && search.scratch.levels.len() == 1 {
            hits.extend(top.replace((hit(Vec::new()), false)).filter(|top| top.1).map(|top| top.0));
        }
        let options = node.options();
        if options.locked
            || !options.shows(pick.categories, pick.zoom)
            || node.key.as_ref().is_some_and(|key| !accept(node.id(slot), key))
        {
            continue;
        }
        let finding = search.visit(node.id(slot), node, outer);
        match (&mut top, finding) {
            (None, Finding::Picked) => hits.push(hit(search.scratch.copies.clone())),
            (Some(top), Finding::Picked | Finding::SticksOut) => {
                top.1 = finding == Finding::Picked;
                if finding == Finding::SticksOut || !search.scratch.tester.region.contain {
                    search.leave_top_level();
                }
            }
            _ => {}
        }
    }
    hits.extend(top.filter(|top| top.1).map(|top| top.0));
    hits.truncate(pick.limit);
    search.effort
}

impl<'a, K> Search<'a, K> {
    /// The next node to visit, and its parent's transform.
    #[inline]
    fn advance(&mut self) -> Option<(u32, Affine)> {
        let Scratch { levels, keys, copies, .. } = &mut *self.scratch;
        loop {
            let level = levels.last_mut()?;
            self.clips.truncate(level.clips);
            copies.truncate(level.copies);
            match &mut level.rest {
                Rest::Keys { first, fetched } if keys.len() > *first => {
                    if *fetched == 0 {
                        let next = &keys[keys.len().saturating_sub(FETCHED_AT_ONCE).max(*first)..];
                        self.scene.fetch(next.iter().map(|&key| ChildKey(key).slot()));
                        *fetched = next.len();
                    }
                    *fetched -= 1;
                    return keys.pop().map(|key| (ChildKey(key).slot(), level.transform));
                }
                Rest::Copies { node, instance, first, columns, cells }
                    if cells.start < cells.end =>
                {
                    let at = if self.pick.is_point { cells.next_back() } else { cells.next() }?;
                    let cell =
                        [first[0] + (at % *columns) as u32, first[1] + (at / *columns) as u32];
                    copies.push(InstanceCopy { node: *node, cell });
                    return Some((
                        instance.of.slot(),
                        level.transform.pre_translate(instance.offset(cell)),
                    ));
                }
                _ => drop(levels.pop()),
            }
        }
    }

    /// Skips the rest of the root's child that is being searched.
    fn leave_top_level(&mut self) {
        let Scratch { levels, keys, .. } = &mut *self.scratch;
        for level in levels.drain(1..) {
            if let Rest::Keys { first, .. } = level.rest {
                keys.truncate(first);
            }
        }
    }

    #[inline]
    fn visit(&mut self, id: NodeId, node: &'a Node<K>, outer: Affine) -> Finding {
        let transform = || outer * node.stored.transform();
        match &node.stored {
            _ if node.stored.is_branch() && node.entry().bounds.is_empty() => {}
            Stored::Group(group) => self.enter_group(group, transform()),
            Stored::Instance(stored) => self.enter_instance(id, stored.instance, transform()),
            _ => return self.leaf(node, outer),
        }
        Finding::Absent
    }

    /// The region's box in a space. To contain a whole child of the root, all of it must be seen.
    #[inline]
    fn window(&self, transform: Affine) -> Option<(Obb, f64)> {
        let region = &self.scratch.tester.region;
        // The search of the index waits for this, so the usual case skips the divisions.
        let (window, scale) = if transform.is_translation() {
            (region.bounds.translate(-transform.translation()).into(), 1.0)
        } else {
            let inverse = transform.invert()?;
            (Obb::new(region.bounds, inverse), inverse.max_scale())
        };
        let sees_all = self.pick.top_level && region.contain && !self.scratch.levels.is_empty();
        Some((if sees_all { Aabb::EVERYTHING.into() } else { window }, scale / self.pick.zoom))
    }

    fn enter_group(&mut self, group: &'a GroupNode, transform: Affine) {
        let Some((window, pixel_size)) = self.window(transform) else { return };
        self.clips.extend(
            group
                .group
                .clip
                .as_ref()
                .filter(|_| group.state.form.clip_cuts)
                .map(|clip| (clip, transform)),
        );
        let Scratch { index, keys, levels, copies, sorting, .. } = &mut *self.scratch;
        let first = keys.len();
        let query = Query::new(window)
            .pixel_size(pixel_size)
            .zoom(self.pick.zoom)
            .categories(self.pick.categories);
        group.children.query(&query, || index, keys);
        if group.group.sorted {
            self.scene.sort_siblings(&mut keys[first..], sorting);
        }
        if !self.pick.is_point {
            keys[first..].reverse();
        }
        levels.push(Level {
            transform,
            clips: self.clips.len(),
            copies: copies.len(),
            rest: Rest::Keys { first, fetched: 0 },
        });
    }

    fn enter_instance(&mut self, node: NodeId, instance: Instance, transform: Affine) {
        let Some((window, pixel_size)) = self.window(transform) else { return };
        let content = self.scene.node(instance.of.slot()).entry();
        let [columns, rows] = instance.cells_touching(
            content.bounds,
            window.aabb().expand(f64::from(content.margin) * pixel_size),
        );
        let (first, across) = ([columns.start, rows.start], columns.len() as u64);
        let rest = Rest::Copies {
            node,
            instance,
            first,
            columns: across,
            cells: 0..across * rows.len() as u64,
        };
        self.scratch.levels.push(Level {
            transform,
            clips: self.clips.len(),
            copies: self.scratch.copies.len(),
            rest,
        });
    }

    #[inline]
    fn leaf(&mut self, node: &Node<K>, outer: Affine) -> Finding {
        let tester = &mut self.scratch.tester;
        // A leaf that paints nothing is a candidate only if it is never culled.
        if !self.pick.is_point || node.options().never_cull {
            // An effect's ink says nothing of where the shape itself is.
            let ink = match node.stored.content() {
                Content::Shape(shape) if !shape.effects().is_empty() => {
                    shape.stroke_bounds(Affine::IDENTITY)
                }
                _ => node.stored.ink(),
            };
            match tester
                .region
                .side_of(ink.bounds.transform(outer).expand(ink.margin / self.pick.zoom))
            {
                _ if ink.bounds.is_empty() => return Finding::Absent,
                Some(true) if self.clips.is_empty() => return Finding::Picked,
                Some(false) if !tester.region.contain => return Finding::Absent,
                Some(false) if self.clips.is_empty() => return Finding::SticksOut,
                _ => {}
            }
        }
        self.effort.exact_tests += 1;
        match node.stored.content() {
            Content::Shape(shape) => tester.shape(shape, outer, &self.clips),
            Content::Custom(custom) => tester.custom(custom, outer, &self.clips),
            Content::Group(_) | Content::Instance(_) => Finding::Absent,
        }
    }
}
