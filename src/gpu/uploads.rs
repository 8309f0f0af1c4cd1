//! Which images and painted tiles are already textures.

use kurbo::Affine;

use super::textures::{TextureId, Textures};
use crate::scene::Painter;
use crate::style::Image;
use crate::{HashMap, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Key {
    Image(u64, [u32; 2]),
    /// A leaf, its version, the bits of its transform to the tile, and the tile's size.
    Tile(NodeId, u32, [u64; 6], [u32; 2]),
}

#[derive(Debug, Default)]
pub(super) struct Uploads(HashMap<Key, TextureId>);

impl Uploads {
    pub fn forget_dropped(&mut self, textures: &Textures) {
        self.0.retain(|_, id| textures.contains(*id));
    }

    fn get(
        &mut self,
        key: Key,
        textures: &mut Textures,
        make: impl FnOnce(&mut Textures) -> TextureId,
    ) -> TextureId {
        match self.0.get(&key) {
            Some(&id) if textures.touch(id) => id,
            _ => *self.0.entry(key).insert_entry(make(textures)).get(),
        }
    }

    /// The image with its mip levels, less those that are too large for the device.
    pub fn image(&mut self, image: &Image, textures: &mut Textures) -> TextureId {
        let mut size = [image.data.width, image.data.height];
        self.get(Key::Image(image.data.data.id(), size), textures, |textures| {
            let mut levels = vec![image.premultiplied_pixels().collect::<Vec<_>>()];
            let mut level_size = size;
            while level_size != [1, 1] {
                let (pixels, half) = halve(&levels[levels.len() - 1], level_size);
                if level_size.iter().any(|&side| side > textures.max_side) {
                    levels.clear();
                    size = half;
                }
                levels.push(pixels);
                level_size = half;
            }
            textures.upload(size, &levels)
        })
    }

    /// A tile of a painter's leaf, and whether it had to be painted.
    pub fn tile(
        &mut self,
        leaf: (NodeId, u32),
        painter: &dyn Painter,
        to_tile: Affine,
        size: [u32; 2],
        textures: &mut Textures,
    ) -> (TextureId, bool) {
        let mut is_new = false;
        let id = self.get(
            Key::Tile(leaf.0, leaf.1, to_tile.as_coeffs().map(f64::to_bits), size),
            textures,
            |textures| {
                let mut pixels = vec![[0; 4]; size[0] as usize * size[1] as usize];
                painter.paint(to_tile, size, pixels.as_flattened_mut());
                is_new = true;
                textures.upload(size, &[pixels])
            },
        );
        (id, is_new)
    }
}

/// The next mip level. With an odd side, its last pixels are means of three.
fn halve(pixels: &[[u8; 4]], size: [u32; 2]) -> (Vec<[u8; 4]>, [u32; 2]) {
    let half = size.map(|side| (side / 2).max(1));
    let ([width, height], [columns, rows]) =
        (size.map(|side| side as usize), half.map(|side| side as usize));
    // Four 16-bit sums in one word.
    let spread = |pixel: &[u8; 4]| bytemuck::cast::<[u16; 4], u64>(pixel.map(u16::from));
    let mean = |sums: u64, count: u16| {
        bytemuck::cast::<u64, [u16; 4]>(sums).map(|sum| ((sum + count / 2) / count) as u8)
    };
    let span = |at: usize, count: usize, length: usize| {
        2 * at..if at + 1 == count { length } else { 2 * at + 2 }
    };
    let mut halved = Vec::with_capacity(columns * rows);
    for y in 0..rows {
        let band = &pixels[span(y, rows, height).start * width..span(y, rows, height).end * width];
        // All but the last column and row are means of four.
        let (upper, lower) = band.split_at(width);
        let squares = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
        let regular = if lower.len() == width { columns - 1 } else { 0 };
        halved.extend(
            squares
                .take(regular)
                .map(|([a, b], [c, d])| mean([a, b, c, d].into_iter().map(spread).sum(), 4)),
        );
        halved.extend((regular..columns).map(|x| {
            let block = band.chunks_exact(width).flat_map(|row| &row[span(x, columns, width)]);
            mean(
                block.map(spread).sum(),
                (span(x, columns, width).len() * band.len() / width) as u16,
            )
        }));
    }
    (halved, half)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_pixel_of_a_mip_level_is_the_mean_of_those_that_fall_to_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (width, height) in (1..8).flat_map(|width| (1..8).map(move |height| (width, height))) {
            let pixels: Vec<_> = (0..width * height).map(|_| rng.u32(..).to_le_bytes()).collect();
            let (halved, [columns, rows]) = super::halve(&pixels, [width, height]);
            let target = |at: u32| {
                (at / width / 2).min(rows - 1) * columns + (at % width / 2).min(columns - 1)
            };
            let mean = |to: u32| {
                let sources = || (0..).zip(&pixels).filter(|(at, _)| target(*at) == to);
                [0, 1, 2, 3].map(|channel| {
                    let sum: f64 = sources().map(|(_, pixel)| f64::from(pixel[channel])).sum();
                    (sum / sources().count() as f64).round() as u8
                })
            };
            assert_eq!(halved, (0..columns * rows).map(mean).collect::<Vec<_>>());
        }
    }
}
