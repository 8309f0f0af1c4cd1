//! A scene as an egui widget, through a paint callback. This one runs with no window; under eframe,
//! give `install` the fields of its `RenderState`.

#[path = "common/attachments.rs"]
mod attachments;
mod common;

use std::sync::Arc;

use cull2d::generate::{Kind, Recipe};
use cull2d::gpu::{Pixels, Renderer, Target};
use cull2d::peniko::Color;
use cull2d::{Camera, Scene, View, wgpu};
use egui_wgpu::{CallbackResources, CallbackTrait, ScreenDescriptor};

const SIZE: [u32; 2] = [800, 480];

/// What lasts from frame to frame. A second widget needs a second one of these.
struct Pane {
    renderer: Renderer,
    view: View,
}

fn install(
    egui: &mut egui_wgpu::Renderer,
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    target: Target,
) {
    let mut renderer = Renderer::new(device, queue, target);
    renderer.background = Color::WHITE;
    egui.callback_resources.insert(Pane { renderer, view: View::new() });
}

/// One frame of the widget.
struct Frame {
    scene: Arc<Scene<u32>>,
    camera: Camera,
}

impl CallbackTrait for Frame {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Pane { renderer, view } = resources.get_mut().expect("the pane is installed");
        if let Err(error) = renderer.prepare(encoder, &self.scene.cull(&self.camera, view)) {
            eprintln!("the scene is not drawn: {error}");
        }
        Vec::new()
    }

    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        // egui has set the viewport to the widget, and the scissor to its clip.
        resources.get::<Pane>().expect("the pane is installed").renderer.render(pass);
    }
}

/// Fills the rest of `ui` with the scene, which a drag pans and a pinch zooms.
fn scene_widget(ui: &mut egui::Ui, scene: &Arc<Scene<u32>>, camera: &mut Camera) {
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::drag());
    // A camera counts physical pixels, rounded as egui rounds the viewport.
    let scale = ui.pixels_per_point();
    let pixels = |points: egui::Vec2| (f64::from(points.x * scale), f64::from(points.y * scale));
    let size = (rect.max * scale).round() - (rect.min * scale).round();
    camera.size = [size.x as u32, size.y as u32];
    camera.pan(pixels(response.drag_delta()));
    if let Some(pointer) = response.hover_pos() {
        camera.zoom_at(pixels(pointer - rect.min), ui.input(egui::InputState::zoom_delta).into());
    }
    let frame = Frame { scene: scene.clone(), camera: *camera };
    ui.painter().add(egui_wgpu::Callback::new_paint_callback(rect, frame));
}

/// One frame of a window with a side panel: the work of eframe or of your own integration.
fn picture(scene: &Arc<Scene<u32>>, camera: &mut Camera) -> common::Result<Pixels> {
    let (device, queue) = attachments::open_device()?;
    // egui's pass has one sample unless it is asked for more.
    let target = Target { sample_count: 1, ..Target::new(wgpu::TextureFormat::Rgba8Unorm) };
    let mut egui = egui_wgpu::Renderer::new(&device, target.format, Default::default());
    install(&mut egui, &device, &queue, target);

    let context = egui::Context::default();
    let screen_rect = egui::Rect::from_x_y_ranges(0.0..=SIZE[0] as f32, 0.0..=SIZE[1] as f32);
    let input = egui::RawInput { screen_rect: Some(screen_rect), ..Default::default() };
    let mut output = context.run_ui(input, |ui| {
        let panel = egui::Panel::left("tools").exact_size(160.0).resizable(false);
        let zoom = egui::Slider::new(&mut camera.zoom, 0.01..=10.0).logarithmic(true);
        panel.show_separator_line(false).show(ui, |ui| ui.add(zoom.show_value(false)));
        egui::CentralPanel::no_frame().show(ui, |ui| scene_widget(ui, scene, camera));
    });

    for (id, deltas) in &output.textures_delta.set {
        deltas.iter().for_each(|delta| egui.update_texture(&device, &queue, *id, delta));
    }
    output.textures_delta.clear();
    let jobs = context.tessellate(output.shapes, output.pixels_per_point);
    let screen =
        ScreenDescriptor { size_in_pixels: SIZE, pixels_per_point: output.pixels_per_point };
    let window = attachments::Attachments::new(&device, target, SIZE);
    let mut encoder = device.create_command_encoder(&Default::default());
    let commands = egui.update_buffers(&device, &queue, &mut encoder, &jobs, &screen);
    egui.render(&mut window.begin(&mut encoder).forget_lifetime(), &jobs, &screen);
    queue.submit(commands.into_iter().chain([encoder.finish()]));
    Ok(window.read(&device, &queue)?)
}

fn content() -> (Arc<Scene<u32>>, Camera) {
    let scene = Recipe::new(Kind::Canvas, 600).build();
    let camera = Camera::fit(scene.bounds(), [640, 480]);
    (Arc::new(scene), camera)
}

fn main() -> common::Result {
    let (scene, mut camera) = content();
    common::save("egui_callback.png", SIZE, &picture(&scene, &mut camera)?.data)
}

#[test]
fn the_widget_holds_the_picture_and_leaves_the_panel_alone() {
    let (scene, mut camera) = content();
    let window = picture(&scene, &mut camera).unwrap();
    assert_eq!(camera.size, [640, 480]);
    let mut gpu = cull2d::gpu::Headless::new().unwrap();
    gpu.renderer.background = Color::WHITE;
    let alone = gpu.picture(&scene, &camera, &mut View::new()).unwrap();
    for (x, y) in (0..480).flat_map(|y| (0..640).map(move |x| (x, y))) {
        assert_eq!(window.at(160 + x, y), alone.at(x, y), "at {x},{y}");
    }
    assert_eq!(window.at(158, 400), egui::Visuals::dark().panel_fill.to_array());
}
