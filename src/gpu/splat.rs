//! Adds clusters up into pixels on the CPU: a million of them as quads would cost a GPU more.

use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use kurbo::Vec2;

use crate::Aabb;
use crate::cull::Cluster;

/// The side of a tile, which is also the width of the border that spares the loop its edge cases.
const SIDE: usize = 8;

/// Sums of ink, which are zero between calls, and which tiles of them have any.
#[derive(Debug, Default)]
pub(super) struct Splatter {
    ink: Vec<[f32; 4]>,
    is_inked: Vec<bool>,
    inked: Vec<usize>,
}

/// The first pixel that a span touches, and the share of the span in it and in the next two.
#[inline(always)]
fn shares(center: f32, size: f32) -> (usize, [f32; 3]) {
    // Never under a pixel, so that ink glides from one pixel to the next as the camera moves.
    let size = size.clamp(1.0, 2.0);
    let start = center - size / 2.0;
    let head = start.floor() + 1.0 - start;
    let middle = if size - head < 1.0 { size - head } else { 1.0 };
    let scale = size.recip();
    (start as i32 as usize, [head * scale, middle * scale, (size - head - middle) * scale])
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
        let [columns, rows] =
            [window.width(), window.height()].map(|side| (side as usize).div_ceil(SIDE) + 2);
        let (stride, corner) = (columns * SIDE, window.min - Vec2::splat(SIDE as f64));
        if self.is_inked.len() < columns * rows {
            // Fresh zeros cost nothing until they are touched.
            (self.ink, self.is_inked) =
                (vec![[0.0; 4]; stride * rows * SIDE], vec![false; columns * rows]);
        }
        let [left, top] = [corner.x - shift.x, corner.y - shift.y].map(|edge| edge as f32);
        dispatch!(Level::new(), simd => self.add(simd, clusters, [left, top], [columns, rows]));

        let mut count = 0;
        for tile in self.inked.drain(..) {
            self.is_inked[tile] = false;
            let (start, x, y) = (data.len(), tile % columns * SIDE, tile / columns * SIDE);
            data.extend(
                [corner.x + x as f64, corner.y + y as f64].map(|edge| (edge as f32).to_bits()),
            );
            for row in y..y + SIDE {
                data.extend(
                    self.ink[row * stride + x..][..SIDE]
                        .iter_mut()
                        .map(|pixel| levels(std::mem::take(pixel))),
                );
            }
            let is_shown =
                (1..columns - 1).contains(&(x / SIDE)) && (1..rows - 1).contains(&(y / SIDE));
            if is_shown && data[start + 2..].iter().any(|&pixel| pixel != 0) {
                count += 1;
            } else {
                data.truncate(start);
            }
        }
        count
    }

    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        clusters: &[Cluster],
        [left, top]: [f32; 2],
        [columns, rows]: [usize; 2],
    ) {
        let (stride, sums) = (columns * SIDE, &mut self.ink[..]);
        for cluster in clusters {
            let (x, across) = shares(cluster.center[0] - left, cluster.size[0]);
            let (y, down) = shares(cluster.center[1] - top, cluster.size[1]);
            if x >= stride - 2 || y >= rows * SIDE - 2 {
                continue;
            }
            let ink = f32x4::load_array(simd, cluster.ink);
            for (row, down) in down.into_iter().enumerate() {
                for (pixel, across) in sums[(y + row) * stride + x..][..3].iter_mut().zip(across) {
                    *pixel = (f32x4::load_array(simd, *pixel) + ink * down * across).to_array();
                }
            }
            for (x, y) in [(x, y), (x + 2, y), (x, y + 2), (x + 2, y + 2)] {
                let tile = y / SIDE * columns + x / SIDE;
                if !self.is_inked[tile] {
                    self.is_inked[tile] = true;
                    self.inked.push(tile);
                }
            }
        }
    }
}

/// A pixel's ink as four bytes. More than an opaque coat keeps its hue.
#[inline]
fn levels(ink: [f32; 4]) -> u32 {
    /// Adding this leaves a rounded whole number in the low bits, far quicker than a cast does.
    const ROUNDER: f32 = 12_582_912.0;
    let scale = 255.0 / if ink[3] > 1.0 { ink[3] } else { 1.0 };
    u32::from_le_bytes(ink.map(|level| (level * scale + ROUNDER).to_bits() as u8))
}
