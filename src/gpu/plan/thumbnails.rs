//! Dense groups: taking their pictures before the frame, and showing them in it.

use std::time::Instant;

use kurbo::Vec2;
use peniko::Color;

use super::paints::SoftBox;
use super::{Context, Planner, Resources};
use crate::cull::{Op, Thumbnail};
use crate::geom::AffineExt;
use crate::gpu::GpuError;
use crate::gpu::commands::Call;
use crate::gpu::params::{Params, Row, linear, pair};
use crate::gpu::pipelines::Program;
use crate::gpu::sheets::{Pass, Source, Spot};
use crate::gpu::thumbnails::{Level, Subject};
use crate::{CullMode, DrawList, View};

/// The share of a frame's time for meshes that thumbnails may take. The rest is for larger shapes,
/// which are missed more.
const TIME_SHARE: f32 = 0.6;

impl<K> Planner<'_, K> {
    fn is_current(&self, level: &Level, thumbnail: &Thumbnail) -> bool {
        let revision = self.list.scene.group(thumbnail.group).revision;
        (level.camera.zoom, level.revision) == (thumbnail.scale, revision)
    }

    fn best_level(&self, thumbnail: &Thumbnail) -> Option<Level> {
        let revision = self.list.scene.group(thumbnail.group).revision;
        self.frame.thumbnails.best(self.subject(thumbnail), revision, thumbnail.scale).copied()
    }

    fn subject(&self, thumbnail: &Thumbnail) -> Subject {
        let DrawList { scene, record } = self.list;
        Subject {
            scene: scene.identity(),
            categories: record.categories,
            group: scene.id_of(thumbnail.group),
        }
    }

    /// Plans the pictures that the list lacks, the longest neglected first, while there is time.
    pub(super) fn take_thumbnails(&mut self) -> Result<(), GpuError> {
        let record = self.list.record;
        if !record.has_thumbnails {
            return Ok(());
        }
        let lacking = record.ops.iter().filter_map(|op| {
            let Op::Thumbnail(thumbnail) = op else { return None };
            match self.best_level(thumbnail) {
                Some(level) if self.is_current(&level, thumbnail) => None,
                level => Some((level.map_or(0, |level| level.serial), thumbnail)),
            }
        });
        let mut lacking: Vec<_> = lacking.collect();
        if lacking.is_empty() {
            return Ok(());
        }
        lacking.sort_by_key(|&(serial, _)| serial);

        // A picture that is kept must be whole.
        let (allowed, was_final) = (
            self.frame.meshing_time.take(),
            std::mem::replace(&mut self.frame.stats.is_final, true),
        );
        let since = *self.frame.meshing_since.get_or_insert_with(Instant::now);
        let mut view = self.frame.thumbnail_view.take().unwrap_or_default();
        (view.mode, view.categories) = (CullMode::Detail, record.categories);
        let mut taken = Vec::new();
        self.frame.use_scratch(true);
        for (_, thumbnail) in lacking {
            // Copies of an instance share one.
            if !self.best_level(thumbnail).is_some_and(|level| self.is_current(&level, thumbnail)) {
                taken.push(self.take_thumbnail(thumbnail, &mut view)?);
            }
            if self.frame.sheets.pixels_held() > self.frame.most_held_pixels {
                self.frame.store_thumbnails(&mut taken);
            }
            if allowed.is_some_and(|allowed| since.elapsed() > allowed.mul_f32(TIME_SHARE)) {
                break;
            }
        }
        self.frame.use_scratch(false);
        self.frame.store_thumbnails(&mut taken);
        (self.frame.meshing_time, self.frame.stats.is_final) = (allowed, was_final);
        self.frame.thumbnail_view = Some(view);
        Ok(())
    }

    fn take_thumbnail(
        &mut self,
        thumbnail: &Thumbnail,
        view: &mut View,
    ) -> Result<(Spot, Level), GpuError> {
        let (scene, subject, frame) = (self.list.scene, self.subject(thumbnail), &mut *self.frame);
        let group = scene.group(thumbnail.group);
        let camera = thumbnail.camera(group);
        let list =
            scene.cull_group(subject.group, &camera, view).expect("a thumbnail is of a live group");
        let picture = Planner::new(frame, list)
            .offscreen(Color::TRANSPARENT, group.summary.has_many_layers())?;
        frame.stats.thumbnails_taken += 1;
        let level = frame.thumbnails.add(
            subject,
            group.revision,
            (camera, thumbnail.bounds(group)),
            &mut frame.textures,
        );
        Ok((picture.expect("a surface that is needed has a picture").spot, level))
    }

    /// Draws a group's picture. Until there is time to take that, another of it does, or its colour.
    pub(super) fn thumbnail(&mut self, thumbnail: &Thumbnail, context: &Context) {
        let relative = self.list.record.frames[thumbnail.frame as usize].relative;
        let (to_pixels, ink) =
            (context.lens * relative, self.list.scene.group(thumbnail.group).state.ink);
        let level = self.best_level(thumbnail);
        self.frame.lacks_thumbnails |=
            !level.is_some_and(|level| self.is_current(&level, thumbnail));
        let (Some(level), Some(inverse)) = (level, to_pixels.invert()) else {
            let patch =
                SoftBox { rect: ink.bounds, radius: 0.0, sigma: 0.0, color: thumbnail.color };
            return self.soft_box(&patch, to_pixels, context);
        };
        self.frame.thumbnails.touch(&level, &mut self.frame.textures);
        let (Level { camera, bounds, .. }, to_texels) = (level, level.camera.transform() * inverse);
        let sides = linear(to_pixels.pre_scale_non_uniform(bounds.width(), bounds.height()));
        let mut params =
            Params::new(sides, context.alpha, context.clip_for(ink.on_screen(to_pixels)));
        let size = camera.viewport().max.to_vec2();
        params.set(
            5,
            [
                pair((to_pixels * bounds.min).to_vec2(), Vec2::ZERO),
                linear(to_texels),
                pair(to_texels.translation(), level.corner),
                pair(size, Vec2::ZERO),
                edge_coverages(bounds.size().to_vec2() * camera.zoom - size + Vec2::splat(1.0)),
            ],
        );
        let inputs = [Some(Source::Texture(level.page)), None];
        self.frame.draw(Program::Thumbnail, params, Call::Quads(1), inputs);
    }
}

/// The share of the samples that a box covers in an inner pixel, and in one of its last column, its
/// last row and both, if it reaches so far into those.
fn edge_coverages(reach: Vec2) -> Row {
    /// The standard places of four samples.
    const SAMPLES: [(f64, f64); 4] =
        [(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)];
    [(1.0, 1.0), (reach.x, 1.0), (1.0, reach.y), (reach.x, reach.y)].map(|(right, bottom)| {
        SAMPLES.iter().filter(|&&(x, y)| x < right && y < bottom).count() as f32 / 4.0
    })
}

impl Resources {
    /// Plans the passes of the pictures that were taken, and their copies to their pages.
    fn store_thumbnails(&mut self, taken: &mut Vec<(Spot, Level)>) {
        self.sheets.flush(&mut self.textures);
        for (spot, Level { camera, page, corner, .. }) in taken.drain(..) {
            let from =
                self.sheets.texture(spot.source).expect("a sheet that is flushed has a texture");
            let area = camera.viewport().translate(corner);
            self.sheets.passes.push(Pass::Copy { from, corner: spot.corner, to: page, area });
        }
        self.sheets.release(&mut self.textures);
    }
}
