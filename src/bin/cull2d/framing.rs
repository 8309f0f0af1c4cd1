//! The camera that the options ask for.

use anyhow::{Result, ensure};
use cull2d::Camera;
use cull2d::generate::holding_share;

use crate::args::Common;
use crate::source::Source;
use crate::values::{MAX_PIXELS, MAX_SIDE};

pub const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// The camera for a picture that will be drawn, which has limits.
pub fn drawn_camera(source: &Source, options: &Common) -> Result<Camera> {
    let [width, height] = size(source, options);
    ensure!(
        width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "a picture of {width}x{height} is over the limit of {MAX_SIDE} pixels a side or {MAX_PIXELS} in all; give a smaller --size"
    );
    camera(source, options)
}

pub fn camera(source: &Source, options: &Common) -> Result<Camera> {
    let size = size(source, options);
    let mut camera = Camera::fit(options.view.unwrap_or_else(|| source.extent()), size);
    if let (None, None, Some(page)) = (options.size, options.view, source.page) {
        // A page that is not a whole number of pixels keeps its scale, and gets part of one more.
        camera = if page.size().min_side() >= 1.0 { Camera::new(size) } else { camera };
    }
    camera.rotation = (options.rotate % 360.0).to_radians();
    ensure!(camera.is_valid(), "the view is too small or too large to show");
    Ok(options.visible.map_or(camera, |share| holding_share(&source.scene, camera, share)))
}

fn size(source: &Source, options: &Common) -> [u32; 2] {
    // Units such as millimetres leave a page a hair over its whole pixels.
    let of_page = source
        .page
        .map(|page| [page.width(), page.height()].map(|side| ((side - 1e-3).ceil() as u32).max(1)));
    options.size.or(of_page).unwrap_or(DEFAULT_SIZE)
}
