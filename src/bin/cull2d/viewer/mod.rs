//! `cull2d view`.

use crate::args::ViewArgs;

/// No window can be opened.
#[derive(Debug, thiserror::Error)]
#[error("there is no display to open a window on; `cull2d render` and `cull2d bench` need none")]
pub struct NoDisplay;

pub fn run(_: &ViewArgs) -> anyhow::Result<()> {
    Err(NoDisplay.into())
}
