use kurbo::{Cap, Point, Vec2};

use super::dash::Stretches;
use super::flatten::{Flattener, Sample};
use super::ribs::Ribber;
use super::runs::LONG;
use super::{Polygons, Rib};
use crate::geom::Contour;
use crate::style::{Dashes, Join, Pen, Units};
use crate::{Aabb, Geometry, Path};

/// One cut makes at most this many dashes, and fewer if they have caps. Past it the stroke is
/// solid, and as faint as they are.
const MOST_DASHES: f64 = 1e6;

/// Which part of a geometry is wanted, and how finely. All is in the geometry's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    /// Results are relative to this point, so that they keep their digits far from the origin.
    pub origin: Point,
    /// The part that is wanted, relative to `origin`.
    pub window: Aabb,
    /// How far an edge may stray from the true outline.
    pub tolerance: f64,
    /// The size of a pixel, below which dashes blur into a solid line; zero if there are no pixels.
    pub pixel: f64,
}

impl Cut {
    /// The part in `window`, in the geometry's own coordinates.
    pub fn new(window: Aabb, tolerance: f64) -> Self {
        Self { origin: Point::ZERO, window, tolerance, pixel: 0.0 }
    }
}

/// The area that a stroke paints.
#[derive(Debug)]
pub struct StrokeCut<'a> {
    /// To be filled under the non-zero rule.
    pub polygons: &'a Polygons,
    /// A factor for the paint's alpha: below 1 where dashes were too fine to make.
    pub coverage: f64,
}

/// Flattens the part of a geometry that lies in a window. It keeps its buffers between calls.
/// A geometry that a scene would refuse gives no polygons.
///
/// ```
/// use cull2d::outline::{Cut, Cutter};
/// use cull2d::{Aabb, Geometry, Path};
///
/// let saw = (0..100_000).map(|x| (f64::from(x), f64::from(x % 2)));
/// let coast = Geometry::from(Path::polygon(saw.chain([(1e5, 50.0), (0.0, 50.0)])));
/// let mut cutter = Cutter::default();
/// let part = cutter.fill(&coast, &Cut::new(Aabb::new(500.0, -5.0, 520.0, 5.0), 0.01));
/// assert!(part.points().len() < 30);
/// ```
#[derive(Debug, Default)]
pub struct Cutter {
    samples: Vec<Sample>,
    stretches: Stretches,
    ribs: Vec<Rib>,
    polygons: Polygons,
}

impl Cutter {
    /// Polygons whose fill, under either rule, is the geometry's within the window.
    pub fn fill(&mut self, geometry: &Geometry, cut: &Cut) -> &Polygons {
        let Self { samples, polygons, .. } = self;
        polygons.clear();
        let mut flattener = flattener(cut, geometry, samples);
        each_contour(&mut flattener, geometry, |samples, contour| {
            if !contour.is_straight {
                polygons.push(samples.iter().map(|sample| sample.at), cut.window);
            }
        });
        polygons
    }

    /// The area that `pen` paints within the window, centred on the outline and with its width in
    /// the geometry's units. Dashes keep their phase wherever the window lies.
    pub fn stroke(
        &mut self,
        geometry: &Geometry,
        pen: &Pen,
        dashes: Option<&Dashes>,
        cut: &Cut,
    ) -> StrokeCut<'_> {
        let mut polygons = std::mem::take(&mut self.polygons);
        polygons.clear();
        let half_width = pen.width() / 2.0;
        let coverage = self.strips(geometry, pen, dashes, cut, false, |ribs| {
            polygons.push_strip(ribs, half_width, cut.window)
        });
        self.polygons = polygons;
        StrokeCut { polygons: &self.polygons, coverage }
    }

    /// The memory that its buffers hold, which follows the largest cut so far.
    pub fn bytes(&self) -> usize {
        (self.samples.capacity() + self.stretches.capacity()) * size_of::<Sample>()
            + self.ribs.capacity() * size_of::<Rib>()
            + self.polygons.bytes()
    }

    /// Hands over the ribs of each painted stretch near the window, and returns the factor for
    /// alpha that [`StrokeCut::coverage`] describes.
    pub(crate) fn strips(
        &mut self,
        geometry: &Geometry,
        pen: &Pen,
        dashes: Option<&Dashes>,
        cut: &Cut,
        is_hairline: bool,
        mut take: impl FnMut(&[Rib]),
    ) -> f64 {
        let Self { samples, stretches, ribs, .. } = self;
        let (pen, half_width) = (&pen.on(geometry), pen.width() / 2.0);
        let window = cut.window.expand(half_width * pen.reach() + cut.pixel);
        let mut flattener = flattener(&Cut { window, ..*cut }, geometry, samples);
        // Where the pen's rim is far outside the window, only the part of it that is nearer counts.
        let span = geometry
            .bounds()
            .translate(-flattener.origin)
            .merge(cut.window)
            .size()
            .to_vec2()
            .hypot();
        let arc_step =
            (8.0 * flattener.tolerance / half_width.min(2.0 * span)).sqrt().clamp(2e-4, 0.8);
        // A stroke in pixels is widened tips and all, which would take those out of its box.
        let hidden_tip =
            if pen.units == Units::Local { 0.6 * cut.pixel / half_width } else { f64::INFINITY };
        let turn_limit = arc_step.cos();
        let ribber =
            Ribber { pen: *pen, half_width, arc_step, turn_limit, is_hairline, hidden_tip };

        flattener.turn_limit = Some(ribber.turn_limit);
        flattener.measure = dashes.is_some();
        // Chords have corners of their own, and a sharp join would make spikes of those.
        flattener.simplify = is_hairline || pen.join == Join::Round;

        let drawn_dashes = dashes.filter(|dashes| {
            let mut length = 0.0;
            each_contour(&mut flattener, geometry, |samples, _| {
                let edges = samples.windows(2).filter(|edge| !edge[1].after_gap);
                length += edges.map(|edge| edge[1].distance - edge[0].distance).sum::<f64>();
            });
            let count = length / dashes.period() * dashes.dash_count() as f64;
            // Round caps are many ribs each, and caps that pile up are slow to fill.
            let ribs = if pen.cap == Cap::Round { 1.0 / arc_step } else { 1.0 };
            let pile = (count * pen.caps_length() / length).max(1.0);
            dashes.period() >= cut.pixel && count * ribs * pile <= MOST_DASHES
        });
        each_contour(&mut flattener, geometry, |samples, contour| {
            stretches.split(samples, contour.closed, drawn_dashes, |stretch, closed| {
                if stretch.len() > 1 || pen.cap != Cap::Butt {
                    ribber.stretch(stretch, closed, ribs);
                    take(ribs);
                }
            });
        });
        dashes.filter(|_| drawn_dashes.is_none()).map_or(1.0, |dashes| dashes.coverage(pen))
    }
}

fn flattener<'a>(cut: &Cut, geometry: &Geometry, samples: &'a mut Vec<Sample>) -> Flattener<'a> {
    let origin: Vec2 = cut.origin.to_vec2();
    // A tolerance that is nothing beside the part in the window, or beside its place, is never met.
    let part = geometry.bounds().translate(-origin).intersection(cut.window);
    let place = if part.is_empty() { 0.0 } else { part.magnitude() };
    let extent = geometry.bounds().size().max_side().min(cut.window.size().max_side());
    let tolerance =
        cut.tolerance.max(extent * 1e-9).max(place * 2.0 * f64::EPSILON).max(f64::MIN_POSITIVE);
    Flattener {
        origin,
        window: cut.window,
        tolerance,
        turn_limit: None,
        measure: false,
        simplify: true,
        samples,
    }
}

fn each_contour(
    flattener: &mut Flattener<'_>,
    geometry: &Geometry,
    mut take: impl FnMut(&[Sample], &Contour),
) {
    if geometry.validate().is_err() {
        return;
    }
    let path = if let Geometry::Path(path) = geometry { Some(path) } else { None };
    let (origin, window) = (flattener.origin, flattener.window);
    let hulls = path
        .filter(|path| {
            path.segment_count() > LONG && !window.contains(path.bounds().translate(-origin))
        })
        .map(Path::contour_hulls);
    geometry.with_contours(|contours| {
        for (at, contour) in contours.list.iter().enumerate() {
            if hulls.is_none_or(|hulls| hulls[at].translate(-origin).intersects(window)) {
                let runs = path.filter(|_| contour.segments.len() > LONG).map(Path::runs);
                flattener.contour(contours.segments, contour, runs);
                take(flattener.samples, contour);
            }
        }
    });
}
