//! The values that options take.

use cull2d::kurbo::Point;
use cull2d::peniko::Color;
use cull2d::{Aabb, CullMode, MAX_COORDINATE};

/// The longest side of a picture, and the most pixels in one.
pub const MAX_SIDE: u32 = 65_535;
pub const MAX_PIXELS: u64 = 1 << 29;

pub const MODES: [(&str, CullMode); 4] = [
    ("none", CullMode::None),
    ("viewport", CullMode::Viewport),
    ("exact", CullMode::Exact),
    ("detail", CullMode::Detail),
];

type Parsed<T> = Result<T, String>;

pub fn mode(text: &str) -> Parsed<CullMode> {
    MODES
        .iter()
        .find(|mode| mode.0 == text)
        .map(|mode| mode.1)
        .ok_or_else(|| "the modes are none, viewport, exact and detail".into())
}

pub fn mode_name(mode: CullMode) -> &'static str {
    MODES.iter().find(|named| named.1 == mode).map_or("", |named| named.0)
}

pub fn number(text: &str) -> Parsed<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.abs() <= MAX_COORDINATE);
    number.ok_or_else(|| format!("{text:?} is not a number within ±1e30"))
}

pub fn distance(text: &str) -> Parsed<f64> {
    Some(number(text)?)
        .filter(|&distance| distance >= 0.0)
        .ok_or_else(|| "it must not be negative".into())
}

pub fn share(text: &str) -> Parsed<f64> {
    Some(number(text)?)
        .filter(|&share| share > 0.0 && share <= 1.0)
        .ok_or_else(|| "it must be above 0 and at most 1".into())
}

/// Two whole numbers above zero, as `WxH`.
pub fn pair(text: &str) -> Parsed<[u32; 2]> {
    let count = |text: &str| text.trim().parse().ok().filter(|&count| count > 0);
    let pair = text
        .split_once(['x', 'X', '×'])
        .and_then(|(first, second)| Some([count(first)?, count(second)?]));
    pair.ok_or_else(|| "it must be two whole numbers above 0, such as 800x600".into())
}

fn points(text: &str) -> Parsed<Vec<Point>> {
    let numbers = text.split(',').map(number).collect::<Parsed<Vec<_>>>()?;
    match numbers.as_chunks() {
        (pairs, []) => Ok(pairs.iter().map(|&[x, y]| Point::new(x, y)).collect()),
        _ => Err("each X needs a Y".into()),
    }
}

pub fn point(text: &str) -> Parsed<Point> {
    if let [point] = points(text)?[..] { Ok(point) } else { Err("it must be X,Y".into()) }
}

pub fn corners(text: &str) -> Parsed<Aabb> {
    if let [a, b] = points(text)?[..] {
        Ok(Aabb::from_corners(a, b))
    } else {
        Err("it must be X0,Y0,X1,Y1".into())
    }
}

pub fn view(text: &str) -> Parsed<Aabb> {
    Some(corners(text)?)
        .filter(|view| view.size().min_side() > 0.0)
        .ok_or_else(|| "the view must have a width and a height".into())
}

/// The corners of a polygon.
#[derive(Clone, Debug)]
pub struct Lasso(pub Vec<Point>);

pub fn lasso(text: &str) -> Parsed<Lasso> {
    Some(Lasso(points(text)?))
        .filter(|lasso| lasso.0.len() >= 3)
        .ok_or_else(|| "a lasso needs at least three points".into())
}

pub fn color(text: &str) -> Parsed<Color> {
    let color: Color = cull2d::peniko::color::parse_color(text)
        .map_err(|error| format!("it is not a CSS colour: {error}"))?
        .to_alpha_color();
    Ok(color.to_rgba8().into())
}
