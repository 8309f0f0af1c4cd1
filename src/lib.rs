//! Render culling for 2D renderers.

mod error;
pub mod geom;

pub use error::Error;
pub use geom::{Aabb, Obb};
pub use {kurbo, peniko};
