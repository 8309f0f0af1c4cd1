//! Conversions between [`Aabb`] and other crates' boxes.

use super::Aabb;

/// From `[x0, y0, x1, y1]`.
impl From<[f64; 4]> for Aabb {
    #[inline]
    fn from([x0, y0, x1, y1]: [f64; 4]) -> Self {
        Self::new(x0, y0, x1, y1)
    }
}

/// From `[x0, y0, x1, y1]`.
impl From<[f32; 4]> for Aabb {
    #[inline]
    fn from(edges: [f32; 4]) -> Self {
        edges.map(f64::from).into()
    }
}

/// To `[x0, y0, x1, y1]`.
impl From<Aabb> for [f64; 4] {
    #[inline]
    fn from(aabb: Aabb) -> Self {
        [aabb.min.x, aabb.min.y, aabb.max.x, aabb.max.y]
    }
}

/// kurbo allows corners in either order, so they are sorted.
impl From<kurbo::Rect> for Aabb {
    #[inline]
    fn from(rect: kurbo::Rect) -> Self {
        Self::from_corners((rect.x0, rect.y0), (rect.x1, rect.y1))
    }
}

/// kurbo has no empty rectangle, so an empty box becomes [`kurbo::Rect::ZERO`].
impl From<Aabb> for kurbo::Rect {
    #[inline]
    fn from(aabb: Aabb) -> Self {
        if aabb.is_empty() {
            Self::ZERO
        } else {
            Self::new(aabb.min.x, aabb.min.y, aabb.max.x, aabb.max.y)
        }
    }
}

#[cfg(feature = "euclid")]
mod with_euclid {
    use euclid::{Box2D, Rect, point2};

    use super::Aabb;

    impl<T: Into<f64>, U> From<Box2D<T, U>> for Aabb {
        fn from(Box2D { min, max }: Box2D<T, U>) -> Self {
            Self::new(min.x.into(), min.y.into(), max.x.into(), max.y.into())
        }
    }

    impl<T: Into<f64>, U> From<Rect<T, U>> for Aabb {
        fn from(Rect { origin, size }: Rect<T, U>) -> Self {
            Self::from_xywh(origin.x.into(), origin.y.into(), size.width.into(), size.height.into())
        }
    }

    impl<U> From<Aabb> for Box2D<f64, U> {
        fn from(Aabb { min, max }: Aabb) -> Self {
            Self::new(point2(min.x, min.y), point2(max.x, max.y))
        }
    }

    /// lyon's box. Edges are rounded outward, so that it is never too small.
    impl<U> From<Aabb> for Box2D<f32, U> {
        fn from(Aabb { min, max }: Aabb) -> Self {
            let up = |edge: f64| {
                if f64::from(edge as f32) < edge { (edge as f32).next_up() } else { edge as f32 }
            };
            Self::new(point2(-up(-min.x), -up(-min.y)), point2(up(max.x), up(max.y)))
        }
    }
}

#[cfg(feature = "mint")]
mod with_mint {
    use mint::Point2;

    use super::Aabb;

    /// From `[min, max]`.
    impl<T: Into<f64>> From<[Point2<T>; 2]> for Aabb {
        fn from([min, max]: [Point2<T>; 2]) -> Self {
            Self::new(min.x.into(), min.y.into(), max.x.into(), max.y.into())
        }
    }

    /// To `[min, max]`.
    impl From<Aabb> for [Point2<f64>; 2] {
        fn from(aabb: Aabb) -> Self {
            [aabb.min, aabb.max].map(|corner| Point2 { x: corner.x, y: corner.y })
        }
    }
}

/// A box is stored as `[x0, y0, x1, y1]`. JSON has no infinity, so an edge at its outward infinity
/// is a null, and so is a whole empty box.
#[cfg(feature = "serde")]
mod with_serde {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Aabb;

    impl Serialize for Aabb {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let edges = <[f64; 4]>::from(*self).map(|edge| edge.is_finite().then_some(edge));
            (!self.is_empty()).then_some(edges).serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for Aabb {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let unbounded = <[f64; 4]>::from(Self::EVERYTHING);
            let stored = Option::<[Option<f64>; 4]>::deserialize(deserializer)?;
            Ok(stored.map_or(Self::EMPTY, |edges| {
                std::array::from_fn::<f64, 4, _>(|at| edges[at].unwrap_or(unbounded[at])).into()
            }))
        }
    }
}
