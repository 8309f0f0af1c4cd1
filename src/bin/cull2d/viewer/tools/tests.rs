use cull2d::peniko::Color;
use cull2d::{At, Group, NodeId, Shape};

use super::*;

const PLAIN: Grip = Grip::Tool { adds: false, contains: false };
const SHIFT: Grip = Grip::Tool { adds: true, contains: false };

/// A sheet with three squares of 40 pixels at x = 100, 200 and 300, in a group that doubles them.
struct Bench {
    scene: Scene<u32>,
    navigator: Navigator,
    tools: Tools,
    group: NodeId,
    squares: [NodeId; 3],
}

impl Bench {
    fn new(tool: Tool) -> Self {
        let (mut scene, filled) = (Scene::new(), |area| Shape::new(area).fill(Color::BLACK));
        scene.insert(At::top(scene.root()), 9, filled(Aabb::new(0.0, 0.0, 500.0, 300.0))).unwrap();
        let group = scene
            .insert(At::top(scene.root()), 8, Group::new().transform(Affine::scale(2.0)))
            .unwrap();
        let squares = [0, 1, 2].map(|key| {
            let area = Aabb::from_xywh(50.0 * f64::from(key + 1), 50.0, 20.0, 20.0);
            scene.insert(At::top(group), key, filled(area)).unwrap()
        });
        let navigator = Navigator::new(Camera::new([800, 600]), 1.0);
        Self { scene, navigator, tools: Tools { tool, ..Tools::default() }, group, squares }
    }

    fn drag(&mut self, grip: Grip, path: &[(f64, f64)]) {
        self.tools.press(&self.scene, &mut self.navigator, path[0].into(), grip);
        for &pixel in path {
            self.tools.move_to(&mut self.scene, &mut self.navigator, pixel.into()).unwrap();
        }
        self.tools.release(&self.scene, &self.navigator);
    }

    fn selected(&self) -> ([bool; 3], usize) {
        (
            self.squares.map(|square| self.tools.selection.contains(square)),
            self.tools.selection.len(),
        )
    }

    fn center(&self, square: usize) -> Point {
        self.scene.stroke_bounds(self.squares[square]).unwrap().center().round()
    }

    fn order(&self) -> Vec<u32> {
        self.scene
            .children(self.group)
            .unwrap()
            .map(|node| *self.scene.key(node).unwrap())
            .collect()
    }
}

#[test]
fn a_drag_pans_and_selects_nothing() {
    let mut bench = Bench::new(Tool::Pan);
    bench.drag(PLAIN, &[(120.0, 120.0), (122.0, 120.0), (150.0, 160.0)]);
    assert_eq!(bench.navigator.camera.to_pixels((120.0, 120.0)), Point::new(150.0, 160.0));
    assert_eq!(bench.selected().1, 0);
}

#[test]
fn a_click_selects_the_top_leaf_and_with_shift_toggles_it() {
    let mut bench = Bench::new(Tool::Pan);
    bench.drag(PLAIN, &[(120.0, 120.0), (121.0, 121.0)]);
    bench.drag(SHIFT, &[(220.0, 120.0)]);
    assert_eq!(bench.selected(), ([true, true, false], 2));
    bench.drag(SHIFT, &[(120.0, 120.0)]);
    assert_eq!(bench.selected(), ([false, true, false], 1));
    bench.drag(PLAIN, &[(700.0, 500.0)]);
    assert_eq!(bench.selected().1, 0);
}

#[test]
fn a_marquee_takes_what_it_touches_or_holds_but_not_its_ground() {
    let mut bench = Bench::new(Tool::Marquee);
    bench.drag(PLAIN, &[(80.0, 80.0), (210.0, 150.0)]);
    assert_eq!(bench.selected(), ([true, true, false], 2));
    bench.drag(Grip::Tool { adds: false, contains: true }, &[(80.0, 80.0), (210.0, 150.0)]);
    assert_eq!(bench.selected(), ([true, false, false], 1));
}

#[test]
fn a_marquee_follows_the_screen_under_a_turned_camera() {
    let mut bench = Bench::new(Tool::Marquee);
    bench.navigator.camera.rotation = 0.8;
    let middle = bench.navigator.camera.to_pixels((220.0, 120.0));
    bench.drag(PLAIN, &[(middle.x - 200.0, middle.y - 5.0), (middle.x + 200.0, middle.y + 5.0)]);
    assert_eq!(bench.selected().0, [false, true, false]);
}

#[test]
fn a_lasso_can_go_round_a_leaf() {
    let mut bench = Bench::new(Tool::Lasso);
    let top = [(90.0, 50.0), (350.0, 50.0), (350.0, 150.0), (290.0, 150.0), (290.0, 70.0)];
    bench.drag(PLAIN, &[&top[..], &[(150.0, 70.0), (150.0, 150.0), (90.0, 150.0)]].concat());
    assert_eq!(bench.selected(), ([true, false, true], 2));
}

#[test]
fn a_selected_leaf_follows_the_pointer_through_its_groups_transform() {
    let mut bench = Bench::new(Tool::Pan);
    bench.drag(PLAIN, &[(120.0, 120.0)]);
    bench.drag(PLAIN, &[(120.0, 120.0), (130.0, 150.0), (160.0, 200.0)]);
    assert_eq!([bench.center(0), bench.center(1)], [(160.0, 200.0).into(), (220.0, 120.0).into()]);
    assert_eq!(bench.navigator.camera, Camera::new([800, 600]));
}

#[test]
fn the_handle_turns_the_selection_about_its_middle() {
    let mut bench = Bench::new(Tool::Marquee);
    bench.drag(PLAIN, &[(80.0, 80.0), (250.0, 150.0)]);
    let [_, handle] = bench.tools.handle(&bench.navigator).unwrap();
    bench.drag(PLAIN, &[handle.into(), (400.0, 120.0)]);
    assert_eq!([bench.center(0), bench.center(1)], [(170.0, 70.0).into(), (170.0, 170.0).into()]);
}

#[test]
fn raising_and_lowering_keep_the_selections_order_and_deleting_removes_it() {
    let mut bench = Bench::new(Tool::Marquee);
    bench.drag(PLAIN, &[(80.0, 80.0), (250.0, 150.0)]);
    bench.tools.selection.raise(&mut bench.scene).unwrap();
    assert_eq!(bench.order(), [2, 0, 1]);
    bench.tools.selection.lower(&mut bench.scene).unwrap();
    assert_eq!(bench.order(), [0, 1, 2]);
    bench.tools.selection.delete(&mut bench.scene).unwrap();
    assert_eq!((bench.order(), bench.tools.selection.frame()), (vec![2], None));
}

#[test]
fn a_drag_inside_the_frozen_frame_moves_it_and_not_the_view() {
    let mut bench = Bench::new(Tool::Pan);
    bench.navigator.toggle_freeze();
    bench.navigator.advance(1.0);
    let shown = bench.navigator.camera;
    bench.drag(PLAIN, &[(400.0, 300.0), (450.0, 300.0)]);
    assert_eq!(shown.to_pixels(bench.navigator.culling().center).round(), Point::new(450.0, 300.0));
    assert_eq!(bench.navigator.camera, shown);
}
