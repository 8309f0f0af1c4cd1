//! Adds clusters up into pixels on the CPU: a million of them as quads would cost a GPU more.

use kurbo::Vec2;

use crate::Aabb;
use crate::cull::Cluster;

const SIDE: usize = 8;
const NO_TILE: u32 = u32::MAX;

/// Tiles of 8 by 8 pixels, made where ink falls.
#[derive(Debug, Default)]
pub(super) struct Splatter {
    /// For each tile of the window, its position among those made.
    made_at: Vec<u32>,
    made: Vec<usize>,
    ink: Vec<[[f32; 4]; SIDE * SIDE]>,
}

/// The first pixel that a span touches, and the share of the span in it and in the next two.
#[inline]
fn shares(center: f32, size: f32) -> (i32, [f32; 3]) {
    // Never under a pixel, so that ink glides from one pixel to the next as the camera moves.
    let size = size.clamp(1.0, 2.0);
    let start = center - size / 2.0;
    // A cast is a floor for what is not negative, and far quicker without SSE4.
    let first = (start + 4.0) as i32 - 4;
    let head = (first + 1) as f32 - start;
    let middle = (size - head).min(1.0);
    (first, [head / size, middle / size, (size - head - middle) / size])
}

impl Splatter {
    /// Appends the tiles to `data` as stand_ins.wgsl reads them, and returns how many there are.
    /// `shift` moves the clusters' pixels to those of `window`, which has whole-number edges.
    pub fn splat(
        &mut self,
        clusters: &[Cluster],
        shift: Vec2,
        window: Aabb,
        data: &mut Vec<u32>,
    ) -> u32 {
        let (width, height) = (window.width() as usize, window.height() as usize);
        let columns = width.div_ceil(SIDE);
        self.made_at.resize(self.made_at.len().max(columns * height.div_ceil(SIDE)), NO_TILE);
        let corner = [window.min.x - shift.x, window.min.y - shift.y].map(|edge| edge as f32);
        for cluster in clusters {
            let (left, across) = shares(cluster.center[0] - corner[0], cluster.size[0]);
            let (top, down) = shares(cluster.center[1] - corner[1], cluster.size[1]);
            let taps = |shares: [f32; 3]| if shares[2] > 0.0 { 3 } else { 2 };
            for (y, down) in
                (top..).zip(&down[..taps(down)]).filter(|(y, _)| (*y as usize) < height)
            {
                for (x, across) in
                    (left..).zip(&across[..taps(across)]).filter(|(x, _)| (*x as usize) < width)
                {
                    let (x, y) = (x as usize, y as usize);
                    let at = &mut self.made_at[y / SIDE * columns + x / SIDE];
                    if *at == NO_TILE {
                        *at = self.made.len() as u32;
                        self.made.push(y / SIDE * columns + x / SIDE);
                        self.ink.push([[0.0; 4]; SIDE * SIDE]);
                    }
                    let pixel = &mut self.ink[*at as usize][y % SIDE * SIDE + x % SIDE];
                    *pixel = std::array::from_fn(|channel| {
                        pixel[channel] + cluster.ink[channel] * (across * down)
                    });
                }
            }
        }

        let count = self.made.len() as u32;
        for (tile, ink) in self.made.drain(..).zip(self.ink.drain(..)) {
            self.made_at[tile] = NO_TILE;
            let corner = window.min
                + Vec2::new((tile % columns * SIDE) as f64, (tile / columns * SIDE) as f64);
            data.extend([corner.x, corner.y].map(|edge| (edge as f32).to_bits()));
            data.extend(ink.iter().map(|pixel| {
                let scale = 255.0 / pixel[3].max(1.0);
                u32::from_le_bytes(pixel.map(|level| (level * scale + 0.5) as u8))
            }));
        }
        count
    }
}
