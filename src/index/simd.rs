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
