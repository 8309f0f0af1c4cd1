use crate::support::*;

const QUICK: [&str; 3] = ["bench", "--frames=2", "--size=160x90"];

#[test]
fn json_has_each_modes_counts_and_times_along_every_path() {
    for path in ["pan", "zoom", "jump", "drag"] {
        let report = Folder::new()
            .run(
                &[
                    &QUICK[..],
                    &[
                        "gen:scatter:3000",
                        "--visible=0.05",
                        "--cull=none,exact",
                        "--json",
                        "--path",
                        path,
                    ],
                ]
                .concat(),
            )
            .json();
        let (none, exact) = (&report["modes"]["none"], &report["modes"]["exact"]);
        assert_eq!((&report["leaves"], &none["drawn"]), (&3000.into(), &3000.into()));
        assert!((50..400).contains(&exact["drawn"].as_u64().unwrap()), "{report}");
        let times = ["cull_ms", "cpu_ms", "frame_ms", "frame_p99_ms"]
            .map(|name| exact[name].as_f64().unwrap());
        assert!(
            times.is_sorted()
                && times[0] > 0.0
                && report["adapter"].is_string()
                && report["simd"].is_string(),
            "{report}"
        );
    }
}

#[test]
fn damage_is_timed_beside_a_full_redraw() {
    let report = Folder::new()
        .run(
            &[
                &QUICK[..],
                &["gen:scatter:3000", "--cull=exact", "--path=drag", "--damage", "--json"],
            ]
            .concat(),
        )
        .json();
    let triangles = |mode: &str| report["modes"][mode]["triangles"].as_u64().unwrap();
    assert!(triangles("exact") * 20 < triangles("exact-full"), "{report}");
}

#[cfg(unix)]
#[test]
fn a_file_name_stays_text_in_csv_and_in_the_report() {
    let (folder, name) = (Folder::new(), "=1+1,\"<script>&.svg");
    folder.write(name, svg(r#"<rect width="9" height="9"/>"#));
    let ended = folder.run(
        &[
            &QUICK[..],
            &[name, "--cull=none,exact", "--sweep=0.5,1", "--csv", "--report=report.html"],
        ]
        .concat(),
    );
    let lines: Vec<_> = ended.success().lines().collect();
    assert!(
        lines.len() == 5
            && lines[0].starts_with("scene,")
            && lines[1].starts_with(r#""'=1+1,""<script>&.svg","#),
        "{lines:?}"
    );
    let page = std::fs::read_to_string(folder.path("report.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;&amp;.svg")
            && !page.contains("<script")
            && !page.contains("src=")
            && !page.contains("href=")
    );
    assert_eq!(page.matches("<svg").count(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_bare_command_says_so_and_runs_a_benchmark() {
    let ended = Folder::new().run(&[]);
    assert!(
        ended.success().contains("speed-up") && ended.error.contains("no display"),
        "{ended:?}"
    );
    Folder::new().run(&["view"]).refusal("no display");
}
