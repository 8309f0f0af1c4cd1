use std::f64::consts::{FRAC_PI_4, SQRT_2};

use kurbo::Cap;

use super::{Dashes, Paint};
use crate::error::{self, Error};

/// How a stroke turns a corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Join {
    /// A point, or a bevel where that would pass the miter limit.
    #[default]
    Miter,
    /// A point, cut off at the miter limit.
    MiterClip,
    /// An arc.
    Round,
    /// A straight cut.
    Bevel,
}

/// Where a stroke lies. Inside and outside are those of the shape's fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Align {
    /// Half on each side of the outline.
    #[default]
    Center,
    /// Wholly inside.
    Inside,
    /// Wholly outside.
    Outside,
}

/// What a stroke's width and dashes are measured in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Units {
    /// The shape's own units, which transforms and the zoom scale.
    #[default]
    Local,
    /// Screen pixels, at any zoom.
    Pixels,
}

/// The form of a stroke, without its paint and dashes. The defaults are SVG's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    width: f32,
    miter_limit: f32,
    /// How corners are turned.
    pub join: Join,
    /// How open ends and dashes end.
    pub cap: Cap,
    /// Where the stroke lies.
    pub align: Align,
    /// What the width is measured in.
    pub units: Units,
}

impl Pen {
    /// The pen with round joins, if the outline is smooth. Where such an outline turns more tightly
    /// than its numbers can tell, it would otherwise seem to have a corner.
    #[inline]
    pub(crate) fn on(mut self, outline: &crate::Geometry) -> Self {
        if outline.rounded_box().is_some_and(|(rect, radii)| rect.area() > 0.0 && radii.x > 0.0) {
            self.join = Join::Round;
        }
        self
    }

    /// A centred pen with miter joins, a miter limit of 4 and butt caps.
    pub const fn new(width: f64) -> Self {
        Self {
            width: width as f32,
            miter_limit: 4.0,
            join: Join::Miter,
            cap: Cap::Butt,
            align: Align::Center,
            units: Units::Local,
        }
    }

    /// The width.
    #[inline]
    pub fn width(&self) -> f64 {
        self.width.into()
    }

    /// The longest miter, in widths, as in SVG. It is never below 1.
    #[inline]
    pub fn miter_limit(&self) -> f64 {
        self.miter_limit.max(1.0).into()
    }

    /// The same pen at another width.
    pub fn with_width(self, width: f64) -> Self {
        Self { width: width as f32, ..self }
    }

    /// The centred pen that paints all that this one does: twice as wide if this one is aligned.
    pub fn centered(self) -> Self {
        let width = if self.align == Align::Center { self.width } else { 2.0 * self.width };
        Self { width, align: Align::Center, ..self }
    }

    /// The pen as kurbo's, which is always centred and in local units, and bevels a long miter.
    pub fn to_kurbo(&self, dashes: Option<&Dashes>) -> kurbo::Stroke {
        let join = match self.join {
            Join::Miter | Join::MiterClip => kurbo::Join::Miter,
            Join::Round => kurbo::Join::Round,
            Join::Bevel => kurbo::Join::Bevel,
        };
        let (offset, lengths) =
            dashes.map_or((0.0, &[][..]), |dashes| (dashes.offset(), dashes.lengths()));
        kurbo::Stroke::new(self.width())
            .with_join(join)
            .with_miter_limit(self.miter_limit())
            .with_caps(self.cap)
            .with_dashes(offset, lengths)
    }

    /// The furthest that any join or cap can reach from the outline, in half widths.
    pub(crate) fn reach(&self) -> f64 {
        let join = match self.join {
            Join::Miter => self.miter_limit(),
            Join::MiterClip => self.miter_limit().hypot(1.0),
            Join::Round | Join::Bevel => 1.0,
        };
        join.max(self.cap_reach())
    }

    /// The length of line that has the area of a pair of caps.
    pub(crate) fn caps_length(&self) -> f64 {
        match self.cap {
            Cap::Butt => 0.0,
            Cap::Round => self.width() * FRAC_PI_4,
            Cap::Square => self.width(),
        }
    }

    pub(crate) fn cap_reach(&self) -> f64 {
        if self.cap == Cap::Square { SQRT_2 } else { 1.0 }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        error::size("a stroke's width", self.width())?;
        error::size("a miter limit", self.miter_limit.into())
    }
}

/// A line along a shape's outline.
///
/// ```
/// use cull2d::{Join, Stroke, peniko::Color};
///
/// let border = Stroke::new(2.0, Color::BLACK).join(Join::Round).dashes([6.0, 3.0], 0.0).in_pixels();
/// assert_eq!(border.dashes.unwrap().period(), 9.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    /// Its form.
    pub pen: Pen,
    /// Its paint.
    pub paint: Paint,
    /// Its dashes, if it is not solid.
    pub dashes: Option<Dashes>,
}

impl Stroke {
    /// A solid stroke with the defaults of [`Pen::new`].
    pub fn new(width: f64, paint: impl Into<Paint>) -> Self {
        Self { pen: Pen::new(width), paint: paint.into(), dashes: None }
    }

    /// Sets how corners are turned.
    pub fn join(mut self, join: Join) -> Self {
        self.pen.join = join;
        self
    }

    /// Sets how open ends and dashes end.
    pub fn cap(mut self, cap: Cap) -> Self {
        self.pen.cap = cap;
        self
    }

    /// Sets the longest miter, in widths, as in SVG.
    pub fn miter_limit(mut self, limit: f64) -> Self {
        self.pen.miter_limit = limit as f32;
        self
    }

    /// Sets where the stroke lies.
    pub fn align(mut self, align: Align) -> Self {
        self.pen.align = align;
        self
    }

    /// Measures the width and dashes in screen pixels.
    pub fn in_pixels(mut self) -> Self {
        self.pen.units = Units::Pixels;
        self
    }

    /// Sets the dashes, as [`Dashes::new`] takes them.
    pub fn dashes(mut self, lengths: impl IntoIterator<Item = f64>, offset: f64) -> Self {
        self.dashes = Dashes::new(lengths, offset);
        self
    }
}
