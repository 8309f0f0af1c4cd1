use kurbo::Affine;

use super::{Cluster, DrawList, Frame, LeafRef, Op, Thumbnail, span};
use crate::scene::{Clip, GroupNode, MaskKind, Node};
use crate::style::Filter;
use crate::{Aabb, Camera, Content, Custom, Group, NodeId, Shape};

/// One thing for a renderer to do.
#[derive(Debug)]
pub enum Step<'a, K> {
    /// Paint a leaf.
    Leaf(Leaf<'a, K>),
    /// Paint these in place of tiny leaves, adding their ink up where they share a pixel. Only
    /// [`CullMode::Detail`](super::CullMode::Detail) makes them.
    StandIns(&'a [Cluster]),
    /// Begin a layer, which the matching `Pop` ends.
    Push(Layer<'a, K>),
    /// The current layer's content is complete. What follows, up to the matching `Pop`, paints its mask.
    PushMask(MaskKind),
    /// End the latest layer or mask.
    Pop,
}

/// A leaf that survived.
#[derive(Debug)]
pub struct Leaf<'a, K> {
    list: DrawList<'a, K>,
    frame: &'a Frame,
    leaf: LeafRef,
}

/// What a [`Leaf`] is.
#[derive(Clone, Copy, Debug)]
pub enum LeafContent<'a> {
    /// A built-in shape.
    Shape(&'a Shape),
    /// The host's own.
    Custom(&'a Custom),
}

/// One copy of an [`Instance`](crate::Instance).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceCopy {
    /// The instance.
    pub node: NodeId,
    /// The copy's column and row.
    pub cell: [u32; 2],
}

impl<'a, K> Leaf<'a, K> {
    #[inline]
    pub(super) fn new(list: DrawList<'a, K>, frame: &'a Frame, leaf: LeafRef) -> Self {
        Self { list, frame, leaf }
    }

    #[inline]
    fn stored(&self) -> &'a Node<K> {
        self.list.scene.node(self.leaf.slot())
    }

    /// The host's key.
    #[inline]
    pub fn key(&self) -> &'a K {
        self.stored().key.as_ref().expect("only the root has no key")
    }

    /// The leaf's handle.
    #[inline]
    pub fn node(&self) -> NodeId {
        self.stored().id(self.leaf.slot())
    }

    /// What it is.
    #[inline]
    pub fn content(&self) -> LeafContent<'a> {
        match self.stored().stored.content() {
            Content::Shape(shape) => LeafContent::Shape(shape),
            Content::Custom(custom) => LeafContent::Custom(custom),
            Content::Group(_) | Content::Instance(_) => unreachable!("a list's leaves are leaves"),
        }
    }

    /// From the leaf's own space to pixels.
    #[inline]
    pub fn transform(&self) -> Affine {
        self.frame.inside(self.list.record.lens, self.stored().stored.transform()).to_pixels
    }

    /// A box of pixels outside which it paints nothing, with the margins of its options and its groups'.
    /// That of a leaf that is never culled is unbounded.
    pub fn bounds(&self) -> Aabb {
        crate::ink::Ink::of_entry(&self.stored().entry())
            .on_screen(self.frame.to_pixels)
            .expand(self.frame.margin)
    }

    /// The pixels in which it is needed. A long path can be [cut](crate::outline) to them.
    pub fn window(&self) -> Aabb {
        self.frame.window
    }

    /// A number that changes when the leaf is restyled, reshaped or marked as repainted, but not
    /// when it is moved: with [`Self::node`], the key for a cache.
    pub fn version(&self) -> u32 {
        self.stored().version
    }

    /// The copies of instances that it lies in, innermost first.
    pub fn instances(&self) -> impl Iterator<Item = InstanceCopy> + use<'a, K> {
        let DrawList { scene, record } = self.list;
        let link = |at: Option<u32>| at.map(|at| record.copies[at as usize]);
        let links = std::iter::successors(link(self.frame.copy), move |copy| link(copy.outer));
        links.map(|copy| InstanceCopy { node: scene.id_of(copy.instance), cell: copy.cell })
    }

    /// A dot that may be painted in its place, if [`CullMode::Detail`](super::CullMode::Detail)
    /// found it to be tiny but did not merge it.
    pub fn stand_in(&self) -> Option<Cluster> {
        self.leaf.is_tiny().then(|| Cluster::of_leaf(self.stored(), self.frame.to_pixels))
    }
}

/// A group that cannot be drawn as just its children. Its [`Group`] says in what order its parts apply.
#[derive(Debug)]
pub struct Layer<'a, K> {
    /// The group's handle.
    pub node: NodeId,
    /// The group's key; the root has none.
    pub key: Option<&'a K>,
    /// The group's settings.
    pub group: &'a Group,
    /// From the group's space to pixels.
    pub transform: Affine,
    /// The whole pixels of its result that are needed. Nothing outside them may show.
    pub area: Aabb,
    /// The pixels of its content that feed `area`: more than that under a blur or shadow.
    pub content_area: Aabb,
    /// Changes whenever its picture in its own space does: with the view's categories, the key
    /// for a cached texture.
    pub revision: u64,
    stored: &'a GroupNode,
    thumbnail: Option<&'a Thumbnail>,
}

impl<'a, K> Layer<'a, K> {
    fn new(list: DrawList<'a, K>, slot: u32, frame: u32, area: Aabb) -> Self {
        let DrawList { scene, record } = list;
        let (stored, frame) = (scene.group(slot), &record.frames[frame as usize]);
        Self {
            node: scene.id_of(slot),
            key: scene.node(slot).key.as_ref(),
            group: &stored.group,
            transform: frame.to_pixels,
            area,
            content_area: frame.window,
            // Edits do not climb past a tall group.
            revision: if stored.summary.is_tall() { scene.revision() } else { stored.revision },
            stored,
            thumbnail: None,
        }
    }

    /// If the view [allows thumbnails](super::View::thumbnails) and this is one: the camera that takes
    /// its picture, with [`Scene::cull_group`](crate::Scene::cull_group) and a view of the same
    /// categories. The layer then has no content in the list.
    ///
    /// Keep the picture while the scene, the categories, the revision and the camera stay the same,
    /// and show it under `transform * camera.transform().inverse()`. It has the group's clip, opacity
    /// and effects.
    pub fn thumbnail(&self) -> Option<Camera> {
        self.thumbnail.map(|thumbnail| thumbnail.camera(self.stored))
    }

    /// The group's clip, unless it is known to cut nothing.
    pub fn clip(&self) -> Option<&'a Clip> {
        self.group.clip.as_ref().filter(|_| self.stored.state.form.clip_cuts)
    }

    /// The group's effects as one filter, if it has any.
    pub fn filter(&self) -> Option<&'a Filter> {
        self.stored.filter.as_ref().map(|lowered| &lowered.filter)
    }

    /// Whether its content has a blend mode, which must see nothing from outside the layer.
    pub fn holds_blends(&self) -> bool {
        self.stored.state.form.holds_blends
    }
}

/// The steps of a [`DrawList`].
#[derive(Debug)]
pub struct Steps<'a, K> {
    list: DrawList<'a, K>,
    next_op: usize,
    run: Option<(&'a Frame, std::slice::Iter<'a, u32>)>,
    /// A thumbnail is one op and two steps.
    owes_pop: bool,
}

impl<'a, K> Steps<'a, K> {
    pub(super) fn new(list: DrawList<'a, K>) -> Self {
        Self { list, next_op: 0, run: None, owes_pop: false }
    }

    /// Called just after a push, skips to past its pop: for a host that has the layer in a cache.
    /// At any other time it does nothing.
    pub fn skip_layer(&mut self) {
        self.owes_pop = false;
        let latest = self.next_op.checked_sub(1).and_then(|at| self.list.record.ops.get(at));
        if let Some(Op::Push { end, .. } | Op::PushMask { end, .. }) = latest {
            self.next_op = *end as usize + 1;
        }
    }
}

impl<'a, K> Iterator for Steps<'a, K> {
    type Item = Step<'a, K>;

    #[inline]
    fn next(&mut self) -> Option<Step<'a, K>> {
        let DrawList { scene, record } = self.list;
        loop {
            if let Some((frame, leaves)) = &mut self.run
                && let Some(&leaf) = leaves.next()
            {
                return Some(Step::Leaf(Leaf::new(self.list, frame, LeafRef(leaf))));
            }
            if std::mem::take(&mut self.owes_pop) {
                return Some(Step::Pop);
            }
            let op = record.ops.get(self.next_op)?;
            self.next_op += 1;
            return Some(match *op {
                Op::Leaves { frame, ref leaves } => {
                    self.run =
                        Some((&record.frames[frame as usize], record.leaves[span(leaves)].iter()));
                    continue;
                }
                Op::StandIns { ref clusters, .. } => {
                    Step::StandIns(&record.clusters[span(clusters)])
                }
                Op::Push { group, frame, area, .. } => {
                    Step::Push(Layer::new(self.list, group, frame, area))
                }
                Op::Thumbnail(ref thumbnail @ Thumbnail { group, frame, .. }) => {
                    let area = Thumbnail::area(scene.group(group), &record.frames[frame as usize]);
                    self.owes_pop = true;
                    Step::Push(Layer {
                        thumbnail: Some(thumbnail),
                        ..Layer::new(self.list, group, frame, area)
                    })
                }
                Op::PushMask { kind, .. } => Step::PushMask(kind),
                Op::Pop { .. } => Step::Pop,
            });
        }
    }
}
