//! Culling in front of other renderers: vello_cpu and tiny-skia each draw a `DrawList`, with its
//! layers. `display_list.rs` walks the steps, and the other two files make each renderer's calls.

#[path = "../common/mod.rs"]
mod common;
mod display_list;
mod skia;
mod sparse_strips;

use cull2d::generate::{Kind, Recipe};
use cull2d::kurbo::Affine;
use cull2d::peniko::{Gradient, Mix, color::palette::css};
use cull2d::scene::MaskKind;
use cull2d::{Aabb, At, Camera, CullMode, Error, Geometry, Group, Scene, Shape, View};
use display_list::{DisplayList, Painter};
use skia::TinySkia;
use sparse_strips::VelloCpu;

const SIZE: [u32; 2] = [800, 500];

fn picture(
    mut painter: impl Painter,
    scene: &Scene<u32>,
    camera: &Camera,
    mode: CullMode,
) -> Vec<[u8; 4]> {
    // A host keeps both from frame to frame.
    let (mut view, mut calls) = (View::with_mode(mode), DisplayList::new());
    calls.record(&scene.cull(camera, &mut view));
    painter.paint(&calls, Affine::IDENTITY);
    painter.pixels().to_vec()
}

/// Clipped artboards, under a row of layers: faded, multiplied, masked, and opaque but clipped.
fn scene() -> Result<(Scene<u32>, Camera), Error> {
    let mut scene = Recipe::new(Kind::Canvas, 3000).build();
    let camera = Camera { zoom: 0.6, ..Camera::fit(scene.bounds(), SIZE) };
    let square = Aabb::new(0.0, 0.0, 240.0, 240.0);
    let mask = scene.insert(At::aside(), 0, Group::new())?;
    let fade =
        Gradient::new_linear((0.0, 0.0), (0.0, 240.0)).with_stops([css::BLACK, css::TRANSPARENT]);
    scene.insert(At::top(mask), 0, Shape::new(square).fill(fade))?;
    for (left, group) in [
        (-600.0, Group::new().opacity(0.6)),
        (-300.0, Group::new().blend(Mix::Multiply)),
        (0.0, Group::new().mask(mask, MaskKind::Alpha)),
        (300.0, Group::new().clip(Geometry::round_rect(square, 60.0))),
    ] {
        let place = Affine::translate((camera.center.x + left, camera.center.y));
        let layer = At::top(scene.insert(At::top(scene.root()), 0, group.transform(place))?);
        scene.insert(layer, 0, Shape::new(square).fill(css::TOMATO))?;
        scene.insert(
            layer,
            0,
            Shape::new(Geometry::circle((180.0, 60.0), 90.0)).fill(css::TEAL),
        )?;
    }
    Ok((scene, camera))
}

fn main() -> common::Result {
    let ((scene, camera), mode) = (scene()?, CullMode::Exact);
    common::save("vello_cpu.png", SIZE, &picture(VelloCpu::new(SIZE, 0), &scene, &camera, mode))?;
    common::save("tiny_skia.png", SIZE, &picture(TinySkia::new(SIZE), &scene, &camera, mode))
}

#[test]
fn culling_changes_no_pixel_of_either_renderer() {
    let (scene, home) = scene().unwrap();
    for (zoom, rotation) in [(0.6, 0.0), (1.3, 0.0), (0.8, 0.5), (5.0, 2.0)] {
        let camera = Camera { zoom, rotation, ..home };
        let stats = scene.cull(&camera, &mut View::new()).stats();
        assert!((1..stats.leaves / 2).contains(&stats.drawn));
        let modes = [CullMode::Exact, CullMode::None];
        let [culled, whole] =
            modes.map(|mode| picture(VelloCpu::new(SIZE, 0), &scene, &camera, mode));
        assert!(culled == whole, "vello_cpu at zoom {zoom}");
        let [culled, whole] = modes.map(|mode| picture(TinySkia::new(SIZE), &scene, &camera, mode));
        assert!(culled == whole, "tiny-skia at zoom {zoom}");
    }
}

#[test]
fn both_renderers_draw_the_layers_alike() {
    let (scene, camera) = scene().unwrap();
    let vello = picture(VelloCpu::new(SIZE, 0), &scene, &camera, CullMode::Exact);
    let skia = picture(TinySkia::new(SIZE), &scene, &camera, CullMode::Exact);
    let in_clipped_layer = 350 * SIZE[0] as usize + 620;
    assert_eq!(vello[in_clipped_layer], css::TOMATO.to_rgba8().to_u8_array());
    // Only edges, and the shadows that tiny-skia leaves out, may differ.
    let differs =
        |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 48);
    assert!(vello.iter().zip(&skia).filter(differs).count() < vello.len() / 200);
}
