//! The area that a strip of ribs sweeps, as polygons that all wind one way.
//!
//! Inside a turn that is tighter than the pen, ribs cross and one side of the strip runs backward. That
//! fold would cancel what it overlaps, so it is taken out and turned round.

use kurbo::Point;

use super::{Polygons, Rib};
use crate::Aabb;

/// The ends of a rib, and those of the next.
#[derive(Clone, Copy)]
struct Step {
    from: [Point; 2],
    to: [Point; 2],
    half_width: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Course {
    Forward,
    /// The ribs cross, and this side runs backward.
    Folded(usize),
    Other,
}

impl Step {
    #[inline]
    fn new(ribs: &[Rib], half_width: f64) -> Self {
        Self { from: ribs[0].ends(half_width), to: ribs[1].ends(half_width), half_width }
    }

    #[inline]
    fn triangles(self) -> [[Point; 3]; 2] {
        let ([a, b], [c, d]) = (self.from, self.to);
        [[a, c, b], [b, c, d]]
    }

    #[inline]
    fn is_backward(self, [a, b, c]: [Point; 3]) -> bool {
        (b - a).cross(c - a) > 1e-9 * self.half_width * self.half_width
    }

    /// Where the ribs cross, if they do.
    fn crossing(self) -> Option<Point> {
        let ([a, b], [c, d]) = (self.from, self.to);
        let [on_from, on_to] = [d - c, b - a].map(|rib| (c - a).cross(rib) / (b - a).cross(d - c));
        let is_within = |share: f64| share > 0.0 && share < 1.0;
        (is_within(on_from) && is_within(on_to)).then(|| a.lerp(b, on_from))
    }

    #[inline]
    fn course(self) -> Course {
        match self.triangles().map(|triangle| self.is_backward(triangle)) {
            [false, false] => Course::Forward,
            [first, second] if first != second && self.crossing().is_some() => {
                Course::Folded(usize::from(second))
            }
            _ => Course::Other,
        }
    }
}

impl Polygons {
    /// Adds polygons whose non-zero fill is the area that the strip sweeps.
    pub(crate) fn push_strip(&mut self, mut ribs: &[Rib], half_width: f64, window: Aabb) {
        while ribs.len() > 1 {
            let mut courses = ribs.windows(2).map(|pair| Step::new(pair, half_width).course());
            let course = courses.next().expect("there is a step");
            let steps = 1 + courses.take_while(|&next| next == course).count();
            let run = &ribs[..=steps];
            match course {
                Course::Forward => {
                    let side = |side: usize| run.iter().map(move |rib| rib.ends(half_width)[side]);
                    self.push(side(0).chain(side(1).rev()), window);
                }
                Course::Folded(backward) if steps > 3 => {
                    // Triangles meet their neighbours corner to corner, where a fold would leave a crack.
                    self.push_triangles(&run[..2], half_width, window);
                    self.push_fold(run, backward, half_width, window);
                    self.push_triangles(&run[steps - 1..], half_width, window);
                }
                _ => self.push_triangles(run, half_width, window),
            }
            ribs = &ribs[steps..];
        }
    }

    fn push_triangles(&mut self, ribs: &[Rib], half_width: f64, window: Aabb) {
        for step in ribs.windows(2).map(|pair| Step::new(pair, half_width)) {
            for mut triangle in step.triangles() {
                if step.is_backward(triangle) {
                    triangle.reverse();
                }
                self.push(triangle, window);
            }
        }
    }

    /// Adds a fan for each side, out from where the ribs cross. As triangles, each would cross all the others.
    fn push_fold(&mut self, ribs: &[Rib], backward: usize, half_width: f64, window: Aabb) {
        for side in 0..2 {
            let crossings =
                ribs.windows(2).filter_map(|pair| Step::new(pair, half_width).crossing());
            let fan = ribs.iter().map(|rib| rib.ends(half_width)[side]).chain(crossings.rev());
            if backward == 0 { self.push(fan.rev(), window) } else { self.push(fan, window) }
        }
    }
}
