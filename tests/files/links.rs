use resvg::tiny_skia::Pixmap;

use crate::support::*;

fn image(href: &str) -> String {
    svg(&format!(r#"<image width="10" height="10" href="{href}"/>"#))
}

#[test]
fn links_are_followed_into_the_files_own_folder() {
    let folder = Folder::new();
    folder.write("art/my pics/é.png", red_png()).write("art/100%.png", red_png());
    let absolute = format!("file://{}", folder.path("art/100%25.png").display());
    for href in ["my pics/é.png", "my%20pics/%C3%A9.png", "../art/100%.png", &absolute] {
        assert_eq!(
            inked_pixels(&folder.write("art/page.svg", image(href)).picture(&["art/page.svg"])),
            100,
            "{href}"
        );
    }
}

#[test]
fn other_links_are_named_and_not_followed() {
    let folder = Folder::new();
    folder
        .write("secret.png", red_png())
        .write("art-private/secret.png", red_png())
        .write("art/inner.svg", image("own.png"))
        .write("art/own.png", red_png());
    // Nothing may connect to this.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, absolute) = (
        format!("http://{}/a.png", server.local_addr().unwrap()),
        folder.path("secret.png").display().to_string(),
    );
    let mut cases = vec![
        (image("../secret.png"), "\"../secret.png\" is not shown: it is outside"),
        (image("%2e%2e/secret.png"), "outside"),
        (image("../art-private/secret.png"), "outside"),
        (image(&absolute), "outside"),
        (image(&url), "network"),
        (image("gone.png"), "\"gone.png\" is not shown"),
        (image("inner.svg"), "\"own.png\" is not shown: an SVG image may not link"),
        (
            svg(
                r#"<filter id="f"><feImage href="../secret.png"/></filter><rect width="9" height="9" filter="url(#f)"/>"#,
            ),
            "outside",
        ),
        (svg(r#"<use href="inner.svg#a"/>"#), "\"inner.svg#a\" is not shown"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(folder.path("secret.png"), folder.path("art/alias.png"))
            .unwrap();
        cases.push((image("alias.png"), "\"alias.png\" is not shown: it is outside"));
    }
    for (text, named) in cases {
        let ended =
            folder.write("art/page.svg", &text).run(&["render", "art/page.svg", "-o", "out.png"]);
        assert!(ended.status == Some(0) && ended.error.contains(named), "{text}: {ended:?}");
        assert_eq!(inked_pixels(&Pixmap::load_png(folder.path("out.png")).unwrap()), 0, "{text}");
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn an_option_widens_the_folder_and_standard_input_has_none() {
    let folder = Folder::new();
    folder
        .write("shared.png", red_png())
        .write("art/page.svg", image("../shared.png"))
        .write("piped.svg", image("shared.png"));
    assert_eq!(inked_pixels(&folder.picture(&["art/page.svg", "--allow-links=."])), 100);
    let piped = |arguments: &[&str]| {
        Ended::from(
            folder
                .command(arguments)
                .stdin(std::fs::File::open(folder.path("piped.svg")).unwrap())
                .output()
                .unwrap(),
        )
    };
    assert_eq!(
        (piped(&["query", "-"]).success(), piped(&["query", "-", "--allow-links=."]).success()),
        ("", "0\n")
    );
}

#[test]
fn ids_and_file_names_stay_text_in_a_terminal() {
    let folder = Folder::new();
    folder
        .write("ids.svg", svg("<rect id=\"a&#10;b\u{9b}31m\u{202e}\" width=\"9\" height=\"9\"/>"));
    assert_eq!(folder.run(&["query", "ids.svg"]).success(), "a\\nb\\u{9b}31m\\u{202e}\n");
    folder.run(&["query", "no\nsuch\x1b[2J.svg"]).refusal("no\\nsuch\\u{1b}[2J.svg");
}
