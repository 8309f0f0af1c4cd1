//! Seeded scenes of every kind of shape, paint and layer, around the edge of a small view.

use cull2d::geom::Star;
use cull2d::kurbo::{Affine, BezPath, Cap, Point, Vec2};
use cull2d::peniko::{
    Color, Compose, Fill, Gradient, ImageAlphaType, ImageData, ImageFormat, ImageQuality, Mix,
};
use cull2d::scene::MaskKind;
use cull2d::{
    Aabb, Align, At, Camera, Effect, Geometry, Group, Instance, Join, NodeId, Paint, Path, Scene,
    Shadow, Shape, Stroke,
};
use fastrand::Rng;

pub const SIZE: [u32; 2] = [128, 96];

pub struct Random {
    pub rng: Rng,
    pub scene: Scene<u32>,
    pub leaves: Vec<NodeId>,
    pub groups: Vec<NodeId>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            scene: Scene::new(),
            leaves: Vec::new(),
            groups: Vec::new(),
        }
    }

    /// Shapes alone, or in random nestings of layers.
    pub fn filled(seed: u64, depth: u32) -> Self {
        let mut random = Self::new(seed);
        random.fill(random.scene.root(), if depth == 0 { 60 } else { 14 }, depth);
        random
    }

    pub fn between(&mut self, least: f64, most: f64) -> f64 {
        least + (most - least) * self.rng.f64()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn vector(&mut self, reach: f64) -> Vec2 {
        Vec2::new(self.between(-reach, reach), self.between(-reach, reach))
    }

    pub fn camera(&mut self) -> Camera {
        let (widest, rotation) = (
            self.one_of(&[1.0, 1.0, 6.0]),
            if self.one_in(2) { self.between(0.0, 6.3) } else { 0.0 },
        );
        Camera {
            center: self.vector(50.0).to_point(),
            zoom: self.between(-1.0, widest).exp2(),
            rotation,
            size: SIZE,
        }
    }

    pub fn transform(&mut self) -> Affine {
        let linear = match self.rng.u8(..6) {
            0 => Affine::rotate(self.between(0.0, 6.3)),
            1 => Affine::scale_non_uniform(self.between(-1.6, -0.5), self.between(0.5, 1.6)),
            2 => Affine::skew(self.between(-0.8, 0.8), self.between(-0.3, 0.3)),
            _ => Affine::IDENTITY,
        };
        linear.then_translate(self.vector(30.0))
    }

    fn color(&mut self) -> Color {
        Color::from_rgba8(
            self.rng.u8(..),
            self.rng.u8(..),
            self.rng.u8(..),
            if self.one_in(3) { self.rng.u8(40..) } else { 255 },
        )
    }

    fn paint(&mut self, center: Point) -> Paint {
        let stops = [self.color(), self.color(), self.color()];
        match self.rng.u8(..14) {
            0 => Gradient::new_linear(center, center + self.vector(30.0)).with_stops(stops).into(),
            1 => Gradient::new_radial(center, 25.0).with_stops(stops).into(),
            2 => {
                let bytes: Vec<_> = (0..4 * 9).map(|_| self.rng.u8(..)).collect();
                let data = ImageData {
                    data: bytes.into(),
                    format: ImageFormat::Rgba8,
                    alpha_type: ImageAlphaType::Alpha,
                    width: 3,
                    height: 3,
                };
                Paint::image(
                    data,
                    ImageQuality::High,
                    Affine::scale(9.0).then_translate(center.to_vec2()),
                )
            }
            _ => stops[0].into(),
        }
    }

    fn geometry(&mut self, center: Point, size: f64) -> Geometry {
        let rect = Aabb::from_corners(center + self.vector(size), center + self.vector(size));
        let kind = self.rng.u8(..8);
        let mut point = || center + self.vector(size);
        match kind {
            0 | 1 => rect.into(),
            2 => Geometry::round_rect(rect, size / 6.0),
            3 => Geometry::Ellipse(rect),
            4 => Star { center, outer: size as f32, inner: size as f32 / 3.0, turn: 0.3, tips: 5 }
                .into(),
            5 => Path::polyline([point(), point(), point()]).into(),
            6 => Geometry::polygon([point(), point(), point(), point(), point()]),
            _ => {
                let mut path = BezPath::new();
                path.move_to(point());
                path.curve_to(point(), point(), point());
                path.quad_to(point(), point());
                path.into()
            }
        }
    }

    fn shadow(&mut self) -> Shadow {
        let spread = if self.one_in(3) { self.between(-3.0, 6.0) } else { 0.0 };
        Shadow::new(self.vector(25.0), self.between(0.0, 3.0).powi(2), self.color()).spread(spread)
    }

    fn effect(&mut self) -> Effect {
        match self.rng.u8(..7) {
            0 => Effect::Blur(Vec2::new(self.between(0.0, 9.0), self.between(0.0, 9.0))),
            1 => Effect::InnerShadow(self.shadow()),
            2 => Effect::ColorMatrix(Box::new(std::array::from_fn(|at| {
                if at < 15 { self.rng.f32() * 0.6 } else { f32::from(at == 18) }
            }))),
            _ => Effect::DropShadow(self.shadow()),
        }
    }

    pub fn shape(&mut self) -> Shape {
        let (center, size) =
            (self.vector(110.0).to_point(), self.one_of(&[12.0, 25.0, 25.0, 140.0]));
        let mut shape = Shape::new(self.geometry(center, size))
            .fill_rule(self.one_of(&[Fill::NonZero, Fill::EvenOdd]))
            .stroke_first(self.one_in(5));
        if !self.one_in(4) {
            shape = shape.fill(self.paint(center));
        }
        if self.one_in(2) || shape.fill_paint().is_none() {
            let mut stroke = Stroke::new(self.between(0.3, 4.0).powi(2), self.paint(center))
                .join(self.one_of(&[Join::Miter, Join::MiterClip, Join::Round, Join::Bevel]))
                .cap(self.one_of(&[Cap::Butt, Cap::Round, Cap::Square]))
                .align(self.one_of(&[
                    Align::Center,
                    Align::Center,
                    Align::Center,
                    Align::Center,
                    Align::Inside,
                    Align::Outside,
                ]))
                .miter_limit(self.between(1.0, 10.0));
            stroke = if self.one_in(5) { stroke.in_pixels() } else { stroke };
            shape = shape.stroke(if self.one_in(5) {
                stroke.dashes([9.0, 5.0], self.between(0.0, 9.0))
            } else {
                stroke
            });
        }
        shape = if self.one_in(4) { shape.effect(self.effect()) } else { shape };
        if self.one_in(3) { shape.transform(self.transform()) } else { shape }
    }

    pub fn group(&mut self) -> Group {
        let mut group = Group::new().transform(self.transform());
        if self.one_in(3) {
            let center = self.vector(30.0).to_point();
            group = group.clip(self.geometry(center, 110.0));
        }
        group = if self.one_in(4) { group.effect(self.effect()) } else { group };
        group = if self.one_in(4) { group.opacity(self.between(0.3, 0.9) as f32) } else { group };
        group = if self.one_in(6) {
            group.blend(self.one_of(&[Mix::Multiply, Mix::Screen, Mix::Difference, Mix::Hue]))
        } else {
            group
        };
        group = if self.one_in(30) { group.blend(Compose::PlusLighter) } else { group };
        group = if self.one_in(8) { group.isolate() } else { group };
        if self.one_in(7) {
            group.mask(self.aside(), self.one_of(&[MaskKind::Alpha, MaskKind::Luminance]))
        } else {
            group
        }
    }

    fn aside(&mut self) -> NodeId {
        let group = self.scene.insert(At::aside(), 0, Group::new()).unwrap();
        self.fill(group, 6, 0);
        group
    }

    fn fill(&mut self, parent: NodeId, count: u32, depth: u32) {
        for _ in 0..count {
            if depth > 0 && self.one_in(15) {
                let instance = Instance::of(self.aside())
                    .grid(2, 2, self.vector(120.0))
                    .transform(self.transform());
                self.scene.insert(At::top(parent), 0, instance).unwrap();
            } else if depth > 0 && self.one_in(3) {
                let (group, count) = (self.group(), self.rng.u32(1..6));
                let group = self.scene.insert(At::top(parent), 0, group).unwrap();
                self.groups.push(group);
                self.fill(group, count, depth - 1);
            } else {
                let shape = self.shape();
                self.leaves.push(self.scene.insert(At::top(parent), 0, shape).unwrap());
            }
        }
    }

    /// One edit of any kind.
    pub fn edit(&mut self) {
        let leaf = self.leaves[self.rng.usize(..self.leaves.len())];
        let group = self.rng.choice(&self.groups).copied().unwrap_or(self.scene.root());
        let (transform, shape, opacity, hidden) =
            (self.transform(), self.shape(), self.rng.f32() * 1.5, self.one_in(2));
        match self.rng.u8(..9) {
            0 => self.scene.set_transform(leaf, transform),
            1 => self.scene.set_transform(group, transform),
            2 => self.scene.replace(leaf, shape),
            3 => self.scene.raise(leaf),
            4 => self.scene.set_hidden(leaf, hidden),
            5 => self.scene.move_to(leaf, At::bottom(group)),
            6 => self.scene.update_group(group, |group| group.opacity(opacity)),
            _ => self.scene.insert(At::above(leaf), 0, shape).and_then(|new| {
                *self.leaves.iter_mut().find(|old| **old == leaf).unwrap() = new;
                self.scene.remove(leaf).map(drop)
            }),
        }
        .unwrap();
    }
}
