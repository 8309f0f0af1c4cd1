//! Each refusal must come within a cap on memory and on processor time.

#![cfg(target_os = "linux")]

use crate::support::*;

fn capped(folder: &Folder, arguments: &[&str]) -> Ended {
    capped_by("-v", folder, arguments)
}

/// `memory` is the option of `ulimit` that sets the cap.
fn capped_by(memory: &str, folder: &Folder, arguments: &[&str]) -> Ended {
    let script = &format!(r#"ulimit {memory} 2500000; ulimit -t 30; exec "$0" "$@""#);
    folder
        .program("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_cull2d")])
        .args(arguments)
        .output()
        .unwrap()
        .into()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    capped(Folder::new().write("large.svg", bytes), &["query", "large.svg"]).refusal(cause);
}

#[test]
fn a_file_that_is_too_large_packed_or_not_is_refused() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("sparse.svg")).unwrap().set_len(40 << 30).unwrap();
    capped(&folder, &["query", "sparse.svg"]).refusal("512 MiB");
    assert_refused(gzip(&vec![b' '; 1 << 20]).repeat(8000), "512 MiB");
}

#[test]
fn a_coordinate_out_of_range_is_refused_with_the_name_or_place_of_its_element() {
    let near = r#"<rect width="1" height="1"/>"#;
    for (id, name) in [(r#"id="far""#, r#"element "far""#), ("", "element after 1 shapes")] {
        assert_refused(svg(&format!(r#"{near}<path {id} d="M0 0H1e35V1Z"/>"#)), name);
    }
}

#[test]
fn uses_and_entities_that_multiply_are_refused() {
    let levels = (1..30).map(|level| {
        format!(r##"<g id="g{level}"><use href="#g{0}"/><use href="#g{0}"/></g>"##, level - 1)
    });
    assert_refused(
        svg(&format!(r#"<rect id="g0" width="1" height="1"/>{}"#, levels.collect::<String>())),
        "1000000 elements",
    );
    let entities: String = (1..12)
        .map(|level| format!(r#"<!ENTITY e{level} "{}">"#, format!("&e{};", level - 1).repeat(10)))
        .collect();
    assert_refused(
        format!(r#"<!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]>{}"#, svg("<text>&e11;</text>")),
        "entity",
    );
}

#[test]
fn markers_and_masks_that_multiply_are_refused() {
    let points = (0..20).map(|at| format!("{at},0 ")).collect::<String>();
    let markers = (1..8).map(|level| format!(r#"<marker id="m{level}"><polyline points="{points}" marker-mid="url(#m{})"/></marker>"#, level + 1));
    assert_refused(
        svg(&format!(
            r#"{}<polyline points="{points}" style="marker: url(#m1)"/>"#,
            markers.collect::<String>()
        )),
        "4000000 nodes",
    );
    let masked =
        |level: u32| format!(r#"<rect width="9" height="9" fill="white" mask="url(#m{level})"/>"#);
    let masks = (1..20)
        .map(|level| format!(r#"<mask id="m{level}">{}</mask>"#, masked(level + 1).repeat(2)));
    assert_refused(svg(&(masks.collect::<String>() + &masked(1))), "4000000 nodes");
}

#[test]
fn nesting_is_drawn_up_to_its_limit_and_refused_past_it() {
    let nested = |depth| {
        svg(&format!(
            r#"{}<rect width="9" height="9"/>{}"#,
            r#"<g opacity=".9999">"#.repeat(depth),
            "</g>".repeat(depth)
        ))
    };
    assert_eq!(
        capped(Folder::new().write("deep.svg", nested(1000)), &["query", "deep.svg"]).success(),
        "0\n"
    );
    assert_refused(nested(1100), "1024 levels");
    assert_refused(nested(2_000_000), "1024 levels");
}

#[test]
fn an_image_that_claims_too_many_pixels_is_refused_before_it_is_decoded() {
    let gif = [
        &b"GIF89a\xff\xff\xff\xff\x80\0\0"[..],
        &[0; 6],
        b",\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;",
    ]
    .concat();
    let folder = Folder::new();
    folder
        .write("huge.gif", gif)
        .write("page.svg", svg(r#"<image href="huge.gif" width="9" height="9"/>"#));
    capped(&folder, &["query", "page.svg"]).refusal("268435456 pixels");
}

#[test]
fn images_that_are_nested_too_deep_or_too_large_together_are_refused() {
    let nested = (0..17).fold(svg(""), |inner, _| {
        let inner = inner.replace('%', "%25").replace('"', "%22").replace('<', "%3C");
        svg(&format!(r#"<image width="9" height="9" href="data:image/svg+xml,{inner}"/>"#))
    });
    assert_refused(nested, "16 deep");
    let folder = Folder::new();
    std::fs::File::create(folder.path("sparse.png")).unwrap().set_len(2 << 30).unwrap();
    folder.write("page.svg", svg(r#"<image href="sparse.png" width="9" height="9"/>"#));
    capped(&folder, &["query", "page.svg"]).refusal("1024 MiB");
}

#[test]
fn pictures_counts_and_tiles_past_their_limits_are_refused() {
    let folder = Folder::new();
    folder.write("wide.svg", svg("").replace("\"96\"", "\"4000000\""));
    capped(&folder, &["render", "wide.svg", "-o", "out.png"]).refusal("--size");
    capped(&folder, &["render", "gen:map:9", "--size=60000x60000", "-o", "out.png"])
        .refusal("limit");
    capped(&folder, &["query", "gen:scatter:50000001"]).refusal("50000000");
    capped(&folder, &["query", "gen:scatter:9", "--tile=4000000000x4000000000"]).refusal("limit");
    capped(&folder, &["bench", "gen:scatter:9", "--tile=2000x2000", "--cull=none"])
        .refusal("20000000");
}

#[test]
fn a_trillion_dashes_are_a_faint_line() {
    let text =
        svg(r#"<path d="M-1e6 24H1e6" stroke="red" stroke-width="8" stroke-dasharray="1e-6"/>"#);
    let folder = Folder::new();
    // A driver's threads reserve addresses that they never use, so this cap is on data.
    let ended = capped_by(
        "-d",
        folder.write("dashes.svg", text),
        &["render", "dashes.svg", "-o", "out.png"],
    );
    assert_eq!(ended.error, "");
    ended.success();
    let picture = resvg::tiny_skia::Pixmap::load_png(folder.path("out.png")).unwrap();
    assert_eq!(picture.pixel(48, 24).unwrap().alpha(), 128);
}
