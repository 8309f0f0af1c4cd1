use std::sync::Arc;

use kurbo::Affine;
use smallvec::SmallVec;

use super::children::Link;
use super::item::Owned;
use super::{ChildKey, Children, Content, Custom, Group, Instance, NodeId, Options};
use crate::geom::AffineExt;
use crate::index::{Entry, Handle, ZoomRange};
use crate::ink::{Ink, Reach};
use crate::style::{Align, Filter};
use crate::{Aabb, HashSet, Obb, Shape};

/// A branch with this many levels below it is tall: it tells its parent nothing that an edit below
/// could change. So an edit climbs at most this far, and the price is that a query enters every
/// tall branch. Its leaves are culled as ever.
pub(super) const TALL: u8 = 64;
/// Counts of layers stop here: a renderer only asks whether there are few.
const MANY_LAYERS: u32 = 1024;
/// One child's count of leaves stops here, so that sums stay exact to undo.
const MANY_LEAVES: u64 = 1 << 48;
/// Up to this many layers' pictures are kept at once; a group with more is drawn in several goes.
pub(super) const FEW_LAYERS: u64 = 16;
/// A margin of so many pixels reaches any view, and is still within what an index takes.
const WIDEST_MARGIN: f64 = crate::MAX_COORDINATE / 2.0;
const NO_PARENT: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Node<K> {
    pub key: Option<K>,
    pub stored: Stored,
    /// Raised when the content changes in any way but its transform, so meshes can tell.
    pub version: u32,
    pub sort_key: f32,
    pub(super) options: Option<Arc<Options>>,
    pub(super) generation: u32,
    pub(super) handle: Option<Handle>,
    parent: u32,
}

#[derive(Debug)]
pub(crate) enum Stored {
    /// A shape whose bounds are quicker to work out than to fetch.
    Simple(Shape),
    Measured(Box<MeasuredShape>),
    Custom(Custom),
    Group(Box<GroupNode>),
    Instance(Box<InstanceNode>),
}

#[derive(Debug)]
pub(crate) struct MeasuredShape {
    pub shape: Shape,
    /// In the group's space, and in the shape's own.
    pub ink: Ink,
    pub local_ink: Aabb,
}

#[derive(Debug, Default)]
pub(crate) struct GroupNode {
    pub group: Group,
    pub filter: Option<Box<LoweredFilter>>,
    pub children: Children,
    pub totals: Totals,
    pub state: GroupState,
    /// The scene's revision when the picture in the group's own space last changed.
    pub revision: u64,
    pub summary: Summary,
    /// The instances of this group, and the groups that it masks.
    pub(super) users: HashSet<u32>,
}

#[derive(Debug)]
pub(crate) struct InstanceNode {
    pub instance: Instance,
    pub summary: Summary,
    /// The ink of all copies, in the grid's space.
    pub(super) local_ink: Aabb,
}

/// A group's effects as one filter, with what culling needs of it.
#[derive(Debug)]
pub(crate) struct LoweredFilter {
    pub filter: Filter,
    pub reach: Reach,
    pub paints_alone: bool,
}

/// What follows from a group's settings and children, in its own space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct GroupState {
    /// The children's ink, and what effects, clip and mask make of it.
    pub content: Ink,
    pub ink: Ink,
    pub clip_bounds: Option<Aabb>,
    pub form: LayerForm,
}

/// The facts by which a renderer chooses how to draw a group. They never depend on what was culled,
/// since each way rounds differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LayerForm {
    pub is_layer: bool,
    pub clip_cuts: bool,
    pub holds_blends: bool,
    pub holds_many_layers: bool,
    pub holds_hosts: bool,
    /// Its only child is a shape with just a fill or just a stroke.
    pub is_one_paint: bool,
}

/// What a node tells its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub entry: Entry,
    pub leaves: u64,
    /// How many offscreen layers drawing it may take.
    pub layers: u32,
    /// Whether it blends with its siblings.
    pub blends: bool,
    /// Whether it is, or holds, a leaf that the host draws.
    pub hosts: bool,
    /// Whether it is a leaf that a stand-in can replace.
    pub has_tone: bool,
    pub height: u8,
    pub marks: u32,
    /// The shorter side of the box of a leaf that can hide others.
    pub opaque_side: f32,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            entry: Entry::NOTHING,
            leaves: 0,
            layers: 0,
            blends: false,
            hosts: false,
            has_tone: false,
            height: 1,
            marks: ChildKey::BRANCH,
            opaque_side: 0.0,
        }
    }
}

/// Sums over a group's children.
#[derive(Debug, Default)]
pub(crate) struct Totals {
    pub leaves: u64,
    pub marked: usize,
    pub toneless: usize,
    /// The children that a window may hold and still not show: empty, or in some views only.
    pub conditional: usize,
    /// These two only ever move outward; they rule work out, never in.
    pub opaque: OpaqueSides,
    pub smallest: Option<f32>,
    /// The sum of [`Summary::log_side`] over the children that have one, and their number.
    log_sides: [u64; 2],
    pub(super) layers: u64,
    pub(super) blends: usize,
    pub(super) hosts: usize,
    /// How many branches there are of each height, and the slots of the tall ones.
    heights: SmallVec<[(u8, u32); 2]>,
    pub(super) tall: Vec<u32>,
}

/// Bounds on the [`Summary::opaque_side`] of a group's children. Often just one is large: the ground under the rest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OpaqueSides {
    pub largest: f32,
    /// The slot of the one child that may be larger than `others`.
    pub slot: u32,
    pub others: f32,
}

impl OpaqueSides {
    fn add(&mut self, slot: u32, side: f32) {
        if slot != self.slot {
            self.others = self.others.max(side.min(self.largest));
        }
        if side > self.largest {
            (self.largest, self.slot) = (side, slot);
        }
    }
}

impl Totals {
    pub(super) fn add(&mut self, slot: u32, child: &Summary) {
        self.leaves = self.leaves.wrapping_add(child.leaves);
        self.layers += u64::from(child.layers);
        self.blends += usize::from(child.blends);
        self.hosts += usize::from(child.hosts);
        if let Some(log_side) = child.log_side() {
            self.log_sides = [self.log_sides[0] + log_side, self.log_sides[1] + 1];
        }
        self.toneless += usize::from(!child.has_tone);
        self.marked += usize::from(child.marks != 0);
        self.conditional += usize::from(child.is_conditional());
        self.opaque.add(slot, child.opaque_side);
        if !child.entry.bounds.is_empty() {
            let side = child.entry.bounds.size().max_side() as f32;
            self.smallest = Some(self.smallest.map_or(side, |smallest| smallest.min(side)));
        }
        match self.heights.iter_mut().find(|count| count.0 == child.height) {
            Some(count) => count.1 += 1,
            None => self.heights.push((child.height, 1)),
        }
        self.tall.extend(child.is_tall().then_some(slot));
    }

    pub(super) fn remove(&mut self, slot: u32, child: &Summary) {
        self.leaves = self.leaves.wrapping_sub(child.leaves);
        self.layers -= u64::from(child.layers);
        self.blends -= usize::from(child.blends);
        self.hosts -= usize::from(child.hosts);
        if let Some(log_side) = child.log_side() {
            self.log_sides = [self.log_sides[0] - log_side, self.log_sides[1] - 1];
        }
        self.toneless -= usize::from(!child.has_tone);
        self.marked -= usize::from(child.marks != 0);
        self.conditional -= usize::from(child.is_conditional());
        self.heights.retain(|count| {
            count.1 -= u32::from(count.0 == child.height);
            count.1 > 0
        });
        if child.is_tall() {
            self.tall.retain(|&tall| tall != slot);
        }
    }

    /// About the geometric mean of the children's longer sides.
    pub fn typical_side(&self) -> f64 {
        f32::from_bits((self.log_sides[0] / self.log_sides[1].max(1)) as u32).into()
    }

    pub(super) fn height(&self) -> u8 {
        self.heights.iter().map(|count| count.0).max().unwrap_or(0)
    }
}

impl Summary {
    /// Whether drawing it may take more layers than a renderer should keep at once.
    #[cfg(feature = "gpu")]
    pub fn has_many_layers(&self) -> bool {
        u64::from(self.layers) > FEW_LAYERS
    }

    /// The bits of the box's longer side, which grow as its logarithm does and add up exactly.
    fn log_side(&self) -> Option<u64> {
        let bounds = self.entry.bounds;
        bounds.is_finite().then(|| (bounds.size().max_side() as f32).abs().to_bits().into())
    }

    fn is_conditional(&self) -> bool {
        let Entry { bounds, categories, zoom, .. } = self.entry;
        bounds.is_empty() || categories != u32::MAX || zoom != ZoomRange::ALL
    }

    pub fn is_tall(&self) -> bool {
        self.height >= TALL
    }

    pub fn ink(&self) -> Ink {
        Ink::of_entry(&self.entry)
    }

    /// The summary of a group or instance over content that `inner` describes.
    pub(super) fn of_branch(
        mut ink: Ink,
        mut inner: Entry,
        options: &Options,
        counts: Self,
        is_void: bool,
    ) -> Self {
        let mut counts = Self {
            leaves: counts.leaves.min(MANY_LEAVES),
            layers: counts.layers.min(MANY_LAYERS),
            ..counts
        };
        if counts.is_tall() {
            (ink, inner) = (Ink::EVERYWHERE, Aabb::EVERYTHING.into());
            counts = Self {
                layers: MANY_LAYERS,
                blends: true,
                hosts: true,
                height: TALL,
                ..Self::default()
            };
        }
        let mut entry = entry_of(if is_void { Ink::NONE } else { ink }, options);
        // A view may match the group by one bit and a child by another, so masks cannot be joined.
        if options.categories == u32::MAX {
            entry.categories = inner.categories;
        }
        entry.zoom = ZoomRange {
            min: entry.zoom.min.max(inner.zoom.min),
            max: entry.zoom.max.min(inner.zoom.max),
        };
        Self { entry, ..counts }
    }
}

#[inline]
fn entry_of(ink: Ink, options: &Options) -> Entry {
    let bounds = match (options.hidden, options.never_cull) {
        (true, _) => Aabb::EMPTY,
        (_, true) => Aabb::EVERYTHING,
        _ => ink.bounds.expand(options.margin),
    };
    Entry {
        bounds,
        margin: (ink.margin + options.pixel_margin).min(WIDEST_MARGIN) as f32,
        categories: options.categories,
        zoom: options.zoom,
    }
}

impl<K> Node<K> {
    pub(super) fn new(key: Option<K>, stored: Stored, options: Option<Arc<Options>>) -> Self {
        Self {
            key,
            stored,
            version: 0,
            sort_key: 0.0,
            options,
            generation: 0,
            handle: None,
            parent: NO_PARENT,
        }
    }

    #[inline]
    pub fn id(&self, slot: u32) -> NodeId {
        NodeId { slot, generation: self.generation }
    }

    #[inline]
    pub fn parent(&self) -> Option<u32> {
        (self.parent != NO_PARENT).then_some(self.parent)
    }

    pub(super) fn set_parent(&mut self, parent: Option<u32>) {
        (self.parent, self.handle) = (parent.unwrap_or(NO_PARENT), None);
    }

    pub(super) fn link(&self, slot: u32) -> Link {
        Link { slot, handle: self.handle }
    }

    #[inline]
    pub fn options(&self) -> &Options {
        self.options.as_deref().unwrap_or(&Options::DEFAULT)
    }

    /// Ink that holds that of [`Self::entry`], in a few operations.
    #[inline]
    pub fn loose_ink(&self) -> Ink {
        if self.options.is_some() { Ink::of_entry(&self.entry()) } else { self.stored.loose_ink() }
    }

    /// The node's box in its group, as the group's list or index has it.
    #[inline]
    pub fn entry(&self) -> Entry {
        match &self.stored {
            Stored::Group(group) => group.summary.entry,
            Stored::Instance(instance) => instance.summary.entry,
            leaf => entry_of(leaf.ink(), self.options()),
        }
    }

    pub fn summary(&self) -> Summary {
        let (opaque, layers) = match &self.stored {
            Stored::Group(group) => return group.summary,
            Stored::Instance(instance) => return instance.summary,
            Stored::Custom(custom) => (custom.opaque_rect(), 0),
            Stored::Simple(shape) => shape_facts(shape),
            Stored::Measured(measured) => shape_facts(&measured.shape),
        };
        let (entry, transform) = (self.entry(), self.stored.transform());
        let marks = if entry.margin > 0.0 || !transform.keeps_axes() { ChildKey::LOOSE } else { 0 };
        let opaque_side = (opaque.size().min_side() * transform.max_scale()) as f32;
        let hosts = matches!(&self.stored, Stored::Custom(custom) if custom.painter().is_none());
        Summary {
            entry,
            leaves: 1,
            layers,
            blends: false,
            hosts,
            has_tone: self.stored.has_tone(),
            height: 0,
            marks,
            opaque_side,
        }
    }
}

/// The box of what a shape hides, and how many layers it may take.
fn shape_facts(shape: &Shape) -> (Aabb, u32) {
    let is_filtered = !shape.effects().is_empty() && shape.shadow_box().is_none();
    let is_aligned = shape.pen().is_some_and(|pen| pen.align != Align::Center);
    let opaque = shape.geometry().rounded_box().filter(|_| shape.has_opaque_fill() && !is_filtered);
    (opaque.map_or(Aabb::EMPTY, |(rect, _)| rect), u32::from(is_filtered) + u32::from(is_aligned))
}

impl Stored {
    /// A branch's summary is left for the scene to work out.
    pub(super) fn new(content: Owned) -> Self {
        match content {
            Owned::Shape(shape) if shape.is_simple() => Self::Simple(shape),
            Owned::Shape(shape) => {
                let ink = shape.ink(Affine::IDENTITY);
                let local_ink =
                    if shape.placement() == Affine::IDENTITY { ink } else { shape.local_ink() }
                        .bounds;
                Self::Measured(Box::new(MeasuredShape { shape, ink, local_ink }))
            }
            Owned::Custom(custom) => Self::Custom(custom),
            Owned::Instance(instance) => Self::Instance(Box::new(InstanceNode {
                instance,
                summary: Summary::default(),
                local_ink: Aabb::EMPTY,
            })),
            Owned::Group(group) => {
                let mut node = Box::<GroupNode>::default();
                node.set(*group);
                Self::Group(node)
            }
        }
    }

    #[inline]
    pub fn content(&self) -> Content<'_> {
        match self {
            Self::Simple(shape) => Content::Shape(shape),
            Self::Measured(measured) => Content::Shape(&measured.shape),
            Self::Custom(custom) => Content::Custom(custom),
            Self::Group(group) => Content::Group(&group.group),
            Self::Instance(instance) => Content::Instance(&instance.instance),
        }
    }

    #[inline]
    pub fn as_group(&self) -> Option<&GroupNode> {
        if let Self::Group(group) = self { Some(group) } else { None }
    }

    #[inline]
    pub fn is_branch(&self) -> bool {
        matches!(self, Self::Group(_) | Self::Instance(_))
    }

    #[inline]
    pub fn transform(&self) -> Affine {
        match self.content() {
            Content::Shape(shape) => shape.placement(),
            Content::Custom(custom) => custom.placement(),
            Content::Group(group) => group.transform,
            Content::Instance(instance) => instance.transform,
        }
    }

    /// The ink in the parent's space. A leaf's leaves out its options.
    #[inline]
    pub fn ink(&self) -> Ink {
        match self {
            Self::Simple(shape) => shape.painted(Affine::IDENTITY),
            Self::Measured(measured) => measured.ink,
            Self::Custom(custom) if custom.placement().determinant() == 0.0 => Ink::NONE,
            Self::Custom(custom) => custom.bounds().transform(custom.placement()).into(),
            Self::Group(group) => group.summary.ink(),
            Self::Instance(instance) => instance.summary.ink(),
        }
    }

    /// A box that holds [`Self::ink`], in a few operations.
    #[inline]
    pub fn loose_ink(&self) -> Ink {
        match self {
            Self::Simple(shape) => shape.painted_quickly(),
            _ => self.ink(),
        }
    }

    /// The ink's box in the node's own space, under its transform.
    pub fn oriented_ink(&self) -> Obb {
        match self {
            Self::Measured(measured) => Obb::new(measured.local_ink, measured.shape.placement()),
            Self::Custom(custom) => Obb::new(custom.bounds(), custom.placement()),
            Self::Group(group) => Obb::new(group.state.ink.bounds, group.group.transform),
            Self::Instance(node) => Obb::new(node.local_ink, node.instance.transform),
            Self::Simple(_) => self.ink().bounds.into(),
        }
    }

    /// The group that it instances or is masked by.
    pub(super) fn reference(&self) -> Option<u32> {
        match self.content() {
            Content::Group(group) => group.mask.map(|mask| mask.content.slot()),
            Content::Instance(instance) => Some(instance.of.slot()),
            Content::Shape(_) | Content::Custom(_) => None,
        }
    }

    /// Whether it is a leaf that one colour can stand in for, margins in pixels aside.
    #[inline]
    pub fn has_tone(&self) -> bool {
        match self.content() {
            Content::Shape(shape) => shape.effects().iter().all(crate::Effect::keeps_tone),
            Content::Custom(custom) => custom.stand_in_color().is_some(),
            Content::Group(_) | Content::Instance(_) => false,
        }
    }

    pub(super) fn has_backdrop(&self) -> bool {
        self.as_group().is_some_and(|group| group.group.backdrop.is_some())
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Simple(_) => 0,
            Self::Measured(_) => size_of::<MeasuredShape>(),
            Self::Custom(custom) => custom.heap_bytes(),
            Self::Group(group) => size_of::<GroupNode>() + group.children.bytes(),
            Self::Instance(_) => size_of::<InstanceNode>(),
        }
    }
}

impl GroupNode {
    pub(super) fn set(&mut self, group: Group) {
        self.filter = (!group.effects.is_empty()).then(|| {
            let filter = Filter::from_effects(&group.effects);
            Box::new(LoweredFilter {
                reach: filter.reach(),
                paints_alone: filter.paints_alone(),
                filter,
            })
        });
        self.state.clip_bounds = group.clip.as_ref().map(|clip| clip.bounds(Affine::IDENTITY));
        self.group = group;
    }
}
