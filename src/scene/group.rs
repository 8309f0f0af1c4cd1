use std::ops::Range;

use kurbo::{Affine, Point, Vec2};
use peniko::{BlendMode, Compose, Fill, Mix};

use super::NodeId;
use crate::error::{self, Error};
use crate::geom::AffineExt;
use crate::{Aabb, Effect, Geometry, Shadow};

/// What a group does to its children, in this order: effects, clip, mask, opacity, blend.
///
/// All of those are in the group's own space, which `transform` places in its parent's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// From the group's space to its parent's.
    pub transform: Affine,
    /// Applied to the picture of the children.
    pub effects: Vec<Effect>,
    /// Nothing shows outside it.
    pub clip: Option<Clip>,
    /// Another group, whose picture says how much of this one shows.
    pub mask: Option<Mask>,
    /// From 0 to 1.
    pub opacity: f32,
    /// How it mixes with what is below it in the nearest layer.
    pub blend: BlendMode,
    /// Makes it a layer even if nothing else does: its children blend only with each other, and
    /// the host is told where it starts and ends.
    pub isolated: bool,
    /// How far around each pixel the host's own effect reads what is behind the group.
    pub backdrop: Option<f64>,
    /// Paints the children by their sort keys, least first, with ties in their stored order.
    pub sorted: bool,
}

impl Group {
    /// A group that does nothing to its children.
    pub fn new() -> Self {
        Self {
            transform: Affine::IDENTITY,
            effects: Vec::new(),
            clip: None,
            mask: None,
            opacity: 1.0,
            blend: BlendMode::default(),
            isolated: false,
            backdrop: None,
            sorted: false,
        }
    }

    /// Sets the transform.
    pub fn transform(self, transform: Affine) -> Self {
        Self { transform, ..self }
    }

    /// Adds an effect.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.effects.push(effect);
        self
    }

    /// Adds a drop shadow.
    pub fn shadow(self, shadow: Shadow) -> Self {
        self.effect(Effect::DropShadow(shadow))
    }

    /// Adds a Gaussian blur of this standard deviation.
    pub fn blur(self, sigma: f64) -> Self {
        self.effect(Effect::Blur(Vec2::splat(sigma)))
    }

    /// Sets the clip, from a [`Clip`] or any geometry.
    pub fn clip(self, clip: impl Into<Clip>) -> Self {
        Self { clip: Some(clip.into()), ..self }
    }

    /// Masks the group by another, which is usually [set aside](super::At::aside).
    pub fn mask(self, content: NodeId, kind: MaskKind) -> Self {
        Self { mask: Some(Mask { content, kind }), ..self }
    }

    /// Sets the opacity.
    pub fn opacity(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    /// Sets the blend mode: any [`Mix`], or [`Compose::PlusLighter`].
    pub fn blend(self, blend: impl Into<BlendMode>) -> Self {
        Self { blend: blend.into(), ..self }
    }

    /// Makes it a layer.
    pub fn isolate(self) -> Self {
        Self { isolated: true, ..self }
    }

    /// Declares a backdrop effect of the host's, such as frosted glass, with its reach. It may show
    /// only where the group's leaves paint, so give the group a leaf the size of the pane.
    pub fn backdrop(self, reach: f64) -> Self {
        Self { backdrop: Some(reach), ..self }
    }

    /// Paints the children by [their sort keys](super::Scene::set_sort_key).
    pub fn sort_children(self) -> Self {
        Self { sorted: true, ..self }
    }

    /// Whether it mixes with what is below by anything but painting over it.
    #[inline]
    pub fn blends(&self) -> bool {
        self.blend.mix != Mix::Normal || self.blend.compose != Compose::SrcOver
    }

    /// Whether an opaque child is still opaque, and in its place, in the group's picture.
    #[inline]
    pub(crate) fn keeps_opaque(&self) -> bool {
        self.effects.is_empty() && self.mask.is_none() && self.opacity >= 1.0 && !self.blends()
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        error::finite_transform(self.transform)?;
        error::size("an opacity", self.opacity.into())?;
        error::size("a backdrop's reach", self.backdrop.unwrap_or(0.0))?;
        if !matches!(
            (self.blend.mix, self.blend.compose),
            (_, Compose::SrcOver) | (Mix::Normal, Compose::Plus | Compose::PlusLighter)
        ) {
            return Err(Error::Invalid(
                "a group's blend mode must be a mix or plus-lighter; use a mask to erase",
            ));
        }
        self.effects.iter().try_for_each(Effect::validate)?;
        let mut parts = self.clip.iter().flat_map(|clip| &clip.parts);
        parts.try_for_each(|part| {
            part.geometry.validate().and(error::finite_transform(part.transform))
        })
    }
}

impl Default for Group {
    fn default() -> Self {
        Self::new()
    }
}

/// The union of some filled shapes. With none, it hides everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// The shapes.
    pub parts: Vec<ClipPart>,
}

/// One shape of a [`Clip`].
#[derive(Clone, Debug, PartialEq)]
pub struct ClipPart {
    /// Its form.
    pub geometry: Geometry,
    /// The rule that tells inside from outside.
    pub rule: Fill,
    /// From its space to the group's.
    pub transform: Affine,
}

impl Clip {
    /// The least box that holds the clip under a transform.
    pub fn bounds(&self, transform: Affine) -> Aabb {
        self.parts
            .iter()
            .map(|part| part.geometry.bounds_under(transform * part.transform))
            .collect()
    }

    /// If it is one rectangle, round rectangle or circle: its box, corner radius and transform.
    pub fn as_round_rect(&self) -> Option<(Aabb, f64, Affine)> {
        let [part] = &self.parts[..] else { return None };
        let (rect, radius) = part.geometry.round_rect_parts()?;
        Some((rect, radius, part.transform))
    }

    /// Whether it is sure to hold the whole box.
    pub(super) fn contains(&self, content: Aabb) -> bool {
        self.parts.iter().any(|part| {
            let (Some((rect, radii)), Some(inverse)) =
                (part.geometry.rounded_box(), part.transform.invert())
            else {
                return false;
            };
            let holds = |point: Point| {
                let past_x = (rect.min.x + radii.x - point.x).max(point.x - rect.max.x + radii.x);
                let past_y = (rect.min.y + radii.y - point.y).max(point.y - rect.max.y + radii.y);
                rect.contains_point(point)
                    && (past_x <= 0.0
                        || past_y <= 0.0
                        || (past_x / radii.x).hypot(past_y / radii.y) <= 1.0)
            };
            content.corners().into_iter().all(|corner| holds(inverse * corner))
        })
    }
}

impl<G: Into<Geometry>> From<G> for Clip {
    fn from(geometry: G) -> Self {
        Self {
            parts: vec![ClipPart {
                geometry: geometry.into(),
                rule: Fill::NonZero,
                transform: Affine::IDENTITY,
            }],
        }
    }
}

/// A group whose picture says how much of another shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    /// The group, drawn in the masked group's space.
    pub content: NodeId,
    /// What is read from its picture.
    pub kind: MaskKind,
}

/// What a mask reads from its picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskKind {
    /// The alpha.
    Alpha,
    /// The luminance of the sRGB-encoded colour, times the alpha.
    Luminance,
}

/// Copies of a group, which are not stored: one, or a grid of them painted row by row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The group, drawn with its own transform and effects. Edits to it show in every copy.
    pub of: NodeId,
    /// From the grid's space to the parent's.
    pub transform: Affine,
    /// The number of columns and of rows.
    pub counts: [u32; 2],
    /// The distance between columns and between rows.
    pub step: Vec2,
}

impl Instance {
    /// One copy of a group.
    pub fn of(group: NodeId) -> Self {
        Self { of: group, transform: Affine::IDENTITY, counts: [1, 1], step: Vec2::ZERO }
    }

    /// Sets the transform.
    pub fn transform(self, transform: Affine) -> Self {
        Self { transform, ..self }
    }

    /// Makes it a grid.
    pub fn grid(self, columns: u32, rows: u32, step: impl Into<Vec2>) -> Self {
        Self { counts: [columns, rows], step: step.into(), ..self }
    }

    /// How far the copy in a column and row is moved, in the grid's space.
    #[inline]
    pub fn offset(&self, [column, row]: [u32; 2]) -> Vec2 {
        Vec2::new(f64::from(column) * self.step.x, f64::from(row) * self.step.y)
    }

    pub(crate) fn copies(&self) -> u64 {
        u64::from(self.counts[0]) * u64::from(self.counts[1])
    }

    /// The box of the offsets of all copies.
    pub(crate) fn offsets(&self) -> Aabb {
        if self.copies() == 0 {
            return Aabb::EMPTY;
        }
        Aabb::from_corners(Point::ZERO, self.offset(self.counts.map(|count| count - 1)).to_point())
    }

    /// The columns and rows whose copy of `content` may touch `window`.
    pub(crate) fn cells_touching(&self, content: Aabb, window: Aabb) -> [Range<u32>; 2] {
        let along = |least: f64, most: f64, step: f64, count: u32| {
            let (a, b) = (least / step, most / step);
            if step == 0.0 || a.is_nan() || b.is_nan() {
                return 0..count;
            }
            (a.min(b).ceil() as u32)..((a.max(b).floor() + 1.0) as u32).min(count)
        };
        [
            along(
                window.min.x - content.max.x,
                window.max.x - content.min.x,
                self.step.x,
                self.counts[0],
            ),
            along(
                window.min.y - content.max.y,
                window.max.y - content.min.y,
                self.step.y,
                self.counts[1],
            ),
        ]
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        error::finite("a grid's step", [self.step.x, self.step.y])
            .and(error::finite_transform(self.transform))
    }
}
