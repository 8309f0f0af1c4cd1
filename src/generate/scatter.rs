//! Scenes of loose shapes: spread out, or on a stack of pages.

use fastrand::Rng;
use kurbo::{Point, Vec2};

use super::{Builder, between, hsl};
use crate::geom::Star;
use crate::{Aabb, Geometry, Group, Shape, Stroke};

const SCREEN: Aabb = Aabb::new(0.0, 0.0, 1280.0, 720.0);
const SHAPES_A_SCREEN: f64 = 1000.0;
const PAGES: u32 = 10;

/// A stroked round rectangle, ellipse or star whose centre is in `area`.
fn loose_shape(random: &mut Rng, area: Aabb) -> Shape {
    let center = Point::new(
        between(random, area.min.x, area.max.x),
        between(random, area.min.y, area.max.y),
    );
    let half = Vec2::new(between(random, 3.0, 18.0), between(random, 3.0, 18.0));
    let geometry = match random.u8(..3) {
        0 => Geometry::round_rect(
            Aabb::around(center, half),
            half.x.min(half.y) * between(random, 0.2, 0.6),
        ),
        1 => Geometry::Ellipse(Aabb::around(center, half)),
        _ => Star {
            center,
            outer: half.x as f32,
            inner: half.x as f32 / 2.0,
            turn: random.f32() * 6.0,
            tips: 5,
        }
        .into(),
    };
    let (hue, saturation, lightness) =
        (between(random, 0.0, 360.0), between(random, 55.0, 90.0), between(random, 50.0, 72.0));
    Shape::new(geometry)
        .fill(hsl(hue, saturation, lightness))
        .stroke(Stroke::new(between(random, 1.0, 2.0), hsl(hue, saturation, lightness - 30.0)))
}

pub(super) fn scatter(builder: &mut Builder) {
    let screens = (f64::from(builder.count) / SHAPES_A_SCREEN).sqrt();
    let area = SCREEN.transform(kurbo::Affine::scale(screens));
    builder.leaves(builder.scene.root(), builder.count, |random| loose_shape(random, area));
}

pub(super) fn stack(builder: &mut Builder) {
    for page in 0..PAGES {
        let share = builder.room().div_ceil(PAGES - page);
        builder.group(builder.scene.root(), Group::new(), |builder, group| {
            builder.leaves(group, 1, |_| {
                Shape::new(SCREEN).fill(hsl(f64::from(page) * 36.0, 40.0, 94.0))
            });
            builder.leaves(group, share - 1, |random| loose_shape(random, SCREEN.expand(-24.0)));
        });
    }
}
