//! What changes from one frame to the next.

use anyhow::{Context, Result};
use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::{Aabb, Camera, CullMode, NodeId, Scene, View};

use crate::args::Motion;

/// A pan or drag goes round a circle of this radius, in pixels, this far a frame.
const RADIUS: f64 = 48.0;
const PIXELS_A_FRAME: f64 = 3.0;

#[derive(Debug)]
pub struct Script {
    motion: Motion,
    home: Camera,
    extent: Aabb,
    /// The leaf to drag, its own transform, and that from its group's space to pixels.
    dragged: Option<(NodeId, Affine, Affine)>,
    frame: u32,
}

impl Script {
    pub fn new(motion: Motion, scene: &Scene<u32>, home: Camera) -> Result<Self> {
        let mut dragged = None;
        if motion == Motion::Drag {
            // The leaf that lies closest around the middle: a typical one, not the background.
            let mut view = View::with_mode(CullMode::Viewport);
            let spread = |bounds: Aabb| bounds.include(home.viewport().center()).size().max_side();
            let leaf = scene
                .cull(&home, &mut view)
                .leaves()
                .min_by(|a, b| spread(a.bounds()).total_cmp(&spread(b.bounds())));
            let node = leaf.context("there is no shape in view to drag")?.node();
            dragged = Some((
                node,
                scene.transform(node)?,
                home.transform() * scene.parent_transform(node)?,
            ));
        }
        Ok(Self { motion, home, extent: scene.bounds(), dragged, frame: 0 })
    }

    /// Makes the next frame's edit, and returns its camera.
    pub fn advance(&mut self, scene: &mut Scene<u32>) -> Result<Camera> {
        let (mut camera, time) = (self.home, f64::from(self.frame));
        self.frame += 1;
        let turn = time * PIXELS_A_FRAME / RADIUS;
        let offset = (Vec2::new(turn.sin(), 1.0 - turn.cos()) * RADIUS).round();
        match (self.motion, self.dragged) {
            (Motion::Zoom, _) => camera.zoom *= (turn.sin() * 0.58).exp2(),
            (Motion::Jump, _) if self.extent.is_finite() => {
                // Steps of irrational size spread the views evenly, and the same way in every run.
                let room = self.extent.size().to_vec2() - camera.visible().aabb().size().to_vec2();
                let along =
                    |step: f64, room: f64| ((0.5 + time * step).fract() - 0.5) * room.max(0.0);
                camera.center = self.extent.center()
                    + Vec2::new(along(0.754_877_666, room.x), along(0.569_840_291, room.y));
            }
            (_, Some((node, own, to_pixels))) => {
                let shift =
                    to_pixels.inverse() * offset.to_point() - to_pixels.inverse() * Point::ZERO;
                scene.set_transform(node, own.then_translate(shift))?;
            }
            _ => camera.pan(offset),
        }
        Ok(camera)
    }
}
