use std::collections::HashSet;

use cull2d::{
    Aabb, Index, Obb,
    index::{Entry, Handle, IndexView, Order, Query, SimdLevel, simd_level},
    kurbo::{Affine, Vec2},
};
use fastrand::Rng;

use crate::model::{Model, any_box, any_entry, any_window, random_box, turned, with_any_filter};

pub fn views() -> Vec<IndexView> {
    SimdLevel::available().map(IndexView::with_simd).collect()
}

#[test]
fn the_level_in_use_is_the_best_available() {
    assert_eq!(SimdLevel::available().next().map(SimdLevel::name), Some(simd_level()));
}

#[test]
fn every_level_agrees_with_brute_force_at_every_size() {
    let (mut rng, mut views) = (Rng::with_seed(1), views());
    for len in (0..=300).chain([511, 512, 513, 4095, 4096, 4097, 70_000]) {
        let model = Model::new((0..len).map(|_| any_box(&mut rng)));
        assert_eq!(model.index.validate(), Ok(()));
        for _ in 0..25 {
            let window = any_window(&mut rng);
            let expected = model.expected(window);
            for view in &mut views {
                assert_eq!(model.index.query(window, view), expected, "{len} boxes, {window:?}");
            }
        }
    }
}

#[test]
fn answers_of_every_length_are_sorted() {
    let (mut rng, mut views) = (Rng::with_seed(2), views());
    let mut columns: Vec<i32> = (0..100_000).collect();
    rng.shuffle(&mut columns);
    let index = Index::build(
        (0..).zip(&columns).map(|(key, &x)| (key, Aabb::from_xywh(x.into(), 0.0, 0.0, 1.0))),
    );
    let index: Index = index.unwrap();
    for len in 1..=1200 {
        let left = rng.i32(0..90_000);
        for view in &mut views {
            let found = index.query(Aabb::from_xywh(left.into(), 0.0, (len - 1).into(), 1.0), view);
            assert_eq!(found.len(), len as usize);
            assert!(found.is_sorted_by(|a, b| a < b));
            assert!(found.iter().all(|&key| (left..left + len).contains(&columns[key as usize])));
        }
    }
}

#[test]
fn margins_categories_and_zoom_ranges_filter_exactly() {
    let (mut rng, mut views) = (Rng::with_seed(3), views());
    for len in [1, 40, 700, 9000] {
        let model = Model::new((0..len).map(|_| any_entry(&mut rng)));
        for _ in 0..150 {
            let window = any_window(&mut rng);
            let query = with_any_filter(&mut rng, window.into());
            views.iter_mut().for_each(|view| model.assert_exact(query, view));
        }
    }
}

#[test]
fn turned_windows_miss_nothing_and_add_only_slack() {
    let (mut rng, mut views) = (Rng::with_seed(4), views());
    let plain = Model::new((0..9000).map(|_| any_box(&mut rng)));
    let rich = Model::new((0..9000).map(|_| any_entry(&mut rng)));
    for model in [plain, rich] {
        for round in 0..200 {
            let upright = any_window(&mut rng);
            let mut window = turned(&mut rng, upright);
            if round % 10 == 0 {
                window.local.max.y = window.local.min.y;
            }
            let loose = Obb::new(window.local.expand(0.05), window.transform);
            let query = with_any_filter(&mut rng.clone(), window.into());
            let loose = with_any_filter(&mut rng, loose.into());
            views.iter_mut().for_each(|view| model.assert_between(query, loose, view));
        }
    }
}

#[test]
fn unbounded_empty_and_singular_windows_work() {
    let mut rng = Rng::with_seed(5);
    let (plain, rich) = (
        Model::new((0..3000).map(|_| any_box(&mut rng))),
        Model::new((0..3000).map(|_| any_entry(&mut rng))),
    );
    let unit = Aabb::new(0.0, 0.0, 1.0, 1.0);
    let queries: [Query; _] = [
        Aabb::EVERYTHING.into(),
        Aabb::EMPTY.into(),
        Aabb::new(5.0, 0.0, 4.0, 9.0).into(),
        Aabb::new(f64::NAN, 0.0, 4.0, 9.0).into(),
        Aabb::new(f64::NEG_INFINITY, 0.0, 10.0, f64::INFINITY).into(),
        Aabb::new(1e300, 1e300, 2e300, 2e300).into(),
        Aabb::new(-1e300, -1e300, 0.0, 0.0).into(),
        Obb::new(Aabb::EVERYTHING, Affine::rotate(1.0)).into(),
        Obb::new(unit.expand(1e200), Affine::rotate(1.0)).into(),
        Obb::new(unit, Affine::scale(0.0)).into(),
        Obb::new(unit, Affine::new([512.0, 512.0, 0.0, 0.0, 0.5, 0.0])).into(),
        Obb::new(unit, Affine::new([512.0, 512.0, 256.0, 256.0, 0.5, 0.0])).into(),
        Obb::new(unit, Affine::scale(f64::NAN)).into(),
        Query::new(unit).pixel_size(f64::INFINITY),
        Query::new(unit).pixel_size(f64::NAN),
        Query::new(unit).zoom(f64::NAN),
        Query::new(unit).zoom(f64::NEG_INFINITY),
        Query::new(unit).zoom(1e300),
    ];
    for view in &mut views() {
        for query in queries {
            // Repeats let the view build its list.
            for model in [&plain, &rich, &Model::default()] {
                (0..6).for_each(|_| model.assert_exact(query, view));
            }
        }
    }
}

#[test]
fn a_moving_camera_is_right_and_seldom_walks_the_tree() {
    let mut rng = Rng::with_seed(6);
    let plain = Model::new((0..8000).map(|_| any_box(&mut rng)));
    let rich = Model::new((0..8000).map(|_| any_entry(&mut rng)));
    for (mut model, mut view) in views()
        .into_iter()
        .zip([plain, rich].into_iter().cycle())
        .map(|(view, model)| (model, view))
    {
        let mut walks = 0;
        for frame in 0..600 {
            let time = f64::from(frame) / 150.0;
            let center = (Vec2::from_angle(time) * 300.0).round().to_point();
            let window = Aabb::of_points([center]).expand((150.0 + 50.0 * time.sin()).round());
            let query = Query::new(window).zoom(time).pixel_size(f64::from(frame / 50) / 4.0);
            model.assert_exact(query.categories(if frame < 300 { 3 } else { 6 }), &mut view);
            walks += usize::from(view.nodes_visited() > 0);
            if frame % 100 == 99 {
                model.update(frame as usize, window);
            }
        }
        assert!(walks < 100, "{walks} walks");
    }
}

#[test]
fn a_large_window_that_turns_as_it_pans_stays_right() {
    let mut rng = Rng::with_seed(12);
    let plain = Model::new((0..20_000).map(|_| any_box(&mut rng)));
    let rich = Model::new((0..20_000).map(|_| any_entry(&mut rng)));
    for (model, mut view) in [&plain, &rich].into_iter().cycle().zip(views()) {
        for frame in 0..150 {
            let time = f64::from(frame) / 100.0;
            let upright = Aabb::from_xywh(400.0 * time - 900.0, -600.0, 1200.0, 1000.0);
            let query = |window| Query::new(Obb::rotated(window, time)).zoom(3.0 * time);
            model.assert_between(query(upright), query(upright.expand(0.05)), &mut view);
        }
    }
}

#[test]
fn one_view_tells_indexes_and_their_clones_apart() {
    let (mut rng, mut view) = (Rng::with_seed(7), IndexView::new());
    let mut first = Model::new((0..500).map(|_| random_box(&mut rng, [30, 30])));
    let (mut second, window) = (first.clone(), Aabb::new(-300.0, -300.0, 300.0, 300.0));
    for at in 0..20 {
        first.update(at, window);
        second.update(at + 100, window);
        for model in [&first, &second] {
            (0..at).for_each(|_| model.assert_exact(window, &mut view));
        }
    }
}

#[test]
fn other_orders_and_other_key_types_give_the_same_items() {
    let mut rng = Rng::with_seed(8);
    let boxes: Vec<_> = (0..5000).map(|_| random_box(&mut rng, [20, 20])).collect();
    let mut model = Model::new(boxes.iter().copied());
    let wide = Index::build(model.rows.iter().map(|row| ((row.key, 'x'), row.entry))).unwrap();
    let (mut view, mut wide_view) = (IndexView::new(), IndexView::new());
    for round in 0..200 {
        let window = any_window(&mut rng);
        let (query, mut expected) = (Query::new(window), model.expected(window));
        if round < 100 {
            assert!(wide.query(query, &mut wide_view).iter().map(|key| &key.0).eq(&expected));
        } else {
            model.edit(&mut rng, 5000, |rng| random_box(rng, [20, 20]).into());
            expected = model.expected(window);
        }
        assert_eq!(model.index.query(query, &mut view), expected);
        assert!(
            model.index.query(query.order(Order::Reverse), &mut view).iter().rev().eq(&expected)
        );
        assert_eq!(model.index.query(query, &mut view), expected);
        let mut unordered = model.index.query(query.order(Order::Any), &mut view).to_vec();
        unordered.sort_unstable();
        expected.sort_unstable();
        assert_eq!(unordered, expected);
    }
}

#[test]
fn sorting_by_depth_keeps_ties_in_paint_order() {
    let (mut rng, mut view) = (Rng::with_seed(9), IndexView::new());
    let model = Model::new((0..3000).map(|_| any_box(&mut rng)));
    let depths: [fn(u32) -> f64; 4] = [
        |key| f64::from(key % 7) - 3.0,
        |key| 1e12 + f64::from(key) * 1e-9,
        |key| {
            [f64::NEG_INFINITY, -1e308, 0.0, 1e-300, 1e308, f64::INFINITY, f64::NAN]
                [key as usize % 7]
        },
        |_| 1.0,
    ];
    for depth in depths.into_iter().cycle().take(120) {
        let query = Query::new(any_window(&mut rng));
        let mut expected = model.expected(query);
        expected.sort_by(|&a, &b| depth(a).total_cmp(&depth(b)));
        assert_eq!(model.index.query_sorted(query, &mut view, depth), expected);
        expected.reverse();
        assert_eq!(
            model.index.query_sorted(query.order(Order::Reverse), &mut view, depth),
            expected
        );
    }
}

#[test]
fn changes_list_what_entered_and_left() {
    let (mut rng, mut view) = (Rng::with_seed(10), IndexView::new());
    let mut model = Model::new((0..1000).map(|_| any_box(&mut rng)));
    let mut before: HashSet<Handle> = HashSet::new();
    let handles = |items: &[(Handle, u32)]| items.iter().map(|item| item.0).collect::<HashSet<_>>();
    for _ in 0..200 {
        (0..rng.u8(0..30))
            .for_each(|_| model.edit(&mut rng, 1000, |rng| Entry::from(any_box(rng))));
        let window = any_window(&mut rng);
        model.assert_exact(window, &mut view);
        let changes = model.index.query_changes(window, &mut view);
        assert!(changes.visible.iter().map(|item| item.1).eq(model.expected(window)));
        let now = handles(changes.visible);
        assert_eq!(handles(changes.entered), &now - &before);
        assert_eq!(handles(changes.left), &before - &now);
        before = now;
    }
    let changes = model.index.clone().query_changes(Aabb::EVERYTHING, &mut view);
    assert_eq!((changes.entered, handles(changes.left)), (changes.visible, before));
}

#[test]
fn several_threads_query_one_index() {
    let mut rng = Rng::with_seed(11);
    let model = &Model::new((0..5000).map(|_| any_box(&mut rng)));
    std::thread::scope(|scope| {
        for mut view in views() {
            let mut rng = rng.fork();
            scope.spawn(move || {
                (0..50).for_each(|_| model.assert_exact(any_window(&mut rng), &mut view))
            });
        }
    });
}

#[test]
fn keys_that_count_up_come_back_right_by_every_way_and_after_the_edit_that_ends_the_count() {
    for (first, len) in [(0, 40_000), (u32::MAX - 999, 3000), (5, 0)] {
        let mut rng = Rng::with_seed(first.into());
        let mut model = Model::counted(first, (0..len).map(|_| random_box(&mut rng, [9, 9])));
        for _ in 0..6 {
            for simd in SimdLevel::available().take(2) {
                let mut view = IndexView::with_simd(simd);
                for half in [3, 40, 150, 330, 520, 680, 900] {
                    let window = Aabb::new(0.0, 0.0, 0.0, 0.0).expand(half.into());
                    for step in 0..5 {
                        let shift = f64::from(step * half / 100);
                        model.assert_exact(window.translate((shift, 0.0).into()), &mut view);
                    }
                }
            }
            model.insert(cull2d::index::Place::Top, random_box(&mut rng, [9, 9]));
            model.edit(&mut rng, len + 9, |rng| random_box(rng, [9, 9]).into());
        }
    }
}
