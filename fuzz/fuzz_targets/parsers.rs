//! The parsers of generated scenes and of option values: what they accept must be fit for use.
#![no_main]

#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../../src/bin/cull2d/values.rs"]
mod values;

use cull2d::generate::{MAX_COUNT, Recipe};
use cull2d::{Aabb, At, Custom, Scene, Shape};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for text in [text, &format!("gen:{text}")] {
        if let Ok(recipe) = text.parse::<Recipe>() {
            assert!(recipe.count <= MAX_COUNT);
            assert_eq!(recipe.to_string().parse(), Ok(recipe));
            let small = Recipe { count: recipe.count % 300, ..recipe };
            assert_eq!(small.build().leaf_count(), u64::from(small.count));
        }
    }

    let mut scene = Scene::new();
    let points = values::lasso(text)
        .map_or(Vec::new(), |lasso| lasso.0)
        .into_iter()
        .chain(values::point(text));
    for bounds in [Ok(Aabb::of_points(points)), values::corners(text), values::view(text)]
        .into_iter()
        .flatten()
    {
        scene.insert(At::aside(), (), Custom::new(bounds)).expect("a scene takes what was parsed");
    }
    if let Ok(color) = values::color(text) {
        scene
            .insert(At::aside(), (), Shape::new(Aabb::EMPTY).fill(color))
            .expect("a scene takes the colour");
    }
    assert!(values::pair(text).ok().is_none_or(|pair| !pair.contains(&0)));
    assert!(values::share(text).ok().is_none_or(|share| share > 0.0 && share <= 1.0));
    assert!(
        values::distance(text).ok().is_none_or(|distance| distance.is_finite() && distance >= 0.0)
    );
    assert!(values::mode(text).ok().is_none_or(|mode| values::mode_name(mode) == text));
});
