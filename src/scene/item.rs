use super::{Custom, Group, Instance, NodeId};
use crate::Shape;
use crate::error::{self, Error};
use crate::index::ZoomRange;

/// Where in the tree a node goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct At(pub(super) Position);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Position {
    Top(NodeId),
    Bottom(NodeId),
    Above(NodeId),
    Below(NodeId),
    Aside,
}

impl At {
    /// In a group, over all its children.
    pub const fn top(group: NodeId) -> Self {
        Self(Position::Top(group))
    }

    /// In a group, under all its children.
    pub const fn bottom(group: NodeId) -> Self {
        Self(Position::Bottom(group))
    }

    /// Just over a node, in its group.
    pub const fn above(sibling: NodeId) -> Self {
        Self(Position::Above(sibling))
    }

    /// Just under a node, in its group.
    pub const fn below(sibling: NodeId) -> Self {
        Self(Position::Below(sibling))
    }

    /// In no group: kept, but drawn only through an [`Instance`] or as a [`Mask`](super::Mask).
    pub const fn aside() -> Self {
        Self(Position::Aside)
    }
}

/// What any node can have set, beside its content. On a group, each holds for all below it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Neither drawn nor selected.
    pub hidden: bool,
    /// Drawn but not selected.
    pub locked: bool,
    /// Kept wherever the camera is, unless a clip around it is out of view.
    pub never_cull: bool,
    /// Drawn only by views that share one of these bits.
    pub categories: u32,
    /// Drawn only while the camera's zoom is in this range.
    pub zoom: ZoomRange,
    /// Extra reach of the ink, in the units of the node's group.
    pub margin: f64,
    /// Extra reach of the ink, in pixels.
    pub pixel_margin: f64,
}

impl Options {
    /// Shown, selectable, in every category, at every zoom, with no margins.
    pub const DEFAULT: Self = Self {
        hidden: false,
        locked: false,
        never_cull: false,
        categories: u32::MAX,
        zoom: ZoomRange::ALL,
        margin: 0.0,
        pixel_margin: 0.0,
    };

    /// Sets [`Self::hidden`].
    pub const fn with_hidden(self, hidden: bool) -> Self {
        Self { hidden, ..self }
    }

    /// Sets [`Self::locked`].
    pub const fn with_locked(self, locked: bool) -> Self {
        Self { locked, ..self }
    }

    /// Sets [`Self::never_cull`].
    pub const fn with_never_cull(self, never_cull: bool) -> Self {
        Self { never_cull, ..self }
    }

    /// Sets [`Self::categories`].
    pub const fn with_categories(self, categories: u32) -> Self {
        Self { categories, ..self }
    }

    /// Sets [`Self::zoom`], from `min` up to but not including `max`.
    pub const fn with_zoom(self, min: f32, max: f32) -> Self {
        Self { zoom: ZoomRange { min, max }, ..self }
    }

    /// Sets [`Self::margin`].
    pub const fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    /// Sets [`Self::pixel_margin`].
    pub const fn with_pixel_margin(self, pixel_margin: f64) -> Self {
        Self { pixel_margin, ..self }
    }

    /// Whether a view of these categories shows the node at this zoom.
    #[inline]
    pub(crate) fn shows(&self, categories: u32, zoom: f64) -> bool {
        !self.hidden && self.categories & categories != 0 && self.zoom.contains(zoom)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        if self.zoom.min.is_nan() || self.zoom.max.is_nan() {
            return Err(Error::NotFinite("a zoom range"));
        }
        error::size("a margin", self.margin).and(error::size("a margin", self.pixel_margin))
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// What a node is, as read from a scene.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// A leaf that we can draw.
    Shape(&'a Shape),
    /// A leaf known only by its bounds.
    Custom(&'a Custom),
    /// A group.
    Group(&'a Group),
    /// Copies of a group.
    Instance(&'a Instance),
}

/// A node to be inserted: a [`Shape`], [`Custom`], [`Group`] or [`Instance`], alone or paired with
/// its [`Options`].
#[derive(Clone, Debug)]
pub struct Item {
    pub(super) content: Owned,
    pub(super) options: Option<Options>,
}

#[derive(Clone, Debug)]
pub(super) enum Owned {
    Shape(Shape),
    Custom(Custom),
    Group(Box<Group>),
    Instance(Instance),
}

impl Item {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.options.iter().try_for_each(Options::validate)?;
        match &self.content {
            Owned::Shape(shape) => shape.validate(),
            Owned::Custom(custom) => custom.validate(),
            Owned::Group(group) => group.validate(),
            Owned::Instance(instance) => instance.validate(),
        }
    }

    /// The group that it instances or is masked by.
    pub(super) fn reference(&self) -> Option<NodeId> {
        match &self.content {
            Owned::Group(group) => group.mask.map(|mask| mask.content),
            Owned::Instance(instance) => Some(instance.of),
            Owned::Shape(_) | Owned::Custom(_) => None,
        }
    }
}

macro_rules! item_from {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Item {
            #[inline]
            fn from(content: $kind) -> Self {
                Self { content: Owned::$kind(content.into()), options: None }
            }
        }
    )*};
}
item_from!(Shape, Custom, Group, Instance);

impl<T: Into<Item>> From<(T, Options)> for Item {
    fn from((content, options): (T, Options)) -> Self {
        Self { options: Some(options), ..content.into() }
    }
}

impl From<Content<'_>> for Item {
    fn from(content: Content<'_>) -> Self {
        match content {
            Content::Shape(shape) => shape.clone().into(),
            Content::Custom(custom) => custom.clone().into(),
            Content::Group(group) => group.clone().into(),
            Content::Instance(instance) => (*instance).into(),
        }
    }
}
