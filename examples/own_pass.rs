//! A host with its own device, pass, depth buffer and sample count. It draws before the scene,
//! after it, and its own leaves between the scene's shapes.

#[path = "common/attachments.rs"]
mod attachments;
mod common;

use cull2d::gpu::{HostLeaf, Pixels, Renderer, Target};
use cull2d::kurbo::Affine;
use cull2d::peniko::{Color, color::palette::css};
use cull2d::wgpu::{self, TextureFormat, util::DeviceExt};
use cull2d::{Aabb, At, Camera, Custom, Geometry, Group, Scene, Shape, View};

const LABEL: Aabb = Aabb::new(20.0, 40.0, 140.0, 70.0);

/// Two cards, each with a label of the host's that a seal overlaps. A label's key is its colour.
fn scene() -> Result<Scene<Option<Color>>, cull2d::Error> {
    let mut scene = Scene::new();
    for (left, opacity) in [(20.0, 1.0), (220.0, 0.5)] {
        let group = Group::new().transform(Affine::translate((left, 20.0))).opacity(opacity);
        let card = At::top(scene.insert(At::top(scene.root()), None, group)?);
        let paper = Geometry::round_rect(Aabb::new(0.0, 0.0, 160.0, 160.0), 12.0);
        scene.insert(card, None, Shape::new(paper).fill(css::WHITE))?;
        scene.insert(card, Some(css::RED), Custom::new(LABEL))?;
        scene.insert(
            card,
            None,
            Shape::new(Geometry::circle((120.0, 70.0), 24.0)).fill(css::GOLD),
        )?;
    }
    Ok(scene)
}

fn picture(sample_count: u32) -> common::Result<Pixels> {
    let (scene, camera, mut view) = (scene()?, Camera::new([400, 200]), View::new());
    let (device, queue) = attachments::open_device()?;
    let depth_stencil = Some(TextureFormat::Depth32Float);
    let target = Target { format: TextureFormat::Rgba8Unorm, sample_count, depth_stencil };
    let window = attachments::Attachments::new(&device, target, camera.size);
    let mut renderer = Renderer::new(&device, &queue, target);

    // A leaf inside a layer is drawn in one of the renderer's own passes, which needs its own pipeline.
    let [own, offscreen] = [target, Target::OFFSCREEN].map(|target| Quads::new(&device, target));
    let mut draw_label = |pass: &mut wgpu::RenderPass<'_>, leaf: &HostLeaf| {
        let quads = if leaf.target == target { &own } else { &offscreen };
        if let Some(&Some(color)) = scene.key(leaf.node) {
            quads.draw(pass, leaf.to_clip, LABEL, 0.8, color);
        }
    };

    let mut encoder = device.create_command_encoder(&Default::default());
    renderer.prepare_with(&mut encoder, &scene.cull(&camera, &mut view), &mut draw_label)?;
    let mut pass = window.begin(&mut encoder);
    let to_clip = Affine::new([2.0 / 400.0, 0.0, 0.0, -2.0 / 200.0, -1.0, 1.0]);
    own.draw(&mut pass, to_clip, camera.viewport(), 0.9, css::NAVY);
    own.draw(&mut pass, to_clip, Aabb::new(170.0, 0.0, 210.0, 200.0), 0.1, css::GRAY);
    renderer.render_with(&mut pass, &mut draw_label);
    // The depth buffer is as the host left it, so this ribbon passes behind the grey pillar.
    own.draw(&mut pass, to_clip, Aabb::new(0.0, 140.0, 400.0, 160.0), 0.5, css::LIME);
    drop(pass);
    queue.submit([encoder.finish()]);
    Ok(window.read(&device, &queue)?)
}

/// The host's renderer, which stands in for one of text or sprites.
struct Quads {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
}

impl Quads {
    fn new(device: &wgpu::Device, target: Target) -> Self {
        let module =
            device.create_shader_module(wgpu::include_wgsl!("../shaders/example_host.wgsl"));
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("host quads"),
            layout: None,
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(wgpu::VertexBufferLayout {
                    array_stride: 32,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4],
                })],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target.format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: target.depth_stencil.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: target.sample_count,
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        });
        Self { device: device.clone(), pipeline }
    }

    fn draw(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        to_clip: Affine,
        rect: Aabb,
        depth: f32,
        color: Color,
    ) {
        let corners = [0, 1, 2, 0, 2, 3].map(|at| to_clip * rect.corners()[at]);
        let vertices = corners.map(|at| [[at.x as f32, at.y as f32, depth, 1.0], color.components]);
        let buffer = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("host quad"),
            contents: bytemuck::cast_slice(&vertices),
            usage: wgpu::BufferUsages::VERTEX,
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, buffer.slice(..));
        pass.draw(0..6, 0..1);
    }
}

fn main() -> common::Result {
    let picture = picture(4)?;
    common::save("own_pass.png", picture.size, &picture.data)
}

#[test]
fn host_and_scene_are_painted_in_order_at_any_sample_count() {
    let faded_red = Color::from_rgb8(128, 0, 64);
    for sample_count in [1, 4] {
        let picture = picture(sample_count).unwrap();
        for (what, [x, y], color) in [
            ("the backdrop", [5, 5], css::NAVY),
            ("the card over the pillar", [175, 120], css::WHITE),
            ("the label over the card", [60, 75], css::RED),
            ("the seal over the label", [140, 80], css::GOLD),
            ("the label in a faded layer", [260, 75], faded_red),
            ("the ribbon over the card", [100, 150], css::LIME),
            ("the pillar over the ribbon", [195, 150], css::GRAY),
        ] {
            let (found, expected) = (picture.at(x, y), color.to_rgba8().to_u8_array());
            let is_close = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1);
            assert!(is_close, "{what} is {found:?} at {sample_count} samples");
        }
    }
}
