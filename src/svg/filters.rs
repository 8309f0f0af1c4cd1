//! Filters, for the primitives that the scene has a form for.

use kurbo::Vec2;
use peniko::{Color, Compose, Mix};

use super::usvg;
use super::usvg::filtra_types::{
    self as svg, ColorMatrix, CompositeOperator, Primitive, TransferFunction,
};
use crate::Aabb;
use crate::style::{Filter, FilterInput, FilterOp, FilterStep};

/// Maps the blend modes that two enums name alike, and any other to normal.
macro_rules! mix_of {
    ($mode:expr, $from:path) => {{
        use $from as Mode;
        mix_of!(@arms $mode, Multiply Screen Overlay Darken Lighten ColorDodge ColorBurn HardLight SoftLight Difference Exclusion Hue Saturation Color Luminosity)
    }};
    (@arms $mode:expr, $($name:ident)*) => {
        match $mode {
            $(Mode::$name => Mix::$name,)*
            _ => Mix::Normal,
        }
    };
}

pub(super) fn blend_mode(mode: usvg::BlendMode) -> peniko::BlendMode {
    if mode == usvg::BlendMode::PlusLighter {
        Compose::PlusLighter.into()
    } else {
        mix_of!(mode, usvg::BlendMode).into()
    }
}

fn area(rect: svg::Rect) -> Aabb {
    Aabb::from_xywh(
        rect.x.into(),
        rect.y.into(),
        rect.width.max(0.0).into(),
        rect.height.max(0.0).into(),
    )
}

fn vector(x: f32, y: f32) -> Vec2 {
    Vec2::new(x.into(), y.into())
}

fn color(color: svg::Color, opacity: f32) -> Color {
    let svg::Color { r, g, b, a } = color.with_opacity(opacity);
    Color::new([r, g, b, a])
}

/// `None` if it has a primitive that only resvg can draw.
pub(super) fn convert(source: &usvg::filter::Filter) -> Option<Filter> {
    let (mut filter, whole) = (Filter::default(), area(source.region));
    let graphic = filter.push_step(FilterStep {
        op: FilterOp::Offset(FilterInput::Source, Vec2::ZERO),
        region: whole,
        linear: false,
    });
    let alpha = filter.push(FilterOp::Alpha(graphic));
    let mut results = Vec::new();
    for (node, subregion) in source.nodes().iter().zip(source.subregions()) {
        let linear = node.color_interpolation != svg::ColorInterpolation::Srgb;
        let mut push = |op| filter.push_step(FilterStep { op, region: whole, linear });
        let input = |at: usize| match node.inputs.get(at) {
            Some(svg::Input::Result(result)) => results[*result],
            Some(svg::Input::SourceAlpha) => alpha,
            Some(svg::Input::SourceGraphic) | None => graphic,
        };
        let (a, b) = (input(0), input(1));
        let blur = |input, x: f32, y: f32| {
            FilterOp::Blur(input, if x < 0.0 || y < 0.0 { Vec2::ZERO } else { vector(x, y) })
        };
        let op = match &node.primitive {
            Primitive::Flood(flood) => FilterOp::Flood(color(flood.color, flood.opacity)),
            Primitive::Offset(offset) => FilterOp::Offset(a, vector(offset.dx, offset.dy)),
            Primitive::GaussianBlur(gaussian) => blur(a, gaussian.std_dev_x, gaussian.std_dev_y),
            Primitive::Morphology(morphology) => {
                let sign =
                    if morphology.operator == svg::MorphologyOperator::Erode { -1.0 } else { 1.0 };
                let is_on = morphology.radius_x > 0.0 && morphology.radius_y > 0.0;
                FilterOp::Morphology(
                    a,
                    if is_on {
                        vector(morphology.radius_x, morphology.radius_y) * sign
                    } else {
                        Vec2::ZERO
                    },
                )
            }
            Primitive::ColorMatrix(matrix) => {
                FilterOp::ColorMatrix(a, Box::new(color_matrix(*matrix)))
            }
            Primitive::ComponentTransfer(transfer) => {
                let mut matrix = [0.0; 20];
                for (channel, function) in
                    [&transfer.red, &transfer.green, &transfer.blue, &transfer.alpha]
                        .into_iter()
                        .enumerate()
                {
                    (matrix[channel * 6], matrix[channel * 5 + 4]) = as_line(function)?;
                }
                FilterOp::ColorMatrix(a, Box::new(matrix))
            }
            Primitive::Blend(blend) if !blend.no_composite => {
                FilterOp::Blend(a, b, mix_of!(blend.mode, svg::BlendMode))
            }
            Primitive::Composite(composite) => match composite.operator {
                CompositeOperator::Arithmetic { k1, k2, k3, k4 } => {
                    FilterOp::Arithmetic(a, b, [k1, k2, k3, k4])
                }
                CompositeOperator::Over => FilterOp::Composite(a, b, Compose::SrcOver),
                CompositeOperator::In => FilterOp::Composite(a, b, Compose::SrcIn),
                CompositeOperator::Out => FilterOp::Composite(a, b, Compose::SrcOut),
                CompositeOperator::Atop => FilterOp::Composite(a, b, Compose::SrcAtop),
                CompositeOperator::Xor => FilterOp::Composite(a, b, Compose::Xor),
                CompositeOperator::Lighter => FilterOp::Composite(a, b, Compose::Plus),
            },
            Primitive::Merge(_) => {
                let merged = (0..node.inputs.len())
                    .map(input)
                    .reduce(|under, over| push(FilterOp::Composite(over, under, Compose::SrcOver)));
                merged.map_or(FilterOp::Flood(Color::TRANSPARENT), |merged| {
                    FilterOp::Offset(merged, Vec2::ZERO)
                })
            }
            Primitive::DropShadow(shadow) => {
                let silhouette = push(FilterOp::Alpha(a));
                let blurred = push(blur(silhouette, shadow.std_dev_x, shadow.std_dev_y));
                let moved = push(FilterOp::Offset(blurred, vector(shadow.dx, shadow.dy)));
                // The colour is sRGB in either space.
                FilterOp::Composite(
                    a,
                    filter.push(FilterOp::tint(moved, color(shadow.color, shadow.opacity))),
                    Compose::SrcOver,
                )
            }
            _ => return None,
        };
        results.push(filter.push_step(FilterStep {
            op,
            region: area(subregion).intersection(whole),
            linear,
        }));
    }
    if results.is_empty() {
        filter.push(FilterOp::Flood(Color::TRANSPARENT));
    }
    Some(filter)
}

/// The filter that turns a picture's luminance in linear light, times its alpha, into alpha.
pub(super) fn linear_luminance() -> Filter {
    let mut filter = Filter::default();
    let op = FilterOp::ColorMatrix(
        FilterInput::Source,
        Box::new(color_matrix(ColorMatrix::LuminanceToAlpha)),
    );
    let luminance = filter.push_step(FilterStep { op, region: Aabb::EVERYTHING, linear: true });
    filter.push(FilterOp::Composite(luminance, FilterInput::Source, Compose::SrcIn));
    filter
}

/// The slope and intercept of a transfer function that is a straight line.
fn as_line(function: &TransferFunction) -> Option<(f32, f32)> {
    match function {
        TransferFunction::Identity => Some((1.0, 0.0)),
        TransferFunction::Linear { slope, intercept } => Some((*slope, *intercept)),
        TransferFunction::Table(values) if values.len() == 2 => {
            Some((values[1] - values[0], values[0]))
        }
        _ => None,
    }
}

/// The matrices of Filter Effects Level 1.
fn color_matrix(matrix: ColorMatrix) -> [f32; 20] {
    const LUMA: [f32; 3] = [0.213, 0.715, 0.072];
    const TURN: [[f32; 3]; 3] =
        [[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]];
    let (sine, cosine) = match matrix {
        ColorMatrix::Matrix(values) => return values,
        ColorMatrix::LuminanceToAlpha => {
            return std::array::from_fn(|at| {
                if (15..18).contains(&at) { [0.2126, 0.7152, 0.0722][at - 15] } else { 0.0 }
            });
        }
        ColorMatrix::Saturate(amount) => (0.0, amount),
        ColorMatrix::HueRotate(degrees) => degrees.to_radians().sin_cos(),
    };
    std::array::from_fn(|at| match (at / 5, at % 5) {
        (row @ 0..3, column @ 0..3) => {
            LUMA[column]
                + cosine * (f32::from(row == column) - LUMA[column])
                + sine * TURN[row][column]
        }
        (row, column) => f32::from(row == column),
    })
}
