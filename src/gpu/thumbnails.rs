//! The pictures of dense groups. They are packed into pages, which are evicted whole, as images are.

use kurbo::Vec2;
use smallvec::SmallVec;

use super::sheets::Shelves;
use super::textures::{TextureId, Textures};
use crate::{Aabb, Camera, HashMap, NodeId};

const PAGE_SIDE: u32 = 1024;
/// Over budget, a page goes if a frame shows fewer of its texels than this.
const SPARSE_PAGE: u64 = (PAGE_SIDE * PAGE_SIDE / 8) as u64;

/// What a picture is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Subject {
    pub scene: u64,
    pub categories: u32,
    pub group: NodeId,
}

/// A group's picture at one step of zoom.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub camera: Camera,
    /// The part of the group's space that it is shown in.
    pub bounds: Aabb,
    /// The group's, when the picture was taken.
    pub revision: u64,
    pub page: TextureId,
    pub corner: Vec2,
    /// How many pictures were taken before it.
    pub serial: u64,
    /// The size of its place in the page.
    room: [u32; 2],
}

#[derive(Debug, Default)]
pub(super) struct Thumbnails {
    levels: HashMap<Subject, SmallVec<[Level; 1]>>,
    open: Option<(TextureId, Shelves)>,
    /// How many texels of each page this frame shows.
    shown: HashMap<TextureId, u64>,
    taken: u64,
}

impl Thumbnails {
    /// Gives up the pages that the last frame used little of, if there is need. Edits leave pages
    /// mostly dead, and what lives in them is taken again, packed.
    pub fn next_frame(&mut self, textures: &mut Textures, budget: u64) {
        let is_over = !self.shown.is_empty() && textures.bytes(true) > budget;
        let open = self.open.as_ref().map(|open| open.0);
        for (page, texels) in self.shown.drain() {
            if is_over && texels < SPARSE_PAGE && Some(page) != open {
                textures.neglect(page);
            }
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
    pub fn best(&self, subject: Subject, revision: u64, zoom: f64) -> Option<&Level> {
        let distance = |level: &Level| level.camera.zoom.to_bits().abs_diff(zoom.to_bits());
        let rank = |level: &&Level| {
            if level.revision == revision { distance(level) } else { !level.serial }
        };
        self.levels.get(&subject)?.iter().min_by_key(rank)
    }

    /// Notes that this frame shows the picture.
    pub fn touch(&mut self, level: &Level, textures: &mut Textures) {
        textures.touch(level.page);
        *self.shown.entry(level.page).or_default() += u64::from(level.room[0] * level.room[1]);
    }

    /// Finds room for a picture, which replaces the group's last one at that zoom.
    pub fn add(
        &mut self,
        subject: Subject,
        revision: u64,
        (camera, bounds): (Camera, Aabb),
        textures: &mut Textures,
    ) -> Level {
        let levels = self.levels.entry(subject).or_default();
        let old = levels.iter().position(|level| level.camera.zoom == camera.zoom);
        let fits = |old: &Level| old.room[0] >= camera.size[0] && old.room[1] >= camera.size[1];
        let (page, corner, room) = match old.map(|at| levels.swap_remove(at)).filter(fits) {
            Some(old) => (old.page, old.corner, old.room),
            None => loop {
                let blank = || (textures.blank([PAGE_SIDE; 2], 1), Shelves::default());
                let (page, shelves) = self.open.get_or_insert_with(blank);
                match shelves.place(camera.size, PAGE_SIDE) {
                    Some([x, y]) => break (*page, Vec2::new(x.into(), y.into()), camera.size),
                    None => self.open = None,
                }
            },
        };
        self.taken += 1;
        levels.push(Level { camera, bounds, revision, page, corner, serial: self.taken, room });
        levels[levels.len() - 1]
    }
}
