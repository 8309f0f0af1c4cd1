use std::sync::LazyLock;

use cull2d::gpu::{Headless, Pixels};
use cull2d::peniko::Color;
use cull2d::scene::Item;
use cull2d::{At, Camera, CullMode, Scene, View};

pub const RED: Color = Color::from_rgb8(255, 0, 0);
pub const BLUE: Color = Color::from_rgb8(0, 0, 255);

/// A fresh renderer, on a device that all the tests share.
pub fn gpu() -> Headless {
    static SHARED: LazyLock<Headless> = LazyLock::new(|| Headless::new().expect("a GPU adapter"));
    Headless::on(SHARED.adapter.clone(), SHARED.device.clone(), SHARED.queue.clone())
}

/// A fresh renderer with every budget set to this.
pub fn with_budget(bytes: u64) -> Headless {
    let mut gpu = gpu();
    let budgets = &mut gpu.renderer.budgets;
    (budgets.mesh_bytes, budgets.image_bytes, budgets.layer_bytes) = (bytes, bytes, bytes);
    gpu
}

/// How many seeds a property test tries: `CULL2D_CASES` raises it.
pub fn cases(quick: u64) -> u64 {
    std::env::var("CULL2D_CASES").map_or(quick, |count| count.parse().expect("a number"))
}

pub fn draw<K>(gpu: &mut Headless, scene: &Scene<K>, camera: &Camera, mode: CullMode) -> Pixels {
    gpu.picture(scene, camera, &mut View::with_mode(mode)).expect("a picture")
}

pub fn scene_of<T: Into<Item>>(items: impl IntoIterator<Item = T>) -> Scene<u32> {
    let mut scene = Scene::new();
    scene.extend(At::top(scene.root()), (0..).zip(items)).unwrap();
    scene
}

/// A group of the root's, with these in it.
pub fn scene_in<T: Into<Item>>(
    group: cull2d::Group,
    items: impl IntoIterator<Item = T>,
) -> Scene<u32> {
    let mut scene = Scene::new();
    let group = scene.insert(At::top(scene.root()), u32::MAX, group).unwrap();
    scene.extend(At::top(group), (0..).zip(items)).unwrap();
    scene
}

/// How far each pixel's furthest channel is off.
pub fn differences(a: &Pixels, b: &Pixels) -> impl Iterator<Item = u8> {
    assert_eq!(a.size, b.size);
    a.data
        .iter()
        .zip(&b.data)
        .map(|(a, b)| (0..4).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap())
}

pub fn total_alpha(picture: &Pixels) -> f64 {
    picture.data.iter().map(|pixel| f64::from(pixel[3]) / 255.0).sum()
}

/// The mean of each square block of pixels.
pub fn shrink(picture: &Pixels, side: u32) -> Pixels {
    let size = picture.size.map(|length| length / side);
    let mean = |at: u32| {
        let block = || {
            (0..side * side).map(|tap| {
                picture.at(at % size[0] * side + tap % side, at / size[0] * side + tap / side)
            })
        };
        std::array::from_fn(|channel| {
            ((block().map(|pixel| u32::from(pixel[channel])).sum::<u32>() + side * side / 2)
                / (side * side)) as u8
        })
    };
    Pixels { size, data: (0..size[0] * size[1]).map(mean).collect() }
}

/// Fails, and leaves both pictures to be looked at, if more than `allowed` pixels are off by over `levels`.
#[track_caller]
pub fn assert_close(ours: &Pixels, expected: &Pixels, levels: u8, allowed: usize, case: &str) {
    let wrong: Vec<_> = (0..)
        .zip(differences(ours, expected))
        .filter(|(_, off)| *off > levels)
        .map(|(at, off): (u32, _)| (at % ours.size[0], at / ours.size[0], off))
        .collect();
    if wrong.len() > allowed {
        let stem = format!(
            "{}/{}",
            env!("CARGO_TARGET_TMPDIR"),
            case.replace(|character: char| !character.is_alphanumeric(), "-")
        );
        for (name, picture) in [("ours", ours), ("expected", expected)] {
            let size =
                resvg::tiny_skia::IntSize::from_wh(picture.size[0], picture.size[1]).unwrap();
            resvg::tiny_skia::Pixmap::from_vec(picture.data.concat(), size)
                .unwrap()
                .save_png(format!("{stem}-{name}.png"))
                .unwrap();
        }
        panic!(
            "{case}: {} pixels differ, first (x, y, levels) {:?}; see {stem}-*.png",
            wrong.len(),
            &wrong[..wrong.len().min(4)]
        );
    }
}

#[track_caller]
pub fn assert_same(ours: &Pixels, expected: &Pixels, case: &str) {
    assert_close(ours, expected, 0, 0, case);
}
