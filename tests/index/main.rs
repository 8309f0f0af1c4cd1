//! `Index` against brute force and a plain list, on seeded random input.

mod batches;
mod edits;
mod extremes;
mod model;
mod nodes;
mod queries;
mod ways;
