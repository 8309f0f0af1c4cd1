//! What we read of an SVG before usvg does: its CSS colours, and how far its markers and masks grow.
#![no_main]

use cull2d::svg::{Loader, SvgError};

libfuzzer_sys::fuzz_target!(|css: &str| {
    let css = css.replace(['<', '>', '&', '"'], "").replace(char::is_control, " ");
    let text = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><style>{css}</style>
        <marker id="a"><path d="M0 0 1 1 2 0" style="{css}"/></marker>
        <mask id="b"><use href="#c" fill="{css}"/></mask>
        <path id="c" d="M0 0 4 4 8 0" style="{css}" stroke="var(--a, light-dark({css}, red))"/></svg>"##
    );
    let is_xml = cull2d::svg::usvg::roxmltree::Document::parse(&text).is_ok();
    let loaded = Loader::new().read(text.as_bytes());
    assert!(!(is_xml && matches!(loaded, Err(SvgError::Xml { .. }))), "a rewrite broke the XML");
});
