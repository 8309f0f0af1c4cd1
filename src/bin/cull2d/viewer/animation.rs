//! Moves a share of the leaves every frame, to load the index.

use std::collections::HashSet;

use cull2d::kurbo::{Affine, Vec2};
use cull2d::{Content, Error, NodeId, Scene};

use super::overlays::Boxes;

const RADIANS_A_SECOND: f64 = 2.5;
/// Steps of this size spread a choice evenly, whatever pattern the scene repeats in.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// Each moving leaf goes round a circle that passes through its place.
#[derive(Debug)]
pub struct Animation {
    /// The leaves, each with the vector from its circle's middle to its place.
    orbits: Vec<(NodeId, Vec2)>,
    angle: f64,
}

impl Animation {
    pub fn new(scene: &Scene<u32>, share: f64) -> Self {
        let chosen = leaves(scene)
            .into_iter()
            .zip(0_u32..)
            .filter(|(_, at)| (f64::from(*at) * GOLDEN).fract() < share);
        let sized = |(node, _)| {
            Some((node, Boxes::of(scene, node, Affine::IDENTITY)?.geometry.size().max_side()))
        };
        let chosen: Vec<(NodeId, f64)> = chosen.filter_map(sized).collect();
        // Backgrounds go no further than a typical leaf does.
        let mut sizes: Vec<f64> = chosen.iter().map(|leaf| leaf.1).collect();
        let radius = crate::bench::percentile(&mut sizes, 0.5).unwrap_or(0.0);
        let orbit = |((node, size), at): ((NodeId, f64), u32)| {
            (node, Vec2::from_angle(at.into()) * size.min(radius))
        };
        Self { orbits: chosen.into_iter().zip(0..).map(orbit).collect(), angle: 0.0 }
    }

    pub fn len(&self) -> usize {
        self.orbits.len()
    }

    pub fn advance(&mut self, scene: &mut Scene<u32>, seconds: f64) -> Result<(), Error> {
        self.turn_to(scene, self.angle + seconds * RADIANS_A_SECOND)
    }

    /// Puts the leaves back.
    pub fn stop(mut self, scene: &mut Scene<u32>) -> Result<(), Error> {
        self.turn_to(scene, 0.0)
    }

    /// Leaves move by the difference, so that one can be dragged or deleted meanwhile.
    fn turn_to(&mut self, scene: &mut Scene<u32>, angle: f64) -> Result<(), Error> {
        let step = Vec2::from_angle(angle) - Vec2::from_angle(self.angle);
        self.angle = angle;
        let moved = |&(node, arm): &(NodeId, Vec2)| {
            Some((
                node,
                scene.transform(node).ok()?.then_translate(arm * step.x + arm.turn_90() * step.y),
            ))
        };
        let moves: Vec<_> = self.orbits.iter().filter_map(moved).collect();
        scene.set_transforms(&moves)
    }
}

/// Every stored leaf that is drawn, an instanced one once.
fn leaves(scene: &Scene<u32>) -> Vec<NodeId> {
    let (mut leaves, mut pending, mut instanced) = (Vec::new(), vec![scene.root()], HashSet::new());
    while let Some(node) = pending.pop() {
        match scene.content(node) {
            Ok(Content::Group(_)) => pending.extend(scene.children(node).into_iter().flatten()),
            Ok(Content::Instance(instance)) => {
                pending.extend(instanced.insert(instance.of).then_some(instance.of))
            }
            _ => leaves.push(node),
        }
    }
    leaves
}

#[cfg(test)]
mod tests {
    use cull2d::generate::{Kind, Recipe};

    use super::*;

    #[test]
    fn a_share_of_the_leaves_moves_and_is_put_back() {
        let mut scene = Recipe::new(Kind::Canvas, 2000).build();
        let places = |scene: &Scene<u32>| -> Vec<_> {
            leaves(scene)
                .into_iter()
                .map(|leaf| scene.transform(leaf).unwrap().translation())
                .collect()
        };
        let home = places(&scene);
        let away = |scene: &Scene<u32>| {
            places(scene).iter().zip(&home).filter(|(a, b)| (**a - **b).length() > 1e-9).count()
        };
        let mut animation = Animation::new(&scene, 0.1);
        animation.advance(&mut scene, 0.5).unwrap();
        assert!((190..=210).contains(&away(&scene)), "{}", away(&scene));
        animation.stop(&mut scene).unwrap();
        assert_eq!(away(&scene), 0);
    }

    #[test]
    fn a_deleted_leaf_does_not_stop_the_others() {
        let mut scene = Recipe::new(Kind::Scatter, 10).build();
        let (mut animation, all) = (Animation::new(&scene, 1.0), leaves(&scene));
        let before = scene.transform(all[1]);
        scene.remove(all[0]).unwrap();
        animation.advance(&mut scene, 0.5).unwrap();
        assert_ne!(scene.transform(all[1]), before);
    }
}
