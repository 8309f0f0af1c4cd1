use crate::support::*;

fn page() -> Folder {
    let folder = Folder::new();
    let body = r#"<g id="pair"><rect id="low" width="40" height="40"/><circle id="high" cx="30" cy="20" r="8" fill="red" fill-opacity=".5"/></g>
        <rect id="turned" x="60" y="10" width="20" height="20" transform="rotate(45 70 20)" fill="blue" fill-opacity=".5"/><rect x="200" width="9" height="9"/>"#;
    folder.write("page.svg", svg(body));
    folder
}

#[test]
fn query_lists_survivors_and_selections() {
    let folder = page();
    let cases: [(&[&str], &str); 10] = [
        (&[], "low high turned"),
        (&["--cull=none"], "low high turned 3"),
        (&["--view", "190,-5,220,10"], "3"),
        (&["--point=30,20"], "high low"),
        (&["--point=57,7"], ""),
        (&["--point=57,7", "--tolerance=9"], "turned"),
        (&["--marquee=100,45,20,10"], "low high turned"),
        (&["--marquee=100,45,20,10", "--contain"], "high"),
        (&["--marquee=-1,-1,50,50", "--top-level"], "pair"),
        (&["--lasso=45,0,300,0,300,5,90,5,90,40"], "turned 3"),
    ];
    for (options, expected) in cases {
        let ended = folder.run(&[&["query", "page.svg"], options].concat());
        assert_eq!(ended.success().lines().collect::<Vec<_>>().join(" "), expected, "{options:?}");
    }
    let report = folder.run(&["query", "page.svg", "--json"]).json();
    assert_eq!((&report["ids"][1], &report["culled"]["viewport"]), (&"high".into(), &1.into()));
}

#[test]
fn render_writes_straight_alpha_and_reports_its_counts() {
    let folder = page();
    let report = folder.run(&["render", "page.svg", "-o", "out.png", "--json"]).json();
    assert_eq!(
        ["leaves", "drawn", "rasterized"].map(|name| report[name].as_u64().unwrap()),
        [4, 3, 0]
    );
    assert_eq!(
        image::open(folder.path("out.png")).unwrap().into_rgba8().get_pixel(70, 20).0,
        [0, 0, 255, 128]
    );
    let turned = folder.picture(&["page.svg", "--rotate=180", "--background=lime"]);
    assert_eq!(
        [turned.pixel(90, 40), turned.pixel(2, 2)].map(|pixel| pixel.unwrap().green()),
        [0, 255]
    );
}

#[test]
fn every_generated_scene_has_its_count_and_follows_its_seed() {
    let folder = Folder::new();
    for kind in ["scatter", "canvas", "map", "stack"] {
        for count in [0, 1, 7, 2500] {
            assert_eq!(
                folder.run(&["query", &format!("gen:{kind}:{count}"), "--json"]).json()["leaves"],
                count,
                "{kind}"
            );
        }
        let [first, again, other] = [1, 1, 2]
            .map(|seed| folder.picture(&[&format!("gen:{kind}:600:{seed}"), "--size=96x64"]));
        assert!(first == again && first != other, "{kind}");
    }
}

#[test]
fn visible_frames_a_share_and_tile_reaches_a_hundred_million_leaves() {
    let report = Folder::new()
        .run(&["query", "gen:scatter:10000", "--tile=100x100", "--visible=0.00002", "--json"])
        .json();
    assert_eq!(report["leaves"], 100_000_000);
    assert!((1900..=2100).contains(&report["drawn"].as_u64().unwrap()), "{}", report["drawn"]);
}

#[test]
fn wrong_usage_ends_with_status_2() {
    let folder = page();
    let cases: [&[&str]; 7] = [
        &["--size=0x9"],
        &["--view=1,2,3"],
        &["--view=0,0,NaN,1"],
        &["--cull=some"],
        &["--visible=2"],
        &["--contain"],
        &["--point=1,1", "--marquee=0,0,1,1"],
    ];
    for options in cases {
        assert_eq!(
            folder.run(&[&["query", "page.svg"], options].concat()).status,
            Some(2),
            "{options:?}"
        );
    }
    folder.run(&["query", "gen:blobs:5"]).refusal("scatter, canvas, map, stack");
}

#[test]
fn with_no_adapter_render_says_so_and_query_still_works() {
    let folder = page();
    let run = |arguments: &[&str]| {
        Ended::from(folder.command(arguments).env("WGPU_BACKEND", "noop").output().unwrap())
    };
    run(&["render", "page.svg", "-o", "out.png"]).refusal("no GPU adapter");
    assert!(!folder.path("out.png").exists());
    assert_eq!(run(&["query", "page.svg"]).success(), "low\nhigh\nturned\n");
}

#[test]
fn render_does_not_overwrite_its_scene_and_names_a_folder_that_is_missing() {
    let folder = page();
    folder.run(&["render", "page.svg", "-o", "./page.svg"]).refusal("overwrite");
    folder.run(&["render", "page.svg", "-o", "out.jpg"]).refusal("only PNG");
    folder.run(&["render", "page.svg", "-o", "gone/out.png"]).refusal("cannot write gone/out.png");
}
