//! What floats over the picture: the toolbar, the minimap, messages and the list of keys.

use egui::{Align2, Area, Context, Grid, Id, Order, ProgressBar, Rect, RichText, Ui, vec2};

use super::app::App;
use super::commands::{Command, HELP};
use super::stage::Stage;
use super::theme;
use super::tools::Tool;
use crate::bench::grouped;

/// The gap between a card and the picture's edge.
const INSET: f32 = 12.0;
/// A narrower picture has no room for the minimap beside the toolbar.
const ROOM_FOR_BOTH: f32 = 880.0;

pub fn show(
    context: &Context,
    area: Rect,
    app: &mut App,
    stage: &Stage,
    commands: &mut Vec<Command>,
) {
    let card = |name: &str, place: Align2, margin: i8, content: &mut dyn FnMut(&mut Ui)| {
        Area::new(Id::unique(name))
            .order(if name == "help" { Order::Foreground } else { Order::Middle })
            .interactable(name != "inspection")
            .fade_in(false)
            .constrain(false)
            .pivot(place)
            .fixed_pos(place.pos_in_rect(&area.shrink(INSET)))
            .show(context, |ui| theme::card(margin).show(ui, content));
    };
    card("toolbar", Align2::CENTER_BOTTOM, 5, &mut |ui| toolbar(ui, app, commands));
    if app.shows_minimap && !app.document.extent().is_empty() {
        let place =
            if area.width() < ROOM_FOR_BOTH { Align2::RIGHT_TOP } else { Align2::RIGHT_BOTTOM };
        card("minimap", place, 4, &mut |ui| stage.show_minimap(ui, app));
    }
    if let Some(inspection) = &stage.inspection {
        card("inspection", Align2::LEFT_TOP, 10, &mut |ui| inspection.show(ui));
    }
    if let Some(loading) = &app.loading {
        card("loading", Align2::CENTER_CENTER, 16, &mut |ui| {
            let (share, step) = loading.progress;
            ui.set_width(280.0);
            ui.label(RichText::new(&loading.name).size(15.0).color(theme::BRIGHT));
            ui.add(ProgressBar::new(share).desired_height(6.0));
            ui.colored_label(
                theme::FAINT,
                format!("{step}, {:.1} s", loading.started.elapsed().as_secs_f64()),
            );
        });
    } else if context.input(|input| !input.raw.hovered_files.is_empty()) {
        card("drop", Align2::CENTER_CENTER, 16, &mut |ui| drop(ui.heading("Drop to open")));
    }
    if let Some(notice) = &app.notice {
        card("notice", Align2::CENTER_TOP, 10, &mut |ui| {
            ui.set_width((area.width() - 4.0 * INSET).clamp(80.0, 420.0));
            ui.colored_label(theme::AMBER, notice.chars().take(600).collect::<String>());
            commands.extend(ui.button("Dismiss").clicked().then_some(Command::Cancel));
        });
    }
    if app.shows_help {
        card("help", Align2::CENTER_CENTER, 20, &mut help);
    }
}

fn toolbar(ui: &mut Ui, app: &App, commands: &mut Vec<Command>) {
    let (navigator, selected) = (&app.navigator, app.tools.selection.len());
    let tool = |name, hint, tool| (name, hint, Command::Use(tool), app.tools.tool == tool);
    let zoom = percent(navigator.camera.zoom / navigator.scale);
    let selection = format!("{} selected", grouped(selected as u64));
    let mut framing = vec![
        ("Fit", "Fit all (1)", Command::FitAll, false),
        (&zoom, "Zoom to 100% (0)", Command::ActualSize, false),
    ];
    if selected > 0 {
        framing.push((&selection, "Fit the selection (2)", Command::FitSelection, false));
    }
    let groups = [
        vec![
            tool("Pan", "Drag to pan, click to select (H)", Tool::Pan),
            tool("Marquee", "Drag a box to select (V)", Tool::Marquee),
            tool("Lasso", "Draw round leaves to select (L)", Tool::Lasso),
        ],
        framing,
        vec![
            (
                "Freeze",
                "Hold the culling camera and pull back (F)",
                Command::Freeze,
                navigator.frozen.is_some(),
            ),
            ("Tour", "Fly through the scene (T)", Command::Tour, navigator.is_touring()),
            ("?", "List the keys", Command::Help, app.shows_help),
        ],
    ];
    ui.horizontal(|ui| {
        for (at, group) in groups.into_iter().enumerate() {
            if at > 0 {
                ui.add_space(8.0);
            }
            for (name, hint, command, is_on) in group {
                let color = if command == Command::Freeze { theme::ORANGE } else { theme::ACCENT };
                let button = theme::switch(name, is_on, color).min_size(vec2(0.0, 26.0));
                commands.extend(ui.add(button).on_hover_text(hint).clicked().then_some(command));
            }
        }
    });
}

fn percent(zoom: f64) -> String {
    match zoom * 100.0 {
        percent @ 10.0..1e6 => format!("{percent:.0}%"),
        percent @ 0.01..10.0 => format!("{percent:.2}%"),
        percent => format!("{percent:.1e}%"),
    }
}

fn help(ui: &mut Ui) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 28.0;
        for (title, keys) in HELP {
            Grid::new(title).spacing([14.0, 5.0]).show(ui, |ui| {
                ui.label(theme::heading(title));
                ui.end_row();
                for &(key, effect) in keys {
                    ui.label(RichText::new(key).monospace().color(theme::CYAN));
                    ui.label(effect);
                    ui.end_row();
                }
            });
        }
    });
}
