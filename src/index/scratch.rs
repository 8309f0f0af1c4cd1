//! Space that vectors are appended to.

use std::ops::{Deref, DerefMut};

use super::lanes::OVERHANG;

/// The bytes of a page of memory.
const MEMORY_PAGE: usize = 4096;

/// Words with arbitrary contents.
///
/// They start a page of memory. A store across two pages is several times slower, and a short
/// answer would otherwise make one for each block that is scanned, if it happened to lie there.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    words: Vec<u32>,
    start: usize,
}

impl Scratch {
    /// Makes room for `len` values and the vectors that overhang them.
    #[inline(always)]
    pub fn room(&mut self, len: usize) -> &mut [u32] {
        if self.words.len() - self.start < len + OVERHANG {
            self.replace(len + OVERHANG);
        }
        self
    }

    #[cold]
    fn replace(&mut self, len: usize) {
        const SPARE: usize = MEMORY_PAGE / size_of::<u32>();
        // Zeroed memory is not resident until it is written.
        self.words = vec![0; len + len / 2 + SPARE];
        self.start = self.words.as_ptr().align_offset(MEMORY_PAGE) % SPARE;
    }

    /// The first values, if `K` is `u32`, which the compiler knows.
    #[inline(always)]
    pub fn first_as<K: 'static>(&self, len: usize) -> Option<&[K]> {
        let words: &Vec<K> = (&self.words as &dyn std::any::Any).downcast_ref()?;
        Some(&words[self.start..self.start + len])
    }
}

impl Deref for Scratch {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        &self.words[self.start..]
    }
}

impl DerefMut for Scratch {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.words[self.start..]
    }
}
