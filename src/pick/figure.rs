use kurbo::{Affine, Point};
use peniko::Fill;

use crate::Aabb;
use crate::geom::distance_squared_to_line;
use crate::outline::{is_inside, winding_step};

/// So many edges, or boxes of the level below, share a box.
const FAN: usize = 16;

/// Filled polygons, with boxes over runs of their edges, so that testing one long outline against
/// another does not take the product of their lengths.
#[derive(Debug, Default)]
pub(super) struct Figure {
    pub rule: Fill,
    edges: Vec<(Point, Point)>,
    /// The first `depth` levels are in use: boxes of edges, then boxes of those.
    levels: Vec<Vec<Aabb>>,
    depth: usize,
}

impl Figure {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.depth = 0;
    }

    /// Takes transformed polygons. Corners within `slack` of the one before cannot be told apart,
    /// and would only multiply the work, so they are left out.
    pub fn set<'a>(
        &mut self,
        polygons: impl IntoIterator<Item = &'a [Point]>,
        transform: Affine,
        slack: f64,
    ) {
        self.clear();
        for polygon in polygons {
            let mut corners = polygon.iter().map(|&corner| transform * corner);
            let Some(first) = corners.next() else { continue };
            let mut last = first;
            for corner in corners {
                if corner.distance_squared(last) > slack * slack {
                    self.edges.push((std::mem::replace(&mut last, corner), corner));
                }
            }
            self.edges.push((last, first));
        }
        while self.top_count() > FAN {
            self.levels.resize_with(self.levels.len().max(self.depth + 1), Vec::new);
            let (below, above) = self.levels.split_at_mut(self.depth);
            above[0].clear();
            match below.last() {
                Some(boxes) => above[0]
                    .extend(boxes.chunks(FAN).map(|run| run.iter().copied().collect::<Aabb>())),
                None => above[0].extend(
                    self.edges
                        .chunks(FAN)
                        .map(|run| Aabb::of_points(run.iter().flat_map(|&(a, b)| [a, b]))),
                ),
            }
            self.depth += 1;
        }
    }

    fn top_count(&self) -> usize {
        self.count_at(self.depth)
    }

    /// Level 0 is the edges themselves.
    fn count_at(&self, level: usize) -> usize {
        level.checked_sub(1).map_or(self.edges.len(), |level| self.levels[level].len())
    }

    /// Whether `test` holds for an edge whose box touches `bounds`. Edges are tried in order.
    pub fn any_edge(&self, bounds: Aabb, test: &mut impl FnMut(Point, Point) -> bool) -> bool {
        self.any_in_run(self.depth, 0, bounds, test)
    }

    fn any_in_run(
        &self,
        level: usize,
        first: usize,
        bounds: Aabb,
        test: &mut impl FnMut(Point, Point) -> bool,
    ) -> bool {
        (first..self.count_at(level).min(first + FAN)).any(|at| match level.checked_sub(1) {
            Some(below) => {
                self.levels[below][at].intersects(bounds)
                    && self.any_in_run(below, at * FAN, bounds, test)
            }
            None => {
                let (a, b) = self.edges[at];
                Aabb::from_corners(a, b).intersects(bounds) && test(a, b)
            }
        })
    }

    /// Whether the point is inside, or within `slack` of an edge.
    pub fn holds(&self, point: Point, slack: f64) -> bool {
        let mut winding = 0;
        let ray = Aabb::new(point.x, point.y, f64::INFINITY, point.y).expand(slack);
        let is_near = self.any_edge(ray, &mut |a, b| {
            winding += winding_step(point, a, b);
            distance_squared_to_line(point, a, b) <= slack * slack
        });
        is_near || is_inside(winding, self.rule)
    }
}
