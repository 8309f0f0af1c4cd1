//! What lies under the pointer, and why it was kept or culled.

use cull2d::cull::Verdict;
use cull2d::kurbo::Point;
use cull2d::{Aabb, Obb};
use egui::{Color32, Grid, Label, RichText, Stroke, Ui};

use super::app::App;
use super::overlays::{Boxes, Overlay};
use super::screen::Screen;
use super::theme;
use crate::output::printable;

/// How many of the leaves under the top one are listed.
const BENEATH: usize = 3;

#[derive(Debug)]
pub struct Inspection {
    /// Each leaf's label and verdict, topmost first.
    leaves: Vec<(String, Verdict)>,
    /// The top leaf's, in the scene.
    boxes: Boxes,
}

impl Inspection {
    pub fn at(app: &mut App, pixel: Point) -> Option<Self> {
        let (source, view) = (&app.document.source, &mut app.document.view);
        let (scene, camera) = (&source.scene, app.navigator.culling());
        let hits = app.tools.hits(scene, &app.navigator, pixel, 1 + BENEATH);
        let boxes = Boxes::of(scene, hits.first()?.node, hits[0].parent_transform)?;
        let leaves = hits.iter().filter_map(|hit| {
            let key = *scene.key(hit.node)?;
            let kind = if source.ids.contains_key(&key) { "#" } else { "Leaf " };
            Some((
                printable(&format!("{kind}{}", source.label(key))),
                scene.explain(hit.node, &camera, view).ok()?,
            ))
        });
        Some(Self { leaves: leaves.collect(), boxes })
    }

    pub fn outline(&self, screen: &Screen, app: &App) {
        let stroke = Stroke::new(1.0, theme::ACCENT);
        screen.scene_box(&app.navigator.camera, self.boxes.stroke, Color32::TRANSPARENT, stroke);
    }

    pub fn show(&self, ui: &mut Ui) {
        let Some(((label, verdict), beneath)) = self.leaves.split_first() else { return };
        ui.set_width(270.0);
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.add(Label::new(RichText::new(label).color(theme::BRIGHT).size(14.0)).truncate());
        ui.colored_label(color_of(*verdict), verdict.to_string());
        Grid::new("boxes").min_row_height(0.0).spacing([12.0, 2.0]).show(ui, |ui| {
            for (overlay, area) in self.boxes.by_overlay().into_iter().rev() {
                ui.label(RichText::new(overlay.name()).small().color(overlay.color()));
                let text = if overlay == Overlay::Oriented {
                    describe_turned(area)
                } else {
                    describe(area.local)
                };
                ui.add(Label::new(RichText::new(text).small()).extend());
                ui.end_row();
            }
        });
        for (label, verdict) in beneath {
            let text =
                RichText::new(format!("over {label}, {verdict}")).small().color(theme::FAINT);
            ui.add(Label::new(text).truncate());
        }
    }
}

fn color_of(verdict: Verdict) -> Color32 {
    if matches!(verdict, Verdict::Drawn | Verdict::StandIn) { theme::GREEN } else { theme::AMBER }
}

fn describe(area: Aabb) -> String {
    let [x, y, width, height] = area.to_xywh();
    format!("{width:.1} × {height:.1} at {x:.1}, {y:.1}")
}

fn describe_turned(area: Obb) -> String {
    let [first, second, _, fourth] = area.corners();
    let degrees = (second - first).atan2().to_degrees().round() + 0.0;
    format!("{:.1} × {:.1} turned {degrees}°", first.distance(second), first.distance(fourth))
}
