//! Outlines as straight edges: flattened, simplified, dashed, stroked and cut to a window.
//!
//! The work is in proportion to the part of a path that lies in the window, so a host with its own
//! renderer can use a [`Cutter`] to draw the visible part of a very long path.

mod chunk;
mod clearance;
mod cutter;
mod dash;
mod flatten;
mod polygons;
mod ribs;
mod runs;
mod strip;

pub use chunk::ChunkGrid;
pub(crate) use clearance::Clearance;
pub use cutter::{Cut, Cutter, StrokeCut};
pub use polygons::Polygons;
#[cfg(feature = "mesh")]
pub(crate) use polygons::ring_edges;
pub(crate) use polygons::{is_inside, winding_step};
pub(crate) use ribs::{Rib, join_tips};
pub(crate) use runs::Runs;
