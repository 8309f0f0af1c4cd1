//! `cull2d render`.

use anyhow::{Result, ensure};
use cull2d::View;
use cull2d::peniko::Color;
use serde_json::json;

use crate::args::RenderArgs;
use crate::source::Source;
use crate::{framing, output, query};

pub fn run(args: &RenderArgs) -> Result<()> {
    ensure!(
        !(args.json && args.output.as_os_str() == "-"),
        "the picture and --json cannot both go to standard output"
    );
    let extension = args.output.extension().unwrap_or_default();
    let is_other_kind = ["jpg", "jpeg", "webp", "gif", "pdf", "svg", "svgz"]
        .iter()
        .any(|kind| extension.eq_ignore_ascii_case(kind));
    let source = Source::load_and_warn(&args.scene, &args.common)?;
    let is_input = args
        .output
        .canonicalize()
        .is_ok_and(|output| args.scene.canonicalize().is_ok_and(|input| input == output));
    ensure!(!is_input, "{}: the output would overwrite the scene", source.name);
    ensure!(!is_other_kind, "{}: render writes only PNG files", args.output.display());
    let camera = framing::drawn_camera(&source, &args.common)?;
    let (mut gpu, mut view) = (crate::open_gpu()?, View::with_mode(args.cull));
    gpu.renderer.background = args.common.background.unwrap_or(Color::TRANSPARENT);
    let picture = gpu.picture(&source.scene, &camera, &mut view)?;
    for key in gpu.stats().failed.iter().filter_map(|&node| source.scene.key(node)) {
        output::tell(format_args!(
            "{}: the shape {} could not be tessellated, and is left out",
            source.name,
            source.label(*key)
        ));
    }

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, camera.size[0], camera.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.write_header()?.write_image_data(&picture.into_straight())?;
    output::replace_file(&args.output, &bytes)?;

    if args.json {
        let (mut report, frame) =
            (query::counts(source.scene.cull(&camera, &mut view).stats()), gpu.stats());
        let drawing = json!({
            "rasterized": frame.rasterized,
            "passes": frame.passes,
            "draw_calls": frame.draw_calls,
            "triangles": frame.triangles,
            "size": camera.size,
            "warnings": source.warnings,
        });
        report.extend(
            drawing
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        output::print(json!(report))?;
    }
    Ok(())
}
