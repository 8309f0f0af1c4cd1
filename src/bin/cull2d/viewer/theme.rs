//! Colours, type and the few widgets that the panel and the floating cards share.

use std::sync::Arc;

use cull2d::CullMode;
use cull2d::peniko::Color;
use egui::{
    Button, Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Frame, RichText,
    Stroke, TextStyle, Theme, vec2,
};

pub const DESK: Color32 = Color32::from_rgb(0x16, 0x18, 0x1e);
pub const PANEL: Color32 = Color32::from_rgb(0x1f, 0x22, 0x2b);
pub const RAISED: Color32 = Color32::from_rgb(0x2d, 0x31, 0x3d);
pub const LINE: Color32 = Color32::from_rgb(0x3a, 0x3f, 0x4e);
pub const FAINT: Color32 = Color32::from_rgb(0x98, 0xa0, 0xb3);
pub const TEXT: Color32 = Color32::from_rgb(0xd5, 0xd9, 0xe4);
pub const BRIGHT: Color32 = Color32::WHITE;
pub const ACCENT: Color32 = Color32::from_rgb(0x3d, 0x7e, 0xff);
pub const GREEN: Color32 = Color32::from_rgb(0x2f, 0xcf, 0x8a);
pub const AMBER: Color32 = Color32::from_rgb(0xf5, 0xb8, 0x2e);
pub const ORANGE: Color32 = Color32::from_rgb(0xff, 0x8a, 0x3d);
pub const RED: Color32 = Color32::from_rgb(0xf8, 0x55, 0x5f);
pub const PINK: Color32 = Color32::from_rgb(0xf0, 0x5c, 0xc0);
pub const VIOLET: Color32 = Color32::from_rgb(0x9d, 0x7b, 0xff);
pub const CYAN: Color32 = Color32::from_rgb(0x2c, 0xc5, 0xe8);

pub fn color_of(color: Color) -> Color32 {
    let [red, green, blue, alpha] = color.to_rgba8().to_u8_array();
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

pub fn mode_color(mode: CullMode) -> Color32 {
    match mode {
        CullMode::None => RED,
        CullMode::Viewport => AMBER,
        CullMode::Exact => CYAN,
        CullMode::Detail => GREEN,
    }
}

pub fn apply(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    for (name, bytes) in
        [("sans", epaint_default_fonts::UBUNTU_LIGHT), ("mono", epaint_default_fonts::HACK_REGULAR)]
    {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
    }
    fonts.families.insert(FontFamily::Proportional, vec!["sans".into(), "mono".into()]);
    fonts.families.insert(FontFamily::Monospace, vec!["mono".into()]);
    context.set_fonts(fonts);
    context.set_theme(Theme::Dark);
    // A second pass would draw the scene twice.
    context.options_mut(|options| options.max_passes = std::num::NonZeroUsize::MIN);
    context.all_styles_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Small, FontId::proportional(11.5)),
            (TextStyle::Body, FontId::proportional(13.0)),
            (TextStyle::Button, FontId::proportional(13.0)),
            (TextStyle::Monospace, FontId::monospace(11.5)),
        ]);
        // Fades would keep a slow GPU drawing.
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        (style.spacing.item_spacing, style.spacing.button_padding) =
            (vec2(4.0, 4.0), vec2(8.0, 4.0));
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, DESK);
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, BRIGHT);
        visuals.widgets.noninteractive.fg_stroke.color = TEXT;
        visuals.widgets.noninteractive.bg_stroke.color = LINE;
        let widgets = &mut visuals.widgets;
        for (widget, fill) in [
            (&mut widgets.inactive, RAISED),
            (&mut widgets.hovered, LINE),
            (&mut widgets.active, LINE),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, Stroke::NONE);
            (widget.fg_stroke.color, widget.corner_radius, widget.expansion) =
                (TEXT, 5.into(), 0.0);
        }
    });
}

/// The frame of what floats over the picture.
pub fn card(margin: i8) -> Frame {
    let shadow =
        egui::Shadow { offset: [0, 3], blur: 12, spread: 0, color: Color32::from_black_alpha(70) };
    Frame::new()
        .fill(PANEL)
        .stroke(Stroke::new(1.0, LINE))
        .corner_radius(9)
        .inner_margin(margin)
        .shadow(shadow)
}

pub fn heading(text: &str) -> RichText {
    RichText::new(text.to_uppercase()).size(10.5).extra_letter_spacing(1.0).color(FAINT)
}

/// A button that takes a colour while it is on.
pub fn switch(text: &str, is_on: bool, color: Color32) -> Button<'static> {
    let ink = if color == ACCENT { BRIGHT } else { Color32::BLACK };
    if is_on {
        Button::new(RichText::new(text).color(ink)).fill(color)
    } else {
        Button::new(text.to_owned())
    }
}
