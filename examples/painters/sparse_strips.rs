//! vello_cpu as a [`Canvas`]. It is a macro because vello_gpu has the same methods on another type.

use cull2d::Paint;
use cull2d::kurbo::Affine;
use cull2d::peniko::{Brush, Gradient};

use super::display_list::{Canvas, DisplayList, Painter};

/// A paint as peniko's, with its transform. It is never an image, of whatever type `I`.
pub fn peniko_brush<I>(paint: &Paint) -> (Brush<I, Gradient>, Affine) {
    match paint {
        Paint::Gradient(gradient) => (Brush::Gradient(gradient.to_peniko()), gradient.transform),
        other => (Brush::Solid(other.mean_color()), Affine::IDENTITY),
    }
}

/// Takes the context's type, its type of paint, and any last arguments of its blurred rectangle.
macro_rules! canvas {
    ($context:ty, $paint:ty $(, $extra:expr)*) => {
        const _: () = {
            use cull2d::kurbo::{Affine, Stroke};
            use cull2d::peniko::Fill;
            use cull2d::{Aabb, Paint};

            use super::display_list::{LayerStyle, Outline, SoftRect};

            fn set_brush(context: &mut $context, transform: Affine, brush: &($paint, Affine)) {
                context.set_transform(transform);
                context.set_paint(brush.0.clone());
                context.set_paint_transform(brush.1);
            }

            impl Canvas for $context {
                type Path = Outline;
                type Brush = ($paint, Affine);
                type Pen = Stroke;

                fn path(outline: Outline) -> Outline {
                    outline
                }

                fn brush(paint: &Paint) -> Self::Brush {
                    peniko_brush(paint)
                }

                fn pen(stroke: Stroke) -> Stroke {
                    stroke
                }

                fn fill(&mut self, at: Affine, path: &Outline, rule: Fill, brush: &Self::Brush) {
                    set_brush(self, at, brush);
                    self.set_fill_rule(rule);
                    match &path.rect {
                        Some(rect) => self.fill_rect(rect),
                        None => self.fill_path(&path.path),
                    }
                }

                fn stroke(&mut self, at: Affine, path: &Outline, pen: &Stroke, brush: &Self::Brush) {
                    set_brush(self, at, brush);
                    self.set_stroke(pen.clone());
                    self.stroke_path(&path.path);
                }

                fn shadow(&mut self, at: Affine, shadow: &SoftRect) {
                    set_brush(self, at, &(shadow.color.into(), Affine::IDENTITY));
                    let (radius, sigma) = (shadow.radius as f32, shadow.sigma as f32);
                    self.fill_blurred_rounded_rect(&shadow.rect, radius, sigma $(, $extra)*);
                }

                fn push(&mut self, at: Affine, _: Aabb, style: &LayerStyle<Outline>) {
                    self.set_transform(at);
                    let clip = style.clip.as_ref().map(|(clip, rule)| {
                        self.set_fill_rule(*rule);
                        clip
                    });
                    match clip {
                        _ if style.is_isolated => {
                            let (blend, opacity) = (Some(style.blend), Some(style.opacity));
                            self.push_layer(clip.map(|clip| &clip.path), blend, opacity, None, None);
                        }
                        Some(Outline { rect: Some(rect), .. }) => self.push_clip_rect(rect),
                        Some(clip) => self.push_clip_path(&clip.path),
                        None => {}
                    }
                }

                fn pop(&mut self, _: Affine, style: &LayerStyle<Outline>) {
                    if style.is_isolated {
                        self.pop_layer();
                    } else if style.clip.is_some() {
                        self.pop_clip();
                    }
                }
            }
        };
    };
}

canvas!(vello_cpu::RenderContext, vello_cpu::PaintType);

/// vello_cpu, and the picture that it draws.
pub struct VelloCpu {
    context: vello_cpu::RenderContext,
    resources: vello_cpu::Resources,
    pixmap: vello_cpu::Pixmap,
}

impl VelloCpu {
    /// Worker threads need vello_cpu's feature `multithreading`.
    pub fn new(size: [u32; 2], num_threads: u16) -> Self {
        let [width, height] = size.map(|side| side as u16);
        let settings = vello_cpu::RenderSettings { num_threads, ..Default::default() };
        Self {
            context: vello_cpu::RenderContext::new_with(width, height, settings),
            resources: vello_cpu::Resources::new(),
            pixmap: vello_cpu::Pixmap::new(width, height),
        }
    }
}

impl Painter for VelloCpu {
    type Canvas = vello_cpu::RenderContext;

    fn paint(&mut self, calls: &DisplayList<Self::Canvas>, shift: Affine) {
        self.context.reset();
        calls.play(&mut self.context, shift);
        self.context.flush();
        let target_init = vello_cpu::TargetInit::Clear(cull2d::peniko::Color::WHITE);
        let settings = vello_cpu::RasterizerSettings { target_init, ..Default::default() };
        self.context.render_with(&mut self.pixmap, &mut self.resources, settings);
    }

    fn pixels(&self) -> &[[u8; 4]] {
        self.pixmap.data_as_u8_slice().as_chunks().0
    }
}
