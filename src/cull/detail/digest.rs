//! The tones of groups and of index nodes, worked out when first needed and kept until an edit
//! below them. They live in the view, so a scene that is never seen from afar pays nothing.

use kurbo::{Point, Vec2};
use smallvec::SmallVec;

use super::tone::{self, Tone};
use super::{Cluster, Filters};
use crate::index::{Entry, Handle, Item, Node as IndexNode, ZoomRange};
use crate::scene::{ChildKey, Children, GroupNode, Stored};
use crate::{Aabb, HashMap, Index, NodeId, Scene};

/// In an index, a neighbour of over this many times an item's area is taken to be drawn as itself,
/// and to do its own hiding.
const NEIGHBOUR_RATIO: f64 = 36.0;

/// A tone, unless something must be drawn as itself, and the zooms at which that holds.
pub(super) type Toned = (Option<Tone>, ZoomRange);

#[derive(Debug, Default)]
pub(super) struct Digests {
    scene: u64,
    filters: Filters,
    groups: HashMap<NodeId, (u64, Toned)>,
    trees: HashMap<NodeId, Tree>,
}

/// The digests of one index's nodes, by their ids.
#[derive(Debug, Default)]
pub(super) struct Tree(Vec<Option<NodeDigest>>);

#[derive(Debug)]
pub(super) struct NodeDigest {
    stamp: u64,
    zooms: ZoomRange,
    /// Of all below the node, unless some must be drawn as itself.
    pub tone: Option<Tone>,
    /// The lowest and highest items in paint order.
    pub ends: Option<[Handle; 2]>,
    /// The longest side of an item; infinite if one has no tone.
    pub largest: f32,
    /// A leaf node's shown items, bottom first. They are kept only once it was too large to merge.
    pub items: Option<Box<[ItemDigest]>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ItemDigest {
    /// From the node's least corner.
    center: [f32; 2],
    size: [f32; 2],
    /// The ink over the area of the box.
    density: [f32; 4],
    /// Zero if it has no tone.
    leaves: u32,
    pub key: ChildKey,
    pub handle: Handle,
}

impl ItemDigest {
    #[inline]
    pub fn is_tiny(&self, tiny_side: f32) -> bool {
        self.leaves > 0 && self.size[0].max(self.size[1]) <= tiny_side
    }

    #[inline]
    pub fn bounds(&self, origin: Point) -> Aabb {
        let ([x, y], [width, height]) = (self.center.map(f64::from), self.size.map(f64::from));
        Aabb::around(origin + Vec2::new(x, y), Vec2::new(width, height) / 2.0)
    }

    /// `linear` is that of the transform to pixels, and `origin` the pixel of the node's corner.
    #[inline]
    pub fn cluster(&self, [a, b, c, d]: [f32; 4], origin: [f32; 2]) -> Cluster {
        let ([x, y], [width, height]) = (self.center, self.size);
        let (along, down) = ([a * width, b * width], [c * height, d * height]);
        let area = (along[0] * down[1] - along[1] * down[0]).abs();
        Cluster {
            center: [a * x + c * y + origin[0], b * x + d * y + origin[1]],
            size: [0, 1].map(|axis| (along[axis] * along[axis] + down[axis] * down[axis]).sqrt()),
            ink: self.density.map(|density| density * area),
            count: self.leaves,
        }
    }
}

/// The part of `zooms` on the same side of each end of `range` as `zoom`.
fn narrowed(zooms: ZoomRange, range: ZoomRange, zoom: f64) -> ZoomRange {
    [range.min, range.max].into_iter().fold(zooms, |zooms, end| {
        if f64::from(end) <= zoom {
            ZoomRange { min: zooms.min.max(end), ..zooms }
        } else {
            ZoomRange { max: zooms.max.min(end), ..zooms }
        }
    })
}

impl Digests {
    pub fn start<K>(&mut self, scene: &Scene<K>, filters: Filters) {
        if (self.scene, self.filters.categories) != (scene.identity(), filters.categories) {
            *self = Self { scene: scene.identity(), ..Self::default() };
        }
        self.filters = filters;
    }

    pub fn forget_removed<K>(&mut self, scene: &Scene<K>) {
        self.groups.retain(|&group, _| scene.contains(group));
        self.trees.retain(|&group, _| scene.contains(group));
    }

    /// Lends out the digests of a group's index.
    pub fn with_tree<R>(
        &mut self,
        group: NodeId,
        work: impl FnOnce(&mut Self, &mut Tree) -> R,
    ) -> R {
        let mut tree = std::mem::take(self.trees.entry(group).or_default());
        let result = work(self, &mut tree);
        self.trees.insert(group, tree);
        result
    }

    /// A node's tone in its parent's space. The recursion ends with the branches that are not tall.
    pub fn tone<K>(&mut self, scene: &Scene<K>, slot: u32) -> Toned {
        self.tone_by_entry(scene, slot, scene.node(slot).entry())
    }

    /// [`Self::tone`] for a caller that has the node's entry, which takes long to work out for a leaf.
    fn tone_by_entry<K>(&mut self, scene: &Scene<K>, slot: u32, entry: Entry) -> Toned {
        let (node, zoom) = (scene.node(slot), self.filters.zoom);
        let zooms = narrowed(ZoomRange::ALL, node.options().zoom, zoom);
        if entry.bounds.is_empty() || !node.options().shows(self.filters.categories, zoom) {
            return (Some(Tone::default()), zooms);
        } else if !entry.bounds.is_finite() || entry.margin > 0.0 {
            return (None, zooms);
        }
        let (tone, inner_zooms) = match &node.stored {
            Stored::Group(group) => self.group_tone(scene, node.id(slot), group),
            Stored::Instance(stored) => {
                let (tone, zooms) = self.tone(scene, stored.instance.of.slot());
                (tone.map(|tone| tone.repeated(stored.instance.copies())), zooms)
            }
            _ => return (tone::of_leaf(node), zooms),
        };
        let area_scale = node.stored.transform().determinant().abs();
        (
            tone.map(|tone| tone.scaled(area_scale).within(entry.bounds.area())),
            narrowed(zooms, inner_zooms, zoom),
        )
    }

    /// A group's tone in its own space.
    fn group_tone<K>(&mut self, scene: &Scene<K>, id: NodeId, node: &GroupNode) -> Toned {
        let GroupNode { group, state, revision, .. } = node;
        if let Some(&(_, toned)) = self
            .groups
            .get(&id)
            .filter(|known| known.0 == *revision && known.1.1.contains(self.filters.zoom))
        {
            return toned;
        } else if group.blends()
            || group.backdrop.is_some()
            || group.mask.is_some()
            || !group.effects.iter().all(crate::Effect::keeps_tone)
        {
            return (None, ZoomRange::ALL);
        }
        let (content, zooms) = match &node.children {
            Children::Few(few) => {
                let (layers, zooms) = self.layers(scene, few.iter().copied(), f64::INFINITY);
                (sum(&layers), zooms)
            }
            Children::Many(index) => self.with_tree(id, |digests, tree| {
                let digest = index.root().map(|root| digests.node(scene, index, tree, root, false));
                digest.map_or((Some(Tone::default()), ZoomRange::ALL), |digest| {
                    (digest.tone, digest.zooms)
                })
            }),
        };
        let content_box = state.content.bounds;
        let unclipped = state
            .clip_bounds
            .filter(|_| content_box.area() > 0.0)
            .map_or(1.0, |clip| clip.intersection(content_box).area() / content_box.area());
        let shown = unclipped * f64::from(group.opacity.min(1.0));
        let toned = (
            content
                .map(|tone| tone::with_shadows(tone, &group.effects, || content_box).scaled(shown)),
            zooms,
        );
        self.groups.insert(id, (*revision, toned));
        toned
    }

    /// The tones of some siblings, bottom first, less what each has hidden by the others.
    fn layers<K>(
        &mut self,
        scene: &Scene<K>,
        children: impl Iterator<Item = (ChildKey, Entry)>,
        largest_ratio: f64,
    ) -> (SmallVec<[Option<Tone>; 16]>, ZoomRange) {
        let (mut layers, mut has_tone, mut zooms) =
            (SmallVec::<[_; 16]>::new(), SmallVec::<[_; 32]>::new(), ZoomRange::ALL);
        for (key, entry) in children {
            let (tone, own_zooms) = self.tone_by_entry(scene, key.slot(), entry);
            zooms = narrowed(zooms, own_zooms, self.filters.zoom);
            layers.push((entry.bounds, tone.unwrap_or_default()));
            has_tone.push(tone.is_some());
        }
        tone::discount_overlaps(&mut layers, largest_ratio);
        (
            layers
                .into_iter()
                .zip(has_tone)
                .map(|(layer, has_tone)| has_tone.then_some(layer.1))
                .collect(),
            zooms,
        )
    }

    /// An index node's digest, made anew if it is stale or lacks the items that are asked for.
    #[inline]
    pub fn node<'t, K>(
        &mut self,
        scene: &Scene<K>,
        index: &Index<u32>,
        tree: &'t mut Tree,
        node: IndexNode<'_, u32>,
        with_items: bool,
    ) -> &'t NodeDigest {
        let is_fresh = |digest: &NodeDigest| {
            digest.stamp == node.stamp()
                && digest.zooms.contains(self.filters.zoom)
                && (digest.items.is_some() || !with_items)
        };
        if !tree.0.get(node.id()).and_then(Option::as_ref).is_some_and(is_fresh) {
            let digest = if node.is_leaf() {
                self.digest_leaf(scene, index, node, with_items)
            } else {
                self.digest_inner(scene, index, tree, node)
            };
            if tree.0.len() <= node.id() {
                tree.0.resize_with(node.id() + 1, || None);
            }
            tree.0[node.id()] = Some(digest);
        }
        tree.0[node.id()].as_ref().expect("it was just made")
    }

    #[cold]
    fn digest_leaf<K>(
        &mut self,
        scene: &Scene<K>,
        index: &Index<u32>,
        node: IndexNode<'_, u32>,
        with_items: bool,
    ) -> NodeDigest {
        scene.fetch(node.fetch_items().into_iter().map(|key| ChildKey(key).slot()));
        let mut items: SmallVec<[_; 16]> = node
            .items()
            .filter(|item| !item.entry.bounds.is_empty())
            .map(|item| (index.rank(item.handle).unwrap_or(0), item))
            .collect();
        items.sort_unstable_by_key(|item| item.0);
        let (tones, zooms) = self.layers(
            scene,
            items.iter().map(|(_, item)| (ChildKey(item.key), item.entry)),
            NEIGHBOUR_RATIO,
        );
        let shown = || {
            items
                .iter()
                .map(|item| &item.1)
                .zip(&tones)
                .filter(|(_, tone)| tone.is_none_or(|tone| tone.leaves > 0))
        };
        let origin = node.bounds().min;
        let digests = shown().map(|(item, tone)| {
            let (bounds, tone) = (item.entry.bounds, tone.unwrap_or_default());
            let (center, area) = (bounds.center() - origin, bounds.area().max(f64::MIN_POSITIVE));
            ItemDigest {
                center: [center.x as f32, center.y as f32],
                size: [bounds.width() as f32, bounds.height() as f32],
                density: tone.ink.map(|ink| (ink / area) as f32),
                leaves: tone.leaves.try_into().unwrap_or(u32::MAX),
                key: ChildKey(item.key),
                handle: item.handle,
            }
        });
        let side = |(item, tone): (&Item<u32>, &Option<Tone>)| {
            tone.map_or(f32::INFINITY, |_| item.entry.bounds.size().max_side() as f32)
        };
        NodeDigest {
            stamp: node.stamp(),
            zooms,
            tone: sum(&tones),
            ends: items
                .first()
                .zip(items.last())
                .map(|(first, last)| [first.1.handle, last.1.handle]),
            largest: shown().map(side).fold(0.0, f32::max),
            items: with_items.then(|| digests.collect()),
        }
    }

    #[cold]
    fn digest_inner<K>(
        &mut self,
        scene: &Scene<K>,
        index: &Index<u32>,
        tree: &mut Tree,
        node: IndexNode<'_, u32>,
    ) -> NodeDigest {
        let mut all = NodeDigest {
            stamp: node.stamp(),
            zooms: ZoomRange::ALL,
            tone: Some(Tone::default()),
            ends: None,
            largest: 0.0,
            items: None,
        };
        for child in node.children() {
            let zoom = self.filters.zoom;
            let child = self.node(scene, index, tree, child, false);
            all.zooms = narrowed(all.zooms, child.zooms, zoom);
            all.tone = sum(&[all.tone, child.tone]);
            all.largest = all.largest.max(child.largest);
            let ends = || all.ends.into_iter().chain(child.ends).flatten();
            let rank = |handle: &Handle| index.rank(*handle).unwrap_or(0);
            all.ends = ends().min_by_key(rank).zip(ends().max_by_key(rank)).map(Into::into);
        }
        all
    }
}

fn sum(tones: &[Option<Tone>]) -> Option<Tone> {
    tones.iter().try_fold(Tone::default(), |sum, tone| Some(sum.plus((*tone)?)))
}
