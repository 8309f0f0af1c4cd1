//! Culling a flat list of your own things: boxes in, keys out in paint order.

use cull2d::{
    Aabb, Index,
    index::{IndexView, Place},
};

fn main() -> Result<(), cull2d::Error> {
    let tile = |n: u32| {
        Aabb::from_xywh(f64::from(n % 1000) * 50.0, f64::from(n / 1000) * 50.0, 40.0, 40.0)
    };
    let mut index = Index::build((0..1_000_000).map(|n| (n, tile(n))))?;
    let cursor = index.insert(Place::Top, u32::MAX, Aabb::from_xywh(0.0, 0.0, 8.0, 8.0))?;

    let mut view = IndexView::new();
    for left in [0.0, 100.0, 200.0] {
        index.update(cursor, Aabb::from_xywh(left + 30.0, 30.0, 8.0, 8.0))?;
        let window = Aabb::from_xywh(left, 0.0, 120.0, 80.0);
        println!("from x = {left}, paint {:?}", index.query(window, &mut view));
    }
    Ok(())
}
