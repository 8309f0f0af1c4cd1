//! Whether two renderers drew the same thing.

use super::SIZE;

/// The side of the blocks that are compared, which even out each renderer's antialiasing.
const BLOCK: usize = 8;
/// Pictures agree up to this [difference](Picture::difference).
pub const MOST_DIFFERENCE: f64 = 0.15;

/// How far below white each channel of each block is.
pub struct Picture(Vec<u32>);

impl Picture {
    pub fn new(pixels: &[[u8; 4]]) -> Self {
        let [width, height] = SIZE.map(|side| side as usize);
        assert_eq!(pixels.len(), width * height);
        let mut ink = vec![0; width / BLOCK * height / BLOCK * 3];
        for (at, pixel) in pixels.iter().enumerate() {
            let block = at / width / BLOCK * (width / BLOCK) + at % width / BLOCK;
            for (sum, level) in ink[block * 3..][..3].iter_mut().zip(pixel) {
                *sum += u32::from(255 - level);
            }
        }
        Self(ink)
    }

    /// The ink that differs, as a share of the ink in either: 1 for a blank picture against any
    /// other. One level in each pixel is added to the whole, for pictures with next to no ink.
    pub fn difference(&self, other: &Self) -> f64 {
        let sum = |of: fn(u32, u32) -> u32| -> f64 {
            self.0.iter().zip(&other.0).map(|(&a, &b)| f64::from(of(a, b))).sum()
        };
        sum(u32::abs_diff) / sum(|a, b| a.max(b) + (BLOCK * BLOCK) as u32)
    }
}
