use std::collections::{HashMap, HashSet};

use cull2d::{
    Aabb, Index,
    index::{Item, Node},
    kurbo::Vec2,
};
use fastrand::Rng;

use crate::model::{Model, any_entry};

/// By id, each node's stamp and the items under it.
type Snapshot = HashMap<usize, (u64, Vec<Item<u32>>)>;

fn visit(node: Node<'_>, snapshot: &mut Snapshot) -> Vec<Item<u32>> {
    let mut items: Vec<_> = node.items().collect();
    assert_eq!(node.is_leaf(), !items.is_empty());
    items.extend(node.children().flat_map(|child| visit(child, snapshot)));
    assert_eq!(node.bounds(), items.iter().map(|item| item.entry.bounds).collect::<Aabb>());
    assert!(snapshot.insert(node.id(), (node.stamp(), items.clone())).is_none());
    items
}

#[test]
fn nodes_hold_what_can_show_and_a_stamp_vouches_for_its_items() {
    let mut rng = Rng::with_seed(40);
    let mut model = Model::new((0..900).map(|_| any_entry(&mut rng)));
    let (mut before, mut kept, mut seen) = (Snapshot::new(), 0, 0);
    for _ in 0..1500 {
        (0..3).for_each(|_| model.edit(&mut rng, 900, any_entry));
        let mut now = Snapshot::new();
        let items = visit(model.index.root().unwrap(), &mut now);
        let found: HashSet<_> = items.iter().map(|item| (item.handle, item.key)).collect();
        assert_eq!(found, model.showable().map(|row| (row.handle, row.key)).collect());
        for (id, (stamp, items)) in &now {
            if let Some((_, old_items)) = before.get(id).filter(|old| old.0 == *stamp) {
                assert_eq!(items, old_items);
                kept += 1;
            }
        }
        seen += now.len();
        before = now;
    }
    assert!(kept > seen * 3 / 4, "only {kept} of {seen} stamps lasted");
}

#[test]
fn reordering_an_item_restamps_exactly_the_nodes_above_it() {
    let mut rng = Rng::with_seed(41);
    let mut model = Model::new((0..3000).map(|_| any_entry(&mut rng)));
    let handle = model.showable().nth(1000).unwrap().handle;
    let (mut before, mut after) = (Snapshot::new(), Snapshot::new());
    visit(model.index.root().unwrap(), &mut before);
    model.index.raise(handle).unwrap();
    visit(model.index.root().unwrap(), &mut after);
    for (id, (stamp, items)) in after {
        assert_eq!(stamp != before[&id].0, items.iter().any(|item| item.handle == handle));
    }
}

#[test]
fn a_batch_of_any_size_leaves_nodes_tight_and_restamps_those_whose_items_changed() {
    for (seed, far) in [(42, 0.0), (43, 1e9)] {
        let mut rng = Rng::with_seed(seed);
        let mut corner = || (far + 3e3 * rng.f64() - 1e3, 3e3 * rng.f64() - 1e3);
        let mut boxes: Vec<_> =
            (0..5000).map(|_| corner()).map(|(x, y)| Aabb::from_xywh(x, y, 9.1, 9.1)).collect();
        let mut index = Index::build((0..).zip(boxes.iter().copied())).unwrap();
        let handles: Vec<_> = index.iter().map(|(handle, _)| handle).collect();
        let mut before = Snapshot::new();
        for count in [0, 2, 9, 300, 1500, 5000, 40].into_iter().cycle().take(28) {
            let reach = [0.5, 0.5, 30.0][rng.usize(..3)];
            let nudge = |_| {
                let (at, step) = (rng.usize(..boxes.len()), (rng.f64() - 0.5, rng.f64() - 0.5));
                boxes[at] = boxes[at].translate(reach * Vec2::from(step));
                (handles[at], boxes[at])
            };
            index.update_many(&(0..count).map(nudge).collect::<Vec<_>>()).unwrap();
            assert_eq!(index.validate(), Ok(()));
            let mut now = Snapshot::new();
            for item in visit(index.root().unwrap(), &mut now) {
                let (stored, exact) = (item.entry.bounds, boxes[item.key as usize]);
                assert!(stored.contains(exact) && exact.expand(1e-3).contains(stored));
            }
            let stands = |id, stamp| before.get(id).filter(|old| old.0 == stamp);
            assert!(now.iter().all(|(id, new)| stands(id, new.0).is_none_or(|old| old.1 == new.1)));
            before = now;
        }
    }
}
