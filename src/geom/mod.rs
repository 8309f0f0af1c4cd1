//! Boxes, shapes and the tests between them.

mod aabb;
mod convex;
mod obb;

pub use aabb::Aabb;
pub use convex::Convex;
pub use obb::Obb;
