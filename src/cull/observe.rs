//! One camera's survivors as another camera sees them, for watching a cull from outside.

use kurbo::{Affine, Point};

use super::{DrawList, Frame, Op, Record, Thumbnail, View, span};
use crate::ink::ANTIALIAS_MARGIN;
use crate::{Aabb, Camera, Scene};

/// Beyond any picture, and near enough for a renderer to count in whole pixels.
const FAR: f64 = 1e9;

impl<K> Scene<K> {
    /// What survives `camera`, placed in the pixels of `observer`: the "frozen" cull of a debugging
    /// view. The counts are those of `camera`. The list does not become the view's [latest](View::latest).
    ///
    /// ```
    /// use cull2d::{Aabb, At, Camera, Custom, Scene, View};
    ///
    /// let (mut scene, mut view) = (Scene::new(), View::new());
    /// scene.insert(At::top(scene.root()), "near", Custom::new(Aabb::new(10.0, 10.0, 50.0, 50.0)))?;
    /// scene.insert(At::top(scene.root()), "far", Custom::new(Aabb::new(120.0, 10.0, 140.0, 50.0)))?;
    ///
    /// let camera = Camera::new([100, 100]);
    /// let observer = Camera { zoom: 0.5, ..camera };
    /// let list = scene.cull_observed(&camera, &observer, &mut view);
    /// let leaves: Vec<_> = list.leaves().map(|leaf| (*leaf.key(), leaf.transform())).collect();
    /// assert_eq!(leaves, [("near", observer.transform())]);
    /// # Ok::<(), cull2d::Error>(())
    /// ```
    pub fn cull_observed<'a>(
        &'a self,
        camera: &Camera,
        observer: &Camera,
        view: &'a mut View,
    ) -> DrawList<'a, K> {
        if !(camera.is_valid() && observer.is_valid()) {
            return self.cull_area(observer, Aabb::EMPTY, view);
        }
        self.cull(camera, view);
        reproject(self, &mut view.record, observer);
        view.list(self)
    }
}

fn reproject<K>(scene: &Scene<K>, record: &mut Record, observer: &Camera) {
    let (shift, lens) = (record.camera.center - observer.center, observer.lens());
    let to_observer = lens * Affine::translate(shift) * record.lens.inverse();
    // Seen from closer, stand-ins spread out but stay the dots that they are.
    let shrink = (observer.zoom / record.camera.zoom).min(1.0) as f32;
    let viewport = observer.viewport();
    (record.camera, record.lens, record.area, record.source) = (*observer, lens, viewport, (0, 0));
    for frame in &mut record.frames {
        frame.relative = frame.relative.then_translate(shift);
        frame.to_pixels = lens * frame.relative;
    }
    for occluder in &mut record.occluders {
        occluder.transform = to_observer * occluder.transform;
    }

    // The area and the content's window of each open layer.
    let mut layers: Vec<(Aabb, Aabb)> = Vec::new();
    for op in &mut record.ops {
        let (outer_area, window) = layers.last().copied().unwrap_or((viewport, viewport));
        match op {
            Op::Leaves { frame, .. } | Op::Thumbnail(Thumbnail { frame, .. }) => {
                record.frames[*frame as usize].window = window
            }
            Op::StandIns { clusters, bounds, .. } => {
                *bounds = bounds.transform(to_observer).expand(ANTIALIAS_MARGIN);
                for cluster in &mut record.clusters[span(clusters)] {
                    let [x, y] = cluster.center.map(f64::from);
                    let center = to_observer * Point::new(x, y);
                    cluster.center = [center.x, center.y].map(|at| at.clamp(-FAR, FAR) as f32);
                    cluster.size = cluster.size.map(|side| side * shrink);
                    cluster.ink = cluster.ink.map(|ink| ink * shrink * shrink);
                }
            }
            Op::Push { group, frame, area, .. } => {
                let frame = &mut record.frames[*frame as usize];
                (*area, *frame) = Frame { window, ..*frame }.through_layer(scene.group(*group));
                layers.push((*area, frame.window));
            }
            Op::PushMask { .. } => layers.push((outer_area, outer_area)),
            Op::Pop { .. } => drop(layers.pop()),
        }
    }
}
