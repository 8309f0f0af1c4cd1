//! What a camera must see of a model, found by carrying painted points out to the screen.

use cull2d::cull::InstanceCopy;
use cull2d::kurbo::{Affine, PathEl, Point, Vec2};
use cull2d::{Aabb, Align, Camera, CullMode, DrawList, Effect, Group, Step, View};

use super::dice::Dice;
use super::edits::SPREAD;
use super::model::{Key, Kind, Model, ROOT};
use super::shapes;

pub fn camera(dice: &mut Dice<'_>) -> Camera {
    let rotation = if dice.chance(0.3) { dice.range(0.0, 6.3) } else { 0.0 };
    let camera = Camera {
        center: dice.point(SPREAD),
        zoom: dice.magnitude(0.7, 2.5),
        rotation,
        size: [64, 48],
    };
    if dice.chance(0.2) {
        Camera { center: camera.center.round(), zoom: 1.0, ..camera }
    } else {
        camera
    }
}

/// A leaf that is not hidden or filtered out, in one of its copies.
#[derive(Debug)]
pub struct Sighting {
    pub key: Key,
    /// Innermost first.
    pub copies: Vec<InstanceCopy>,
    pub transform: Affine,
    /// Points where it is sure to leave paint.
    pub paint: Vec<Point>,
}

/// Adds the points to which effects carry paint.
fn spread(points: &mut Vec<Point>, effects: &[Effect]) {
    for effect in effects {
        let offsets = match effect {
            Effect::Blur(sigma) => vec![*sigma * 2.9, *sigma * -2.9],
            Effect::DropShadow(shadow) => vec![shadow.offset + Vec2::splat(shadow.sigma * 2.9)],
            _ => Vec::new(),
        };
        // Shadows in a row do not shadow each other, so only the first of the points are moved.
        let moved: Vec<_> = offsets
            .iter()
            .flat_map(|&by| points.iter().take(3).map(move |&point| point + by))
            .collect();
        points.extend(moved);
    }
}

fn painted_points(kind: &Kind) -> Vec<Point> {
    match kind {
        Kind::Custom(custom) => custom.bounds().expand(-1e-6).corners().into(),
        Kind::Shape(shape) => {
            let is_traced = shape.pen().is_some_and(|pen| pen.align == Align::Center)
                && shape.dashes().is_none();
            let is_solid = shape.fill_paint().is_some()
                && matches!(
                    shape.geometry(),
                    cull2d::Geometry::Rect(_) | cull2d::Geometry::Ellipse(_)
                )
                && shape.geometry().bounds().area() > 0.0;
            let outline = shapes::outline(shape.geometry());
            // A contour that goes nowhere may paint nothing.
            let contours =
                outline.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
            let contours = contours
                .map(|contour| shapes::points_along(&contour.iter().copied().collect(), 2.0));
            let mut points: Vec<_> = contours
                .filter(|points| points.iter().any(|&point| point != points[0]))
                .flatten()
                .collect();
            points.retain(|_| (is_traced || is_solid) && shape.geometry().bounds().area() > 0.0);
            points.truncate(6);
            points
        }
        _ => Vec::new(),
    }
}

impl Model {
    fn shows(&self, key: Key, categories: u32, zoom: f64) -> bool {
        let options = self.nodes[key].options;
        !options.hidden && options.categories & categories != 0 && options.zoom.contains(zoom)
    }

    /// Whether a mask is sure to let the point through: a plain leaf of its own covers it.
    fn unmasks(&self, mask: Key, point: Point, categories: u32, zoom: f64) -> bool {
        let holds = |&child: &Key| {
            let kind = &self.nodes[child].kind;
            let local = (self.nodes[mask].kind.transform() * kind.transform()).inverse() * point;
            self.shows(child, categories, zoom)
                && matches!(kind, Kind::Custom(custom) if custom.bounds().contains_point(local))
        };
        matches!(&self.nodes[mask].kind, Kind::Group(group) if *group == Group::new().transform(group.transform))
            && self.shows(mask, categories, zoom)
            && self.nodes[mask].children.iter().any(holds)
    }

    /// The leaves under a node in paint order, in the space of its group.
    pub fn sightings(&self, key: Key, categories: u32, zoom: f64) -> Vec<Sighting> {
        let node = &self.nodes[key];
        let below = |key| self.sightings(key, categories, zoom);
        let mut all = match &node.kind {
            _ if !self.shows(key, categories, zoom) => Vec::new(),
            Kind::Group(group) => {
                let mut all: Vec<_> =
                    self.painted_children(key).into_iter().flat_map(below).collect();
                let clip = group.clip.as_ref().map(|clip| {
                    (shapes::closed(&shapes::outline(&clip.parts[0].geometry)), clip.parts[0].rule)
                });
                for Sighting { paint, .. } in &mut all {
                    spread(paint, &group.effects[..group.effects.len().min(1)]);
                    paint.retain(|&point| {
                        group.opacity > 0.0
                            && clip.as_ref().is_none_or(|(path, rule)| {
                                [
                                    Vec2::new(1e-3, 2e-3),
                                    Vec2::new(-2e-3, 1e-3),
                                    Vec2::new(1e-3, -3e-3),
                                ]
                                .iter()
                                .all(|&by| shapes::fills(path, *rule, point + by))
                            })
                            && group.mask.is_none_or(|mask| {
                                self.unmasks(self.key_of(mask.content), point, categories, zoom)
                            })
                    });
                }
                all
            }
            Kind::Instance(instance) => {
                let [columns, rows] = instance.counts;
                let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| [column, row]));
                let copy = |cell: [u32; 2]| {
                    let offset = Vec2::new(
                        instance.step.x * f64::from(cell[0]),
                        instance.step.y * f64::from(cell[1]),
                    );
                    let mut copy = below(self.key_of(instance.of));
                    for sighting in &mut copy {
                        sighting.copies.push(InstanceCopy { node: node.id, cell });
                        sighting.carry(Affine::translate(offset));
                    }
                    copy
                };
                cells.flat_map(copy).collect()
            }
            leaf => {
                let mut paint = painted_points(leaf);
                if let Kind::Shape(shape) = leaf {
                    spread(&mut paint, shape.effects());
                }
                vec![Sighting { key, copies: Vec::new(), transform: Affine::IDENTITY, paint }]
            }
        };
        all.iter_mut().for_each(|sighting| sighting.carry(node.kind.transform()));
        all
    }

    /// Asserts that a cull misses nothing, keeps the order, and keeps nothing that is far off.
    pub fn assert_cull(&self, camera: &Camera, view: &mut View) {
        let (mode, expected) = (view.mode, self.sightings(ROOT, view.categories, camera.zoom));
        let list = self.scene.cull(camera, view);
        // Stand-ins may change places.
        let mut leaves = list.leaves().filter(|leaf| leaf.stand_in().is_none()).peekable();
        for mut sighting in expected {
            sighting.carry(camera.transform());
            let is_it = |leaf: &cull2d::cull::Leaf<'_, Key>| {
                *leaf.key() == sighting.key && leaf.instances().eq(sighting.copies.iter().copied())
            };
            if let Some(leaf) = leaves.next_if(is_it) {
                let error =
                    leaf.transform().as_coeffs().into_iter().zip(sighting.transform.as_coeffs());
                assert!(error.into_iter().all(|(ours, theirs)| (ours - theirs).abs() < 1e-6));

                let is_near = leaf.bounds().expand(0.01).intersects(leaf.window());
                assert!(
                    is_near || matches!(mode, CullMode::None | CullMode::Detail),
                    "{sighting:?} is far off"
                );
            } else if mode <= CullMode::Viewport {
                let window =
                    if mode == CullMode::None { Aabb::EVERYTHING } else { camera.viewport() };
                assert!(
                    !sighting.paint.iter().any(|&point| window.contains_point(point)),
                    "{sighting:?} is missing under {mode:?}"
                );
            }
        }
        assert_eq!(leaves.next().map(|leaf| *leaf.key()), None, "out of order, or not to be shown");
        assert_well_formed(list);
    }
}

impl Sighting {
    fn carry(&mut self, transform: Affine) {
        self.transform = transform * self.transform;
        self.paint.retain(|_| transform.determinant() != 0.0);
        self.paint.iter_mut().for_each(|point| *point = transform * *point);
    }
}

/// Asserts that layers are balanced, hold something and can be skipped, and that the counts add up.
pub fn assert_well_formed<K>(list: DrawList<'_, K>) {
    let steps: Vec<_> = list.steps().collect();
    let mut open = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        match step {
            Step::Push(_) | Step::PushMask(_) => {
                assert!(!matches!(steps[at + 1], Step::Pop | Step::PushMask(_)), "an empty layer");
                open.push(at);
            }
            Step::Pop => {
                let start = open.pop().expect("a pop without a push");
                if start < 40 {
                    let mut skipping = list.steps();
                    skipping.nth(start);
                    skipping.skip_layer();
                    assert_eq!(skipping.count(), steps.len() - at - 1);
                }
            }
            Step::Leaf(_) | Step::StandIns(_) => {}
        }
    }
    assert_eq!(open, [0; 0]);
    let stats = list.stats();
    assert_eq!(stats.drawn, list.leaves().count() as u64);
    assert!(list.slots().eq(list.leaves().map(|leaf| leaf.node().slot())));
    let stages =
        [stats.viewport, stats.oriented, stats.clip, stats.occlusion, stats.detail, stats.drawn];
    assert_eq!(stages.iter().sum::<u64>(), stats.leaves, "{stats:?}");
}

/// Makes so many edits, and checks the tree and a cull after each. The views live throughout.
pub fn assert_edits_match_the_model(dice: &mut Dice<'_>, edits: usize) {
    let mut model = Model::new(dice.chance(0.4));
    let mut views =
        [CullMode::Viewport, CullMode::Viewport, CullMode::None, CullMode::Exact, CullMode::Detail]
            .map(View::with_mode);
    for _ in 0..edits {
        model.edit(dice);
        model.assert_same_tree();
        let view = &mut views[dice.below(5)];
        view.categories = dice.one_of(&[u32::MAX, u32::MAX, 1, 2]);
        model.assert_cull(&camera(dice), view);
    }
}
