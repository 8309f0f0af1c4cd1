//! How a shape is painted: paints, strokes and effects.

mod dashes;
mod effect;
mod filter;
mod paint;
mod shape;
mod stroke;

pub use dashes::Dashes;
pub use effect::{Effect, Shadow};
pub use filter::{Filter, FilterInput, FilterOp, FilterStep};
pub use paint::{Gradient, Image, Paint};
pub use shape::Shape;
pub use stroke::{Align, Join, Pen, Stroke, Units};
