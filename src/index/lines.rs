//! A growing array whose items are whole cache lines.
//!
//! A `Vec` of an aligned type is copied each time that it grows. This one holds plain words and
//! skips to the first line among them, so an allocator can grow it in place or move its pages.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::lanes::{LANES, LINE, bytes, growth};

#[derive(Debug)]
pub(super) struct Lines<T> {
    words: Vec<u32>,
    /// The words before the first item.
    start: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Lines<T> {
    const WORDS: usize = size_of::<T>() / size_of::<u32>();

    pub fn bytes(&self) -> usize {
        bytes(&self.words)
    }

    pub fn clear(&mut self) {
        self.words.truncate(self.start);
    }

    /// Sets the number of items. New ones are zero.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        self.reserve(len.saturating_sub(self.len()));
        self.words.resize(self.start + len * Self::WORDS, 0);
    }

    /// Reserves space for `more` items.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if self.words.capacity() - self.words.len() < more * Self::WORDS {
            self.grow(growth(self.len(), more));
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        let used = self.words.len() - self.start;
        self.words.reserve_exact(LANES - self.start + more * Self::WORDS);
        let start = self.words.as_ptr().align_offset(LINE) % LANES;
        if start != self.start {
            self.words.resize(LANES + used, 0);
            self.words.copy_within(self.start..self.start + used, start);
            self.words.truncate(start + used);
            self.start = start;
        }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.reserve(1);
        self.words.extend_from_slice(bytemuck::cast_slice(&[item]));
    }
}

impl<T> Default for Lines<T> {
    fn default() -> Self {
        Self { words: Vec::new(), start: 0, item: PhantomData }
    }
}

impl<T: Pod> Clone for Lines<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.extend(self.iter().copied());
        copy
    }
}

impl<T: Pod> Extend<T> for Lines<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let items = items.into_iter();
        self.reserve(items.size_hint().0);
        items.for_each(|item| self.push(item));
    }
}

// The bounds are written so that the compiler sees that no check can fail.
impl<T: Pod> Deref for Lines<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        let words = &self.words[self.start.min(self.words.len())..];
        bytemuck::cast_slice(&words[..words.len() / Self::WORDS * Self::WORDS])
    }
}

impl<T: Pod> DerefMut for Lines<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let start = self.start.min(self.words.len());
        let words = &mut self.words[start..];
        let whole = words.len() / Self::WORDS * Self::WORDS;
        bytemuck::cast_slice_mut(&mut words[..whole])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_values_and_start_a_line_as_it_grows() {
        let (mut lines, mut others) = (Lines::default(), Vec::new());
        for nth in 0..5000_u32 {
            lines.push([nth; LANES]);
            // So that it cannot always grow in place.
            others.push(vec![0_u8; nth as usize % 97]);
            assert!(lines.as_ptr().addr().is_multiple_of(LINE));
        }
        assert!(lines.clone().iter().copied().eq((0..5000).map(|nth| [nth; LANES])));
    }
}
