//! The results as one page that needs no other file.

use super::tables::{HEADINGS, cells, conditions, percent};
use super::{Results, plot};
use crate::output::printable;

const STYLE: &str = "body{font:15px/1.5 system-ui,sans-serif;color:#222b3a;background:#fff;max-width:760px;margin:2em auto;padding:0 1em}\
    table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}th,td{padding:.25em .5em;text-align:right;border-bottom:1px solid #e3e6ec}\
    th:first-child,td:first-child{text-align:left}dt{float:left;width:5em;color:#667085}dd{margin-left:5em;overflow-wrap:anywhere}h2{margin:1.6em 0 .2em}";

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn page(results: &Results) -> String {
    let conditions: String = conditions(results)
        .iter()
        .map(|(name, value)| format!("<dt>{name}</dt><dd>{}</dd>", escaped(value)))
        .collect();
    let row = |tag: &str, cells: &[String]| {
        format!(
            "<tr>{}</tr>",
            cells.iter().map(|cell| format!("<{tag}>{cell}</{tag}>")).collect::<String>()
        )
    };
    let tables = results.runs.iter().map(|run| {
        let heading = run
            .visible
            .map_or(String::new(), |share| format!("<h3>{} visible</h3>", percent(share)));
        let rows: String = cells(run).map(|cells| row("td", &cells)).collect();
        format!("{heading}<table>{}{rows}</table>", row("th", &HEADINGS.map(String::from)))
    });
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>cull2d bench: {scene}</title><style>{STYLE}</style>\n<h1>Culled and unculled frames</h1><dl>{conditions}</dl>\n\
         <h2>Whole frame</h2><p>From the start of culling until the GPU is done. The scale is logarithmic.</p>\n{frame}\n\
         <h2>CPU part</h2><p>Culling, preparing and encoding.</p>\n{cpu}\n<h2>Time by stage</h2>\n{stages}\n<h2>Figures</h2>\n{tables}\n</html>\n",
        scene = escaped(&results.scene),
        frame = plot::times(results, |row| row.frame_ms),
        cpu = plot::times(results, |row| row.cpu_ms),
        stages = plot::stages(results),
        tables = tables.collect::<String>(),
    )
}
