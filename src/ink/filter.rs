use kurbo::{Affine, Vec2};
use peniko::Compose;
use smallvec::SmallVec;

use super::{BLUR_REACH, Ink};
use crate::Aabb;
use crate::geom::AffineExt;
use crate::style::{Filter, FilterInput, FilterOp};

/// How many standard deviations away a blur may read. A wide blur is worked at a lower resolution,
/// whose resampling reads further than the ink that is kept.
const BLUR_SUPPORT: f64 = 4.5;
/// How many pixels rounding and resampling may add to what one step reads.
const STEP_PIXELS: f64 = 2.0;
const IN_PLACE: Aabb = Aabb::new(0.0, 0.0, 0.0, 0.0);

/// Which source pixels a filter's result can depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reach {
    /// A point of the source can change the result at itself plus any of these.
    pub offsets: Aabb,
    pub pixels: f64,
}

impl Reach {
    /// The part of the screen whose content feeds `window`.
    pub fn feeding(&self, window: Aabb, to_pixels: Affine) -> Aabb {
        window
            .sweep(self.offsets.transform(Affine::scale(-1.0) * to_pixels.linear()))
            .expand(self.pixels)
    }

    /// The part of the result that a change to `ink` can alter.
    pub fn fed_by(&self, ink: Ink) -> Ink {
        Ink { bounds: ink.bounds.sweep(self.offsets), margin: ink.margin + self.pixels }
    }
}

impl Filter {
    /// Where the result may paint, if the source paints only in `source`.
    pub fn ink(&self, source: Ink) -> Ink {
        self.step_inks(source).last().copied().unwrap_or(source)
    }

    /// [`Self::ink`] of each step.
    pub(crate) fn step_inks(&self, source: Ink) -> SmallVec<[Ink; 12]> {
        self.fold(source, |op, region, [a, b]| {
            let grown = |by: Vec2| Ink { bounds: a.bounds.expand_by(by), ..a };
            let everywhere_if =
                |paints: bool, otherwise| if paints { Ink::EVERYWHERE } else { otherwise };
            let both = if a.margin == 0.0 && b.margin == 0.0 { a.clip(b.bounds) } else { a };
            let ink = match *op {
                FilterOp::Flood(color) => everywhere_if(color.components[3] > 0.0, Ink::NONE),
                FilterOp::Offset(_, by) => Ink { bounds: a.bounds.translate(by), ..a },
                FilterOp::Alpha(_) => a,
                FilterOp::Blur(_, sigma) => grown(sigma * BLUR_REACH),
                // Shrinking the box would not shrink its margin.
                FilterOp::Morphology(_, radius) if a.margin > 0.0 => {
                    grown(Vec2::new(radius.x.max(0.0), radius.y.max(0.0)))
                }
                FilterOp::Morphology(_, reach) | FilterOp::Host(_, reach) => grown(reach),
                FilterOp::ColorMatrix(_, ref matrix)
                    if matrix[15..].iter().all(|&factor| factor <= 0.0) =>
                {
                    Ink::NONE
                }
                FilterOp::ColorMatrix(_, ref matrix) => everywhere_if(matrix[19] > 0.0, a),
                FilterOp::Composite(.., Compose::Clear) => Ink::NONE,
                FilterOp::Composite(.., Compose::SrcIn | Compose::DestIn) => both,
                FilterOp::Composite(.., Compose::Copy | Compose::SrcOut | Compose::DestAtop) => a,
                FilterOp::Composite(.., Compose::Dest | Compose::DestOut | Compose::SrcAtop) => b,
                FilterOp::Composite(..) | FilterOp::Blend(..) => a.merge(b),
                FilterOp::Arithmetic(.., k) => {
                    let terms = [both, a, b, Ink::EVERYWHERE].into_iter().zip(k);
                    terms
                        .filter(|&(_, factor)| factor > 0.0)
                        .fold(Ink::NONE, |sum, (ink, _)| sum.merge(ink))
                }
            };
            ink.clip(region)
        })
    }

    /// The offsets by which the source's ink can move.
    pub(super) fn ink_offsets(&self) -> Aabb {
        self.reach_at(BLUR_REACH).offsets
    }

    /// Whether it paints even where its source is blank, as a flood does.
    pub(crate) fn paints_alone(&self) -> bool {
        !self.ink(Ink::NONE).bounds.is_empty()
    }

    pub(crate) fn reach(&self) -> Reach {
        self.reach_at(BLUR_SUPPORT)
    }

    fn reach_at(&self, deviations: f64) -> Reach {
        let source = Reach { offsets: IN_PLACE, pixels: STEP_PIXELS };
        let steps = self.fold(source, |op, _, [a, b]| {
            let moved = |offsets| Reach { offsets, pixels: a.pixels + STEP_PIXELS };
            match *op {
                FilterOp::Flood(_) => Reach { offsets: Aabb::EMPTY, pixels: 0.0 },
                FilterOp::Offset(_, by) if by != Vec2::ZERO => moved(a.offsets.translate(by)),
                FilterOp::Blur(_, sigma) => moved(a.offsets.expand_by(sigma * deviations)),
                FilterOp::Morphology(_, by) | FilterOp::Host(_, by) if by != Vec2::ZERO => {
                    let resampling = deviations / BLUR_REACH;
                    moved(a.offsets.expand_by(Vec2::new(by.x.abs(), by.y.abs()) * resampling))
                }
                _ => Reach { offsets: a.offsets.merge(b.offsets), pixels: a.pixels.max(b.pixels) },
            }
        });
        steps.last().copied().unwrap_or(source)
    }

    /// Works out a value for each step from those of its inputs. A lone input is given twice.
    fn fold<T: Copy>(
        &self,
        source: T,
        step: impl Fn(&FilterOp, Aabb, [T; 2]) -> T,
    ) -> SmallVec<[T; 12]> {
        let mut values = SmallVec::with_capacity(self.steps.len());
        for each in &self.steps {
            let read = |input: Option<&FilterInput>| match input {
                Some(FilterInput::Step(at)) => values.get(*at).copied().unwrap_or(source),
                _ => source,
            };
            let inputs = each.op.inputs();
            values.push(step(&each.op, each.region, [read(inputs.first()), read(inputs.last())]));
        }
        values
    }
}
