//! `cull2d view`: a window that shows culling at work.
//!
//! [`navigator`], [`flight`], [`tools`], [`selection`] and [`animation`] know no window, and work in
//! the picture's pixels. [`app`] holds them, the modules that draw read it, and [`window`] runs it.

mod animation;
mod app;
mod canvas;
mod commands;
mod display;
mod flight;
mod hud;
mod input;
mod inspect;
mod loading;
mod navigator;
mod overlays;
mod panel;
mod plot;
mod screen;
mod selection;
mod stage;
mod theme;
mod timing;
mod tools;
mod window;

use anyhow::Result;
use winit::event_loop::EventLoop;

use crate::args::ViewArgs;

/// No window can be opened.
#[derive(Debug, thiserror::Error)]
#[error("there is no display to open a window on; `cull2d render` and `cull2d bench` need none")]
pub struct NoDisplay;

pub fn run(args: &ViewArgs) -> Result<()> {
    let events = EventLoop::new().map_err(|_| NoDisplay)?;
    let mut handler = window::Handler::new(args);
    events.run_app(&mut handler)?;
    handler.finish()
}
