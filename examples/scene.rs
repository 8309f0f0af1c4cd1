//! Culling a tree for your own renderer: groups and leaves in, the steps of a picture out.

use cull2d::kurbo::{Affine, Point};
use cull2d::peniko::Color;
use cull2d::{Aabb, At, Camera, Custom, Error, Group, Scene, Shape, Step, View};

fn steps() -> Result<Vec<String>, Error> {
    let square = |x| Aabb::from_xywh(x, 0.0, 100.0, 100.0);
    let mut scene = Scene::new();
    let clipped = Group::new().transform(Affine::translate((50.0, 50.0))).clip(square(0.0));
    let card = scene.insert(At::top(scene.root()), "card", clipped)?;
    scene.insert(At::top(card), "covered", Custom::new(square(0.0).expand(-20.0)))?;
    scene.insert(At::top(card), "paper", Shape::new(square(0.0)).fill(Color::WHITE))?;
    scene.insert(At::top(card), "label", Custom::new(square(50.0)))?;
    scene.insert(At::top(card), "far away", Custom::new(square(5000.0)))?;

    let mut view = View::new();
    let steps = scene.cull(&Camera::new([800, 600]), &mut view).steps().map(|step| match step {
        Step::Push(layer) => format!("push {}", layer.key.unwrap_or(&"the root")),
        Step::Leaf(leaf) => format!("paint {} at {}", leaf.key(), leaf.transform() * Point::ZERO),
        Step::Pop => "pop".to_owned(),
        Step::PushMask(_) | Step::StandIns(_) => unreachable!("no masks, and no `Detail` view"),
    });
    Ok(steps.collect())
}

fn main() -> Result<(), Error> {
    println!("{}", steps()?.join("\n"));
    Ok(())
}

#[test]
fn covered_and_far_leaves_are_left_out() {
    let expected = ["push card", "paint paper at (50, 50)", "paint label at (50, 50)", "pop"];
    assert_eq!(steps().unwrap(), expected);
}
