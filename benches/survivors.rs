//! How many leaves survive needlessly under our bounds, and under the usual paddings.
//!
//! `cargo bench --bench survivors -- FILE.svg...` prints a Markdown table. The views are seeded,
//! at 4 to 32 times the zoom that fits the page. A leaf is needed if its fill or stroke really comes
//! within a pixel of the view. Clips and effects are left out on every side.

use cull2d::kurbo::Affine;
use cull2d::style::Pen;
use cull2d::{
    At, Camera, CullMode, Join, LeafContent, Pick, Picker, Scene, Shape, View, svg::Loader,
};

const VIEWS: usize = 300;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!(
        "| Scene | Needed | Ours: needless | lost | Half width: needless | lost | Miter limit: needless | lost |\n|---|{}",
        "--:|".repeat(7)
    );
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        let (document, mut view) = (Loader::new().open(&path)?, View::with_mode(CullMode::None));
        let all = document.scene.cull(&Camera::new([1, 1]), &mut view);
        let shapes: Vec<Shape> = all
            .leaves()
            .filter_map(|leaf| {
                if let LeafContent::Shape(shape) = leaf.content() {
                    Some(shape.clone().transform(leaf.transform()))
                } else {
                    None
                }
            })
            .collect();
        let mut scene = Scene::new();
        scene.extend(At::top(scene.root()), shapes.iter().cloned().enumerate())?;
        let padded = |half_widths: fn(&Pen) -> f64| -> Vec<_> {
            let padding = |shape: &Shape| {
                shape.pen().map_or(0.0, |pen| pen.width() / 2.0 * half_widths(&pen))
            };
            shapes
                .iter()
                .map(|shape| {
                    shape.geometry().bounds().expand(padding(shape)).transform(shape.placement())
                })
                .collect()
        };
        let paddings = [
            padded(|_| 1.0),
            padded(|pen| {
                if pen.join == Join::Miter { pen.miter_limit() } else { 1.0 }
                    .max(std::f64::consts::SQRT_2)
            }),
        ];

        let (mut random, mut picker, mut view) =
            (fastrand::Rng::with_seed(1), Picker::new(), View::with_mode(CullMode::Viewport));
        let (mut needed, mut counts) = (0, [[0_u64; 2]; 3]);
        for _ in 0..VIEWS {
            let (fit, center) = (
                Camera::fit(document.page, [1280, 720]),
                shapes[random.usize(..shapes.len())].geometry_bounds(Affine::IDENTITY).center(),
            );
            let camera =
                Camera { center, zoom: fit.zoom * (2.0 + 3.0 * random.f64()).exp2(), ..fit };
            let window = camera.visible().aabb().expand(camera.zoom.recip());
            let mut ours = vec![false; shapes.len()];
            scene.cull(&camera, &mut view).leaves().for_each(|leaf| ours[*leaf.key()] = true);
            for (at, shape) in shapes.iter().enumerate() {
                let kept = [
                    ours[at],
                    paddings[0][at].intersects(window),
                    paddings[1][at].intersects(window),
                ];
                let is_needed = kept.contains(&true)
                    && picker.test(&Pick::marquee(window).seen_by(&camera), shape);
                needed += u64::from(is_needed);
                counts
                    .iter_mut()
                    .zip(kept)
                    .filter(|(_, kept)| *kept != is_needed)
                    .for_each(|(count, _)| count[usize::from(is_needed)] += 1);
            }
        }
        let name = std::path::Path::new(&path).file_stem().unwrap_or_default().display();
        println!(
            "| {name} | {needed} | {} |",
            counts.concat().iter().map(u64::to_string).collect::<Vec<_>>().join(" | ")
        );
    }
    Ok(())
}
