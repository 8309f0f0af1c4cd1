//! SVG features, against resvg.

use cull2d::gpu::Pixels;
use cull2d::svg::{Loader, usvg};
use cull2d::{Camera, CullMode};
use resvg::tiny_skia::{Color, Pixmap, Transform};

use crate::support::*;

const SHAPES: &str = r##"<rect x="14" y="16" width="44" height="40" rx="6" fill="#e33"/><circle cx="62" cy="60" r="22" fill="#28c" fill-opacity=".7"/>"##;
const PIXELS: &str =
    "data:image/gif;base64,R0lGODlhAgACAPEAAP8AAAD/AAAA////ACwAAAAAAgACAAACA0Q0BQA7";

/// Holds the page, and a turned close-up, to resvg's pictures in means of 4 by 4 pixels.
#[track_caller]
fn assert_like_resvg(name: &str, body: &str, rasterized: usize) {
    let text =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">{body}</svg>"#);
    let document = Loader::new().read(text.as_bytes()).unwrap();
    assert_eq!(document.warnings, [""; 0]);
    let tree = usvg::Tree::from_str(&text, &Default::default(), &Default::default()).unwrap();
    let mut gpu = gpu();
    gpu.renderer.background = cull2d::peniko::Color::WHITE;
    let page = Camera::fit(document.page, [200, 200]);
    for (shot, camera) in [page, Camera { zoom: 5.0, rotation: 0.5, ..page }].iter().enumerate() {
        let mut expected = Pixmap::new(200, 200).unwrap();
        expected.fill(Color::WHITE);
        let [a, b, c, d, e, f] = camera.transform().as_coeffs().map(|value| value as f32);
        resvg::render(&tree, Transform::from_row(a, b, c, d, e, f), &mut expected.as_mut());
        let expected = Pixels { size: camera.size, data: expected.data().as_chunks().0.to_vec() };
        assert!(
            shot > 0 || expected.data.iter().any(|pixel| *pixel != [255; 4]),
            "{name} is blank"
        );
        let ours = draw(&mut gpu, &document.scene, camera, CullMode::Exact);
        assert!(shot > 0 || gpu.stats().rasterized == rasterized, "{name}: {:?}", gpu.stats());
        assert_close(&shrink(&ours, 4), &shrink(&expected, 4), 16, 4, &format!("{name} {shot}"));
    }
}

#[test]
fn fills_strokes_and_dashes_match() {
    let mut body = String::from(
        r#"<path d="M50 30 62 68 30 44H70L38 68z" fill-rule="evenodd" fill="teal"/><ellipse cx="50" cy="50" rx="40" ry="20" fill="none" stroke="black" stroke-width=".2"/>"#,
    );
    for (at, (join, cap)) in
        [("miter", "butt"), ("round", "round"), ("bevel", "square"), ("miter-clip", "butt")]
            .into_iter()
            .enumerate()
    {
        body += &format!(
            r#"<g transform="translate({} 0) skewX({at})" fill="none" stroke="navy" stroke-width="4" stroke-linejoin="{join}" stroke-linecap="{cap}" stroke-miterlimit="3">
            <path d="M0 40 6 16 12 40Q18 52 4 56"/><rect y="64" width="14" height="24" stroke-dasharray="9 7" stroke-dashoffset="3" stroke-opacity=".5"/></g>"#,
            8 + at * 22
        );
    }
    assert_like_resvg("strokes", &body, 0);
}

#[test]
fn gradients_and_images_match() {
    let stops = r#"<stop stop-color="red"/><stop offset=".5" stop-color="lime" stop-opacity=".3"/><stop offset=".5" stop-color="gold"/><stop offset="1" stop-color="blue"/>"#;
    let nested = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'%3E%3Ccircle cx='1' cy='1' r='1'/%3E%3C/svg%3E";
    let body = format!(
        r#"<linearGradient id="a" x2=".4" y2=".2" spreadMethod="reflect">{stops}</linearGradient><radialGradient id="b" fx=".3" fy=".3" r=".4" spreadMethod="repeat">{stops}</radialGradient>
        <rect width="50" height="50" fill="url(#a)"/><circle cx="75" cy="25" r="22" fill="url(#b)" stroke="url(#a)" stroke-width="4"/>
        <image y="50" width="50" height="50" href="{PIXELS}"/><image x="50" y="50" width="40" height="40" href="{nested}"/>"#
    );
    assert_like_resvg("paints", &body, 0);
}

#[test]
fn clips_masks_and_opacity_match() {
    let defs = r##"<clipPath id="c"><path d="M50 5 95 90H5z"/></clipPath><clipPath id="d" clip-path="url(#c)"><rect width="55" height="45"/><circle cx="60" cy="70" r="20" clip-path="url(#c)"/></clipPath>
        <mask id="m"><rect width="100" height="50" fill="#aaa"/><circle cx="50" cy="60" r="20" fill="lime"/></mask>"##;
    for attributes in [
        r#"clip-path="url(#c)""#,
        r#"clip-path="url(#d)""#,
        r#"mask="url(#m)""#,
        r#"opacity=".5" mask="url(#m)" clip-path="url(#c)""#,
    ] {
        assert_like_resvg(attributes, &format!("{defs}<g {attributes}>{SHAPES}</g>"), 0);
    }
}

#[test]
fn every_blend_mode_matches() {
    let modes = "multiply screen overlay darken lighten color-dodge color-burn hard-light soft-light difference exclusion hue saturation color luminosity plus-lighter";
    let swatches = modes.split(' ').enumerate().map(|(at, mode)| {
        format!(r##"<rect x="{}" y="{}" width="19" height="19" fill="#c85a3c" opacity=".9" style="mix-blend-mode:{mode}"/>"##, 10 + at % 4 * 20, 10 + at / 4 * 20)
    });
    let stripes =
        r##"<path d="M0 15h100m0 20H0m0 20h100m0 20H0" stroke="#3c96b4" stroke-width="10"/>"##;
    let swatches: String = swatches.collect();
    assert_like_resvg("blends", &format!("{stripes}{swatches}"), 0);
    assert_like_resvg(
        "isolated blends",
        &format!(r#"<g style="isolation:isolate">{stripes}{swatches}</g>"#),
        0,
    );
}

#[test]
fn filters_match_in_both_colour_spaces() {
    let hard_alpha = r#"<feColorMatrix in="SourceAlpha" values="0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 127 0" result="hard"/>"#;
    let tint = r#"<feColorMatrix values="0 0 0 0 .1 0 0 0 0 .3 0 0 0 0 .2 0 0 0 .8 0"/>"#;
    let chains = [
        r#"<feGaussianBlur stdDeviation="7 1"/>"#.to_owned(),
        r#"<feDropShadow dx="6" dy="4" stdDeviation="2" flood-color="green" flood-opacity=".7"/>"#.to_owned(),
        r#"<feColorMatrix type="hueRotate" values="70"/><feColorMatrix type="saturate" values=".5"/>"#.to_owned(),
        r#"<feFlood flood-color="gold" x="30" width="30"/><feBlend in2="SourceGraphic" mode="multiply"/>"#.to_owned(),
        r#"<feMorphology radius="3"/><feOffset dx="9" result="a"/><feMerge><feMergeNode in="SourceAlpha"/><feMergeNode in="a"/></feMerge>"#.to_owned(),
        format!(r#"<feMorphology in="SourceAlpha" operator="dilate" radius="2"/><feOffset dy="5"/><feGaussianBlur stdDeviation="3"/><feComposite in2="SourceAlpha" operator="out"/>{tint}<feBlend in="SourceGraphic"/>"#),
        format!(r#"{hard_alpha}<feOffset dy="4"/><feGaussianBlur stdDeviation="2"/><feComposite in2="SourceAlpha" operator="arithmetic" k2="-1" k3="1"/>{tint}<feBlend in2="SourceGraphic"/>"#),
    ];
    for (at, chain) in chains.iter().enumerate() {
        for space in ["sRGB", "linearRGB"] {
            let body = format!(
                r#"<filter id="f" filterUnits="userSpaceOnUse" x="8" y="8" width="82" height="82" color-interpolation-filters="{space}">{chain}</filter><g filter="url(#f)">{SHAPES}</g>"#
            );
            assert_like_resvg(&format!("filter {at} {space}"), &body, 0);
        }
    }
}

#[test]
fn resvg_paints_only_the_subtrees_that_need_it() {
    let pattern = r#"<pattern id="p" width="10" height="10" patternUnits="userSpaceOnUse"><rect width="6" height="6" fill="purple"/></pattern>"#;
    let far = r#"<rect x="900" width="50" height="50" fill="url(#p)"/>"#;
    assert_like_resvg(
        "pattern",
        &format!(
            r#"{pattern}{SHAPES}<g transform="rotate(10)"><circle cx="60" cy="30" r="25" fill="url(#p)"/></g>{far}"#
        ),
        1,
    );
    assert_like_resvg(
        "flat pattern",
        &format!(
            r#"{pattern}{SHAPES}<g><path d="M5 50H95" stroke="url(#p)" stroke-width="20"/></g>"#
        ),
        1,
    );
    assert_like_resvg(
        "turbulence",
        &format!(
            r#"<filter id="f"><feTurbulence baseFrequency=".05"/></filter>{SHAPES}<rect x="30" y="30" width="40" height="30" filter="url(#f)"/>"#
        ),
        1,
    );
}

#[test]
fn a_pattern_as_large_as_its_shape_is_drawn_on_the_gpu() {
    let body = format!(
        r#"<pattern id="a" patternContentUnits="objectBoundingBox" width="1" height="1"><image width="1" height="1" href="{PIXELS}"/></pattern>
        <pattern id="b" patternUnits="userSpaceOnUse" x="70" y="70" width="90" height="90"><circle r="15"/><circle cx="90" cy="90" r="10" fill="red"/></pattern>
        <circle cx="35" cy="35" r="25" fill="url(#a)" stroke="navy" stroke-width="4"/><rect x="52" y="52" width="40" height="40" fill="url(#b)" fill-opacity=".6"/>"#
    );
    assert_like_resvg("large tiles", &body, 0);
}

#[test]
fn a_pattern_shows_from_far_and_from_very_near() {
    let text = r#"<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><pattern id="p" width="1" height="1" patternUnits="userSpaceOnUse">
        <rect width=".75" height="1"/></pattern><rect width="99" height="99" fill="url(#p)"/></svg>"#;
    let (scene, mut gpu) = (Loader::new().read(text.as_bytes()).unwrap().scene, gpu());
    for (zoom, x, y, coverage) in
        [(0.3, 50.0, 50.0, 0.75), (1e5, 5.3, 5.5, 1.0), (1e5, 5.9, 5.5, 0.0)]
    {
        let drawn = draw(
            &mut gpu,
            &scene,
            &Camera { center: (x, y).into(), zoom, ..Camera::new([16, 16]) },
            CullMode::Exact,
        );
        assert!(
            (total_alpha(&drawn) / 256.0 - coverage).abs() < 0.05,
            "{zoom}: {}",
            total_alpha(&drawn)
        );
    }
}

#[test]
fn painted_tiles_are_kept_while_the_camera_pans() {
    let text = r#"<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><pattern id="p" width=".1" height=".1"><circle r="5"/></pattern><rect width="99" height="99" fill="url(#p)"/></svg>"#;
    let (scene, mut gpu, mut camera) =
        (Loader::new().read(text.as_bytes()).unwrap().scene, gpu(), Camera::new([64, 64]));
    let painted = [0.0, 3.0, 5.0].map(|pixels| {
        camera.pan((pixels, 0.0));
        draw(&mut gpu, &scene, &camera, CullMode::Exact);
        gpu.stats().tiles_painted
    });
    assert_eq!(painted, [1, 0, 0]);
}
