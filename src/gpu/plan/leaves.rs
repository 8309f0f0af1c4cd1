//! Runs of leaves: the quick loop over plain shapes, and the leaves that are not shapes.

use kurbo::{Affine, Point, Vec2};

use super::layers::{Layer, Subject};
use super::shapes::{Step, is_plain, mesh_params};
use super::{Context, Job, Picture, Placed, Planner};
use crate::cull::{Cluster, LeafRef};
use crate::geom::AffineExt;
use crate::gpu::commands::Call;
use crate::gpu::meshes::{Latest, MeshForm, MeshKey, Resident, Variant};
use crate::gpu::order::Design;
use crate::gpu::params::Params;
use crate::gpu::pipelines::Program;
use crate::gpu::sheets::{Source, Spot};
use crate::gpu::shortcuts::Run;
use crate::gpu::{GpuError, HostLeaf};
use crate::scene::{Node, Painter};
use crate::style::Units;
use crate::{Aabb, Content, CullMode, Shape};

/// A painter's leaf is cut into equal tiles of at most this side.
const TILE_SIDE: f64 = 1024.0;
/// Its position is rounded to this share of a pixel, so that a pan by whole pixels finds its tiles.
const TILE_PHASES: f64 = 64.0;

enum Lookup {
    /// The leaf's own transform, if it has one, and its mesh.
    Found(Option<Affine>, Step, Run),
    /// It has no mesh yet, and there is no time to make one.
    Later,
    NotPlain,
}

impl<K> Planner<'_, K> {
    /// Draws leaves that have one mesh each, up to the first that does not, and returns how many.
    pub(super) fn simple_leaves(&mut self, frame: u32, leaves: &[u32], context: &Context) -> usize {
        if context.alpha != 1.0 {
            return 0;
        }
        let relative = self.list.record.frames[frame as usize].relative;
        let to_pixels = context.lens * relative;
        let (shared_step, keeps_angles) = (Step::of(to_pixels), to_pixels.keeps_angles());
        let group_box = || self.list.record.contents[frame as usize].ink.on_screen(to_pixels);
        let clip = context.clip.and_then(|_| context.clip_for(group_box()));
        let program = if clip.is_some() { Program::Cut } else { Program::Plain };
        let is_detail = self.list.record.mode == CullMode::Detail;
        // The parameters of the last mesh that lay in the group's own space, with its origin and step.
        let mut shared: Option<(Point, Step, u32)> = None;

        let (mut done, mut fetched) = (0, 0);
        while let Some(leaf) = leaves.get(done).map(|&leaf| LeafRef(leaf)) {
            let meshes = &self.frame.meshes;
            // A call that ends at its first leaf has not paid for a fetch.
            if done > fetched {
                fetched = done + meshes.shortcuts.fetch(shared_step.0, &leaves[done..]);
            }
            let is_usable = |page, form| {
                keeps_angles
                    && (is_detail || form != MeshForm::Unshadowed)
                    && meshes.pages.get(page).is_some()
            };
            let (placement, step, Run { count, form, resident }) =
                match meshes.shortcuts.run(shared_step.0, &leaves[done..], is_usable) {
                    Some(run) => (None, shared_step, run),
                    None => match self.plain_mesh(leaf, to_pixels) {
                        Lookup::Found(placement, step, run) => (placement, step, run),
                        Lookup::Later => {
                            done += 1;
                            continue;
                        }
                        Lookup::NotPlain => return done,
                    },
                };
            done += count;
            if form == MeshForm::Shadowed {
                self.shadows_under(
                    leaf,
                    placement.map_or(to_pixels, |own| to_pixels * own),
                    context,
                );
            }
            let params = match shared {
                Some((origin, last_step, params))
                    if placement.is_none() && (origin, last_step) == (resident.origin, step) =>
                {
                    params
                }
                _ => {
                    let params = self.frame.keep_params(mesh_params(
                        context.lens,
                        placement.map_or(relative, |own| relative * own),
                        resident.origin,
                        step,
                        1.0,
                        clip,
                    ));
                    shared = placement.is_none().then_some((resident.origin, step, params));
                    params
                }
            };
            self.frame.draw_mesh(
                resident.gradient.map_or(program, Program::Painted),
                params,
                0,
                &resident,
            );
        }
        leaves.len()
    }

    fn skips_effects(&self, shape: &Shape, step: Step) -> bool {
        self.list.record.mode == CullMode::Detail && step.hides_effects(shape)
    }

    #[inline(never)]
    fn shadows_under(&mut self, leaf: LeafRef, to_pixels: Affine, context: &Context) {
        if let Content::Shape(shape) = self.list.scene.node(leaf.slot()).stored.content()
            && !self.skips_effects(shape, Step::of(to_pixels))
            && let Some((rect, radius)) = shape.shadow_box()
        {
            self.box_shadows(shape, rect, radius, to_pixels, context);
        }
    }

    /// Finds or makes a leaf's one mesh. Once time is up, one from another zoom does, or none.
    #[inline(never)]
    fn plain_mesh(&mut self, leaf: LeafRef, to_pixels: Affine) -> Lookup {
        let node = self.list.scene.node(leaf.slot());
        let placement = Some(node.stored.transform()).filter(|own| *own != Affine::IDENTITY);
        let to_pixels = placement.map_or(to_pixels, |own| to_pixels * own);
        let step = Step::of(to_pixels);
        let (form, shape) = match node.stored.content() {
            _ if leaf.is_tiny() => (MeshForm::Dot, None),
            // A stroke in pixels has a plain mesh only while circles stay circles.
            Content::Shape(shape)
                if !to_pixels.keeps_angles()
                    && shape.pen().is_some_and(|pen| pen.units == Units::Pixels) =>
            {
                return Lookup::NotPlain;
            }
            Content::Shape(shape) if shape.effects().is_empty() => (MeshForm::Whole, Some(shape)),
            Content::Shape(shape) if self.skips_effects(shape, step) => {
                (MeshForm::Unshadowed, Some(shape))
            }
            Content::Shape(shape) if shape.shadow_box().is_some() => {
                (MeshForm::Shadowed, Some(shape))
            }
            _ => return Lookup::NotPlain,
        };
        let key = MeshKey { node: node.id(leaf.slot()), version: node.version, step: step.0, form };
        let alone = |resident| Run { count: 1, form, resident };
        let latest = self.frame.meshes.latest(leaf.slot()).copied();
        let known = latest.filter(|latest| latest.key == key).map(|latest| latest.resident);
        let resident =
            match (known.or_else(|| self.frame.meshes.find(key, Variant::default())), shape) {
                (Some(resident), _) => resident,
                (None, Some(shape)) if !is_plain(shape, step) => return Lookup::NotPlain,
                (None, _) if self.frame.is_out_of_time() => {
                    let stale = latest.filter(|stale| {
                        (stale.key.node, stale.key.version) == (key.node, key.version)
                    });
                    return stale.map_or(Lookup::Later, |stale| {
                        Lookup::Found(placement, Step(stale.key.step), alone(stale.resident))
                    });
                }
                (None, Some(shape)) => self.whole_mesh(key, shape),
                (None, None) => self.dot_mesh(key, node),
            };
        self.frame.meshes.set_latest(Latest {
            key,
            resident,
            has_no_transform: placement.is_none(),
        });
        Lookup::Found(placement, step, alone(resident))
    }

    fn dot_mesh(&mut self, key: MeshKey, node: &Node<K>) -> Resident {
        let bounds = node.stored.oriented_ink().local;
        let space = Step(key.step).space(bounds);
        let to_mesh = Affine::scale(space.scale).pre_translate(-space.origin.to_vec2());
        let cluster =
            Cluster::of_leaf(node, to_mesh.linear() * node.stored.transform().linear().inverse());
        let side = (cluster.size[0] * cluster.size[1]).max(cluster.ink[3]).sqrt();
        let (center, color) = (to_mesh * bounds.center(), cluster.color().to_rgba8());
        self.order_mesh(
            (key, Variant::default()),
            space,
            None,
            Design::Dot { center, side: side.into(), color },
        )
    }

    pub(super) fn other_leaf(
        &mut self,
        leaf: u32,
        frame: u32,
        context: &Context,
    ) -> Result<(), GpuError> {
        let leaf = Placed { slot: LeafRef(leaf).slot(), frame };
        let node = self.list.scene.node(leaf.slot);
        let to_pixels = context.lens * self.relative(leaf);
        match node.stored.content() {
            Content::Shape(shape) if shape.effects().is_empty() => {
                self.jobs.push(Job::Shape { leaf, context: *context })
            }
            Content::Shape(shape) => {
                if let Some((rect, radius)) = shape.shadow_box() {
                    self.box_shadows(shape, rect, radius, to_pixels, context);
                    self.jobs.push(Job::Shape { leaf, context: *context });
                    return Ok(());
                }
                let ink = crate::ink::Ink {
                    bounds: node.stored.oriented_ink().local,
                    ..node.stored.ink()
                };
                let context = Context {
                    window: ink.on_screen(to_pixels).round_out().intersection(context.window),
                    ..*context
                };
                if context.window.area() > 0.0 {
                    let filter = Some((leaf.slot, shape.painted_quickly(), ink, to_pixels));
                    self.layer(Layer { filter, ..Layer::of(Subject::Shape(leaf), context) })?;
                }
            }
            Content::Custom(custom) => match custom.painter() {
                Some(painter) => {
                    self.painted_leaf(leaf.slot, &**painter, custom.bounds(), to_pixels, context)
                }
                None => self.frame.draw_host(HostLeaf {
                    node: node.id(leaf.slot),
                    to_clip: to_pixels,
                    target: self.frame.target,
                }),
            },
            Content::Group(_) | Content::Instance(_) => unreachable!("a list's leaves are leaves"),
        }
        Ok(())
    }

    /// From a leaf's own space to scene units less the camera's centre.
    pub(super) fn relative(&self, leaf: Placed) -> Affine {
        self.list.record.frames[leaf.frame as usize].relative
            * self.list.scene.node(leaf.slot).stored.transform()
    }

    fn painted_leaf(
        &mut self,
        slot: u32,
        painter: &dyn Painter,
        bounds: Aabb,
        to_pixels: Affine,
        context: &Context,
    ) {
        let whole = to_pixels.translation().round();
        let to_near = to_pixels.with_translation(
            ((to_pixels.translation() - whole) * TILE_PHASES).round() / TILE_PHASES + Vec2::ZERO,
        );
        let area = bounds.transform(to_near).expand(0.5).round_out();
        let needed = area.intersection(context.window.translate(-whole));
        if needed.area() <= 0.0 || !area.is_finite() {
            return;
        }
        self.frame.stats.rasterized += 1;
        let node = self.list.scene.node(slot);
        let side = |length: f64| (length / (length / TILE_SIDE).ceil()).ceil();
        let size = Vec2::new(side(area.width()), side(area.height()));
        let cells = needed
            .translate(-area.min.to_vec2())
            .transform(Affine::scale_non_uniform(size.x.recip(), size.y.recip()))
            .expand(-1e-9)
            .round_out();
        // Culling goes by the oriented box, so what a painter spills outside that is cut off.
        let own_clip = crate::gpu::params::InlineClip::new(
            bounds.expand(0.5 / to_pixels.max_scale()),
            0.0,
            to_pixels,
        )
        .filter(|_| !to_pixels.keeps_axes());
        for cell in (0..cells.area() as u32).map(f64::from) {
            let (column, row) =
                (cells.min.x + cell % cells.width(), cells.min.y + (cell / cells.width()).floor());
            let tile = Aabb::from_xywh(
                area.min.x + column * size.x,
                area.min.y + row * size.y,
                size.x,
                size.y,
            );
            let to_tile = to_near.then_translate(-tile.min.to_vec2());
            let (texture, is_new) = self.frame.uploads.tile(
                (node.id(slot), node.version),
                painter,
                to_tile,
                [size.x as u32, size.y as u32],
                &mut self.frame.textures,
            );
            self.frame.stats.tiles_painted += usize::from(is_new);
            let picture = Picture::new(
                Spot { source: Source::Texture(texture), corner: Vec2::ZERO, depth: 0 },
                tile.translate(whole),
            );
            self.frame.draw_picture(
                &picture,
                needed.translate(whole),
                context.alpha,
                context.clip.as_ref().or(own_clip.as_ref()),
                false,
            );
        }
    }

    pub(super) fn stand_ins(&mut self, clusters: &[Cluster], context: &Context) {
        // They are never under an effect, so the surface's pixels are the camera's but for a shift.
        let shift = (context.lens.translation() - self.list.record.lens.translation()).round();
        let start = self.frame.data.len();
        let tiles =
            self.frame.splatter.splat(clusters, shift, context.window, &mut self.frame.data);
        let mut params = Params::new([0.0; 4], context.alpha, context.clip.as_ref());
        [params.style[2], params.style[3]] = [(start >> 16) as f32, (start & 0xffff) as f32];
        if tiles > 0 {
            self.frame.draw(Program::StandIns, params, Call::Quads(tiles), [None; 2]);
        }
    }
}
