//! The cards of a dashboard: figures, charts and lists.

use std::f64::consts::{FRAC_PI_2, TAU};

use fastrand::Rng;
use kurbo::{Arc, BezPath, Cap, Point, Shape as _, Vec2};
use peniko::{Color, Gradient};

use super::{between, hsl};
use crate::geom::Star;
use crate::{Aabb, Geometry, Join, Path, Shadow, Shape, Stroke};

const PADDING: f64 = 20.0;

pub(super) struct Theme {
    pub page: Color,
    pub sidebar: Color,
    pub card: Color,
    pub text: Color,
    pub faint: Color,
    pub line: Color,
    pub accents: [Color; 4],
}

impl Theme {
    pub fn new(hue: f64, is_dark: bool) -> Self {
        let tone =
            |saturation, light, dark| hsl(hue, saturation, if is_dark { dark } else { light });
        Self {
            page: tone(30.0, 97.0, 12.0),
            sidebar: tone(38.0, 17.0, 8.0),
            card: tone(26.0, 100.0, 18.0),
            text: tone(25.0, 24.0, 90.0),
            faint: tone(14.0, 76.0, 42.0),
            line: tone(20.0, 91.0, 26.0),
            accents: [(0.0, 57.0), (45.0, 63.0), (165.0, 58.0), (-55.0, 56.0)]
                .map(|(turn, lightness)| hsl(hue + turn, 76.0, lightness)),
        }
    }
}

/// A pill, which stands for a line of text.
pub(super) fn bar(x: f64, y: f64, width: f64, height: f64, color: Color) -> Shape {
    Shape::new(Geometry::round_rect(Aabb::from_xywh(x, y, width, height), height / 2.0)).fill(color)
}

pub(super) fn disc(x: f64, y: f64, radius: f64, color: Color) -> Shape {
    Shape::new(Geometry::circle((x, y), radius)).fill(color)
}

pub(super) fn icon(random: &mut Rng, center: Point, radius: f64, color: Color) -> Shape {
    let star = |tips, inner: f64| {
        Star { center, outer: radius as f32, inner: (radius * inner) as f32, turn: 0.0, tips }
            .into()
    };
    let at = |x: f64, y: f64| center + Vec2::new(x, y) * radius;
    let geometry = match random.u8(..6) {
        0 => star(5, 0.5),
        1 => star(6, 0.866),
        2 => Geometry::circle(center, radius * 0.9),
        3 => Geometry::round_rect(Aabb::around(center, Vec2::splat(radius * 0.85)), radius * 0.3),
        4 => Path::polyline([at(-0.9, 0.1), at(-0.3, 0.7), at(0.9, -0.6)]).into(),
        _ => Geometry::polygon([
            at(0.0, -0.9),
            at(0.9, -0.1),
            at(0.7, 0.9),
            at(-0.7, 0.9),
            at(-0.9, -0.1),
        ]),
    };
    Shape::new(geometry).stroke(Stroke::new(radius / 4.0, color).join(Join::Round).cap(Cap::Round))
}

pub(super) fn card(random: &mut Rng, theme: &Theme, size: Vec2) -> Vec<Shape> {
    let shadow = Shadow::new((0.0, 4.0), 6.0, theme.sidebar.with_alpha(0.14));
    let mut shapes = vec![
        Shape::new(Geometry::round_rect(Aabb::new(0.0, 0.0, size.x, size.y), 14.0))
            .fill(theme.card)
            .shadow(shadow),
    ];
    let accent = theme.accents[random.usize(..4)];
    if size.y < 150.0 {
        shapes.extend([
            disc(46.0, 46.0, 24.0, accent.with_alpha(0.16)),
            icon(random, Point::new(46.0, 46.0), 11.0, accent),
            bar(86.0, 26.0, between(random, 50.0, 90.0), 9.0, theme.faint),
            bar(86.0, 46.0, between(random, 70.0, 130.0), 20.0, theme.text),
            bar(PADDING, 90.0, size.x - 2.0 * PADDING, 8.0, theme.line),
            bar(PADDING, 90.0, (size.x - 2.0 * PADDING) * between(random, 0.25, 0.9), 8.0, accent),
        ]);
        return shapes;
    }
    shapes.push(bar(PADDING, PADDING, between(random, 90.0, 150.0), 12.0, theme.text));
    shapes.extend((0..3).map(|dot| {
        disc(size.x - PADDING - 2.0 - f64::from(dot) * 8.0, PADDING + 6.0, 2.0, theme.faint)
    }));
    let plot = Aabb::new(PADDING, 58.0, size.x - PADDING, size.y - PADDING);
    match random.u8(..if size.x > 400.0 { 2 } else { 4 }) {
        0 => line_chart(random, theme, plot, accent, &mut shapes),
        1 => bar_chart(random, theme, plot, &mut shapes),
        2 => ring_chart(random, theme, plot, &mut shapes),
        _ => people(random, theme, plot, &mut shapes),
    }
    shapes
}

fn grid_lines(theme: &Theme, plot: Aabb) -> impl Iterator<Item = Shape> {
    (0..4).map(move |line| {
        let y = plot.max.y - plot.height() * f64::from(line) / 3.2;
        Shape::new(Geometry::Line((plot.min.x, y).into(), (plot.max.x, y).into()))
            .stroke(Stroke::new(1.0, theme.line))
    })
}

fn line_chart(random: &mut Rng, theme: &Theme, plot: Aabb, accent: Color, shapes: &mut Vec<Shape>) {
    let steps = (plot.width() / 55.0).round();
    let point = |step: u32| {
        let share = f64::from(step) / steps;
        Point::new(
            plot.min.x + plot.width() * share,
            plot.max.y - plot.height() * (between(random, 0.12, 0.55) + 0.38 * share),
        )
    };
    let points: Vec<_> = (0..=steps as u32).map(point).collect();
    let (mut curve, pull) = (BezPath::new(), Vec2::new(plot.width() / steps / 2.0, 0.0));
    curve.move_to(points[0]);
    points.windows(2).for_each(|pair| curve.curve_to(pair[0] + pull, pair[1] - pull, pair[1]));
    let mut under = curve.clone();
    under.line_to(plot.max);
    under.line_to((plot.min.x, plot.max.y));
    let fade = Gradient::new_linear(plot.min, (plot.min.x, plot.max.y))
        .with_stops([accent.with_alpha(0.45), accent.with_alpha(0.0)]);
    let pen = Stroke::new(3.0, accent).cap(Cap::Round).join(Join::Round);
    shapes.extend(grid_lines(theme, plot));
    shapes.extend([Shape::new(under).fill(fade), Shape::new(curve).stroke(pen.clone())]);
    shapes.extend(
        points[1..points.len() - 1]
            .iter()
            .map(|point| disc(point.x, point.y, 4.5, theme.card).stroke(pen.clone())),
    );
}

fn bar_chart(random: &mut Rng, theme: &Theme, plot: Aabb, shapes: &mut Vec<Shape>) {
    let pairs = (plot.width() / 56.0).round();
    shapes.extend(grid_lines(theme, plot));
    for at in 0..2 * pairs as u32 {
        let middle = plot.min.x + plot.width() * (f64::from(at / 2) + 0.5) / pairs;
        let (left, height) = (
            if at % 2 == 0 { middle - 17.0 } else { middle + 2.0 },
            plot.height() * between(random, 0.2, 0.95),
        );
        shapes.push(
            Shape::new(Geometry::round_rect(
                Aabb::from_xywh(left, plot.max.y - height, 15.0, height),
                5.0,
            ))
            .fill(theme.accents[at as usize % 2]),
        );
    }
}

fn ring_chart(random: &mut Rng, theme: &Theme, plot: Aabb, shapes: &mut Vec<Shape>) {
    let (center, shares) = (
        Point::new(plot.min.x + 84.0, plot.center().y),
        [(); 4].map(|()| between(random, 1.0, 3.0)),
    );
    let mut start = -FRAC_PI_2;
    for (row, (share, color)) in (0..).zip(shares.into_iter().zip(theme.accents)) {
        let (sweep, y) =
            (TAU * share / shares.iter().sum::<f64>(), center.y - 45.0 + f64::from(row) * 30.0);
        let arc = Arc::new(center, (68.0, 68.0), start + 0.19, sweep - 0.38, 0.0);
        shapes.extend([
            Shape::new(arc.to_path(0.01)).stroke(Stroke::new(20.0, color).cap(Cap::Round)),
            disc(plot.max.x - 66.0, y, 5.0, color),
            bar(plot.max.x - 54.0, y - 4.0, between(random, 30.0, 54.0), 8.0, theme.faint),
        ]);
        start += sweep;
    }
    shapes.push(bar(center.x - 26.0, center.y - 8.0, 52.0, 16.0, theme.text));
}

fn people(random: &mut Rng, theme: &Theme, plot: Aabb, shapes: &mut Vec<Shape>) {
    for (row, color) in (0..).zip(theme.accents) {
        let y = plot.min.y + 20.0 + f64::from(row) * 49.0;
        shapes.extend([
            disc(plot.min.x + 17.0, y, 17.0, color),
            icon(random, Point::new(plot.min.x + 17.0, y), 8.0, Color::WHITE),
            bar(plot.min.x + 46.0, y - 12.0, between(random, 70.0, 130.0), 10.0, theme.text),
            bar(plot.min.x + 46.0, y + 5.0, between(random, 50.0, 110.0), 7.0, theme.faint),
            bar(plot.max.x - 52.0, y - 10.0, 52.0, 20.0, color.with_alpha(0.2)),
        ]);
    }
}
