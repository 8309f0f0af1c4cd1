//! The reach of strokes and effects, on cases worked out from their definitions.

use cull2d::kurbo::{Affine, BezPath, Cap, Vec2};
use cull2d::peniko::{Color, Compose};
use cull2d::style::{Filter, FilterInput, FilterOp, FilterStep};
use cull2d::{
    Aabb, Align, At, Camera, Custom, Effect, Error, Geometry, Group, Instance, Join, Options, Path,
    Scene, Shadow, Shape, Stroke, View,
};

use crate::support::shapes::overhang;

const SQUARE: Aabb = Aabb::new(0.0, 0.0, 100.0, 100.0);

fn square() -> Shape {
    Shape::new(SQUARE).fill(Color::BLACK)
}

fn pen(width: f64) -> Stroke {
    Stroke::new(width, Color::BLACK)
}

fn shadow(x: f64, y: f64, sigma: f64) -> Shadow {
    Shadow::new((x, y), sigma, Color::BLACK)
}

fn ink(shape: Shape) -> Aabb {
    shape.ink(Affine::IDENTITY).bounds
}

#[track_caller]
fn assert_near(ours: Aabb, expected: [f64; 4]) {
    assert!(
        !ours.is_empty()
            && overhang(ours, expected.into()).max(overhang(expected.into(), ours)) < 0.05,
        "{ours:?}"
    );
}

#[test]
fn a_stroke_reaches_as_far_as_its_real_joins_and_caps() {
    assert_eq!(ink(square().stroke(pen(10.0).miter_limit(99.0))), SQUARE.expand(5.0));
    assert_eq!(ink(square().stroke(pen(10.0).align(Align::Inside))), SQUARE);
    assert_eq!(ink(square().stroke(pen(10.0).align(Align::Outside))), SQUARE.expand(10.0));
    let diagonal = Shape::new(Geometry::Line(SQUARE.min, SQUARE.max));
    assert_near(ink(diagonal.stroke(pen(10.0).cap(Cap::Square))), SQUARE.expand(7.07).into());
    // The sine of half this corner is 0.28, so its miter is 3.57 widths long.
    let tip = |stroke| {
        ink(Shape::new(Path::polyline([(-96.0, -28.0), (0.0, 0.0), (-96.0, 28.0)])).stroke(stroke))
            .max
            .x
    };
    let strokes = [
        pen(14.0),
        pen(14.0).miter_limit(3.5),
        pen(14.0).join(Join::MiterClip).miter_limit(2.0),
        pen(14.0).join(Join::Round),
    ];
    assert_eq!(strokes.map(|stroke| (tip(stroke) * 100.0).round()), [2500.0, 196.0, 1400.0, 700.0]);
}

#[test]
fn a_cusp_in_the_middle_of_a_curve_is_round() {
    let there_and_back = BezPath::from_svg("M0 0 C40 0 40 0 0 0").unwrap();
    assert_near(ink(Shape::new(there_and_back).stroke(pen(10.0))), [0.0, -5.0, 35.0, 5.0]);
}

#[test]
fn a_stroke_in_pixels_reaches_as_far_at_any_zoom() {
    let shape = square().stroke(pen(10.0).join(Join::Round).in_pixels());
    for zoom in [1e-3, 1.0, 1e3].map(Affine::scale) {
        assert_eq!(shape.ink(Affine::IDENTITY).on_screen(zoom), SQUARE.transform(zoom).expand(6.0));
        assert_eq!(shape.screen_bounds(zoom), SQUARE.transform(zoom).expand(5.0));
    }
}

#[test]
fn what_paints_nothing_has_no_ink() {
    let diagonal = Shape::new(Geometry::Line(SQUARE.min, SQUARE.max)).fill(Color::BLACK);
    let blank = [
        Shape::new(SQUARE),
        square().fill(Color::TRANSPARENT).stroke(pen(0.0)),
        square().transform(Affine::scale(0.0)),
        diagonal,
    ];
    assert!(blank.into_iter().all(|shape| ink(shape.shadow(shadow(5.0, 5.0, 5.0))).is_empty()));
}

#[test]
fn shadows_in_a_row_are_cast_by_the_shape_and_other_effects_add_up() {
    assert_near(
        ink(square().shadow(shadow(50.0, 0.0, 2.0)).shadow(shadow(60.0, 0.0, 0.0).spread(1.0))),
        [0.0, -6.0, 161.0, 106.0],
    );
    assert_near(
        ink(square().shadow(shadow(50.0, 0.0, 0.0)).blur(1.0).shadow(shadow(60.0, 0.0, 0.0))),
        [-3.0, -3.0, 213.0, 103.0],
    );
    assert_eq!(ink(square().shadow(shadow(500.0, 0.0, 9.0).spread(-51.0))), SQUARE);
    assert_eq!(ink(square().shadow(Shadow::new((500.0, 0.0), 9.0, Color::TRANSPARENT))), SQUARE);
    assert_eq!(
        ink(square().effect(Effect::InnerShadow(shadow(30.0, 30.0, 9.0).spread(-9.0)))),
        SQUARE
    );
}

#[test]
fn a_blur_by_axis_turns_with_its_shape() {
    let streak = square().effect(Effect::Blur(Vec2::new(10.0, 0.0)));
    assert_near(ink(streak.clone()), [-30.0, 0.0, 130.0, 100.0]);
    assert_near(
        ink(streak.transform(Affine::new([0.0, 2.0, 2.0, 0.0, 0.0, 0.0]))),
        [0.0, -60.0, 200.0, 260.0],
    );
}

#[test]
fn a_filter_has_the_reach_of_its_steps_cut_to_its_region() {
    let region = SQUARE.expand(40.0);
    let filtered = |ops: Vec<FilterOp>| {
        let steps = ops.into_iter().map(|op| FilterStep { op, region, linear: false }).collect();
        ink(square().effect(Effect::Filter(Filter { steps })))
    };
    let (source, first) = (FilterInput::Source, FilterInput::Step(0));
    assert_eq!(filtered(vec![FilterOp::Flood(Color::BLACK)]), region);
    assert_eq!(
        filtered(vec![
            FilterOp::Flood(Color::BLACK),
            FilterOp::Composite(first, source, Compose::SrcIn)
        ]),
        SQUARE
    );
    assert_near(
        filtered(vec![
            FilterOp::Offset(source, Vec2::new(35.0, 0.0)),
            FilterOp::Blur(first, Vec2::splat(3.0)),
        ]),
        [26.0, -9.0, 140.0, 109.0],
    );
}

#[test]
fn effects_and_clips_of_groups_nest_in_any_order() -> Result<(), Error> {
    let nested = |outer: Group, inner: Group| -> Result<Aabb, Error> {
        let mut scene = Scene::new();
        let outer = scene.insert(At::top(scene.root()), (), outer)?;
        let inner = scene.insert(At::top(outer), (), inner)?;
        scene.insert(At::top(inner), (), Custom::new(SQUARE))?;
        Ok(scene.bounds())
    };
    let corner = Aabb::new(0.0, 0.0, 10.0, 10.0);
    let (clip, blur) = (Group::new().clip(corner), Group::new().blur(2.0));
    assert_eq!(nested(clip.clone(), blur.clone())?, corner);
    assert_eq!(nested(blur.clone(), clip)?, corner.expand(6.0));
    assert_eq!(
        nested(blur.clone(), blur.transform(Affine::scale(2.0)))?,
        Aabb::new(-18.0, -18.0, 218.0, 218.0)
    );
    assert!(
        nested(Group::new().clip(corner), Group::new().transform(Affine::translate((20.0, 0.0))))?
            .is_empty()
    );
    Ok(())
}

#[test]
fn the_margins_of_a_leaf_count_in_its_bounds_on_the_screen() -> Result<(), Error> {
    let (mut scene, mut view) = (Scene::new(), View::new());
    let options = Options::DEFAULT.with_margin(2.0).with_pixel_margin(5.0);
    scene.insert(At::top(scene.root()), (), (Custom::new(SQUARE), options))?;
    let list = scene.cull(&Camera::new([9, 9]), &mut view);
    assert!(list.leaves().map(|leaf| leaf.bounds()).eq([SQUARE.expand(8.0)]));
    Ok(())
}

#[test]
fn a_selection_is_bounded_by_its_strokes_and_not_its_shadows() -> Result<(), Error> {
    let mut scene = Scene::new();
    let tile = scene.insert(At::aside(), (), Group::new())?;
    scene.insert(At::top(tile), (), square().stroke(pen(10.0)).shadow(shadow(50.0, 0.0, 0.0)))?;
    scene.insert(At::top(tile), (), Shape::new(SQUARE.expand(900.0)))?;
    scene.insert(At::top(tile), (), Custom::new(Aabb::new(900.0, 900.0, 0.0, 0.0)))?;
    let grid =
        scene.insert(At::top(scene.root()), (), Instance::of(tile).grid(3, 2, (200.0, 200.0)))?;
    assert_near(scene.stroke_bounds(grid)?, [-5.0, -5.0, 505.0, 305.0]);
    assert_near(scene.ink_bounds(grid)?, [-5.0, -5.0, 555.0, 305.0]);
    scene.set_transform(grid, Affine::rotate(0.5))?;
    let least = cull2d::geom::least_area_box(scene.outline_points([grid], 0.01)?);
    assert!((least.area() - 510.0 * 310.0).abs() < 1e-3, "{least:?}");
    assert!((scene.oriented_bounds(grid)?.area() - 560.0 * 310.0).abs() < 1e-3);
    Ok(())
}
