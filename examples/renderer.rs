//! Drawing a culled scene with wgpu: `new` once, then `prepare` and `render` in each frame.

#[path = "common/attachments.rs"]
mod attachments;
mod common;

use cull2d::gpu::{Pixels, Renderer, Target};
use cull2d::peniko::{Color, color::palette::css};
use cull2d::{Aabb, At, Camera, Geometry, Scene, Shadow, Shape, View, wgpu};

fn picture() -> common::Result<Pixels> {
    let mut scene = Scene::new();
    let outline = Geometry::round_rect(Aabb::new(60.0, 50.0, 340.0, 230.0), 24.0);
    let card =
        Shape::new(outline).fill(css::GOLD).shadow(Shadow::new((0.0, 12.0), 10.0, css::GRAY));
    scene.insert(At::top(scene.root()), (), card)?;
    let (camera, mut view) = (Camera::new([400, 300]), View::new());

    let (device, queue) = attachments::open_device()?;
    let target = Target::new(wgpu::TextureFormat::Rgba8Unorm);
    let window = attachments::Attachments::new(&device, target, camera.size);
    let mut renderer = Renderer::new(&device, &queue, target);
    renderer.background = Color::WHITE;

    let mut encoder = device.create_command_encoder(&Default::default());
    renderer.prepare(&mut encoder, &scene.cull(&camera, &mut view))?;
    renderer.render(&mut window.begin(&mut encoder));
    queue.submit([encoder.finish()]);
    Ok(window.read(&device, &queue)?)
}

fn main() -> common::Result {
    let picture = picture()?;
    common::save("renderer.png", picture.size, &picture.data)
}

#[test]
fn the_card_casts_its_shadow_on_the_background() {
    let picture = picture().unwrap();
    assert_eq!((picture.at(5, 5), picture.at(200, 150)), ([255; 4], [255, 215, 0, 255]));
    assert!((130..250).contains(&picture.at(200, 242)[0]));
}
