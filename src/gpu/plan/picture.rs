//! Offscreen pictures, and the steps that make one from others.

use kurbo::{Affine, Vec2};

use super::Resources;
use crate::Aabb;
use crate::geom::AffineExt;
use crate::gpu::GpuError;
use crate::gpu::commands::{Call, Draw};
use crate::gpu::params::{InlineClip, Params, Row, edges, linear, pair};
use crate::gpu::pipelines::{PictureOp, Program};
use crate::gpu::sheets::Spot;

/// The point that the pixels of an area count from: the origin, unless f32 would lose them there.
pub(super) fn far_origin(area: Aabb) -> Vec2 {
    const STEP: f64 = 32768.0;
    if area.is_finite() { (area.min.to_vec2() / STEP).trunc() * STEP } else { Vec2::ZERO }
}

/// Pixels in a texture, placed in some space. Moving, cutting or scaling one takes no pass.
#[derive(Clone, Copy, Debug)]
pub(super) struct Picture {
    pub spot: Spot,
    /// From the space to the picture's own grid of texels.
    to_grid: Affine,
    /// In that grid: the texels that there are, and the box that it is cut to.
    stored: Aabb,
    crop: Aabb,
    pub is_linear: bool,
    pub is_alpha_only: bool,
}

/// A picture as a program reads it.
struct Reading {
    rows: [Row; 4],
    flags: f32,
    is_general: bool,
}

impl Picture {
    /// A picture whose texels are the pixels of `area`.
    pub fn new(spot: Spot, area: Aabb) -> Self {
        Self {
            spot,
            to_grid: Affine::IDENTITY,
            stored: area,
            crop: Aabb::EVERYTHING,
            is_linear: false,
            is_alpha_only: false,
        }
    }

    /// The picture in another space, from which `to_here` leads to its present one.
    pub fn seen_through(self, to_here: Affine) -> Self {
        Self { to_grid: self.to_grid * to_here, ..self }
    }

    pub fn alpha_only(self) -> Self {
        Self { is_alpha_only: true, ..self }
    }

    /// The picture cut to a box. Its grid must be upright in its space.
    pub fn cropped(self, to: Aabb) -> Option<Self> {
        let finite = Aabb::around(kurbo::Point::ZERO, Vec2::splat(1e60));
        let crop = self.crop.intersection(to.intersection(finite).transform(self.to_grid));
        (crop.intersection(self.stored.expand(0.5)).area() > 0.0).then_some(Self { crop, ..self })
    }

    /// Whether its texels are the pixels of its space.
    pub fn is_aligned(&self) -> bool {
        let (shift, shown) = (self.to_grid.translation(), self.stored.intersection(self.crop));
        self.to_grid.linear() == Affine::IDENTITY
            && shift == shift.round()
            && shown == shown.round_out()
    }

    /// The whole pixels of its space that it may paint.
    pub fn bounds(&self) -> Aabb {
        let (spill, fade) = if self.is_aligned() { (0.0, 0.0) } else { (0.5, 0.5) };
        self.stored
            .expand(spill)
            .intersection(self.crop)
            .transform(self.to_grid.inverse())
            .expand(fade)
            .round_out()
    }

    /// For a program whose pixels count from `origin`, and that works in linear light or not.
    fn read(&self, origin: Vec2, as_linear: bool, by_texel: bool) -> Reading {
        let own = far_origin(self.stored);
        let map = self.to_grid.pre_translate(origin).then_translate(-own);
        let converts = self.is_linear != as_linear && !self.is_alpha_only;
        let is_general = converts || !(self.is_aligned() || by_texel);
        // A program that reads texel by texel knows no crop.
        let stored = if self.is_aligned() || by_texel {
            self.stored.intersection(self.crop.round_out())
        } else {
            self.stored
        };
        let to_texture = self.spot.corner - (self.stored.min.to_vec2() - own);
        let flags = u8::from(self.is_alpha_only)
            | if !converts {
                0
            } else if as_linear {
                2
            } else {
                4
            };
        let rows = [
            linear(map),
            pair(map.translation(), to_texture),
            edges(stored.translate(-own)),
            edges(self.crop.translate(-own)),
        ];
        Reading { rows, flags: flags.into(), is_general }
    }
}

/// A step that makes a picture.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step<'a> {
    pub op: PictureOp,
    pub inputs: [Option<&'a Picture>; 2],
    /// The pixels to make.
    pub area: Aabb,
    pub is_linear: bool,
    /// The first two numbers of `style`, and rows from the third on.
    pub style: [f32; 2],
    pub rows: &'a [Row],
}

impl<'a> Step<'a> {
    pub fn new(
        op: PictureOp,
        inputs: [Option<&'a Picture>; 2],
        area: Aabb,
        rows: &'a [Row],
    ) -> Self {
        Self { op, inputs, area, is_linear: false, style: [0.0; 2], rows }
    }
}

impl Resources {
    /// Draws the part of a picture in `area` on the current surface.
    pub(super) fn draw_picture(
        &mut self,
        picture: &Picture,
        area: Aabb,
        alpha: f32,
        clip: Option<&InlineClip>,
        as_linear: bool,
    ) {
        let area = area.intersection(picture.bounds());
        if area.area() > 0.0 {
            let reading = picture.read(Vec2::ZERO, as_linear, false);
            let mut params = Params::new(edges(area), alpha, clip);
            params.style[2] = reading.flags;
            params.set(8, reading.rows);
            self.surface().depth = self.sheets.depth_of(&picture.spot).max(self.surface().depth);
            self.draw(
                Program::Picture { op: PictureOp::Draw, general: reading.is_general },
                params,
                Call::Quads(1),
                [Some(picture.spot.source), None],
            );
        }
    }

    /// Plans a step. Its result is blank if its area is empty.
    pub(super) fn step(&mut self, step: Step<'_>) -> Result<Option<Picture>, GpuError> {
        let Step { op, inputs, area, is_linear, .. } = step;
        if area.area() <= 0.0 {
            return Ok(None);
        }
        self.sheets.check_size(area)?;
        let origin = far_origin(area);
        let mut params = Params::new(edges(area.translate(-origin)), 1.0, None);
        if op != PictureOp::Draw {
            (params.rows, params.style) =
                (Default::default(), [step.style[0], step.style[1], 0.0, 0.0]);
            params.rows[..step.rows.len()].copy_from_slice(step.rows);
        }
        let (mut general, mut depth) = (false, 0);
        for (at, picture) in inputs.iter().enumerate() {
            let Some(picture) = picture else { continue };
            let reading = picture.read(
                origin,
                is_linear,
                matches!(op, PictureOp::Shrink | PictureOp::Blur | PictureOp::Morphology),
            );
            params.set([8, 4][at], reading.rows);
            params.style[2 + at] = reading.flags;
            (general, depth) =
                (general || reading.is_general, depth.max(self.sheets.depth_of(&picture.spot)));
        }
        let sources = self.keep_inputs(inputs.map(|picture| Some(picture?.spot.source)));
        let draw = Draw {
            call: Call::Quads(1),
            program: Program::Picture { op, general },
            params: self.params.len() as u32..self.params.len() as u32 + 1,
            inputs: sources,
        };
        let spot =
            self.sheets.add([area.width() as u32, area.height() as u32], depth, false, [draw]);
        params.place = self.sheets.place_row(area.min.to_vec2() - origin, spot.corner);
        self.params.push(params);
        Ok(Some(Picture { is_linear, ..Picture::new(spot, area) }))
    }
}
