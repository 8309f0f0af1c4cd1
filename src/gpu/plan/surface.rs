//! Surfaces: what meshes are drawn on, with 4 samples a pixel.

use kurbo::{Affine, Vec2};

use super::picture::far_origin;
use super::{Picture, Resources};
use crate::Aabb;
use crate::cull::span;
use crate::gpu::GpuError;
use crate::gpu::commands::{Call, Draw, Inputs};
use crate::gpu::meshes::Resident;
use crate::gpu::params::{Params, Row, pair};
use crate::gpu::pipelines::Program;
use crate::gpu::sheets::{Pass, Source, Spot};
use crate::gpu::textures::TextureId;

#[derive(Debug)]
pub(super) struct Surface {
    /// Its pixels, in the space that its layer is worked out in.
    area: Aabb,
    /// The point of that space that its draws count from.
    origin: Vec2,
    draws: Vec<Draw>,
    /// How many passes of its batch must come before it.
    pub depth: u32,
    solo: Option<Solo>,
    /// Whether it makes a picture even with nothing drawn on it.
    pub is_needed: bool,
}

/// A surface with its own textures and its own batch, which can be drawn in several goes: to be
/// the backdrop of a blend, or to free the pictures that it shows.
#[derive(Debug)]
struct Solo {
    clear: wgpu::Color,
    /// Its samples and their resolved colour, from its first pass on.
    textures: Option<[TextureId; 2]>,
}

impl Surface {
    fn size(&self) -> [u32; 2] {
        [self.area.width() as u32, self.area.height() as u32]
    }

    fn corner(&self) -> Vec2 {
        self.area.min.to_vec2() - self.origin
    }
}

impl Resources {
    pub(super) fn surface(&mut self) -> &mut Surface {
        self.surfaces.last_mut().expect("a surface is open")
    }

    fn push_surface(&mut self, area: Aabb, solo: Option<Solo>) {
        let draws = self.spare_draws.pop().unwrap_or_default();
        self.surfaces.push(Surface {
            area,
            origin: far_origin(area),
            draws,
            depth: 0,
            solo,
            is_needed: false,
        });
    }

    pub(super) fn open_host_surface(&mut self, area: Aabb) {
        self.push_surface(area, None);
    }

    /// With a colour to clear to, it is a solo one.
    pub(super) fn open_surface(
        &mut self,
        area: Aabb,
        clear: Option<wgpu::Color>,
    ) -> Result<(), GpuError> {
        self.sheets.check_size(area)?;
        self.push_surface(area, clear.map(|clear| Solo { clear, textures: None }));
        if clear.is_some() {
            self.sheets.open_batch();
        }
        Ok(())
    }

    pub(super) fn close_host_surface(&mut self) {
        let mut surface = self.surfaces.pop().expect("a surface is open");
        self.place(
            &surface.draws,
            pair(
                -surface.corner(),
                Vec2::new(2.0 / surface.area.width(), -2.0 / surface.area.height()),
            ),
        );
        self.sheets.flush(&mut self.textures);
        self.sheets.root = self.sheets.keep_draws(&mut surface.draws);
        self.spare_draws.push(surface.draws);
    }

    /// Its picture, unless it is blank.
    pub(super) fn close_surface(&mut self) -> Option<Picture> {
        let is_solo = self.surface().solo.is_some();
        let drawn = if is_solo { self.draw_so_far(false) } else { None };
        let mut surface = self.surfaces.pop().expect("a surface is open");
        let spot = if is_solo {
            let color =
                surface.solo.as_ref().and_then(|solo| solo.textures).map(|[samples, color]| {
                    self.textures.release(samples);
                    color
                });
            self.sheets.close_batch(
                &mut self.textures,
                color.map(|color| (color, surface.area.area() as u64)),
            );
            drawn
        } else if surface.draws.is_empty() && !surface.is_needed {
            None
        } else {
            let spot =
                self.sheets.add(surface.size(), surface.depth, true, surface.draws.iter().cloned());
            self.place(&surface.draws, self.sheets.place_row(surface.corner(), spot.corner));
            Some(spot)
        };
        surface.draws.clear();
        self.spare_draws.push(surface.draws);
        spot.map(|spot| Picture::new(spot, surface.area))
    }

    /// What a solo surface shows so far, in the pixels that its draws count in.
    pub(super) fn backdrop(&mut self) -> Option<Picture> {
        let (area, origin) = (self.surface().area, self.surface().origin);
        self.draw_so_far(true)
            .map(|spot| Picture::new(spot, area).seen_through(Affine::translate(origin)))
    }

    /// Draws a solo surface so far if it holds too many pictures, and frees them.
    pub(super) fn keep_to_budget(&mut self) {
        if self.surface().solo.is_some() && self.sheets.pixels_held() > self.most_held_pixels {
            self.draw_so_far(true);
            self.sheets.release(&mut self.textures);
        }
    }

    fn draw_so_far(&mut self, goes_on: bool) -> Option<Spot> {
        let mut surface = self.surfaces.pop().expect("a surface is open");
        let (size, place) = (surface.size(), self.sheets.place_row(surface.corner(), Vec2::ZERO));
        let mut color = None;
        if let Some(solo) = &mut surface.solo {
            self.sheets.flush(&mut self.textures);
            if !surface.draws.is_empty() || (surface.is_needed && solo.textures.is_none()) {
                let clear = solo.textures.is_none().then_some(solo.clear);
                let [samples, color] = *solo.textures.get_or_insert_with(|| {
                    let color = self.sheets.lend(&mut self.textures, size);
                    [self.sheets.lend_samples_for(&mut self.textures, color), color]
                });
                self.place(&surface.draws, place);
                let draws = self.sheets.keep_draws(&mut surface.draws);
                self.sheets.passes.push(Pass::Draw {
                    samples: Some(samples),
                    color,
                    clear,
                    keeps_samples: goes_on,
                    draws,
                });
            }
            color = solo.textures.map(|[_, color]| color);
        }
        self.surfaces.push(surface);
        color.map(|color| Spot { source: Source::Texture(color), corner: Vec2::ZERO, depth: 0 })
    }

    /// Tells a surface's draws where in their target they are.
    fn place(&mut self, draws: &[Draw], place: Row) {
        for draw in draws {
            if let Call::Host(leaf) = draw.call {
                let [x, y, width, height] = place.map(f64::from);
                let to_clip = &mut self.host_leaves[leaf].to_clip;
                *to_clip = to_clip
                    .then_translate(Vec2::new(x, y))
                    .then_scale_non_uniform(width, height)
                    .then_translate(Vec2::new(-1.0, 1.0));
            }
            self.params[span(&draw.params)].iter_mut().for_each(|params| params.place = place);
        }
    }

    /// The position of these parameters: that of the surface's last draw, if they are the same.
    pub(super) fn keep_params(&mut self, params: Params) -> u32 {
        let last = self.surface().draws.last().and_then(|last| last.params.clone().next_back());
        last.filter(|&last| self.params[last as usize] == params).unwrap_or_else(|| {
            self.params.push(params);
            self.params.len() as u32 - 1
        })
    }

    pub(super) fn keep_inputs(&mut self, inputs: Inputs) -> u32 {
        // Pictures share sheets, so most pairs have been seen just before.
        let recent =
            self.inputs.iter().enumerate().rev().take(16).find(|(_, kept)| **kept == inputs);
        let known = if inputs == [None; 2] { Some(0) } else { recent.map(|(at, _)| at) };
        known.unwrap_or_else(|| {
            self.inputs.push(inputs);
            self.inputs.len() - 1
        }) as u32
    }

    /// Draws quads, as one more instance of the last call if it is like that one.
    pub(super) fn draw(&mut self, program: Program, params: Params, call: Call, inputs: Inputs) {
        let (params, inputs) = (self.keep_params(params), self.keep_inputs(inputs));
        let (draws, draw) =
            (&mut self.surface().draws, Draw { call, program, params: params..params + 1, inputs });
        match draws.last_mut() {
            Some(last)
                if (&last.call, last.program, last.inputs, last.params.end)
                    == (&draw.call, program, inputs, params) =>
            {
                last.params.end += 1
            }
            _ => draws.push(draw),
        }
    }

    #[inline]
    pub(super) fn draw_mesh(
        &mut self,
        program: Program,
        params: u32,
        inputs: u32,
        mesh: &Resident,
    ) {
        Draw::mesh(&mut self.surface().draws, &mesh.piece, program, params, inputs);
    }

    pub(super) fn draw_host(&mut self, leaf: crate::gpu::HostLeaf) {
        self.host_leaves.push(leaf);
        let call = Call::Host(self.host_leaves.len() - 1);
        self.surface().draws.push(Draw::of(call));
    }
}
