//! Triangles for polygons whose edges do not cross, as those of most fills do not.
//!
//! Rings are cut into chains that run one way along the sweep. Only their tips are sorted. Between two
//! tips, neighbouring chains are merged, which both makes the triangles between them and shows that
//! they keep their order. Edges may touch.

use kurbo::{Point, Vec2};
use peniko::Fill;

use crate::outline::is_inside;

const LEFT: usize = 0;
const RIGHT: usize = 1;
/// Further out than any corner.
const WALL: f64 = 1e30;

/// Two edges cross, or touch so that their order is in doubt.
#[derive(Debug)]
pub(super) struct Crossing;

/// A point, whose y is along the sweep, and the number of its vertex.
#[derive(Clone, Copy, Debug)]
pub(super) struct Corner {
    pub at: Point,
    pub vertex: u32,
}

#[inline(always)]
fn is_before(a: Point, b: Point) -> bool {
    (a.y < b.y) | ((a.y == b.y) & (a.x < b.x))
}

/// Whether a point is strictly on that side of the line through an edge that runs along the sweep.
#[inline(always)]
fn is_beside(point: Point, side: usize, [from, to]: [Point; 2]) -> bool {
    let leftward = (to - from).cross(point - from);
    if side == LEFT { leftward > 0.0 } else { leftward < 0.0 }
}

/// Where two chains meet.
#[derive(Clone, Copy, Debug)]
struct Tip {
    corner: Corner,
    /// If they start here: the one that runs with its ring, and the other.
    starts: Option<[Chain; 2]>,
}

#[derive(Clone, Copy, Debug)]
struct Chain {
    /// The position of the last corner that was passed.
    passed: u32,
    last_vertex: u32,
}

/// What lies between two neighbouring chains. It has a front if it is filled.
#[derive(Clone, Copy, Debug)]
struct Gap {
    chains: [Chain; 2],
    winding: i32,
    front: Option<Front>,
}

/// The corners of a gap that still lack triangles, from left to right, as positions of [`Link`]s.
#[derive(Clone, Copy, Debug)]
struct Front {
    ends: [u32; 2],
    /// The last one that was added. A new corner sees all from its own end of the front up to this.
    latest: u32,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    corner: Corner,
    neighbours: [u32; 2],
}

/// Takes rings and then fills them. It keeps its buffers between fills.
#[derive(Debug, Default)]
pub(super) struct Sweep {
    ring: Vec<Corner>,
    /// The corners of each chain in turn, in the order of the sweep.
    corners: Vec<Corner>,
    tips: Vec<Tip>,
    /// From left to right.
    gaps: Vec<Gap>,
    links: Vec<Link>,
}

impl Sweep {
    pub fn clear(&mut self) {
        self.corners.clear();
        self.tips.clear();
    }

    pub fn add_ring(&mut self, corners: impl Iterator<Item = Corner>) {
        let Self { ring, corners: chains, tips, .. } = self;
        ring.clear();
        ring.extend(corners);
        ring.dedup_by_key(|corner| corner.at);
        if ring.len() > 1 && ring[0].at == ring[ring.len() - 1].at {
            ring.pop();
        }
        if ring.len() < 3 {
            return;
        }
        let first = (1..ring.len())
            .fold(0, |first, at| if is_before(ring[at].at, ring[first].at) { at } else { first });
        ring.rotate_left(first);
        ring.push(ring[0]);

        // The ring goes on and comes back in turn. The way back before its first start is its last.
        let (first_start, mut back, mut at) = (tips.len(), None, 0);
        while at + 1 < ring.len() {
            let run = |from: usize, goes_on: bool| {
                let steps = ring[from..].array_windows();
                from + steps.take_while(|[a, b]| is_before(a.at, b.at) == goes_on).count()
            };
            let end = run(at, true);
            let (next, last_vertex) = (run(end, false), ring[end].vertex);
            let on = Chain { passed: chains.len() as u32, last_vertex };
            tips.push(Tip { corner: ring[at], starts: Some([on, back.unwrap_or(on)]) });
            tips.push(Tip { corner: ring[end], starts: None });
            chains.extend_from_slice(&ring[at..=end]);
            back = Some(Chain { passed: chains.len() as u32, last_vertex });
            chains.extend(ring[end..=next].iter().rev());
            at = next;
        }
        if let (Some([_, open]), Some(back)) = (&mut tips[first_start].starts, back) {
            *open = back;
        }
    }

    /// Appends the triangles. On an error, some may have been appended.
    pub fn fill(&mut self, rule: Fill, indices: &mut Vec<u32>) -> Result<(), Crossing> {
        let Self { corners, tips, gaps, links, .. } = self;
        // Of tips at one point, ends come first. Adding zero makes the two zeros a tie.
        tips.sort_unstable_by(|a, b| {
            let (p, q) = (a.corner.at + Vec2::ZERO, b.corner.at + Vec2::ZERO);
            let by_place = p.y.total_cmp(&q.y).then_with(|| p.x.total_cmp(&q.x));
            by_place.then_with(|| a.starts.is_some().cmp(&b.starts.is_some()))
        });
        // Walls stand for the chains that the outermost gaps lack.
        let walls = [-WALL, WALL].map(|x| {
            let passed = corners.len() as u32;
            corners.extend([-WALL, WALL].map(|y| Corner { at: Point::new(x, y), vertex: 0 }));
            Chain { passed, last_vertex: u32::MAX }
        });
        gaps.clear();
        gaps.push(Gap { chains: walls, winding: 0, front: None });
        links.clear();
        let mut pass = Pass { corners, links, indices };
        tips.iter().try_for_each(|tip| match tip.starts {
            Some(chains) => pass.start(gaps, tip.corner, chains, rule),
            None => pass.end(gaps, tip.corner),
        })
    }

    pub fn bytes(&self) -> usize {
        (self.ring.capacity() + self.corners.capacity()) * size_of::<Corner>()
            + self.tips.capacity() * size_of::<Tip>()
            + self.gaps.capacity() * size_of::<Gap>()
            + self.links.capacity() * size_of::<Link>()
    }
}

/// What a sweep works on from tip to tip.
struct Pass<'a> {
    corners: &'a [Corner],
    links: &'a mut Vec<Link>,
    indices: &'a mut Vec<u32>,
}

impl Pass<'_> {
    /// The edge of a chain that the sweep has reached.
    #[inline(always)]
    fn edge(&self, chain: Chain) -> [Point; 2] {
        [0, 1].map(|nth| self.corners[chain.passed as usize + nth].at)
    }

    /// Passes the corners of a gap's chains that come before a point.
    fn advance(&mut self, gap: &mut Gap, until: Point) -> Result<(), Crossing> {
        loop {
            let [left, right] = gap.chains.map(|chain| self.corners[chain.passed as usize + 1]);
            if is_before(left.at, right.at) {
                if !is_before(left.at, until) {
                    return Ok(());
                }
                self.pass(gap, LEFT, left)?;
            } else {
                if !is_before(right.at, until) {
                    return Ok(());
                }
                self.pass(gap, RIGHT, right)?;
            }
        }
    }

    /// Passes the next corner on one side of a gap.
    #[inline(always)]
    fn pass(&mut self, gap: &mut Gap, side: usize, corner: Corner) -> Result<(), Crossing> {
        if is_beside(corner.at, 1 - side, self.edge(gap.chains[1 - side])) {
            return Err(Crossing);
        }
        gap.chains[side].passed += 1;
        if let Some(front) = &mut gap.front {
            self.extend(front, side, corner);
        }
        Ok(())
    }

    /// Adds a corner at one end of a front, with the triangles that it closes.
    #[inline(always)]
    fn extend(&mut self, front: &mut Front, side: usize, corner: Corner) {
        let (inward, mut near) = (1 - side, front.ends[side]);
        let mut is_in_sight = true;
        while near != front.ends[inward] {
            is_in_sight &= near != front.latest;
            let Link { corner: a, neighbours } = self.links[near as usize];
            let b = self.links[neighbours[inward] as usize].corner;
            // Measured from the middle corner, a turn keeps its sign however short its edges are.
            if !is_in_sight && is_beside(b.at, side, [a.at, corner.at]) {
                break;
            }
            self.indices.extend([corner.vertex, a.vertex, b.vertex]);
            near = neighbours[inward];
        }
        let new = self.link(Link { corner, neighbours: [near; 2] });
        self.links[near as usize].neighbours[side] = new;
        (front.ends[side], front.latest) = (new, new);
    }

    #[inline(always)]
    fn link(&mut self, link: Link) -> u32 {
        self.links.push(link);
        self.links.len() as u32 - 1
    }

    /// Splits the gap in which two chains start, and opens one between them.
    fn start(
        &mut self,
        gaps: &mut Vec<Gap>,
        tip: Corner,
        [on, back]: [Chain; 2],
        rule: Fill,
    ) -> Result<(), Crossing> {
        let ([_, on_to], [_, back_to]) = (self.edge(on), self.edge(back));
        let (chains, turn) = if is_beside(on_to, LEFT, [tip.at, back_to]) {
            ([on, back], 1)
        } else {
            ([back, on], -1)
        };
        let at = self.locate(gaps, tip.at, [on_to, back_to])?;
        let mut sides = [gaps[at]; 2];
        (sides[LEFT].chains[RIGHT], sides[RIGHT].chains[LEFT]) = (chains[LEFT], chains[RIGHT]);
        if let Some(Front { ends, latest }) = gaps[at].front {
            // Both halves keep the latest corner, which the tip is sure to see.
            let twin = self.link(self.links[latest as usize]);
            let right_end = if latest == ends[RIGHT] {
                twin
            } else {
                let next = self.links[twin as usize].neighbours[RIGHT];
                self.links[next as usize].neighbours[LEFT] = twin;
                ends[RIGHT]
            };
            let left = sides[LEFT].front.insert(Front { ends: [ends[LEFT], latest], latest });
            self.extend(left, RIGHT, tip);
            let right = sides[RIGHT].front.insert(Front { ends: [twin, right_end], latest: twin });
            self.extend(right, LEFT, tip);
        }
        let winding = gaps[at].winding + turn;
        let front = is_inside(winding, rule).then(|| {
            let only = self.link(Link { corner: tip, neighbours: [0; 2] });
            Front { ends: [only; 2], latest: only }
        });
        let len = gaps.len();
        gaps.extend(sides);
        gaps.copy_within(at + 1..len, at + 3);
        gaps[at..at + 3].copy_from_slice(&[
            sides[LEFT],
            Gap { chains, winding, front },
            sides[RIGHT],
        ]);
        Ok(())
    }

    /// The position of the gap that holds a tip, advanced to it. If the tip is on an edge, the ends of
    /// its own two edges tell the side.
    fn locate(
        &mut self,
        gaps: &mut [Gap],
        tip: Point,
        ends: [Point; 2],
    ) -> Result<usize, Crossing> {
        let (mut low, mut high) = (0, gaps.len());
        while low < high {
            let middle = (low + high) / 2;
            self.advance(&mut gaps[middle], tip)?;
            let is_past = |side: usize| {
                let edge = self.edge(gaps[middle].chains[side]);
                is_beside(tip, side, edge)
                    || (!is_beside(tip, 1 - side, edge)
                        && ends.iter().any(|&end| is_beside(end, side, edge)))
            };
            if is_past(LEFT) {
                high = middle;
            } else if is_past(RIGHT) {
                low = middle + 1;
            } else {
                return Ok(middle);
            }
        }
        Err(Crossing)
    }

    /// Closes the gap between two chains that end, and joins those beside it.
    fn end(&mut self, gaps: &mut Vec<Gap>, tip: Corner) -> Result<(), Crossing> {
        let ends_here = |gap: &Gap| gap.chains.iter().all(|chain| chain.last_vertex == tip.vertex);
        let at = gaps.iter().position(ends_here).ok_or(Crossing)?;
        let [left, closed, right] = gaps[at - 1..].first_chunk_mut().expect("no wall ends");
        for gap in [&mut *left, closed, right] {
            self.advance(gap, tip.at)?;
        }
        self.pass(left, RIGHT, tip)?;
        self.pass(right, LEFT, tip)?;
        if let Some(front) = &mut closed.front {
            front.latest = front.ends[RIGHT];
            self.extend(front, LEFT, tip);
        }
        if let (Some(left), Some(right)) = (&mut left.front, right.front) {
            // Both now end in the tip, which one link stands for.
            let next = self.links[right.latest as usize].neighbours[RIGHT];
            self.links[left.latest as usize].neighbours[RIGHT] = next;
            self.links[next as usize].neighbours[LEFT] = left.latest;
            left.ends[RIGHT] = right.ends[RIGHT];
        }
        left.chains[RIGHT] = right.chains[RIGHT];
        gaps.drain(at..at + 2);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use kurbo::{BezPath, Shape as _, Triangle};

    use super::*;

    /// Whether the rings could be filled. If so, just one triangle must lie on each point that they fill.
    fn check(sweep: &mut Sweep, rings: &[Vec<Point>], rule: Fill, rng: &mut Rng) -> bool {
        let (mut path, mut numbers, mut indices) = (BezPath::new(), 0.., Vec::new());
        sweep.clear();
        for ring in rings {
            sweep
                .add_ring(ring.iter().zip(&mut numbers).map(|(&at, vertex)| Corner { at, vertex }));
            path.move_to(ring[0]);
            ring.iter().for_each(|&corner| path.line_to(corner));
            path.close_path();
        }
        if sweep.fill(rule, &mut indices).is_err() {
            return false;
        }
        let (corners, bounds) = (rings.concat(), path.bounding_box());
        for _ in 0..60 {
            let point = bounds.origin()
                + Vec2::new(rng.f64() * bounds.width(), rng.f64() * bounds.height());
            let holds = |triangle: &&[u32; 3]| {
                let [a, b, c] = triangle.map(|index| corners[index as usize]);
                Triangle::new(a, b, c).to_path(1.0).winding(point) != 0
            };
            let count = indices.as_chunks().0.iter().filter(holds).count();
            assert_eq!(
                count,
                usize::from(is_inside(path.winding(point), rule)),
                "{rings:?} at {point}"
            );
        }
        true
    }

    fn any_rule(rng: &mut Rng) -> Fill {
        if rng.bool() { Fill::NonZero } else { Fill::EvenOdd }
    }

    #[test]
    fn nested_jagged_rings_are_always_filled_and_rightly() {
        let (mut sweep, mut rng) = (Sweep::default(), Rng::with_seed(1));
        for _ in 0..300 {
            let mut rings = Vec::new();
            for (column, depth) in
                (0..rng.u8(1..4)).flat_map(|column| (0..3).map(move |depth| (column, depth)))
            {
                let (center, count) = (Point::new(f64::from(column) * 130.0, 0.0), rng.u8(8..30));
                let step =
                    std::f64::consts::TAU / f64::from(count) * if rng.bool() { 1.0 } else { -1.0 };
                let corner = |nth| {
                    let radius = 4.0_f64.powi(depth) * (1.0 + 2.0 * rng.f64());
                    center + Vec2::from_angle(step * f64::from(nth)) * radius
                };
                rings.push((0..count).map(corner).collect());
            }
            assert!(check(&mut sweep, &rings, any_rule(&mut rng), &mut rng), "{rings:?}");
        }
    }

    #[test]
    fn corners_that_are_a_rounding_step_apart_turn_no_triangle_over() {
        let (mut sweep, mut rng, mut filled) = (Sweep::default(), Rng::with_seed(3), 0);
        let twins = [(7.0, 6.7), (6.999999999999998, 6.700000000000005)];
        let ring = [(27.3, -22.6), twins[0], twins[1], (-3.9, 32.4), (-52.6, 122.4)];
        assert!(check(&mut sweep, &[ring.map(Point::from).into()], Fill::NonZero, &mut rng));
        for _ in 0..5000 {
            let mut ring = Vec::new();
            for _ in 0..rng.usize(3..6) {
                let corner = Point::new(100.0 * rng.f64(), 100.0 * rng.f64());
                let nudge = Vec2::new(rng.i8(-3..4).into(), rng.i8(-3..4).into()) * 1e-14;
                ring.extend([corner, corner + nudge]);
            }
            filled += usize::from(check(&mut sweep, &[ring], any_rule(&mut rng), &mut rng));
        }
        assert!(filled > 500, "{filled}");
    }

    /// On a coarse grid, corners fall on corners and edges. Slanted, they do so but for rounding.
    #[test]
    fn rings_that_touch_or_cross_are_filled_rightly_or_not_at_all() {
        let (mut sweep, mut rng, mut filled) = (Sweep::default(), Rng::with_seed(2), 0);
        const CASES: usize = 30_000;
        for case in 0..CASES {
            let (side, slant) = (
                rng.u8(2..7),
                kurbo::Affine::rotate([0.0, 0.3, std::f64::consts::FRAC_PI_2][case % 3]),
            );
            let mut rings = vec![Vec::new(); rng.usize(1..4)];
            for ring in &mut rings {
                let count = rng.usize(3..8);
                ring.resize_with(count, || {
                    slant * Point::new(rng.u8(..=side).into(), rng.u8(..=side).into())
                });
            }
            filled += usize::from(check(&mut sweep, &rings, any_rule(&mut rng), &mut rng));
        }
        assert!(filled > CASES / 10, "{filled}");
    }
}
