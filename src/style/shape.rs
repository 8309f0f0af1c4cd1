use kurbo::{Affine, Vec2};
use peniko::Fill;
use peniko::color::Rgba8;

use super::{Dashes, Effect, Paint, Pen, Shadow, Stroke};
use crate::Geometry;
use crate::error::{self, Error};

/// A geometry with its paint. It paints nothing until it is given a fill or a stroke.
///
/// ```
/// use cull2d::{Aabb, Geometry, Shadow, Shape, Stroke, kurbo::Affine, peniko::Color};
///
/// let card = Shape::new(Geometry::round_rect(Aabb::new(0.0, 0.0, 100.0, 60.0), 8.0))
///     .fill(Color::WHITE)
///     .stroke(Stroke::new(2.0, Color::BLACK))
///     .shadow(Shadow::new((0.0, 10.0), 2.0, Color::BLACK));
/// assert_eq!(card.ink(Affine::IDENTITY).bounds, Aabb::new(-7.0, -1.0, 107.0, 77.0));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    geometry: Geometry,
    // A scene holds millions of these, so all but solid colours and the pen is behind `extras`.
    fill: Rgba8,
    stroke: Rgba8,
    pen: Pen,
    rule: Fill,
    stroke_first: bool,
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Extras {
    transform: Affine,
    fill: Option<Paint>,
    stroke: Option<Paint>,
    dashes: Option<Dashes>,
    effects: Vec<Effect>,
}

const UNPAINTED: Rgba8 = Rgba8 { r: 0, g: 0, b: 0, a: 0 };

impl Shape {
    /// An unpainted shape, under the non-zero rule.
    pub fn new(geometry: impl Into<Geometry>) -> Self {
        Self {
            geometry: geometry.into(),
            fill: UNPAINTED,
            stroke: UNPAINTED,
            pen: Pen::new(0.0),
            rule: Fill::NonZero,
            stroke_first: false,
            extras: None,
        }
    }

    /// Replaces the geometry.
    pub fn reshape(self, geometry: impl Into<Geometry>) -> Self {
        Self { geometry: geometry.into(), ..self }
    }

    /// Sets the fill. A transparent colour takes it away.
    pub fn fill(mut self, paint: impl Into<Paint>) -> Self {
        let paint = paint.into();
        self.fill = paint.as_rgba8().unwrap_or(UNPAINTED);
        self.set_extra(Some(paint).filter(|paint| paint.as_rgba8().is_none()), |extras| {
            &mut extras.fill
        })
    }

    /// Sets the rule that tells inside from outside.
    pub fn fill_rule(self, rule: Fill) -> Self {
        Self { rule, ..self }
    }

    /// Sets the stroke. A width of zero takes it away.
    pub fn stroke(mut self, Stroke { pen, paint, dashes }: Stroke) -> Self {
        (self.pen, self.stroke) = (pen, paint.as_rgba8().unwrap_or(UNPAINTED));
        self.set_extra(Some(paint).filter(|paint| paint.as_rgba8().is_none()), |extras| {
            &mut extras.stroke
        })
        .set_extra(dashes, |extras| &mut extras.dashes)
    }

    /// Sets whether the stroke is painted under the fill.
    pub fn stroke_first(self, stroke_first: bool) -> Self {
        Self { stroke_first, ..self }
    }

    /// Sets the transform from the shape's space to its group's.
    pub fn transform(self, transform: Affine) -> Self {
        self.set_extra(transform, |extras| &mut extras.transform)
    }

    /// Adds a drop shadow.
    pub fn shadow(self, shadow: Shadow) -> Self {
        self.effect(Effect::DropShadow(shadow))
    }

    /// Adds a Gaussian blur of this standard deviation.
    pub fn blur(self, sigma: f64) -> Self {
        self.effect(Effect::Blur(Vec2::splat(sigma)))
    }

    /// Adds an effect.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.extras.get_or_insert_default().effects.push(effect);
        self
    }

    /// Takes all effects away.
    pub fn without_effects(self) -> Self {
        self.set_extra(Vec::new(), |extras| &mut extras.effects)
    }

    fn set_extra<T: Default + PartialEq>(
        mut self,
        value: T,
        field: impl Fn(&mut Extras) -> &mut T,
    ) -> Self {
        if self.extras.is_some() || value != T::default() {
            *field(self.extras.get_or_insert_default()) = value;
            self.extras.take_if(|extras| **extras == Extras::default());
        }
        self
    }

    /// The geometry.
    #[inline]
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The transform from the shape's space to its group's.
    #[inline]
    pub fn placement(&self) -> Affine {
        self.extras.as_ref().map_or(Affine::IDENTITY, |extras| extras.transform)
    }

    /// The fill, if it paints anything.
    #[inline]
    pub fn fill_paint(&self) -> Option<Paint> {
        visible(self.fill, self.extras.as_ref().and_then(|extras| extras.fill.as_ref()))
    }

    /// The rule that tells inside from outside.
    #[inline]
    pub fn rule(&self) -> Fill {
        self.rule
    }

    /// The stroke's paint, if it paints anything.
    #[inline]
    pub fn stroke_paint(&self) -> Option<Paint> {
        visible(self.stroke, self.extras.as_ref().and_then(|extras| extras.stroke.as_ref()))
            .filter(|_| self.pen.width() > 0.0)
    }

    /// The stroke's form, if it paints anything.
    #[inline]
    pub fn pen(&self) -> Option<Pen> {
        let other = self.extras.as_ref().and_then(|extras| extras.stroke.as_ref());
        let has_paint = other.map_or(self.stroke.a > 0, Paint::is_visible);
        (has_paint && self.pen.width() > 0.0).then_some(self.pen)
    }

    /// The stroke's dashes.
    #[inline]
    pub fn dashes(&self) -> Option<&Dashes> {
        self.extras.as_ref()?.dashes.as_ref()
    }

    /// Whether the stroke is painted under the fill.
    #[inline]
    pub fn is_stroke_first(&self) -> bool {
        self.stroke_first
    }

    /// The effects, in order.
    #[inline]
    pub fn effects(&self) -> &[Effect] {
        self.extras.as_ref().map_or(&[], |extras| &extras.effects)
    }

    pub(crate) fn set_placement(&mut self, transform: Affine) {
        self.extras.get_or_insert_default().transform = transform;
    }

    /// Whether its bounds follow from its fields in a few operations.
    #[inline]
    pub(crate) fn is_simple(&self) -> bool {
        self.extras.is_none() && !matches!(self.geometry, Geometry::Path(_))
    }

    /// Whether the fill hides all below it.
    #[inline]
    pub(crate) fn has_opaque_fill(&self) -> bool {
        self.fill.a == u8::MAX
    }

    /// Whether the stroke hides all below it.
    #[inline]
    pub(crate) fn has_opaque_stroke(&self) -> bool {
        self.stroke.a == u8::MAX
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.geometry.validate()?;
        self.pen.validate()?;
        let Some(extras) = &self.extras else { return Ok(()) };
        error::finite_transform(extras.transform)?;
        extras.fill.iter().chain(&extras.stroke).try_for_each(Paint::validate)?;
        extras.dashes.iter().try_for_each(Dashes::validate)?;
        extras.effects.iter().try_for_each(Effect::validate)
    }
}

#[inline]
fn visible(solid: Rgba8, other: Option<&Paint>) -> Option<Paint> {
    match other {
        Some(paint) => paint.is_visible().then(|| paint.clone()),
        None => (solid.a > 0).then(|| Paint::Solid(solid.into())),
    }
}
