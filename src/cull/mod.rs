//! What a camera needs of a scene: the draw list, and the culls that shorten it.

mod close_up;
mod coverage;
mod damage;
mod detail;
mod explain;
mod frame;
mod list;
mod observe;
mod occlusion;
mod steps;
mod view;
mod walk;

pub use detail::Cluster;
pub(crate) use detail::Thumbnail;
pub use explain::Verdict;
pub(crate) use frame::Frame;
pub use list::{DrawList, Stats};
pub(crate) use list::{LeafRef, Op, Record, span};
pub use steps::{InstanceCopy, Layer, Leaf, LeafContent, Step, Steps};
pub use view::{CullMode, Transitions, View};

use crate::{Aabb, Camera, Error, NodeId, Scene};

impl<K> Scene<K> {
    /// What must be drawn for the camera's picture, in paint order.
    ///
    /// The list lives in `view`, which allocates nothing once it is warm.
    pub fn cull<'a>(&'a self, camera: &Camera, view: &'a mut View) -> DrawList<'a, K> {
        self.cull_part(None, camera, camera.viewport(), view)
    }

    /// As [`Self::cull`], for a box of the picture's pixels: a tile, or a [damaged](Self::damage) part.
    pub fn cull_area<'a>(
        &'a self,
        camera: &Camera,
        area: Aabb,
        view: &'a mut View,
    ) -> DrawList<'a, K> {
        let area = if area.is_nan() { Aabb::EMPTY } else { area.round_out() };
        self.cull_part(None, camera, area.intersection(camera.viewport()), view)
    }

    /// What must be drawn for a picture of one group alone, with its own clip, opacity and effects.
    /// The camera looks at the group's own space, and the group's own options are not read. The list
    /// does not become the view's [latest](View::latest).
    ///
    /// # Errors
    /// If the handle is stale, or not that of a group.
    pub fn cull_group<'a>(
        &'a self,
        group: NodeId,
        camera: &Camera,
        view: &'a mut View,
    ) -> Result<DrawList<'a, K>, Error> {
        self.get(group)?.stored.as_group().ok_or(Error::Invalid("the node is not a group"))?;
        Ok(self.cull_part(Some(group.slot()), camera, camera.viewport(), view))
    }

    /// `area` is of whole pixels of the picture.
    fn cull_part<'a>(
        &'a self,
        group: Option<u32>,
        camera: &Camera,
        area: Aabb,
        view: &'a mut View,
    ) -> DrawList<'a, K> {
        let area = if camera.is_valid() { area } else { Aabb::EMPTY };
        let mut window = area;
        loop {
            walk::walk(self, group, camera, window, view.mode, view);
            // A backdrop effect in view reads what is beside it, which may hold further ones.
            let needed = if self.has_backdrops() {
                damage::feeding_backdrops(self, &view.record, area)
            } else {
                area
            };
            if window.contains(needed) {
                break;
            }
            window = window.merge(needed);
        }
        view.record.area = area;
        if view.mode >= CullMode::Exact && view.ordered {
            if view.record.is_close_up() {
                view.record.drop_passers_by(self);
            }
            view.occlusion.cull(self, &mut view.record, window);
        }
        view.record.finish(self);
        view.list(self)
    }
}
