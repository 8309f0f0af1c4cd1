//! The boxes that culling works with, drawn over the picture.

use cull2d::kurbo::Affine;
use cull2d::{Aabb, Content, DrawList, NodeId, Obb, Scene, View};
use egui::{Color32, Key, Stroke};

use super::screen::Screen;
use super::theme;

/// The most leaves, and the most index nodes, whose boxes are drawn.
pub const MOST_BOXES: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlay {
    Geometry,
    Stroke,
    Ink,
    Oriented,
    Index,
    Occluders,
    Damage,
}

impl Overlay {
    pub const ALL: [Self; 7] = [
        Self::Geometry,
        Self::Stroke,
        Self::Ink,
        Self::Oriented,
        Self::Index,
        Self::Occluders,
        Self::Damage,
    ];

    fn traits(self) -> (&'static str, Key, Color32) {
        match self {
            Self::Geometry => ("Geometry", Key::Num3, theme::GREEN),
            Self::Stroke => ("Stroke", Key::Num4, theme::AMBER),
            Self::Ink => ("Ink", Key::Num5, theme::PINK),
            Self::Oriented => ("Oriented", Key::Num6, theme::CYAN),
            Self::Index => ("Index", Key::Num7, theme::VIOLET),
            Self::Occluders => ("Occluders", Key::Num8, theme::ORANGE),
            Self::Damage => ("Damage", Key::Num9, theme::RED),
        }
    }

    pub fn name(self) -> &'static str {
        self.traits().0
    }

    pub fn key(self) -> Key {
        self.traits().1
    }

    pub fn color(self) -> Color32 {
        self.traits().2
    }
}

/// The overlays that are switched on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlays([bool; Overlay::ALL.len()]);

impl Overlays {
    pub fn has(self, overlay: Overlay) -> bool {
        self.0[overlay as usize]
    }

    pub fn toggle(&mut self, overlay: Overlay) {
        self.0[overlay as usize] ^= true;
    }
}

/// A leaf's boxes. Margins in pixels are left out.
#[derive(Clone, Copy, Debug)]
pub struct Boxes {
    pub geometry: Aabb,
    pub stroke: Aabb,
    pub ink: Aabb,
    pub oriented: Obb,
}

impl Boxes {
    /// `transform` leads from the space of the leaf's group to that of the boxes.
    pub fn of(scene: &Scene<u32>, leaf: NodeId, transform: Affine) -> Option<Self> {
        match scene.content(leaf).ok()? {
            Content::Shape(shape) => Some(Self {
                geometry: shape.geometry_bounds(transform),
                stroke: shape.stroke_bounds(transform).bounds,
                ink: shape.ink(transform).bounds,
                oriented: shape.oriented_ink(transform),
            }),
            Content::Custom(custom) => {
                let oriented = Obb::new(custom.bounds(), transform * custom.placement());
                let bounds = oriented.aabb();
                Some(Self { geometry: bounds, stroke: bounds, ink: bounds, oriented })
            }
            _ => None,
        }
    }

    /// Outermost first, so that the inner ones show where they coincide.
    pub fn by_overlay(&self) -> [(Overlay, Obb); 4] {
        [
            (Overlay::Oriented, self.oriented),
            (Overlay::Ink, self.ink.into()),
            (Overlay::Stroke, self.stroke.into()),
            (Overlay::Geometry, self.geometry.into()),
        ]
    }
}

/// The overlays of the latest list.
#[derive(Debug, Default)]
pub struct Marks {
    pub overlays: Overlays,
    /// Whether some were left out for [`MOST_BOXES`].
    pub is_partial: bool,
    /// In pixels, each with the width of its line.
    boxes: Vec<(Overlay, Obb, f32)>,
    /// Remembers what the last picture showed.
    damage: View,
}

impl Marks {
    pub fn gather(&mut self, overlays: Overlays, list: &DrawList<'_, u32>) {
        let (scene, camera) = (list.scene(), list.camera());
        (self.overlays, self.is_partial) = (overlays, false);
        self.boxes.clear();
        if Overlay::ALL[..4].iter().any(|&overlay| overlays.has(overlay)) {
            let mut in_view =
                list.leaves().filter(|leaf| leaf.bounds().intersects(camera.viewport()));
            let boxes = in_view.by_ref().take(MOST_BOXES).filter_map(|leaf| {
                Boxes::of(
                    scene,
                    leaf.node(),
                    leaf.transform() * scene.transform(leaf.node()).ok()?.inverse(),
                )
            });
            let shown =
                boxes.flat_map(|boxes| boxes.by_overlay()).filter(|mark| overlays.has(mark.0));
            self.boxes.extend(shown.map(|(overlay, area)| (overlay, area, 1.0)));
            self.is_partial = in_view.next().is_some();
        }
        if overlays.has(Overlay::Index) {
            let nodes = scene.index_boxes(camera.visible().aabb(), MOST_BOXES);
            self.is_partial |= nodes.len() >= MOST_BOXES;
            self.boxes.extend(nodes.into_iter().map(|(node, depth)| {
                let width = (2.5 - depth as f32 * 0.5).max(1.0);
                (Overlay::Index, Obb::new(node.local, camera.transform() * node.transform), width)
            }));
        }
        if overlays.has(Overlay::Occluders) {
            self.boxes.extend(
                list.occluders()
                    .iter()
                    .take(MOST_BOXES)
                    .map(|&area| (Overlay::Occluders, area, 1.5)),
            );
        }
        if overlays.has(Overlay::Damage) {
            let damage = scene.damage(camera, &mut self.damage);
            self.boxes.extend(damage.iter().map(|&area| (Overlay::Damage, area.into(), 2.0)));
        }
    }

    pub fn paint(&self, screen: &Screen) {
        for &(overlay, area, width) in &self.boxes {
            let tint =
                if matches!(overlay, Overlay::Occluders | Overlay::Damage) { 0.08 } else { 0.0 };
            screen.polygon(
                area.corners(),
                overlay.color().gamma_multiply(tint),
                Stroke::new(width, overlay.color()),
            );
        }
    }
}
