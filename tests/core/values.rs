//! Extreme numbers give an error or an answer, and never a panic or a hang.

use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::outline::{Cut, Cutter};
use cull2d::peniko::Color;
use cull2d::scene::Item;
use cull2d::{
    Aabb, At, Camera, CullMode, Custom, Effect, Error, Geometry, Group, Instance, Obb, Options,
    Path, Pick, Picker, Scene, Shadow, Shape, Stroke, View,
};

use crate::support::dice::{Dice, for_seeds};
use crate::support::shapes;
use crate::support::sight::assert_well_formed;

const REFUSED: [f64; 4] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300];
const EXTREME: [f64; 10] = [0.0, -0.0, 5e-324, 1e-300, 1e-30, 1e-12, 1e9, 1e18, 9e29, -9e29];

/// Mostly an ordinary size.
fn number(dice: &mut Dice<'_>) -> f64 {
    match dice.below(40) {
        0 => dice.one_of(&REFUSED),
        1 => -1.0,
        2..10 => dice.one_of(&EXTREME),
        _ => dice.magnitude(0.5, 60.0),
    }
}

fn point(dice: &mut Dice<'_>) -> Point {
    Point::new(number(dice), number(dice))
}

fn transform(dice: &mut Dice<'_>) -> Affine {
    match dice.below(5) {
        0 => Affine::new([(); 6].map(|()| number(dice))),
        1 => Affine::scale_non_uniform(number(dice), number(dice)),
        2 => Affine::scale(number(dice)),
        _ => dice.transform(9.0, 2.0),
    }
}

fn shadow(dice: &mut Dice<'_>) -> Shadow {
    Shadow::new(point(dice).to_vec2(), number(dice), Color::BLACK).spread(number(dice))
}

fn shape(dice: &mut Dice<'_>) -> Shape {
    let (reach, width) = (number(dice), number(dice));
    let mut stroke = shapes::stroke(dice, width, 9.0).miter_limit(number(dice));
    if dice.chance(0.3) {
        stroke = stroke.dashes([number(dice), number(dice)], number(dice));
    }
    let shape = Shape::new(shapes::geometry_of(dice, reach, point))
        .fill(Color::WHITE)
        .stroke(stroke)
        .transform(transform(dice));
    if dice.chance(0.2) { shape.shadow(shadow(dice)) } else { shape }
}

fn camera(dice: &mut Dice<'_>) -> Camera {
    let size = dice.one_of(&[[64, 48], [64, 48], [64, 48], [0, 9], [1, 1], [u32::MAX; 2]]);
    Camera {
        center: point(dice),
        zoom: number(dice),
        rotation: dice.one_of(&[0.0, 0.0, 1.0, 9e29, f64::NAN]),
        size,
    }
}

fn pick(dice: &mut Dice<'_>) -> Pick {
    let pick = match dice.below(3) {
        0 => Pick::point(point(dice)).tolerance(number(dice)),
        1 => Pick::marquee(Obb::new(Aabb::from_corners(point(dice), point(dice)), transform(dice))),
        _ => Pick::lasso((0..dice.below(6)).map(|_| point(dice))),
    };
    pick.contain(dice.chance(0.5)).top_level(dice.chance(0.3)).seen_by(&camera(dice))
}

#[test]
fn a_scene_of_extreme_numbers_answers_every_question() {
    for_seeds(400, |dice| {
        let (mut scene, mut picker) = (Scene::new(), Picker::new());
        let mut groups = vec![scene.root()];
        let filler = (0..dice.one_of(&[0, 40]))
            .map(|_| ((), Custom::new(Aabb::new(0.0, 0.0, 1.0, 1.0)).stand_in(Color::BLACK)));
        scene.extend(At::top(scene.root()), filler).unwrap();
        for _ in 0..8 {
            let (kind, group) = (dice.below(8), Group::new().transform(transform(dice)));
            let item: Item = match kind {
                0 => group.clip(shapes::geometry_of(dice, 9.0, point)).into(),
                1 => group.effect(Effect::Blur(point(dice).to_vec2())).shadow(shadow(dice)).into(),
                2 => group.backdrop(number(dice)).opacity(number(dice) as f32).into(),
                3 => Instance::of(dice.one_of(&groups))
                    .transform(transform(dice))
                    .grid(2, 2, point(dice).to_vec2())
                    .into(),
                4 => Custom::new(Aabb::from_corners(point(dice), point(dice)))
                    .opaque(Aabb::from_corners(point(dice), point(dice)))
                    .transform(transform(dice))
                    .into(),
                _ => shape(dice).into(),
            };
            let options = if dice.chance(0.2) {
                Options::DEFAULT.with_margin(number(dice)).with_pixel_margin(number(dice))
            } else {
                Options::DEFAULT
            };
            let revision = scene.revision();
            match scene.insert(At::top(dice.one_of(&groups)), (), (item, options)) {
                Ok(node) => groups.extend((kind < 3).then_some(node)),
                Err(_) => assert_eq!(scene.revision(), revision),
            }
        }
        for mode in [CullMode::None, CullMode::Viewport, CullMode::Exact, CullMode::Detail] {
            let (camera, mut view, node) =
                (camera(dice), View::with_mode(mode), dice.one_of(&groups));
            let list = scene.cull(&camera, &mut view);
            assert_well_formed(list);
            assert!(camera.is_valid() || list.steps().next().is_none());
            scene.explain(node, &camera, &mut view).unwrap();
            scene.damage(&camera, &mut view);
            scene.mark_repainted(node).unwrap();
            assert!(
                scene
                    .damage(&camera, &mut view)
                    .iter()
                    .all(|&area| camera.viewport().contains(area))
            );
            assert!(scene.pick(&pick(dice), &mut picker).len() as u64 <= scene.leaf_count());
        }
        assert!(!scene.bounds().is_nan() && !scene.stroke_bounds(scene.root()).unwrap().is_nan());
    });
}

#[test]
fn shapes_that_no_scene_would_take_still_have_answers() {
    let (mut cutter, mut picker) = (Cutter::default(), Picker::new());
    for_seeds(600, |dice| {
        let shape = shape(dice);
        let ink = shape.ink(transform(dice));
        assert!(!ink.on_screen(Affine::IDENTITY).is_nan());
        let _ = (shape.screen_bounds(transform(dice)), picker.test(&pick(dice), &shape));
        let cut = Cut {
            origin: point(dice),
            pixel: number(dice),
            ..Cut::new(Aabb::from_corners(point(dice), point(dice)), number(dice))
        };
        assert!(cutter.fill(shape.geometry(), &cut).points().len() < 1 << 22);
        if let Some(pen) = shape.pen() {
            assert!(
                cutter.stroke(shape.geometry(), &pen, shape.dashes(), &cut).polygons.points().len()
                    < 1 << 26
            );
        }
    });
}

#[cfg(feature = "mesh")]
#[test]
fn an_extreme_shape_gives_a_sound_mesh_or_an_error() {
    use cull2d::mesh::{Mesh, MeshSpace, StrokeStyle, Tessellator};

    let mut tessellator = Tessellator::default();
    for_seeds(600, |dice| {
        let (shape, mut mesh, color) = (shape(dice), Mesh::new(), Color::BLACK.to_rgba8());
        if Scene::new().insert(At::aside(), (), shape.clone()).is_err() {
            return;
        }
        let scale = cull2d::outline::ChunkGrid::step_scale(shape.placement().spectral_norm());
        let space = MeshSpace {
            origin: shape.geometry().bounds().min,
            scale,
            window: Aabb::around(Point::ZERO, Vec2::splat(512.0 / scale)),
        };
        let result = match shape.pen().filter(|_| dice.chance(0.8)) {
            Some(pen) => {
                let mut style = StrokeStyle {
                    pen,
                    dashes: shape.dashes(),
                    color,
                    may_overlap: dice.chance(0.5),
                    exact: None,
                };
                style.exact =
                    Some(shape.placement()).filter(|&exact| style.needs_exact_transform(exact));
                tessellator.stroke(shape.geometry(), &style, &space, &mut mesh)
            }
            None => tessellator.fill(shape.geometry(), shape.rule(), color, &space, &mut mesh),
        };
        assert!(result.is_ok() || mesh.vertices.is_empty());
        assert!(
            mesh.indices.iter().all(|&index| mesh.vertices[index as usize]
                .position
                .iter()
                .all(|at| at.is_finite())),
            "{shape:?}"
        );
    });
}

#[test]
fn each_bad_number_is_refused_where_it_enters() {
    let unit = Aabb::new(0.0, 0.0, 1.0, 1.0);
    let refusal = |item: Item| Scene::new().insert(At::aside(), (), item).err();
    let sizes = |bad: f64| -> [Item; 9] {
        [
            Shape::new(unit).stroke(Stroke::new(bad, Color::BLACK)).into(),
            Shape::new(unit).stroke(Stroke::new(1.0, Color::BLACK).dashes([1.0, bad], 0.0)).into(),
            Shape::new(unit).blur(bad).into(),
            Shape::new(Geometry::round_rect(unit, bad)).into(),
            Shape::new(Geometry::circle((0.0, 0.0), 1.0))
                .stroke(Stroke::new(1.0, Color::BLACK).miter_limit(bad))
                .into(),
            Group::new().shadow(Shadow::new((0.0, 0.0), bad, Color::BLACK)).into(),
            Group::new().opacity(bad as f32).into(),
            Group::new().backdrop(bad).into(),
            (Custom::new(unit), Options::DEFAULT.with_pixel_margin(bad)).into(),
        ]
    };
    assert!(sizes(-1.0).into_iter().all(|item| matches!(refusal(item), Some(Error::Negative(_)))));
    for bad in REFUSED {
        let places: [Item; 6] = [
            Shape::new(Aabb::from_xywh(0.0, bad, 1.0, 1.0)).into(),
            Shape::new(Path::polyline([(0.0, 0.0), (bad, 1.0)])).into(),
            Shape::new(unit).fill(Color::new([bad as f32, 0.0, 0.0, 1.0])).into(),
            Custom::new(unit).transform(Affine::translate((bad, 0.0))).into(),
            Custom::new(unit).opaque(Aabb::new(0.0, 0.0, bad, 1.0)).into(),
            Group::new().clip(Geometry::circle((bad, 0.0), 1.0)).into(),
        ];
        for item in sizes(bad).into_iter().chain(places) {
            assert!(matches!(refusal(item.clone()), Some(Error::NotFinite(_))), "{item:?}");
        }
    }
}

#[test]
fn every_level_of_an_image_is_premultiplied_to_the_nearest() {
    use cull2d::peniko::{ImageAlphaType, ImageData, ImageFormat, ImageQuality};
    let pixel = |[level, alpha]: [u8; 2]| [level, !level, level ^ 0x55, alpha];
    let pixels: Vec<_> = (0..=u16::MAX).map(u16::to_le_bytes).map(pixel).collect();
    for (format, order) in [(ImageFormat::Rgba8, [0, 1, 2]), (ImageFormat::Bgra8, [2, 1, 0])] {
        for alpha_type in [ImageAlphaType::Alpha, ImageAlphaType::AlphaPremultiplied] {
            let data = pixels.concat().into();
            let data = ImageData { data, format, alpha_type, width: 256, height: 256 };
            let cull2d::Paint::Image(image) =
                cull2d::Paint::image(data, ImageQuality::Low, Affine::IDENTITY)
            else {
                unreachable!()
            };
            let expected = pixels.iter().map(|pixel| {
                let share = if alpha_type == ImageAlphaType::Alpha {
                    f64::from(pixel[3]) / 255.0
                } else {
                    1.0
                };
                let [r, g, b] = order.map(|at| (f64::from(pixel[at]) * share).round() as u8);
                [r, g, b, pixel[3]]
            });
            assert!(image.premultiplied_pixels().eq(expected), "{format:?} {alpha_type:?}");
        }
    }
}
