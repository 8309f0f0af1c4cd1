//! usvg's tree as a scene: its groups, clips and masks.

use std::collections::HashMap;

use kurbo::Affine;
use peniko::Color;

use super::images::Images;
use super::shapes::{self, aabb, affine};
use super::usvg::{self, ImageKind, Node};
use super::{Document, FIRST_GROUP_KEY, MAX_NODES, SvgError, fallback, filters};
use crate::scene::{Clip, ClipPart, Item, Mask, MaskKind};
use crate::{Aabb, At, Effect, Group, NodeId, Scene, Shape};

pub(super) fn convert(tree: usvg::Tree, scene: Scene<u32>) -> Result<Document, SvgError> {
    let page = Aabb::new(0.0, 0.0, tree.size().width().into(), tree.size().height().into());
    let mut parent = Parent { node: scene.root(), leaves: Vec::new() };
    let document = Document { scene, page, ids: HashMap::new(), warnings: Vec::new() };
    let mut import =
        Import { document, leaves: 0, groups: 0, images: Images::default(), masks: HashMap::new() };
    import.tree(
        &tree,
        Inherited { transform: Affine::IDENTITY, id: "", purpose: Purpose::Paint },
        &mut parent,
    )?;
    import.flush(&mut parent)?;
    Ok(import.document)
}

struct Import {
    document: Document,
    leaves: u32,
    groups: u32,
    images: Images,
    /// The group made for each mask, and for each clip that needs to be one, by its address.
    masks: HashMap<usize, NodeId>,
}

/// A group that is being filled, and the leaves that will go in together.
struct Parent {
    node: NodeId,
    leaves: Vec<(u32, Item)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Paint,
    Mask,
    Clip,
}

/// What groups that were left out hand down.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    transform: Affine,
    id: &'a str,
    purpose: Purpose,
}

/// One thing that cuts a group.
enum Cut {
    Clip(Clip),
    Mask(Mask),
}

impl Import {
    /// Only leaves that are painted take a leaf's number.
    fn key(&mut self, id: &str, is_leaf: bool) -> Result<u32, SvgError> {
        if self.leaves + self.groups == MAX_NODES {
            return Err(super::survey::too_many_nodes());
        }
        let (count, first) =
            if is_leaf { (&mut self.leaves, 0) } else { (&mut self.groups, FIRST_GROUP_KEY) };
        *count += 1;
        self.document.ids.extend((!id.is_empty()).then(|| (first + *count - 1, id.to_owned())));
        Ok(first + *count - 1)
    }

    /// Names the element that a scene would not take.
    fn refusal(&self, id: &str, error: &crate::Error) -> SvgError {
        SvgError::Invalid(match id {
            "" => format!("the element after {} shapes: {error}", self.leaves),
            id => format!("the element \"{id}\": {error}"),
        })
    }

    fn leaf(
        &mut self,
        item: impl Into<Item>,
        from: Inherited<'_>,
        parent: &mut Parent,
    ) -> Result<(), SvgError> {
        let item = item.into();
        item.validate().map_err(|error| self.refusal(from.id, &error))?;
        parent.leaves.push((self.key(from.id, from.purpose == Purpose::Paint)?, item));
        Ok(())
    }

    fn flush(&mut self, parent: &mut Parent) -> Result<(), SvgError> {
        if !parent.leaves.is_empty() {
            self.document.scene.extend(At::top(parent.node), parent.leaves.drain(..))?;
        }
        Ok(())
    }

    /// Makes a group aside and fills it there, where its edits have no ancestors to update.
    fn build(
        &mut self,
        group: Group,
        id: &str,
        fill: impl FnOnce(&mut Self, &mut Parent) -> Result<(), SvgError>,
    ) -> Result<NodeId, SvgError> {
        let key = self.key(id, false)?;
        let mut parent = Parent {
            node: (self.document.scene.insert(At::aside(), key, group))
                .map_err(|error| self.refusal(id, &error))?,
            leaves: Vec::new(),
        };
        fill(self, &mut parent)?;
        self.flush(&mut parent)?;
        Ok(parent.node)
    }

    fn place(&mut self, node: NodeId, parent: &mut Parent) -> Result<(), SvgError> {
        self.flush(parent)?;
        Ok(self.document.scene.move_to(node, At::top(parent.node))?)
    }

    fn tree(
        &mut self,
        tree: &usvg::Tree,
        from: Inherited<'_>,
        parent: &mut Parent,
    ) -> Result<(), SvgError> {
        if tree.root().children().iter().any(fallback::needs_its_group) {
            return fallback::whole(tree, from.transform)
                .map_or(Ok(()), |leaf| self.leaf(leaf, from, parent));
        }
        // The group that usvg makes for the view box is none of the author's.
        match tree.root().children() {
            [Node::Group(only)]
                if only.id().is_empty()
                    && !only.should_isolate()
                    && !only.children().iter().any(fallback::needs_its_group)
                    && parent.node == self.document.scene.root() =>
            {
                self.document.scene.set_transform(parent.node, affine(only.transform()))?;
                self.children(only, from, parent)
            }
            _ => self.children(tree.root(), from, parent),
        }
    }

    fn children(
        &mut self,
        group: &usvg::Group,
        from: Inherited<'_>,
        parent: &mut Parent,
    ) -> Result<(), SvgError> {
        group.children().iter().try_for_each(|child| self.node(child, from, parent))
    }

    fn node(
        &mut self,
        node: &Node,
        outer: Inherited<'_>,
        parent: &mut Parent,
    ) -> Result<(), SvgError> {
        let from =
            Inherited { id: if node.id().is_empty() { outer.id } else { node.id() }, ..outer };
        match node {
            Node::Group(group) => self.group(node, group, from, parent),
            Node::Text(text) => self.children(
                text.flattened(),
                Inherited {
                    transform: from.transform * affine(text.flattened().transform()),
                    ..from
                },
                parent,
            ),
            Node::Path(path) if !path.is_visible() => Ok(()),
            Node::Path(path) if from.purpose == Purpose::Clip => {
                let shape = Shape::new(shapes::clip_geometry(path))
                    .fill_rule(shapes::rule(path))
                    .fill(Color::WHITE);
                self.leaf(shape.transform(from.transform), from, parent)
            }
            Node::Path(path) if shapes::has_pattern(path) => {
                self.patterned(node, path, from, parent)
            }
            Node::Path(path) => self.leaf(shapes::shape(path, from.transform), from, parent),
            Node::Image(image) if !image.is_visible() || from.purpose == Purpose::Clip => Ok(()),
            Node::Image(image) => match image.kind() {
                ImageKind::SVG(tree) => {
                    let inner = Inherited { transform: Affine::IDENTITY, ..from };
                    let made = self.build(
                        Group::new().transform(from.transform).isolate(),
                        from.id,
                        |import, parent| import.tree(tree, inner, parent),
                    )?;
                    self.place(made, parent)
                }
                ImageKind::PNG(bytes)
                | ImageKind::JPEG(bytes)
                | ImageKind::GIF(bytes)
                | ImageKind::WEBP(bytes) => match self.images.shape(image, bytes, from.transform) {
                    Ok(shape) => self.leaf(shape, from, parent),
                    Err(error) => {
                        self.document
                            .warnings
                            .push(format!("the image \"{}\" is not shown: {error}", from.id));
                        Ok(())
                    }
                },
            },
        }
    }

    /// A fill by a tile as large as its shape, which is how design tools save images, is that
    /// tile's content under a clip. resvg paints other patterns.
    fn patterned(
        &mut self,
        node: &Node,
        path: &usvg::Path,
        from: Inherited<'_>,
        parent: &mut Parent,
    ) -> Result<(), SvgError> {
        let Some((pattern, opacity, tiles)) = shapes::large_tiles(path) else {
            return fallback::leaf(node, from.transform)
                .map_or(Ok(()), |leaf| self.leaf(leaf, from, parent));
        };
        let outline = ClipPart {
            geometry: shapes::clip_geometry(path),
            rule: shapes::rule(path),
            transform: Affine::IDENTITY,
        };
        let group = Group::new()
            .transform(from.transform)
            .clip(Clip { parts: vec![outline] })
            .opacity(opacity);
        let (inner, tile) = (
            Inherited { transform: Affine::IDENTITY, ..from },
            Aabb::new(0.0, 0.0, pattern.rect().width().into(), pattern.rect().height().into()),
        );
        let fill = self.build(group, from.id, |import, parent| {
            tiles.into_iter().try_for_each(|place| {
                let made = import.build(
                    Group::new().transform(place).clip(tile),
                    "",
                    |import, parent| import.children(pattern.root(), inner, parent),
                )?;
                import.place(made, parent)
            })
        })?;
        let mut stroke = path.stroke().map(|_| shapes::shape(path, from.transform));
        stroke
            .take_if(|stroke| stroke.is_stroke_first())
            .map_or(Ok(()), |stroke| self.leaf(stroke, from, parent))?;
        self.place(fill, parent)?;
        stroke.map_or(Ok(()), |stroke| self.leaf(stroke, from, parent))
    }

    fn group(
        &mut self,
        node: &Node,
        source: &usvg::Group,
        from: Inherited<'_>,
        parent: &mut Parent,
    ) -> Result<(), SvgError> {
        // In a clip, only form counts.
        let is_painted = from.purpose != Purpose::Clip;
        let mut outermost = Group::new();
        let effects: Option<Vec<_>> = source
            .filters()
            .iter()
            .filter(|_| is_painted)
            .map(|filter| filters::convert(filter).map(Effect::Filter))
            .collect();
        if is_painted {
            outermost = outermost.blend(filters::blend_mode(source.blend_mode()));
        }
        let Some(effects) = effects
            .filter(|_| !(is_painted && source.children().iter().any(fallback::needs_its_group)))
        else {
            let Some(leaf) = fallback::leaf(node, from.transform) else { return Ok(()) };
            if !outermost.blends() {
                return self.leaf(leaf, from, parent);
            }
            let made =
                self.build(outermost, "", |import, parent| import.leaf(leaf, from, parent))?;
            return self.place(made, parent);
        };

        let (transform, is_alone) =
            (from.transform * affine(source.transform()), source.children().len() == 1);
        let inner = Inherited {
            transform: Affine::IDENTITY,
            id: if is_alone { from.id } else { "" },
            ..from
        };
        if !source.should_isolate()
            && (source.children().is_empty()
                || (is_alone && (source.id().is_empty() || is_one_leaf(source))))
        {
            return self.children(source, Inherited { transform, ..inner }, parent);
        }
        if is_painted {
            (outermost.opacity, outermost.isolated) = (source.opacity().get(), source.isolate());
        }

        // A group takes one clip and one mask, so further ones get groups around it.
        let mut groups = vec![Group::new()];
        groups[0].effects = effects;
        for cut in self.cuts(source, is_painted)? {
            let is_taken = groups.last().is_some_and(|group| {
                if matches!(cut, Cut::Clip(_)) {
                    group.clip.is_some()
                } else {
                    group.mask.is_some()
                }
            });
            groups.extend(is_taken.then(Group::new));
            match (groups.last_mut(), cut) {
                (Some(group), Cut::Clip(clip)) => group.clip = Some(clip),
                (Some(group), Cut::Mask(mask)) => group.mask = Some(mask),
                (None, _) => {}
            }
        }
        let last = groups.len() - 1;
        let Group { effects, clip, mask, .. } = std::mem::take(&mut groups[last]);
        groups[last] = Group { effects, clip, mask, transform, ..outermost };

        let mut made = None;
        for (at, group) in groups.into_iter().enumerate() {
            let id = if at == last { from.id } else { "" };
            made = Some(self.build(group, id, |import, parent| match made {
                Some(inside) => import.place(inside, parent),
                None => import.children(source, inner, parent),
            })?);
        }
        made.map_or(Ok(()), |made| self.place(made, parent))
    }

    fn cuts(&mut self, source: &usvg::Group, with_masks: bool) -> Result<Vec<Cut>, SvgError> {
        let mut cuts = Vec::new();
        for clip in std::iter::successors(source.clip_path(), |clip| clip.clip_path()) {
            let (mut parts, transform) = (Vec::new(), affine(clip.transform()));
            cuts.push(if clip_parts(clip.root(), transform, &mut parts) {
                Cut::Clip(Clip { parts })
            } else {
                Cut::Mask(self.mask(
                    clip,
                    Group::new().transform(transform),
                    clip.root(),
                    Purpose::Clip,
                    MaskKind::Alpha,
                )?)
            });
        }
        for mask in std::iter::successors(source.mask().filter(|_| with_masks), |mask| mask.mask())
        {
            let group = Group::new().clip(aabb(mask.rect().to_rect()));
            let (group, kind) = match (mask.kind(), mask.color_interpolation()) {
                (usvg::MaskType::Alpha, _) => (group, MaskKind::Alpha),
                (_, usvg::ColorInterpolation::SRGB) => (group, MaskKind::Luminance),
                (_, usvg::ColorInterpolation::LinearRGB) => {
                    (group.effect(Effect::Filter(filters::linear_luminance())), MaskKind::Alpha)
                }
            };
            cuts.push(Cut::Mask(self.mask(mask, group, mask.root(), Purpose::Mask, kind)?));
        }
        Ok(cuts)
    }

    fn mask<T>(
        &mut self,
        source: &T,
        group: Group,
        root: &usvg::Group,
        purpose: Purpose,
        kind: MaskKind,
    ) -> Result<Mask, SvgError> {
        let address = std::ptr::from_ref(source).addr();
        let content = match self.masks.get(&address) {
            Some(&content) => content,
            None => self.build(group, "", |import, parent| {
                import.children(
                    root,
                    Inherited { transform: Affine::IDENTITY, id: "", purpose },
                    parent,
                )
            })?,
        };
        self.masks.insert(address, content);
        Ok(Mask { content, kind })
    }
}

/// Whether all that is below the group is one leaf, which can then carry its id.
fn is_one_leaf(group: &usvg::Group) -> bool {
    match group.children() {
        [Node::Group(only)] => is_one_leaf(only),
        children => children.len() == 1,
    }
}

/// Collects a clip's shapes. False if one of them is clipped itself, which takes a mask.
fn clip_parts(group: &usvg::Group, transform: Affine, parts: &mut Vec<ClipPart>) -> bool {
    group.children().iter().all(|child| match child {
        Node::Group(group) => {
            group.clip_path().is_none()
                && clip_parts(group, transform * affine(group.transform()), parts)
        }
        Node::Text(text) => clip_parts(text.flattened(), transform, parts),
        Node::Path(path) if path.is_visible() && path.fill().is_some() => {
            parts.push(ClipPart {
                geometry: shapes::clip_geometry(path),
                rule: shapes::rule(path),
                transform,
            });
            true
        }
        Node::Path(_) | Node::Image(_) => true,
    })
}
