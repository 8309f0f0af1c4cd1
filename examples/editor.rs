//! An editor with its own document and painter. The scene holds only bounds, and says what is
//! hidden, what an edit damaged, and what is under the pointer.

mod common;

use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::{Aabb, At, Camera, Custom, Error, NodeId, Pick, Picker, Scene, Shape, View};

const SIZE: [u32; 2] = [640, 400];
const DESK: [u8; 4] = [240, 238, 232, 255];

/// A thing in the editor's document: a note, or a round pin.
#[derive(Clone, Copy)]
struct Item {
    rect: Aabb,
    is_round: bool,
    color: [u8; 4],
}

impl Item {
    fn covers(&self, point: Point) -> bool {
        let is_in_circle = point.distance(self.rect.center()) <= self.rect.width() / 2.0;
        self.rect.contains_point(point) && (!self.is_round || is_in_circle)
    }

    /// All that the scene is told.
    fn leaf(self) -> Custom {
        if !self.is_round {
            return Custom::new(self.rect).opaque(self.rect);
        }
        let radius = self.rect.width() / 2.0;
        Custom::new(self.rect).hit_test(move |region| match region {
            [point] => self.covers(*point),
            // A marquee or lasso, for which the library's own test of a circle serves.
            corners => {
                let circle = cull2d::Geometry::circle(self.rect.center(), radius);
                let disc = Shape::new(circle).fill(cull2d::peniko::Color::BLACK);
                Picker::new().test(&Pick::lasso(corners.iter().copied()), &disc)
            }
        })
    }

    /// The editor's painter, which keeps within `area`.
    fn paint(&self, to_pixels: Affine, area: Aabb, pixels: &mut [[u8; 4]]) {
        let to_item = to_pixels.inverse();
        for (at, middle) in pixels_in(self.rect.transform(to_pixels).round_out().intersection(area))
        {
            if self.covers(to_item * middle) {
                pixels[at] = self.color;
            }
        }
    }
}

/// The position and the middle of each pixel in a box.
fn pixels_in(area: Aabb) -> impl Iterator<Item = (usize, Point)> {
    let pixel = |x, y| ((y * SIZE[0] + x) as usize, Point::new(x as f64 + 0.5, y as f64 + 0.5));
    let columns = area.min.x as u32..area.max.x as u32;
    (area.min.y as u32..area.max.y as u32)
        .flat_map(move |y| columns.clone().map(move |x| pixel(x, y)))
}

struct Editor {
    /// The document, bottom first. The scene's keys are positions in it.
    items: Vec<Item>,
    scene: Scene<usize>,
    camera: Camera,
    view: View,
    picker: Picker,
    pixels: Vec<[u8; 4]>,
}

impl Editor {
    fn new(items: Vec<Item>) -> Result<Self, Error> {
        let mut scene = Scene::new();
        scene.extend(At::top(scene.root()), items.iter().map(|item| item.leaf()).enumerate())?;
        let (camera, pixels) = (Camera::new(SIZE), vec![DESK; (SIZE[0] * SIZE[1]) as usize]);
        Ok(Self { items, scene, camera, view: View::new(), picker: Picker::new(), pixels })
    }

    /// Repaints what has changed, and says how many items that took.
    fn repaint(&mut self) -> usize {
        let mut painted = 0;
        let damage = self.scene.damage(&self.camera, &mut self.view).to_vec();
        for area in damage {
            pixels_in(area).for_each(|(at, _)| self.pixels[at] = DESK);
            for leaf in self.scene.cull_area(&self.camera, area, &mut self.view).leaves() {
                self.items[*leaf.key()].paint(leaf.transform(), area, &mut self.pixels);
                painted += 1;
            }
        }
        painted
    }

    /// The topmost item at a pixel.
    fn item_at(&mut self, pixel: (f64, f64)) -> Option<NodeId> {
        let pick = Pick::point(self.camera.to_scene(pixel)).seen_by(&self.camera).limit(1);
        self.scene.pick(&pick, &mut self.picker).first().map(|hit| hit.node)
    }

    fn drag(&mut self, node: NodeId, by: Vec2) -> common::Result {
        let item = &mut self.items[*self.scene.key(node).ok_or("the item is gone")?];
        item.rect = item.rect.translate(by);
        Ok(self.scene.replace(node, item.leaf())?)
    }
}

/// A wall of 10,000 notes, with a sheet over some of them and a pin on the sheet.
fn document() -> Vec<Item> {
    let note = |n: u32| Item {
        rect: Aabb::from_xywh(f64::from(n % 100 * 40 + 5), f64::from(n / 100 * 40 + 5), 30.0, 30.0),
        is_round: false,
        color: [250, 140 + (n * 37 % 100) as u8, 90, 255],
    };
    let sheet =
        Item { rect: Aabb::new(80.0, 80.0, 400.0, 320.0), is_round: false, color: [255; 4] };
    let pin = Item {
        rect: Aabb::new(100.0, 100.0, 160.0, 160.0),
        is_round: true,
        color: [40, 90, 220, 255],
    };
    (0..10_000).map(note).chain([sheet, pin]).collect()
}

fn main() -> common::Result {
    let mut editor = Editor::new(document())?;
    println!("the first frame painted {} of {} items", editor.repaint(), editor.items.len());
    let pin = editor.item_at((130.0, 130.0)).ok_or("nothing is there")?;
    editor.drag(pin, Vec2::new(270.0, 60.0))?;
    println!("dragging the pin painted {}", editor.repaint());
    common::save("editor.png", SIZE, &editor.pixels)
}

#[test]
fn repainting_the_damage_equals_painting_the_whole_document() {
    let mut editor = Editor::new(document()).unwrap();
    // 160 notes are in view, and the sheet hides 48 of them.
    assert_eq!([editor.repaint(), editor.repaint()], [160 - 48 + 2, 0]);
    for (pixel, most_painted) in [((130.0, 130.0), 20), ((20.0, 20.0), 20), ((200.0, 300.0), 170)] {
        let node = editor.item_at(pixel).unwrap();
        editor.drag(node, Vec2::new(270.3, 60.6)).unwrap();
        assert!((1..=most_painted).contains(&editor.repaint()));
        let mut whole = vec![DESK; editor.pixels.len()];
        for item in &editor.items {
            item.paint(editor.camera.transform(), editor.camera.viewport(), &mut whole);
        }
        assert!(editor.pixels == whole);
    }
}

#[test]
fn a_pick_in_the_corner_of_the_pin_finds_the_sheet() {
    let mut editor = Editor::new(document()).unwrap();
    let [middle, corner] = [(130.0, 130.0), (103.0, 103.0)].map(|at| editor.item_at(at).unwrap());
    assert_eq!([middle, corner].map(|node| editor.scene.key(node)), [Some(&10_001), Some(&10_000)]);
    for (reach, touches_pin) in [(104.0, false), (120.0, true)] {
        let marquee = Pick::marquee(Aabb::new(90.0, 90.0, reach, reach));
        let hits = editor.scene.pick(&marquee, &mut editor.picker);
        assert_eq!(hits.iter().any(|hit| hit.node == middle), touches_pin);
    }
}
