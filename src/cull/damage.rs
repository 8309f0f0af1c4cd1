//! Which pixels the edits since a view's last frame may have changed.

use super::{CullMode, Op, Record, View, walk};
use crate::geom::AffineExt;
use crate::ink::ANTIALIAS_MARGIN;
use crate::{Aabb, Camera, Scene};

/// More rectangles than this are merged: each costs a cull and some draw calls.
const MOST_RECTS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct DamageState {
    /// The scene, camera and settings of the last report.
    seen: Option<(u64, Camera, CullMode, u32, bool)>,
    revision: u64,
    rects: Vec<Aabb>,
}

impl<K> Scene<K> {
    /// A few separate boxes of whole pixels that cover all that has changed in the camera's picture
    /// since the last call with this view. Redraw each from [`Self::cull_area`].
    ///
    /// It is the whole picture at first, when the camera or the view's settings have changed, and
    /// when more than about 500 edits were made in between. Under [`CullMode::Detail`] it is also
    /// the whole picture after any edit while there are clusters or thumbnails in view, since an edit can regroup them.
    ///
    /// ```
    /// use cull2d::{Aabb, At, Camera, Custom, Scene, View};
    ///
    /// let (mut scene, camera, mut view) = (Scene::new(), Camera::new([800, 600]), View::new());
    /// assert_eq!(scene.damage(&camera, &mut view), [camera.viewport()]);
    /// scene.insert(At::top(scene.root()), (), Custom::new(Aabb::new(10.0, 10.0, 20.0, 20.0)))?;
    /// assert_eq!(scene.damage(&camera, &mut view), [Aabb::new(9.0, 9.0, 21.0, 21.0)]);
    /// assert_eq!(scene.damage(&camera, &mut view), []);
    /// # Ok::<(), cull2d::Error>(())
    /// ```
    pub fn damage<'v>(&self, camera: &Camera, view: &'v mut View) -> &'v [Aabb] {
        let settings =
            Some((self.identity(), *camera, view.mode, view.categories, view.thumbnails));
        let is_same = std::mem::replace(&mut view.damage.seen, settings) == settings;
        let since = std::mem::replace(&mut view.damage.revision, self.revision());
        let mut rects = std::mem::take(&mut view.damage.rects);
        rects.clear();
        let viewport = if camera.is_valid() { camera.viewport() } else { Aabb::EMPTY };

        let is_edited = is_same && since != self.revision();
        let regroups = is_edited
            && view.mode == CullMode::Detail
            && (std::mem::take(&mut view.detail.made_clusters) || {
                self.cull(camera, view);
                view.detail.made_clusters
            });
        match self.changes_since(since).filter(|_| is_same && !regroups) {
            None => add(&mut rects, viewport),
            Some(changes) => {
                // Changes beside the view count too, if a backdrop effect in it reads them.
                let has_backdrops = is_edited && self.has_backdrops();
                let window = if has_backdrops {
                    feeding_backdrops(self, self.cull(camera, view).record, viewport)
                } else {
                    viewport
                };
                let to_pixels = camera.transform();
                changes.for_each(|ink| {
                    add(&mut rects, ink.on_screen(to_pixels).round_out().intersection(window))
                });
                if has_backdrops {
                    walk::walk(self, None, camera, window, CullMode::Viewport, view);
                    // That walk is not a list to draw.
                    view.record.source = (0, 0);
                    for backdrop in backdrops(self, &view.record) {
                        let fed = rects
                            .iter()
                            .map(|&rect| backdrop.around(rect).intersection(backdrop.area))
                            .collect();
                        add(&mut rects, fed);
                    }
                    rects.iter_mut().for_each(|rect| *rect = rect.intersection(viewport));
                    rects.retain(|rect| rect.area() > 0.0);
                }
            }
        }
        view.damage.rects = rects;
        &view.damage.rects
    }
}

impl View {
    /// Makes the next [damage](Scene::damage) the whole picture: for when the kept one is lost.
    pub fn invalidate(&mut self) {
        self.damage.seen = None;
    }
}

/// Adds a box, merging until the boxes are separate and few.
fn add(rects: &mut Vec<Aabb>, mut rect: Aabb) {
    while rect.area() > 0.0 {
        let waste = |at: &usize| rect.merge(rects[*at]).area() - rects[*at].area();
        let overlapping = rects.iter().position(|other| other.intersects(rect));
        let cheapest = || {
            (0..rects.len())
                .min_by(|a, b| waste(a).total_cmp(&waste(b)))
                .filter(|_| rects.len() == MOST_RECTS)
        };
        match overlapping.or_else(cheapest) {
            Some(at) => rect = rect.merge(rects.swap_remove(at)),
            None => return rects.push(rect),
        }
    }
}

/// A layer with a backdrop effect, in pixels.
pub(super) struct Backdrop {
    pub area: Aabb,
    offsets: Aabb,
}

impl Backdrop {
    pub fn of<K>(scene: &Scene<K>, record: &Record, op: &Op) -> Option<Self> {
        let Op::Push { group, frame, area, .. } = *op else { return None };
        let (reach, to_pixels) =
            (scene.group(group).group.backdrop?, record.frames[frame as usize].to_pixels);
        Some(Self {
            area,
            offsets: Aabb::new(-reach, -reach, reach, reach).transform(to_pixels.linear()),
        })
    }

    /// The whole pixels within the effect's reach of `area`.
    pub fn around(&self, area: Aabb) -> Aabb {
        area.sweep(self.offsets).expand(ANTIALIAS_MARGIN).round_out()
    }
}

/// Bottom first.
fn backdrops<'a, K>(
    scene: &'a Scene<K>,
    record: &'a Record,
) -> impl DoubleEndedIterator<Item = Backdrop> {
    record.ops.iter().filter_map(|op| Backdrop::of(scene, record, op))
}

/// The pixels whose content can reach `area` through the record's backdrop effects.
pub(super) fn feeding_backdrops<K>(scene: &Scene<K>, record: &Record, area: Aabb) -> Aabb {
    backdrops(scene, record).rev().fold(area, |needed, backdrop| {
        needed.merge(backdrop.around(backdrop.area.intersection(needed)))
    })
}
