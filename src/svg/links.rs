//! Parses with usvg, and decides what a file's links and embedded images may bring in.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use image::ImageFormat;

use super::usvg::{self, ImageKind};
use super::{
    MAX_BYTES, MAX_DEPTH, MAX_ELEMENTS, MAX_IMAGE_PIXELS, SvgError, colors, fonts, survey, text,
};

/// Images that are themselves SVG may hold further ones to this depth.
const DEEPEST_IMAGE: u32 = 16;

#[derive(Debug)]
pub(super) struct Links {
    /// What relative links start from.
    base: Option<PathBuf>,
    /// With symbolic links resolved.
    allowed: Vec<PathBuf>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    warnings: BTreeSet<String>,
    /// An image that is used many times is read, counted and parsed once.
    linked: HashMap<PathBuf, Arc<Vec<u8>>>,
    images: HashMap<Arc<Vec<u8>>, Option<ImageKind>>,
    pixels: u64,
    bytes: u64,
    depth: u32,
    limit_passed: Option<SvgError>,
}

impl Links {
    pub fn new(own_folder: Option<&Path>, other: Option<&Path>) -> Self {
        let allowed = own_folder
            .into_iter()
            .chain(other)
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        Self { base: own_folder.or(other).map(Path::to_owned), allowed, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The warnings, unless an image passed a limit.
    pub fn finish(self) -> Result<BTreeSet<String>, SvgError> {
        let state = std::mem::take(&mut *self.state());
        state.limit_passed.map_or(Ok(state.warnings), Err)
    }

    /// As SVG requires, a file that is itself an image follows no links.
    pub fn parse(&self, bytes: &[u8], follows_links: bool) -> Result<usvg::Tree, SvgError> {
        let bytes = text::unpack(bytes)?;
        self.count(0, bytes.len() as u64)?;
        let decoded = text::decode(&bytes);
        let xml = text::parse(&decoded, &bytes)?;
        let recolored = colors::rewritten(&xml);
        let xml = recolored.as_ref().map_or(Ok(xml), |recolored| text::parse(recolored, &bytes))?;
        survey::check_growth(&xml)?;
        self.state().warnings.extend(survey::omissions(&xml));

        let image_href = usvg::ImageHrefResolver {
            resolve_data: Box::new(|_, data, _, _| {
                self.note("an embedded image", self.image(data))?
            }),
            resolve_string: Box::new(|href, _, _| {
                let data = if follows_links {
                    self.follow(href)
                } else {
                    Err(SvgError::Invalid("an SVG image may not link to other files".into()))
                };
                self.note(&format!("the link \"{href}\""), data.and_then(|data| self.image(data)))?
            }),
        };
        let resolvers = usvg::Resolvers { image_href, font: &*fonts::SYSTEM };
        usvg::Tree::from_xmltree(&xml, &usvg::Options::default(), &resolvers).map_err(|error| match error {
            usvg::Error::ElementsLimitReached | usvg::Error::ParsingFailed(usvg::roxmltree::Error::NodesLimitReached) => SvgError::Limit(format!(
                "with each <use> expanded, the file is over the limit of {MAX_ELEMENTS} elements or of {MAX_DEPTH} levels of nesting"
            )),
            usvg::Error::InvalidSize => SvgError::Invalid("the width or height of <svg> is zero, negative or too large".into()),
            usvg::Error::ParsingFailed(usvg::roxmltree::Error::NoRootNode) => SvgError::Invalid("<svg> is not in the namespace http://www.w3.org/2000/svg".into()),
            other => SvgError::Invalid(other.to_string()),
        })
    }

    /// A limit stops the import; any other trouble with an image is a warning.
    fn note<T>(&self, what: &str, result: Result<T, SvgError>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(error @ SvgError::Limit(_)) => _ = self.state().limit_passed.get_or_insert(error),
            Err(error) => _ = self.state().warnings.insert(format!("{what} is not shown: {error}")),
        }
        None
    }

    fn count(&self, pixels: u64, bytes: u64) -> Result<(), SvgError> {
        let mut state = self.state();
        (state.pixels, state.bytes) = (state.pixels.saturating_add(pixels), state.bytes + bytes);
        match () {
            () if state.pixels > MAX_IMAGE_PIXELS => Err(SvgError::Limit(format!(
                "the images are over the limit of {MAX_IMAGE_PIXELS} pixels in all"
            ))),
            () if state.bytes > 2 * MAX_BYTES => Err(SvgError::Limit(format!(
                "the file and its images are over the limit of {} MiB in all",
                MAX_BYTES >> 19
            ))),
            () => Ok(()),
        }
    }

    fn follow(&self, href: &str) -> Result<Arc<Vec<u8>>, SvgError> {
        let refused = |why: &str| SvgError::Invalid(why.into());
        let local = href.strip_prefix("file://").unwrap_or(href);
        if local.contains("://") || local.starts_with("//") || local.starts_with(r"\\") {
            return Err(refused("links to the network are never followed"));
        }
        let base =
            self.base.as_ref().ok_or_else(|| refused("a stream has no folder to link into"))?;
        // A link is a URL, but many programs write a plain file name.
        let as_url = base.join(&*percent_encoding::percent_decode_str(local).decode_utf8_lossy());
        let path = as_url.canonicalize().or_else(|_| base.join(local).canonicalize())?;
        if !self.allowed.iter().any(|folder| path.starts_with(folder)) {
            return Err(refused("it is outside the folder that links may be read from"));
        } else if !path.is_file() {
            return Err(refused("it is not a file"));
        } else if let Some(data) = self.state().linked.get(&path) {
            return Ok(data.clone());
        }
        self.count(0, path.metadata()?.len())?;
        let data = Arc::new(text::read_file(File::open(&path)?)?);
        self.state().linked.insert(path, data.clone());
        Ok(data)
    }

    /// `None` for one that has been refused before.
    fn image(&self, data: Arc<Vec<u8>>) -> Result<Option<ImageKind>, SvgError> {
        if let Some(known) = self.state().images.get(&data) {
            return Ok(known.clone());
        }
        self.count(0, 0)?;
        self.state().images.insert(data.clone(), None);
        let kind = match image::guess_format(&data) {
            Ok(format) => {
                let kind = match format {
                    ImageFormat::Png => ImageKind::PNG,
                    ImageFormat::Jpeg => ImageKind::JPEG,
                    ImageFormat::Gif => ImageKind::GIF,
                    ImageFormat::WebP => ImageKind::WEBP,
                    other => {
                        return Err(SvgError::Invalid(format!(
                            "{other:?} images are not read; PNG, JPEG, GIF, WebP and SVG are"
                        )));
                    }
                };
                let (width, height) = super::images::reader(&data, format)
                    .into_dimensions()
                    .map_err(|error| SvgError::Invalid(error.to_string()))?;
                self.count(u64::from(width) * u64::from(height), 0)?;
                kind(data.clone())
            }
            Err(_) if self.state().depth == DEEPEST_IMAGE => {
                return Err(SvgError::Limit(format!(
                    "SVG images are nested over {DEEPEST_IMAGE} deep"
                )));
            }
            Err(_) => {
                self.state().depth += 1;
                let tree = self.parse(&data, false);
                self.state().depth -= 1;
                ImageKind::SVG(tree?)
            }
        };
        self.state().images.insert(data, Some(kind.clone()));
        Ok(Some(kind))
    }
}
