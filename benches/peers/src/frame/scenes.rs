//! The scenes that are drawn, and the paths of the camera.

use std::path::{Path, PathBuf};

use cull2d::generate::Recipe;
use cull2d::kurbo::Vec2;
use cull2d::svg::{self, Loader};
use cull2d::{Camera, Scene};

use super::{Result, SIZE};
use crate::Options;

/// Where a scene comes from.
pub enum Source {
    Generated(Recipe),
    File(PathBuf, Vec<u8>),
}

impl Source {
    /// The recipes, and then what the command line names.
    pub fn all(recipes: &[&str], options: &Options) -> Result<Vec<Self>> {
        let named = options.files.iter().map(PathBuf::as_path);
        let source = |path: &Path| match path.to_str().filter(|name| name.starts_with("gen:")) {
            Some(recipe) => Ok(Self::Generated(recipe.parse()?)),
            None => match std::fs::read(path) {
                Ok(bytes) => Ok(Self::File(path.to_owned(), bytes)),
                Err(error) => Err(format!("{}: {error}", path.display()).into()),
            },
        };
        recipes.iter().map(Path::new).chain(named).map(source).collect()
    }

    pub fn name(&self) -> String {
        match self {
            Self::Generated(recipe) => format!("{} {}", recipe.kind.name(), recipe.count),
            Self::File(path, _) => {
                format!("svg {}", path.file_stem().unwrap_or_default().to_string_lossy())
            }
        }
    }

    /// usvg's tree of a file.
    pub fn parse(&self) -> Result<Option<usvg::Tree>> {
        let Self::File(path, bytes) = self else { return Ok(None) };
        let resolvers = usvg::Resolvers { font: svg::fonts(), ..Default::default() };
        let tree = usvg::Tree::from_data(bytes, &usvg::Options::default(), &resolvers);
        Ok(Some(tree.map_err(|error| format!("{}: {error}", path.display()))?))
    }

    /// The scene, from what [`Self::parse`] gave, and the camera that fits its page or content.
    pub fn build(&self, tree: Option<usvg::Tree>) -> Result<(Scene<u32>, Camera)> {
        if let Self::Generated(recipe) = self {
            let scene = recipe.build();
            let camera = Camera::fit(scene.bounds(), SIZE);
            return Ok((scene, camera));
        }
        let document = Loader::new().convert(tree.expect("a file has a tree"))?;
        Ok((document.scene, Camera::fit(document.page, SIZE)))
    }
}

#[derive(Clone, Copy)]
pub enum Motion {
    /// Three pixels a frame, round a circle.
    Pan,
    /// In and out by a fifth, once in 24 frames.
    Zoom,
}

impl Motion {
    pub const ALL: [(Self, &str); 2] = [(Self::Pan, "pan"), (Self::Zoom, "zoom")];

    pub fn camera(self, mut home: Camera, frame: u32) -> Camera {
        let time = f64::from(frame);
        match self {
            Self::Pan => home.pan((Vec2::from_angle(time / 16.0) - Vec2::new(1.0, 0.0)) * 48.0),
            Self::Zoom => home.zoom *= 1.2_f64.powf((time * std::f64::consts::TAU / 24.0).sin()),
        }
        home
    }
}
