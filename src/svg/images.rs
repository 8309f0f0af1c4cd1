//! Raster images.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::Arc;

use image::{ImageFormat, ImageReader, ImageResult};
use kurbo::Affine;
use peniko::{ImageAlphaType, ImageData, ImageQuality};

use super::usvg::{self, ImageRendering};
use crate::{Aabb, Paint, Shape};

pub(super) fn reader(data: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut reader = ImageReader::with_format(Cursor::new(data), format);
    // Our own limit on pixels is checked first, and is higher than the crate's.
    reader.no_limits();
    reader
}

/// Decoded images, by where their bytes are: one that is used many times is one texture.
#[derive(Debug, Default)]
pub(super) struct Images(HashMap<usize, ImageData>);

impl Images {
    /// The image as a painted rectangle.
    pub fn shape(
        &mut self,
        node: &usvg::Image,
        bytes: &Arc<Vec<u8>>,
        transform: Affine,
    ) -> ImageResult<Shape> {
        let data = match self.0.entry(Arc::as_ptr(bytes).addr()) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(new) => {
                let pixels = reader(bytes, image::guess_format(bytes)?).decode()?.into_rgba8();
                let (width, height) = pixels.dimensions();
                new.insert(ImageData {
                    data: pixels.into_raw().into(),
                    format: peniko::ImageFormat::Rgba8,
                    alpha_type: ImageAlphaType::Alpha,
                    width,
                    height,
                })
            }
        };
        let quality = match node.rendering_mode() {
            ImageRendering::OptimizeQuality | ImageRendering::HighQuality => ImageQuality::High,
            ImageRendering::Smooth => ImageQuality::Medium,
            ImageRendering::OptimizeSpeed
            | ImageRendering::CrispEdges
            | ImageRendering::Pixelated => ImageQuality::Low,
        };
        let rect = Aabb::new(0.0, 0.0, data.width.into(), data.height.into());
        Ok(Shape::new(rect)
            .fill(Paint::image(data.clone(), quality, Affine::IDENTITY))
            .transform(transform))
    }
}
