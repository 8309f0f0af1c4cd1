//! The picture in `docs/bounds.md`, drawn from the library's own boxes.

use cull2d::kurbo::{Affine, BezPath, Rect, Shape as _};
use cull2d::outline::{Cut, Cutter};
use cull2d::peniko::Color;
use cull2d::{Aabb, Geometry, Shadow, Shape, Stroke};

use crate::oracle::polygon;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/images/bounds.svg");
const COLORS: [(&str, &str); 4] =
    [("geometry", "#777"), ("stroke", "#0969da"), ("ink", "#cf222e"), ("oriented ink", "#1a7f37")];

fn element(path: &BezPath, style: &str) -> String {
    let corners = path.iter().map(|element| match (element, element.end_point()) {
        (cull2d::kurbo::PathEl::MoveTo(at), _) => format!("M{:.1} {:.1}", at.x, at.y),
        (_, Some(at)) => format!("L{:.1} {:.1}", at.x, at.y),
        (_, None) => "Z".to_owned(),
    });
    format!("<path d=\"{}\" {style}/>\n", corners.collect::<String>())
}

fn panel(shape: &Shape) -> String {
    let (mut cutter, cut, place) =
        (Cutter::default(), Cut::new(Aabb::EVERYTHING, 0.2), shape.placement());
    let fill = place * cutter.fill(shape.geometry(), &cut).to_path();
    let stroke = place
        * cutter.stroke(shape.geometry(), &shape.pen().unwrap(), None, &cut).polygons.to_path();
    let mut svg = String::new();
    for effect in shape.effects() {
        let cull2d::Effect::DropShadow(shadow) = effect else { continue };
        let cast = place * Affine::translate(shadow.offset) * place.inverse() * &fill;
        let width = shape.pen().unwrap().width();
        svg += &element(
            &cast,
            &format!(
                "fill=\"#999\" stroke=\"#999\" stroke-width=\"{width}\" filter=\"url(#soft)\""
            ),
        );
    }
    svg += &(element(&fill, "fill=\"#fff3c4\"") + &element(&stroke, "fill=\"#e3b341\""));
    let boxes = [
        shape.geometry_bounds(Affine::IDENTITY),
        shape.stroke_bounds(Affine::IDENTITY).bounds,
        shape.ink(Affine::IDENTITY).bounds,
    ];
    let mut outlines = boxes.map(|bounds| Rect::from(bounds).to_path(0.1)).to_vec();
    outlines.truncate(if shape.effects().is_empty() { 2 } else { 3 });
    if !shape.effects().is_empty() {
        outlines.push(polygon(shape.oriented_ink(Affine::IDENTITY).corners()));
    }
    for (outline, (_, color)) in outlines.iter().zip(COLORS) {
        svg += &element(outline, &format!("fill=\"none\" stroke=\"{color}\""));
    }
    svg
}

/// `CULL2D_BLESS` writes the picture anew.
#[test]
fn the_picture_in_the_manual_shows_the_real_boxes() {
    let pen = Stroke::new(16.0, Color::BLACK);
    let shapes = [
        Shape::new(Geometry::polygon([(35.0, 85.0), (175.0, 120.0), (35.0, 165.0)]))
            .stroke(pen.clone()),
        Shape::new(Geometry::Ellipse(Aabb::new(-70.0, -28.0, 70.0, 28.0)))
            .stroke(pen.clone())
            .transform(Affine::rotate(-0.7).then_translate((305.0, 125.0).into())),
        Shape::new(Geometry::round_rect(Aabb::new(-60.0, -30.0, 60.0, 30.0), 20.0))
            .fill(Color::WHITE)
            .stroke(pen)
            .shadow(Shadow::new((14.0, 14.0), 5.0, Color::BLACK))
            .transform(Affine::rotate(0.5).then_translate((505.0, 105.0).into())),
    ];
    let legend = (0..).zip(COLORS).map(|(at, (name, color))| {
        format!("<text x=\"{}\" y=\"245\" fill=\"{color}\">{name}</text>\n", 130 + 100 * at)
    });
    let svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 640 260\" width=\"640\" height=\"260\" font-family=\"sans-serif\" font-size=\"14\">\n\
         <filter id=\"soft\" x=\"-1\" y=\"-1\" width=\"3\" height=\"3\"><feGaussianBlur stdDeviation=\"5\"/></filter>\n\
         <rect width=\"640\" height=\"260\" fill=\"#fff\"/>\n{}</svg>\n",
        shapes.iter().map(panel).chain(legend).collect::<String>()
    );
    if std::env::var_os("CULL2D_BLESS").is_some() {
        std::fs::write(PATH, &svg).unwrap();
    }
    assert!(
        std::fs::read_to_string(PATH).unwrap().lines().eq(svg.lines()),
        "set CULL2D_BLESS to draw it anew"
    );
}
