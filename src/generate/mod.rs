//! Seeded scenes, for demos and benchmarks. A kind, count and seed always give the same scene.
//!
//! ```
//! use cull2d::generate::Recipe;
//!
//! let recipe: Recipe = "gen:scatter:500:7".parse()?;
//! assert_eq!(recipe.build().leaf_count(), 500);
//! # Ok::<(), cull2d::generate::RecipeError>(())
//! ```

mod canvas;
mod cards;
mod map;
mod scatter;

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;
use peniko::Color;
use peniko::color::{AlphaColor, Hsl};

use crate::scene::Item;
use crate::{At, Camera, CullMode, Group, NodeId, Scene, View};

/// The most leaves that a recipe may ask for. Instances of the scene can go further.
pub const MAX_COUNT: u32 = 50_000_000;

/// A kind of scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Stroked round rectangles, ellipses and stars, 6 to 36 units across, 1,000 to each 1280 by
    /// 720 units, in an order unrelated to position.
    Scatter,
    /// A design file: clipped artboards of cards with shadows, charts, icons and connectors.
    Canvas,
    /// Clustered blocks, long roads, dashed borders and a few huge polygons.
    Map,
    /// Ten opaque pages of shapes, one over the other.
    Stack,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Scatter, Self::Canvas, Self::Map, Self::Stack];

    /// The name that recipes use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scatter => "scatter",
            Self::Canvas => "canvas",
            Self::Map => "map",
            Self::Stack => "stack",
        }
    }
}

/// A scene to be generated. As text it is `gen:KIND:COUNT[:SEED]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// What it looks like.
    pub kind: Kind,
    /// The number of leaves, whose keys count from 0.
    pub count: u32,
    /// Picks one of the scenes of that kind and size.
    pub seed: u64,
}

/// Why a text is not a recipe.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RecipeError(String);

impl Recipe {
    /// The recipe with seed 1.
    pub const fn new(kind: Kind, count: u32) -> Self {
        Self { kind, count, seed: 1 }
    }

    /// Makes the scene.
    pub fn build(&self) -> Scene<u32> {
        let mut builder = Builder {
            scene: Scene::new(),
            random: Rng::with_seed(self.seed),
            made: 0,
            count: self.count,
        };
        match self.kind {
            Kind::Scatter => scatter::scatter(&mut builder),
            Kind::Canvas => canvas::canvas(&mut builder),
            Kind::Map => map::map(&mut builder),
            Kind::Stack => scatter::stack(&mut builder),
        }
        builder.scene
    }
}

impl FromStr for Recipe {
    type Err = RecipeError;

    fn from_str(text: &str) -> Result<Self, RecipeError> {
        let (["gen", kind, count] | ["gen", kind, count, _]) =
            text.split(':').collect::<Vec<_>>()[..]
        else {
            return Err(RecipeError(
                "a generated scene is gen:KIND:COUNT or gen:KIND:COUNT:SEED".into(),
            ));
        };
        let kind = Kind::ALL.into_iter().find(|known| known.name() == kind);
        let kind = kind.ok_or_else(|| {
            RecipeError(format!(
                "the kinds of generated scene are {}",
                Kind::ALL.map(Kind::name).join(", ")
            ))
        })?;
        let count = count.parse().ok().filter(|&count| count <= MAX_COUNT);
        let count = count.ok_or_else(|| {
            RecipeError(format!("the count must be a whole number up to the limit of {MAX_COUNT}"))
        })?;
        let seed = text
            .split(':')
            .nth(3)
            .map_or(Ok(1), str::parse)
            .map_err(|_| RecipeError("the seed must be a whole number".into()))?;
        Ok(Self { kind, count, seed })
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "gen:{}:{}", self.kind.name(), self.count)?;
        if self.seed == 1 { Ok(()) } else { write!(formatter, ":{}", self.seed) }
    }
}

/// Zooms in from a camera that shows everything, until about `share` of the leaves is in view.
pub fn holding_share<K>(scene: &Scene<K>, whole: Camera, share: f64) -> Camera {
    if share >= 1.0 {
        return whole;
    }
    let (wanted, mut view) =
        ((scene.leaf_count() as f64 * share).max(1.0), View::with_mode(CullMode::Viewport));
    let at = |doublings: f64| Camera { zoom: whole.zoom * doublings.exp2(), ..whole };
    // Leaves that cover the centre stay at any zoom, so the search goes no deeper than spread-out ones need.
    let (mut far, mut near) = (0.0, 4.0 - share.log2() / 2.0);
    for _ in 0..20 {
        let middle = f64::midpoint(far, near);
        *(if scene.cull(&at(middle), &mut view).stats().drawn as f64 > wanted {
            &mut far
        } else {
            &mut near
        }) = middle;
    }
    at(near)
}

const VALID: &str = "generated nodes are valid";

/// A scene that takes leaves until it has its count.
struct Builder {
    scene: Scene<u32>,
    random: Rng,
    made: u32,
    count: u32,
}

impl Builder {
    fn room(&self) -> u32 {
        self.count - self.made
    }

    /// Adds `count` leaves, or as many as there is room for.
    fn leaves<T: Into<Item>>(
        &mut self,
        group: NodeId,
        count: u32,
        mut make: impl FnMut(&mut Rng) -> T,
    ) {
        let keys = self.made..self.made + count.min(self.room());
        self.made = keys.end;
        self.scene
            .extend(At::top(group), keys.map(|key| (key, make(&mut self.random))))
            .expect(VALID);
    }

    fn all<T: Into<Item>>(&mut self, group: NodeId, leaves: Vec<T>) {
        let mut leaves = leaves.into_iter();
        self.leaves(group, leaves.len() as u32, |_| {
            leaves.next().expect("no more are asked for than there are")
        });
    }

    /// Adds a group, unless the scene is full. It is filled aside, with no ancestors to update.
    fn group(&mut self, parent: NodeId, group: Group, fill: impl FnOnce(&mut Self, NodeId)) {
        if self.room() > 0 {
            let node = self.scene.insert(At::aside(), self.made | 1 << 31, group).expect(VALID);
            fill(self, node);
            self.scene.move_to(node, At::top(parent)).expect(VALID);
        }
    }
}

fn between(random: &mut Rng, least: f64, most: f64) -> f64 {
    least + (most - least) * random.f64()
}

/// Saturation and lightness are in percent.
fn hsl(hue: f64, saturation: f64, lightness: f64) -> Color {
    AlphaColor::<Hsl>::new([hue as f32, saturation as f32, lightness as f32, 1.0]).convert()
}
