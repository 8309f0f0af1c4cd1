//! The last answer, and the windows that are known to share it.

use super::Found;
use crate::index::packed::Edges;

#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    /// The answer holds for windows between these.
    outer: Edges,
    inner: Edges,
    found: Found,
    has_keys: bool,
}

impl Standing {
    pub const NONE: Self = Self::between([Edges::NO_WINDOW; 2], Found::Listed(0), false);

    #[inline(always)]
    pub const fn between([outer, inner]: [Edges; 2], found: Found, has_keys: bool) -> Self {
        Self { outer, inner, found, has_keys }
    }

    #[inline(always)]
    pub fn answer(&self, window: Edges, wants_keys: bool) -> Option<Found> {
        (self.outer.contains(window) & window.contains(self.inner) && self.has_keys == wants_keys)
            .then_some(self.found)
    }
}
