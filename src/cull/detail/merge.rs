//! Turns the tiny children of a large group into clusters, keeping their order against the larger
//! children that they overlap.
//!
//! The larger children are found first. Each tiny one then falls in a bucket: the number of larger
//! ones below it, or bucket 0 if it overlaps none.

use super::digest::{Digests, Tree};
use super::{Cluster, Detail, TINY_PIXELS};
use crate::cull::Frame;
use crate::cull::coverage::Coverage;
use crate::cull::walk::{CLUSTERS, TINY_HIT};
use crate::geom::AffineExt;
use crate::index::{Entry, Handle, Node as IndexNode, Query};
use crate::ink::{ANTIALIAS_MARGIN, Ink};
use crate::scene::{ChildKey, Children};
use crate::{Aabb, Index, Scene};

/// Fewer tiny children in a row than this stay leaves, which do not break a renderer's batch.
const FEWEST_CLUSTERS: usize = 32;
/// A node of tiny items is one cluster once it spans this few pixels.
const MERGED_NODE: f64 = 3.0;
/// Items are placed in f32 within their node, which is too coarse in a node of more pixels than this.
const LARGEST_NODE: f64 = 1e5;

#[derive(Debug, Default)]
pub(super) struct Merger {
    /// The rank and key of each larger child, and the pixels that those may touch.
    large: Vec<(u64, ChildKey)>,
    under_large: Coverage,
    /// The bucket of each cluster, and its key if it is a single child.
    placed: Vec<(u32, Option<ChildKey>)>,
    unsorted: Vec<(Cluster, Option<ChildKey>)>,
    bucket_ends: Vec<usize>,
}

struct Pass<'a, K> {
    scene: &'a Scene<K>,
    index: &'a Index<u32>,
    digests: &'a mut Digests,
    merger: &'a mut Merger,
    clusters: &'a mut Vec<Cluster>,
    frame: &'a Frame,
    query: &'a Query,
    scale: f64,
    /// How far around a node its items' margins may reach, in pixels.
    margin: f32,
}

impl Detail {
    /// Appends a group's hits, with a mark in place of each batch of clusters. False, with nothing
    /// done, for a group that has no index.
    pub fn merge_children<K>(
        &mut self,
        scene: &Scene<K>,
        slot: u32,
        frame: &Frame,
        query: &Query,
        hits: &mut Vec<u32>,
        clusters: &mut Vec<Cluster>,
    ) -> bool {
        let Children::Many(index) = &scene.group(slot).children else { return false };
        let Some(root) = index.root() else { return false };
        let Self { digests, merger, waiting, .. } = self;
        let first = clusters.len();
        merger.large.clear();
        merger.placed.clear();
        digests.with_tree(scene.id_of(slot), |digests, tree| {
            let (scale, margin) = (frame.to_pixels.max_scale(), index.summary().margin);
            let mut pass =
                Pass { scene, index, digests, merger, clusters, frame, query, scale, margin };
            pass.find_large(tree, root);
            pass.merger.large.sort_unstable_by_key(|large| large.0);
            pass.gather(tree, root, pass.merger.large.is_empty().then_some(0));
        });

        let first_waiting = waiting.len();
        merger.sort_into_buckets(&mut clusters[first..]);
        let bounds = scene
            .group(slot)
            .state
            .content
            .on_screen(frame.to_pixels)
            .expand(ANTIALIAS_MARGIN)
            .intersection(frame.window);
        let mut start = 0;
        for (bucket, &end) in merger.bucket_ends.iter().enumerate() {
            let keys = || merger.placed[start..end].iter().map(|placed| placed.1);
            if end - start < FEWEST_CLUSTERS && keys().all(|key| key.is_some()) {
                // They have left their places, which only stand-ins may.
                hits.extend(
                    keys().flatten().map(|key| key.0 | if key.is_branch() { 0 } else { TINY_HIT }),
                );
            } else {
                let leaves = clusters[first + start..first + end]
                    .iter()
                    .map(|cluster| u64::from(cluster.count))
                    .sum();
                waiting.push(((first + start) as u32..(first + end) as u32, bounds, leaves));
                hits.push(CLUSTERS);
            }
            hits.extend(merger.large.get(bucket).map(|large| large.1.0));
            start = end;
        }
        waiting[first_waiting..].reverse();
        true
    }
}

impl Merger {
    /// A counting sort of the clusters, and of their keys with them.
    fn sort_into_buckets(&mut self, clusters: &mut [Cluster]) {
        self.bucket_ends.clear();
        self.bucket_ends.resize(self.large.len() + 1, 0);
        if let Some(&(bucket, _)) =
            self.placed.first().filter(|first| self.placed.iter().all(|placed| placed.0 == first.0))
        {
            return self.bucket_ends[bucket as usize..].fill(clusters.len());
        }
        self.placed.iter().for_each(|placed| self.bucket_ends[placed.0 as usize] += 1);
        let mut start = 0;
        for count in &mut self.bucket_ends {
            start += std::mem::replace(count, start);
        }
        self.unsorted.clear();
        self.unsorted.extend(
            clusters.iter().zip(&self.placed).map(|(cluster, placed)| (*cluster, placed.1)),
        );
        for (at, &(cluster, key)) in self.unsorted.iter().enumerate() {
            let next = &mut self.bucket_ends[self.placed[at].0 as usize];
            (clusters[*next], self.placed[*next].1) = (cluster, key);
            *next += 1;
        }
    }
}

impl<K> Pass<'_, K> {
    #[inline]
    fn is_in_view(&self, bounds: Aabb) -> bool {
        self.query.matches(&Entry { margin: self.margin, ..bounds.into() })
    }

    #[inline]
    fn is_wholly_in_view(&self, bounds: Aabb) -> bool {
        self.frame.window.contains(bounds.transform(self.frame.to_pixels))
    }

    #[inline]
    fn is_small(&self, node: Aabb) -> bool {
        node.size().max_side() * self.scale <= MERGED_NODE
    }

    /// The longest side that an item of this node can have and be tiny.
    #[inline]
    fn tiny_side(&self, node: Aabb) -> f32 {
        if node.size().max_side() * self.scale <= LARGEST_NODE {
            // What is tiny in f32 must be so in f64 too.
            (TINY_PIXELS / self.scale) as f32 * (1.0 - 4.0 * f32::EPSILON)
        } else {
            -1.0
        }
    }

    fn find_large(&mut self, tree: &mut Tree, node: IndexNode<'_, u32>) {
        let bounds = node.bounds();
        if !self.is_in_view(bounds) {
            return;
        }
        let (tiny_side, is_small) = (self.tiny_side(bounds), self.is_small(bounds));
        // The digest of a node that is wholly in view is needed anyway, and may spare the descent.
        let is_needed = node.is_leaf() || is_small || self.is_wholly_in_view(bounds);
        if is_needed
            && self
                .digests
                .node(self.scene, self.index, tree, node, node.is_leaf() && !is_small)
                .largest
                <= tiny_side
        {
            return;
        } else if !node.is_leaf() {
            return node.children().for_each(|child| self.find_large(tree, child));
        }
        for item in self
            .digests
            .node(self.scene, self.index, tree, node, true)
            .items
            .iter()
            .flatten()
            .filter(|item| !item.is_tiny(tiny_side))
        {
            let entry = self.scene.node(item.key.slot()).entry();
            if self.query.matches(&entry) {
                if self.merger.large.is_empty() {
                    self.merger.under_large.reset(self.frame.window);
                }
                self.merger.large.push((self.index.rank(item.handle).unwrap_or(0), item.key));
                self.merger
                    .under_large
                    .paint(Ink::of_entry(&entry).on_screen(self.frame.to_pixels), true);
            }
        }
    }

    /// The bucket of all that lies in `bounds` and between `ends` in the order, if there is just one.
    #[inline]
    fn bucket(&self, bounds: Aabb, ends: [Handle; 2]) -> Option<u32> {
        if !self
            .merger
            .under_large
            .touches(bounds.transform(self.frame.to_pixels).expand(ANTIALIAS_MARGIN))
        {
            return Some(0);
        }
        let bucket_of = |handle| {
            let rank = self.index.rank(handle).unwrap_or(0);
            self.merger.large.partition_point(|large| large.0 < rank) as u32
        };
        Some(bucket_of(ends[0]))
            .filter(|&bucket| ends[0] == ends[1] || bucket == bucket_of(ends[1]))
    }

    /// Makes the clusters under a node, whose bucket may already be known.
    fn gather(&mut self, tree: &mut Tree, node: IndexNode<'_, u32>, mut bucket: Option<u32>) {
        let bounds = node.bounds();
        if !self.is_in_view(bounds) {
            return;
        }
        let is_small = self.is_small(bounds);
        if is_small || node.is_leaf() {
            let digest = self.digests.node(self.scene, self.index, tree, node, !is_small);
            let Some(ends) = digest.ends else { return };
            bucket = bucket.or_else(|| self.bucket(bounds, ends));
            if let (true, Some(tone), Some(bucket)) =
                (is_small && digest.largest <= self.tiny_side(bounds), digest.tone, bucket)
            {
                let cluster =
                    Cluster::new(bounds, &tone.within(bounds.area()), self.frame.to_pixels);
                return self.emit(cluster, bucket, None);
            }
        }
        if !node.is_leaf() {
            return node.children().for_each(|child| self.gather(tree, child, bucket));
        }
        let ([a, b, c, d, ..], corner) =
            (self.frame.to_pixels.as_coeffs(), self.frame.to_pixels * bounds.min);
        let (linear, origin) =
            ([a, b, c, d].map(|value| value as f32), [corner.x as f32, corner.y as f32]);
        let (tiny_side, is_inside) = (self.tiny_side(bounds), self.is_wholly_in_view(bounds));
        for item in self
            .digests
            .node(self.scene, self.index, tree, node, true)
            .items
            .iter()
            .flatten()
            .filter(|item| item.is_tiny(tiny_side))
        {
            let own = || item.bounds(bounds.min);
            if (is_inside || self.is_in_view(own()))
                && let Some(bucket) = bucket.or_else(|| self.bucket(own(), [item.handle; 2]))
            {
                self.emit(item.cluster(linear, origin), bucket, Some(item.key));
            }
        }
    }

    #[inline]
    fn emit(&mut self, cluster: Cluster, bucket: u32, key: Option<ChildKey>) {
        if cluster.count > 0 {
            self.clusters.push(cluster);
            self.merger.placed.push((bucket, key));
        }
    }
}
