//! Ink bounds against real meshes.
#![no_main]

#[allow(dead_code, reason = "each target uses a part")]
#[path = "../../tests/core/support/mod.rs"]
mod support;

use support::{dice::Dice, meshes};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    meshes::assert_within_ink(&meshes::shape(&mut Dice::new(script, 0)));
});
