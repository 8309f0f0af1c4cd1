//! Scenes that are awkward for f32 or for a tree must give right answers, and not by scanning.

use cull2d::{
    Aabb, Obb,
    index::{Entry, IndexView, Place, Query},
    kurbo::Vec2,
};
use fastrand::Rng;

use crate::model::{Model, random_box, turned};

const LEN: usize = 6000;
const FAR: Vec2 = Vec2::new(1e12, -3e12);

/// Boxes that f32 does not hold exactly.
fn scatter(rng: &mut Rng, offset: Vec2) -> Vec<Aabb> {
    let mut place =
        || random_box(rng, [10, 10]).translate(offset + Vec2::new(rng.f64(), rng.f64()));
    (0..LEN).map(|_| place()).collect()
}

/// The same boxes, loaded at once and inserted one by one.
fn both_ways(boxes: &[Aabb]) -> [Model; 2] {
    let mut grown = Model::default();
    boxes.iter().for_each(|&bounds| _ = grown.insert(Place::Top, bounds));
    [Model::new(boxes.iter().copied()), grown]
}

#[track_caller]
fn assert_sharp_and_quick(model: &Model, offset: Vec2) {
    assert_sharp_within(model, offset, 20);
}

/// Small windows get precise answers from fewer than `most_nodes` on average, of about 400.
#[track_caller]
fn assert_sharp_within(model: &Model, offset: Vec2, most_nodes: usize) {
    let mut rng = Rng::with_seed(30);
    model.assert_consistent();
    let mut visited = 0;
    for round in 0..100 {
        let window = random_box(&mut rng, [40, 40]).translate(offset);
        let window = if round % 2 == 0 { window.into() } else { turned(&mut rng, window) };
        let (loose, mut view) =
            (Obb::new(window.local.expand(0.1), window.transform), IndexView::new());
        model.assert_between(window.into(), loose.into(), &mut view);
        visited += view.nodes_visited();
    }
    assert!(visited < 100 * most_nodes, "{} nodes a query", visited / 100);
}

#[test]
fn a_scene_far_from_zero_keeps_its_precision() {
    for model in both_ways(&scatter(&mut Rng::with_seed(31), FAR)) {
        assert_sharp_and_quick(&model, FAR);
    }
}

#[test]
fn a_batch_can_move_the_whole_scene_far_away() {
    let boxes = scatter(&mut Rng::with_seed(32), Vec2::ZERO);
    let mut model = Model::new(boxes.iter().copied());
    model.update_many(boxes.iter().map(|bounds| bounds.translate(FAR).into()).enumerate());
    assert_sharp_and_quick(&model, FAR);
}

#[test]
fn an_outlier_spoils_nothing_even_when_it_comes_first() {
    let unit = Aabb::new(0.0, 0.0, 1.0, 1.0);
    let outliers = [
        unit.translate(Vec2::new(-7e12, 5e12)),
        unit.translate(Vec2::new(1e300, -1e300)),
        unit.expand(1e300),
        Aabb::EVERYTHING,
        Aabb::new(f64::INFINITY, 0.0, f64::INFINITY, 0.0),
    ];
    for (outlier, offset) in
        outliers.into_iter().flat_map(|outlier| [(outlier, Vec2::ZERO), (outlier, FAR)])
    {
        let mut boxes = scatter(&mut Rng::with_seed(33), offset);
        boxes[0] = outlier;
        for model in both_ways(&boxes) {
            assert_sharp_and_quick(&model, offset);
            assert!(model.index.query(outlier, &mut IndexView::new()).contains(&model.rows[0].key));
        }
    }
}

#[test]
fn identical_boxes_are_found_together_and_cost_others_nothing() {
    let heap = Aabb::new(5000.0, 5000.0, 5000.0, 5000.0);
    let mut boxes = scatter(&mut Rng::with_seed(34), Vec2::ZERO);
    boxes.extend([heap; LEN]);
    for mut model in both_ways(&boxes) {
        assert_sharp_and_quick(&model, Vec2::ZERO);
        model.assert_exact(heap, &mut IndexView::new());
        (0..LEN).for_each(|at| model.update(LEN + at, boxes[at]));
        assert_sharp_and_quick(&model, Vec2::ZERO);
    }
}

#[test]
fn boxes_that_start_as_one_placeholder_find_their_places() {
    let boxes = scatter(&mut Rng::with_seed(36), Vec2::ZERO);
    for placeholder in [Aabb::EMPTY, Aabb::EVERYTHING, Aabb::new(-2e3, -2e3, 2e3, 2e3)] {
        let [mut singly, mut at_once] = [(); 2].map(|()| Model::new([placeholder; LEN]));
        boxes.iter().enumerate().for_each(|(at, &bounds)| singly.update(at, bounds));
        at_once.update_many(boxes.iter().map(|&bounds| bounds.into()).enumerate());
        // Among finite placeholders that all cover it, a box has no sign of where to go.
        assert_sharp_within(&singly, Vec2::ZERO, if placeholder.is_finite() { 100 } else { 20 });
        assert_sharp_and_quick(&at_once, Vec2::ZERO);
    }
}

#[test]
fn boxes_at_every_scale_make_a_sound_tree() {
    let mut rng = Rng::with_seed(37);
    let at = |nth: i32| 0.5_f64.powi(nth % 230 - 115) * f64::from(1 + nth % 7);
    let boxes: Vec<_> = (0..LEN as i32).map(|nth| Aabb::new(at(nth), 0.0, at(nth), 0.0)).collect();
    for model in both_ways(&boxes) {
        model.assert_consistent();
        for _ in 0..50 {
            let window = Aabb::new(0.0, -1.0, at(rng.i32(0..9999)), 1.0);
            model.assert_between(window.into(), Aabb::EVERYTHING.into(), &mut IndexView::new());
        }
    }
}

#[test]
fn a_window_that_just_touches_finds_the_box_at_any_scale() {
    let mut rng = Rng::with_seed(35);
    for scale in [1e-40, 1e-9, 1.0, 1e9, 1e25, 1e40] {
        let mut at = || scale * (rng.f64() - 0.3);
        let entries: Vec<_> = (0..300)
            .map(|nth| Entry {
                margin: (nth % 3) as f32 / 3.0,
                ..Aabb::from_xywh(at(), at(), at() / 99.0, at() / 99.0).into()
            })
            .collect();
        let (model, mut view) = (Model::new(entries), IndexView::new());
        let pixel_size = (scale / 77.0).min(1e30);
        for row in &model.rows {
            for corner in
                row.entry.bounds.expand(f64::from(row.entry.margin) * pixel_size).corners()
            {
                let query = Query::new(Aabb::of_points([corner])).pixel_size(pixel_size);
                assert!(model.index.query(query, &mut view).contains(&row.key), "{row:?}");
            }
        }
    }
}
