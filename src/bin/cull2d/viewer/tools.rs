//! What the pointer does: panning, turning, selecting and dragging.

use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::pick::Hit;
use cull2d::{Aabb, Camera, Error, Pick, Picker, Scene};

use super::navigator::Navigator;
use super::selection::Selection;

/// In points: how far a click may miss or slip, and how far the turning handle stands off.
const SLOP: f64 = 3.0;
const HANDLE_OFFSET: f64 = 22.0;
pub const HANDLE_RADIUS: f64 = 5.0;
/// Instances can put more leaves under a marquee than memory holds.
const MOST_SELECTED: usize = 2_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Pan,
    Marquee,
    Lasso,
}

/// The button and keys that a drag begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grip {
    /// Use the tool. `adds` keeps the selection, and `contains` takes only what is wholly inside.
    Tool {
        adds: bool,
        contains: bool,
    },
    Pan,
    Turn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Pan,
    TurnView,
    MoveFrozen,
    MoveSelection,
    TurnSelection,
    Marquee,
    Lasso,
}

#[derive(Debug)]
struct Drag {
    action: Action,
    grip: Grip,
    /// In the scene, so that it stays put if the view is zoomed meanwhile.
    trail: Vec<Point>,
    last: Point,
    is_click: bool,
}

#[derive(Debug, Default)]
pub struct Tools {
    pub tool: Tool,
    pub selection: Selection,
    drag: Option<Drag>,
    picker: Picker,
}

impl Tools {
    /// What the pointer is doing, once it has moved too far for a click.
    pub fn action(&self) -> Option<Action> {
        self.drag.as_ref().filter(|drag| !drag.is_click).map(|drag| drag.action)
    }

    /// The leaves at a pixel, topmost first.
    pub fn hits(
        &mut self,
        scene: &Scene<u32>,
        navigator: &Navigator,
        pixel: Point,
        limit: usize,
    ) -> &[Hit] {
        let camera = &navigator.camera;
        let pick =
            Pick::point(camera.to_scene(pixel)).tolerance(SLOP * navigator.scale / camera.zoom);
        scene.pick(&pick.seen_by(camera).limit(limit), &mut self.picker)
    }

    /// The middle of the selection's top edge, and the handle that stands off from it, in pixels.
    pub fn handle(&self, navigator: &Navigator) -> Option<[Point; 2]> {
        let frame = self.selection.frame()?;
        let [left, right, ..] = frame.corners().map(|corner| navigator.camera.to_pixels(corner));
        let [_, _, x, y, ..] = (navigator.camera.transform() * frame.transform).as_coeffs();
        let foot = left.midpoint(right);
        Some([foot, foot - Vec2::new(x, y).normalize() * HANDLE_OFFSET * navigator.scale])
    }

    /// What a drag from this pixel would do.
    pub fn action_at(
        &mut self,
        scene: &Scene<u32>,
        navigator: &Navigator,
        pixel: Point,
        grip: Grip,
    ) -> Action {
        let adds = match grip {
            Grip::Pan => return Action::Pan,
            Grip::Turn => return Action::TurnView,
            Grip::Tool { adds, .. } => adds,
        };
        let reach = (HANDLE_RADIUS + SLOP) * navigator.scale;
        if self.handle(navigator).is_some_and(|[_, handle]| handle.distance(pixel) <= reach) {
            return Action::TurnSelection;
        }
        let top = self.hits(scene, navigator, pixel, 1).first().map(|hit| hit.node);
        match self.tool {
            _ if !adds && top.is_some_and(|node| self.selection.contains(node)) => {
                Action::MoveSelection
            }
            Tool::Lasso => Action::Lasso,
            Tool::Marquee => Action::Marquee,
            Tool::Pan if adds => Action::Marquee,
            Tool::Pan if navigator.is_over_frozen(pixel) => Action::MoveFrozen,
            Tool::Pan => Action::Pan,
        }
    }

    pub fn press(
        &mut self,
        scene: &Scene<u32>,
        navigator: &mut Navigator,
        pixel: Point,
        grip: Grip,
    ) {
        navigator.steer(|_| {});
        let (action, trail) =
            (self.action_at(scene, navigator, pixel, grip), vec![navigator.camera.to_scene(pixel)]);
        self.drag = Some(Drag { action, grip, trail, last: pixel, is_click: true });
    }

    pub fn move_to(
        &mut self,
        scene: &mut Scene<u32>,
        navigator: &mut Navigator,
        pixel: Point,
    ) -> Result<(), Error> {
        let Some(drag) = &mut self.drag else { return Ok(()) };
        drag.is_click &= drag.last.distance(pixel) <= SLOP * navigator.scale;
        if drag.is_click {
            return Ok(());
        }
        let (last, camera) = (std::mem::replace(&mut drag.last, pixel), navigator.camera);
        let swept = |pivot: Point| (pixel - pivot).atan2() - (last - pivot).atan2();
        match drag.action {
            Action::Pan => navigator.steer(|camera| camera.pan(pixel - last)),
            Action::TurnView => {
                navigator.steer(|camera| camera.rotation += swept(camera.viewport().center()))
            }
            Action::MoveFrozen => navigator.shift_culling(pixel - last),
            Action::MoveSelection => self.nudge(scene, &camera, pixel - last)?,
            Action::TurnSelection => {
                let pivot =
                    self.selection.frame().map(|frame| camera.to_pixels(frame.aabb().center()));
                self.selection.rotate(scene, pivot.map_or(0.0, swept))?;
            }
            Action::Marquee => {}
            Action::Lasso => drag.trail.push(camera.to_scene(pixel)),
        }
        Ok(())
    }

    /// Moves the selection by so many pixels.
    pub fn nudge(
        &mut self,
        scene: &mut Scene<u32>,
        camera: &Camera,
        pixels: Vec2,
    ) -> Result<(), Error> {
        let offset = camera.to_scene(pixels.to_point()) - camera.to_scene(Point::ZERO);
        self.selection.transform(scene, Affine::translate(offset))
    }

    /// The corners, in the scene, of the marquee or lasso that is being drawn.
    pub fn region(&self, camera: &Camera) -> Option<Vec<Point>> {
        let drag = self.drag.as_ref()?;
        match self.action()? {
            Action::Lasso => Some(drag.trail.clone()),
            Action::Marquee => {
                let pixels = Aabb::from_corners(camera.to_pixels(drag.trail[0]), drag.last);
                Some(pixels.corners().map(|corner| camera.to_scene(corner)).into())
            }
            _ => None,
        }
    }

    pub fn release(&mut self, scene: &Scene<u32>, navigator: &Navigator) {
        let (camera, region) = (&navigator.camera, self.region(&navigator.camera));
        let Some(Drag { grip: Grip::Tool { adds, contains }, trail, last, is_click, .. }) =
            self.drag.take()
        else {
            return;
        };
        if !adds && (is_click || region.is_some()) {
            self.selection.clear();
        }
        if let Some(region) = region {
            // What the region began on is its ground, such as an artboard, and not what is meant.
            let ground =
                scene.pick(&Pick::point(trail[0]).seen_by(camera), &mut self.picker).to_vec();
            let pick = Pick::lasso(region).contain(contains).seen_by(camera).limit(MOST_SELECTED);
            let hits = scene.pick(&pick, &mut self.picker);
            self.selection.add(scene, hits.iter().filter(|hit| !ground.contains(hit)));
        } else if is_click && let Some(hit) = self.hits(scene, navigator, last, 1).first().cloned()
        {
            self.selection.toggle(scene, &hit);
        }
    }

    pub fn abandon_drag(&mut self) {
        self.drag = None;
    }

    /// Ends the drag, or if there is none, drops the selection.
    pub fn cancel(&mut self) {
        if self.drag.take().is_none() {
            self.selection.clear();
        }
    }
}

#[cfg(test)]
mod tests;
