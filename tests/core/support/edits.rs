//! Random edits, made to a scene and its model alike. The model says which must be refused.

use cull2d::kurbo::{Affine, Vec2};
use cull2d::peniko::{Color, Mix};
use cull2d::scene::MaskKind;
use cull2d::{Aabb, At, Custom, Effect, Error, Group, Instance, Options, Shadow, Shape};

use super::dice::Dice;
use super::model::{Key, Kind, Model, ROOT};
use super::shapes;

/// Leaves lie within this of their group's origin.
pub const SPREAD: f64 = 70.0;
/// Instances multiply; a model that would visit more nodes than this sheds them.
const MOST_VISITS: u64 = 1500;

fn options(dice: &mut Dice<'_>) -> Options {
    let plain = Options::DEFAULT;
    match dice.below(30) {
        0..22 => plain,
        22 => plain.with_hidden(true),
        23 => plain.with_locked(true),
        24 => plain.with_never_cull(true),
        25 | 26 => plain.with_categories(dice.below(4) as u32),
        27 => plain.with_zoom(dice.one_of(&[0.0, 1.0]), dice.one_of(&[1.0, 9.0])),
        28 => plain.with_margin(dice.range(0.0, 9.0)),
        _ => plain.with_pixel_margin(dice.range(0.0, 9.0)),
    }
}

fn transform(dice: &mut Dice<'_>) -> Affine {
    if dice.chance(0.02) { Affine::scale_non_uniform(0.0, 1.0) } else { dice.transform(25.0, 1.3) }
}

/// A place in the tree: what the scene is told, and the group and sibling that the model needs.
struct Place {
    at: At,
    parent: Option<Key>,
    beside: Option<Key>,
    is_over: bool,
}

impl Model {
    fn any(&self, dice: &mut Dice<'_>, wanted: impl Fn(&Kind) -> bool) -> Key {
        let keys: Vec<_> = self.live().filter(|&key| wanted(&self.nodes[key].kind)).collect();
        dice.one_of(&keys)
    }

    /// Groups are few, and get their share of the edits this way.
    fn target(&self, dice: &mut Dice<'_>) -> Key {
        let wants_group = dice.chance(0.4);
        self.any(dice, |kind| kind.is_group() || !wants_group)
    }

    fn leaf(&self, dice: &mut Dice<'_>) -> Kind {
        let (center, reach) = (dice.point(SPREAD), dice.magnitude(2.0, 60.0));
        if self.is_bounds_only || dice.chance(0.3) {
            let bounds = Aabb::around(center, Vec2::new(reach, reach * dice.range(0.3, 1.0)));
            let bounds = if dice.chance(0.3) { bounds.round_out() } else { bounds };
            let opaque = dice.one_of(&[Aabb::EMPTY, bounds, bounds, bounds.expand(-reach / 4.0)]);
            let leaf = Kind::Custom(Custom::new(bounds).opaque(opaque));
            return if dice.chance(0.2) { leaf.moved(transform(dice)) } else { leaf };
        }
        let mut shape =
            Shape::new(shapes::geometry_of(dice, reach, |dice| center + dice.vector(reach)));
        if dice.chance(0.6) {
            shape = shape.fill(Color::WHITE);
        }
        if dice.chance(0.6) {
            let width = dice.range(0.5, 9.0);
            shape = shape.stroke(shapes::stroke(dice, width, 9.0));
        }
        if dice.chance(0.1) {
            shape = shape.shadow(Shadow::new(dice.vector(20.0), 1.0, Color::BLACK));
        }
        Kind::Shape(if dice.chance(0.3) { shape.transform(transform(dice)) } else { shape })
    }

    fn group(&self, dice: &mut Dice<'_>) -> Kind {
        let mut group = Group::new().transform(transform(dice));
        for _ in 0..dice.below(3) {
            group = match dice.below(11) {
                0 => group
                    .effect(Effect::Blur(Vec2::new(dice.range(1.5, 3.0), dice.range(1.5, 3.0)))),
                1 => group.shadow(Shadow::new(dice.vector(15.0), 2.0, Color::BLACK)),
                2 => group.clip(shapes::aabb(dice, SPREAD)),
                3 => group.clip(shapes::ordinary_geometry(dice, SPREAD)),
                4 => group.mask(self.nodes[self.any(dice, Kind::is_group)].id, MaskKind::Alpha),
                5 => group.opacity(dice.one_of(&[0.5, 0.5, 0.5, 0.0])),
                6 => group.blend(Mix::Multiply),
                7 => group.isolate(),
                8 => group.backdrop(dice.range(1.0, 8.0)),
                _ => group.sort_children(),
            };
        }
        Kind::Group(group)
    }

    fn instance(&self, dice: &mut Dice<'_>) -> Kind {
        let of = Instance::of(self.nodes[self.any(dice, Kind::is_group)].id);
        let [columns, rows] = [(); 2].map(|()| dice.one_of(&[1, 1, 1, 2, 2, 3, 0]));
        Kind::Instance(of.transform(transform(dice)).grid(columns, rows, dice.vector(SPREAD)))
    }

    fn place(&self, dice: &mut Dice<'_>) -> Place {
        let (key, is_over) = (self.target(dice), dice.chance(0.5));
        let node = &self.nodes[key];
        let (at, parent, beside) = if dice.chance(0.05) {
            (At::aside(), None, None)
        } else if node.kind.is_group() {
            ((if is_over { At::top } else { At::bottom })(node.id), Some(key), None)
        } else if node.parent.is_some() {
            ((if is_over { At::above } else { At::below })(node.id), node.parent, Some(key))
        } else {
            // A leaf that is set aside has no siblings.
            return Place {
                at: At::top(self.nodes[ROOT].id),
                parent: Some(ROOT),
                beside: None,
                is_over: true,
            };
        };
        Place { at, parent, beside, is_over }
    }

    fn link(&mut self, place: &Place, keys: &[Key]) {
        let Some(parent) = place.parent else { return };
        let children = &mut self.nodes[parent].children;
        let at = match place.beside {
            Some(beside) => {
                children.iter().position(|&key| key == beside).unwrap() + usize::from(place.is_over)
            }
            None => children.len() * usize::from(place.is_over),
        };
        children.splice(at..at, keys.iter().copied());
        keys.iter().for_each(|&key| self.nodes[key].parent = Some(parent));
    }

    fn would_cycle(&self, kind: &Kind, holder: Option<Key>) -> bool {
        kind.reference().zip(holder).is_some_and(|(id, holder)| self.draws(self.key_of(id), holder))
    }

    fn insert(&mut self, dice: &mut Dice<'_>, kinds: Vec<Kind>) {
        let (place, first) = (self.place(dice), self.nodes.len());
        let options: Vec<_> = kinds.iter().map(|_| options(dice)).collect();
        let mut items = (first..).zip(kinds.iter().map(Kind::item).zip(options.clone()));
        let ids = if kinds.len() == 1 {
            let (key, item) = items.next().unwrap();
            self.scene.insert(place.at, key, item).map(|id| vec![id])
        } else {
            self.scene.extend(place.at, items)
        };
        if kinds.iter().any(|kind| self.would_cycle(kind, place.parent)) {
            return assert_eq!(ids, Err(Error::Cycle));
        }
        let added = ids.unwrap().into_iter().zip(kinds).zip(options);
        let keys: Vec<_> = added.map(|((id, kind), options)| self.add(id, kind, options)).collect();
        self.link(&place, &keys);
    }

    fn attach(&mut self, dice: &mut Dice<'_>) {
        let (place, mut fork) = (self.place(dice), self.scene.fork());
        let top = self.add(fork.root(), Kind::Group(Group::new()), Options::DEFAULT);
        for _ in 0..dice.one_of(&[0, 3, 40]) {
            let leaf = self.leaf(dice);
            let id = fork.insert(At::top(fork.root()), self.nodes.len(), leaf.item()).unwrap();
            let key = self.add(id, leaf, Options::DEFAULT);
            self.link(
                &Place { at: At::aside(), parent: Some(top), beside: None, is_over: true },
                &[key],
            );
        }
        assert_eq!(self.scene.attach(place.at, top, fork).ok(), Some(self.nodes[top].id));
        self.link(&place, &[top]);
    }

    fn remove(&mut self, key: Key) {
        let (result, gone) = (self.nodes[key].id, self.subtree(key));
        let is_used = self.live().filter(|user| !gone.contains(user)).any(|user| {
            self.nodes[user].kind.reference().is_some_and(|id| gone.contains(&self.key_of(id)))
        });
        let result = self.scene.remove(result);
        if key == ROOT || is_used {
            return assert!(matches!(result, Err(Error::Invalid(_))));
        }
        assert_eq!(result, Ok(key));
        self.unlink(key);
        gone.into_iter().for_each(|key| self.nodes[key].is_live = false);
    }

    fn move_to(&mut self, key: Key, place: &Place) {
        let result = self.scene.move_to(self.nodes[key].id, place.at);
        if key == ROOT {
            return assert!(matches!(result, Err(Error::Invalid(_))));
        } else if place.parent.is_some_and(|parent| self.draws(key, parent)) {
            return assert_eq!(result, Err(Error::Cycle));
        }
        result.unwrap();
        if place.beside != Some(key) {
            self.unlink(key);
            self.link(place, &[key]);
        }
    }

    fn swap(&mut self, key: Key, is_up: bool) {
        let id = self.nodes[key].id;
        if is_up { self.scene.raise(id) } else { self.scene.lower(id) }.unwrap();
        let Some(parent) = self.nodes[key].parent else { return };
        let children = &mut self.nodes[parent].children;
        let at = children.iter().position(|&child| child == key).unwrap();
        let other = if is_up { (at + 1).min(children.len() - 1) } else { at.saturating_sub(1) };
        children.swap(at, other);
    }

    fn replace(&mut self, key: Key, kind: Kind) {
        let result = self.scene.replace(self.nodes[key].id, kind.item());
        if self.would_cycle(&kind, Some(key)) {
            return assert_eq!(result, Err(Error::Cycle));
        }
        result.unwrap();
        self.nodes[key].kind = kind;
    }

    fn shift(&mut self, dice: &mut Dice<'_>, count: usize) {
        let moves: Vec<_> = (0..count)
            .map(|_| (self.target(dice), transform(dice)))
            .filter(|(key, _)| *key != ROOT)
            .collect();
        let by_id: Vec<_> = moves.iter().map(|&(key, to)| (self.nodes[key].id, to)).collect();
        match by_id[..] {
            [(id, to)] => self.scene.set_transform(id, to).unwrap(),
            _ => self.scene.set_transforms(&by_id).unwrap(),
        }
        moves
            .into_iter()
            .for_each(|(key, to)| self.nodes[key].kind = self.nodes[key].kind.moved(to));
    }

    /// Tries edits that are bad in part or whole. The model is left alone, so a trace would show.
    fn misuse(&mut self, dice: &mut Dice<'_>, key: Key) {
        let (id, at, revision) = (self.nodes[key].id, self.place(dice).at, self.scene.revision());
        let (bad, good) = (Affine::scale(f64::NAN), self.leaf(dice));
        let mut results = vec![
            self.scene.set_transforms(&[(id, Affine::scale(2.0)), (id, bad)]),
            self.scene.extend(at, [(0, good.item()), (0, good.moved(bad).item())]).map(drop),
            self.scene.replace(id, self.nodes[key].kind.moved(bad).item()),
            self.scene.set_options(id, Options::DEFAULT.with_margin(-1.0)),
            self.scene.set_sort_key(id, f32::NAN),
        ];
        if let Some(stale) = self.nodes.iter().rev().find(|node| !node.is_live).map(|node| node.id)
        {
            results.extend([
                self.scene.remove(stale).map(drop),
                self.scene.move_to(id, At::above(stale)),
                self.scene.insert(at, 0, Instance::of(stale)).map(drop),
                self.scene.mark_repainted(stale),
            ]);
        }
        assert!(results.iter().all(Result::is_err), "{results:?}");
        assert_eq!(self.scene.revision(), revision);
    }

    /// Makes one edit of any kind.
    pub fn edit(&mut self, dice: &mut Dice<'_>) {
        let key = self.target(dice);
        let id = self.nodes[key].id;
        match dice.below(22) {
            kind @ 0..8 => {
                let kinds = match kind {
                    0..3 => vec![self.leaf(dice)],
                    3..6 => vec![self.group(dice)],
                    6 => vec![self.instance(dice)],
                    _ => (0..dice.one_of(&[0, 2, 5, 5, 35]))
                        .map(|at| if at == 4 { self.group(dice) } else { self.leaf(dice) })
                        .collect(),
                };
                self.insert(dice, kinds);
            }
            8 => self.attach(dice),
            9 | 10 => self.remove(key),
            11 | 12 => self.move_to(key, &self.place(dice)),
            13 => self.swap(key, dice.chance(0.5)),
            14 | 15 if key == ROOT => {}
            14 | 15 if self.nodes[key].kind.is_group() => self.replace(key, self.group(dice)),
            14 => self.replace(key, self.leaf(dice)),
            15 => self.replace(key, self.instance(dice)),
            16 => self.shift(dice, 1),
            17 => self.shift(dice, 9),
            18 if key != ROOT => {
                self.nodes[key].options = options(dice);
                self.scene.set_options(id, self.nodes[key].options).unwrap();
            }
            19 => {
                self.nodes[key].sort_key = dice.one_of(&[-1.0, 1.0, 2.0]);
                self.scene.set_sort_key(id, self.nodes[key].sort_key).unwrap();
            }
            20 => self.scene.mark_repainted(id).unwrap(),
            _ => self.misuse(dice, key),
        }
        self.shed_instances();
    }

    fn shed_instances(&mut self) {
        let tops = |model: &Self| {
            model
                .live()
                .filter(|&key| model.nodes[key].parent.is_none())
                .map(|key| model.total(key, true, &|_| 1))
                .sum::<u64>()
        };
        while tops(self) > MOST_VISITS {
            let user = self.live().filter(|&key| self.nodes[key].kind.reference().is_some()).last();
            match user {
                Some(key) if self.nodes[key].kind.is_group() => {
                    self.replace(key, Kind::Group(Group::new()))
                }
                Some(key) => self.remove(key),
                None => return,
            }
        }
    }
}
