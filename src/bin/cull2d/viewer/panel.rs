//! The side panel: the cull's counts and costs, and the switches.

use cull2d::cull::Stats;
use cull2d::generate::{Kind, Recipe};
use egui::{
    Align, Align2, Color32, FontId, Frame, Label, Layout, Margin, Panel, Rect, RichText,
    ScrollArea, Sense, Ui, vec2,
};
use indicatif::HumanBytes;

use super::app::App;
use super::commands::Command;
use super::overlays::{MOST_BOXES, Overlay};
use super::stage::Stage;
use super::{plot, theme};
use crate::bench::{grouped, rounded};
use crate::values::MODES;

pub const WIDTH: f32 = 300.0;
const COUNTS: [(&str, u32); 4] =
    [("1k", 1000), ("10k", 10_000), ("100k", 100_000), ("1M", 1_000_000)];
const SHARES: [(&str, f64); 4] = [("0.1%", 0.001), ("1%", 0.01), ("10%", 0.1), ("100%", 1.0)];

pub fn show(ui: &mut Ui, app: &mut App, stage: &Stage, commands: &mut Vec<Command>) {
    let frame = Frame::new().fill(theme::PANEL).inner_margin(Margin::symmetric(16, 12));
    Panel::right("panel").resizable(false).exact_size(WIDTH).frame(frame).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            culling(ui, app, &stage.counts, commands);
            frame_costs(ui, app, stage);
            overlays(ui, app, stage, commands);
            animation(ui, app);
            scenes(ui, app, commands);
        });
    });
}

fn section(ui: &mut Ui, title: &str, note: &str) {
    ui.add_space(9.0);
    ui.horizontal(|ui| {
        ui.label(theme::heading(title));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(note).small().color(theme::FAINT)).truncate())
        });
    });
}

/// A row of equal buttons, each with its colour while it is on. Returns the one that was clicked.
fn choice<T: Copy>(
    ui: &mut Ui,
    options: &[(&str, T)],
    lit: impl Fn(T) -> Option<Color32>,
) -> Option<T> {
    let count = options.len() as f32;
    let size = vec2(((ui.available_width() + 4.0) / count - 4.0).floor(), 23.0);
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().button_padding.x = 0.0;
        options.iter().fold(None, |clicked, &(name, value)| {
            let button = theme::switch(name, lit(value).is_some(), lit(value).unwrap_or_default());
            ui.add_sized(size, button).clicked().then_some(value).or(clicked)
        })
    });
    row.inner
}

/// A name on the left and a figure on the right. Returns the row's box.
fn figure(ui: &mut Ui, name: &str, value: &str) -> Rect {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 14.0), Sense::hover());
    ui.painter().text(
        rect.left_center(),
        Align2::LEFT_CENTER,
        name,
        FontId::proportional(13.0),
        theme::TEXT,
    );
    ui.painter().text(
        rect.right_center(),
        Align2::RIGHT_CENTER,
        value,
        FontId::monospace(11.5),
        theme::BRIGHT,
    );
    rect
}

fn culling(ui: &mut Ui, app: &App, counts: &Stats, commands: &mut Vec<Command>) {
    ui.add(Label::new(RichText::new(&app.document.name).color(theme::FAINT)).truncate());
    let mut headline = egui::text::LayoutJob::default();
    for (text, size, color) in [
        (grouped(counts.drawn), 26.0, theme::mode_color(app.mode)),
        (format!("  of {} drawn", grouped(counts.leaves)), 13.0, theme::TEXT),
    ] {
        headline.append(
            &text,
            0.0,
            egui::TextFormat {
                valign: Align::Center,
                ..egui::TextFormat::simple(FontId::proportional(size), color)
            },
        );
    }
    ui.label(headline);
    let chosen = choice(ui, &MODES, |mode| (mode == app.mode).then(|| theme::mode_color(mode)));
    commands.extend(chosen.map(Command::Cull));

    section(ui, "Removed by", "log scale");
    for (name, count, color) in [
        ("Viewport", counts.viewport, theme::ACCENT),
        ("Oriented box", counts.oriented, theme::CYAN),
        ("Clip", counts.clip, theme::VIOLET),
        ("Occlusion", counts.occlusion, theme::ORANGE),
        ("Detail", counts.detail, theme::PINK),
    ] {
        let row = figure(ui, name, &grouped(count));
        let track = Rect::from_min_size(row.left_center() + vec2(88.0, -2.5), vec2(100.0, 5.0));
        let share = (count as f32).ln_1p() / (counts.leaves.max(1) as f32).ln_1p();
        ui.painter().rect_filled(track, 2.5, theme::RAISED);
        if count > 0 {
            ui.painter().rect_filled(
                track.with_max_x(track.left() + track.width() * share),
                2.5,
                color,
            );
        }
    }
}

fn frame_costs(ui: &mut Ui, app: &App, stage: &Stage) {
    let latest = app
        .history
        .0
        .back()
        .map(|last| format!("{} ms, of which CPU {}", rounded(last.whole), rounded(last.cpu)));
    section(ui, "Frame", &latest.unwrap_or_default());
    plot::show(ui, &app.history);
    let stats = stage.frame_stats();
    figure(ui, "Triangles", &grouped(stats.triangles));
    figure(ui, "Draw calls", &grouped(stats.draw_calls as u64));
    figure(ui, "Meshes", &HumanBytes(stats.mesh_bytes).to_string());
    figure(ui, "Textures", &HumanBytes(stats.image_bytes + stats.layer_bytes).to_string());
    figure(ui, "Scene", &HumanBytes(app.document.bytes).to_string());
}

fn overlays(ui: &mut Ui, app: &App, stage: &Stage, commands: &mut Vec<Command>) {
    let note = if stage.marks.is_partial {
        format!("the first {}", grouped(MOST_BOXES as u64))
    } else {
        "keys 3 to 9".into()
    };
    section(ui, "Overlays", &note);
    for row in Overlay::ALL.map(|overlay| (overlay.name(), overlay)).chunks(4) {
        let chosen = choice(ui, row, |overlay| app.overlays.has(overlay).then(|| overlay.color()));
        commands.extend(chosen.map(Command::Show));
    }
}

fn animation(ui: &mut Ui, app: &mut App) {
    let moving = app
        .animation
        .as_ref()
        .map(|animation| format!("{} leaves moving", grouped(animation.len() as u64)));
    section(ui, "Animate", moving.as_deref().unwrap_or("a share of the leaves"));
    let options = [&[("off", None)], &SHARES.map(|(name, share)| (name, Some(share)))[..]].concat();
    let current = app.animation.as_ref().map(|_| app.animated_share);
    if let Some(share) = choice(ui, &options, |share| (share == current).then_some(theme::ACCENT)) {
        app.animated_share = share.unwrap_or(app.animated_share);
        app.animate(share.is_some());
        ui.ctx().request_repaint();
    }
}

fn scenes(ui: &mut Ui, app: &App, commands: &mut Vec<Command>) {
    section(ui, "Generate", "or drop an SVG file");
    let name = app.loading.as_ref().map_or(&app.document.name, |loading| &loading.name);
    let current = name.parse::<Recipe>().ok();
    let base = current.unwrap_or(Recipe::new(Kind::Canvas, 100_000));
    let kinds = Kind::ALL.map(|kind| (kind.name(), Recipe { kind, ..base }));
    for row in [kinds, COUNTS.map(|(name, count)| (name, Recipe { count, ..base }))] {
        let chosen = choice(ui, &row, |recipe| (Some(recipe) == current).then_some(theme::ACCENT));
        commands.extend(chosen.map(Command::Generate));
    }
    ui.add_space(6.0);
    ui.label(RichText::new(&app.adapter).size(10.5).color(theme::FAINT));
}
