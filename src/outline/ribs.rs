//! A stroke as a strip of cross-sections.
//!
//! Each rib stands on the outline's own normal, and joins come from [`join_tips`], as ink bounds
//! do. So the strip stays inside those bounds, which a stroker that offsets chords does not.

use std::f64::consts::FRAC_PI_2;

use kurbo::{Cap, Point, Vec2};
use smallvec::SmallVec;

use super::flatten::Sample;
use crate::style::{Join, Pen};

/// A cross-section of a stroke. Offsets are in half widths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rib {
    pub center: Point,
    /// How far a cap carries the rib past the path's end.
    pub overhang: Vec2,
    pub sides: [Vec2; 2],
}

impl Rib {
    fn across(center: Point, side: Vec2) -> Self {
        Self { center, overhang: Vec2::ZERO, sides: [side, -side] }
    }

    /// Whether it has no width, so that nothing lies between the ribs before and after it.
    #[cfg(feature = "mesh")]
    #[inline]
    pub fn is_break(&self) -> bool {
        self.sides == [Vec2::ZERO; 2] && self.overhang == Vec2::ZERO
    }

    #[inline]
    pub fn ends(&self, half_width: f64) -> [Point; 2] {
        self.sides.map(|side| self.center + (self.overhang + side) * half_width)
    }
}

/// The offset on the side of [`Rib::sides`]`[0]` where the edges of two unit directions meet.
fn miter(arriving: Vec2, leaving: Vec2) -> Vec2 {
    (arriving + leaving).turn_90() / (1.0 + arriving.dot(leaving))
}

fn within_miter_limit(pen: &Pen, arriving: Vec2, leaving: Vec2) -> bool {
    (1.0 + arriving.dot(leaving)) * pen.miter_limit().powi(2) >= 2.0
}

/// 1 if the outside of the turn is the side of [`Rib::sides`]`[0]`, else -1.
fn outer_sign(arriving: Vec2, leaving: Vec2) -> f64 {
    if arriving.cross(leaving) > 0.0 { -1.0 } else { 1.0 }
}

/// The corners that a miter adds to a bevel, in half widths from the vertex.
pub(crate) fn join_tips(pen: &Pen, arriving: Vec2, leaving: Vec2) -> SmallVec<[Vec2; 2]> {
    let sign = outer_sign(arriving, leaving);
    match pen.join {
        Join::Miter | Join::MiterClip if within_miter_limit(pen, arriving, leaving) => {
            smallvec::smallvec![miter(arriving, leaving) * sign]
        }
        Join::MiterClip if (arriving - leaving).hypot2() > 1e-12 => {
            let outward = (arriving - leaving).normalize();
            let along = (pen.miter_limit() - arriving.turn_90().dot(outward) * sign)
                / arriving.dot(outward);
            smallvec::smallvec![
                arriving.turn_90() * sign + arriving * along,
                leaving.turn_90() * sign - leaving * along
            ]
        }
        _ => SmallVec::new(),
    }
}

/// Makes the ribs of stretches.
#[derive(Debug)]
pub(super) struct Ribber {
    pub pen: Pen,
    pub half_width: f64,
    /// The widest angle that one straight edge of a round part may span, and its cosine.
    pub arc_step: f64,
    pub turn_limit: f64,
    /// A hairline is widened when drawn, and wedges at its joins would add ink that it lacks. So it
    /// has only those whose tips are longer than `hidden_tip` half widths, and stick out even then.
    pub is_hairline: bool,
    pub hidden_tip: f64,
}

impl Ribber {
    pub fn stretch(&self, samples: &[Sample], closed: bool, ribs: &mut Vec<Rib>) {
        ribs.clear();
        let (first, last) = (&samples[0], &samples[samples.len() - 1]);
        let gap = |at: usize| (samples[at + 1].at - samples[at].at).hypot2();
        if closed {
            let seam = Sample { arriving: last.arriving, ..*first };
            self.join(&seam, gap(0).min(gap(samples.len() - 2)), ribs);
        } else {
            self.cap(first.at, first.leaving, -1.0, ribs);
            ribs.reverse();
        }
        for (at, around) in samples.windows(3).enumerate() {
            self.join(&around[1], gap(at).min(gap(at + 1)), ribs);
        }
        if closed {
            ribs.push(ribs[0]);
        } else {
            self.cap(
                last.at,
                if samples.len() > 1 { last.arriving } else { first.leaving },
                1.0,
                ribs,
            );
        }
    }

    /// The ribs from a path's end to the tip of its cap, which points along `direction * sign`.
    fn cap(&self, center: Point, direction: Vec2, sign: f64, ribs: &mut Vec<Rib>) {
        let mut push = |Vec2 { x: across, y: along }| {
            ribs.push(Rib {
                overhang: direction * (sign * along),
                ..Rib::across(center, direction.turn_90() * across)
            });
        };
        push(Vec2::new(1.0, 0.0));
        match self.pen.cap {
            Cap::Butt => {}
            Cap::Square => push(Vec2::new(1.0, 1.0)),
            Cap::Round => {
                let steps = (FRAC_PI_2 / self.arc_step).ceil();
                (1..=steps as u32)
                    .for_each(|step| push(Vec2::from_angle(FRAC_PI_2 * f64::from(step) / steps)));
            }
        }
    }

    /// `room` is the squared length of the shorter edge at this vertex.
    fn join(
        &self,
        &Sample { at, arriving, leaving, is_corner, .. }: &Sample,
        room: f64,
        ribs: &mut Vec<Rib>,
    ) {
        let cosine = arriving.dot(leaving);
        if cosine >= 1.0 - 1e-12 {
            return ribs.push(Rib::across(at, leaving.turn_90()));
        }
        let join = if is_corner { self.pen.join } else { Join::Round };
        let tips =
            if is_corner { join_tips(&self.pen, arriving, leaving) } else { SmallVec::new() };
        let sign = outer_sign(arriving, leaving);
        let sided = |outer: Vec2, inner: Vec2| Rib {
            sides: if sign > 0.0 { [outer, inner] } else { [inner, outer] },
            ..Rib::across(at, outer)
        };

        // One rib does, if its inner end stays within its share of both edges.
        let tip = miter(arriving, leaving) * sign;
        if cosine > -0.99 && 4.0 * (tip.hypot2() - 1.0) * self.half_width.powi(2) <= room {
            if tips.len() == 1 && !(self.is_hairline && cosine < 0.5) {
                return ribs.push(sided(tip, -tip));
            } else if cosine >= self.turn_limit {
                return ribs.push(sided(tip.normalize(), -tip));
            }
        }

        let (from, to) = (arriving.turn_90() * sign, leaving.turn_90() * sign);
        ribs.push(sided(from, -from));
        // The inner side pivots on the vertex while the outer one goes round the wedge.
        let is_bare =
            self.is_hairline && tips.iter().all(|tip| tip.hypot2() <= self.hidden_tip.powi(2));
        let mut wedge =
            |outer| ribs.push(sided(if is_bare { Vec2::ZERO } else { outer }, Vec2::ZERO));
        wedge(from);
        if !is_bare {
            if join == Join::Round {
                let angle = cosine.max(-1.0).acos();
                let steps = (angle / self.arc_step).ceil();
                (1..steps as u32).for_each(|step| {
                    wedge(
                        from.rotate_scale(Vec2::from_angle(
                            -sign * angle * f64::from(step) / steps,
                        )),
                    )
                });
            }
            tips.into_iter().for_each(&mut wedge);
            wedge(to);
        }
        ribs.push(sided(to, -to));
    }
}
