use std::fmt;
use std::sync::Arc;

use kurbo::{Affine, Point};
use peniko::Color;

use crate::error::{self, Error};
use crate::{Aabb, Paint};

/// Paints a [`Custom`] leaf on the CPU, for a renderer to show and cache.
pub trait Painter: Send + Sync {
    /// Paints into `pixels`: `size[0]` by `size[1]` of premultiplied sRGB RGBA, row by row, which
    /// start transparent. `transform` maps the leaf's space to them.
    fn paint(&self, transform: Affine, size: [u32; 2], pixels: &mut [u8]);
}

type HitTest = dyn Fn(&[Point]) -> bool + Send + Sync;

/// A leaf that the host paints, such as text or a sprite. We know only what it declares.
///
/// ```
/// use cull2d::{Aabb, Custom, peniko::Color};
///
/// let bounds = Aabb::new(0.0, 0.0, 64.0, 64.0);
/// let sprite = Custom::new(bounds).opaque(bounds.expand(-8.0)).stand_in(Color::BLACK);
/// assert_eq!(sprite.opaque_rect().width(), 48.0);
/// ```
#[derive(Clone)]
pub struct Custom {
    bounds: Aabb,
    stand_in: Option<Color>,
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Default)]
struct Extras {
    transform: Affine,
    opaque: Aabb,
    hit_test: Option<Arc<HitTest>>,
    painter: Option<Arc<dyn Painter>>,
}

impl Custom {
    /// A leaf that paints nothing outside `bounds`.
    pub fn new(bounds: impl Into<Aabb>) -> Self {
        Self { bounds: bounds.into(), stand_in: None, extras: None }
    }

    /// Sets the transform from the leaf's space to its group's.
    pub fn transform(mut self, transform: Affine) -> Self {
        self.set_placement(transform);
        self
    }

    /// Declares a rectangle that the leaf covers with opaque paint, so that it can hide others.
    pub fn opaque(mut self, rect: impl Into<Aabb>) -> Self {
        self.extras.get_or_insert_default().opaque = rect.into();
        self
    }

    /// Declares its mean colour over its bounds, which may then stand in for it when it is tiny.
    /// Without one it is always handed to the host.
    pub fn stand_in(self, color: Color) -> Self {
        Self { stand_in: Some(color), ..self }
    }

    /// Narrows selection from the bounds to what the leaf really paints. The test is given a
    /// polygon or a single point, in the leaf's space, and says whether that touches the leaf.
    pub fn hit_test(mut self, test: impl Fn(&[Point]) -> bool + Send + Sync + 'static) -> Self {
        self.extras.get_or_insert_default().hit_test = Some(Arc::new(test));
        self
    }

    /// Lets a renderer get the leaf's pixels from `painter`.
    pub fn painted_by(mut self, painter: Arc<dyn Painter>) -> Self {
        self.extras.get_or_insert_default().painter = Some(painter);
        self
    }

    /// The bounds, in the leaf's space.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// The transform from the leaf's space to its group's.
    #[inline]
    pub fn placement(&self) -> Affine {
        self.extras.as_ref().map_or(Affine::IDENTITY, |extras| extras.transform)
    }

    /// The opaque rectangle, which may be empty.
    #[inline]
    pub fn opaque_rect(&self) -> Aabb {
        self.extras.as_ref().map_or(Aabb::EMPTY, |extras| extras.opaque.intersection(self.bounds))
    }

    /// The colour that may stand in for it.
    pub fn stand_in_color(&self) -> Option<Color> {
        self.stand_in
    }

    /// What paints it, if the host does not.
    pub fn painter(&self) -> Option<&Arc<dyn Painter>> {
        self.extras.as_ref()?.painter.as_ref()
    }

    pub(super) fn set_placement(&mut self, transform: Affine) {
        self.extras.get_or_insert_default().transform = transform;
    }

    pub(crate) fn host_test(&self) -> Option<&HitTest> {
        self.extras.as_ref()?.hit_test.as_deref()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.extras.as_deref().map_or(0, size_of_val)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        error::finite_box("a leaf's bounds", self.bounds)?;
        self.stand_in.into_iter().try_for_each(|color| Paint::Solid(color).validate())?;
        let Some(extras) = &self.extras else { return Ok(()) };
        error::finite_box("an opaque rectangle", extras.opaque)
            .and(error::finite_transform(extras.transform))
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Custom")
            .field("bounds", &self.bounds)
            .field("transform", &self.placement())
            .finish_non_exhaustive()
    }
}
