//! What the XML shows before usvg expands it: how large it will grow, and what will be left out.

use std::collections::HashMap;

use super::usvg::roxmltree::{Document, Node, NodeId};
use super::{MAX_DEPTH, MAX_NODES, SvgError};

/// A use of a mask costs about as much as this many shapes.
const MASK_COST: f64 = 64.0;

/// What the file has that is not drawn as a browser would, each with the reason.
pub(super) fn omissions(xml: &Document<'_>) -> impl Iterator<Item = String> {
    xml.descendants().filter_map(|node| {
        let has_stand_in = || node.parent().is_some_and(|parent| parent.has_tag_name("switch"));
        match (node.tag_name().name(), href(node)) {
            ("use", Some(href)) if !href.starts_with('#') => Some(format!(
                "the link \"{href}\" is not shown: <use> reads only from its own file"
            )),
            ("foreignObject", _) if !has_stand_in() => {
                Some("<foreignObject> is not shown: it holds HTML".into())
            }
            ("flowRoot", _) if !has_stand_in() => {
                Some("<flowRoot> is not shown: it is not SVG; convert the text in Inkscape".into())
            }
            _ => properties(node)
                .any(|property| property == ("vector-effect", "non-scaling-stroke"))
                .then(|| "non-scaling-stroke is not applied: those strokes scale".into()),
        }
    })
}

fn href<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attributes()
        .find(|attribute| attribute.name() == "href")
        .map(|attribute| attribute.value().trim())
}

/// The element's attributes and inline style.
fn properties<'a>(node: Node<'a, '_>) -> impl Iterator<Item = (&'a str, &'a str)> {
    // Only these few matter, and most styles have none of them.
    let style = node
        .attribute("style")
        .filter(|style| style.contains("url(") || style.contains("non-scaling"));
    let declarations = style
        .into_iter()
        .flat_map(|style| style.split(';'))
        .filter_map(|declaration| declaration.split_once(':'));
    node.attributes()
        .map(|attribute| (attribute.name(), attribute.value()))
        .chain(declarations.map(|(name, value)| (name.trim(), value.trim())))
}

/// Refuses markers and masks that multiply past the limit. usvg counts only what `use` brings in.
pub(super) fn check_growth(xml: &Document<'_>) -> Result<(), SvgError> {
    if !xml.descendants().any(|node| matches!(node.tag_name().name(), "marker" | "mask")) {
        return Ok(());
    }
    let ids = xml.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
    if (Growth { ids, known: HashMap::new() }).of(xml.root_element(), 0).nodes > MAX_NODES.into() {
        Err(too_many_nodes())
    } else {
        Ok(())
    }
}

pub(super) fn too_many_nodes() -> SvgError {
    SvgError::Limit(format!(
        "with its markers, masks and SVG images expanded, the file is over the limit of {MAX_NODES} nodes"
    ))
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: f64,
    shapes: f64,
    /// About how many places its shapes have for markers.
    vertices: f64,
}

struct Growth<'a, 'input> {
    ids: HashMap<&'a str, Node<'a, 'input>>,
    known: HashMap<NodeId, Size>,
}

impl<'a, 'input> Growth<'a, 'input> {
    fn of(&mut self, node: Node<'a, 'input>, depth: u32) -> Size {
        // usvg refuses what nests deeper, and breaks a cycle, which here counts as nothing.
        if depth > 4 * MAX_DEPTH {
            return Size::default();
        }
        let outline = node.attribute("d").or(node.attribute("points")).unwrap_or_default();
        let numbers = outline
            .split(|character: char| !character.is_ascii_digit() && character != '.')
            .filter(|number| !number.is_empty())
            .count();
        let mut size = Size { nodes: 1.0, shapes: 1.0, vertices: (numbers / 2) as f64 };
        let is_drawn = |child: &Node<'_, '_>| {
            child.is_element()
                && !matches!(child.tag_name().name(), "defs" | "marker" | "mask" | "symbol")
        };
        let used = href(node)
            .filter(|_| node.has_tag_name("use"))
            .map(|href| self.referenced(href, depth));
        for part in
            node.children().filter(is_drawn).map(|child| self.of(child, depth + 1)).chain(used)
        {
            size = Size {
                nodes: size.nodes + part.nodes,
                shapes: size.shapes + part.shapes,
                vertices: size.vertices + part.vertices,
            };
        }
        for (name, value) in properties(node) {
            let Some(target) =
                value.strip_prefix("url(").map(|url| url.trim_matches(['"', '\'', ')', ' ']))
            else {
                continue;
            };
            size.nodes += match name {
                "marker" | "marker-mid" => {
                    size.vertices.max(1.0) * self.referenced(target, depth).nodes
                }
                "marker-start" | "marker-end" => size.shapes * self.referenced(target, depth).nodes,
                "mask" => MASK_COST + self.referenced(target, depth).nodes,
                _ => 0.0,
            };
        }
        size
    }

    fn referenced(&mut self, link: &str, depth: u32) -> Size {
        let Some(&node) = link.strip_prefix('#').and_then(|id| self.ids.get(id)) else {
            return Size::default();
        };
        if let Some(&size) = self.known.get(&node.id()) {
            return size;
        }
        self.known.insert(node.id(), Size::default());
        let size = self.of(node, depth + 1);
        self.known.insert(node.id(), size);
        size
    }
}
