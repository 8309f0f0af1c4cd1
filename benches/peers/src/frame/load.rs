//! The `load` suite: from a recipe, or a file's bytes, to the first frame.
//!
//! A first round, which is not timed, compiles the pipelines and reads the fonts. Each later one
//! makes the scene anew, so no mesh is left over. `ours_over_parse` is our share, which is building
//! the scene and the CPU part of the first frame, over usvg's time.

use std::time::{Duration, Instant};

use cull2d::generate::holding_share;
use cull2d::{CullMode, View};

use super::Result;
use super::entrant::Entrant;
use super::heat::goes_on;
use super::ours::{Ours, Stages};
use super::scenes::Source;
use super::table::{Table, median_ms};
use crate::Options;

const SCENES: [&str; 1] = ["gen:scatter:1000000"];
/// The first frame's mode and visible share.
const VIEWS: [(&str, CullMode, f64); 3] = [
    ("exact 0.1%", CullMode::Exact, 0.001),
    ("detail fit", CullMode::Detail, 1.0),
    ("exact fit", CullMode::Exact, 1.0),
];

struct Round {
    parse: Duration,
    build: Duration,
    frame: Stages,
    leaves: u64,
}

pub fn load(options: &Options) -> Result {
    let sources = Source::all(&SCENES, options)?;
    let (mut ours, mut table) = (Ours::new()?, Table::new(options.json));
    for (source, (view, mode, share)) in
        sources.iter().flat_map(|source| VIEWS.map(|view| (source, view)))
    {
        let (case, is_file) =
            (format!("{} {view}", source.name()), matches!(source, Source::File(..)));
        if (is_file && share < 1.0) || !options.wants("load", &case) {
            continue;
        }
        ours.forget_scene();
        let mut round = || -> Result<Round> {
            let start = Instant::now();
            let tree = source.parse()?;
            let parse = start.elapsed();
            let (scene, fit) = source.build(tree)?;
            let build = start.elapsed() - parse;
            ours.view = View::new();
            let frame = ours.draw(&scene, &holding_share(&scene, fit, share), mode)?;
            Ok(Round { parse, build, frame, leaves: scene.leaf_count() })
        };
        round()?;
        let (start, mut rounds) = (Instant::now(), Vec::new());
        while goes_on(options.frames, rounds.len() as u32, start) {
            rounds.push(round()?);
        }
        let parse = is_file.then(|| median_ms(&rounds, |round| round.parse));
        let our_share = median_ms(&rounds, |round| round.build + round.frame.cpu_part());
        table.add(&serde_json::json!({
            "case": case,
            "leaves": rounds[0].leaves,
            "meshes_made": ours.gpu.renderer.stats().meshes_made,
            "parse_ms": parse,
            "build_ms": median_ms(&rounds, |round| round.build),
            "cull_ms": median_ms(&rounds, |round| round.frame.cull),
            "prepare_ms": median_ms(&rounds, |round| round.frame.prepare),
            "ours_ms": our_share,
            "ours_over_parse": parse.map(|parse| our_share / parse),
            "to_first_picture_ms": median_ms(&rounds, |round| round.parse + round.build + round.frame.times.whole),
        }));
    }
    Ok(())
}
