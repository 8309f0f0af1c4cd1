//! Edit sequences against the plain model.
#![no_main]

#[allow(dead_code, reason = "each target uses a part")]
#[path = "../../tests/core/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let edits = 4 + script.len() / 48;
    support::sight::assert_edits_match_the_model(&mut support::dice::Dice::new(script, 0), edits);
});
