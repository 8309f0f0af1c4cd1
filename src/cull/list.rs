use std::fmt;
use std::ops::Range;

use super::{Cluster, Frame, Leaf, Steps, Thumbnail};
use crate::ink::Ink;
use crate::scene::{MaskKind, OpaqueSides};
use crate::{Aabb, Camera, CullMode, Obb, Scene};

/// How many leaves each stage of a cull removed. The counts after `leaves` add up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// All the scene's leaves.
    pub leaves: u64,
    /// Outside the view by their boxes, hidden, filtered out, or painting nothing.
    pub viewport: u64,
    /// In the view by their axis-aligned boxes, but not by their oriented ones or their outlines.
    pub oriented: u64,
    /// Outside what a clip or mask leaves of the view.
    pub clip: u64,
    /// Hidden by opaque leaves above them.
    pub occlusion: u64,
    /// Merged into [clusters](Cluster) or [thumbnails](super::Layer::thumbnail).
    pub detail: u64,
    /// In the list, those that [may be drawn as stand-ins](Leaf::stand_in) too.
    pub drawn: u64,
}

/// A leaf's slot, and whether it is small enough for a stand-in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LeafRef(pub u32);

impl LeafRef {
    pub const TINY: u32 = 1 << 31;

    #[inline]
    pub fn slot(self) -> u32 {
        self.0 & !Self::TINY
    }

    #[inline]
    pub fn is_tiny(self) -> bool {
        self.0 & Self::TINY != 0
    }
}

/// A step of the list, or a run of leaves in one frame.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    Leaves {
        frame: u32,
        leaves: Range<u32>,
    },
    StandIns {
        clusters: Range<u32>,
        bounds: Aabb,
        leaves: u64,
    },
    Thumbnail(Thumbnail),
    /// `frame` is the children's, and `end` the position of the matching `Pop`.
    Push {
        group: u32,
        frame: u32,
        area: Aabb,
        end: u32,
    },
    PushMask {
        kind: MaskKind,
        end: u32,
    },
    /// `start` is the position of the matching push, until the list is finished.
    Pop {
        start: u32,
    },
}

/// One copy of an instance, and the copy that it lies in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CopyLink {
    pub instance: u32,
    pub cell: [u32; 2],
    pub outer: Option<u32>,
}

/// What later stages ask of a run's group. It is copied while the walk has that in the cache.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GroupContent {
    pub ink: Ink,
    pub opaque: OpaqueSides,
}

/// A group in one revision of one scene, and whether its children were asked for in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WholeGroup {
    source: (u64, u64),
    group: u32,
    is_ordered: bool,
}

/// The result of a cull, in buffers that the next one reuses.
#[derive(Debug)]
pub(crate) struct Record {
    pub camera: Camera,
    pub lens: kurbo::Affine,
    pub mode: CullMode,
    pub categories: u32,
    pub area: Aabb,
    /// The identity and revision of the scene that it is of.
    pub source: (u64, u64),
    /// The group that it is of alone, if it is not of the whole scene.
    pub group: Option<u32>,
    pub has_thumbnails: bool,
    pub ops: Vec<Op>,
    pub frames: Vec<Frame>,
    /// For each frame that leaves lie in, what their group holds.
    pub contents: Vec<GroupContent>,
    /// The bits of [`LeafRef`]s, so that an index's answer can be copied in whole.
    pub leaves: Vec<u32>,
    /// Set while `leaves` starts with all the children of one large group, as its index has them.
    pub whole_group: Option<WholeGroup>,
    /// The last cull's `leaves`, if that held there, so that the next need not copy them again.
    spare_leaves: (Option<WholeGroup>, Vec<u32>),
    pub clusters: Vec<Cluster>,
    pub copies: Vec<CopyLink>,
    pub occluders: Vec<Obb>,
    pub stats: Stats,
    pub is_cut_short: bool,
    /// The shorter side, in pixels, of the largest leaf that might hide others.
    pub largest_opaque: f64,
    open: Vec<usize>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            camera: Camera::new([0, 0]),
            lens: kurbo::Affine::IDENTITY,
            mode: CullMode::default(),
            categories: 0,
            area: Aabb::EMPTY,
            source: (0, 0),
            group: None,
            has_thumbnails: false,
            ops: Vec::new(),
            frames: Vec::new(),
            contents: Vec::new(),
            leaves: Vec::new(),
            whole_group: None,
            spare_leaves: (None, Vec::new()),
            clusters: Vec::new(),
            copies: Vec::new(),
            occluders: Vec::new(),
            stats: Stats::default(),
            is_cut_short: false,
            largest_opaque: 0.0,
            open: Vec::new(),
        }
    }
}

#[inline]
pub(crate) fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Record {
    pub(super) fn start<K>(
        &mut self,
        scene: &Scene<K>,
        camera: &Camera,
        mode: CullMode,
        window: Aabb,
    ) {
        // Occlusion closes the gaps that it makes.
        if let Some(whole) = self.whole_group.take().filter(|_| self.stats.occlusion == 0) {
            self.spare_leaves.0 = Some(whole);
            std::mem::swap(&mut self.leaves, &mut self.spare_leaves.1);
        }
        (self.camera, self.mode, self.area, self.source) =
            (*camera, mode, window, (scene.identity(), scene.revision()));
        (self.lens, self.stats, self.is_cut_short, self.largest_opaque) =
            (camera.lens(), Stats::default(), false, 0.0);
        self.has_thumbnails = false;
        self.ops.clear();
        self.frames.clear();
        self.contents.clear();
        self.leaves.clear();
        self.clusters.clear();
        self.copies.clear();
        self.occluders.clear();
    }

    /// Starts the leaves with all the children of a group.
    pub(super) fn start_with_whole(&mut self, group: u32, is_ordered: bool, children: &[u32]) {
        self.whole_group = Some(WholeGroup { source: self.source, group, is_ordered });
        if self.spare_leaves.0.take() == self.whole_group {
            std::mem::swap(&mut self.leaves, &mut self.spare_leaves.1);
            self.leaves.truncate(children.len());
        } else {
            self.leaves.extend_from_slice(children);
        }
    }

    /// Notes that the leaves from `start` on belong to `frame`.
    #[inline]
    pub(super) fn close_leaves(&mut self, frame: u32, start: usize) {
        let end = self.leaves.len() as u32;
        match self.ops.last_mut() {
            _ if start == end as usize => {}
            Some(Op::Leaves { frame: last, leaves }) if *last == frame => leaves.end = end,
            _ => self.ops.push(Op::Leaves { frame, leaves: start as u32..end }),
        }
    }

    /// Notes that these clusters come next, and paint only within `bounds`.
    pub(super) fn place_clusters(&mut self, added: Range<u32>, bounds: Aabb, leaves: u64) {
        match self.ops.last_mut() {
            Some(Op::StandIns { clusters, bounds: all, leaves: total })
                if clusters.end == added.start =>
            {
                (clusters.end, *all, *total) =
                    (added.end, all.merge(bounds), total.saturating_add(leaves));
            }
            _ => self.ops.push(Op::StandIns { clusters: added, bounds, leaves }),
        }
    }

    /// The leaves that an op draws and that it merges, unless they are a mask's.
    #[inline]
    pub(super) fn counts(&self, op: &Op) -> [u64; 2] {
        match op {
            Op::Leaves { frame, leaves } if !self.frames[*frame as usize].in_mask => {
                [leaves.len() as u64, 0]
            }
            Op::StandIns { leaves, .. } | Op::Thumbnail(Thumbnail { leaves, .. }) => [0, *leaves],
            _ => [0, 0],
        }
    }

    /// Drops empty runs, and layers that are left with no content or no mask; links each push to
    /// its pop; and completes the counts.
    pub(super) fn finish<K>(&mut self, scene: &Scene<K>) {
        let (mut kept, mut masked_out) = (0, false);
        self.open.clear();
        for at in 0..self.ops.len() {
            match &self.ops[at] {
                Op::Leaves { leaves: items, .. } | Op::StandIns { clusters: items, .. }
                    if items.is_empty() =>
                {
                    continue;
                }
                Op::Push { .. } | Op::PushMask { .. } => self.open.push(kept),
                Op::Pop { .. } => {
                    let start = self.open.pop().expect("pushes and pops are balanced");
                    let is_blank = match self.ops[start] {
                        Op::Push { group, .. } => {
                            let has_content = kept > start + 1
                                && !matches!(self.ops[start + 1], Op::PushMask { .. });
                            let paints_alone = scene
                                .group(group)
                                .filter
                                .as_ref()
                                .is_some_and(|filter| filter.paints_alone);
                            std::mem::take(&mut masked_out) || !(has_content || paints_alone)
                        }
                        _ => {
                            masked_out = kept == start + 1;
                            masked_out
                        }
                    };
                    if is_blank {
                        self.stats.clip += self.ops[start..kept]
                            .iter()
                            .flat_map(|op| self.counts(op))
                            .sum::<u64>();
                        kept = start;
                        continue;
                    }
                    if let Op::Push { end, .. } | Op::PushMask { end, .. } = &mut self.ops[start] {
                        *end = kept as u32;
                    }
                }
                _ => {}
            }
            if kept < at {
                self.ops.swap(kept, at);
            }
            kept += 1;
        }
        self.ops.truncate(kept);

        let [drawn, detail] = self
            .ops
            .iter()
            .map(|op| self.counts(op))
            .fold([0_u64; 2], |sum, [a, b]| [sum[0] + a, sum[1].saturating_add(b)]);
        let Stats { oriented, clip, occlusion, .. } = self.stats;
        let leaves =
            self.group.map_or_else(|| scene.leaf_count(), |group| scene.leaves_under(group));
        let viewport = [drawn, detail, oriented, clip, occlusion]
            .into_iter()
            .fold(leaves, u64::saturating_sub);
        self.stats = Stats { leaves, viewport, drawn, detail, ..self.stats };
    }
}

/// What must be drawn for one picture: leaves in paint order, between the pushes and pops of the
/// layers that hold them. Iterate over it for the [`Step`](super::Step)s.
pub struct DrawList<'a, K> {
    pub(crate) scene: &'a Scene<K>,
    pub(crate) record: &'a Record,
}

impl<'a, K> DrawList<'a, K> {
    /// The steps, in paint order.
    pub fn steps(&self) -> Steps<'a, K> {
        Steps::new(*self)
    }

    /// Just the leaves, bottom first or, reversed, top first. Those that draw masks are left out.
    pub fn leaves(&self) -> impl DoubleEndedIterator<Item = Leaf<'a, K>> + use<'a, K> {
        let list = *self;
        self.runs().flat_map(move |(frame, leaves)| {
            leaves.iter().map(move |&leaf| Leaf::new(list, frame, LeafRef(leaf)))
        })
    }

    /// The [slots](crate::NodeId::slot) of [`Self::leaves`]. No node is read, so this is the
    /// quickest way in for a host that keeps its own arrays by slot.
    pub fn slots(&self) -> impl DoubleEndedIterator<Item = u32> + use<'a, K> {
        self.runs().flat_map(|(_, leaves)| leaves.iter().map(|&leaf| LeafRef(leaf).slot()))
    }

    fn runs(&self) -> impl DoubleEndedIterator<Item = (&'a Frame, &'a [u32])> + use<'a, K> {
        let record = self.record;
        let runs = record.ops.iter().filter_map(|op| match op {
            Op::Leaves { frame, leaves } => {
                Some((&record.frames[*frame as usize], &record.leaves[span(leaves)]))
            }
            _ => None,
        });
        runs.filter(|(frame, _)| !frame.in_mask)
    }

    /// How many leaves each stage removed.
    pub fn stats(&self) -> Stats {
        self.record.stats
    }

    /// The camera that it is for.
    pub fn camera(&self) -> &'a Camera {
        &self.record.camera
    }

    /// The pixels that it is right for.
    pub fn area(&self) -> Aabb {
        self.record.area
    }

    /// The scene that it is of.
    pub fn scene(&self) -> &'a Scene<K> {
        self.scene
    }

    /// The boxes, in pixels, of the leaves that were used to hide others.
    pub fn occluders(&self) -> &'a [Obb] {
        &self.record.occluders
    }

    /// Whether the cull stopped at 2²⁸ leaves or 2²⁴ groups in view, which only instances reach.
    pub fn is_cut_short(&self) -> bool {
        self.record.is_cut_short
    }
}

impl<K> Clone for DrawList<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for DrawList<'_, K> {}

impl<K> fmt::Debug for DrawList<'_, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DrawList").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

impl<'a, K> IntoIterator for DrawList<'a, K> {
    type Item = super::Step<'a, K>;
    type IntoIter = Steps<'a, K>;

    fn into_iter(self) -> Steps<'a, K> {
        self.steps()
    }
}
