//! A `DrawList` as calls to another renderer, whose paths and paints are made once for each shape.
//!
//! It draws fills, centred strokes, gradients, the drop shadows of round rectangles, and layers
//! with a clip, an opacity, a blend mode and an alpha mask. An image is drawn in its mean colour.
//! Other effects, luminance masks and custom leaves are left out.

use std::rc::Rc;

use cull2d::cull::{Layer, Leaf};
use cull2d::kurbo::{Affine, BezPath, Rect, Stroke};
use cull2d::peniko::{BlendMode, Color, Compose, Fill};
use cull2d::scene::{Clip, MaskKind};
use cull2d::style::Units;
use cull2d::{Aabb, DrawList, Effect, Geometry, LeafContent, NodeId, Paint, Shape, Step};

/// How far a curve may stray from an arc, in the shape's units.
const TOLERANCE: f64 = 0.01;

/// What a renderer must be able to do. Every transform ends in pixels.
pub trait Canvas {
    type Path;
    type Brush;
    type Pen;

    fn path(outline: Outline) -> Self::Path;
    fn brush(paint: &Paint) -> Self::Brush;
    fn pen(stroke: Stroke) -> Self::Pen;

    fn fill(&mut self, transform: Affine, path: &Self::Path, rule: Fill, brush: &Self::Brush);
    fn stroke(
        &mut self,
        transform: Affine,
        path: &Self::Path,
        pen: &Self::Pen,
        brush: &Self::Brush,
    );
    fn shadow(&mut self, transform: Affine, shadow: &SoftRect);
    /// Nothing in the layer shows outside the pixels of `area`.
    fn push(&mut self, transform: Affine, area: Aabb, style: &LayerStyle<Self::Path>);
    fn pop(&mut self, transform: Affine, style: &LayerStyle<Self::Path>);
}

/// A renderer that draws on the CPU.
pub trait Painter {
    type Canvas: Canvas;

    /// [Plays](DisplayList::play) the calls over white.
    fn paint(&mut self, calls: &DisplayList<Self::Canvas>, shift: Affine);
    fn pixels(&self) -> &[[u8; 4]];
}

/// A path, and the rectangle that it is, for renderers that draw those faster.
pub struct Outline {
    pub path: BezPath,
    pub rect: Option<Rect>,
}

impl Outline {
    fn of(geometry: &Geometry) -> Self {
        let rect = if let Geometry::Rect(rect) = *geometry { Some(rect.into()) } else { None };
        Self { path: geometry.to_path(TOLERANCE), rect }
    }

    /// Parts that overlap are taken to wind the same way.
    fn of_clip(clip: &Clip) -> Self {
        match &clip.parts[..] {
            [part] if part.transform == Affine::IDENTITY => Self::of(&part.geometry),
            parts => {
                let paths =
                    parts.iter().map(|part| part.transform * part.geometry.to_path(TOLERANCE));
                Self { path: paths.flatten().collect(), rect: None }
            }
        }
    }
}

/// A blurred round rectangle.
pub struct SoftRect {
    pub rect: Rect,
    pub radius: f64,
    pub sigma: f64,
    pub color: Color,
}

pub struct LayerStyle<P> {
    pub clip: Option<(P, Fill)>,
    pub opacity: f32,
    pub blend: BlendMode,
    /// False if it only clips, so that its content needs no picture of its own.
    pub is_isolated: bool,
}

/// A shape in a renderer's own types.
struct Art<C: Canvas> {
    path: C::Path,
    shadows: Vec<SoftRect>,
    fill: Option<(Fill, C::Brush)>,
    stroke: Option<(Width<C::Pen>, C::Brush)>,
    is_stroke_first: bool,
}

enum Width<P> {
    Local(P),
    /// Such a pen depends on the zoom.
    Pixels(Box<Stroke>),
}

impl<C: Canvas> Art<C> {
    fn new(shape: &Shape) -> Self {
        let shadows = shape.effects().iter().filter_map(|effect| {
            let Effect::DropShadow(shadow) = effect else { return None };
            let (rect, radius) = shape.geometry().round_rect_parts()?;
            let growth = shadow.spread + shape.pen().map_or(0.0, |pen| pen.width() / 2.0);
            let rect = rect.translate(shadow.offset).expand(growth).into();
            Some(SoftRect {
                rect,
                radius: (radius + growth).max(0.0),
                sigma: shadow.sigma,
                color: shadow.color,
            })
        });
        let stroke = shape.pen().zip(shape.stroke_paint()).map(|(pen, paint)| {
            let stroke = pen.to_kurbo(shape.dashes());
            let width = match pen.units {
                Units::Local => Width::Local(C::pen(stroke)),
                Units::Pixels => Width::Pixels(Box::new(stroke)),
            };
            (width, C::brush(&paint))
        });
        Self {
            path: C::path(Outline::of(shape.geometry())),
            shadows: shadows.collect(),
            fill: shape.fill_paint().map(|paint| (shape.rule(), C::brush(&paint))),
            stroke,
            is_stroke_first: shape.is_stroke_first(),
        }
    }

    fn draw(&self, canvas: &mut C, transform: Affine) {
        self.shadows.iter().for_each(|shadow| canvas.shadow(transform, shadow));
        if self.is_stroke_first {
            self.draw_stroke(canvas, transform);
        }
        if let Some((rule, brush)) = &self.fill {
            canvas.fill(transform, &self.path, *rule, brush);
        }
        if !self.is_stroke_first {
            self.draw_stroke(canvas, transform);
        }
    }

    fn draw_stroke(&self, canvas: &mut C, transform: Affine) {
        match &self.stroke {
            Some((Width::Local(pen), brush)) => canvas.stroke(transform, &self.path, pen, brush),
            Some((Width::Pixels(stroke), brush)) => {
                let pixel = transform.determinant().abs().sqrt().recip();
                let dashes = stroke.dash_pattern.iter().map(|length| length * pixel);
                let local = Stroke { width: stroke.width * pixel, ..(**stroke).clone() };
                let pen = C::pen(local.with_dashes(stroke.dash_offset * pixel, dashes));
                canvas.stroke(transform, &self.path, &pen, brush);
            }
            None => {}
        }
    }
}

enum Command<C: Canvas> {
    Draw(Rc<Art<C>>),
    Push(Rc<LayerStyle<C::Path>>, Aabb),
    Pop(Rc<LayerStyle<C::Path>>),
}

/// What was made from each node, by its slot, until the node is changed or its slot reused.
struct Cache<T>(Vec<Option<(NodeId, u64, Rc<T>)>>);

impl<T> Cache<T> {
    fn get(&mut self, node: NodeId, version: u64, make: impl FnOnce() -> T) -> Rc<T> {
        let slot = node.slot() as usize;
        if slot >= self.0.len() {
            self.0.resize(slot + 1, None);
        }
        self.0[slot].take_if(|kept| (kept.0, kept.1) != (node, version));
        self.0[slot].get_or_insert_with(|| (node, version, Rc::new(make()))).2.clone()
    }
}

/// The calls that draw a list of one scene.
pub struct DisplayList<C: Canvas> {
    commands: Vec<(Affine, Command<C>)>,
    art: Cache<Art<C>>,
    styles: Cache<LayerStyle<C::Path>>,
}

impl<C: Canvas> DisplayList<C> {
    pub fn new() -> Self {
        Self { commands: Vec::new(), art: Cache(Vec::new()), styles: Cache(Vec::new()) }
    }

    /// Replaces the calls with those of `list`.
    pub fn record<K>(&mut self, list: &DrawList<'_, K>) {
        self.commands.clear();
        let (mut steps, mut open) = (list.steps(), Vec::new());
        while let Some(step) = steps.next() {
            let (transform, area, style) = match step {
                Step::Leaf(leaf) => {
                    self.record_leaf(&leaf);
                    continue;
                }
                Step::Push(layer) => {
                    let style =
                        self.styles.get(layer.node, layer.revision, || style::<C, K>(&layer));
                    (layer.transform, layer.area, style)
                }
                // An alpha mask is a layer that keeps what is below it only where it paints.
                Step::PushMask(MaskKind::Alpha) => {
                    let &(transform, area, _) = open.last().expect("a mask is in a layer");
                    let blend = Compose::DestIn.into();
                    (
                        transform,
                        area,
                        Rc::new(LayerStyle { clip: None, opacity: 1.0, blend, is_isolated: true }),
                    )
                }
                Step::PushMask(MaskKind::Luminance) => {
                    steps.skip_layer();
                    continue;
                }
                Step::Pop => {
                    let (transform, _, style) = open.pop().expect("pushes and pops are balanced");
                    self.commands.push((transform, Command::Pop(style)));
                    continue;
                }
                Step::StandIns(_) => {
                    unimplemented!("stand-ins, which only `CullMode::Detail` makes")
                }
            };
            self.commands.push((transform, Command::Push(style.clone(), area)));
            open.push((transform, area, style));
        }
    }

    fn record_leaf<K>(&mut self, leaf: &Leaf<'_, K>) {
        if let LeafContent::Shape(shape) = leaf.content() {
            let art = self.art.get(leaf.node(), leaf.version().into(), || Art::new(shape));
            self.commands.push((leaf.transform(), Command::Draw(art)));
        }
    }

    /// Makes the calls. `shift` maps the pixels of the recorded list to the canvas's.
    pub fn play(&self, canvas: &mut C, shift: Affine) {
        for (transform, command) in &self.commands {
            let transform = shift * *transform;
            match command {
                Command::Draw(art) => art.draw(canvas, transform),
                Command::Push(style, area) => {
                    canvas.push(transform, area.transform(shift).round_out(), style)
                }
                Command::Pop(style) => canvas.pop(transform, style),
            }
        }
    }
}

fn style<C: Canvas, K>(layer: &Layer<'_, K>) -> LayerStyle<C::Path> {
    let group = layer.group;
    let clip = layer.clip().map(|clip| {
        (
            C::path(Outline::of_clip(clip)),
            clip.parts.first().map_or(Fill::NonZero, |part| part.rule),
        )
    });
    let is_isolated =
        group.opacity < 1.0 || group.blends() || group.mask.is_some() || layer.holds_blends();
    LayerStyle { clip, opacity: group.opacity, blend: group.blend, is_isolated }
}
