//! Warm queries allocate nothing. Counting takes the global allocator, and so a test binary of its own.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use cull2d::{
    Aabb, Index, Obb,
    index::{IndexView, Order, Query},
};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system allocator unchanged.
#[expect(unsafe_code, reason = "there is no safe way to observe allocations")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got the pointer from the system allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn warm_queries_allocate_nothing() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut square = |size: f64| Aabb::from_xywh(1e3 * rng.f64(), 1e3 * rng.f64(), size, size);
    let index = Index::build((0..30_000_u64).map(|key| (key, square(4.0)))).unwrap();
    let mut queries: Vec<Query> =
        (0..60).map(|nth| square(f64::from(nth * nth) / 3.0).into()).collect();
    let pan = |frame: u32| Aabb::from_xywh(frame.into(), 300.0, 150.0, 100.0);
    queries.extend((0..300).map(|frame| Query::new(pan(frame))));
    queries.extend((0..300).map(|frame| Query::new(Obb::rotated(pan(frame), 0.5))));
    queries.push(Query::new(Aabb::EVERYTHING).order(Order::Reverse));

    let mut view = IndexView::new();
    let mut count_allocations = || {
        let before = ALLOCATIONS.get();
        for &query in &queries {
            let found = index.query(query, &mut view).len();
            assert_eq!(index.query_sorted(query, &mut view, |key| (key % 9) as f64).len(), found);
            assert_eq!(index.query_changes(query, &mut view).visible.len(), found);
        }
        ALLOCATIONS.get() - before
    };
    assert!(count_allocations() + count_allocations() > 0);
    assert_eq!(count_allocations(), 0);
}
