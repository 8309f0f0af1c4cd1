//! Stand-ins for what is too small to see the shape of.
//!
//! A tiny leaf among larger ones keeps its place in the list and is only marked. Where tiny leaves
//! are many, they become clusters, found by a walk of the group's index that stops at nodes of
//! 3 pixels. So the cost is bounded by the pixels.

mod cluster;
mod digest;
mod merge;
mod sides;
mod thumbnail;
mod tone;

use std::ops::Range;

pub use cluster::Cluster;
use digest::Digests;
use merge::Merger;
use sides::Sides;
pub(super) use thumbnail::LEAST_SCENE;
pub(crate) use thumbnail::Thumbnail;

use super::{Frame, Record};
use crate::geom::AffineExt;
use crate::ink::ANTIALIAS_MARGIN;
use crate::{Aabb, Instance, Scene};

/// What spans at most this many pixels may be replaced.
pub(super) const TINY_PIXELS: f64 = 2.0;

/// What a view shows, apart from where it looks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Filters {
    pub categories: u32,
    pub zoom: f64,
}

#[derive(Debug, Default)]
pub(super) struct Detail {
    digests: Digests,
    merger: Merger,
    pub sides: Sides,
    /// Clusters that are made and wait for their turn in paint order, next last: their positions,
    /// bounds and leaves.
    waiting: Vec<(Range<u32>, Aabb, u64)>,
    /// Whether any list has had clusters or thumbnails since this was last cleared.
    pub made_clusters: bool,
}

#[inline]
pub(super) fn is_tiny(bounds: Aabb, scale: f64) -> bool {
    bounds.size().max_side() * scale <= TINY_PIXELS
}

impl Detail {
    pub fn start<K>(&mut self, scene: &Scene<K>, filters: Filters) {
        self.digests.start(scene, filters);
        self.waiting.clear();
    }

    pub fn forget_removed<K>(&mut self, scene: &Scene<K>) {
        self.digests.forget_removed(scene);
    }

    /// Lists a whole group or instance as one cluster, if it is tiny.
    pub fn merge_branch<K>(
        &mut self,
        scene: &Scene<K>,
        slot: u32,
        frame: &Frame,
        record: &mut Record,
    ) -> bool {
        self.merge_grid(scene, &Instance::of(scene.id_of(slot)), [0..1, 0..1], frame, record)
    }

    /// Lists copies of something tiny as clusters, each of as many as start within a pixel.
    pub fn merge_grid<K>(
        &mut self,
        scene: &Scene<K>,
        grid: &Instance,
        [columns, rows]: [Range<u32>; 2],
        frame: &Frame,
        record: &mut Record,
    ) -> bool {
        let (entry, scale) = (scene.node(grid.of.slot()).entry(), frame.to_pixels.max_scale());
        let Some(tone) = is_tiny(entry.bounds, scale)
            .then(|| self.digests.tone(scene, grid.of.slot()).0)
            .flatten()
        else {
            return false;
        };
        let [across, down] =
            [grid.step.x, grid.step.y].map(|step| ((step.abs() * scale).recip() as u32).max(1));
        let (start, mut all, mut leaves) = (record.clusters.len() as u32, Aabb::EMPTY, 0_u64);
        for row in rows.clone().step_by(down as usize) {
            for column in columns.clone().step_by(across as usize) {
                let block = grid.grid(
                    (columns.end - column).min(across),
                    (rows.end - row).min(down),
                    grid.step,
                );
                let (bounds, tone) = (
                    entry.bounds.sweep(block.offsets()).translate(grid.offset([column, row])),
                    tone.repeated(block.copies()),
                );
                let cluster = Cluster::new(bounds, &tone, frame.to_pixels);
                (all, leaves) = (all.merge(cluster.bounds()), leaves.saturating_add(tone.leaves));
                record.clusters.push(cluster);
            }
        }
        record.place_clusters(
            start..record.clusters.len() as u32,
            all.expand(ANTIALIAS_MARGIN),
            leaves,
        );
        self.made_clusters = true;
        true
    }

    /// Lists the clusters whose turn has come.
    pub fn place_waiting(&mut self, record: &mut Record) {
        let (clusters, bounds, leaves) =
            self.waiting.pop().expect("a mark for each batch of clusters");
        record.place_clusters(clusters, bounds, leaves);
        self.made_clusters = true;
    }
}
