//! The picture of the scene, and all that is drawn in its space.

use std::time::{Duration, Instant};

use cull2d::cull::Stats;
use cull2d::gpu::FrameStats;
use cull2d::kurbo::Point;
use cull2d::peniko::Color;
use cull2d::{Aabb, Camera, CullMode};
use egui::{Align2, Color32, FontId, Rect, Sense, Stroke, Ui, vec2};

use super::app::App;
use super::canvas::{Canvas, Subject};
use super::display::Gpu;
use super::input::Input;
use super::inspect::Inspection;
use super::overlays::{MOST_BOXES, Marks};
use super::screen::Screen;
use super::theme;
use super::tools::HANDLE_RADIUS;

/// How long a frame may spend on new meshes.
const MESHING_TIME: Duration = Duration::from_millis(8);
const GHOST_OPACITY: f32 = 0.24;
const SHADE: Color32 = Color32::from_rgba_premultiplied(3, 4, 12, 40);
/// How often a load is looked in on.
const LOAD_POLL: Duration = Duration::from_millis(80);

pub struct Stage {
    pub counts: Stats,
    pub marks: Marks,
    pub inspection: Option<Inspection>,
    picture: Canvas,
    /// The whole scene, laid faintly over the survivors, where it changes only what was culled.
    ghosts: Canvas,
    minimap: Canvas,
    input: Input,
    inspected: Option<(Point, Subject)>,
    /// When the last frame began, if things were moving then.
    moving_since: Option<Instant>,
}

impl Stage {
    pub fn new(gpu: &mut Gpu) -> Self {
        Self {
            counts: Stats::default(),
            marks: Marks::default(),
            inspection: None,
            picture: Canvas::new(gpu),
            ghosts: Canvas::new(gpu),
            minimap: Canvas::new(gpu),
            input: Input::default(),
            inspected: None,
            moving_since: None,
        }
    }

    pub fn frame_stats(&self) -> &FrameStats {
        self.picture.stats()
    }

    /// Takes the input, moves things on and paints. Returns whether the scene was drawn anew.
    pub fn show(&mut self, ui: &Ui, area: Rect, app: &mut App, gpu: &mut Gpu) -> bool {
        let (screen, now) = (Screen::new(ui.painter(), area), Instant::now());
        app.navigator
            .resize(screen.size().map(|side| side.min(gpu.longest_side())), screen.scale.into());
        app.advance(self.moving_since.map_or(0.0, |last| (now - last).as_secs_f64()));
        let hovered = self.input.apply(ui.ctx(), &screen, app);
        self.moving_since = (app.navigator.is_moving() || app.animation.is_some()).then_some(now);

        let frozen = app.navigator.frozen;
        let subject = Subject {
            scene: (app.document.serial, app.document.source.scene.revision()),
            camera: app.navigator.camera,
            frozen,
            mode: app.mode,
            background: app.background().filter(|_| frozen.is_none()).unwrap_or(Color::TRANSPARENT),
        };
        let is_redrawn = !self.picture.holds(&subject) || self.marks.overlays != app.overlays;
        if is_redrawn {
            self.draw_picture(gpu, app, subject);
        }
        let whole = Subject {
            frozen: None,
            mode: CullMode::Detail,
            background: Color::TRANSPARENT,
            ..subject
        };
        let has_ghosts = frozen.is_none() || draw_overview(&mut self.ghosts, gpu, app, whole);
        let has_minimap = !app.shows_minimap || self.draw_minimap(gpu, app, whole);

        let inspected = hovered.map(|pixel| (pixel, subject));
        if std::mem::replace(&mut self.inspected, inspected) != inspected {
            self.inspection = hovered.and_then(|pixel| Inspection::at(app, pixel));
        }
        self.paint(&screen, app);

        if self.moving_since.is_some() || self.picture.is_draft() || !has_ghosts || !has_minimap {
            ui.ctx().request_repaint();
        } else if app.loading.is_some() {
            ui.ctx().request_repaint_after(LOAD_POLL);
        }
        is_redrawn
    }

    fn draw_picture(&mut self, gpu: &mut Gpu, app: &mut App, subject: Subject) {
        let (scene, view) = (&app.document.source.scene, &mut app.document.view);
        view.mode = subject.mode;
        let list = match &subject.frozen {
            Some(frozen) => scene.cull_observed(frozen, &subject.camera, view),
            None => scene.cull(&subject.camera, view),
        };
        self.counts = list.stats();
        self.marks.gather(app.overlays, &list);
        // At rest, meshing may take as long as the GPU keeps the input waiting anyway. Otherwise
        // a huge list would be drawn hundreds of times before it was whole.
        let is_at_rest = self.picture.subject() == Some(&subject);
        let waited =
            app.history.0.back().filter(|_| is_at_rest).map_or(0.0, |last| last.whole - last.cpu);
        let drawn = self.picture.draw(
            gpu,
            subject,
            &list,
            MESHING_TIME.max(Duration::from_secs_f64(waited / 1e3)),
        );
        app.report(drawn);
    }

    /// Returns false if it needs another frame.
    fn draw_minimap(&mut self, gpu: &mut Gpu, app: &mut App, whole: Subject) -> bool {
        // It shows everything, so it waits for a drag or the animation to end.
        if app.is_editing() && self.minimap.subject().is_some() {
            return true;
        }
        // A moving picture that needs meshes of its own has the frame to itself.
        if self.moving_since.is_some() && self.picture.stats().meshes_made > 0 {
            return false;
        }
        let camera = app.document.minimap_camera(app.navigator.scale);
        draw_overview(&mut self.minimap, gpu, app, Subject { camera, ..whole })
    }

    fn paint(&self, screen: &Screen, app: &App) {
        let camera = &app.navigator.camera;
        // Unless it is frozen, the picture holds the background itself.
        paint_ground(screen, app, camera, app.navigator.frozen.and(app.background()));
        self.picture.paint(&screen.painter, screen.rect, 1.0);
        if let Some(frozen) = &app.navigator.frozen {
            self.ghosts.paint(&screen.painter, screen.rect, GHOST_OPACITY);
            paint_frozen(screen, camera, frozen);
        }
        self.marks.paint(screen);
        self.inspection.iter().for_each(|inspection| inspection.outline(screen, app));
        paint_selection(screen, app);
    }

    /// Shows the whole scene with the cameras on it. A click or drag moves the view there.
    pub fn show_minimap(&self, ui: &mut Ui, app: &mut App) {
        let Some(Subject { camera, .. }) = self.minimap.subject() else { return };
        let size = egui::Vec2::from(camera.size.map(|side| side as f32)) / ui.pixels_per_point();
        let (rect, response) = ui.allocate_exact_size(size, Sense::drag());
        let screen = Screen::new(ui.painter(), rect);
        paint_ground(&screen, app, camera, app.background());
        self.minimap.paint(&screen.painter, screen.rect, 1.0);
        for (shown, color) in
            [(Some(app.navigator.camera), theme::ACCENT), (app.navigator.frozen, theme::ORANGE)]
        {
            let Some(shown) = shown else { continue };
            screen.scene_box(
                camera,
                shown.visible(),
                color.gamma_multiply(0.2),
                Stroke::new(1.5, color),
            );
            if shown.visible().aabb().size().max_side() * camera.zoom < 6.0 {
                screen.painter.circle_stroke(
                    screen.to_points(camera.to_pixels(shown.center)),
                    6.0,
                    Stroke::new(1.5, color),
                );
            }
        }
        let center = response
            .interact_pointer_pos()
            .map(|position| camera.to_scene(screen.to_pixels(rect.clamp(position))));
        if let Some(center) = center.filter(|&center| center != app.navigator.camera.center) {
            app.navigator.steer(|shown| shown.center = center);
            ui.ctx().request_repaint();
        }
    }
}

/// Brings a picture of everything up to date. Returns false if it needs another frame.
fn draw_overview(canvas: &mut Canvas, gpu: &mut Gpu, app: &mut App, subject: Subject) -> bool {
    if !canvas.holds(&subject) {
        // Thumbnails pay only for a picture that follows the camera.
        app.document.overview.thumbnails = subject.camera == app.navigator.camera;
        let (scene, view) = (&app.document.source.scene, &mut app.document.overview);
        let list = match view.latest(scene).filter(|list| *list.camera() == subject.camera) {
            Some(list) => list,
            None => scene.cull(&subject.camera, view),
        };
        let drawn = canvas.draw(gpu, subject, &list, MESHING_TIME / 2);
        app.report(drawn);
    }
    !canvas.is_draft()
}

/// The desk, an SVG's page as paper on it, and a background over both.
fn paint_ground(screen: &Screen, app: &App, camera: &Camera, background: Option<Color>) {
    screen.painter.rect_filled(screen.rect, 0.0, theme::DESK);
    if let Some(page) = app.document.source.page {
        screen.scene_box(camera, page, Color32::WHITE, Stroke::NONE);
    }
    if let Some(color) = background {
        screen.painter.rect_filled(screen.rect, 0.0, theme::color_of(color));
    }
}

fn paint_frozen(screen: &Screen, camera: &Camera, frozen: &Camera) {
    // A shade around the frame sets it off from a large survivor, such as a page.
    let inside = frozen.viewport();
    let shown = camera.visible().corners().map(|corner| frozen.to_pixels(corner));
    let (inner, outer) = (inside.corners(), Aabb::of_points(shown).merge(inside).corners());
    for (from, to) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        let side = [outer[from], outer[to], inner[to], inner[from]];
        screen.tile(side.map(|pixel| camera.to_pixels(frozen.to_scene(pixel))), SHADE);
    }
    screen.scene_box(
        camera,
        frozen.visible(),
        Color32::TRANSPARENT,
        Stroke::new(2.5, theme::ORANGE),
    );
    let corner = screen.to_points(camera.to_pixels(frozen.to_scene(Point::ZERO)));
    let text = screen.painter.layout_no_wrap(
        "Culling camera".into(),
        FontId::proportional(12.5),
        Color32::BLACK,
    );
    let tab =
        Align2::LEFT_BOTTOM.anchor_size(corner - vec2(1.25, 0.0), text.size() + vec2(16.0, 6.0));
    screen.painter.rect_filled(
        tab,
        egui::CornerRadius { nw: 5, ne: 5, sw: 0, se: 0 },
        theme::ORANGE,
    );
    screen.painter.galley(tab.min + vec2(8.0, 3.0), text, Color32::BLACK);
}

fn paint_selection(screen: &Screen, app: &App) {
    let (camera, tools) = (&app.navigator.camera, &app.tools);
    let (thin, bold) = (Stroke::new(1.0, theme::ACCENT), Stroke::new(1.5, theme::ACCENT));
    if (2..=MOST_BOXES).contains(&tools.selection.len()) {
        for boxes in tools.selection.boxes(&app.document.source.scene, camera.transform()) {
            screen.polygon(boxes.stroke.corners(), Color32::TRANSPARENT, thin);
        }
    }
    if let (Some(frame), Some(handle)) = (tools.selection.frame(), tools.handle(&app.navigator)) {
        screen.scene_box(camera, frame, Color32::TRANSPARENT, bold);
        let [foot, knob] = handle.map(|pixel| screen.to_points(pixel));
        screen.painter.line_segment([foot, knob], thin);
        screen.painter.circle(knob, HANDLE_RADIUS as f32, Color32::WHITE, bold);
    }
    if let Some(region) = tools.region(camera) {
        let tint = if region.len() == 4 { 0.12 } else { 0.0 };
        screen.polygon(
            region.into_iter().map(|point| camera.to_pixels(point)),
            theme::ACCENT.gamma_multiply(tint),
            bold,
        );
    }
}
