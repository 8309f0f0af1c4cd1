//! Boxes, shapes and the tests between them.

mod aabb;
mod affine;
mod convert;
mod convex;
mod enclose;
mod geometry;
mod obb;
mod path;
mod segment;

pub use aabb::Aabb;
pub(crate) use affine::AffineExt;
pub use convex::Convex;
pub use enclose::{bounding_circle, convex_hull, least_area_box};
pub use geometry::{Geometry, Star};
pub use obb::Obb;
pub use path::Path;
pub(crate) use path::{Contour, Contours};
pub(crate) use segment::{Segment, distance_squared_to_line};
