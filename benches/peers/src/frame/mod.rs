//! The suites that draw: `frame`, `load` and `resvg`.

#[path = "../../../../examples/painters/display_list.rs"]
mod display_list;
#[path = "../../../../examples/painters/skia.rs"]
mod skia;
#[macro_use]
#[path = "../../../../examples/painters/sparse_strips.rs"]
mod sparse_strips;

mod entrant;
mod gpu_peers;
mod groups;
mod heat;
mod load;
mod ours;
mod picture;
mod scenes;
mod table;
mod whole_file;

pub use groups::compare;
pub use load::load;
pub use whole_file::against_resvg;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The size of every picture.
const SIZE: [u32; 2] = [1280, 720];
