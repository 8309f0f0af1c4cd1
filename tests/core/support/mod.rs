//! Generators and oracles, shared with the fuzz targets.

pub mod dice;
pub mod edits;
#[cfg(feature = "mesh")]
pub mod meshes;
pub mod model;
pub mod shapes;
pub mod sight;
