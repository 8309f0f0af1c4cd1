use crate::{Aabb, Error};

/// The zooms at which an item shows: from `min` up to, but without, `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ZoomRange {
    /// The least zoom that shows the item.
    pub min: f32,
    /// The least zoom that hides it again.
    pub max: f32,
}

impl ZoomRange {
    /// Every zoom.
    pub const ALL: Self = Self { min: f32::NEG_INFINITY, max: f32::INFINITY };
    /// No zoom. Merging starts from it.
    pub const NONE: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY };

    /// Whether `min <= zoom < max`.
    #[inline]
    pub fn contains(self, zoom: f64) -> bool {
        f64::from(self.min) <= zoom && zoom < f64::from(self.max)
    }

    /// The least range that holds the ends of both.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

impl Default for ZoomRange {
    fn default() -> Self {
        Self::ALL
    }
}

/// What an [`Index`](super::Index) knows of an item: a box, and what queries may filter by.
///
/// A bare [`Aabb`] converts to an entry that every filter keeps.
///
/// ```
/// use cull2d::{Aabb, index::{Entry, Query}};
///
/// let pin = Entry { margin: 8.0, ..Aabb::new(5.0, 5.0, 5.0, 5.0).into() };
/// let window = Query::new(Aabb::new(10.0, 0.0, 20.0, 10.0));
/// assert!(window.matches(&pin));
/// assert!(!window.pixel_size(0.5).matches(&pin));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Where the item paints. An empty box keeps its place in the order and is never returned;
    /// [`Aabb::EVERYTHING`] is never culled.
    pub bounds: Aabb,
    /// How far the item paints past `bounds` along each axis, in pixels.
    pub margin: f32,
    /// One bit for each layer or kind that the item belongs to. With none it is never returned.
    pub categories: u32,
    /// The zooms at which the item shows.
    pub zoom: ZoomRange,
}

impl Entry {
    /// The entry that no query matches. Merging starts from it.
    pub const NOTHING: Self =
        Self { bounds: Aabb::EMPTY, margin: 0.0, categories: 0, zoom: ZoomRange::NONE };

    /// An entry that every query matches which matches either of the two.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.merge(other.bounds),
            margin: self.margin.max(other.margin),
            categories: self.categories | other.categories,
            zoom: self.zoom.merge(other.zoom),
        }
    }

    /// Refuses NaN, and a margin that is negative or infinite.
    #[inline]
    pub(super) fn checked(self) -> Result<Self, Error> {
        if self.bounds.is_nan() {
            Err(Error::NotFinite("a box"))
        } else if self.zoom.min.is_nan() || self.zoom.max.is_nan() {
            Err(Error::NotFinite("a zoom range"))
        } else if self.margin == 0.0 {
            Ok(self)
        } else {
            crate::error::size("a margin", self.margin.into()).map(|()| self)
        }
    }
}

impl From<Aabb> for Entry {
    #[inline]
    fn from(bounds: Aabb) -> Self {
        Self { bounds, margin: 0.0, categories: u32::MAX, zoom: ZoomRange::ALL }
    }
}
