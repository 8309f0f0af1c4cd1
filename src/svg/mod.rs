//! Imports SVG files, through usvg.
//!
//! Text becomes outlines. What the scene has no form for, such as patterns and lighting, becomes a
//! [`Custom`](crate::Custom) leaf that resvg [paints](crate::scene::Painter) when it is in view.
//!
//! ```
//! use cull2d::{Camera, View, svg::Loader};
//!
//! let text = r#"<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90">
//!     <circle id="in" r="9"/> <circle id="out" cx="200" r="9"/> </svg>"#;
//! let document = Loader::new().read(text.as_bytes())?;
//! let (camera, mut view) = (Camera::fit(document.page, [90, 90]), View::new());
//! let list = document.scene.cull(&camera, &mut view);
//! assert_eq!(list.leaves().map(|leaf| &document.ids[leaf.key()]).collect::<Vec<_>>(), ["in"]);
//! # Ok::<(), cull2d::svg::SvgError>(())
//! ```

mod colors;
mod fallback;
mod filters;
mod fonts;
mod groups;
mod images;
mod links;
mod shapes;
mod survey;
mod text;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use resvg::usvg;

use crate::{Aabb, Scene};

/// The most bytes of a file, before and after it is unpacked.
pub const MAX_BYTES: u64 = 512 << 20;
/// The most elements, after `use` is expanded. This is usvg's limit.
pub const MAX_ELEMENTS: u32 = 1_000_000;
/// The most nodes, after markers, masks and SVG images are expanded too.
pub const MAX_NODES: u32 = 4_000_000;
/// The deepest nesting of elements.
pub const MAX_DEPTH: u32 = usvg::DEFAULT_MAX_DEPTH;
/// The most pixels in all of a file's images together.
pub const MAX_IMAGE_PIXELS: u64 = 1 << 28;
/// The key of the first group. Leaves count from 0, in the order that they are painted.
pub const FIRST_GROUP_KEY: u32 = 1 << 31;

/// usvg recurses, and needs about this much at its deepest.
const PARSER_STACK: usize = 256 << 20;

/// An imported file. Its units are the page's CSS pixels.
#[derive(Debug)]
#[non_exhaustive]
pub struct Document {
    /// The content. The page does not clip it.
    pub scene: Scene<u32>,
    /// The page.
    pub page: Aabb,
    /// The `id` of each key that has one. A leaf with none of its own has that of the text, or the
    /// group of one, that it is in.
    pub ids: HashMap<u32, String>,
    /// Each link, image or element that is not shown, and why. These quote the file's own text.
    pub warnings: Vec<String>,
}

/// Why a file could not be imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SvgError {
    /// It could not be read.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// It has no bytes, or only white space.
    #[error("the file is empty")]
    Empty,
    /// It is another kind of file, which the text names.
    #[error("this is {0}, not an SVG")]
    NotSvg(String),
    /// Its gzip data is damaged.
    #[error("the compressed data is damaged or cut off: {0}")]
    Gzip(std::io::Error),
    /// It is not well-formed XML.
    #[error("bad XML on line {line}: {cause}")]
    Xml {
        /// From 1.
        line: u32,
        /// What is wrong there.
        cause: String,
    },
    /// It is past a limit, which the text states.
    #[error("{0}")]
    Limit(String),
    /// It is XML, but not a picture.
    #[error("{0}")]
    Invalid(String),
}

impl From<crate::Error> for SvgError {
    fn from(error: crate::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// The fonts that [`Loader`] uses, for a host that parses by itself and then
/// [converts](Loader::convert). With usvg's defaults, text whose font is missing is dropped.
pub fn fonts() -> &'static dyn usvg::FontResolver {
    &*fonts::SYSTEM
}

/// Reads `.svg` and `.svgz` files, in any encoding that they declare. It never uses the network.
#[derive(Debug, Default)]
pub struct Loader {
    link_folder: Option<PathBuf>,
    scene: Option<Scene<u32>>,
}

impl Loader {
    /// A loader that follows links only into a file's own folder and below.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also follows links into this folder and below. Links in a stream are taken relative to it.
    pub fn allow_links_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { link_folder: Some(folder.into()), ..self }
    }

    /// Fills this scene, such as a [fork](Scene::fork), instead of a new one.
    pub fn into_scene(self, scene: Scene<u32>) -> Self {
        Self { scene: Some(scene), ..self }
    }

    /// Imports a file.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Document, SvgError> {
        let path = std::path::absolute(path)?;
        self.load(&text::read_file(File::open(&path)?)?, path.parent())
    }

    /// Imports a stream, which has no folder of its own to link into.
    pub fn read(self, stream: impl Read) -> Result<Document, SvgError> {
        self.load(&text::read_to_limit(stream)?, None)
    }

    /// Imports a tree that usvg has already parsed.
    pub fn convert(self, tree: usvg::Tree) -> Result<Document, SvgError> {
        groups::convert(tree, self.scene.unwrap_or_default())
    }

    fn load(self, bytes: &[u8], folder: Option<&Path>) -> Result<Document, SvgError> {
        let work = || {
            let links = links::Links::new(folder, self.link_folder.as_deref());
            let tree = links.parse(bytes, true)?;
            let warnings = links.finish()?;
            let mut document = self.convert(tree)?;
            document.warnings.splice(..0, warnings);
            Ok(document)
        };
        std::thread::scope(|scope| {
            let parser =
                std::thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, work)?;
            parser.join().unwrap_or_else(|_| {
                Err(SvgError::Invalid("the SVG parser failed on this file".into()))
            })
        })
    }
}
