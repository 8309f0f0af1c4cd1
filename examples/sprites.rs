//! A game on `Index` alone: sprites that move, drawn back to front by where their feet are.

use cull2d::index::{Handle, IndexView};
use cull2d::kurbo::{Point, Vec2};
use cull2d::{Aabb, Error, Index};

const WORLD: f64 = 8000.0;

struct Sprite {
    feet: Point,
    velocity: Vec2,
}

impl Sprite {
    fn bounds(&self) -> Aabb {
        Aabb::from_xywh(self.feet.x - 16.0, self.feet.y - 48.0, 32.0, 48.0)
    }
}

struct Game {
    sprites: Vec<Sprite>,
    /// The keys are positions in `sprites`.
    index: Index<usize>,
    moves: Vec<(Handle, Aabb)>,
    view: IndexView<usize>,
}

impl Game {
    fn new(count: usize) -> Result<Self, Error> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pair = |range: f64| Vec2::new(random.f64(), random.f64()) * range;
        let sprite = |_| Sprite {
            feet: pair(WORLD).round().to_point(),
            velocity: pair(6.0).round() - Vec2::splat(3.0),
        };
        let sprites: Vec<_> = (0..count).map(sprite).collect();
        let mut index = Index::new();
        let handles = index.extend(sprites.iter().map(Sprite::bounds).enumerate())?;
        let moves = handles.into_iter().map(|handle| (handle, Aabb::EMPTY)).collect();
        Ok(Self { sprites, index, moves, view: IndexView::new() })
    }

    /// Moves every sprite, in one batch.
    fn tick(&mut self) -> Result<(), Error> {
        for (sprite, (_, bounds)) in self.sprites.iter_mut().zip(&mut self.moves) {
            sprite.feet += sprite.velocity;
            *bounds = sprite.bounds();
        }
        self.index.update_many(&self.moves)
    }

    /// A window that follows the first sprite.
    fn window(&self) -> Aabb {
        Aabb::around(self.sprites[0].feet, Vec2::new(320.5, 180.5))
    }

    /// The sprites to draw. Only those in the window are sorted, and ties keep their order.
    fn visible(&mut self) -> &[usize] {
        self.index.query_sorted(self.window(), &mut self.view, |key| self.sprites[key].feet.y)
    }
}

fn main() -> Result<(), Error> {
    let mut game = Game::new(50_000)?;
    for frame in 0..5 {
        game.tick()?;
        let visible = game.visible();
        println!("frame {frame}: {} sprites, from {:?}", visible.len(), visible.first_chunk::<4>());
    }
    Ok(())
}

#[test]
fn every_frame_equals_a_scan_and_a_stable_sort() {
    let mut game = Game::new(20_000).unwrap();
    for _ in 0..60 {
        game.tick().unwrap();
        let (sprites, window) = (&game.sprites, game.window());
        let mut expected: Vec<_> =
            (0..sprites.len()).filter(|&key| sprites[key].bounds().intersects(window)).collect();
        expected.sort_by(|&a, &b| sprites[a].feet.y.total_cmp(&sprites[b].feet.y));
        assert!(expected.len() > 10);
        assert_eq!(game.visible(), expected);
    }
}
