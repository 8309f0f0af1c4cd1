//! The `cull2d` command, on the library's public API alone.

mod args;
mod bench;
mod framing;
mod output;
mod query;
mod render;
mod source;
mod values;
mod viewer;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use cull2d::gpu::Headless;

use args::{Cli, Command};

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::tell(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    match cli.command {
        Some(Command::Render(args)) => render::run(&args),
        Some(Command::Query(args)) => query::run(&args),
        Some(Command::Bench(args)) => bench::run(&args),
        Some(Command::View(args)) => viewer::run(&args),
        None => match viewer::run(&cli.view) {
            Err(error) if error.is::<viewer::NoDisplay>() && cli.view.scene.is_none() => {
                output::tell(
                    "there is no display, so here is a short benchmark of the built-in scene instead",
                );
                bench::run(&args::BenchArgs::demo())
            }
            ended => ended,
        },
    }
}

fn open_gpu() -> Result<Headless> {
    let gpu = Headless::new()?;
    exit_on_fault(&gpu.device);
    Ok(gpu)
}

/// Makes a fault in the GPU end the program with one line, not a panic.
fn exit_on_fault(device: &cull2d::wgpu::Device) {
    device.on_uncaptured_error(std::sync::Arc::new(|error| {
        output::tell(format_args!(
            "the GPU failed: {}",
            error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
        ));
        std::process::exit(1);
    }));
}
