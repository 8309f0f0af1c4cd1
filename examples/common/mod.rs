//! What the examples that draw have in common.

use std::{fs::File, io::BufWriter};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Writes opaque pixels as a PNG in the current folder.
pub fn save(name: &str, [width, height]: [u32; 2], pixels: &[[u8; 4]]) -> Result {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(name)?), width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!("wrote {name}");
    Ok(())
}
