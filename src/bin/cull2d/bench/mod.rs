//! `cull2d bench`: the modes take turns on the same frames, and their times are compared.

mod motion;
mod plot;
mod report;
mod runner;
mod tables;

use anyhow::{Result, ensure};
use cull2d::cull::Stats;
use cull2d::gpu::FrameStats;
use cull2d::{CullMode, wgpu};
use indicatif::{ProgressBar, ProgressStyle};

use crate::args::{BenchArgs, Common, Motion};
use crate::source::Source;
use crate::values::{MODES, mode_name};
use crate::{framing, output};
use motion::Script;
use runner::{Runner, Sample};
pub use tables::{grouped, rounded};

/// Untimed frames that make the meshes and compile the pipelines.
const WARM_UP: u32 = 3;
/// Above this many leaves, an unculled frame would take minutes.
const MOST_UNCULLED: u64 = 20_000_000;

/// All that was measured.
#[derive(Debug)]
struct Results {
    scene: String,
    leaves: u64,
    load_ms: f64,
    size: [u32; 2],
    frames: u32,
    path: Motion,
    adapter: String,
    is_software: bool,
    cpu: String,
    /// One for each view.
    runs: Vec<Run>,
}

#[derive(Debug)]
struct Run {
    visible: Option<f64>,
    rows: Vec<Row>,
}

/// One mode's medians, in milliseconds.
#[derive(Debug)]
struct Row {
    name: String,
    counts: Stats,
    frame: FrameStats,
    cull_ms: f64,
    prepare_ms: f64,
    cpu_ms: f64,
    gpu_ms: Option<f64>,
    frame_ms: f64,
    frame_p99_ms: f64,
}

impl Row {
    fn new(name: String, mut samples: Vec<Sample>) -> Self {
        let percentile = |share: f64, time: &dyn Fn(&Sample) -> Option<f64>| {
            percentile(&mut samples.iter().filter_map(time).collect::<Vec<_>>(), share)
        };
        let median =
            |time: fn(&Sample) -> f64| percentile(0.5, &|sample| Some(time(sample))).unwrap_or(0.0);
        let (cull_ms, prepare_ms) =
            (median(|sample| sample.cull_ms), median(|sample| sample.prepare_ms));
        let (cpu_ms, frame_ms) = (median(|sample| sample.cpu_ms), median(|sample| sample.frame_ms));
        let (gpu_ms, frame_p99_ms) = (
            percentile(0.5, &|sample| sample.gpu_ms),
            percentile(0.99, &|sample| Some(sample.frame_ms)).unwrap_or(0.0),
        );
        samples.sort_by_key(|sample| sample.counts.drawn);
        let Sample { counts, frame, .. } = samples.swap_remove(samples.len() / 2);
        Self { name, counts, frame, cull_ms, prepare_ms, cpu_ms, gpu_ms, frame_ms, frame_p99_ms }
    }
}

/// The value that this share of the values lies below. It sorts them.
pub fn percentile(values: &mut [f64], share: f64) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).or(values.last()).copied()
}

pub fn run(args: &BenchArgs) -> Result<()> {
    let mut source = Source::load_and_warn(&args.scene, &args.common)?;
    let leaves = source.scene.leaf_count();
    let mut modes: Vec<_> = MODES
        .iter()
        .map(|mode| mode.1)
        .filter(|mode| args.cull.is_empty() || args.cull.contains(mode))
        .collect();
    if leaves > MOST_UNCULLED && modes.contains(&CullMode::None) {
        ensure!(
            args.cull.is_empty(),
            "{leaves} leaves are over the limit of {MOST_UNCULLED} for --cull=none"
        );
        output::tell(format_args!(
            "leaving out the mode none: {leaves} leaves are over its limit of {MOST_UNCULLED}"
        ));
        modes.remove(0);
    }
    let shares: Vec<_> = if args.sweep.is_empty() {
        vec![args.common.visible]
    } else {
        args.sweep.iter().copied().map(Some).collect()
    };
    let cameras = shares
        .iter()
        .map(|&visible| framing::drawn_camera(&source, &Common { visible, ..args.common.clone() }))
        .collect::<Result<Vec<_>>>()?;

    let gpu = crate::open_gpu()?;
    // With --damage, each mode's own name is for the damaged redraw.
    let sides = modes.iter().flat_map(|&mode| {
        [(mode, false), (mode, true)].into_iter().take(1 + usize::from(args.damage))
    });
    let sides: Vec<_> = sides.collect();
    let progress =
        ProgressBar::new((shares.len() * sides.len()) as u64 * u64::from(WARM_UP + args.frames));
    progress.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left")?);
    let mut runs = Vec::new();
    for (&visible, camera) in shares.iter().zip(&cameras) {
        let mut runners: Vec<_> = sides
            .iter()
            .map(|&(mode, damage)| {
                (Runner::new(&gpu, mode, damage, args.common.background), Vec::new())
            })
            .collect();
        let mut script = Script::new(args.path, &source.scene, *camera)?;
        for frame in 0..WARM_UP + args.frames {
            let camera = script.advance(&mut source.scene)?;
            for (runner, samples) in &mut runners {
                let sample = runner.frame(&source.scene, &camera)?;
                samples.extend((frame >= WARM_UP).then_some(sample));
                progress.inc(1);
            }
        }
        let name = |(mode, damage): (CullMode, bool)| {
            format!("{}{}", mode_name(mode), if args.damage && !damage { "-full" } else { "" })
        };
        runs.push(Run {
            visible,
            rows: sides
                .iter()
                .zip(runners)
                .map(|(&side, (_, samples))| Row::new(name(side), samples))
                .collect(),
        });
    }
    progress.finish_and_clear();

    let info = gpu.adapter.get_info();
    let results = Results {
        scene: source.name,
        leaves,
        load_ms: source.load_time.as_secs_f64() * 1e3,
        size: cameras[0].size,
        frames: args.frames,
        path: args.path,
        adapter: format!("{} ({:?})", info.name, info.backend),
        is_software: info.device_type == wgpu::DeviceType::Cpu,
        cpu: cpu_name(),
        runs,
    };
    match () {
        () if args.json => output::print(tables::json(&results, !args.sweep.is_empty()))?,
        () if args.csv => output::print(tables::csv(&results))?,
        () => output::print(tables::text(&results))?,
    }
    args.report
        .as_ref()
        .map_or(Ok(()), |path| output::replace_file(path, report::page(&results).as_bytes()))
}

fn cpu_name() -> String {
    use sysinfo::{CpuRefreshKind, RefreshKind, System};
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let cpus = system.as_ref().map_or(&[][..], System::cpus);
    cpus.first().map_or(std::env::consts::ARCH.into(), |cpu| {
        format!("{}, {} threads", cpu.brand().trim(), cpus.len())
    })
}
