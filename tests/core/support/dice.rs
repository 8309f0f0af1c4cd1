//! The source of every random choice.

use cull2d::kurbo::{Affine, Point, Vec2};

/// Choices that a fuzzer's bytes make while they last, and a seed after that.
pub struct Dice<'a> {
    script: &'a [u8],
    rng: fastrand::Rng,
}

/// Runs `check` on so many seeds, or on `CULL2D_CASES` of them, and names the seed that fails.
/// `CULL2D_SEED` runs that one alone.
pub fn for_seeds(count: u64, mut check: impl FnMut(&mut Dice<'_>)) {
    struct Named(u64);
    impl Drop for Named {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("failed with CULL2D_SEED={}", self.0);
            }
        }
    }
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let all = 0..number("CULL2D_CASES").unwrap_or(count).max(count);
    for seed in number("CULL2D_SEED").map_or(all, |seed| seed..seed + 1) {
        let _named = Named(seed);
        check(&mut Dice::new(&[], seed));
    }
}

impl<'a> Dice<'a> {
    pub fn new(script: &'a [u8], seed: u64) -> Self {
        Self { script, rng: fastrand::Rng::with_seed(seed) }
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        let Some((bytes, rest)) = self.script.split_first_chunk() else { return self.rng.f64() };
        self.script = rest;
        f64::from(u16::from_be_bytes(*bytes)) / 65536.0
    }

    pub fn range(&mut self, from: f64, to: f64) -> f64 {
        from + (to - from) * self.unit()
    }

    /// As likely in each order of magnitude.
    pub fn magnitude(&mut self, from: f64, to: f64) -> f64 {
        self.range(from.ln(), to.ln()).exp()
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.unit() * end as f64) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() >= 1.0 - probability
    }

    pub fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// At most `reach` from the origin along each axis.
    pub fn point(&mut self, reach: f64) -> Point {
        Point::new(self.range(-reach, reach), self.range(-reach, reach))
    }

    pub fn vector(&mut self, reach: f64) -> Vec2 {
        self.point(reach).to_vec2()
    }

    /// Any kind of transform that has an inverse, scaling by up to `stretch` either way.
    pub fn transform(&mut self, shift: f64, stretch: f64) -> Affine {
        let [x, y] = [(); 2].map(|()| self.magnitude(stretch.recip(), stretch));
        let turn = Affine::rotate(self.range(0.0, 6.3));
        let linear = match self.below(6) {
            0 => Affine::IDENTITY,
            1 => Affine::scale_non_uniform(-x, y),
            2 => Affine::new([0.0, x, -x, 0.0, 0.0, 0.0]),
            3 | 4 => turn.pre_scale(x),
            _ => turn.pre_scale_non_uniform(x, -y) * Affine::skew(self.range(-1.0, 1.0), 0.0),
        };
        linear.then_translate(self.vector(shift))
    }
}
