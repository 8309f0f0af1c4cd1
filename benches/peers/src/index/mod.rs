//! The `index` suite: `Index` against other spatial indexes.

mod data;
mod groups;
mod limits;
mod peers;

use std::cell::LazyCell;

use self::{
    data::{Data, Layout, Rect},
    groups::Field,
};
pub use limits::limits;

use crate::{Options, report::Report};

const SIZES: [(usize, &str); 4] =
    [(1000, "1k"), (10_000, "10k"), (100_000, "100k"), (1_000_000, "1M")];
const VISIBLE_PERCENT: [f64; 6] = [0.01, 0.1, 1.0, 10.0, 50.0, 100.0];
const MOVED_PERCENT: [f64; 4] = [0.1, 1.0, 10.0, 100.0];

/// Runs the groups `jump`, `path`, `build` and `move`.
pub fn compare(options: &Options) -> Result<(), String> {
    let files: Result<Vec<_>, _> = options.files.iter().map(|path| data::svg_boxes(path)).collect();
    let files = files?;
    let mut report = Report::new(options.json);
    for (count, size) in SIZES {
        for (layout, name) in Layout::ALL {
            run(&format!("{name} {size} shuffled"), options, &mut report, || layout.boxes(count));
            run(&format!("{name} {size} ordered"), options, &mut report, || {
                let mut boxes = layout.boxes(count);
                data::sort_by_position(&mut boxes);
                boxes
            });
        }
    }
    for (path, boxes) in options.files.iter().zip(files) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        run(&format!("svg {name}"), options, &mut report, || boxes);
    }
    report.summarize();
    Ok(())
}

/// Runs the wanted cases on one set of boxes, which is made only if there are any.
fn run(name: &str, options: &Options, report: &mut Report, boxes: impl FnOnce() -> Vec<Rect>) {
    let field = LazyCell::new(|| Field::new(Data::new(boxes()), options.simd));
    let mut case = |group, case: String, race: &dyn Fn(&Field) -> _| {
        if options.wants(group, &case) {
            report.add(group, &case, race(&field));
        }
    };
    for percent in VISIBLE_PERCENT {
        case("jump", format!("{name} {percent}%"), &|field| field.jump(percent / 100.0));
    }
    for percent in VISIBLE_PERCENT {
        case("path", format!("{name} {percent}%"), &|field| field.path(percent / 100.0));
    }
    case("build", name.to_owned(), &Field::build);
    for (is_far, reach) in [(false, "small"), (true, "far")] {
        for percent in MOVED_PERCENT {
            let race = |field: &Field| field.moves(percent / 100.0, is_far);
            case("move", format!("{name} {reach} {percent}%"), &race);
        }
    }
}
