use kurbo::Vec2;
use peniko::{Color, Compose, Mix};
use smallvec::{SmallVec, smallvec};

use crate::Aabb;
use crate::error::{self, Error};

/// A graph of picture operations, as in an SVG filter. Its result is that of its last step, or
/// its source if it has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// The steps. Each may read only those before it.
    pub steps: Vec<FilterStep>,
}

/// One operation of a [`Filter`].
#[derive(Clone, Debug, PartialEq)]
pub struct FilterStep {
    /// What it does.
    pub op: FilterOp,
    /// Its result is cut to this box.
    pub region: Aabb,
    /// Whether it works on linear light instead of sRGB-encoded values.
    pub linear: bool,
}

/// A picture that a step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterInput {
    /// The picture that is filtered.
    Source,
    /// The result of the step at this position.
    Step(usize),
}

/// What a [`FilterStep`] does. Of two inputs, the first is on top.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FilterOp {
    /// One colour everywhere.
    Flood(Color),
    /// The input, moved.
    Offset(FilterInput, Vec2),
    /// The input's alpha, in black.
    Alpha(FilterInput),
    /// A Gaussian blur, with its standard deviation along each axis.
    Blur(FilterInput, Vec2),
    /// The input grown along each axis, or shrunk by a negative radius.
    Morphology(FilterInput, Vec2),
    /// Four rows of five numbers that map straight colour and alpha.
    ColorMatrix(FilterInput, Box<[f32; 20]>),
    /// A Porter-Duff operator.
    Composite(FilterInput, FilterInput, Compose),
    /// `k[0]·a·b + k[1]·a + k[2]·b + k[3]`, on premultiplied values.
    Arithmetic(FilterInput, FilterInput, [f32; 4]),
    /// A blend mode.
    Blend(FilterInput, FilterInput, Mix),
    /// An effect that the host draws, with its reach. Our renderer passes the input through.
    Host(FilterInput, Vec2),
}

impl FilterOp {
    /// The input's alpha, in `color`.
    pub fn tint(input: FilterInput, color: Color) -> Self {
        let mut matrix = [0.0; 20];
        [matrix[4], matrix[9], matrix[14], matrix[18]] = color.components;
        Self::ColorMatrix(input, Box::new(matrix))
    }

    /// The pictures that it reads.
    pub fn inputs(&self) -> SmallVec<[FilterInput; 2]> {
        match *self {
            Self::Flood(_) => smallvec![],
            Self::Offset(a, _)
            | Self::Alpha(a)
            | Self::Blur(a, _)
            | Self::Morphology(a, _)
            | Self::ColorMatrix(a, _)
            | Self::Host(a, _) => smallvec![a],
            Self::Composite(a, b, _) | Self::Arithmetic(a, b, _) | Self::Blend(a, b, _) => {
                smallvec![a, b]
            }
        }
    }

    fn map_inputs(&mut self, map: impl Fn(FilterInput) -> FilterInput) {
        match self {
            Self::Flood(_) => {}
            Self::Offset(a, _)
            | Self::Alpha(a)
            | Self::Blur(a, _)
            | Self::Morphology(a, _)
            | Self::ColorMatrix(a, _)
            | Self::Host(a, _) => *a = map(*a),
            Self::Composite(a, b, _) | Self::Arithmetic(a, b, _) | Self::Blend(a, b, _) => {
                (*a, *b) = (map(*a), map(*b))
            }
        }
    }

    fn validate(&self) -> Result<(), Error> {
        match self {
            Self::Flood(color) => super::paint::validate_color(*color),
            Self::Offset(_, by) | Self::Morphology(_, by) => {
                error::finite("a filter's offset or radius", [by.x, by.y])
            }
            Self::Blur(_, sigma) => {
                error::size("a blur", sigma.x).and(error::size("a blur", sigma.y))
            }
            Self::Host(_, reach) => error::size("an effect's reach", reach.x)
                .and(error::size("an effect's reach", reach.y)),
            Self::ColorMatrix(_, matrix) => error::finite("a colour matrix", matrix.map(f64::from)),
            Self::Arithmetic(.., k) => error::finite("a filter's coefficient", k.map(f64::from)),
            Self::Alpha(_) | Self::Composite(..) | Self::Blend(..) => Ok(()),
        }
    }
}

impl Filter {
    /// Adds a step that works on sRGB values and has no region, and returns its result.
    pub fn push(&mut self, op: FilterOp) -> FilterInput {
        self.push_step(FilterStep { op, region: Aabb::EVERYTHING, linear: false })
    }

    /// Adds a step, and returns its result.
    pub fn push_step(&mut self, step: FilterStep) -> FilterInput {
        self.steps.push(step);
        FilterInput::Step(self.steps.len() - 1)
    }

    /// Adds the steps of `other`, with `source` as their source, and returns their result.
    pub(super) fn append(&mut self, other: &Self, source: FilterInput) -> FilterInput {
        let base = self.steps.len();
        other.steps.iter().cloned().fold(source, |_, mut step| {
            step.op.map_inputs(|input| match input {
                FilterInput::Source => source,
                FilterInput::Step(at) => FilterInput::Step(base.saturating_add(at)),
            });
            self.push_step(step)
        })
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.steps.iter().enumerate().try_for_each(|(at, step)| {
            if step
                .op
                .inputs()
                .iter()
                .any(|input| matches!(input, FilterInput::Step(read) if *read >= at))
            {
                return Err(Error::Invalid(
                    "a filter step reads a step that does not come before it",
                ));
            }
            if step.region.is_nan() {
                return Err(Error::NotFinite("a filter's region"));
            }
            step.op.validate()
        })
    }
}
