//! A host's renderer in miniature: it paints a draw list of bounds-only leaves on the CPU.

use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::{
    Aabb, DrawList, Effect, LeafContent, Step,
    cull::{Layer, Leaf},
};

use crate::support::model::Key;
use crate::support::shapes;

/// A premultiplied shade of grey, and alpha.
type Pixel = [f32; 2];

/// How far past the picture a backdrop effect can read.
const SURROUND: f64 = 24.0;

#[derive(Clone)]
pub struct Picture {
    area: Aabb,
    pixels: Vec<Pixel>,
}

/// The least corner of each pixel in an area with whole-number edges.
pub fn pixels(area: Aabb) -> impl Iterator<Item = Point> {
    let columns = area.min.x as i32..area.max.x as i32;
    (area.min.y as i32..area.max.y as i32)
        .flat_map(move |y| columns.clone().map(move |x| Point::new(x.into(), y.into())))
}

fn over(top: Pixel, under: Pixel) -> Pixel {
    [0, 1].map(|at| top[at] + under[at] * (1.0 - top[1]))
}

/// The mean of four samples near a pixel's corners, which makes edges as soft as they can be.
fn sampled(pixel: Point, alpha: impl Fn(Point) -> f32) -> f32 {
    Aabb::new(0.03, 0.03, 0.97, 0.97)
        .corners()
        .map(|corner| alpha(pixel + corner.to_vec2()))
        .iter()
        .sum::<f32>()
        / 4.0
}

impl Picture {
    fn new(area: Aabb) -> Self {
        Self { area, pixels: vec![[0.0; 2]; area.area() as usize] }
    }

    fn position(&self, pixel: Point) -> Option<usize> {
        let Vec2 { x, y } = pixel - self.area.min;
        self.area
            .contains_point(pixel + Vec2::splat(0.5))
            .then(|| (y * self.area.width() + x) as usize)
    }

    pub fn at(&self, pixel: Point) -> Pixel {
        self.position(pixel).map_or([0.0; 2], |at| self.pixels[at])
    }

    pub fn update(&mut self, area: Aabb, new: impl Fn(Point, Pixel) -> Pixel) {
        for pixel in pixels(area.intersection(self.area)) {
            let at = self.position(pixel).unwrap();
            self.pixels[at] = new(pixel, self.pixels[at]);
        }
    }

    /// A blur that reads the pixel and the far corners of its reach, where a fault would show.
    fn blurred(&self, pixel: Point, reach: Vec2, to_pixels: Affine) -> Pixel {
        let taps = Aabb::around(Point::ZERO, reach)
            .corners()
            .map(|corner| (to_pixels * corner - to_pixels * Point::ZERO).trunc());
        taps.iter().fold(self.at(pixel).map(|level| level / 2.0), |sum, &tap| {
            [0, 1].map(|at| sum[at] + self.at(pixel + tap)[at] / 8.0)
        })
    }

    fn paint_leaf(&mut self, leaf: &Leaf<'_, Key>) {
        let LeafContent::Custom(custom) = leaf.content() else { panic!("a bounds-only leaf") };
        let (shade, to_local) = (
            ((*leaf.key() as u32 + leaf.version()) * 37 % 101) as f32 / 100.0,
            leaf.transform().inverse(),
        );
        let alpha = |point: Point| match to_local * point {
            local if custom.opaque_rect().contains_point(local) => 1.0,
            local if custom.bounds().contains_point(local) => 0.5,
            _ => 0.0,
        };
        let area =
            custom.bounds().transform(leaf.transform()).round_out().intersection(leaf.window());
        self.update(area, |pixel, under| {
            over([shade, 1.0].map(|level| level * sampled(pixel, alpha)), under)
        });
    }

    fn apply(&mut self, effect: &Effect, to_pixels: Affine) {
        let source = self.clone();
        self.update(self.area, |pixel, own| match effect {
            Effect::Blur(sigma) => source.blurred(pixel, *sigma * 2.0, to_pixels),
            Effect::DropShadow(shadow) => {
                let offset =
                    (to_pixels * shadow.offset.to_point() - to_pixels * Point::ZERO).round();
                over(own, [0.0, source.at(pixel - offset)[1] / 2.0])
            }
            _ => own,
        });
    }

    fn composite(&mut self, layer: &Layer<'_, Key>, mut content: Self, mask: Option<Self>) {
        // Shadows in a row are all cast by one picture, so a second would not add its reach.
        layer
            .group
            .effects
            .iter()
            .take(1)
            .for_each(|effect| content.apply(effect, layer.transform));
        let clip = layer.clip().map(|clip| {
            let mut flat = cull2d::kurbo::BezPath::new();
            cull2d::kurbo::flatten(
                layer.transform * clip.parts[0].geometry.to_path(0.1),
                0.1,
                |element| flat.push(element),
            );
            (shapes::closed(&flat), clip.parts[0].rule)
        });
        let backdrop = layer.group.backdrop.map(|reach| (self.clone(), Vec2::splat(reach)));
        self.update(layer.area, |pixel, under| {
            if content.at(pixel)[1] == 0.0 {
                return under;
            }
            let unclipped = clip.as_ref().map_or(1.0, |(path, rule)| {
                sampled(pixel, |point| shapes::fills(path, *rule, point).into())
            });
            let share = unclipped
                * mask.as_ref().map_or(1.0, |mask| mask.at(pixel)[1])
                * layer.group.opacity;
            let top = content.at(pixel).map(|level| level * share);
            match &backdrop {
                _ if top[1] == 0.0 => under,
                Some((behind, reach)) => over(top, behind.blurred(pixel, *reach, layer.transform)),
                None if layer.group.blends() => over([top[0] * under[0], top[1]], under),
                None => over(top, under),
            }
        });
    }
}

pub fn paint(list: DrawList<'_, Key>) -> Picture {
    let mut pictures = vec![Picture::new(list.camera().viewport().expand(SURROUND))];
    // Each open layer, and `None` for an open mask.
    let (mut open, mut mask) = (Vec::new(), None);
    for step in list {
        match step {
            Step::Leaf(leaf) => pictures.last_mut().unwrap().paint_leaf(&leaf),
            Step::Push(layer) => {
                pictures.push(Picture::new(layer.content_area.merge(layer.area)));
                open.push(Some(layer));
            }
            Step::PushMask(_) => {
                pictures.push(Picture::new(open.last().unwrap().as_ref().unwrap().area));
                open.push(None);
            }
            Step::Pop => match (open.pop().unwrap(), pictures.pop().unwrap()) {
                (None, picture) => mask = Some(picture),
                (Some(layer), content) => {
                    pictures.last_mut().unwrap().composite(&layer, content, mask.take())
                }
            },
            Step::StandIns(_) => panic!("only `Detail` makes stand-ins"),
        }
    }
    pictures.remove(0)
}
