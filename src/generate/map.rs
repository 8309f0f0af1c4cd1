//! A map: a few huge polygons, long lines, and towns of small blocks.

use std::f64::consts::TAU;

use fastrand::Rng;
use kurbo::{Affine, Cap, Point, Vec2};
use peniko::Color;

use super::{Builder, between, hsl};
use crate::{Aabb, Geometry, Group, Join, Path, Shape, Stroke};

const BLOCKS_A_TOWN: u32 = 1500;
const BLOCK_SPACING: f64 = 16.0;
/// The side of the land for each leaf's worth of it.
const ROOM_A_LEAF: f64 = 42.0;
const MOST_COAST_POINTS: usize = 1 << 20;

/// Halves each edge, moving its middle aside, until there are at least `count` points.
fn roughen(random: &mut Rng, mut points: Vec<Point>, count: usize, roughness: f64) -> Vec<Point> {
    while points.len() < count {
        let halved = points.windows(2).flat_map(|edge| {
            [
                edge[0],
                edge[0].midpoint(edge[1])
                    + (edge[1] - edge[0]).turn_90() * between(random, -roughness, roughness),
            ]
        });
        points = halved.chain(points.last().copied()).collect();
    }
    points
}

fn blob(random: &mut Rng, center: Point, radius: f64, count: usize) -> Geometry {
    let mut ring: Vec<_> = (0..16)
        .map(|at| {
            center
                + Vec2::from_angle(TAU * f64::from(at) / 16.0) * radius * between(random, 0.85, 1.0)
        })
        .collect();
    ring.push(ring[0]);
    Geometry::polygon(roughen(random, ring, count, 0.2))
}

fn line(points: Vec<Point>, stroke: Stroke) -> Shape {
    Shape::new(Path::polyline(points)).stroke(stroke.join(Join::Round))
}

pub(super) fn map(builder: &mut Builder) {
    let (count, root) = (builder.count, builder.scene.root());
    let radius = f64::from(count.max(1000)).sqrt() * ROOM_A_LEAF * 0.75;
    let inland = |random: &mut Rng| {
        (Vec2::from_angle(between(random, 0.0, TAU)) * radius * 0.7 * random.f64().sqrt())
            .to_point()
    };
    let coast_points = (count as usize / 2).clamp(1024, MOST_COAST_POINTS);
    let mut towns: Vec<_> =
        (0..count.div_ceil(BLOCKS_A_TOWN)).map(|_| inland(&mut builder.random)).collect();
    towns[..1.min(count as usize)].fill(Point::ZERO);

    builder.group(root, Group::new(), |builder, group| {
        builder.leaves(group, 1, |_| {
            Shape::new(Aabb::around(Point::ZERO, Vec2::splat(radius * 1.1)))
                .fill(Color::from_rgb8(170, 211, 235))
        });
        builder.leaves(group, 1, |random| {
            Shape::new(blob(random, Point::ZERO, radius, coast_points))
                .fill(Color::from_rgb8(244, 241, 232))
        });
        for color in [Color::from_rgb8(205, 230, 190), Color::from_rgb8(170, 211, 235)] {
            builder.leaves(group, 3, |random| {
                let (center, size) = (inland(random), radius * between(random, 0.05, 0.16));
                Shape::new(blob(random, center, size, coast_points / 16)).fill(color)
            });
        }
    });
    builder.group(root, Group::new(), |builder, group| {
        builder.leaves(group, 4, |random| {
            let across = Vec2::from_angle(between(random, 0.0, TAU)) * radius * 0.8;
            let border = vec![across.to_point(), inland(random), (-across).to_point()];
            line(
                roughen(random, border, coast_points / 16, 0.15),
                Stroke::new(5.0, Color::from_rgb8(160, 120, 175)).dashes([26.0, 12.0], 0.0),
            )
        });
        builder.leaves(group, towns.len() as u32 * 2, |random| {
            let from = towns[random.usize(..towns.len())];
            let candidates = (0..towns.len().isqrt() + 1)
                .map(|_| towns[random.usize(..towns.len())])
                .filter(|to| *to != from);
            let to = candidates
                .min_by(|a, b| a.distance(from).total_cmp(&b.distance(from)))
                .unwrap_or(from + Vec2::new(radius / 2.0, 0.0));
            line(
                roughen(random, vec![from, to], 200, 0.07),
                Stroke::new(9.0, Color::from_rgb8(247, 190, 110)).cap(Cap::Round),
            )
        });
    });
    builder.group(root, Group::new(), |builder, group| {
        let turns: Vec<_> =
            towns.iter().map(|_| Affine::rotate(between(&mut builder.random, 0.0, TAU))).collect();
        let (mut town, mut cells) = (0, town_cells());
        builder.leaves(group, builder.room(), |random| {
            let cell = loop {
                match cells.next() {
                    // Towns thin out toward their edges.
                    Some(cell) if cell.hypot() / TOWN_RADIUS < random.f64() * 1.2 => break cell,
                    Some(_) => {}
                    None => (town, cells) = ((town + 1) % towns.len(), town_cells()),
                }
            };
            let block = Aabb::around(
                (cell * BLOCK_SPACING).to_point(),
                Vec2::new(between(random, 3.0, 6.5), between(random, 3.0, 6.5)),
            );
            let corners =
                block.corners().map(|corner| turns[town] * corner + towns[town].to_vec2());
            let (hue, lightness) = (between(random, 15.0, 40.0), between(random, 68.0, 80.0));
            Shape::new(Geometry::polygon(corners))
                .fill(hsl(hue, 22.0, lightness))
                .stroke(Stroke::new(0.6, hsl(hue, 18.0, lightness - 18.0)))
        });
    });
}

/// In blocks. With the thinning, a town of this size has about [`BLOCKS_A_TOWN`].
const TOWN_RADIUS: f64 = 32.0;

fn town_cells() -> impl Iterator<Item = Vec2> {
    let span = || -(TOWN_RADIUS as i32) - 6..=TOWN_RADIUS as i32 + 6;
    span().flat_map(move |row| span().map(move |column| Vec2::new(column.into(), row.into())))
}
