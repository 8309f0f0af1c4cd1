//! Ink bounds against real meshes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cull2d::kurbo::{Affine, Cap, PathEl};
use cull2d::mesh::Mesh;
use cull2d::style::Units;
use cull2d::{Aabb, Align, Join, Shape};
use lyon::tessellation::{self as tess, LineCap, LineJoin};

use crate::support::dice::for_seeds;
use crate::support::meshes::{self, extent, mesh, tolerance};
use crate::support::shapes::{self, overhang};

fn is_plain(shape: &Shape) -> bool {
    shape.dashes().is_none()
        && shape.pen().is_none_or(|pen| pen.align == Align::Center && pen.units == Units::Local)
}

#[test]
fn no_vertex_of_a_mesh_leaves_the_ink_box() {
    let (mut cases, mut past, mut worst) = (0, 0, 0.0_f64);
    for_seeds(3000, |dice| {
        let overhang = meshes::assert_within_ink(&meshes::shape(dice));
        (cases, past, worst) = (cases + 1, past + u32::from(overhang > 0.01), worst.max(overhang));
    });
    println!(
        "{past} of {cases} meshes pass the bare box by over 0.01 pixels; the most is {worst:.3}"
    );
}

#[test]
fn the_box_of_a_solid_shape_is_within_a_hundredth_of_its_mesh() {
    let (mut cases, mut loose) = (0_u32, 0);
    for_seeds(3000, |dice| {
        let shape = meshes::shape(dice);
        let drawn = extent(&shape, &mesh(&shape, true), true);
        if shape.dashes().is_none()
            && shape.pen().is_none_or(|pen| pen.align != Align::Inside)
            && !drawn.is_empty()
        {
            let allowed = drawn.expand_by(drawn.size().to_vec2() * 0.01).expand(tolerance(&shape));
            cases += 1;
            loose += u32::from(!allowed.contains(shape.screen_bounds(Affine::IDENTITY)));
        }
    });
    println!("{loose} of {cases} boxes are loose");
    assert!(loose * 100 <= cases);
}

#[test]
fn a_contour_on_one_line_adds_nothing_to_the_box_of_a_fill() {
    let path = cull2d::kurbo::BezPath::from_svg("M0 0L9 0L0 9Z M20 20L50 80 M30 0L40 10L35 5Z");
    let shape = Shape::new(path.unwrap()).fill(cull2d::peniko::Color::BLACK);
    assert_eq!(shape.ink(Affine::IDENTITY).bounds, Aabb::new(0.0, 0.0, 9.0, 9.0));
    assert_eq!(extent(&shape, &mesh(&shape, true), true), Aabb::new(0.0, 0.0, 9.0, 9.0));
}

#[test]
fn a_square_dot_in_pixels_keeps_to_its_box_when_turned() {
    let stroke =
        cull2d::Stroke::new(20.0, cull2d::peniko::Color::BLACK).cap(Cap::Square).in_pixels();
    let dot = Shape::new(cull2d::Path::polyline([(1.0, 1.0); 2])).stroke(stroke);
    assert!(meshes::assert_within_ink(&dot.transform(Affine::rotate(0.7))) < 0.01);
}

#[test]
fn an_ellipse_that_is_all_but_flat_has_round_ends_under_any_pen() {
    let ellipse = cull2d::Geometry::Ellipse(Aabb::new(-15.8, -8.7509, 10.3, -8.7504));
    let stroke = cull2d::Stroke::new(8.7, cull2d::peniko::Color::BLACK).join(Join::MiterClip);
    for stroke in [stroke.clone(), stroke.in_pixels()] {
        for transform in [Affine::IDENTITY, Affine::skew(0.0, 0.4)] {
            let shape = Shape::new(ellipse.clone()).stroke(stroke.clone()).transform(transform);
            assert!(meshes::assert_within_ink(&shape) < 0.01);
        }
    }
}

#[test]
fn a_handle_that_is_only_noise_turns_no_miter_however_often_its_curve_is_halved() {
    for text in [
        "M-200 -200C200 200 199.988 200 200 200L40 -200",
        "M40 -200L200 200C199.988 200 200 200 -200 -200",
    ] {
        let path = cull2d::kurbo::BezPath::from_svg(text).unwrap();
        let stroke = cull2d::Stroke::new(54.0, cull2d::peniko::Color::BLACK).miter_limit(2.0);
        meshes::assert_within_ink(&Shape::new(path).stroke(stroke));
    }
}

#[test]
fn the_outside_stroke_of_a_flat_rectangle_has_no_square_corners() {
    let stroke = cull2d::Stroke::new(20.0, cull2d::peniko::Color::BLACK).align(Align::Outside);
    assert!(
        meshes::assert_within_ink(&Shape::new(Aabb::new(0.0, 0.0, 90.0, 0.0)).stroke(stroke))
            < 0.01
    );
}

fn area(mesh: &Mesh) -> f64 {
    let corner = |index: u32| mesh.vertices[index as usize].position.map(f64::from);
    let triangles = mesh.indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(corner));
    triangles
        .map(|[a, b, c]| {
            ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs() / 2.0
        })
        .sum()
}

#[test]
fn a_mesh_that_may_not_overlap_has_the_area_of_its_stroke() {
    let cross = cull2d::Path::polyline([
        (-50.0, 0.0),
        (50.0, 0.0),
        (50.0, 50.0),
        (0.0, 50.0),
        (0.0, -50.0),
    ]);
    let shape = Shape::new(cross).stroke(cull2d::Stroke::new(10.0, cull2d::peniko::Color::BLACK));
    assert!((area(&mesh(&shape, false)) - 2900.0).abs() < 0.01);
    assert!((area(&mesh(&shape, true)) - 3000.0).abs() < 0.01);
}

/// The box in pixels of lyon's own stroke, at our tolerance and with SVG's miter limit.
fn extent_by_lyon(shape: &Shape) -> Option<Aabb> {
    let pen = shape.pen()?;
    let narrow = |point: cull2d::kurbo::Point| lyon::math::point(point.x as f32, point.y as f32);
    let mut path = lyon::path::Path::svg_builder();
    for element in shapes::outline(shape.geometry()) {
        match element {
            PathEl::MoveTo(to) => _ = path.move_to(narrow(to)),
            PathEl::LineTo(to) => _ = path.line_to(narrow(to)),
            PathEl::QuadTo(a, to) => _ = path.quadratic_bezier_to(narrow(a), narrow(to)),
            PathEl::CurveTo(a, b, to) => _ = path.cubic_bezier_to(narrow(a), narrow(b), narrow(to)),
            PathEl::ClosePath => path.close(),
        }
    }
    let mut options =
        tess::StrokeOptions::tolerance(meshes::space(shape).tolerance(shape.geometry()) as f32)
            .with_line_width(pen.width() as f32)
            .with_line_cap(match pen.cap {
                Cap::Butt => LineCap::Butt,
                Cap::Round => LineCap::Round,
                Cap::Square => LineCap::Square,
            })
            .with_line_join(match pen.join {
                Join::Miter => LineJoin::Miter,
                Join::MiterClip => LineJoin::MiterClip,
                Join::Round => LineJoin::Round,
                Join::Bevel => LineJoin::Bevel,
            });
    options.miter_limit = pen.miter_limit() as f32 / 2.0;
    let mut buffers = tess::VertexBuffers::<_, u32>::new();
    let place = |vertex: tess::StrokeVertex<'_, '_>| {
        shape.placement()
            * cull2d::kurbo::Point::new(vertex.position().x.into(), vertex.position().y.into())
    };
    tess::StrokeTessellator::new()
        .tessellate_path(
            &path.build(),
            &options,
            &mut tess::BuffersBuilder::new(&mut buffers, place),
        )
        .ok()?;
    Some(Aabb::of_points(buffers.vertices))
}

#[test]
fn the_strokes_of_lyon_leave_the_boxes_that_ours_keep_to() {
    let mut overhangs = Vec::new();
    for_seeds(3000, |dice| {
        let shape = meshes::shape(dice);
        // A few degenerate paths trip lyon's debug assertions.
        let theirs = is_plain(&shape)
            .then(|| catch_unwind(AssertUnwindSafe(|| extent_by_lyon(&shape))).ok()?)
            .flatten();
        overhangs.extend(theirs.map(|theirs| {
            (overhang(theirs, shape.ink(Affine::IDENTITY).bounds), tolerance(&shape))
        }));
    });
    let past = |limit: fn(f64) -> f64| {
        overhangs.iter().filter(|(past, tolerance)| *past > limit(*tolerance)).count()
    };
    let worst = overhangs.iter().map(|case| case.0).fold(0.0, f64::max);
    println!(
        "of {} strokes, {} pass the box by over the tolerance, {} by over 1 pixel, {} by over 10; the most is {worst:.0}",
        overhangs.len(),
        past(|tolerance| tolerance),
        past(|_| 1.0),
        past(|_| 10.0)
    );
    assert!(past(|_| 1.0) > 0, "lyon's strokes would now do, and ours could go");
}
