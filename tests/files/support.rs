use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use resvg::tiny_skia::Pixmap;

/// A folder in which the command is run.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// A program that runs here, with no display.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        // Mesa complains on standard error if it has no folder of this name.
        command
            .current_dir(&self.0)
            .env("XDG_RUNTIME_DIR", self.0.path())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_cull2d"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ended {
        self.command(arguments).output().unwrap().into()
    }

    /// The picture of a scene, which must draw with no message.
    #[track_caller]
    pub fn picture(&self, arguments: &[&str]) -> Pixmap {
        let ended = self.run(&[&["render", "-o", "out.png"], arguments].concat());
        assert_eq!(ended.error, "");
        ended.success();
        Pixmap::load_png(self.path("out.png")).unwrap()
    }
}

#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub output: String,
    pub error: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let error = text(output.stderr)
            .lines()
            .filter(|line| !line.contains("lavapipe is not a conformant"))
            .collect::<Vec<_>>()
            .join("\n");
        Self { status: output.status.code(), output: text(output.stdout), error }
    }
}

impl Ended {
    #[track_caller]
    pub fn success(&self) -> &str {
        assert_eq!(self.status, Some(0), "{self:?}");
        &self.output
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.success()).unwrap()
    }

    /// It must have ended with status 1 and one line that names the cause.
    #[track_caller]
    pub fn refusal(&self, cause: &str) {
        assert!(
            self.status == Some(1)
                && self.error.lines().count() == 1
                && self.error.contains(cause)
                && self.output.is_empty(),
            "{cause}: {self:?}"
        );
    }
}

pub fn svg(body: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="96" height="48">{body}</svg>"#)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn red_png() -> Vec<u8> {
    let mut picture = Pixmap::new(2, 2).unwrap();
    picture.fill(resvg::tiny_skia::Color::from_rgba8(255, 0, 0, 255));
    picture.encode_png().unwrap()
}

pub fn inked_pixels(picture: &Pixmap) -> usize {
    picture.pixels().iter().filter(|pixel| pixel.alpha() > 0).count()
}
