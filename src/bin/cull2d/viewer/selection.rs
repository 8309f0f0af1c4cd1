//! The selected leaves, and the edits that apply to them.

use std::collections::HashSet;

use cull2d::kurbo::Affine;
use cull2d::pick::Hit;
use cull2d::{Aabb, At, Error, NodeId, Obb, Scene};

use super::overlays::Boxes;

#[derive(Debug, Default)]
pub struct Selection {
    /// Each leaf, with the transform from its group's space to the scene's. Of an instanced leaf,
    /// that is the first copy picked.
    leaves: Vec<(NodeId, Affine)>,
    members: HashSet<NodeId>,
    /// The box around them all, which turns with them.
    frame: Option<Obb>,
}

impl Selection {
    pub fn len(&self) -> usize {
        self.leaves.len()
    }

    pub fn contains(&self, node: NodeId) -> bool {
        self.members.contains(&node)
    }

    pub fn frame(&self) -> Option<Obb> {
        self.frame
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn add<'h>(&mut self, scene: &Scene<u32>, hits: impl IntoIterator<Item = &'h Hit>) {
        let new = hits.into_iter().filter(|hit| self.members.insert(hit.node));
        self.leaves.extend(new.map(|hit| (hit.node, hit.parent_transform)));
        self.measure(scene);
    }

    pub fn toggle(&mut self, scene: &Scene<u32>, hit: &Hit) {
        let was_selected = self.members.remove(&hit.node);
        self.leaves.retain(|leaf| leaf.0 != hit.node);
        self.add(scene, (!was_selected).then_some(hit));
    }

    fn measure(&mut self, scene: &Scene<u32>) {
        let all: Aabb = self.boxes(scene, Affine::IDENTITY).map(|boxes| boxes.stroke).collect();
        self.frame = all.is_finite().then(|| all.into());
    }

    /// The leaves' boxes, under a transform from the scene's space.
    pub fn boxes(&self, scene: &Scene<u32>, transform: Affine) -> impl Iterator<Item = Boxes> {
        self.leaves
            .iter()
            .filter_map(move |&(node, parent)| Boxes::of(scene, node, transform * parent))
    }

    /// Moves every leaf by a transform of the scene's space.
    pub fn transform(&mut self, scene: &mut Scene<u32>, change: Affine) -> Result<(), Error> {
        let moved = |&(node, parent): &(NodeId, Affine)| {
            Ok((node, parent.inverse() * change * parent * scene.transform(node)?))
        };
        let moves = self.leaves.iter().map(moved).collect::<Result<Vec<_>, Error>>()?;
        scene.set_transforms(&moves)?;
        self.frame = self.frame.map(|frame| Obb::new(frame.local, change * frame.transform));
        Ok(())
    }

    /// Turns the leaves clockwise about the middle of their frame.
    pub fn rotate(&mut self, scene: &mut Scene<u32>, radians: f64) -> Result<(), Error> {
        let Some(frame) = self.frame else { return Ok(()) };
        self.transform(scene, Affine::rotate_about(radians, frame.aabb().center()))
    }

    /// Brings each leaf to the front of its group.
    pub fn raise(&self, scene: &mut Scene<u32>) -> Result<(), Error> {
        self.leaves.iter().try_for_each(|leaf| restack(scene, leaf.0, At::top))
    }

    /// Sends each leaf to the back of its group.
    pub fn lower(&self, scene: &mut Scene<u32>) -> Result<(), Error> {
        self.leaves.iter().rev().try_for_each(|leaf| restack(scene, leaf.0, At::bottom))
    }

    pub fn delete(&mut self, scene: &mut Scene<u32>) -> Result<(), Error> {
        std::mem::take(self).leaves.into_iter().try_for_each(|leaf| scene.remove(leaf.0).map(drop))
    }
}

fn restack(scene: &mut Scene<u32>, node: NodeId, end: fn(NodeId) -> At) -> Result<(), Error> {
    scene.parent(node)?.map_or(Ok(()), |group| scene.move_to(node, end(group)))
}
