//! The kinds of pass that a host brings.

use cull2d::gpu::{Headless, Pixels, Renderer, Target};
use cull2d::peniko::Color;
use cull2d::wgpu::{self, TextureFormat, TextureUsages};
use cull2d::{Aabb, Camera, CullMode, Geometry, Scene, Shape, View};

use crate::random::Random;
use crate::support::*;

fn draw_into(
    gpu: &Headless,
    renderer: &mut Renderer,
    target: Target,
    scene: &Scene<u32>,
    camera: &Camera,
) -> Pixels {
    let view = |sample_count, usage| {
        let size = wgpu::Extent3d {
            width: camera.size[0],
            height: camera.size[1],
            depth_or_array_layers: 1,
        };
        let (dimension, format, usage) =
            (wgpu::TextureDimension::D2, target.format, usage | TextureUsages::RENDER_ATTACHMENT);
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count,
            dimension,
            format,
            usage,
            view_formats: &[],
        };
        gpu.device.create_texture(&descriptor).create_view(&Default::default())
    };
    let (color, samples) = (
        view(1, TextureUsages::COPY_SRC),
        (target.sample_count > 1).then(|| view(target.sample_count, TextureUsages::empty())),
    );
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    renderer.prepare(&mut encoder, &scene.cull(camera, &mut View::new())).unwrap();
    let (view, resolve_target) =
        (samples.as_ref().unwrap_or(&color), samples.as_ref().map(|_| &color));
    let attachment = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target,
        ops: Default::default(),
    };
    renderer.render(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    }));
    gpu.queue.submit([encoder.finish()]);
    Pixels::read(&gpu.device, &gpu.queue, color.texture(), camera.size).unwrap()
}

#[test]
fn srgb_and_plain_targets_agree_within_two_levels_over_an_opaque_background() {
    let gpu = gpu();
    let plain = Target::new(TextureFormat::Rgba8Unorm);
    let targets =
        [plain, Target::new(TextureFormat::Rgba8UnormSrgb), Target { sample_count: 1, ..plain }];
    let mut renderers =
        targets.map(|target| (target, Renderer::new(&gpu.device, &gpu.queue, target)));
    for seed in 0..cases(10) {
        let mut random = Random::filled(seed, seed as u32 % 3);
        let camera = random.camera();
        let [plain, srgb, single] = renderers.each_mut().map(|(target, renderer)| {
            renderer.background = Color::from_rgb8(240, 235, 220);
            draw_into(&gpu, renderer, *target, &random.scene, &camera)
        });
        assert_close(&srgb, &plain, 2, 0, &format!("srgb {seed}"));
        assert_close(&single, &plain, 2, 0, &format!("one sample {seed}"));
    }
}

#[test]
fn a_picture_larger_than_any_texture_is_drawn_in_tiles_with_no_seam() {
    let mut gpu = gpu();
    let width = gpu.device.limits().max_texture_dimension_2d * 2 + 4200;
    let band = Shape::new(Aabb::new(-50.0, 4.25, f64::from(width) + 50.0, 9.0))
        .fill(RED.with_alpha(0.6))
        .blur(1.0);
    let drawn = draw(&mut gpu, &scene_of([band]), &Camera::new([width, 14]), CullMode::Exact);
    assert!(drawn.at(0, 6)[3] > 100);
    assert!(drawn.data.chunks(width as usize).all(|row| row.iter().all(|pixel| *pixel == row[0])));
}

#[test]
fn a_new_renderer_draws_the_same_scene_after_a_lost_device() {
    let (scene, camera) = (
        scene_of([Shape::new(Geometry::circle((20.0, 20.0), 12.0)).fill(RED).blur(2.0)]),
        Camera::new([40, 40]),
    );
    let (mut lost, mut view) = (Headless::new().unwrap(), View::new());
    let before = lost.picture(&scene, &camera, &mut view).unwrap();
    lost.device.destroy();
    assert!(lost.picture(&scene, &camera, &mut view).is_err());
    assert_same(&gpu().picture(&scene, &camera, &mut view).unwrap(), &before, "lost device");
}
