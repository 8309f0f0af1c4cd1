//! Turns egui's events into gestures and commands, in the order that they came.

use cull2d::kurbo::{Point, Vec2};
use egui::{
    Context, CursorIcon, Event, Key, Modifiers, MouseWheelUnit, Order, PointerButton, Pos2,
};

use super::app::App;
use super::commands::{self, Command};
use super::screen::Screen;
use super::tools::{Action, Grip};

/// Doublings of the zoom for a notch of the wheel, and the points that a notch scrolls.
const ZOOM_A_NOTCH: f64 = 0.25;
const POINTS_A_NOTCH: f64 = 40.0;

#[derive(Debug, Default)]
pub struct Input {
    pointer: Option<Pos2>,
    holds_space: bool,
}

impl Input {
    /// Applies the frame's events, and returns the pixel that the pointer hovers over.
    pub fn apply(&mut self, context: &Context, screen: &Screen, app: &mut App) -> Option<Point> {
        let (events, dropped, modifiers, touch) = context.input(|input| {
            let dropped = input.raw.dropped_files.last().map(|file| file.path().to_owned());
            (input.events.clone(), dropped, input.modifiers, input.multi_touch())
        });
        if let Some(path) = dropped {
            app.open(path);
        }
        for event in events {
            self.event(context, screen, app, event);
        }
        if let Some(touch) = touch.filter(|touch| screen.rect.contains(touch.start_pos)) {
            let (pixel, shift) =
                (screen.to_pixels(touch.center_pos), touch.translation_delta * screen.scale);
            app.tools.abandon_drag();
            app.navigator.zoom_at(pixel, touch.zoom_delta.into());
            app.navigator.steer(|camera| {
                camera.rotate_at(pixel, touch.rotation_delta.into());
                camera.pan((f64::from(shift.x), f64::from(shift.y)));
            });
        }

        let hovered = self
            .pixel(context, screen)
            .filter(|_| !app.navigator.is_moving() && !context.egui_is_using_pointer());
        let (scene, grip) =
            (&app.document.source.scene, self.grip(PointerButton::Primary, modifiers));
        let action = app.tools.action();
        match action.or_else(|| Some(app.tools.action_at(scene, &app.navigator, hovered?, grip))) {
            Some(Action::Pan | Action::TurnView) if action.is_some() => {
                context.set_cursor_icon(CursorIcon::Grabbing)
            }
            Some(Action::MoveFrozen | Action::MoveSelection) => {
                context.set_cursor_icon(CursorIcon::Move)
            }
            Some(Action::TurnSelection) => context.set_cursor_icon(CursorIcon::Grab),
            Some(Action::Marquee | Action::Lasso) => context.set_cursor_icon(CursorIcon::Crosshair),
            _ => {}
        }
        hovered.filter(|_| action.is_none())
    }

    /// The pointer's pixel, unless it is outside the picture or over something that floats on it.
    fn pixel(&self, context: &Context, screen: &Screen) -> Option<Point> {
        let is_free = |&position: &Pos2| {
            screen.rect.contains(position)
                && context
                    .layer_id_at(position)
                    .is_none_or(|layer| layer.order == Order::Background)
        };
        self.pointer.filter(is_free).map(|position| screen.to_pixels(position))
    }

    fn grip(&self, button: PointerButton, modifiers: Modifiers) -> Grip {
        match button {
            PointerButton::Primary if !self.holds_space => {
                Grip::Tool { adds: modifiers.shift, contains: modifiers.alt }
            }
            PointerButton::Secondary => Grip::Turn,
            _ => Grip::Pan,
        }
    }

    fn event(&mut self, context: &Context, screen: &Screen, app: &mut App, event: Event) {
        if let Event::PointerMoved(position) | Event::PointerButton { pos: position, .. } = event {
            self.pointer = Some(position);
        }
        let App { tools, navigator, document, .. } = app;
        let scene = &mut document.source.scene;
        match (event, self.pixel(context, screen)) {
            (Event::PointerMoved(position), _) => {
                let moved = tools.move_to(scene, navigator, screen.to_pixels(position));
                app.report(moved);
            }
            (Event::PointerGone, _) => self.pointer = None,
            (Event::PointerButton { pressed: true, button, modifiers, .. }, Some(pixel)) => {
                tools.press(scene, navigator, pixel, self.grip(button, modifiers))
            }
            (Event::PointerButton { pressed: false, .. }, _) => tools.release(scene, navigator),
            (Event::MouseWheel { unit, delta, modifiers, .. }, Some(pixel)) => {
                let (shift, factor) =
                    scroll(unit, Vec2::new(delta.x.into(), delta.y.into()), modifiers);
                navigator.zoom_at(pixel, factor);
                navigator.steer(|camera| camera.pan(shift * f64::from(screen.scale)));
            }
            (Event::Zoom(factor), Some(pixel)) => navigator.zoom_at(pixel, factor.into()),
            (Event::Rotate(radians), Some(pixel)) => {
                navigator.steer(|camera| camera.rotate_at(pixel, radians.into()))
            }
            (Event::Key { key: Key::Space, pressed, .. }, _) => self.holds_space = pressed,
            (Event::Key { key: Key::Q | Key::W, pressed: true, modifiers, .. }, _)
                if modifiers.command =>
            {
                app.run(Command::Quit)
            }
            (Event::Key { key, physical_key, pressed: true, modifiers, .. }, _)
                if !modifiers.command && !context.egui_wants_keyboard_input() =>
            {
                // The key's place stands in for Shift+1, and for layouts with other letters.
                if let Some(command) =
                    commands::of_key(key).or_else(|| commands::of_key(physical_key?))
                {
                    app.run(command);
                    context.request_repaint();
                }
            }
            (Event::WindowFocused(false), _) => {
                self.holds_space = false;
                tools.abandon_drag();
            }
            _ => {}
        }
    }
}

/// The points to pan by, and the factor to zoom by. A wheel zooms, as on a map; a trackpad pans
/// and zooms with Ctrl, as in a design tool.
fn scroll(unit: MouseWheelUnit, delta: Vec2, modifiers: Modifiers) -> (Vec2, f64) {
    let is_trackpad = unit == MouseWheelUnit::Point;
    let points = if is_trackpad { delta } else { delta * POINTS_A_NOTCH };
    if modifiers.ctrl || modifiers.command || !(is_trackpad || modifiers.shift) {
        (Vec2::new(points.x, 0.0), (points.y / POINTS_A_NOTCH * ZOOM_A_NOTCH).exp2())
    } else if modifiers.shift {
        (Vec2::new(points.x + points.y, 0.0), 1.0)
    } else {
        (points, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wheel_zooms_and_a_trackpad_pans_unless_a_modifier_says_otherwise() {
        let down = |amount| Vec2::new(0.0, amount);
        assert_eq!(scroll(MouseWheelUnit::Line, down(4.0), Modifiers::NONE), (Vec2::ZERO, 2.0));
        assert_eq!(
            scroll(MouseWheelUnit::Line, down(1.0), Modifiers::SHIFT),
            (Vec2::new(40.0, 0.0), 1.0)
        );
        assert_eq!(scroll(MouseWheelUnit::Point, down(7.0), Modifiers::NONE), (down(7.0), 1.0));
        assert_eq!(scroll(MouseWheelUnit::Point, down(-160.0), Modifiers::CTRL), (Vec2::ZERO, 0.5));
    }
}
