//! What a view or an index remembers between queries, against the plain list.

use cull2d::{
    Aabb,
    index::{Entry, IndexView, Order, Place, Query},
    kurbo::Vec2,
};
use fastrand::Rng;

use crate::{
    model::{Model, any_box, any_entry, random_box},
    queries::views,
};

fn bare(rng: &mut Rng) -> Entry {
    any_box(rng).into()
}

fn with_each_view<T: Copy>(cases: [T; 2]) -> impl Iterator<Item = (T, IndexView)> {
    cases.into_iter().flat_map(|case| views().into_iter().map(move |view| (case, view)))
}

/// Asks in one of the ways that share a view's memory.
#[track_caller]
fn assert_in_any_manner(model: &Model, window: Aabb, view: &mut IndexView, rng: &mut Rng) {
    let (query, mut expected) = (Query::new(window), model.expected(window));
    let found = match rng.u8(0..24) {
        0 => model.index.query_changes(query, view).visible.iter().map(|item| item.1).collect(),
        1 => {
            expected.reverse();
            model.index.query(query.order(Order::Reverse), view).to_vec()
        }
        2 => {
            let mut found = model.index.query(query.order(Order::Any), view).to_vec();
            found.sort_unstable();
            expected.sort_unstable();
            found
        }
        3 => return model.assert_exact(Aabb::EMPTY, view),
        _ => model.index.query(query, view).to_vec(),
    };
    assert_eq!(found, expected, "{window:?}");
}

#[test]
fn small_unrelated_windows_on_a_small_index_stop_walking_the_tree() {
    let mut rng = Rng::with_seed(1);
    for mut view in views() {
        let mut model = Model::new((0..1200).map(|_| bare(&mut rng)));
        for _ in 0..3 {
            let mut walks = Vec::new();
            for _ in 0..600 {
                let window = random_box(&mut rng, [30, 30]);
                assert_in_any_manner(&model, window, &mut view, &mut rng);
                walks.push(usize::from(view.nodes_visited() > 0));
            }
            let [early, late] = [&walks[..100], &walks[500..]].map(|w| w.iter().sum::<usize>());
            assert!(early > 80 && late < 20, "{early} and {late} walks");
            (0..40).for_each(|_| model.edit(&mut rng, 1200, bare));
        }
    }
}

#[test]
fn a_camera_is_right_at_every_speed_and_zoom() {
    let mut rng = Rng::with_seed(2);
    // Edges on a coarse grid meet the window's exactly, many at a time.
    let on_grid = |rng: &mut Rng| {
        let [x, y] = [(); 2].map(|()| 16.0 * f64::from(rng.i32(-60..60)));
        Entry::from(Aabb::from_xywh(x, y, 16.0, 32.0))
    };
    let kinds: [fn(&mut Rng) -> Entry; 2] = [bare, on_grid];
    for (len, outlier) in [(200, None), (1500, Some(1e9)), (6000, None), (6000, Some(1e30))] {
        for (new_entry, mut view) in with_each_view(kinds) {
            let mut model = Model::counted(len % 7, (0..len).map(|_| new_entry(&mut rng)));
            if let Some(far) = outlier {
                model.insert(Place::Top, Aabb::new(far, far, far, far));
            }
            for half in [0.0, 8.0, 64.0, 256.0, 800.0] {
                let mut window = random_box(&mut rng, [0, 0]).expand(half);
                // Powers of two keep the windows exact in f32.
                let speed = f64::from(1 << rng.u8(0..10)) / 128.0;
                let step = Vec2::new(speed, speed * f64::from(rng.i8(-1..2)));
                for frame in 0..120 {
                    window = window.translate(step).expand(f64::from(frame / 40) * speed / 2.0);
                    assert_in_any_manner(&model, window, &mut view, &mut rng);
                }
                (0..10).for_each(|_| model.edit(&mut rng, len as usize, new_entry));
            }
        }
    }
}

#[test]
fn a_window_whose_edges_wander_apart_and_turn_back_stays_right() {
    let mut rng = Rng::with_seed(7);
    for (len, mut view) in with_each_view([150, 3000]) {
        let model = Model::new((0..len).map(|_| random_box(&mut rng, [60, 60])));
        for _ in 0..20 {
            let Aabb { min, max } = random_box(&mut rng, [0, 0]).expand(rng.i32(40..120).into());
            let (mut edges, mut steps) = ([min.x, min.y, max.x, max.y], [0.0; 4]);
            for _ in 0..150 {
                steps[rng.usize(..4)] = f64::from(rng.i8(-12..=12)) / 8.0;
                edges = std::array::from_fn(|edge| edges[edge] + steps[edge]);
                model.assert_exact(Aabb::new(edges[0], edges[1], edges[2], edges[3]), &mut view);
            }
        }
    }
}

#[test]
fn jumps_beside_a_far_outlier_stay_right() {
    let mut rng = Rng::with_seed(3);
    for (size, mut view) in with_each_view([20, 500]) {
        let mut model = Model::new((0..1000).map(|_| random_box(&mut rng, [20, 20])));
        model.insert(Place::Bottom, Aabb::from_xywh(1e9, -1e9, 0.0, 0.0));
        (0..400).for_each(|_| model.assert_exact(random_box(&mut rng, [size; 2]), &mut view));
    }
}

#[test]
fn large_windows_come_to_walk_only_their_rim_until_an_edit() {
    const LEN: usize = 30_000;
    let mut rng = Rng::with_seed(4);
    let middle = Aabb::new(-600.0, -600.0, 600.0, 600.0);
    let large = |rng: &mut Rng| random_box(rng, [0, 0]).expand(rng.i32(250..900).into());
    let kinds: [fn(&mut Rng) -> Entry; 2] = [bare, any_entry];
    for new_entry in kinds {
        let mut model = Model::new((0..LEN).map(|_| new_entry(&mut rng)));
        for _ in 0..3 {
            let visits = |model: &Model| {
                let mut view = IndexView::new();
                model.assert_exact(middle, &mut view);
                view.nodes_visited()
            };
            let before = visits(&model);
            std::thread::scope(|scope| {
                // A view soon keeps a list and walks no more, so it takes many, whatever levels the CPU has.
                for mut view in std::iter::repeat_with(views).flatten().take(12) {
                    let (model, mut rng) = (&model, rng.fork());
                    scope.spawn(move || {
                        for _ in 0..10 {
                            assert_in_any_manner(model, large(&mut rng), &mut view, &mut rng);
                        }
                    });
                }
            });
            let after = visits(&model);
            assert!(after < before, "{before} and {after} nodes");
            (0..300).for_each(|_| model.edit(&mut rng, LEN, new_entry));
        }
    }
}

#[test]
fn a_scrolling_window_of_unbounded_width_seldom_walks_the_tree() {
    let mut rng = Rng::with_seed(5);
    let model = Model::new((0..10_000).map(|_| bare(&mut rng)));
    for (left, mut view) in with_each_view([f64::NEG_INFINITY, 100.0]) {
        let walks = (0..200).map(f64::from).filter(|&top| {
            model.assert_exact(Aabb::new(left, top, f64::INFINITY, top + 100.0), &mut view);
            view.nodes_visited() > 0
        });
        assert!(walks.count() < 20);
    }
}

#[test]
fn a_crowd_just_outside_a_large_window_costs_it_nothing() {
    let mut rng = Rng::with_seed(6);
    let mut boxes: Vec<_> = (0..10_000).map(|_| random_box(&mut rng, [4, 4])).collect();
    let crowded = |_| Aabb::from_xywh(rng.i32(-9..-3).into(), rng.i32(-9..-3).into(), 0.0, 0.0);
    boxes.extend((0..60_000).map(crowded));
    let model = Model::new(boxes);
    let visits = || {
        let mut view = IndexView::new();
        model.assert_exact(Aabb::new(-2000.0, -2000.0, -16.0, 2000.0), &mut view);
        view.nodes_visited()
    };
    let first = visits();
    assert!((0..80).all(|_| visits() <= first));
    assert!(model.index.bytes() <= 48 * model.index.len());
}
