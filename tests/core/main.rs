//! The CPU core, through its public API, against independent oracles.
//!
//! Cases are seeded. `CULL2D_CASES` raises their number, and `CULL2D_SEED` repeats one.

mod cutting;
mod depth;
mod detail;
mod figure;
mod geometry;
mod ink;
#[cfg(feature = "mesh")]
mod meshes;
mod oracle;
mod painter;
mod pixels;
mod scene;
mod selection;
mod support;
mod values;
