//! Layers: the few that need no offscreen pass, and the pictures of the rest.

use std::borrow::Cow;
use std::ops::Range;

use kurbo::Affine;
use peniko::{BlendMode, Compose};
use smallvec::SmallVec;

use super::filter::{FilterPlan, porter_duff};
use super::picture::Step;
use super::shapes::Part;
use super::{Context, Job, Placed, Planner};
use crate::Content;
use crate::cull::Op;
use crate::gpu::GpuError;
use crate::gpu::params::InlineClip;
use crate::gpu::pipelines::PictureOp;
use crate::ink::Ink;
use crate::scene::MaskKind;
use crate::style::Filter;

/// What a surface is to have drawn on it.
#[derive(Clone, Debug)]
pub(super) enum Subject {
    Ops(Range<usize>),
    /// A shape without its effects.
    Shape(Placed),
    Part(Placed, Part),
    Clip(Placed),
}

/// How a picture cuts a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cutting {
    Inside,
    Outside,
    Luminance,
}

/// An offscreen layer.
#[derive(Debug)]
pub(super) struct Layer {
    pub content: Subject,
    pub is_solo: bool,
    /// The node whose effects apply, the ink before and after them, and its transform to pixels.
    pub filter: Option<(u32, Ink, Ink, Affine)>,
    pub cuts: SmallVec<[(Subject, Cutting); 2]>,
    pub blend: BlendMode,
    /// Where it is drawn: the window is its area.
    pub context: Context,
}

impl Layer {
    pub fn of(content: Subject, context: Context) -> Self {
        Self {
            content,
            is_solo: false,
            filter: None,
            cuts: SmallVec::new(),
            blend: BlendMode::default(),
            context,
        }
    }
}

/// A layer that waits for the pictures of its content and its cuts.
#[derive(Debug)]
pub(super) struct Finish {
    layer: Layer,
    plan: Option<FilterPlan>,
}

impl<'a, K> Planner<'a, K> {
    pub(super) fn group_layer(
        &mut self,
        placed: Placed,
        mut ops: Range<usize>,
        outer: &Context,
    ) -> Result<(), GpuError> {
        let (record, node) = (self.list.record, self.list.scene.group(placed.slot));
        let (group, form) = (&node.group, node.state.form);
        let to_pixels = outer.lens * record.frames[placed.frame as usize].relative;
        let on_screen = node.state.ink.on_screen(to_pixels).round_out();
        let mut context = Context {
            window: on_screen.intersection(outer.window),
            alpha: outer.alpha * group.opacity.min(1.0),
            ..*outer
        };

        // A clip goes to the shaders if it is one round rectangle, and joins any that is there already.
        let mut clip = group.clip.as_ref().filter(|_| form.clip_cuts);
        let inline =
            clip.and_then(|clip| clip.as_round_rect()).and_then(|(rect, radius, placement)| {
                InlineClip::new(rect, radius, to_pixels * placement)
            });
        if let Some(joined) = inline.and_then(|inline| {
            outer.clip.map_or(Some(inline), |around| {
                inline.inside(&around, node.state.clip_bounds?.transform(to_pixels).expand(1.0))
            })
        }) {
            (context.clip, clip) = (Some(joined), None);
        }
        let is_plain = node.filter.is_none()
            && group.mask.is_none()
            && !group.blends()
            && !form.holds_blends
            && clip.is_none();
        let host_is_cut = form.holds_hosts && form.clip_cuts;
        if is_plain && !host_is_cut && (group.opacity >= 1.0 || form.is_one_paint) {
            self.jobs.push(Job::Ops { ops, done: 0, context });
            return Ok(());
        }

        let mut cuts: SmallVec<[_; 2]> =
            clip.map(|_| (Subject::Clip(placed), Cutting::Inside)).into_iter().collect();
        if let Some(mask) = group.mask {
            let mut start = ops.start;
            while !matches!(record.ops[start], Op::PushMask { .. }) {
                start =
                    if let Op::Push { end, .. } = record.ops[start] { end as usize } else { start }
                        + 1;
            }
            cuts.push((
                Subject::Ops(start + 1..ops.end - 1),
                if mask.kind == MaskKind::Alpha { Cutting::Inside } else { Cutting::Luminance },
            ));
            ops.end = start;
        }
        let filter = node
            .filter
            .as_ref()
            .map(|_| (placed.slot, node.state.content, node.state.ink, to_pixels));
        let mask_blends = group
            .mask
            .is_some_and(|mask| self.list.scene.node(mask.content.slot()).summary().blends);
        self.layer(Layer {
            is_solo: form.holds_blends || form.holds_many_layers || mask_blends,
            filter,
            cuts,
            blend: group.blend,
            ..Layer::of(Subject::Ops(ops), context)
        })
    }

    fn filter_of(&self, slot: u32) -> Cow<'a, Filter> {
        let stored = &self.list.scene.node(slot).stored;
        match (stored.as_group().and_then(|group| group.filter.as_ref()), stored.content()) {
            (Some(lowered), _) => Cow::Borrowed(&lowered.filter),
            (_, Content::Shape(shape)) => Cow::Owned(Filter::from_effects(shape.effects())),
            _ => Cow::default(),
        }
    }

    /// Sets the jobs that draw a layer's pictures and then put them together.
    pub(super) fn layer(&mut self, layer: Layer) -> Result<(), GpuError> {
        let Context { lens, window: area, .. } = layer.context;
        if area.area() <= 0.0 {
            return Ok(());
        }
        let mut plan = None;
        if let Some((slot, content, _, to_pixels)) = layer.filter {
            plan = FilterPlan::new(
                &self.filter_of(slot),
                content,
                to_pixels,
                area,
                self.frame.sheets.longest_side(),
            )?;
            if plan.is_none() {
                return Ok(());
            }
        }
        let mut surfaces: SmallVec<[_; 3]> = match &plan {
            Some(plan) => plan
                .sources
                .iter()
                .map(|source| {
                    (
                        layer.content.clone(),
                        source.scale() * plan.to_space * lens,
                        source.area,
                        layer.is_solo,
                    )
                })
                .collect(),
            None => smallvec::smallvec![(layer.content.clone(), lens, area, layer.is_solo)],
        };
        surfaces.extend(layer.cuts.iter().map(|(subject, _)| {
            (subject.clone(), lens, area, layer.is_solo && matches!(subject, Subject::Ops(_)))
        }));
        self.jobs.push(Job::Finish(Box::new(Finish { layer, plan })));
        for (subject, lens, area, is_solo) in surfaces.into_iter().rev() {
            let context = Context::of_surface(lens, area);
            let drawing = match subject {
                Subject::Ops(ops) => Job::Ops { ops, done: 0, context },
                Subject::Shape(leaf) => Job::Shape { leaf, context },
                Subject::Part(leaf, part) => Job::Part { leaf, part, context },
                Subject::Clip(group) => Job::Clip { group, context },
            };
            self.jobs.extend([Job::Close, drawing, Job::Open { area, is_solo }]);
        }
        Ok(())
    }

    pub(super) fn finish_layer(&mut self, Finish { layer, plan }: Finish) -> Result<(), GpuError> {
        let first = self.frame.pictures.len()
            - layer.cuts.len()
            - plan.as_ref().map_or(1, |plan| plan.sources.len());
        let pictures: SmallVec<[_; 3]> = self.frame.pictures.drain(first..).collect();
        let (content, cuts) = pictures.split_at(pictures.len() - layer.cuts.len());
        let mut picture = match plan.zip(layer.filter) {
            Some((plan, (slot, _, ink, _))) => {
                plan.run(&self.filter_of(slot), content, ink, self.frame)?
            }
            None => content[0],
        };

        let Context { window: area, mut alpha, .. } = layer.context;
        for (cut, &(_, cutting)) in cuts.iter().zip(&layer.cuts) {
            let Some(whole) = picture.filter(|_| cut.is_some() || cutting == Cutting::Outside)
            else {
                return Ok(());
            };
            let factors = [porter_duff(if cutting == Cutting::Outside {
                Compose::SrcOut
            } else {
                Compose::SrcIn
            })];
            let step = Step::new(
                PictureOp::Composite,
                [Some(&whole), cut.as_ref()],
                area.intersection(whole.bounds()),
                &factors,
            );
            picture = self
                .frame
                .step(Step { style: [0.0, f32::from(cutting == Cutting::Luminance)], ..step })?;
        }
        if let Some(top) = picture.filter(|_| layer.blend != BlendMode::default()) {
            let backdrop = self.frame.backdrop();
            let mode = [[
                if layer.blend.compose == Compose::SrcOver {
                    f32::from(layer.blend.mix as u8)
                } else {
                    16.0
                },
                0.0,
                0.0,
                0.0,
            ]];
            let step = Step::new(
                PictureOp::Blend,
                [Some(&top), backdrop.as_ref()],
                area.intersection(top.bounds()),
                &mode,
            );
            picture = self
                .frame
                .step(Step { style: [std::mem::replace(&mut alpha, 1.0), 0.0], ..step })?;
        }
        if let Some(picture) = picture {
            self.frame.draw_picture(&picture, area, alpha, layer.context.clip_for(area), false);
        }
        self.frame.keep_to_budget();
        Ok(())
    }
}
