//! Tiles of one large picture, with no window. All tiles share the picture's camera, so strokes,
//! shadows and blurs cross their edges with no seams.

mod common;

use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::{GpuError, Headless, Pixels};
use cull2d::peniko::Color;
use cull2d::{Aabb, Camera, Scene, View};

const SIDE: u32 = 256;

fn tile(
    gpu: &mut Headless,
    scene: &Scene<u32>,
    camera: &Camera,
    view: &mut View,
    [column, row]: [u32; 2],
) -> Result<Pixels, GpuError> {
    let [left, top, side] = [column * SIDE, row * SIDE, SIDE].map(f64::from);
    gpu.draw(&scene.cull_area(camera, Aabb::from_xywh(left, top, side, side), view))
}

fn main() -> common::Result {
    let scene = Recipe::new(Kind::Canvas, 20_000).build();
    // 67 million pixels, of which only the tiles that are asked for are drawn.
    let camera = Camera::fit(scene.bounds(), [32 * SIDE; 2]);
    let (mut gpu, mut view) = (Headless::new()?, View::new());
    gpu.renderer.background = Color::WHITE;
    for [column, row] in [[10, 10], [11, 10], [10, 11], [11, 11]] {
        let tile = tile(&mut gpu, &scene, &camera, &mut view, [column, row])?;
        common::save(&format!("tile-{column}-{row}.png"), tile.size, &tile.data)?;
    }
    Ok(())
}

#[test]
fn the_tiles_are_the_pixels_of_the_whole_picture() {
    let mut scene = Recipe::new(Kind::Canvas, 600).build();
    let camera = Camera { rotation: 0.2, ..Camera::fit(scene.bounds(), [700, 500]) };
    let artboard = scene.children(scene.root()).unwrap().next().unwrap();
    scene.update_group(artboard, |group| group.blur(6.0).opacity(0.8)).unwrap();
    let (mut gpu, mut view) = (Headless::new().unwrap(), View::new());
    let whole = gpu.picture(&scene, &camera, &mut view).unwrap();
    assert!(whole.data.iter().filter(|pixel| pixel[3] > 0).count() > 50_000);
    for [column, row] in (0..6).map(|at| [at % 3, at / 3]) {
        let tile = tile(&mut gpu, &scene, &camera, &mut view, [column, row]).unwrap();
        assert_eq!(tile.size, [SIDE.min(700 - column * SIDE), SIDE.min(500 - row * SIDE)]);
        let pixels = (0..tile.size[1]).flat_map(|y| (0..tile.size[0]).map(move |x| (x, y)));
        let wrong: Vec<_> = pixels
            .map(|(x, y)| (x, y, tile.at(x, y), whole.at(column * SIDE + x, row * SIDE + y)))
            .filter(|(.., a, b)| a != b)
            .collect();
        assert!(
            wrong.is_empty(),
            "tile {column},{row} has {} other pixels, first {:?}",
            wrong.len(),
            wrong[0]
        );
    }
}
