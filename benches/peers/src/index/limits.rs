//! The `index-limits` suite: figures that are no race between equals.

use std::time::{Duration, Instant};

use cull2d::{
    Aabb, Index,
    index::{Handle, Place},
    kurbo::Vec2,
};
use fastrand::Rng;

use super::{
    data::{Data, Layout, to_aabb},
    groups::Field,
};
use crate::{Options, race::race, report::Report};

const MILLION: usize = 1_000_000;

/// Runs the groups `point`, `sprites`, `churn`, `scale` and `awkward`.
pub fn limits(options: &Options) -> Result<(), String> {
    let mut report = Report::new(options.json);
    let field = |layout: Layout, count| Field::new(Data::new(layout.boxes(count)), options.simd);
    for (layout, name) in Layout::ALL {
        if options.wants("point", name) {
            report.add("point", name, field(layout, MILLION).points());
        }
    }
    for (share, name) in [(0.1, "10%"), (1.0, "100%")] {
        if options.wants("sprites", name) {
            report.add("sprites", name, field(Layout::Uniform, 10_000).sprites(share));
        }
    }
    for (layout, name) in Layout::ALL {
        if options.wants("churn", name) {
            churn(&field(layout, MILLION), name, &mut report);
        }
    }
    for (count, name) in [(MILLION, "1M"), (10 * MILLION, "10M")] {
        if options.wants("scale", name) {
            scale(&field(Layout::Uniform, count), name);
        }
    }
    if options.wants("awkward", "") {
        awkward(&field(Layout::Uniform, MILLION), &mut report);
    }
    Ok(())
}

/// Ten million single edits of every kind, and then queries against those of a fresh build.
fn churn(field: &Field, name: &str, report: &mut Report) {
    const EDITS: usize = 10 * MILLION;
    let (boxes, mut index, mut rng) =
        (&field.data.boxes, field.data.index.clone(), Rng::with_seed(5));
    let mut handles: Vec<Handle> = index.iter().map(|(handle, _)| handle).collect();
    let (mut times, mut most_touched) = (Vec::<Duration>::with_capacity(EDITS), 0.0_f64);
    let mut removed = None;
    for _ in 0..EDITS {
        let (at, other) = (rng.usize(0..handles.len()), handles[rng.usize(0..handles.len())]);
        let (handle, step) = (handles[at], Vec2::new(rng.f64() - 0.5, rng.f64() - 0.5) * 8.0);
        let far = to_aabb(boxes[rng.usize(0..boxes.len())]).translate(step * 4.0);
        let near = index.get(handle).expect("it is live").entry.bounds.translate(step);
        let (kind, before) = (rng.u8(0..4), index.stats());
        let started = Instant::now();
        let outcome = match (removed.take(), kind) {
            (Some(key), _) => {
                index.insert(Place::Above(other), key, far).map(|new| handles.push(new))
            }
            (_, 0) => index.update(handle, far),
            (_, 1) => index.update(handle, near),
            (_, 2) => index.reorder(handle, Place::Below(other)),
            _ => index.remove(handles.swap_remove(at)).map(|key| removed = Some(key)),
        };
        times.push(started.elapsed());
        outcome.expect("the edit is valid");
        let touched = index.stats().nodes_touched - before.nodes_touched;
        most_touched = most_touched.max(touched as f64 / before.nodes as f64);
    }
    index.validate().expect("the index is sound");
    times.sort_unstable();
    eprintln!(
        "churn {name}: median edit {:?}, 99.99th percentile {:?}, longest {:?}; \
         at most {:.2}% of the nodes touched; {:.1} bytes a box",
        times[EDITS / 2],
        times[EDITS - EDITS / 10_000],
        times[EDITS - 1],
        100.0 * most_touched,
        index.bytes() as f64 / index.len() as f64,
    );
    let items =
        index.iter().map(|(handle, key)| (key, index.get(handle).expect("it is live").entry));
    let fresh = Index::build(items).expect("the boxes are finite");
    for (percent, count) in [(0.001, 20_000), (0.01, 10_000), (0.1, 2000), (1.0, 400), (10.0, 50)] {
        let windows = field.data.jumps(percent / 100.0, count);
        let (edited, fresh) =
            (field.ours("edited", &index, &windows), field.ours("fresh build", &fresh, &windows));
        report.add("churn", &format!("{name} {percent}%"), race(count, &edited, &[fresh]));
    }
    eprintln!(
        "churn {name}: {:.1} bytes a box after those queries",
        index.bytes() as f64 / index.len() as f64
    );
}

/// The time and the memory of a build, and the time of queries that see 1,000 boxes.
fn scale(field: &Field, name: &str) {
    let boxes = &field.data.boxes;
    let time_build = |_| {
        let started = Instant::now();
        let index = Index::build((0..).zip(boxes.iter().copied().map(to_aabb)));
        (started.elapsed(), index.map(|index: Index| index.len()))
    };
    let build = (0..3).map(time_build).map(|(time, _)| time).min().unwrap_or_default();
    let (index, count) = (&field.data.index, boxes.len() as f64);
    let windows = field.data.jumps(1000.0 / count, 2000);
    let ours = || field.ours("cull2d", index, &windows);
    eprintln!(
        "scale {name}: built in {build:.1?}, {:.1} bytes a box, {:.0} ns to find 1,000",
        index.bytes() as f64 / count,
        race(windows.len(), &ours(), &[ours()]).ours_ns,
    );
}

/// Queries on scenes that are awkward for f32 or for a tree, against the plain scene.
fn awkward(field: &Field, report: &mut Report) {
    let (far, unit) = (Vec2::new(1e12, 1e12), Aabb::new(0.0, 0.0, 1.0, 1.0));
    // Whole numbers stay exact when they are moved far away.
    let boxes: Vec<Aabb> = field.data.boxes.iter().map(|&rect| to_aabb(rect).round_out()).collect();
    let windows: Vec<Aabb> =
        field.data.jumps(1e-4, 5000).into_iter().map(Aabb::round_out).collect();
    let build = |offset: Vec2, extra: &[Aabb]| {
        let all = boxes.iter().chain(extra).map(|bounds| bounds.translate(offset));
        Index::build((0..).zip(all)).expect("the boxes are finite")
    };
    let plain = build(Vec2::ZERO, &[]);
    for (name, offset, extra) in [
        ("1e12 from zero", far, Vec::new()),
        ("an outlier at 1e12", Vec2::ZERO, vec![unit.translate(far)]),
        (
            "1M identical boxes beside",
            Vec2::ZERO,
            vec![unit.translate((-500.0, 0.0).into()); MILLION],
        ),
    ] {
        let moved: Vec<Aabb> = windows.iter().map(|window| window.translate(offset)).collect();
        let index = build(offset, &extra);
        let (ours, plain) =
            (field.ours("awkward", &index, &moved), field.ours("plain scene", &plain, &windows));
        report.add("awkward", name, race(windows.len(), &ours, &[plain]));
    }
}
