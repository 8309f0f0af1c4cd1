use kurbo::Affine;

use super::{Entry, ZoomRange};
use crate::{Aabb, Obb, error::MAX_COORDINATE};

/// The order of a query's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Bottom first, for painting.
    #[default]
    Paint,
    /// Top first, for picking and for drawing opaque things front to back.
    Reverse,
    /// Whichever is cheapest.
    Any,
}

/// A window, and the filters that an item must pass to be seen through it.
///
/// The window may be turned, skewed, unbounded, empty, a segment or a point.
///
/// ```
/// use cull2d::{Aabb, index::{Entry, Query}};
///
/// const ROADS: u32 = 1;
/// const LABELS: u32 = 2;
/// let road = Entry { categories: ROADS, ..Aabb::new(0.0, 0.0, 9.0, 1.0).into() };
/// let query = Query::new(Aabb::new(5.0, 0.0, 20.0, 20.0));
/// assert!(query.matches(&road));
/// assert!(!query.categories(LABELS).matches(&road));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Query {
    /// The extent of the window.
    pub(super) bounds: Aabb,
    /// The window, where it is less than `bounds`.
    pub(super) turned: Option<Obb>,
    pub(super) pixel_size: f64,
    pub(super) zoom: Option<f64>,
    pub(super) categories: u32,
    pub(super) order: Order,
}

impl Query {
    /// Asks for all that touches the window, in paint order.
    #[inline]
    pub fn new(window: impl Into<Obb>) -> Self {
        let window = window.into();
        if window.transform == Affine::IDENTITY {
            return window.local.into();
        }
        let bounds = window.aabb();
        let is_turned = bounds.is_finite() && !window.is_axis_aligned();
        Self { turned: is_turned.then_some(window), ..bounds.into() }
    }

    /// Sets how many of the index's units a pixel spans, which scales margins. The default is 1.
    /// NaN and negative sizes count as zero.
    #[inline]
    #[must_use]
    pub fn pixel_size(self, size: f64) -> Self {
        Self { pixel_size: if size > 0.0 { size.min(MAX_COORDINATE) } else { 0.0 }, ..self }
    }

    /// Keeps only items whose zoom range contains `zoom`. By default ranges are ignored.
    #[inline]
    #[must_use]
    pub fn zoom(self, zoom: f64) -> Self {
        Self { zoom: Some(zoom), ..self }
    }

    /// Keeps only items that share a bit with `categories`. By default all bits are set.
    #[inline]
    #[must_use]
    pub fn categories(self, categories: u32) -> Self {
        Self { categories, ..self }
    }

    /// Sets the order of the answer.
    #[inline]
    #[must_use]
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Whether the query keeps the entry. This is the definition, in f64; an index returns all
    /// that match, and may add some that miss by a rounding step of f32.
    #[inline]
    pub fn matches(&self, entry: &Entry) -> bool {
        let reach = entry.bounds.expand(f64::from(entry.margin) * self.pixel_size);
        self.bounds.intersects(reach)
            && entry.categories & self.categories != 0
            && self.zoom.is_none_or(|zoom| entry.zoom.contains(zoom))
            && self.turned.as_ref().is_none_or(|window| window.touches(reach))
    }

    /// Whether the query is sure to keep every entry within `bounds` that is for all categories and zooms.
    #[inline]
    pub(crate) fn holds(&self, bounds: Aabb) -> bool {
        self.bounds.contains(bounds)
            && self.turned.is_none()
            && self.categories != 0
            && self.zoom.is_none_or(|zoom| ZoomRange::ALL.contains(zoom))
    }
}

impl From<Aabb> for Query {
    #[inline]
    fn from(window: Aabb) -> Self {
        Self {
            bounds: if window.is_empty() { Aabb::EMPTY } else { window },
            turned: None,
            pixel_size: 1.0,
            zoom: None,
            categories: u32::MAX,
            order: Order::Paint,
        }
    }
}

impl From<Obb> for Query {
    #[inline]
    fn from(window: Obb) -> Self {
        Self::new(window)
    }
}
