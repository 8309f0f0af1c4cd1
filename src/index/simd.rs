use fearless_simd::Level;

/// An instruction set that this CPU has, for [`IndexView::with_simd`](super::IndexView::with_simd).
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    pub(super) level: Level,
    name: &'static str,
}

impl SimdLevel {
    /// The levels that this CPU has, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        let best = Level::new();
        let levels = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            (best.as_avx512().map(Level::Avx512), "avx512"),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            (best.as_avx2().map(Level::Avx2), "avx2"),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            (best.as_sse4_2().map(Level::Sse4_2), "sse4.2"),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            (best.as_sse2().map(Level::Sse2), "sse2"),
            #[cfg(target_arch = "aarch64")]
            (best.as_neon().map(Level::Neon), "neon"),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            (best.as_wasm_simd128().map(Level::WasmSimd128), "simd128"),
            (best.is_fallback().then_some(best), "fallback"),
        ];
        levels.into_iter().filter_map(|(level, name)| Some(Self { level: level?, name }))
    }

    /// One of `avx512`, `avx2`, `sse4.2`, `sse2`, `neon`, `simd128` and `fallback`.
    pub fn name(self) -> &'static str {
        self.name
    }
}

/// The name of the best [`SimdLevel`] of this CPU, which is what an index uses.
pub fn simd_level() -> &'static str {
    SimdLevel::available().next().map_or("fallback", SimdLevel::name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Aabb, Index, Obb,
        index::{IndexView, Query},
    };

    /// Only a test build has the scalar level on a CPU with SIMD.
    #[test]
    fn the_fallback_answers_as_the_best_level_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut square = |size: f64| Aabb::from_xywh(1e3 * rng.f64(), 1e3 * rng.f64(), size, size);
        let index = Index::build((0..20_000_u32).map(|key| (key, square(5.0)))).unwrap();
        let fallback = SimdLevel { level: Level::fallback(), name: "fallback" };
        let (mut scalar, mut best) = (IndexView::with_simd(fallback), IndexView::new());
        for size in 0..300 {
            let window = square(0.0).expand(f64::from(size * size) / 100.0);
            let query = Query::new(Obb::rotated(window, f64::from(size % 2)));
            for _ in 0..4 {
                assert_eq!(index.query(query, &mut scalar), index.query(query, &mut best));
            }
        }
    }
}
