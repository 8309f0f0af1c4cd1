use kurbo::{Affine, Vec2};

/// What culling asks of a transform's linear part.
pub(crate) trait AffineExt: Copy {
    /// The transform without its translation.
    fn linear(self) -> Affine;
    /// The image of a direction.
    fn vector(self, vector: Vec2) -> Vec2;
    /// The lengths of the images of the x and y unit vectors.
    fn axis_scales(self) -> Vec2;
    /// The half extents of the image of the unit circle.
    fn disc_reach(self) -> Vec2;
    /// The most that any length grows.
    fn max_scale(self) -> f64;
    /// Whether it only moves things.
    fn is_translation(self) -> bool;
    /// Whether axis-aligned boxes stay axis-aligned.
    fn keeps_axes(self) -> bool;
    /// Whether circles stay circles.
    fn keeps_angles(self) -> bool;
    /// The inverse, unless the transform flattens the plane or overflows.
    fn invert(self) -> Option<Affine>;
}

impl AffineExt for Affine {
    #[inline]
    fn linear(self) -> Affine {
        self.with_translation(Vec2::ZERO)
    }

    #[inline]
    fn vector(self, vector: Vec2) -> Vec2 {
        let [a, b, c, d, ..] = self.as_coeffs();
        Vec2::new(a * vector.x + c * vector.y, b * vector.x + d * vector.y)
    }

    #[inline]
    fn axis_scales(self) -> Vec2 {
        let [a, b, c, d, ..] = self.as_coeffs();
        Vec2::new((a * a + b * b).sqrt(), (c * c + d * d).sqrt())
    }

    #[inline]
    fn disc_reach(self) -> Vec2 {
        let [a, b, c, d, ..] = self.as_coeffs();
        Vec2::new((a * a + c * c).sqrt(), (b * b + d * d).sqrt())
    }

    #[inline]
    fn max_scale(self) -> f64 {
        let [a, b, c, d, ..] = self.as_coeffs();
        if b == 0.0 && c == 0.0 {
            return a.abs().max(d.abs());
        }
        (Vec2::new(a + d, b - c).hypot2().sqrt() + Vec2::new(a - d, b + c).hypot2().sqrt()) / 2.0
    }

    #[inline]
    fn is_translation(self) -> bool {
        self.as_coeffs()[..4] == [1.0, 0.0, 0.0, 1.0]
    }

    #[inline]
    fn keeps_axes(self) -> bool {
        let [a, b, c, d, ..] = self.as_coeffs();
        (b == 0.0 && c == 0.0) || (a == 0.0 && d == 0.0)
    }

    #[inline]
    fn keeps_angles(self) -> bool {
        // Loose enough for matrices that went through f32.
        self.frobenius_norm_squared() <= 2.0 * self.determinant().abs() * (1.0 + 1e-10)
    }

    #[inline]
    fn invert(self) -> Option<Affine> {
        Some(self.inverse()).filter(|inverse| inverse.is_finite() && self.determinant().is_finite())
    }
}
