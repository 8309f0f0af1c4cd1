use std::sync::{Arc, OnceLock};

use kurbo::Affine;
use peniko::color::{ColorSpaceTag, Rgba8, Srgb};
use peniko::{
    Color, Extend, GradientKind, ImageAlphaType, ImageData, ImageFormat, ImageQuality,
    InterpolationAlphaSpace,
};

use crate::error::{self, Error};

/// What fills a shape or its stroke. Colours are sRGB, and a shape keeps 8 bits a channel.
#[derive(Clone, Debug, PartialEq)]
pub enum Paint {
    /// One colour.
    Solid(Color),
    /// A linear, radial or sweep gradient.
    Gradient(Arc<Gradient>),
    /// A raster image.
    Image(Arc<Image>),
}

/// A gradient, placed in its shape's space, with stops that are mixed in sRGB.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// Its form, in its own space.
    pub kind: GradientKind,
    /// What lies beyond its ends.
    pub extend: Extend,
    /// Offsets from 0 to 1, in order, and their colours.
    pub stops: Vec<(f32, Color)>,
    /// Whether colours are multiplied by alpha before they are mixed, as in CSS but not SVG.
    pub premultiplied: bool,
    /// From its own space to the shape's.
    pub transform: Affine,
}

/// A raster image, placed in its shape's space. Its edge pixels extend beyond it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Image {
    /// Its pixels.
    pub data: ImageData,
    /// How it is enlarged: by the nearest pixel, bilinearly or bicubically.
    pub quality: ImageQuality,
    /// From its pixels to the shape's space.
    pub transform: Affine,
    mean: OnceLock<Color>,
}

impl Paint {
    /// A peniko gradient under a transform. One that mixes in another colour space gets enough
    /// extra stops to look the same when mixed in sRGB.
    pub fn gradient(gradient: &peniko::Gradient, transform: Affine) -> Self {
        let premultiplied =
            gradient.interpolation_alpha_space == InterpolationAlphaSpace::Premultiplied;
        let mut stops: Vec<(f32, Color)> = Vec::with_capacity(gradient.stops.len());
        for (at, stop) in gradient.stops.iter().enumerate() {
            let from = stops.last().map_or(0.0, |last| last.0);
            let offset = stop.offset.clamp(from.max(0.0), 1.0);
            if at > 0 && offset > from && gradient.interpolation_cs != ColorSpaceTag::Srgb {
                const PARTS: u8 = 24;
                let (first, space) = (gradient.stops[at - 1].color, gradient.interpolation_cs);
                let weighted = first.interpolate(stop.color, space, gradient.hue_direction);
                let plain =
                    first.interpolate_unpremultiplied(stop.color, space, gradient.hue_direction);
                stops.extend((1..PARTS).map(|part| {
                    // Closer near the ends, where the sRGB curve bends most for a dark stop.
                    let t = (1.0
                        - (std::f32::consts::PI * f32::from(part) / f32::from(PARTS)).cos())
                        / 2.0;
                    let color = if premultiplied { weighted.eval(t) } else { plain.eval(t) };
                    (from + (offset - from) * t, color.to_alpha_color::<Srgb>())
                }));
            }
            stops.push((offset, stop.color.to_alpha_color()));
        }
        Self::Gradient(Arc::new(Gradient {
            kind: gradient.kind,
            extend: gradient.extend,
            stops,
            premultiplied,
            transform,
        }))
    }

    /// An image whose pixels `transform` places in the shape's space.
    pub fn image(data: ImageData, quality: ImageQuality, transform: Affine) -> Self {
        Self::Image(Arc::new(Image { data, quality, transform, mean: OnceLock::new() }))
    }

    /// One colour that stands for the paint, seen from afar.
    pub fn mean_color(&self) -> Color {
        match self {
            Self::Solid(color) => *color,
            Self::Gradient(gradient) => {
                let offset = |at: usize| gradient.stops[at].0;
                let last = gradient.stops.len().saturating_sub(1);
                mean(gradient.stops.iter().enumerate().map(|(at, stop)| {
                    let from = if at == 0 { 0.0 } else { offset(at - 1).midpoint(stop.0) };
                    let to = if at == last { 1.0 } else { offset(at + 1).midpoint(stop.0) };
                    (stop.1.premultiply().components, to - from)
                }))
            }
            Self::Image(image) => *image.mean.get_or_init(|| {
                let count = image.data.data.len() / 4;
                // An odd stride does not fall in step with rows or patterns.
                let pixels = image.premultiplied_pixels().step_by((count / 4096) | 1);
                mean(pixels.map(|pixel| (pixel.map(|level| f32::from(level) / 255.0), 1.0)))
            }),
        }
    }

    /// Whether it paints anything.
    pub(crate) fn is_visible(&self) -> bool {
        match self {
            Self::Solid(color) => color.components[3] > 0.0,
            Self::Gradient(gradient) => {
                gradient.stops.iter().any(|stop| stop.1.components[3] > 0.0)
            }
            Self::Image(image) => image.data.width > 0 && image.data.height > 0,
        }
    }

    /// The 8-bit colour of a solid paint that is a number.
    pub(crate) fn as_rgba8(&self) -> Option<Rgba8> {
        match self {
            Self::Solid(color) if self.validate().is_ok() => Some(color.to_rgba8()),
            _ => None,
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        match self {
            Self::Solid(color) => validate_color(*color),
            Self::Gradient(gradient) => {
                error::finite_transform(gradient.transform)?;
                error::finite("a gradient's position", gradient.numbers())?;
                error::finite(
                    "a gradient's stop",
                    gradient.stops.iter().map(|stop| stop.0.into()),
                )?;
                gradient.stops.iter().try_for_each(|stop| validate_color(stop.1))
            }
            Self::Image(image) => {
                error::finite_transform(image.transform)?;
                let ImageData { data, format, width, height, .. } = &image.data;
                let is_whole = format.size_in_bytes(*width, *height) == Some(data.len());
                is_whole
                    .then_some(())
                    .ok_or(Error::Invalid("an image's bytes do not match its width and height"))
            }
        }
    }
}

pub(crate) fn validate_color(color: Color) -> Result<(), Error> {
    error::finite("a colour", color.components.map(f64::from))
}

/// The weighted mean of premultiplied colours.
fn mean(colors: impl Iterator<Item = ([f32; 4], f32)>) -> Color {
    let (sum, total) = colors.fold(([0.0_f32; 4], 0.0), |(sum, total), (color, weight)| {
        (std::array::from_fn(|at| sum[at] + color[at] * weight), total + weight)
    });
    peniko::color::PremulColor::new(sum.map(|level| level / total.max(f32::MIN_POSITIVE)))
        .un_premultiply()
}

impl Gradient {
    /// The gradient as peniko's, for a renderer to paint under [`Self::transform`].
    pub fn to_peniko(&self) -> peniko::Gradient {
        let interpolation_alpha_space = if self.premultiplied {
            InterpolationAlphaSpace::Premultiplied
        } else {
            InterpolationAlphaSpace::Unpremultiplied
        };
        let (kind, extend) = (self.kind, self.extend);
        peniko::Gradient { kind, extend, interpolation_alpha_space, ..Default::default() }
            .with_stops(&self.stops[..])
    }

    fn numbers(&self) -> [f64; 6] {
        match self.kind {
            GradientKind::Linear(line) => {
                [line.start.x, line.start.y, line.end.x, line.end.y, 0.0, 0.0]
            }
            GradientKind::Radial(cone) => {
                let (start, end) = (cone.start_center, cone.end_center);
                [start.x, start.y, end.x, end.y, cone.start_radius.into(), cone.end_radius.into()]
            }
            GradientKind::Sweep(sweep) => [
                sweep.center.x,
                sweep.center.y,
                sweep.start_angle.into(),
                sweep.end_angle.into(),
                0.0,
                0.0,
            ],
        }
    }
}

impl Image {
    /// The pixels, row by row, as RGBA multiplied by alpha.
    pub fn premultiplied_pixels(&self) -> impl Iterator<Item = [u8; 4]> {
        let is_bgra = self.data.format == ImageFormat::Bgra8;
        let is_straight = self.data.alpha_type == ImageAlphaType::Alpha;
        // On whole words, red beside blue, which the compiler does several at a time.
        self.data.data.data().as_chunks::<4>().0.iter().map(move |&pixel| {
            let pixel = u32::from_le_bytes(pixel);
            let scale = if is_straight { pixel >> 24 } else { 255 };
            let scaled = |levels: u32| {
                let products = (levels & 0x00ff_00ff) * scale + 0x0080_0080;
                (products + (products >> 8 & 0x00ff_00ff)) >> 8 & 0x00ff_00ff
            };
            let outer = if is_bgra { scaled(pixel).rotate_left(16) } else { scaled(pixel) };
            (outer | (scaled(pixel >> 8) & 0xff) << 8 | pixel & 0xff00_0000).to_le_bytes()
        })
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        (&self.data, self.quality, self.transform) == (&other.data, other.quality, other.transform)
    }
}

impl From<Color> for Paint {
    fn from(color: Color) -> Self {
        Self::Solid(color)
    }
}

impl From<peniko::Gradient> for Paint {
    fn from(gradient: peniko::Gradient) -> Self {
        Self::gradient(&gradient, Affine::IDENTITY)
    }
}
