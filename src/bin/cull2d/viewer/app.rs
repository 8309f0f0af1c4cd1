//! The viewer's state, and the commands that change it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use cull2d::kurbo::Vec2;
use cull2d::peniko::Color;
use cull2d::{Aabb, Camera, CullMode};

use super::animation::Animation;
use super::commands::Command;
use super::flight::Tour;
use super::loading::{Document, Loading};
use super::navigator::{Navigator, fitting};
use super::overlays::Overlays;
use super::timing::{History, Sample, TimedTour};
use super::tools::{Action, Tools};
use crate::args::{BUILT_IN_SCENE, Common, ViewArgs};
use crate::output;
use crate::values::mode_name;

/// A few artboards of the built-in scene.
const FIRST_VIEW: Aabb = Aabb::new(-260.0, -240.0, 3400.0, 1820.0);
/// How many points an arrow key moves the selection, and the camera.
const NUDGE: f64 = 4.0;
const STRIDE: f64 = 48.0;

pub struct App {
    pub document: Document,
    pub loading: Option<Loading>,
    pub navigator: Navigator,
    pub tools: Tools,
    pub mode: CullMode,
    pub overlays: Overlays,
    pub animation: Option<Animation>,
    pub animated_share: f64,
    pub history: History,
    pub adapter: String,
    /// An error or a warning, shown until it is dismissed.
    pub notice: Option<String>,
    pub shows_panel: bool,
    pub shows_minimap: bool,
    pub shows_help: bool,
    /// Set to close the window.
    pub outcome: Option<Result<()>>,
    options: Common,
    /// The command line's scene, until the picture's size is known.
    first_scene: Option<PathBuf>,
    /// The mode that switching culling on returns to.
    culling_mode: CullMode,
    timed_tour: Option<TimedTour>,
}

impl App {
    pub fn new(args: &ViewArgs, adapter: String) -> Self {
        let mut options = args.common.clone();
        if args.scene.is_none() && options.visible.is_none() {
            options.view.get_or_insert(FIRST_VIEW);
        }
        Self {
            document: Document::empty(),
            loading: None,
            navigator: Navigator::new(Camera::new([1, 1]), 1.0),
            tools: Tools::default(),
            mode: args.cull,
            overlays: Overlays::default(),
            animation: None,
            animated_share: 0.01,
            history: History::default(),
            adapter,
            notice: None,
            shows_panel: true,
            shows_minimap: true,
            shows_help: false,
            outcome: None,
            options,
            first_scene: Some(args.scene.clone().unwrap_or_else(|| BUILT_IN_SCENE.into())),
            culling_mode: if args.cull == CullMode::None { CullMode::Detail } else { args.cull },
            timed_tour: args.time_tour.map(|frames| TimedTour { frames, samples: Vec::new() }),
        }
    }

    pub fn background(&self) -> Option<Color> {
        self.options.background
    }

    fn has_scene(&self) -> bool {
        !self.document.name.is_empty()
    }

    /// Whether the scene is changing from frame to frame.
    pub fn is_editing(&self) -> bool {
        self.animation.is_some()
            || matches!(self.tools.action(), Some(Action::MoveSelection | Action::TurnSelection))
    }

    /// Starts to load a scene. The current one stays until that is ready.
    pub fn open(&mut self, path: PathBuf) {
        let options = Common { size: Some(self.navigator.camera.size), ..self.options.clone() };
        self.loading = Some(Loading::start(path, options, self.navigator.scale));
        // The command line's framing and tiling were meant for its own scene.
        let Common { background, allow_links, .. } = std::mem::take(&mut self.options);
        self.options = Common { background, allow_links, ..Common::default() };
    }

    /// Lets time pass: for the load, the camera and the animation.
    pub fn advance(&mut self, seconds: f64) {
        let seconds = self
            .timed_tour
            .as_ref()
            .map_or(seconds, |timed| Tour::SECONDS / f64::from(timed.frames));
        self.navigator.advance(seconds);
        if let Some(animation) = &mut self.animation {
            let moved = animation.advance(&mut self.document.source.scene, seconds);
            self.report(moved);
        }
        if let Some(path) = self.first_scene.take() {
            self.open(path);
        }
        if let Some(loaded) = self.loading.as_mut().and_then(Loading::poll) {
            self.loading = None;
            match loaded {
                Ok((document, camera)) => self.adopt(document, camera),
                Err(error) if self.has_scene() => self.report(Err(error)),
                Err(error) => self.outcome = Some(Err(error)),
            }
        }
    }

    fn adopt(&mut self, document: Document, camera: Camera) {
        self.notice = match &document.source.warnings[..] {
            [] => None,
            [only] => Some(output::printable(only)),
            [first, rest @ ..] => {
                Some(format!("{} (and {} more)", output::printable(first), rest.len()))
            }
        };
        let old = std::mem::replace(&mut self.document, document);
        // Freeing a million nodes would stall a frame. With no thread to be had, it happens here.
        drop(std::thread::Builder::new().spawn(move || drop(old)));
        self.navigator.frozen = None;
        self.navigator.steer(|shown| *shown = camera);
        (self.animation, self.history) = (None, History::default());
        let tool = std::mem::take(&mut self.tools).tool;
        self.tools.tool = tool;
        if self.timed_tour.is_some() {
            self.run(Command::Tour);
        }
    }

    /// Shows the error, if there is one.
    pub fn report(&mut self, result: Result<(), impl Into<anyhow::Error>>) {
        if let Err(error) = result {
            self.notice = Some(output::printable(&format!("{:#}", error.into())));
        }
    }

    pub fn record_frame(&mut self, cpu: Duration, whole: Duration) {
        let [cpu, whole] = [cpu, whole].map(|time| time.as_secs_f64() * 1e3);
        let sample = Sample { mode: self.mode, cpu, whole };
        if !self.has_scene() {
            return;
        }
        self.history.push(sample);
        if let Some(timed) = self.timed_tour.as_mut().filter(|_| self.navigator.is_touring()) {
            timed.samples.push(sample);
            if timed.is_done() {
                let (name, [width, height]) = (&self.document.name, self.navigator.camera.size);
                self.outcome = Some(output::print(format_args!(
                    "Tour of {name} at {width}x{height} under {}, on {}: {}",
                    mode_name(self.mode),
                    self.adapter,
                    timed.table()
                )));
            }
        }
    }

    /// Starts or stops the animation, or starts it anew with another share.
    pub fn animate(&mut self, is_on: bool) {
        let scene = &mut self.document.source.scene;
        let stopped = self.animation.take().map_or(Ok(()), |animation| animation.stop(scene));
        self.animation = is_on.then(|| Animation::new(scene, self.animated_share));
        self.report(stopped);
    }

    pub fn run(&mut self, command: Command) {
        let done = self.try_run(command);
        self.report(done);
    }

    fn try_run(&mut self, command: Command) -> Result<(), cull2d::Error> {
        let Self { navigator, tools, document, .. } = self;
        let (extent, scale) = (document.source.extent(), navigator.scale);
        let scene = &mut document.source.scene;
        match command {
            Command::Use(tool) => tools.tool = tool,
            Command::FitAll => navigator.glide(|camera| fitting(document.extent(), &camera)),
            Command::FitSelection => {
                let area = tools.selection.frame().map_or(Aabb::EMPTY, |frame| frame.aabb());
                navigator.glide(|camera| fitting(area, &camera));
            }
            Command::ActualSize => navigator.glide(|camera| Camera { zoom: scale, ..camera }),
            Command::Zoom(factor) => {
                navigator.glide(|camera| Camera { zoom: camera.zoom * factor, ..camera })
            }
            Command::TurnView(degrees) => navigator.glide(|camera| Camera {
                rotation: camera.rotation + degrees.to_radians(),
                ..camera
            }),
            Command::Upright => navigator.glide(|camera| Camera { rotation: 0.0, ..camera }),
            Command::Step(x, y) if tools.selection.len() > 0 => {
                tools.nudge(scene, &navigator.camera, Vec2::new(x, y) * NUDGE * scale)?
            }
            Command::Step(x, y) => navigator.shift_culling(Vec2::new(x, y) * STRIDE * scale),
            Command::TurnSelection(degrees) => {
                tools.selection.rotate(scene, degrees.to_radians())?
            }
            Command::Raise => tools.selection.raise(scene)?,
            Command::Lower => tools.selection.lower(scene)?,
            Command::Delete => tools.selection.delete(scene)?,
            Command::Cancel if self.shows_help || self.notice.is_some() => {
                (self.shows_help, self.notice) = (false, None)
            }
            Command::Cancel if navigator.is_touring() => navigator.steer(|_| {}),
            Command::Cancel => tools.cancel(),
            Command::Cull(CullMode::None) => self.mode = CullMode::None,
            Command::Cull(mode) => (self.mode, self.culling_mode) = (mode, mode),
            Command::ToggleCulling if self.mode == CullMode::None => self.mode = self.culling_mode,
            Command::ToggleCulling => self.mode = CullMode::None,
            Command::Freeze => navigator.toggle_freeze(),
            Command::Tour => navigator.toggle_tour(extent, scene.leaf_count()),
            Command::Animate => self.animate(self.animation.is_none()),
            Command::Show(overlay) => self.overlays.toggle(overlay),
            Command::Minimap => self.shows_minimap ^= true,
            Command::Panel => self.shows_panel ^= true,
            Command::Help => self.shows_help ^= true,
            Command::Generate(recipe) => self.open(recipe.to_string().into()),
            Command::Quit => self.outcome = Some(Ok(())),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use cull2d::generate::{Kind, Recipe};

    use super::*;
    use crate::args::Cli;

    fn settle(app: &mut App) {
        app.advance(0.0);
        while app.loading.is_some() {
            std::thread::sleep(Duration::from_millis(1));
            app.advance(0.0);
        }
    }

    fn started(arguments: &[&str]) -> App {
        let mut app =
            App::new(&Cli::parse_from([&["cull2d"], arguments].concat()).view, String::new());
        app.navigator.resize([800, 600], 1.0);
        settle(&mut app);
        app
    }

    #[test]
    fn a_bad_file_shows_its_error_and_keeps_the_scene() {
        let mut app = started(&["gen:scatter:50"]);
        let camera = app.navigator.camera;
        app.open("no such\u{1b} file.svg".into());
        settle(&mut app);
        assert!(
            app.notice.as_ref().unwrap().starts_with("no such\\u{1b} file.svg: "),
            "{:?}",
            app.notice
        );
        assert_eq!((app.document.source.scene.leaf_count(), app.navigator.camera), (50, camera));
        assert!(app.outcome.is_none());
    }

    #[test]
    fn a_bad_first_scene_ends_the_program() {
        assert!(matches!(started(&["gen:nothing:5"]).outcome, Some(Err(_))));
    }

    #[test]
    fn the_command_lines_tiling_is_for_its_own_scene() {
        let mut app = started(&["gen:scatter:50", "--tile=2x2"]);
        assert_eq!(app.document.source.scene.leaf_count(), 200);
        app.run(Command::Generate(Recipe::new(Kind::Map, 70)));
        settle(&mut app);
        assert_eq!(app.document.source.scene.leaf_count(), 70);
    }

    #[test]
    fn switching_culling_on_returns_to_the_chosen_mode() {
        let mut app = started(&["gen:scatter:5", "--cull=exact"]);
        let modes = [(); 2].map(|()| {
            app.run(Command::ToggleCulling);
            app.mode
        });
        assert_eq!(modes, [CullMode::None, CullMode::Exact]);
    }
}
