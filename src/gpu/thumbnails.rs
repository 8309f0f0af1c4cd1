//! The pictures of dense groups. They are packed into pages, which are evicted whole, as images are.

use kurbo::Vec2;
use smallvec::SmallVec;

use super::sheets::Shelves;
use super::textures::{TextureId, Textures};
use crate::{Camera, HashMap, NodeId};

const PAGE_SIDE: u32 = 1024;

/// A group's picture at one step of zoom.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub camera: Camera,
    /// The group's, when the picture was taken.
    pub revision: u64,
    pub page: TextureId,
    pub corner: Vec2,
    /// How many pictures were taken before it.
    pub serial: u64,
}

#[derive(Debug, Default)]
pub(super) struct Thumbnails {
    /// The identity of the scene, and the categories that the pictures show.
    subject: (u64, u32),
    levels: HashMap<NodeId, SmallVec<[Level; 2]>>,
    open: Option<(TextureId, Shelves)>,
    taken: u64,
}

impl Thumbnails {
    /// Forgets all pictures, unless they are of this scene and these categories.
    pub fn show(&mut self, subject: (u64, u32)) {
        if std::mem::replace(&mut self.subject, subject) != subject {
            self.levels.clear();
        }
    }

    pub fn forget_dropped(&mut self, textures: &Textures) {
        self.open.take_if(|open| !textures.contains(open.0));
        self.levels.retain(|_, levels| {
            levels.retain(|level| textures.contains(level.page));
            !levels.is_empty()
        });
    }

    /// The group's picture of this revision that is nearest to this zoom, or else its latest.
    pub fn best(&self, group: NodeId, revision: u64, zoom: f64) -> Option<&Level> {
        let distance = |level: &Level| level.camera.zoom.to_bits().abs_diff(zoom.to_bits());
        let rank = |level: &&Level| {
            if level.revision == revision { distance(level) } else { !level.serial }
        };
        self.levels.get(&group)?.iter().min_by_key(rank)
    }

    /// Finds room for a picture, which replaces the group's last one at that zoom.
    pub fn add(
        &mut self,
        group: NodeId,
        revision: u64,
        camera: Camera,
        textures: &mut Textures,
    ) -> Level {
        let levels = self.levels.entry(group).or_default();
        let old = levels.iter().position(|level| level.camera.zoom == camera.zoom);
        let old = old.map(|at| levels.swap_remove(at)).filter(|old| old.camera.size == camera.size);
        let (page, corner) = old.map(|old| (old.page, old.corner)).unwrap_or_else(|| {
            loop {
                let (page, shelves) = self
                    .open
                    .get_or_insert_with(|| (textures.blank([PAGE_SIDE; 2], 1), Shelves::default()));
                match shelves.place(camera.size, PAGE_SIDE) {
                    Some([x, y]) => break (*page, Vec2::new(x.into(), y.into())),
                    None => self.open = None,
                }
            }
        });
        self.taken += 1;
        textures.touch(page);
        levels.push(Level { camera, revision, page, corner, serial: self.taken });
        levels[levels.len() - 1]
    }
}
