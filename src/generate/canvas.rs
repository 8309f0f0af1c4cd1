//! A design file: sections of dashboards, joined by the arrows of a prototype.

use kurbo::{Affine, BezPath, Cap, Point, Vec2};
use peniko::Color;

use super::cards::{self, Theme, bar, disc};
use super::{Builder, between, hsl};
use crate::{Aabb, Geometry, Group, Join, NodeId, Path, Shadow, Shape, Stroke};

const ARTBOARD: Aabb = Aabb::new(0.0, 0.0, 1200.0, 760.0);
const ARTBOARD_STEP: Vec2 = Vec2::new(1380.0, 920.0);
const SECTION_COLUMNS: u32 = 3;
const SECTION_ROWS: u32 = 3;
const SECTION_STEP: Vec2 = Vec2::new(4460.0, 3100.0);
/// About how many leaves a section has.
const SECTION_LEAVES: f64 = 1900.0;
const SIDEBAR: f64 = 208.0;
const GUTTER: f64 = 24.0;
const CARD_COLUMNS: u32 = 3;

pub(super) fn canvas(builder: &mut Builder) {
    let columns = (f64::from(builder.count) / SECTION_LEAVES * 1.2).sqrt().ceil().max(1.0) as u32;
    let mut at = 0;
    while builder.room() > 0 {
        let place = Affine::translate((
            f64::from(at % columns) * SECTION_STEP.x,
            f64::from(at / columns) * SECTION_STEP.y,
        ));
        let hue = (228.0 + f64::from(at) * 137.5) % 360.0;
        builder.group(builder.scene.root(), Group::new().transform(place), |builder, group| {
            section(builder, group, hue)
        });
        at += 1;
    }
}

fn section(builder: &mut Builder, group: NodeId, hue: f64) {
    let corner = |at: u32| {
        Point::new(
            f64::from(at % SECTION_COLUMNS) * ARTBOARD_STEP.x,
            f64::from(at / SECTION_COLUMNS) * ARTBOARD_STEP.y,
        )
    };
    let count = SECTION_COLUMNS * SECTION_ROWS;
    let ground = ARTBOARD.merge(ARTBOARD.translate(corner(count - 1).to_vec2())).expand(130.0);
    let frame = Shape::new(Geometry::round_rect(ground, 56.0))
        .fill(hsl(hue, 42.0, 91.0))
        .stroke(Stroke::new(4.0, hsl(hue, 40.0, 80.0)));
    builder.all(
        group,
        vec![
            frame,
            bar(ground.min.x + 130.0, ground.min.y + 40.0, 420.0, 34.0, hsl(hue, 45.0, 62.0)),
        ],
    );

    for at in 0..count {
        let theme = Theme::new(
            hue + between(&mut builder.random, -35.0, 35.0),
            builder.random.u8(..4) == 0,
        );
        let outline = Geometry::round_rect(ARTBOARD, 20.0);
        builder.group(
            group,
            Group::new().transform(Affine::translate(corner(at).to_vec2())),
            |builder, board| {
                let shadow = Shadow::new((0.0, 16.0), 18.0, hsl(hue, 45.0, 22.0).with_alpha(0.25));
                builder
                    .all(board, vec![Shape::new(outline.clone()).fill(theme.page).shadow(shadow)]);
                builder.group(board, Group::new().clip(outline), |builder, content| {
                    dashboard(builder, content, &theme)
                });
            },
        );
    }

    let mut arrows = Vec::new();
    for at in (0..count).filter(|at| at % SECTION_COLUMNS < SECTION_COLUMNS - 1) {
        let from =
            corner(at) + Vec2::new(ARTBOARD.max.x, between(&mut builder.random, 140.0, 620.0));
        let to = corner(at + 1) + Vec2::new(-14.0, between(&mut builder.random, 140.0, 620.0));
        let (mut curve, pull, ink) = (BezPath::new(), Vec2::new(120.0, 0.0), hsl(hue, 70.0, 52.0));
        curve.move_to(from);
        curve.curve_to(from + pull, to - pull, to);
        let pen = Stroke::new(5.0, ink).cap(Cap::Round).join(Join::Round);
        arrows.push(Shape::new(curve).stroke(if at % 2 == 0 {
            pen.clone()
        } else {
            pen.clone().dashes([10.0, 14.0], 0.0)
        }));
        arrows.push(
            Shape::new(Path::polyline([
                to + Vec2::new(-16.0, -14.0),
                to,
                to + Vec2::new(-16.0, 14.0),
            ]))
            .stroke(pen.clone()),
        );
        arrows.push(disc(from.x, from.y, 11.0, Color::WHITE).stroke(pen));
    }
    builder.all(group, arrows);
}

fn dashboard(builder: &mut Builder, group: NodeId, theme: &Theme) {
    let random = &mut builder.random;
    let mut chrome = vec![
        Shape::new(Aabb::new(0.0, 0.0, SIDEBAR, ARTBOARD.max.y)).fill(theme.sidebar),
        Shape::new(Geometry::round_rect(Aabb::from_xywh(24.0, 26.0, 34.0, 34.0), 10.0))
            .fill(theme.accents[0]),
        cards::icon(random, Point::new(41.0, 43.0), 10.0, Color::WHITE),
        bar(70.0, 37.0, 92.0, 12.0, Color::WHITE),
        bar(SIDEBAR + GUTTER, 30.0, between(random, 150.0, 260.0), 18.0, theme.text),
        bar(SIDEBAR + GUTTER, 58.0, between(random, 220.0, 340.0), 9.0, theme.faint),
        bar(880.0, 30.0, 230.0, 36.0, theme.card).stroke(Stroke::new(1.0, theme.line)),
        disc(902.0, 48.0, 6.0, theme.card).stroke(Stroke::new(2.0, theme.faint)),
        disc(1156.0, 48.0, 20.0, theme.accents[1]),
    ];
    let chosen = random.u8(..6);
    for item in 0..6 {
        let y = 112.0 + f64::from(item) * 50.0;
        chrome.extend((item == chosen).then(|| {
            Shape::new(Geometry::round_rect(
                Aabb::from_xywh(14.0, y - 20.0, SIDEBAR - 28.0, 40.0),
                10.0,
            ))
            .fill(theme.accents[0])
        }));
        let ink = Color::WHITE.with_alpha(if item == chosen { 1.0 } else { 0.45 });
        chrome.extend([
            cards::icon(random, Point::new(38.0, y), 8.0, ink),
            bar(60.0, y - 4.5, between(random, 60.0, 110.0), 9.0, ink),
        ]);
    }
    builder.all(group, chrome);

    // The last row runs off the artboard, as a page that scrolls does.
    let width = (ARTBOARD.max.x - SIDEBAR - GUTTER) / f64::from(CARD_COLUMNS);
    for (row, (top, height)) in
        [(96.0, 118.0), (238.0, 268.0), (530.0, 268.0)].into_iter().enumerate()
    {
        let mut column = 0;
        while column < CARD_COLUMNS {
            let span =
                if row > 0 && column + 1 < CARD_COLUMNS && builder.random.bool() { 2 } else { 1 };
            let (place, size) = (
                Affine::translate((SIDEBAR + GUTTER + f64::from(column) * width, top)),
                Vec2::new(f64::from(span) * width - GUTTER, height),
            );
            let shapes = cards::card(&mut builder.random, theme, size);
            builder.group(group, Group::new().transform(place), |builder, card| {
                builder.all(card, shapes)
            });
            column += span;
        }
    }
}
