//! Render culling for 2D renderers.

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

// A fixed seed, because foldhash would read the clock for a random one. Keys are our own numbers.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
type HashSet<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;

#[cfg(all(doctest, feature = "gpu"))]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/bounds.md")]
struct BoundsGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/scene.md")]
struct SceneGuide;
