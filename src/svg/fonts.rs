//! The fonts that text is outlined with.

use std::sync::LazyLock;

use super::usvg::FontdbResolver;
use super::usvg::fontdb::{Database, Family, Query};

const SERIF: &[&str] = &["Times New Roman", "Liberation Serif", "DejaVu Serif", "Noto Serif"];
const SANS: &[&str] = &["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Noto Sans"];
const MONOSPACE: &[&str] =
    &["Courier New", "Liberation Mono", "DejaVu Sans Mono", "Noto Sans Mono"];

/// The machine's fonts, read when text first needs one.
pub(super) static SYSTEM: LazyLock<FontdbResolver> = LazyLock::new(|| {
    FontdbResolver::new(|| {
        let mut fonts = Database::new();
        fonts.load_system_fonts();
        with_generic_families(fonts)
    })
});

/// usvg falls back to the serif family, and drops text without a word if that names no font. So
/// each generic family is pointed at one that is there, at worst at one that is built in.
fn with_generic_families(mut fonts: Database) -> Database {
    fonts.load_font_data(epaint_default_fonts::UBUNTU_LIGHT.to_vec());
    let built_in = fonts.faces().last().map(|face| face.families[0].0.clone()).unwrap_or_default();
    let pick = |generic: Family<'_>, choices: &[&str]| {
        let names =
            std::iter::once(fonts.family_name(&generic)).chain(choices.iter().chain(SANS).copied());
        let is_there = |name: &&str| {
            fonts.query(&Query { families: &[Family::Name(name)], ..Query::default() }).is_some()
        };
        { names }.find(is_there).unwrap_or(&built_in).to_owned()
    };
    let [serif, sans, monospace] = [
        pick(Family::Serif, SERIF),
        pick(Family::SansSerif, SANS),
        pick(Family::Monospace, MONOSPACE),
    ];
    fonts.set_serif_family(serif);
    fonts.set_sans_serif_family(sans);
    fonts.set_monospace_family(monospace);
    fonts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_with_no_fonts_still_has_every_generic_family() {
        let fonts = with_generic_families(Database::new());
        for family in [Family::Serif, Family::SansSerif, Family::Monospace] {
            assert!(
                fonts.query(&Query { families: &[family], ..Query::default() }).is_some(),
                "{family:?}"
            );
        }
    }
}
