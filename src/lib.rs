//! Render culling for 2D renderers: a frame costs what is on the screen, not what is in the scene,
//! and culling never costs a pixel.
//!
//! | Level | You have | You get | Feature |
//! |---|---|---|---|
//! | [`Index`] | a flat list of your own things | boxes in, your keys out in paint order | |
//! | [`Scene`] | your own renderer | a [`DrawList`] for each [`Camera`], with occlusion, detail, damage and [picking](Pick) | |
//! | `gpu::Renderer` | a wgpu device and pass | the survivors, drawn | `gpu` |
//!
//! ```
//! use cull2d::{Aabb, At, Camera, Custom, Scene, Step, View};
//!
//! let mut scene = Scene::new();
//! scene.insert(At::top(scene.root()), "near", Custom::new(Aabb::new(10.0, 10.0, 90.0, 40.0)))?;
//! scene.insert(At::top(scene.root()), "far", Custom::new(Aabb::new(5e3, 0.0, 6e3, 40.0)))?;
//!
//! let (camera, mut view) = (Camera::new([800, 600]), View::new());
//! for step in scene.cull(&camera, &mut view) {
//!     if let Step::Leaf(leaf) = step {
//!         assert_eq!(*leaf.key(), "near"); // paint it under `leaf.transform()`
//!     }
//! }
//! # Ok::<(), cull2d::Error>(())
//! ```
//!
//! x runs right and y down. Angles are in radians, and turn clockwise on the screen. Colours are
//! sRGB. The default features build the `cull2d` command; with `default-features = false` there is
//! no GPU, window or file code, and `gpu`, `mesh`, `svg` and `generate` add those parts back.

mod camera;
pub mod cull;
mod error;
#[cfg(feature = "generate")]
pub mod generate;
pub mod geom;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod index;
pub mod ink;
#[cfg(feature = "mesh")]
pub mod mesh;
pub mod outline;
pub mod pick;
pub mod scene;
pub mod style;
#[cfg(feature = "svg")]
pub mod svg;

pub use camera::Camera;
pub use cull::{CullMode, DrawList, LeafContent, Step, View};
pub use error::{Error, MAX_COORDINATE};
pub use geom::{Aabb, Geometry, Obb, Path};
pub use index::Index;
pub use pick::{Pick, Picker};
pub use scene::{At, Content, Custom, Group, Instance, NodeId, Options, Scene};
pub use style::{Align, Effect, Join, Paint, Shadow, Shape, Stroke};
#[cfg(feature = "gpu")]
pub use wgpu;
pub use {kurbo, peniko};

/// The manual's code is compiled and run as doctests.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/bounds.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/index.md")]
#[doc = include_str!("../docs/scene.md")]
struct Manual;

// A fixed seed, because foldhash would read the clock for a random one. Keys are our own numbers.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
type HashSet<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;
