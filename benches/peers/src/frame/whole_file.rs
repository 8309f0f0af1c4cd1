//! The `resvg` suite: the CPU part of our warm frame, along a pan, against resvg's time for that view.

use std::time::Instant;

use cull2d::{Camera, CullMode};

use super::entrant::Entrant;
use super::heat::goes_on;
use super::ours::{Ours, Stages};
use super::picture::Picture;
use super::scenes::{Motion, Source};
use super::table::{Table, median_ms};
use super::{Result, SIZE, skia};
use crate::Options;

pub fn against_resvg(options: &Options) -> Result {
    let sources = Source::all(&[], options)?;
    if sources.is_empty() {
        return Err("name at least one SVG file".into());
    }
    let (mut ours, mut table) = (Ours::new()?, Table::new(options.json));
    let mut pixmap = tiny_skia::Pixmap::new(SIZE[0], SIZE[1]).expect("a picture has pixels");
    for source in &sources {
        let tree = source.parse()?.ok_or("resvg draws only SVG files")?;
        let (scene, fit) = source.build(Some(tree.clone()))?;
        ours.forget_scene();
        for (view, zoom) in [("fit", 1.0), ("8x", 8.0)] {
            let case = format!("{} {view}", source.name());
            if !options.wants("resvg", &case) {
                continue;
            }
            let home = Camera { zoom: fit.zoom * zoom, ..fit };
            ours.draw(&scene, &home, CullMode::Exact)?;
            let (start, mut cameras, mut frames) = (Instant::now(), Vec::new(), Vec::new());
            while goes_on(options.frames, frames.len() as u32, start) {
                cameras.push(Motion::Pan.camera(home, frames.len() as u32 + 1));
                frames.push(ours.draw(&scene, &cameras[frames.len()], CullMode::Exact)?);
            }

            // resvg keeps nothing between frames, so it needs no warming and no path.
            let transform = skia::transform(cameras[frames.len() - 1].transform());
            let (start, mut theirs) = (Instant::now(), Vec::new());
            while goes_on(options.frames, theirs.len() as u32, start) {
                pixmap.fill(tiny_skia::Color::WHITE);
                let start = Instant::now();
                resvg::render(&tree, transform, &mut pixmap.as_mut());
                theirs.push(start.elapsed());
            }

            let difference = ours.picture()?.difference(&Picture::new(pixmap.data().as_chunks().0));
            let (cpu, resvg) =
                (median_ms(&frames, Stages::cpu_part), median_ms(&theirs, |time| *time));
            let stats = ours.gpu.renderer.stats();
            table.add(&serde_json::json!({
                "case": case,
                "drawn": ours.latest.drawn,
                "passes": stats.passes,
                "draw_calls": stats.draw_calls,
                "cull_ms": median_ms(&frames, |frame| frame.cull),
                "prepare_ms": median_ms(&frames, |frame| frame.prepare),
                "cpu_ms": cpu,
                "frame_ms": median_ms(&frames, |frame| frame.times.whole),
                "resvg_ms": resvg,
                "ratio": resvg / cpu,
                "difference_percent": difference * 100.0,
            }));
        }
    }
    Ok(())
}
