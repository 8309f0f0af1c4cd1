//! `cull2d query`.

use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use cull2d::cull::Stats;
use cull2d::{Pick, Picker, View};
use serde_json::{Map, Value, json};

use crate::args::QueryArgs;
use crate::source::Source;
use crate::{framing, output};

pub fn run(args: &QueryArgs) -> Result<()> {
    let source = Source::load_and_warn(&args.scene, &args.common)?;
    let (scene, camera) = (&source.scene, framing::camera(&source, &args.common)?);
    let pick = match (args.point, args.marquee, &args.lasso) {
        (Some(point), ..) => Some(Pick::point(point).tolerance(args.tolerance.unwrap_or(0.0))),
        (_, Some(area), _) => Some(Pick::marquee(area)),
        (.., Some(lasso)) => Some(Pick::lasso(lasso.0.iter().copied())),
        _ => None,
    };
    let (keys, mut report): (Vec<u32>, _) = if let Some(pick) = pick {
        let (pick, mut picker) =
            (pick.contain(args.contain).top_level(args.top_level).seen_by(&camera), Picker::new());
        let keys = scene
            .pick(&pick, &mut picker)
            .iter()
            .filter_map(|hit| scene.key(hit.node).copied())
            .collect();
        (keys, Map::from_iter([("leaves".to_owned(), json!(scene.leaf_count()))]))
    } else {
        let mut view = View::with_mode(args.cull);
        let list = scene.cull(&camera, &mut view);
        ensure!(
            !list.is_cut_short(),
            "there are too many leaves in view to list; give a smaller --view"
        );
        (list.leaves().map(|leaf| *leaf.key()).collect(), counts(list.stats()))
    };

    let mut labels = keys.into_iter().map(|key| source.label(key));
    if args.json {
        report.insert("ids".into(), labels.collect());
        return output::print(json!(report));
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    labels.try_for_each(|label| writeln!(out, "{}", output::printable(&label)))?;
    Ok(out.flush()?)
}

/// The leaves, those that are drawn, and those that each stage removed.
pub fn counts(stats: Stats) -> Map<String, Value> {
    let culled = json!({"viewport": stats.viewport, "oriented": stats.oriented, "clip": stats.clip, "occlusion": stats.occlusion, "detail": stats.detail});
    [("leaves", json!(stats.leaves)), ("drawn", json!(stats.drawn)), ("culled", culled)]
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
