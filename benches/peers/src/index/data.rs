//! The boxes, windows and moves of the cases. All are seeded, and exact in f32.

use std::{f64::consts::TAU, path::Path};

use cull2d::{
    Aabb, Index,
    index::IndexView,
    kurbo::{Point, Vec2},
};
use fastrand::Rng;

/// Left, top, right and bottom.
pub type Rect = [f32; 4];

pub fn to_rect(bounds: Aabb) -> Rect {
    [bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y].map(|edge| edge as f32)
}

pub fn to_aabb(rect: Rect) -> Aabb {
    let [x0, y0, x1, y1] = rect.map(f64::from);
    Aabb::new(x0, y0, x1, y1)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// 6 to 36 units across, 1,000 in every 1280×720 units.
    Uniform,
    /// The same, in bell-shaped clusters of different spreads.
    Clustered,
    /// Up to 1,000 units long and 1 to 3 thick, half of them upright.
    Thin,
    /// Sizes by a power law: a tenth as many for every threefold size, up to half of the world.
    Mixed,
}

impl Layout {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Uniform, "uniform"),
        (Self::Clustered, "clustered"),
        (Self::Thin, "thin"),
        (Self::Mixed, "mixed"),
    ];

    /// Boxes in an order that is unrelated to position.
    pub fn boxes(self, count: usize) -> Vec<Rect> {
        let mut rng = Rng::with_seed(count as u64);
        let world = Vec2::new(1280.0, 720.0) * (count as f64 / 1000.0).sqrt();
        let anywhere = |rng: &mut Rng| Point::new(rng.f64() * world.x, rng.f64() * world.y);
        let clusters: Vec<_> = (0..count.isqrt() / 4)
            .map(|_| {
                (
                    anywhere(&mut rng),
                    (0.03 + 0.2 * rng.f64()) * world.y / (count as f64).powf(0.25) * 2.0,
                )
            })
            .collect();
        let mut one = || {
            let center = if self == Self::Clustered {
                let (center, spread) = clusters[rng.usize(0..clusters.len())];
                let distance = spread * (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
                center + Vec2::from_angle(TAU * rng.f64()) * distance
            } else {
                anywhere(&mut rng)
            };
            let (a, b) = (rng.f64(), rng.f64());
            let size = match self {
                Self::Uniform | Self::Clustered => Vec2::new(6.0 + 30.0 * a, 6.0 + 30.0 * b),
                Self::Thin => {
                    let (long, short) =
                        ((0.1 + 0.9 * a) * world.y.min(2000.0) / 2.0, 1.0 + 2.0 * b);
                    if rng.bool() { Vec2::new(long, short) } else { Vec2::new(short, long) }
                }
                Self::Mixed => {
                    let scale = (6.0 / (1.0 - rng.f64()).powf(0.48)).min(world.y / 2.0);
                    Vec2::new(0.5 + a, 0.5 + b) * scale
                }
            };
            to_rect(Aabb::around(center, size / 2.0))
        };
        (0..count).map(|_| one()).collect()
    }
}

/// Puts the boxes in reading order: rows of 100 units, each from left to right.
pub fn sort_by_position(boxes: &mut [Rect]) {
    boxes.sort_by_cached_key(|rect| ((rect[1] / 100.0).floor() as i32, rect[0] as i32));
}

/// The boxes of a file's paths and images with their strokes, in document order. Text is left
/// out, so that the boxes do not depend on the fonts at hand.
pub fn svg_boxes(path: &Path) -> Result<Vec<Rect>, String> {
    fn collect(group: &usvg::Group, boxes: &mut Vec<Rect>) {
        for node in group.children() {
            if let usvg::Node::Group(group) = node {
                collect(group, boxes);
            } else if let Some(rect) = node.abs_stroke_bounding_box() {
                boxes.push([rect.left(), rect.top(), rect.right(), rect.bottom()]);
            }
        }
    }
    let fail = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
    let bytes = std::fs::read(path).map_err(|error| fail(&error))?;
    let (options, mut resolvers) = (usvg::Options::default(), usvg::Resolvers::default());
    // The default would read any file that the document names.
    resolvers.image_href.resolve_string = Box::new(|_, _, _| None);
    let tree = usvg::Tree::from_data(&bytes, &options, &resolvers).map_err(|error| fail(&error))?;
    let mut boxes = Vec::new();
    collect(tree.root(), &mut boxes);
    if boxes.is_empty() { Err(fail(&"it has no shapes")) } else { Ok(boxes) }
}

/// Boxes in paint order, and our index of them. A box's key is its position.
pub struct Data {
    pub boxes: Vec<Rect>,
    pub index: Index,
}

impl Data {
    pub fn new(boxes: Vec<Rect>) -> Self {
        let index = Index::build((0..).zip(boxes.iter().copied().map(to_aabb)));
        Self { index: index.expect("the boxes are finite"), boxes }
    }

    fn world(&self) -> Aabb {
        self.index.summary().bounds
    }

    /// Unrelated windows of one size, where the boxes are, that see about `share` of them on
    /// average. Where even a point would see more, they keep a sixteenth of that share of the area.
    pub fn jumps(&self, share: f64, count: usize) -> Vec<Aabb> {
        let world = self.world();
        let windows = |scale: f64, count: usize| {
            let (mut rng, half) = (Rng::with_seed(1), world.size().to_vec2() * scale / 2.0);
            let room = world.expand_by(-half * 0.999);
            (0..count).map(move |_| {
                let near = to_aabb(self.boxes[rng.usize(0..self.boxes.len())]).center();
                let jitter = Vec2::new(rng.f64() - 0.5, rng.f64() - 0.5) * half.y.min(half.x);
                if share >= 1.0 {
                    return to_aabb(to_rect(world.expand_by(half).translate(jitter / 4.0)));
                }
                let x = (near.x + jitter.x).clamp(room.min.x, room.max.x);
                let y = (near.y + jitter.y).clamp(room.min.y, room.max.y);
                to_aabb(to_rect(Aabb::around(Point::new(x, y), half)))
            })
        };
        let (target, mut view) = (share * self.boxes.len() as f64, IndexView::new());
        let (mut low, mut high, tries) =
            (share.sqrt() / 4.0, 1.0_f64, (3e5 / target).clamp(8.0, 200.0));
        while share < 1.0 && high / low > 1.02 {
            let scale = (low * high).sqrt();
            let seen =
                windows(scale, tries as usize).map(|at| self.index.query(at, &mut view).len());
            if (seen.sum::<usize>() as f64) < target * tries.floor() {
                low = scale
            } else {
                high = scale
            }
        }
        windows(high, count).collect()
    }

    /// A camera that starts at each of some jumps and goes on for 256 frames. It pans along a curve
    /// by 0.5% of its width a frame (6 pixels of 1280) and zooms in and out by up to 0.3% a frame.
    pub fn path(&self, share: f64, count: usize) -> Vec<Aabb> {
        const FRAMES: usize = 256;
        let (mut rng, world) = (Rng::with_seed(2), self.world());
        let mut windows = Vec::new();
        for start in self.jumps(share, count.div_ceil(FRAMES)) {
            let (mut center, half) = (start.center(), start.size().to_vec2() / 2.0);
            let room = world.expand_by(-half * 0.5).merge(Aabb::around(center, half * 0.1));
            let (mut heading, turn) = (TAU * rng.f64(), 0.02 * (rng.f64() - 0.5));
            for frame in 0..FRAMES {
                let zoom = (0.2 * (frame as f64 / 64.0).sin()).exp();
                windows.push(to_aabb(to_rect(Aabb::around(center, half * zoom))));
                // Outside its room the camera veers back.
                let is_leaving = !room.contains_point(center)
                    && Vec2::from_angle(heading).dot(room.center() - center) < 0.0;
                heading += if is_leaving { 0.1 } else { turn };
                center += Vec2::from_angle(heading) * 0.01 * half.x * zoom;
            }
        }
        windows.truncate(count);
        windows
    }

    /// For each frame, the keys of `share` of the boxes, ascending, with their new boxes. A small
    /// step is up to a tenth of a typical box's size; a far jump lands where some box began.
    pub fn moves(&self, share: f64, is_far: bool, frames: usize) -> Vec<Vec<(u32, Rect)>> {
        let (mut rng, mut boxes) = (Rng::with_seed(3), self.boxes.clone());
        let size = |rect: &Rect| f64::from((rect[2] - rect[0]) * (rect[3] - rect[1])).sqrt();
        let mut sizes: Vec<f64> =
            boxes.iter().step_by(boxes.len().div_ceil(1000)).map(size).collect();
        sizes.sort_by(f64::total_cmp);
        let step = sizes[sizes.len() / 2] / 10.0;
        let count = (share * boxes.len() as f64).ceil() as usize;
        let mut frame = || {
            // One from each of `count` equal ranges of keys.
            let mut one = |nth: usize| {
                let key = rng.usize(nth * boxes.len() / count..(nth + 1) * boxes.len() / count);
                let old = to_aabb(boxes[key]);
                let mut offset = Vec2::new(rng.f64() - 0.5, rng.f64() - 0.5) * 2.0 * step;
                if is_far {
                    offset +=
                        to_aabb(self.boxes[rng.usize(0..boxes.len())]).center() - old.center();
                }
                boxes[key] = to_rect(old.translate(offset));
                (key as u32, boxes[key])
            };
            (0..count).map(&mut one).collect()
        };
        (0..frames).map(|_| frame()).collect()
    }
}
