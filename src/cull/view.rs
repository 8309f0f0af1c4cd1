use super::damage::DamageState;
use super::detail::Detail;
use super::occlusion::Occlusion;
use super::walk::Scratch;
use super::{DrawList, Record};
use crate::{HashSet, NodeId, Scene};

/// How much is culled. Each mode does all that the one before it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CullMode {
    /// Nothing that paints is left out: the baseline to measure against.
    None,
    /// What lies outside the view or a clip is left out.
    Viewport,
    /// So is what opaque leaves hide and, in a close-up, shapes whose outlines pass the view by.
    /// No pixel changes.
    #[default]
    Exact,
    /// Leaves up to about 2 pixels across become stand-ins. The only mode that may change pixels.
    Detail,
}

/// All the state of one camera's culling: its settings, its buffers, and what it last saw.
///
/// Keep one for each canvas, pane or minimap. Each can cull the same scene on its own thread.
#[derive(Debug)]
pub struct View {
    /// How much is culled.
    pub mode: CullMode,
    /// Only nodes that share one of these [category](crate::Options::categories) bits are drawn.
    pub categories: u32,
    /// If false, siblings come in any order, no outline is tested and nothing is occluded: quicker, for a
    /// host that sorts by itself or has a depth buffer.
    pub ordered: bool,
    /// If true, [`CullMode::Detail`] lists a dense group of a large scene as a
    /// [thumbnail](super::Layer::thumbnail), which the renderer draws from a picture that it keeps.
    /// `gpu::Renderer` does that by itself. It pays from the second frame on, so it starts false.
    pub thumbnails: bool,
    pub(super) record: Record,
    pub(super) scratch: Scratch,
    pub(super) occlusion: Occlusion,
    pub(super) detail: Detail,
    pub(super) damage: DamageState,
    transitions: Transitions,
}

/// The leaves that came into a view, and those that went, between two calls of [`View::transitions`].
#[derive(Debug, Default)]
pub struct Transitions {
    /// In paint order.
    pub entered: Vec<NodeId>,
    /// In no order. Those that were removed from the scene are here too, and are stale.
    pub left: Vec<NodeId>,
    present: HashSet<NodeId>,
    previous: HashSet<NodeId>,
}

impl View {
    /// A view of all categories under [`CullMode::Exact`].
    pub fn new() -> Self {
        Self::with_mode(CullMode::default())
    }

    /// A view of all categories under this mode.
    pub fn with_mode(mode: CullMode) -> Self {
        Self {
            mode,
            categories: u32::MAX,
            ordered: true,
            thumbnails: false,
            record: Record::default(),
            scratch: Scratch::default(),
            occlusion: Occlusion::default(),
            detail: Detail::default(),
            damage: DamageState::default(),
            transitions: Transitions::default(),
        }
    }

    /// The list of the latest cull, if that was of this scene as it is now.
    pub fn latest<'a, K>(&'a self, scene: &'a Scene<K>) -> Option<DrawList<'a, K>> {
        let Record { source, group, .. } = self.record;
        (source == (scene.identity(), scene.revision()) && group.is_none())
            .then(|| self.list(scene))
    }

    pub(super) fn list<'a, K>(&'a self, scene: &'a Scene<K>) -> DrawList<'a, K> {
        DrawList { scene, record: &self.record }
    }

    /// What entered and left the list since the last call, for a host that mounts widgets or loads
    /// tiles. Call it after a cull; it is `None` if the scene was edited since then.
    pub fn transitions<K>(&mut self, scene: &Scene<K>) -> Option<&Transitions> {
        self.latest(scene)?;
        let Transitions { entered, left, present, previous } = &mut self.transitions;
        std::mem::swap(present, previous);
        present.clear();
        entered.clear();
        left.clear();
        let nodes = DrawList { scene, record: &self.record }.leaves().map(|leaf| leaf.node());
        entered.extend(nodes.filter(|node| present.insert(*node) && !previous.remove(node)));
        left.extend(previous.drain());
        Some(&self.transitions)
    }
}

impl Default for View {
    fn default() -> Self {
        Self::new()
    }
}
