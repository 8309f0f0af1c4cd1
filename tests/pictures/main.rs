//! What the renderer draws. These need a GPU adapter, a software one at least, and fail without one.

mod budgets;
mod caches;
mod damage;
mod detail;
mod identity;
mod layers;
mod long_paths;
mod random;
mod reference;
mod support;
mod targets;
mod thumbnails;
mod values;
