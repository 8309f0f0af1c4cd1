//! Packs offscreen pictures into shared textures, and orders the passes that draw them.
//!
//! A pass costs the CPU far more than a draw call. So pictures that do not depend on each other
//! share a sheet and its one pass: a hundred shadows take as many passes as one.

use std::ops::Range;

use kurbo::Vec2;

use super::GpuError;
use super::commands::{Call, Draw};
use super::params::{Row, pair};
use super::textures::{TextureId, Textures};
use crate::Aabb;

/// A shared sheet is at most this wide and high. A picture of over half of it has its own.
const SHEET_SIDE: u32 = 2048;
/// Triangles that touch a picture reach at most this far past it, thanks to chunks. The viewport
/// reaches as far, so that none is clipped: clipping rounds differently at each place in a sheet.
const GUARD: u32 = 2304;

/// Some drivers cut samples up to half a pixel off a scissor's edge, so that edge runs down the
/// middle of a border around each picture.
const BORDER: u32 = 2;

/// A texture, or a sheet that will have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Sheet(usize),
    Texture(TextureId),
}

/// Where a picture's pixels are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub source: Source,
    pub corner: Vec2,
    /// How many passes of its batch must come before one that reads it.
    pub depth: u32,
}

#[derive(Debug, Default)]
struct Sheet {
    depth: u32,
    multisampled: bool,
    shelves: Shelves,
    draws: Vec<Draw>,
    texture: Option<TextureId>,
}

/// Packs boxes in rows.
#[derive(Debug, Default)]
pub(super) struct Shelves {
    /// The top, height and filled width of each.
    shelves: Vec<[u32; 3]>,
    size: [u32; 2],
}

impl Shelves {
    /// The corner of a box within a square of this side. The first box may be larger.
    pub fn place(&mut self, [width, height]: [u32; 2], side: u32) -> Option<[u32; 2]> {
        // The sheet stays about square, which the pool reuses best.
        let limit = (2 * self.size[1]).max(512).max(self.size[0]).min(side);
        let fits = |shelf: &[u32; 3]| {
            height <= shelf[1] && shelf[1] <= 4 * height + 32 && shelf[2] + width <= limit
        };
        let at = self.shelves.iter().position(fits).or_else(|| {
            let is_shared =
                width.max(height).max(self.size[0]) <= side && self.size[1] + height <= side;
            (is_shared || self.shelves.is_empty())
                .then(|| self.shelves.push([self.size[1], height.next_multiple_of(8), 0]))?;
            Some(self.shelves.len() - 1)
        })?;
        let [top, shelf_height, filled] = &mut self.shelves[at];
        *filled += width;
        self.size = [self.size[0].max(*filled), self.size[1].max(*top + *shelf_height)];
        Some([*filled - width, *top])
    }
}

/// Pictures that are drawn together, and then kept until the surface that shows them is drawn.
#[derive(Debug, Default)]
struct Batch {
    open: Vec<usize>,
    held: Vec<TextureId>,
    pixels: u64,
}

/// One offscreen step of a frame.
#[derive(Debug)]
pub(super) enum Pass {
    Draw {
        /// The attachment with 4 samples, which is resolved into `color`.
        samples: Option<TextureId>,
        color: TextureId,
        /// `None` carries on from an earlier pass.
        clear: Option<wgpu::Color>,
        keeps_samples: bool,
        draws: Range<usize>,
    },
    /// Copies the pixels at `corner` of one texture to `area` of another.
    Copy { from: TextureId, corner: Vec2, to: TextureId, area: Aabb },
}

#[derive(Debug)]
pub(super) struct Sheets {
    pub passes: Vec<Pass>,
    pub draws: Vec<Draw>,
    /// The draws of the host's pass.
    pub root: Range<usize>,
    /// The left and top edge, and the side, of every offscreen pass's viewport.
    pub viewport: (f32, f32),
    sheets: Vec<Sheet>,
    batches: Vec<Batch>,
    lent: Vec<TextureId>,
}

impl Sheets {
    pub fn new(max_side: u32) -> Self {
        let side = 1 << max_side.min(16384).ilog2();
        let viewport = (-(GUARD.min(side * 9 / 32) as f32), side as f32);
        Self {
            passes: Vec::new(),
            draws: Vec::new(),
            root: 0..0,
            viewport,
            sheets: Vec::new(),
            batches: Vec::new(),
            lent: Vec::new(),
        }
    }

    pub fn begin(&mut self, textures: &mut Textures) {
        self.abandon();
        self.lent.drain(..).for_each(|texture| textures.release(texture));
        self.batches.push(Batch::default());
    }

    /// Forgets all that was planned.
    pub fn abandon(&mut self) {
        self.passes.clear();
        self.draws.clear();
        self.sheets.clear();
        self.batches.clear();
        self.root = 0..0;
    }

    pub fn longest_side(&self) -> u32 {
        (self.viewport.0 + self.viewport.1) as u32
    }

    pub fn check_size(&self, area: Aabb) -> Result<(), GpuError> {
        let side = area.size().max_side();
        if side <= self.longest_side().into() {
            Ok(())
        } else {
            Err(GpuError::TooLarge(side as u64, self.longest_side()))
        }
    }

    /// The row that puts the point `from` of a surface's space at `corner` of an offscreen texture.
    pub fn place_row(&self, from: Vec2, corner: Vec2) -> Row {
        let (edge, side) = (f64::from(self.viewport.0), f64::from(self.viewport.1));
        pair(corner - from - Vec2::splat(edge), Vec2::new(2.0 / side, -2.0 / side))
    }

    pub fn texture(&self, source: Source) -> Option<TextureId> {
        match source {
            Source::Sheet(sheet) => self.sheets[sheet].texture,
            Source::Texture(texture) => Some(texture),
        }
    }

    /// How many passes of the current batch must come before one that reads the spot.
    pub fn depth_of(&self, spot: &Spot) -> u32 {
        if self.texture(spot.source).is_some() { 0 } else { spot.depth }
    }

    fn batch(&mut self) -> &mut Batch {
        self.batches.last_mut().expect("a frame starts with a batch")
    }

    /// Finds room for a picture that these draws make, after passes as deep as `after`.
    pub fn add(
        &mut self,
        size: [u32; 2],
        after: u32,
        multisampled: bool,
        draws: impl IntoIterator<Item = Draw>,
    ) -> Spot {
        let (batch, depth) =
            (self.batches.last_mut().expect("a frame starts with a batch"), after + 1);
        let border = if multisampled { BORDER } else { 0 };
        let size = size.map(|side| side + 2 * border);
        batch.pixels += u64::from(size[0]) * u64::from(size[1]);
        let room = batch.open.iter().rev().find_map(|&at| {
            let sheet = &mut self.sheets[at];
            Some((
                at,
                (sheet.depth == depth && sheet.multisampled == multisampled)
                    .then(|| sheet.shelves.place(size, SHEET_SIDE))??,
            ))
        });
        let (at, [x, y]) = room.unwrap_or_else(|| {
            let mut sheet = Sheet { depth, multisampled, ..Sheet::default() };
            let corner =
                sheet.shelves.place(size, SHEET_SIDE).expect("an empty sheet takes any picture");
            batch.open.push(self.sheets.len());
            self.sheets.push(sheet);
            (self.sheets.len() - 1, corner)
        });
        let scissor =
            multisampled.then(|| Draw::of(Call::Scissor([x + 1, y + 1, size[0] - 2, size[1] - 2])));
        self.sheets[at].draws.extend(scissor.into_iter().chain(draws));
        Spot {
            source: Source::Sheet(at),
            corner: Vec2::new((x + border).into(), (y + border).into()),
            depth,
        }
    }

    /// The pixels of the pictures that the current batch holds.
    pub fn pixels_held(&mut self) -> u64 {
        self.batch().pixels
    }

    /// Plans the passes of the current batch's pictures, which stay held.
    pub fn flush(&mut self, textures: &mut Textures) {
        let mut open = std::mem::take(&mut self.batch().open);
        open.sort_by_key(|&at| self.sheets[at].depth);
        for at in open {
            let color = self.lend(textures, self.sheets[at].shelves.size);
            self.batch().held.push(color);
            let samples = self.sheets[at].multisampled.then(|| textures.acquire_samples_for(color));
            samples.into_iter().for_each(|samples| textures.release(samples));
            self.sheets[at].texture = Some(color);
            let mut draws = std::mem::take(&mut self.sheets[at].draws);
            let draws = self.keep_draws(&mut draws);
            self.passes.push(Pass::Draw {
                samples,
                color,
                clear: Some(wgpu::Color::TRANSPARENT),
                keeps_samples: false,
                draws,
            });
        }
    }

    /// A pooled texture, which goes back at the next frame if not before.
    pub fn lend(&mut self, textures: &mut Textures, size: [u32; 2]) -> TextureId {
        let texture = textures.acquire(size, 1);
        self.lent.push(texture);
        texture
    }

    pub fn lend_samples_for(&mut self, textures: &mut Textures, color: TextureId) -> TextureId {
        let texture = textures.acquire_samples_for(color);
        self.lent.push(texture);
        texture
    }

    pub fn keep_draws(&mut self, draws: &mut Vec<Draw>) -> Range<usize> {
        let start = self.draws.len();
        if start == 0 {
            std::mem::swap(&mut self.draws, draws);
        }
        self.draws.append(draws);
        start..self.draws.len()
    }

    /// Replaces each draw of the planned frame by those that `replace` adds to its pass's.
    pub fn replace_draws(&mut self, mut replace: impl FnMut(Draw, &mut Vec<Draw>)) {
        let (old, mut of_pass) = (std::mem::take(&mut self.draws), Vec::new());
        let (mut passes, mut root) = (std::mem::take(&mut self.passes), self.root.clone());
        let offscreen = passes.iter_mut().filter_map(|pass| match pass {
            Pass::Draw { draws, .. } => Some(draws),
            Pass::Copy { .. } => None,
        });
        for draws in offscreen.chain([&mut root]) {
            of_pass.reserve(draws.len());
            old[draws.clone()].iter().for_each(|draw| replace(draw.clone(), &mut of_pass));
            *draws = self.keep_draws(&mut of_pass);
        }
        (self.passes, self.root) = (passes, root);
    }

    /// Gives back the textures of the current batch, which all that reads them has been planned.
    pub fn release(&mut self, textures: &mut Textures) {
        let batch = self.batch();
        batch.held.drain(..).for_each(|texture| textures.release(texture));
        batch.pixels = 0;
    }

    pub fn open_batch(&mut self) {
        self.batches.push(Batch::default());
    }

    /// Ends the current batch. Its `result`, of so many pixels, is held by the one around it.
    pub fn close_batch(&mut self, textures: &mut Textures, result: Option<(TextureId, u64)>) {
        self.release(textures);
        self.batches.pop();
        if let Some((texture, pixels)) = result {
            self.batch().held.push(texture);
            self.batch().pixels += pixels;
        }
    }
}
