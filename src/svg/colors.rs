//! Rewrites the CSS colours that usvg does not read, and would paint black or not at all.
//!
//! draw.io writes `light-dark()`, and Figma `color(display-p3 …)`.

use peniko::color::{Srgb, parse_color};

use super::usvg::roxmltree::{Document, Node};

const FUNCTIONS: [&str; 8] = ["light-dark", "var", "color", "oklch", "oklab", "lch", "lab", "hwb"];
const ATTRIBUTES: [&str; 6] = ["style", "fill", "stroke", "color", "stop-color", "flood-color"];
/// Variables may refer to others this often in one value.
const MOST_REWRITES: u32 = 32;

type Variables<'a> = std::collections::HashMap<&'a str, &'a str>;

/// The document's text with those colours as `rgba()`, if it has any. A variable takes the first
/// value that the file gives it, and `light-dark()` its light one.
pub(super) fn rewritten(xml: &Document<'_>) -> Option<String> {
    let text = xml.input_text();
    let is_sheet = |node: &Node<'_, '_>| {
        node.is_text() && node.parent().is_some_and(|parent| parent.has_tag_name("style"))
    };
    let styles = || {
        xml.descendants().flat_map(|node| {
            let attributes =
                node.attributes().filter(|attribute| ATTRIBUTES.contains(&attribute.name()));
            attributes
                .map(|attribute| attribute.range_value())
                .chain(is_sheet(&node).then(|| node.range()))
        })
    };
    styles().find(|range| next_call(&text[range.clone()]).is_some())?;

    let mut variables = Variables::new();
    for declaration in styles().flat_map(|range| text[range].split([';', '{', '}'])) {
        if let Some((name, value)) =
            declaration.trim().split_once(':').filter(|(name, _)| name.starts_with("--"))
        {
            variables.entry(name.trim()).or_insert(value.trim());
        }
    }
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    // What an entity brings in lies earlier in the text, and is left alone.
    for range in styles() {
        if range.start >= copied {
            result += &text[copied..range.start];
            rewrite(&text[range.clone()], &variables, &mut result, &mut { MOST_REWRITES }, true);
            copied = range.end;
        }
    }
    Some(result + &text[copied..])
}

/// Where the first call of one of the functions starts, opens and closes.
fn next_call(css: &str) -> Option<[usize; 3]> {
    let (start, open) = css.match_indices('(').find_map(|(open, _)| {
        let start = css[..open]
            .trim_end_matches(|character: char| character.is_ascii_alphabetic() || character == '-')
            .len();
        FUNCTIONS.contains(&&css[start..open]).then_some((start, open))
    })?;
    Some([start, open, open + 1 + outside_brackets(&css[open + 1..], b')')?])
}

fn outside_brackets(css: &str, wanted: u8) -> Option<usize> {
    let mut depth = 0_i64;
    css.bytes().position(|byte| {
        let is_found = byte == wanted && depth == 0;
        depth += i64::from(byte == b'(') - i64::from(byte == b')');
        is_found
    })
}

fn rewrite(
    mut css: &str,
    variables: &Variables<'_>,
    result: &mut String,
    budget: &mut u32,
    is_outermost: bool,
) {
    while let Some([start, open, close]) = next_call(css).filter(|_| is_outermost || *budget > 0) {
        *budget = if is_outermost { MOST_REWRITES } else { *budget - 1 };
        *result += &css[..start];
        let (call, arguments) = (&css[start..=close], &css[open + 1..close]);
        let (first, second) = outside_brackets(arguments, b',')
            .map_or((arguments, None), |comma| {
                (&arguments[..comma], Some(&arguments[comma + 1..]))
            });
        // A value that is moved must not bring markup with it, or grow the file by much.
        let is_plain =
            |value: &&str| value.len() <= 128 && !value.contains(['"', '\'', '<', '>', '&']);
        let chosen = match &css[start..open] {
            "light-dark" => Some(first),
            "var" => variables.get(first.trim()).copied().filter(is_plain).or(second),
            _ => None,
        };
        match (chosen, parse_color(call)) {
            (Some(chosen), _) => rewrite(chosen.trim(), variables, result, budget, false),
            (None, Ok(color)) => {
                let [red, green, blue, alpha] =
                    color.to_alpha_color::<Srgb>().to_rgba8().to_u8_array();
                *result += &format!("rgba({red},{green},{blue},{})", f32::from(alpha) / 255.0);
            }
            (None, Err(_)) => *result += call,
        }
        css = &css[close + 1..];
    }
    *result += css;
}
