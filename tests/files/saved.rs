use crate::support::*;

const BODY: &str = "\n<rect id=\"café\" x=\"4\" y=\"4\" width=\"20\" height=\"30\" fill=\"teal\"/>\n<text x=\"30\" y=\"30\" font-size=\"20\">é ß</text>\n";

#[test]
fn every_way_of_saving_a_file_gives_the_same_picture_and_ids() {
    let (folder, clean) = (Folder::new(), svg(BODY));
    let declared =
        |encoding: &str| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n{clean}");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", declared("UTF-16")).encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    let illustrator = r#"<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "http://www.w3.org/Graphics/SVG/1.1/DTD/svg11.dtd" [<!ENTITY ns_svg "http://www.w3.org/2000/svg">]>"#;
    let sized = |size: &str| {
        clean
            .replace(r#"width="96" height="48""#, &format!(r#"{size} viewBox="0 0 96 48""#))
            .into_bytes()
    };
    let variants = [
        ("packed.svgz", gzip(clean.as_bytes())),
        ("packed utf-16.svg", gzip(&utf16(u16::to_le_bytes))),
        ("marked.svg", format!("\u{feff}{}", declared("UTF-8")).into_bytes()),
        ("little.svg", utf16(u16::to_le_bytes)),
        ("big.svg", utf16(u16::to_be_bytes)),
        ("latin.svg", declared("ISO-8859-1").chars().map(|character| character as u8).collect()),
        ("mislabelled.svg", declared("UTF-16").into_bytes()),
        ("windows.SVG", clean.replace('\n', "\r\n").into_bytes()),
        (
            "illustrator.svg",
            format!("{illustrator}{}", clean.replace("http://www.w3.org/2000/svg", "&ns_svg;"))
                .into_bytes(),
        ),
        (
            "no namespace.svg",
            clean.replace(r#" xmlns="http://www.w3.org/2000/svg""#, "").into_bytes(),
        ),
        ("métrique à moi.svg", sized(r#"width="25.4mm" height="12.7mm""#)),
        ("percent.svg", sized(r#"width="100%" height="100%""#)),
        ("no size.svg", sized("")),
    ];
    let expected = folder.write("clean.svg", &clean).picture(&["clean.svg"]);
    assert!(inked_pixels(&expected) > 650);
    for (name, bytes) in variants {
        assert!(folder.write(name, bytes).picture(&[name]) == expected, "{name}");
        assert_eq!(folder.run(&["query", name]).success(), "café\n1\n", "{name}");
    }
    let piped: Ended = folder
        .command(&["query", "-"])
        .stdin(std::fs::File::open(folder.path("packed.svgz")).unwrap())
        .output()
        .unwrap()
        .into();
    assert_eq!(piped.success(), "café\n1\n");
}

#[test]
fn the_colours_of_todays_css_are_read() {
    let folder = Folder::new();
    let picture = |sheet: &str, attributes: &str| {
        folder
            .write(
                "colour.svg",
                svg(&format!(r#"<style>{sheet}</style><rect width="9" height="9" {attributes}/>"#)),
            )
            .picture(&["colour.svg"])
    };
    let red = picture("", r#"fill="red""#);
    let cases = [
        ("", r#"style="fill: light-dark(rgb(255, 0, 0), var(--dark, #121212));""#),
        ("", r#"style="fill:#f00;fill:color(display-p3 1 0 0)""#),
        ("", r#"fill="oklch(62.796% 0.25768 29.234)""#),
        ("<![CDATA[:root{--a: var(--b); --b: red} rect{fill:var(--a, blue)}]]>", ""),
        (":root{--a: var(--a) var(--a)}", r#"fill="var(--none, red)" color="var(--a)""#),
    ];
    for (sheet, attributes) in cases {
        assert!(picture(sheet, attributes) == red, "{sheet} {attributes}");
    }
}

#[test]
fn what_is_not_drawn_is_named() {
    let body = r#"<foreignObject/><flowRoot/><path d="M0 0H9" style="stroke:red; vector-effect: non-scaling-stroke"/>"#;
    let ended = Folder::new().write("odd.svg", svg(body)).run(&["query", "odd.svg"]);
    assert!(
        ["foreignObject", "flowRoot", "non-scaling-stroke"]
            .iter()
            .all(|name| ended.error.contains(name)),
        "{ended:?}"
    );
}

#[test]
fn text_shows_in_a_font_that_the_machine_lacks() {
    let text = svg(r#"<text y="30" font-size="24" font-family="No Such Font">Hello</text>"#);
    assert!(inked_pixels(&Folder::new().write("text.svg", text).picture(&["text.svg"])) > 150);
}

#[test]
fn a_file_with_no_shapes_is_a_blank_picture() {
    let folder = Folder::new();
    for text in [svg(""), r#"<svg xmlns="http://www.w3.org/2000/svg"/>"#.into()] {
        assert_eq!(inked_pixels(&folder.write("blank.svg", text).picture(&["blank.svg"])), 0);
    }
    assert_eq!(inked_pixels(&folder.picture(&["gen:canvas:0", "--size=8x8"])), 0);
}

#[test]
fn a_wrong_file_gets_one_line_that_names_the_cause() {
    let (folder, whole) = (Folder::new(), svg(BODY));
    let cases = [
        (Vec::new(), "empty"),
        (red_png(), "a PNG image"),
        (b"<!DOCTYPE html>\n<html><body><br></body></html>".to_vec(), "an HTML page"),
        (b"<html><body/></html>".to_vec(), "an HTML page"),
        (b"<plist/>".to_vec(), "<plist>"),
        (
            whole.as_bytes()[..whole.find("font-size").unwrap()].to_vec(),
            "line 3: the file ends too soon",
        ),
        (whole.replace("</text>", "</g>").into_bytes(), "line 3"),
        (gzip(whole.as_bytes())[..40].to_vec(), "cut off"),
        (whole.replace("width=\"96\"", "width=\"0\"").into_bytes(), "width or height"),
    ];
    folder.write("out.png", "the old picture");
    for (bytes, cause) in cases {
        folder
            .write("wrong.svg", bytes)
            .run(&["render", "wrong.svg", "-o", "out.png"])
            .refusal(cause);
    }
    folder.run(&["render", "missing.svg", "-o", "out.png"]).refusal("missing.svg");
    assert_eq!(std::fs::read_to_string(folder.path("out.png")).unwrap(), "the old picture");
}
