//! Drives the real window under an X server of its own, and reads the screen.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use cull2d::Aabb;
use cull2d::kurbo::{Point, Vec2};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(120);
const PICTURE: Aabb = Aabb::new(0.0, 0.0, 640.0, 480.0);
const PANEL: Aabb = Aabb::new(640.0, 0.0, 940.0, 480.0);

type Rgb = [u8; 3];
const RED: Rgb = [255, 0, 0];
const GREEN: Rgb = [0, 255, 0];
const BLUE: Rgb = [0, 0, 255];
/// What the viewer lights the mode `none`, and the frozen camera, with.
const NO_CULLING: Rgb = [0xf8, 0x55, 0x5f];
const FROZEN: Rgb = [0xff, 0x8a, 0x3d];

/// The blue square lies beyond the first view.
const SQUARES: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="480">
  <rect x="200" y="200" width="40" height="40" fill="#f00"/>
  <rect x="300" y="200" width="40" height="40" fill="#0f0"/>
  <rect x="700" y="200" width="100" height="100" fill="#00f"/>
</svg>"##;

/// A child that ends with the test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Asks until there is an answer.
fn wait_for<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match ask() {
            Some(answer) => return answer,
            None => assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}"),
        }
        std::thread::sleep(Duration::from_millis(30));
    }
}

struct Desktop {
    _server: Process,
    display: String,
    folder: TempDir,
}

impl Desktop {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb")
            .args(
                "-displayfd 1 -screen 0 960x540x24 -nocursor -noreset -nolisten tcp -fbdir"
                    .split(' '),
            )
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map(Process)
            .expect("Xvfb is needed (on Debian: xvfb)");
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        std::fs::write(folder.path().join("squares.svg"), SQUARES).unwrap();
        Self { _server: server, display: format!(":{}", number.trim()), folder }
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(self.folder.path());
        command.env("DISPLAY", &self.display).env("XDG_RUNTIME_DIR", self.folder.path());
        command.env("WINIT_X11_SCALE_FACTOR", "1").env_remove("WAYLAND_DISPLAY");
        command
    }

    fn viewer(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_cull2d"), &format!("view --size=640x480 {arguments}"))
    }

    /// Opens the squares, a pixel to a unit, with the keyboard's focus and without the minimap.
    fn open_squares(&self) -> Process {
        let viewer = Process(self.viewer("squares.svg --view=0,0,640,480").spawn().unwrap());
        self.see(RED, Aabb::from_xywh(200.0, 200.0, 40.0, 40.0));
        self.on_window("windowfocus --sync %1");
        self.xdotool("key m");
        wait_for("the minimap to go", || {
            self.screen().find(BLUE, PICTURE).is_empty().then_some(())
        });
        viewer
    }

    fn xdotool(&self, arguments: &str) {
        let status = self.command("xdotool", arguments).status();
        assert!(status.expect("xdotool is needed").success(), "xdotool {arguments}");
    }

    fn on_window(&self, arguments: &str) {
        self.xdotool(&format!("search --sync --name cull2d {arguments}"));
    }

    fn drag(&self, from: impl Into<Point>, to: impl Into<Point>) {
        let [from, to] =
            [from.into(), to.into()].map(|at| format!("mousemove {:.0} {:.0}", at.x, at.y));
        self.xdotool(&format!("{from} mousedown 1 {to} mouseup 1"));
    }

    fn screen(&self) -> Screenshot {
        Screenshot(std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap())
    }

    /// Waits until a colour fills a box, give or take the outlines that may lie over its edge.
    fn see(&self, color: Rgb, area: Aabb) {
        wait_for(&format!("{color:?} at {area:?}"), || {
            // The minimap shows the colours too.
            let found = self.screen().find(color, Aabb::new(0.0, 150.0, 640.0, 480.0));
            (area.expand(2.0).contains(found) && found.contains(area.expand(-3.0))).then_some(())
        });
    }

    /// Waits until the viewer has used no CPU time for half a second.
    fn rest(&self, viewer: &Process) -> Screenshot {
        let ticks = || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", viewer.0.id())).unwrap();
            stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum::<u64>()
        };
        wait_for("the viewer to be idle", || {
            let before = ticks();
            std::thread::sleep(Duration::from_millis(500));
            (ticks() == before).then(|| self.screen())
        })
    }

    fn quit(&self, mut viewer: Process) -> ExitStatus {
        self.xdotool("key ctrl+q");
        wait_for("the viewer to end", || viewer.0.try_wait().unwrap())
    }
}

/// The X server's frame buffer: an XWD file with four bytes a pixel.
struct Screenshot(Vec<u8>);

impl Screenshot {
    fn pixels(&self, area: Aabb) -> impl Iterator<Item = (Point, Rgb)> {
        let field = |at: usize| u32::from_be_bytes(self.0.as_chunks().0[at]) as usize;
        let (start, stride) = (field(0) + field(19) * 12, field(12));
        let [left, top, right, bottom] = <[f64; 4]>::from(area).map(|edge| edge as usize);
        (top..bottom).flat_map(move |y| (left..right).map(move |x| (x, y))).map(move |(x, y)| {
            let at = start + y * stride + x * 4;
            (
                Point::new(x as f64 + 0.5, y as f64 + 0.5),
                [2, 1, 0].map(|channel| self.0[at + channel]),
            )
        })
    }

    /// The box around the pixels of a colour.
    fn find(&self, color: Rgb, area: Aabb) -> Aabb {
        Aabb::of_points(self.pixels(area).filter(|pixel| pixel.1 == color).map(|pixel| pixel.0))
            .expand(0.5)
    }
}

#[test]
fn the_window_pans_zooms_selects_drags_and_toggles_culling() {
    let desktop = Desktop::start();
    let viewer = desktop.open_squares();

    desktop.drag((400.0, 100.0), (430.0, 150.0));
    desktop.see(RED, Aabb::from_xywh(230.0, 250.0, 40.0, 40.0));

    desktop.xdotool("mousemove 230 250 click 4");
    wait_for("the zoom", || (desktop.screen().find(RED, PICTURE).width() > 44.0).then_some(()));
    let zoomed = desktop.rest(&viewer);
    let [red, green] = [RED, GREEN].map(|color| zoomed.find(color, PICTURE));
    assert!(red.min.distance((230.0, 250.0).into()) < 3.0, "the cursor's corner moved: {red:?}");

    desktop.xdotool("key v");
    desktop.drag(red.min - Vec2::new(20.0, 20.0), red.center());
    let shift = Vec2::new(-80.0, 70.0);
    desktop.drag(red.center(), red.center() + shift);
    desktop.see(RED, red.translate(shift));
    desktop.see(GREEN, green);

    let culled = desktop.rest(&viewer);
    assert!(culled.find(NO_CULLING, PANEL).is_empty());
    desktop.xdotool("key c");
    wait_for("culling to be off", || {
        (desktop.screen().find(NO_CULLING, PANEL).area() > 0.0).then_some(())
    });
    assert!(
        desktop.rest(&viewer).pixels(PICTURE).eq(culled.pixels(PICTURE)),
        "culling cost a pixel"
    );

    desktop.xdotool("key Delete");
    wait_for("the square to go", || desktop.screen().find(RED, PICTURE).is_empty().then_some(()));
    assert_eq!(desktop.quit(viewer).code(), Some(0));
}

#[test]
fn freezing_shows_what_was_culled_as_a_ghost_until_the_camera_reaches_it() {
    let desktop = Desktop::start();
    let viewer = desktop.open_squares();
    let blue =
        || desktop.rest(&viewer).pixels(Aabb::from_xywh(505.0, 245.0, 1.0, 1.0)).next().unwrap().1;

    desktop.xdotool("key f");
    desktop.see(RED, Aabb::from_xywh(269.6, 223.2, 16.8, 16.8));
    assert!(desktop.screen().find(FROZEN, PICTURE).contains(Aabb::new(187.0, 141.0, 453.0, 339.0)));
    let ghost = blue();
    assert!(ghost[2] > ghost[0] + 20 && ghost[2] < 128, "{ghost:?}");

    desktop.drag((400.0, 300.0), (480.0, 300.0));
    desktop.see(BLUE, Aabb::from_xywh(479.6, 223.2, 42.0, 42.0));
    assert_eq!(desktop.quit(viewer).code(), Some(0));
}

#[test]
fn the_window_survives_resizing_and_being_hidden() {
    let desktop = Desktop::start();
    let viewer = desktop.open_squares();
    desktop.on_window("windowsize --sync %1 1 1");
    desktop.rest(&viewer);
    desktop.on_window("windowsize --sync %1 840 440");
    let red = Aabb::from_xywh(150.0, 180.0, 40.0, 40.0);
    desktop.see(RED, red);

    desktop.on_window("windowunmap --sync %1");
    assert!(desktop.rest(&viewer).find(RED, PICTURE).is_empty());
    desktop.on_window("windowmap --sync %1 windowfocus --sync %1");
    desktop.see(RED, red);
    assert_eq!(desktop.quit(viewer).code(), Some(0));
}

#[test]
fn a_missing_file_ends_the_viewer_with_its_name_and_status_1() {
    let desktop = Desktop::start();
    let output = desktop.viewer("missing.svg").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("cull2d: missing.svg: "),
        "{output:?}"
    );
}

#[test]
fn the_timed_tour_prints_its_table_and_ends() {
    let desktop = Desktop::start();
    let output = desktop.viewer("gen:scatter:200 --time-tour=4").output().unwrap();
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && table.contains("4 frames") && table.contains("cpu_ms"),
        "{output:?}"
    );
}
