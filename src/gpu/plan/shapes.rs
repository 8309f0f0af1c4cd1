//! The meshes of shapes and clips: which there are, in what space, and in which chunks.

use kurbo::{Affine, Point, Vec2};
use peniko::color::Rgba8;

use super::layers::{Cutting, Layer, Subject};
use super::{Context, GradientRecord, Job, Placed, Planner};
use crate::geom::AffineExt;
use crate::gpu::GpuError;
use crate::gpu::meshes::{MeshForm, MeshKey, Meshes, Resident, Variant};
use crate::gpu::order::{Coat, Design, Order};
use crate::gpu::params::{InlineClip, Params, linear, pair};
use crate::gpu::pipelines::Program;
use crate::ink::{BLUR_REACH, Ink};
use crate::mesh::{MeshSpace, StrokeStyle, centered_equivalent};
use crate::outline::ChunkGrid;
use crate::style::Align;
use crate::{Aabb, Content, CullMode, Effect, Obb, Paint, Shape};

/// Meshes whose origins fall in one square of this many pixels share it, and so a draw call. At
/// its edge f32 still has a sixty-fourth of a pixel.
const ORIGIN_SPACING: f64 = 262_144.0;
/// Chunks overlap by this share of their side.
const CHUNK_OVERLAP: f64 = 1.0 / 64.0;
/// With culling off, a shape of up to this many chunks is drawn whole; a larger one, in view.
const MOST_UNCULLED_CHUNKS: f64 = 256.0;
/// Only a transform that all but flattens a shape brings more chunks than this into view.
const MOST_CHUNKS: usize = 1 << 16;
const WHITE: Rgba8 = Rgba8 { r: 255, g: 255, b: 255, a: 255 };

/// A zoom step: the meshes of one serve from half its scale up to its scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step(pub i16);

impl Step {
    #[inline]
    pub fn of(to_pixels: Affine) -> Self {
        Self((ChunkGrid::step_scale(to_pixels.max_scale()).to_bits() >> 52) as i16 - 1023)
    }

    #[inline]
    fn scale(self) -> f64 {
        f64::from_bits(((self.0 + 1023) as u64) << 52)
    }

    /// The space of a whole mesh within these bounds.
    pub fn space(self, bounds: Aabb) -> MeshSpace {
        let spacing = ORIGIN_SPACING / self.scale();
        MeshSpace {
            origin: ((bounds.center().to_vec2() / spacing).round() * spacing + Vec2::ZERO)
                .to_point(),
            ..MeshSpace::new(self.scale())
        }
    }

    /// Whether the shape is opaque and has only shadows, which move no ink by as much as a pixel at this step.
    pub fn hides_effects(self, shape: &Shape) -> bool {
        shape.effects().iter().all(|effect| match effect {
            Effect::DropShadow(shadow) | Effect::InnerShadow(shadow) => {
                (shadow.offset.x.abs()
                    + shadow.offset.y.abs()
                    + shadow.spread.abs()
                    + BLUR_REACH * shadow.sigma)
                    * self.scale()
                    < 1.0
                    && shape.has_opaque_fill()
            }
            _ => false,
        })
    }

    fn needs_chunks(self, ink: Ink) -> bool {
        ink.bounds.size().max_side() * self.scale() + 2.0 * ink.margin > ChunkGrid::PIXELS
    }
}

/// One of the things that a shape is drawn as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Fill,
    Stroke,
    /// The two halves of an inside or outside stroke: it at twice its width, and the fill in white.
    DoubleStroke,
    Silhouette,
}

fn color_of(paint: &Paint) -> Rgba8 {
    paint.as_rgba8().unwrap_or(WHITE)
}

fn stroke_style<'a>(
    shape: &'a Shape,
    pen: crate::style::Pen,
    paint: &Paint,
    alpha: f32,
) -> StrokeStyle<'a> {
    StrokeStyle {
        pen,
        dashes: shape.dashes(),
        color: color_of(paint),
        may_overlap: shape.has_opaque_stroke() && alpha == 1.0,
        exact: None,
    }
}

/// Whether one mesh draws the shape, without its effects, at this step and under a transform that keeps angles.
pub(super) fn is_plain(shape: &Shape, step: Step) -> bool {
    let has_one_program = matches!(
        (shape.fill_paint(), shape.stroke_paint()),
        (None | Some(Paint::Solid(_)), None | Some(Paint::Solid(_)))
            | (Some(Paint::Gradient(_)), None)
            | (None, Some(Paint::Gradient(_)))
    );
    let has_plain_stroke = || {
        let stroke = shape.pen().zip(shape.stroke_paint());
        stroke.is_none_or(|(pen, paint)| {
            pen.align == Align::Center
                && !stroke_style(shape, pen, &paint, 1.0).needs_exact_transform(Affine::IDENTITY)
        })
    };

    has_one_program && has_plain_stroke() && !step.needs_chunks(shape.painted_quickly())
}

/// `relative` leads from the mesh's shape to scene units less the camera's centre.
#[inline]
pub(super) fn mesh_params(
    lens: Affine,
    relative: Affine,
    origin: Point,
    step: Step,
    alpha: f32,
    clip: Option<&InlineClip>,
) -> Params {
    let mut params =
        Params::new(linear((lens * relative).pre_scale(step.scale().recip())), alpha, clip);
    let at = lens * (relative * origin);
    [params.style[2], params.style[3]] = [at.x as f32, at.y as f32];
    params
}

/// A mesh that may be drawn in chunks.
struct Request<'a> {
    key: MeshKey,
    variant: Variant,
    /// In the space that `relative` starts from.
    ink: Ink,
    relative: Affine,
    paint: Option<&'a Paint>,
}

impl<K> Planner<'_, K> {
    /// The caller must keep the result under this key and variant before it orders another.
    pub(super) fn order_mesh(
        &mut self,
        (key, variant): (MeshKey, Variant),
        space: MeshSpace,
        paint: Option<&Paint>,
        design: Design,
    ) -> Resident {
        let (gradient, design) = match paint {
            Some(Paint::Gradient(gradient)) => match GradientRecord::new(gradient, &space) {
                Some(record) => (Some(Box::new(record)), design),
                None => (None, Design::Blank),
            },
            _ => (None, design),
        };
        self.frame.stats.meshes_made += 1;
        let order = Order { key, variant, space, gradient, design };
        self.frame.workshop.place(order, &mut self.frame.meshes)
    }

    pub(super) fn whole_mesh(&mut self, key: MeshKey, shape: &Shape) -> Resident {
        let (fill, stroke) = (shape.fill_paint(), shape.stroke_paint());
        let mut coats = [
            fill.as_ref().map(|paint| Coat::Fill(shape.rule(), color_of(paint))),
            (shape.pen().zip(stroke.as_ref()))
                .map(|(pen, paint)| Coat::stroke(stroke_style(shape, pen, paint, 1.0))),
        ];
        if shape.is_stroke_first() {
            coats.reverse();
        }
        let (space, geometry) =
            (Step(key.step).space(shape.geometry().bounds()), shape.geometry().clone());
        self.order_mesh(
            (key, Variant::default()),
            space,
            fill.or(stroke).as_ref(),
            Design::Shape { geometry, coats },
        )
    }

    /// Sets the jobs that draw a shape's fill and stroke.
    pub(super) fn shape(&mut self, leaf: Placed, context: &Context) {
        let Content::Shape(shape) = self.list.scene.node(leaf.slot).stored.content() else {
            return;
        };
        let mut parts = [shape.pen().map(|_| Part::Stroke), shape.fill_paint().map(|_| Part::Fill)];
        if shape.is_stroke_first() {
            parts.reverse();
        }
        self.jobs.extend(parts.into_iter().flatten().map(|part| Job::Part {
            leaf,
            part,
            context: *context,
        }));
    }

    pub(super) fn part(
        &mut self,
        leaf: Placed,
        part: Part,
        context: &Context,
    ) -> Result<(), GpuError> {
        let node = self.list.scene.node(leaf.slot);
        let Content::Shape(shape) = node.stored.content() else { return Ok(()) };
        let relative = self.relative(leaf);
        let to_pixels = context.lens * relative;
        let key = |form| MeshKey {
            node: node.id(leaf.slot),
            version: node.version,
            step: Step::of(to_pixels).0,
            form,
        };
        let outline = Ink::from(shape.geometry().bounds());

        let (Part::Stroke | Part::DoubleStroke, Some(pen), Some(paint)) =
            (part, shape.pen(), shape.stroke_paint())
        else {
            let (form, paint) = if part == Part::Fill {
                (MeshForm::Fill, shape.fill_paint())
            } else {
                (MeshForm::Silhouette, None)
            };
            let color = paint.as_ref().map_or(WHITE, color_of);
            let request = Request {
                key: key(form),
                variant: Variant::default(),
                ink: outline,
                relative,
                paint: paint.as_ref(),
            };
            let design = || Design::of(shape.geometry(), Coat::Fill(shape.rule(), color));
            self.draw_chunks(&request, context, design);
            return Ok(());
        };
        let painted = if shape.effects().is_empty() {
            Ink { bounds: node.stored.oriented_ink().local, ..node.stored.ink() }
        } else {
            shape.painted_quickly()
        };
        let equivalent =
            centered_equivalent(shape.geometry(), &pen).filter(|_| shape.dashes().is_none());
        if part == Part::Stroke && pen.align != Align::Center && equivalent.is_none() {
            let context = Context {
                window: painted.on_screen(to_pixels).round_out().intersection(context.window),
                ..*context
            };
            let cut = (
                Subject::Part(leaf, Part::Silhouette),
                if pen.align == Align::Inside { Cutting::Inside } else { Cutting::Outside },
            );
            return self.layer(Layer {
                cuts: smallvec::smallvec![cut],
                ..Layer::of(Subject::Part(leaf, Part::DoubleStroke), context)
            });
        }
        let (geometry, pen) = equivalent
            .as_ref()
            .map_or((shape.geometry(), pen.centered()), |(geometry, pen)| (geometry, *pen));
        let mut style = stroke_style(shape, pen, &paint, context.alpha);
        let mut variant = Variant::default();
        if style.needs_exact_transform(to_pixels) {
            // A turn alone changes no such mesh, and need not make another.
            let exact = linear(if to_pixels.keeps_angles() {
                Affine::scale(to_pixels.max_scale())
            } else {
                to_pixels
            });
            let [a, b, c, d] = exact.map(f64::from);
            (style.exact, variant.exact) =
                (Some(Affine::new([a, b, c, d, 0.0, 0.0])), exact.map(f32::to_bits));
        }
        let ink = if part == Part::DoubleStroke { shape.painted_quickly() } else { painted };
        let request = Request {
            key: key(MeshForm::Stroke { may_overlap: style.may_overlap }),
            variant,
            ink,
            relative,
            paint: Some(&paint),
        };
        self.draw_chunks(&request, context, || Design::of(geometry, Coat::stroke(style)));
        Ok(())
    }

    pub(super) fn clip_parts(&mut self, group: Placed, context: &Context) {
        let (node, stored) = (self.list.scene.node(group.slot), self.list.scene.group(group.slot));
        for (clip_part, part) in (0..).zip(stored.group.clip.iter().flat_map(|clip| &clip.parts)) {
            let relative = self.list.record.frames[group.frame as usize].relative * part.transform;
            let key = MeshKey {
                node: node.id(group.slot),
                version: node.version,
                step: Step::of(context.lens * relative).0,
                form: MeshForm::Clip,
            };
            let request = Request {
                key,
                variant: Variant { clip_part, ..Variant::default() },
                ink: part.geometry.bounds().into(),
                relative,
                paint: None,
            };
            self.draw_chunks(&request, context, || {
                Design::of(&part.geometry, Coat::Fill(part.rule, WHITE))
            });
        }
    }

    /// The mesh and its step. Once time is up, that may be a step nearby, unless it is a chunk's.
    fn mesh_at_hand(&mut self, key: MeshKey, variant: Variant) -> Option<(Step, Resident)> {
        let at = |meshes: &Meshes, step| {
            Some((Step(step), meshes.find(MeshKey { step, ..key }, variant)?))
        };
        at(&self.frame.meshes, key.step).or_else(|| {
            let mut nearby = [1, -1, 2, -2, 3, -3].into_iter();
            (self.frame.is_out_of_time() && variant.chunk.is_none())
                .then(|| nearby.find_map(|offset| at(&self.frame.meshes, key.step + offset)))?
        })
    }

    /// Draws a mesh whole if it is small, and otherwise those of its chunks that are needed.
    fn draw_chunks(
        &mut self,
        request: &Request<'_>,
        context: &Context,
        design: impl Fn() -> Design,
    ) {
        let Request { key, ink, relative, .. } = *request;
        let (to_pixels, step) = (context.lens * relative, Step(key.step));
        let Some(inverse) = to_pixels.invert().filter(|_| !ink.bounds.is_empty()) else {
            return;
        };
        let clip = context.clip_for(ink.on_screen(to_pixels));
        let mut template = Params::new([0.0; 4], context.alpha, clip);
        let image = match request.paint {
            Some(Paint::Image(image)) => match self.frame.image(image, inverse, &mut template) {
                None => return,
                found => found,
            },
            _ => None,
        };
        // A stroke may be faded, where it or its dashes are under a pixel.
        let is_opaque = !matches!(key.form, MeshForm::Stroke { .. })
            && request.paint.map_or(WHITE, color_of).a == u8::MAX
            && context.alpha == 1.0;
        let mut draw = |planner: &mut Self,
                        variant: Variant,
                        space: MeshSpace,
                        cell_rows: Option<[[f32; 4]; 2]>| {
            let (step, resident) = planner.mesh_at_hand(key, variant).unwrap_or_else(|| {
                let made = planner.order_mesh((key, variant), space, request.paint, design());
                planner.frame.meshes.keep(key, variant, made);
                (step, made)
            });
            let placed =
                mesh_params(context.lens, relative, resident.origin, step, context.alpha, clip);
            (template.shape, template.style) = (placed.shape, placed.style);
            template.set(5, cell_rows.unwrap_or_default());
            let program = image.map(|image| image.0).or(resident.gradient).map_or(
                match (clip, cell_rows) {
                    (Some(_), _) => Program::Cut,
                    (None, Some(_)) if is_opaque => Program::OpaqueChunk,
                    (None, Some(_)) => Program::Chunk,
                    (None, None) => Program::Plain,
                },
                Program::Painted,
            );
            if resident.piece.count > 0 {
                let params = planner.frame.keep_params(template);
                planner.frame.draw_mesh(
                    program,
                    params,
                    image.map_or(0, |image| image.1),
                    &resident,
                );
            }
        };
        if !step.needs_chunks(ink) {
            return draw(self, request.variant, step.space(ink.bounds), None);
        }

        let grid = ChunkGrid::new(to_pixels);
        let (size, inked) =
            (grid.cell_size(), ink.bounds.expand((ink.margin + 1.0) * inverse.max_scale()));
        let is_whole = self.list.record.mode == CullMode::None
            && (inked.width() / size.x + 1.0) * (inked.height() / size.y + 1.0)
                <= MOST_UNCULLED_CHUNKS;
        let window = Obb::new(context.window.expand(1.0), inverse);
        // Cells are counted from the one at the surface's origin, so that f32 can tell them apart.
        let base = grid.cell_at(inverse * Point::ZERO);
        let to_cells = inverse
            .then_translate(-grid.cell_bounds(base).min.to_vec2())
            .then_scale_non_uniform(size.x.recip(), size.y.recip());
        for (tried, cell) in
            grid.cells(if is_whole { inked } else { inked.intersection(window.aabb()) }).enumerate()
        {
            if tried == MOST_CHUNKS {
                self.frame.stats.failed.push(key.node);
                break;
            }
            let bounds = grid.cell_bounds(cell);
            if is_whole || window.touches(bounds) {
                let variant = Variant {
                    chunk: Some((cell, [size.x, size.y].map(f64::to_bits))),
                    ..request.variant
                };
                let space = MeshSpace {
                    origin: bounds.min,
                    scale: step.scale(),
                    window: Aabb::new(0.0, 0.0, size.x, size.y).expand_by(size * CHUNK_OVERLAP),
                };
                let number = Vec2::new(
                    cell[0].wrapping_sub(base[0]) as f64,
                    cell[1].wrapping_sub(base[1]) as f64,
                );
                draw(
                    self,
                    variant,
                    space,
                    Some([linear(to_cells), pair(to_cells.translation(), number)]),
                );
            }
        }
    }
}
