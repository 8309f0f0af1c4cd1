//! The window's life: its events, and when a frame is drawn.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use egui::ViewportId;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Window, WindowId};

use super::app::App;
use super::display::{Acquired, Display};
use super::stage::Stage;
use super::{hud, panel, theme};
use crate::args::ViewArgs;
use crate::framing::DEFAULT_SIZE;

/// How soon a surface that gave no texture is asked again.
const RETRY: Duration = Duration::from_millis(50);

pub struct Handler<'a> {
    args: &'a ViewArgs,
    open: Option<Open>,
    outcome: Result<()>,
}

struct Open {
    app: App,
    stage: Stage,
    display: Display,
    egui: egui_winit::State,
    window: Arc<Window>,
    title: String,
}

impl<'a> Handler<'a> {
    pub fn new(args: &'a ViewArgs) -> Self {
        Self { args, open: None, outcome: Ok(()) }
    }

    pub fn finish(self) -> Result<()> {
        self.outcome
    }

    fn end(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = outcome;
        events.exit();
    }
}

impl ApplicationHandler for Handler<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.open.is_none() {
            match Open::new(events, self.args) {
                Ok(open) => self.open = Some(open),
                Err(error) => self.end(events, Err(error)),
            }
        }
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some(open)) = (cause, &self.open) {
            events.set_control_flow(ControlFlow::Wait);
            open.window.request_redraw();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => match (open.frame(), open.app.outcome.take()) {
                (Err(error), _) => self.end(events, Err(error)),
                (_, Some(outcome)) => self.end(events, outcome),
                (Ok(Duration::ZERO), None) => open.window.request_redraw(),
                (Ok(delay), None) => events.set_control_flow(
                    Instant::now()
                        .checked_add(delay)
                        .map_or(ControlFlow::Wait, ControlFlow::WaitUntil),
                ),
            },
            event => {
                if open.egui.on_window_event(&open.window, &event).repaint {
                    open.window.request_redraw();
                }
            }
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go while the connection to the display is still there.
        self.open = None;
    }
}

impl Open {
    fn new(events: &ActiveEventLoop, args: &ViewArgs) -> Result<Self> {
        let monitor = events.primary_monitor().or_else(|| events.available_monitors().next());
        let scale = monitor.as_ref().map_or(1.0, |monitor| monitor.scale_factor());
        let scaled = |points: f64| (points * scale).round() as u32;
        let [width, height] =
            args.common.size.unwrap_or(DEFAULT_SIZE.map(|side| scaled(side.into())));
        let room =
            monitor.map(|monitor| monitor.size()).filter(|room| room.width > 0 && room.height > 0);
        let room = room.unwrap_or(PhysicalSize::new(8192, 8192));
        let size = PhysicalSize::new(
            width.saturating_add(scaled(panel::WIDTH.into())).min(room.width),
            height.min(room.height),
        );
        let attributes = Window::default_attributes().with_title("cull2d").with_inner_size(size);
        let window = Arc::new(events.create_window(attributes).context("cannot open a window")?);

        let mut display = Display::new(events, window.clone())?;
        let context = egui::Context::default();
        theme::apply(&context);
        let egui = egui_winit::State::new(
            context,
            ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            Some(display.gpu.longest_side() as usize),
        );
        window.request_redraw();
        let (app, stage) = (App::new(args, display.adapter_name()), Stage::new(&mut display.gpu));
        Ok(Self { app, stage, display, egui, window, title: String::new() })
    }

    /// Draws a frame, and returns how long the next one can wait if no event comes.
    fn frame(&mut self) -> Result<Duration> {
        let Self { app, stage, display, egui, window, title } = self;
        let target = match display.acquire()? {
            Acquired::Texture(target) => target,
            Acquired::Later => return Ok(RETRY),
            Acquired::Hidden => return Ok(Duration::MAX),
        };
        let start = Instant::now();
        let context = egui.egui_ctx().clone();
        let mut redrawn = false;
        let mut output = context.run_ui(egui.take_egui_input(window), |ui| {
            let mut area = ui.max_rect();
            area.max.x =
                (area.max.x - if app.shows_panel { panel::WIDTH } else { 0.0 }).max(area.min.x);
            redrawn |= stage.show(ui, area, app, &mut display.gpu);
            let mut commands = Vec::new();
            hud::show(ui.ctx(), area, app, stage, &mut commands);
            if app.shows_panel {
                panel::show(ui, app, stage, &mut commands);
            }
            for command in commands {
                app.run(command);
                ui.ctx().request_repaint();
            }
        });
        egui.handle_platform_output(window, output.platform_output);
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        display.encode(&target, &primitives, &output.textures_delta, output.pixels_per_point);
        let cpu = start.elapsed();
        display.submit_and_wait(&mut output.textures_delta)?;
        if redrawn {
            app.record_frame(cpu, start.elapsed());
        }
        display.present(target);

        if *title != app.document.name {
            title.clone_from(&app.document.name);
            window.set_title(&format!("{title} - cull2d"));
        }
        let root = output.viewport_output.get(&ViewportId::ROOT);
        Ok(root.map_or(Duration::MAX, |root| root.repaint_delay))
    }
}
