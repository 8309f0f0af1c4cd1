//! A scene, and beside it a plain tree that is edited in the obvious way.

use cull2d::kurbo::Affine;
use cull2d::scene::Item;
use cull2d::{Custom, Group, Instance, NodeId, Options, Scene, Shape};

/// A node's position in [`Model::nodes`], and its key in the scene.
pub type Key = usize;
pub const ROOT: Key = 0;

#[derive(Clone, Debug)]
pub enum Kind {
    Shape(Shape),
    Custom(Custom),
    Group(Group),
    Instance(Instance),
}

impl Kind {
    pub fn item(&self) -> Item {
        match self.clone() {
            Self::Shape(shape) => shape.into(),
            Self::Custom(custom) => custom.into(),
            Self::Group(group) => group.into(),
            Self::Instance(instance) => instance.into(),
        }
    }

    pub fn transform(&self) -> Affine {
        match self {
            Self::Shape(shape) => shape.placement(),
            Self::Custom(custom) => custom.placement(),
            Self::Group(group) => group.transform,
            Self::Instance(instance) => instance.transform,
        }
    }

    pub fn moved(&self, transform: Affine) -> Self {
        match self.clone() {
            Self::Shape(shape) => Self::Shape(shape.transform(transform)),
            Self::Custom(custom) => Self::Custom(custom.transform(transform)),
            Self::Group(group) => Self::Group(group.transform(transform)),
            Self::Instance(instance) => Self::Instance(instance.transform(transform)),
        }
    }

    pub fn is_group(&self) -> bool {
        matches!(self, Self::Group(_))
    }

    /// The group that it instances or is masked by.
    pub fn reference(&self) -> Option<NodeId> {
        match self {
            Self::Group(group) => group.mask.map(|mask| mask.content),
            Self::Instance(instance) => Some(instance.of),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub kind: Kind,
    pub options: Options,
    pub sort_key: f32,
    pub parent: Option<Key>,
    pub children: Vec<Key>,
    pub is_live: bool,
}

pub struct Model {
    pub scene: Scene<Key>,
    pub nodes: Vec<Node>,
    /// Whether all its leaves are [`Custom`].
    pub is_bounds_only: bool,
}

impl Model {
    pub fn new(is_bounds_only: bool) -> Self {
        let mut model = Self { scene: Scene::new(), nodes: Vec::new(), is_bounds_only };
        model.add(model.scene.root(), Kind::Group(Group::new()), Options::DEFAULT);
        model
    }

    /// Notes a new node, which is in no group yet.
    pub fn add(&mut self, id: NodeId, kind: Kind, options: Options) -> Key {
        self.nodes.push(Node {
            id,
            kind,
            options,
            sort_key: 0.0,
            parent: None,
            children: Vec::new(),
            is_live: true,
        });
        self.nodes.len() - 1
    }

    pub fn key_of(&self, id: NodeId) -> Key {
        self.scene.key(id).copied().unwrap_or(ROOT)
    }

    pub fn live(&self) -> impl Iterator<Item = Key> {
        (0..self.nodes.len()).filter(|&key| self.nodes[key].is_live)
    }

    pub fn unlink(&mut self, key: Key) {
        if let Some(parent) = self.nodes[key].parent.take() {
            self.nodes[parent].children.retain(|&child| child != key);
        }
    }

    pub fn subtree(&self, key: Key) -> Vec<Key> {
        let below = self.nodes[key].children.iter().flat_map(|&child| self.subtree(child));
        below.chain([key]).collect()
    }

    /// Whether drawing `outer` draws `inner`.
    pub fn draws(&self, outer: Key, inner: Key) -> bool {
        let node = &self.nodes[outer];
        let used = node.kind.reference().map(|id| self.key_of(id));
        outer == inner || node.children.iter().chain(&used).any(|&next| self.draws(next, inner))
    }

    pub fn painted_children(&self, key: Key) -> Vec<Key> {
        let mut children = self.nodes[key].children.clone();
        if matches!(&self.nodes[key].kind, Kind::Group(group) if group.sorted) {
            children.sort_by(|&a, &b| self.nodes[a].sort_key.total_cmp(&self.nodes[b].sort_key));
        }
        children
    }

    /// The sum of `count` over all that drawing a node visits, with masks or without.
    pub fn total(&self, key: Key, with_masks: bool, count: &impl Fn(&Kind) -> u64) -> u64 {
        let node = &self.nodes[key];
        let times = match &node.kind {
            Kind::Instance(instance) => u64::from(instance.counts[0] * instance.counts[1]),
            _ => u64::from(with_masks),
        };
        let used =
            node.kind.reference().map_or(0, |id| self.total(self.key_of(id), with_masks, count));
        let below: u64 =
            node.children.iter().map(|&child| self.total(child, with_masks, count)).sum();
        count(&node.kind) + below + times * used
    }

    /// Asserts that the scene holds the same tree.
    pub fn assert_same_tree(&self) {
        for node in &self.nodes {
            assert_eq!(self.scene.contains(node.id), node.is_live);
            if node.is_live {
                let children: Vec<_> =
                    self.scene.children(node.id).unwrap().map(|id| self.key_of(id)).collect();
                assert_eq!(children, node.children);
                assert_eq!(
                    self.scene.parent(node.id),
                    Ok(node.parent.map(|key| self.nodes[key].id))
                );
                assert_eq!(self.scene.options(node.id), Ok(node.options));
                assert_eq!(self.scene.transform(node.id), Ok(node.kind.transform()));
            }
        }
        let is_leaf = |kind: &Kind| u64::from(matches!(kind, Kind::Shape(_) | Kind::Custom(_)));
        assert_eq!(self.scene.leaf_count(), self.total(ROOT, false, &is_leaf));
    }
}
