//! All that a key or a button can ask for, and the keys.

use cull2d::CullMode;
use cull2d::generate::Recipe;
use egui::Key;

use super::overlays::Overlay;
use super::tools::Tool;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Use(Tool),
    FitAll,
    FitSelection,
    ActualSize,
    Zoom(f64),
    /// Degrees clockwise.
    TurnView(f64),
    Upright,
    /// Moves the selection, or else the culling camera.
    Step(f64, f64),
    TurnSelection(f64),
    Raise,
    Lower,
    Delete,
    Cancel,
    Cull(CullMode),
    ToggleCulling,
    Freeze,
    Tour,
    Animate,
    Show(Overlay),
    Minimap,
    Panel,
    Help,
    Generate(Recipe),
    Quit,
}

/// The command of a key that is pressed with no modifier but Shift.
pub fn of_key(key: Key) -> Option<Command> {
    let overlay = Overlay::ALL.into_iter().find(|overlay| overlay.key() == key);
    Some(match key {
        Key::H => Command::Use(Tool::Pan),
        Key::V => Command::Use(Tool::Marquee),
        Key::L => Command::Use(Tool::Lasso),
        Key::Num1 | Key::Home => Command::FitAll,
        Key::Num2 => Command::FitSelection,
        Key::Num0 => Command::ActualSize,
        Key::Plus | Key::Equals => Command::Zoom(2.0),
        Key::Minus => Command::Zoom(0.5),
        Key::Q => Command::TurnView(-15.0),
        Key::E => Command::TurnView(15.0),
        Key::N => Command::Upright,
        Key::ArrowLeft => Command::Step(-1.0, 0.0),
        Key::ArrowRight => Command::Step(1.0, 0.0),
        Key::ArrowUp => Command::Step(0.0, -1.0),
        Key::ArrowDown => Command::Step(0.0, 1.0),
        Key::Comma => Command::TurnSelection(-15.0),
        Key::Period => Command::TurnSelection(15.0),
        Key::CloseBracket => Command::Raise,
        Key::OpenBracket => Command::Lower,
        Key::Delete | Key::Backspace => Command::Delete,
        Key::Escape => Command::Cancel,
        Key::C => Command::ToggleCulling,
        Key::F => Command::Freeze,
        Key::T => Command::Tour,
        Key::A => Command::Animate,
        Key::M => Command::Minimap,
        Key::P => Command::Panel,
        Key::Questionmark | Key::F1 => Command::Help,
        _ => Command::Show(overlay?),
    })
}

/// What `?` shows: headings over keys and what they do.
pub const HELP: [(&str, &[(&str, &str)]); 3] = [
    (
        "Move",
        &[
            ("Drag, Space+drag", "Pan"),
            ("Two fingers, arrows", "Pan"),
            ("Wheel, pinch, + -", "Zoom"),
            ("Right drag, Q E", "Turn"),
            ("N", "Upright"),
            ("1", "Fit all"),
            ("2", "Fit the selection"),
            ("0", "100%"),
            ("T", "Tour"),
        ],
    ),
    (
        "Edit",
        &[
            ("H V L", "Pan, marquee, lasso"),
            ("Click", "Select"),
            ("Shift", "Add to the selection"),
            ("Alt+drag", "Only what is inside"),
            ("Drag, arrows", "Move the selection"),
            ("Handle or , .", "Turn it"),
            ("] [", "Raise, lower"),
            ("Delete", "Delete"),
            ("Esc", "Deselect"),
        ],
    ),
    (
        "Watch",
        &[
            ("C", "Culling on, off"),
            ("F", "Freeze"),
            ("A", "Animate"),
            ("3 to 9", "Overlays"),
            ("M", "Minimap"),
            ("P", "Panel"),
            ("?", "These keys"),
            ("Ctrl+Q", "Quit"),
        ],
    ),
];
