//! Render culling for 2D renderers.

mod error;
pub mod geom;
pub mod index;

pub use error::Error;
pub use geom::{Aabb, Obb};
pub use index::Index;
pub use {kurbo, peniko};
