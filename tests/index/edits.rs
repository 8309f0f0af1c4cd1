use cull2d::{
    Aabb, Error, Index,
    index::{Entry, Handle, IndexView, Place, ZoomRange},
};
use fastrand::Rng;

use crate::model::{Model, any_box, any_entry, any_window, random_box, with_any_filter};

#[test]
fn random_edits_agree_with_a_plain_list() {
    for seed in 0..4 {
        let (mut rng, mut view, mut model) =
            (Rng::with_seed(seed), IndexView::new(), Model::default());
        for (phase, target) in [20_usize, 700, 0, 5000, 300, 1500].into_iter().enumerate() {
            // Traits arrive in an index that has long had none.
            let is_rich = seed % 2 == 1 && phase > 0;
            let new_entry = if is_rich { any_entry } else { |rng: &mut Rng| any_box(rng).into() };
            for step in 0..2000 + 3 * target.abs_diff(model.rows.len()) {
                model.edit(&mut rng, target, new_entry);
                if step % 16 == 0 {
                    let window = any_window(&mut rng);
                    model.assert_exact(with_any_filter(&mut rng, window.into()), &mut view);
                }
                if step % (model.rows.len() / 4 + 1) == 0 {
                    model.assert_consistent();
                    let merged =
                        model.showable().fold(Entry::NOTHING, |all, row| all.merge(row.entry));
                    assert_eq!(model.index.summary(), merged);
                }
            }
        }
    }
}

#[test]
fn refused_edits_change_nothing() {
    let mut rng = Rng::with_seed(20);
    let mut model = Model::new((0..100).map(|_| any_box(&mut rng)));
    let stale = model.rows[7].handle;
    model.remove(7);
    // This takes the removed item's storage.
    let live = model.insert(Place::Top, Aabb::new(0.0, 0.0, 1.0, 1.0));
    let good = Entry::from(Aabb::new(2.0, 2.0, 3.0, 3.0));
    let stamp = model.index.root().unwrap().stamp();
    let index = &mut model.index;

    let refusals = [
        index.remove(stale).err(),
        index.update(stale, good).err(),
        index.update_many(&[(live, good), (stale, good)]).err(),
        index.insert(Place::Above(stale), 0, good).err(),
        index.reorder(stale, Place::Top).err(),
        index.reorder(live, Place::Below(stale)).err(),
        index.set_key(stale, 0).err(),
        index.set_hidden(stale, true).err(),
        index.raise(stale).err(),
        index.lower(stale).err(),
        index.get(stale).err(),
        index.rank(stale).err(),
        Index::<u32>::new().remove(live).err(),
    ];
    assert!(refusals.iter().all(|error| *error == Some(Error::StaleHandle)), "{refusals:?}");

    for bad in [
        Aabb::new(0.0, f64::NAN, 1.0, 1.0).into(),
        Entry { margin: f32::NAN, ..good },
        Entry { margin: f32::INFINITY, ..good },
        Entry { zoom: ZoomRange { min: 0.0, max: f32::NAN }, ..good },
    ] {
        let batch = |len| std::iter::repeat_n((0, good), len).chain([(0, bad)]);
        let refusals = [
            index.insert(Place::Top, 0, bad).err(),
            index.update(live, bad).err(),
            index.update_many(&[(live, good), (live, bad)]).err(),
            index.extend(batch(2)).err(),
            index.extend(batch(500)).err(),
            Index::build(batch(2)).err(),
        ];
        assert!(refusals.iter().all(|error| matches!(error, Some(Error::NotFinite(_)))), "{bad:?}");
    }
    assert!(matches!(index.update(live, Entry { margin: -1.0, ..good }), Err(Error::Negative(_))));

    assert_eq!(index.root().unwrap().stamp(), stamp);
    model.assert_consistent();
    model.assert_exact(good.bounds, &mut IndexView::new());
}

#[test]
fn handles_are_eight_bytes_even_when_optional() {
    assert_eq!((size_of::<Handle>(), size_of::<Option<Handle>>()), (8, 8));
}

#[test]
fn filling_and_emptying_does_not_leak() {
    let (mut rng, mut index) = (Rng::with_seed(21), Index::new());
    let sizes: Vec<usize> = (0..12)
        .map(|_| {
            let handles = index.extend((0..2000).map(|key| (key, any_box(&mut rng)))).unwrap();
            handles.into_iter().for_each(|handle| _ = index.remove(handle).unwrap());
            index.bytes()
        })
        .collect();
    assert_eq!((index.summary(), index.root().is_none()), (Entry::NOTHING, true));
    assert!(sizes[11] <= sizes[1] * 5 / 4, "{sizes:?}");
}

/// The mean count of nodes that unrelated small windows visit.
fn visits(index: &Index) -> f64 {
    let (mut rng, mut view) = (Rng::with_seed(22), IndexView::new());
    let visited = (0..500).map(|_| {
        index.query(random_box(&mut rng, [60, 60]), &mut view);
        view.nodes_visited()
    });
    visited.sum::<usize>() as f64 / 500.0
}

#[test]
fn the_tree_stays_in_shape_under_jumps_and_under_drift() {
    const LEN: usize = 20_000;
    for is_drift in [false, true] {
        let mut rng = Rng::with_seed(23);
        let mut model = Model::new((0..LEN).map(|_| random_box(&mut rng, [10, 10])));
        assert!(model.index.bytes() <= 48 * LEN);
        for step in 0..15 * LEN {
            // A drifting box keeps its heading, and so leaves its neighbours far behind.
            let at = if is_drift { step % 2000 } else { rng.usize(0..LEN) };
            let drifted = model.rows[at]
                .entry
                .bounds
                .translate(((at % 7) as f64 - 3.0, (at % 5) as f64 - 2.0).into());
            let touched = model.index.stats().nodes_touched;
            model.update(at, if is_drift { drifted } else { random_box(&mut rng, [10, 10]) });
            assert!(model.index.stats().nodes_touched - touched < 400);
        }
        let fresh = Model::new(model.rows.iter().map(|row| row.entry));
        let (worn, fresh) = (visits(&model.index), visits(&fresh.index));
        assert!(worn < 1.3 * fresh, "{worn} nodes against {fresh}; drift: {is_drift}");
    }
}

#[test]
fn a_handle_stays_stale_however_often_its_storage_is_reused() {
    let (mut index, bounds) = (Index::new(), Aabb::new(0.0, 0.0, 1.0, 1.0));
    let first = index.insert(Place::Top, 0_u32, bounds).unwrap();
    index.remove(first).unwrap();
    for key in 1..140_000 {
        let handle = index.insert(Place::Top, key, bounds).unwrap();
        assert!(index.get(first).is_err(), "{key}");
        assert_eq!(index.remove(handle), Ok(key));
    }
    assert!(index.bytes() < 20_000);
}
