//! Batches that move most boxes frame after frame, for which the tree goes loose.

use cull2d::Aabb;
use cull2d::index::{Entry, IndexView};
use fastrand::Rng;

use crate::model::{Model, any_box, any_entry, any_window, random_box, with_any_filter};

const LEN: usize = 6000;

fn scatter(model: &mut Model, rng: &mut Rng, new_entry: fn(&mut Rng) -> Entry) {
    let updates: Vec<_> = (0..model.rows.len()).map(|at| (at, new_entry(rng))).collect();
    model.update_many(updates);
}

fn small(rng: &mut Rng) -> Entry {
    random_box(rng, [9, 9]).into()
}

/// Whether a small window in the middle visits most nodes.
fn scans(model: &Model) -> bool {
    let mut view = IndexView::new();
    model.assert_exact(Aabb::new(0.0, 0.0, 40.0, 40.0), &mut view);
    view.nodes_visited() > model.index.stats().nodes / 2
}

#[test]
fn one_batch_leaves_a_tight_tree_and_a_run_of_them_a_loose_one_until_queries_tighten_it() {
    let mut rng = Rng::with_seed(50);
    let mut model = Model::new((0..LEN).map(|_| small(&mut rng)));
    let loose = [(); 3].map(|()| {
        scatter(&mut model, &mut rng, small);
        scans(&model)
    });
    assert_eq!(loose, [false, true, true]);
    let scanning = (0..200).take_while(|_| scans(&model)).count();
    assert!((16..100).contains(&scanning), "{scanning}");

    let with_both_trees = model.index.bytes();
    model.update(0, small(&mut rng));
    assert!(model.index.bytes() < with_both_trees * 3 / 4);
    assert!(!scans(&model));
    model.assert_consistent();
}

#[test]
fn the_tree_stays_tight_for_many_queries_a_frame_and_for_a_walker_of_nodes() {
    for walks_nodes in [false, true] {
        let mut rng = Rng::with_seed(51);
        let mut model = Model::new((0..LEN).map(|_| small(&mut rng)));
        for _ in 0..5 {
            scatter(&mut model, &mut rng, small);
            assert!(!scans(&model));
            if walks_nodes {
                model.index.root().unwrap();
            } else {
                assert!((0..40).all(|_| !scans(&model)));
            }
        }
    }
}

#[test]
fn every_edit_and_query_is_right_on_a_loose_tree_and_across_its_tightening() {
    for seed in 0..6 {
        let (mut rng, mut view) = (Rng::with_seed(seed), IndexView::new());
        let new_entry = [small, |rng: &mut Rng| any_box(rng).into(), any_entry][seed as usize % 3];
        let mut model = Model::counted(7, (0..900).map(|_| new_entry(&mut rng)));
        for _ in 0..30 {
            (0..rng.u8(..4)).for_each(|_| scatter(&mut model, &mut rng, new_entry));
            for _ in 0..rng.u8(..40) {
                for _ in 0..[0, 1, 100][rng.usize(..3)] {
                    let window = any_window(&mut rng);
                    model.assert_exact(with_any_filter(&mut rng, window.into()), &mut view);
                }
                if rng.u8(..30) == 0 {
                    model.index.root();
                }
                assert_eq!(model.index.validate(), Ok(()));
                model.edit(&mut rng, 900, new_entry);
            }
            model.assert_consistent();
        }
    }
}

#[test]
fn threads_agree_while_one_of_them_tightens_the_tree() {
    let mut rng = Rng::with_seed(52);
    let mut model = Model::new((0..LEN).map(|_| small(&mut rng)));
    (0..3).for_each(|_| scatter(&mut model, &mut rng, small));
    assert!(scans(&model));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..200).for_each(|_| _ = scans(&model)));
        }
    });
    assert!(!scans(&model));
}

#[test]
fn small_batches_of_far_moves_loosen_the_tree_where_it_stands_and_every_edit_is_still_right() {
    let (mut rng, mut view) = (Rng::with_seed(53), IndexView::new());
    let mut model = Model::new((0..LEN).map(|_| small(&mut rng)));
    let visits = |model: &Model| {
        let mut view = IndexView::new();
        model.assert_exact(Aabb::new(0.0, 0.0, 40.0, 40.0), &mut view);
        view.nodes_visited()
    };
    let tight = visits(&model);
    for frame in 0..12 {
        let updates: Vec<_> =
            (0..LEN / 50).map(|_| (rng.usize(..LEN / 2), small(&mut rng))).collect();
        model.update_many(updates);
        if frame == 3 {
            assert!(visits(&model) > 2 * tight && !scans(&model));
        }
        (0..20).for_each(|_| model.edit(&mut rng, LEN, any_entry));
        model.assert_exact(any_window(&mut rng), &mut view);
        assert_eq!(model.index.validate(), Ok(()));
    }
    model.index.root();
    model.update(0, small(&mut rng));
    model.assert_consistent();
    assert!(!scans(&model));
}
