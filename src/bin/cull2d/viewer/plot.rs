//! The plot of frame times.

use egui::{Align2, FontId, Rect, Sense, Stroke, Ui, pos2, vec2};

use super::theme;
use super::timing::History;

/// A bar for each frame, in its mode's colour. The solid foot is the CPU's part.
pub fn show(ui: &mut Ui, history: &History) {
    let (frame, _) = ui.allocate_exact_size(vec2(ui.available_width(), 72.0), Sense::hover());
    let (painter, rect) = (ui.painter_at(frame), frame.shrink(4.0));
    painter.rect_filled(frame, 5.0, theme::DESK);
    let top = ceiling(history.0.iter().map(|sample| sample.whole).fold(1.0, f64::max));
    let level = |time: f64| rect.bottom() - rect.height() * (time / top) as f32;
    painter.hline(rect.x_range(), level(top / 2.0), Stroke::new(1.0, theme::RAISED));
    let step = rect.width() / History::LENGTH as f32;
    for (age, sample) in history.0.iter().rev().enumerate() {
        let right = rect.right() - age as f32 * step;
        for (time, strength) in [(sample.whole, 0.5), (sample.cpu, 1.0)] {
            let corner = pos2(right - step + 1.0, level(time).min(rect.bottom() - 1.0));
            let color = theme::mode_color(sample.mode).gamma_multiply(strength);
            painter.rect_filled(Rect::from_min_max(corner, pos2(right, rect.bottom())), 0.0, color);
        }
    }
    painter.text(
        rect.min + vec2(2.0, 0.0),
        Align2::LEFT_TOP,
        format!("{top} ms"),
        FontId::proportional(10.5),
        theme::FAINT,
    );
}

/// The least of 1, 2 and 5 times a power of ten that is not below the time.
fn ceiling(time: f64) -> f64 {
    let decade = 10_f64.powf(time.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|step| step * decade)
        .find(|&top| top >= time)
        .unwrap_or(decade * 10.0)
}
