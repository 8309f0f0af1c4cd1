//! Plans a filter: first what each step must supply, from the result backward, and then the steps.
//!
//! A wide blur asks its input for fewer, larger pixels, down to the source, which is then drawn
//! that coarsely. So no picture is much larger than the view, however deep the zoom.

use kurbo::{Affine, Vec2};
use peniko::{Compose, Mix};
use smallvec::{SmallVec, smallvec};

use super::picture::Step;
use super::{Picture, Resources};
use crate::Aabb;
use crate::geom::AffineExt;
use crate::gpu::GpuError;
use crate::gpu::params::{Row, row};
use crate::gpu::pipelines::PictureOp;
use crate::ink::{ANTIALIAS_MARGIN, BLUR_REACH, Ink};
use crate::style::{Filter, FilterInput, FilterOp, FilterStep};

/// A blur is worked on pixels so large that its deviation spans fewer than this.
const WIDEST_BLUR: f64 = 6.0;
const WIDEST_MORPHOLOGY: f64 = 256.0;
/// A blur narrower than this moves no 8-bit level.
const NARROWEST_BLUR: f64 = 0.25;
/// The variance that shrinking and then enlarging adds, in the large pixels.
const RESAMPLING_VARIANCE: f64 = 0.25;
/// A filter that reaches no further than this, in pixels, has its source drawn just once.
const NEAR_REACH: f64 = 192.0;
const MOST_REQUESTS: usize = 32;

/// Some pixels of a step's result. Each is `grain` pixels of the filter's space wide and high.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub grain: Vec2,
    /// In those large pixels.
    pub area: Aabb,
}

impl Request {
    /// From the filter's space to the request's pixels.
    pub fn scale(&self) -> Affine {
        Affine::scale_non_uniform(self.grain.x.recip(), self.grain.y.recip())
    }

    fn per_pixel(&self, length: Vec2) -> Vec2 {
        Vec2::new(length.x / self.grain.x, length.y / self.grain.y)
    }

    /// The same part of the picture in pixels of another grain, with one more for interpolation.
    fn at_grain(&self, grain: Vec2) -> Self {
        let ratio = Affine::scale_non_uniform(self.grain.x / grain.x, self.grain.y / grain.y);
        let border = if grain.x > self.grain.x || grain.y > self.grain.y { 1.0 } else { 0.0 };
        Self { grain, area: self.area.transform(ratio).round_out().expand(border) }
    }

    /// Coarse enough that `length` spans fewer than `most` pixels.
    fn coarsened(&self, length: Vec2, most: f64) -> Self {
        let coarsen = |length: f64, grain: f64| {
            if length / grain < most {
                grain
            } else {
                ((length / most).log2().floor() + 1.0).exp2()
            }
        };
        self.at_grain(Vec2::new(coarsen(length.x, self.grain.x), coarsen(length.y, self.grain.y)))
    }

    fn grown(self, by: Vec2) -> Self {
        Self { area: self.area.expand_by(by), ..self }
    }
}

#[derive(Debug, Default)]
struct Node {
    /// Where it may paint, in the filter's space.
    ink: Aabb,
    requests: SmallVec<[(Request, Option<Picture>); 1]>,
}

impl Node {
    /// The part of a request that may have ink.
    fn inked(&self, request: Request) -> Request {
        Request {
            area: request
                .area
                .intersection(self.ink.transform(request.scale()).round_out().expand(1.0)),
            ..request
        }
    }

    fn ask(&mut self, request: Request) -> Result<(), GpuError> {
        let request = self.inked(request);
        let is_near = |asked: &Request| {
            asked.grain == request.grain
                && asked.area.merge(request.area).area()
                    <= 1.5 * (asked.area.area() + request.area.area())
        };
        match self.requests.iter().position(|asked| is_near(&asked.0)) {
            _ if request.area.area() <= 0.0 => {}
            Some(at) => self.requests[at].0.area = self.requests[at].0.area.merge(request.area),
            None if self.requests.len() == MOST_REQUESTS => {
                return Err(GpuError::TooMany("far-apart offsets in one filter"));
            }
            None => self.requests.push((request, None)),
        }
        Ok(())
    }

    /// The picture that was made for a request, in the request's pixels.
    fn answer(&self, request: Request) -> Option<Picture> {
        let area = self.inked(request).area;
        let (_, picture) = self.requests.iter().find(|(asked, _)| {
            area.area() > 0.0 && asked.grain == request.grain && asked.area.contains(area)
        })?;
        *picture
    }
}

/// A filter, worked out for one layer.
#[derive(Debug)]
pub(super) struct FilterPlan {
    /// From the layer's parent's pixels to the filter's space, where its axes are upright.
    pub to_space: Affine,
    /// From the filtered group's units to that space.
    placement: Affine,
    /// The source, and then each step.
    nodes: Vec<Node>,
    wanted: Request,
    /// What must be drawn of the source.
    pub sources: SmallVec<[Request; 2]>,
}

fn node_of(input: FilterInput) -> usize {
    match input {
        FilterInput::Source => 0,
        FilterInput::Step(step) => step + 1,
    }
}

fn magnitude(vector: Vec2) -> Vec2 {
    Vec2::new(vector.x.abs(), vector.y.abs())
}

impl FilterPlan {
    /// The plan for `area` of the result. `None` if the transform flattens it.
    pub fn new(
        filter: &Filter,
        content: Ink,
        to_pixels: Affine,
        area: Aabb,
        longest_side: u32,
    ) -> Result<Option<Self>, GpuError> {
        let ([_, b, c, ..], scales) = (to_pixels.as_coeffs(), to_pixels.axis_scales());
        let turn = if b == 0.0 && c == 0.0 {
            Affine::IDENTITY
        } else {
            to_pixels.linear().pre_scale_non_uniform(scales.x.recip(), scales.y.recip())
        };
        let Some(to_space) = turn.invert() else { return Ok(None) };
        let [a, _, _, d, e, f] = (to_space * to_pixels).as_coeffs();
        let placement = Affine::new([a, 0.0, 0.0, d, e, f]);

        let ink_in_space = |ink: Ink| ink.on_screen(placement).round_out();
        let inks = std::iter::once(content).chain(filter.step_inks(content));
        let nodes: Vec<_> =
            inks.map(|ink| Node { ink: ink_in_space(ink), ..Node::default() }).collect();
        let border = if turn == Affine::IDENTITY { 0.0 } else { 1.0 };
        let fine = Request {
            grain: Vec2::splat(1.0),
            area: area
                .transform(to_space)
                .expand(border)
                .round_out()
                .intersection(nodes[nodes.len() - 1].ink),
        };
        // Only a strong skew stretches the view past a texture.
        let room =
            f64::from(longest_side) - 4.0 * WIDEST_MORPHOLOGY.min(f64::from(longest_side) / 8.0);
        let wanted = if turn == Affine::IDENTITY {
            fine
        } else {
            fine.coarsened(fine.area.size().to_vec2(), room)
        };

        let mut plan = Self { to_space, placement, nodes, wanted, sources: SmallVec::new() };
        plan.nodes[filter.steps.len()].ask(wanted)?;
        for (at, step) in filter.steps.iter().enumerate().rev() {
            for asked in 0..plan.nodes[at + 1].requests.len() {
                let needed = plan.input_request(&step.op, plan.nodes[at + 1].requests[asked].0);
                step.op
                    .inputs()
                    .into_iter()
                    .try_for_each(|input| plan.nodes[node_of(input)].ask(needed))?;
            }
        }

        let reach = filter.reach().offsets.transform(placement.linear());
        let requests = plan.nodes[0].requests.iter().map(|request| request.0);
        plan.sources = if Aabb::around(kurbo::Point::ZERO, wanted.grain * NEAR_REACH)
            .contains(reach)
            && requests.len() > 0
        {
            let area = requests.map(|request| request.at_grain(wanted.grain).area).collect();
            smallvec![plan.nodes[0].inked(Request { area, ..wanted })]
        } else {
            requests.collect()
        };
        plan.sources.retain(|source| source.area.area() > 0.0);
        Ok(Some(plan))
    }

    fn length(&self, units: Vec2) -> Vec2 {
        magnitude(self.placement.vector(units))
    }

    /// A blur's own pixels, its deviations in them, and its taps to each side.
    fn blur(&self, sigma: Vec2, request: Request) -> (Request, [f64; 2], Vec2) {
        let own = request.coarsened(self.length(sigma), WIDEST_BLUR);
        let sigma = own.per_pixel(self.length(sigma));
        let deviations =
            [(sigma.x, own.grain.x > request.grain.x), (sigma.y, own.grain.y > request.grain.y)]
                .map(|(sigma, is_resampled)| {
                    if is_resampled { (sigma * sigma - RESAMPLING_VARIANCE).sqrt() } else { sigma }
                });
        let [x, y] = deviations
            .map(|sigma| if sigma < NARROWEST_BLUR { 0.0 } else { (sigma * BLUR_REACH).ceil() });
        (own, deviations, Vec2::new(x, y))
    }

    /// A morphology's own pixels, and its radii in them.
    fn morphology(&self, radius: Vec2, request: Request) -> (Request, Vec2) {
        let own = request.coarsened(self.length(radius), WIDEST_MORPHOLOGY);
        (own, own.per_pixel(self.length(radius)).round())
    }

    /// A move in a request's pixels. At full size it is by whole ones, which keeps edges sharp.
    fn offset(&self, by: Vec2, request: Request) -> Vec2 {
        request.per_pixel(self.placement.vector(by).round())
    }

    fn input_request(&self, op: &FilterOp, request: Request) -> Request {
        match *op {
            FilterOp::Offset(_, by) => Request {
                area: request.area.translate(-self.offset(by, request)).round_out(),
                ..request
            },
            FilterOp::Blur(_, sigma) => {
                let (own, _, taps) = self.blur(sigma, request);
                own.grown(taps)
            }
            FilterOp::Morphology(_, radius) => {
                let (own, radii) = self.morphology(radius, request);
                own.grown(radii)
            }
            _ => request,
        }
    }

    /// Plans the steps, given the pictures of [`Self::sources`]. The result is in the pixels of the
    /// layer's parent, and cut to `ink`.
    pub fn run(
        mut self,
        filter: &Filter,
        sources: &[Option<Picture>],
        ink: Ink,
        frame: &mut Resources,
    ) -> Result<Option<Picture>, GpuError> {
        for at in 0..self.nodes[0].requests.len() {
            let request = self.nodes[0].requests[at].0;
            let drawn = self.sources.iter().zip(sources).find(|(source, _)| {
                source.grain == request.grain && source.area.contains(request.area)
            });
            self.nodes[0].requests[at].1 = match (drawn, self.sources.first().zip(sources.first()))
            {
                (Some((_, picture)), _) => *picture,
                (None, Some((source, Some(picture)))) => {
                    let block = source.per_pixel(request.grain);
                    let fine = picture.seen_through(Affine::scale_non_uniform(block.x, block.y));
                    frame.step(Step::new(
                        PictureOp::Shrink,
                        [Some(&fine), None],
                        request.area,
                        &[row([block.x, block.y, 0.0, 0.0])],
                    ))?
                }
                (None, _) => None,
            };
        }
        for (at, step) in filter.steps.iter().enumerate() {
            for asked in 0..self.nodes[at + 1].requests.len() {
                let request = self.nodes[at + 1].requests[asked].0;
                let needed = self.input_request(&step.op, request);
                let inputs: SmallVec<[_; 2]> = step
                    .op
                    .inputs()
                    .into_iter()
                    .map(|input| self.nodes[node_of(input)].answer(needed))
                    .collect();
                let picture = self.step(
                    step,
                    request,
                    [inputs.first(), inputs.get(1)].map(|input| input?.as_ref()),
                    frame,
                )?;
                let region = step
                    .region
                    .transform(self.placement)
                    .expand(-1e-3)
                    .round_out()
                    .transform(request.scale());
                self.nodes[at + 1].requests[asked].1 =
                    picture.and_then(|picture| picture.cropped(region));
            }
        }
        // Culling allows for a pixel past the ink box, and a turned edge fades over half of one.
        let on_screen = ink.on_screen(self.placement);
        let ink = if self.to_space == Affine::IDENTITY {
            on_screen.round_out()
        } else {
            on_screen.expand(-ANTIALIAS_MARGIN / 2.0)
        };
        let result = self.nodes[filter.steps.len()]
            .answer(self.wanted)
            .and_then(|picture| picture.seen_through(self.wanted.scale()).cropped(ink));
        Ok(result.map(|picture| picture.seen_through(self.to_space)))
    }

    fn step(
        &self,
        step: &FilterStep,
        request: Request,
        [a, b]: [Option<&Picture>; 2],
        frame: &mut Resources,
    ) -> Result<Option<Picture>, GpuError> {
        let is_linear = step.linear;
        let mut make = |op, inputs, style, rows: &[Row]| {
            frame.step(Step { is_linear, style, ..Step::new(op, inputs, request.area, rows) })
        };
        let from_own = |picture: Option<Picture>, own: Request| {
            picture.map(|picture| picture.seen_through(own.scale() * request.scale().inverse()))
        };
        match (&step.op, a, b) {
            (FilterOp::Flood(color), ..) => {
                let rows = [[0.0; 4], [0.0; 4], [0.0; 4], [0.0; 4], color.components];
                frame.step(Step::new(PictureOp::Matrix, [None; 2], request.area, &rows))
            }
            (FilterOp::ColorMatrix(_, matrix), ..) if a.is_some() || matrix[19] > 0.0 => {
                let columns: [Row; 5] = std::array::from_fn(|column| {
                    std::array::from_fn(|channel| matrix[channel * 5 + column])
                });
                make(PictureOp::Matrix, [a, None], [0.0; 2], &columns)
            }
            (FilterOp::Arithmetic(.., k), ..) if a.or(b).is_some() || k[3] > 0.0 => {
                make(PictureOp::Composite, [a, b], [1.0, 0.0], &[*k])
            }
            (_, None, None) => Ok(None),
            (FilterOp::Offset(_, by), ..) => {
                Ok(a.map(|a| a.seen_through(Affine::translate(-self.offset(*by, request)))))
            }
            (FilterOp::Alpha(_), ..) => Ok(a.map(|a| a.alpha_only())),
            (FilterOp::Blur(_, sigma), Some(a), _) => {
                let (own, deviations, taps) = self.blur(*sigma, request);
                let passes = [
                    (Vec2::new(1.0, 0.0), taps.x, deviations[0]),
                    (Vec2::new(0.0, 1.0), taps.y, deviations[1]),
                ];
                Ok(from_own(
                    frame.line_steps(PictureOp::Blur, a, own.area, is_linear, &passes)?,
                    own,
                ))
            }
            (FilterOp::Morphology(_, radius), Some(a), _) => {
                let (own, radii) = self.morphology(*radius, request);
                let along = [
                    (Vec2::new(1.0, 0.0), radii.x, radius.x),
                    (Vec2::new(0.0, 1.0), radii.y, radius.y),
                ];
                let passes: SmallVec<[_; 6]> = along
                    .into_iter()
                    .flat_map(|(axis, radius, sign)| {
                        strides(radius)
                            .map(move |(stride, taps)| (axis * stride, taps, sign.signum()))
                    })
                    .collect();
                Ok(from_own(
                    frame.line_steps(PictureOp::Morphology, a, own.area, is_linear, &passes)?,
                    own,
                ))
            }
            (FilterOp::Blend(.., mix), ..) if *mix != Mix::Normal => make(
                PictureOp::Blend,
                [a, b],
                [1.0, 0.0],
                &[[f32::from(*mix as u8), 1.0, 0.0, 0.0]],
            ),
            (FilterOp::Blend(..) | FilterOp::Composite(..), ..) => {
                let factors = porter_duff(if let FilterOp::Composite(.., compose) = step.op {
                    compose
                } else {
                    Compose::SrcOver
                });
                // An input may be missing or blank by what was culled. So the other is never just
                // passed on, which would skip the rounding of this pass.
                match (a, b) {
                    (Some(_), None) if factors[0] == 0.0 => Ok(None),
                    (None, Some(_)) if factors[2] == 0.0 => Ok(None),
                    _ => make(PictureOp::Composite, [a, b], [0.0; 2], &[factors]),
                }
            }
            _ => Ok(a.copied()),
        }
    }
}

/// The stride and the taps to each side of passes that together cover a radius without a gap.
fn strides(radius: f64) -> impl Iterator<Item = (f64, f64)> {
    let mut covered = 0.0_f64;
    std::iter::from_fn(move || {
        let stride = (2.0 * covered + 1.0).min(radius - covered);
        let taps = (covered < radius).then(|| ((radius - covered) / stride).floor().min(8.0))?;
        covered += stride * taps;
        Some((stride, taps))
    })
}

/// Each input's factor, as a constant and a multiple of the other's alpha.
pub(super) fn porter_duff(compose: Compose) -> Row {
    let (none, all, within, without) = ([0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, -1.0]);
    let (top, under) = match compose {
        Compose::Clear => (none, none),
        Compose::Copy => (all, none),
        Compose::Dest => (none, all),
        Compose::SrcOver => (all, without),
        Compose::DestOver => (without, all),
        Compose::SrcIn => (within, none),
        Compose::DestIn => (none, within),
        Compose::SrcOut => (without, none),
        Compose::DestOut => (none, without),
        Compose::SrcAtop => (within, without),
        Compose::DestAtop => (without, within),
        Compose::Xor => (without, without),
        Compose::Plus | Compose::PlusLighter => (all, all),
    };
    [top[0], top[1], under[0], under[1]]
}

impl Resources {
    /// Plans passes that each read along a line: its step, its taps to each side, and a number for
    /// the program.
    fn line_steps(
        &mut self,
        op: PictureOp,
        input: &Picture,
        area: Aabb,
        is_linear: bool,
        passes: &[(Vec2, f64, f64)],
    ) -> Result<Option<Picture>, GpuError> {
        let mut reach: Vec2 = passes
            .iter()
            .map(|&(step, taps, _)| step * taps)
            .fold(Vec2::ZERO, |sum, reach| sum + reach);
        let mut picture = Some(*input);
        if reach != Vec2::ZERO
            && (!input.is_aligned() || (input.is_linear != is_linear && !input.is_alpha_only))
        {
            picture = self.step(Step {
                is_linear,
                ..Step::new(
                    PictureOp::Draw,
                    [Some(input), None],
                    area.expand_by(reach).intersection(input.bounds()),
                    &[],
                )
            })?;
        }
        for &(step, taps, number) in passes.iter().filter(|pass| pass.1 > 0.0) {
            let Some(input) = picture else { break };
            reach -= step * taps;
            let made = area.expand_by(reach).intersection(input.bounds().expand_by(step * taps));
            picture = self.step(Step {
                is_linear,
                ..Step::new(op, [Some(&input), None], made, &[row([step.x, step.y, taps, number])])
            })?;
        }
        Ok(picture)
    }
}
