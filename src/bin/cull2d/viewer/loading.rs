//! Opens a scene on a thread of its own.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use cull2d::{Aabb, Camera, CullMode, Scene, View};

use super::navigator::fitting;
use crate::args::Common;
use crate::framing;
use crate::output::printable;
use crate::source::Source;

/// The most that the minimap takes up, in points.
const MINIMAP: [f64; 2] = [176.0, 124.0];

/// A scene, and the views that belong to it.
#[derive(Debug)]
pub struct Document {
    /// Tells it from the documents before it.
    pub serial: u64,
    /// The file's name without its folder, fit to be shown.
    pub name: String,
    pub source: Source,
    /// Measured at the load, as that visits every node.
    pub bytes: u64,
    pub view: View,
    /// For the minimap and the ghosts, which show everything.
    pub overview: View,
}

impl Document {
    pub fn empty() -> Self {
        Self::new(Source {
            name: String::new(),
            scene: Scene::new(),
            page: None,
            ids: Default::default(),
            warnings: Vec::new(),
            load_time: Duration::ZERO,
        })
    }

    fn new(source: Source) -> Self {
        let mut view = View::with_mode(CullMode::Detail);
        view.thumbnails = true;
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            name: short_name(Path::new(&source.name)),
            bytes: source.scene.bytes() as u64,
            source,
            view,
            overview: View::with_mode(CullMode::Detail),
        }
    }

    /// `scale` is the pixels to a point.
    pub fn minimap_camera(&self, scale: f64) -> Camera {
        let (extent, [width, height]) = (self.extent(), MINIMAP);
        let aspect = extent.width() / extent.height();
        let aspect = if aspect.is_nan() { 1.0 } else { aspect.clamp(0.6, 2.5) };
        let size = [width.min(height * aspect), height.min(width / aspect)];
        fitting(extent, &Camera::new(size.map(|side| ((side * scale) as u32).max(1))))
    }

    /// The page and all content.
    pub fn extent(&self) -> Aabb {
        let all = self.source.extent().merge(self.source.scene.bounds());
        if all.is_finite() { all } else { self.source.extent() }
    }
}

fn short_name(path: &Path) -> String {
    printable(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
}

enum Report {
    Step(f32, &'static str),
    Done(Box<Result<(Document, Camera)>>),
}

pub struct Loading {
    pub name: String,
    pub started: Instant,
    /// The share of the steps that is done, and the one at hand.
    pub progress: (f32, &'static str),
    reports: Receiver<Report>,
}

impl Loading {
    /// `options.size` is that of the picture, and `scale` its pixels to a point.
    pub fn start(path: PathBuf, options: Common, scale: f64) -> Self {
        let (sender, reports) = mpsc::channel();
        let name = short_name(&path);
        let first = if name.starts_with("gen:") { "Generating" } else { "Reading" };
        // If no thread can be had, the channel closes, which `poll` reports. If another scene is
        // asked for meanwhile, no one listens, and this one is dropped.
        let _ = std::thread::Builder::new().name("loader".into()).spawn(move || {
            let loaded = load(&path, &options, scale, |share, step| {
                drop(sender.send(Report::Step(share, step)))
            });
            drop(sender.send(Report::Done(Box::new(loaded))));
        });
        Self { name, started: Instant::now(), progress: (0.1, first), reports }
    }

    /// The document and its first camera, once they are ready.
    pub fn poll(&mut self) -> Option<Result<(Document, Camera)>> {
        loop {
            match self.reports.try_recv() {
                Ok(Report::Step(share, step)) => self.progress = (share, step),
                Ok(Report::Done(loaded)) => return Some(*loaded),
                Err(TryRecvError::Empty) => return None,
                Err(TryRecvError::Disconnected) => {
                    return Some(Err(anyhow!("{}: loading failed", self.name)));
                }
            }
        }
    }
}

fn load(
    path: &Path,
    options: &Common,
    scale: f64,
    report: impl Fn(f32, &'static str),
) -> Result<(Document, Camera)> {
    let mut document = Document::new(Source::load_and_warn(path, options)?);
    report(0.6, "Framing");
    let mut camera = framing::camera(&document.source, options)?;
    if options.view.is_none() && options.visible.is_none() {
        camera = fitting(document.source.extent(), &camera);
    }
    // A view sums up the leaves that it merges when it first meets them. That is done here, so
    // that no frame has to.
    report(0.75, "Summing up");
    let whole = Camera::fit(document.extent(), [64, 64]);
    let minimap = document.minimap_camera(scale);
    let Document { source, view, overview, .. } = &mut document;
    for camera in [whole, camera] {
        source.scene.cull(&camera, view);
    }
    source.scene.cull(&whole, overview);
    source.scene.cull(&minimap, overview);
    Ok((document, camera))
}
