use kurbo::Vec2;
use peniko::{Color, Compose};

use super::{Filter, FilterInput, FilterOp};
use crate::error::{self, Error};

/// A shadow, in the units of what casts it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadow {
    /// How far it is moved.
    pub offset: Vec2,
    /// The blur's standard deviation: half of CSS's blur radius.
    pub sigma: f64,
    /// How far it is grown before the blur; below zero, shrunk.
    pub spread: f64,
    /// Its colour.
    pub color: Color,
}

impl Shadow {
    /// A shadow with no spread.
    pub fn new(offset: impl Into<Vec2>, sigma: f64, color: Color) -> Self {
        Self { offset: offset.into(), sigma, spread: 0.0, color }
    }

    /// Sets the spread.
    pub fn spread(self, spread: f64) -> Self {
        Self { spread, ..self }
    }
}

/// Something done to the picture of a shape or group.
///
/// Effects apply in order, each to the result of those before. Shadows in a row are all cast by the
/// same picture, the first lowest, as in design tools.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// A Gaussian blur, with its standard deviation along each axis.
    Blur(Vec2),
    /// A shadow under the picture.
    DropShadow(Shadow),
    /// A shadow within the picture, which adds nothing to its bounds.
    InnerShadow(Shadow),
    /// Four rows of five numbers that map straight sRGB and alpha, as in SVG.
    ColorMatrix(Box<[f32; 20]>),
    /// A graph of SVG filter primitives.
    Filter(Filter),
    /// An effect that the host draws, which moves ink by at most this much along each axis.
    Host(Vec2),
}

impl Effect {
    /// Whether it leaves the amount of each colour about as it was.
    pub(crate) fn keeps_tone(&self) -> bool {
        matches!(self, Self::Blur(_) | Self::DropShadow(_) | Self::InnerShadow(_))
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        match self {
            Self::Filter(filter) => filter.validate(),
            Self::DropShadow(shadow) | Self::InnerShadow(shadow) => {
                error::finite(
                    "a shadow's offset or spread",
                    [shadow.offset.x, shadow.offset.y, shadow.spread],
                )?;
                error::size("a shadow's blur", shadow.sigma)?;
                super::paint::validate_color(shadow.color)
            }
            _ => Filter::from_effects(std::slice::from_ref(self)).validate(),
        }
    }
}

impl Filter {
    /// One filter that does what the effects do.
    pub fn from_effects(effects: &[Effect]) -> Self {
        let mut filter = Self::default();
        let mut picture = FilterInput::Source;
        let is_shadow =
            |effect: &Effect| matches!(effect, Effect::DropShadow(_) | Effect::InnerShadow(_));
        for row in effects.chunk_by(|a, b| is_shadow(a) && is_shadow(b)) {
            picture = match &row[0] {
                Effect::Blur(sigma) => filter.push(FilterOp::Blur(picture, *sigma)),
                Effect::ColorMatrix(matrix) => {
                    filter.push(FilterOp::ColorMatrix(picture, matrix.clone()))
                }
                Effect::Host(reach) => filter.push(FilterOp::Host(picture, *reach)),
                Effect::Filter(inner) => filter.append(inner, picture),
                Effect::DropShadow(_) | Effect::InnerShadow(_) => filter.push_shadows(picture, row),
            };
        }
        filter
    }

    fn push_shadows(&mut self, caster: FilterInput, shadows: &[Effect]) -> FilterInput {
        let mut picture = caster;
        // From the top down, each under all that is there so far.
        for effect in shadows.iter().rev() {
            if let Effect::DropShadow(shadow) = effect {
                let soft = self.push_soft_copy(caster, shadow, shadow.spread);
                let tinted = self.push(FilterOp::tint(soft, shadow.color));
                picture = self.push(FilterOp::Composite(picture, tinted, Compose::SrcOver));
            }
        }
        for effect in shadows {
            if let Effect::InnerShadow(shadow) = effect {
                let soft = self.push_soft_copy(caster, shadow, -shadow.spread);
                let rim = self.push(FilterOp::Composite(caster, soft, Compose::SrcOut));
                let tinted = self.push(FilterOp::tint(rim, shadow.color));
                picture = self.push(FilterOp::Composite(tinted, picture, Compose::SrcAtop));
            }
        }
        picture
    }

    fn push_soft_copy(&mut self, caster: FilterInput, shadow: &Shadow, growth: f64) -> FilterInput {
        let grown = self.push(FilterOp::Morphology(caster, Vec2::splat(growth)));
        let blurred = self.push(FilterOp::Blur(grown, Vec2::splat(shadow.sigma)));
        self.push(FilterOp::Offset(blurred, shadow.offset))
    }
}
