//! Loads the scene that the command line names.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use cull2d::generate::Recipe;
use cull2d::svg::{FIRST_GROUP_KEY, Loader};
use cull2d::{Aabb, At, Instance, Scene};

use crate::args::Common;

/// The most leaves that `--tile` may make.
const MAX_TILED_LEAVES: u64 = 1 << 40;
/// The gap between tiles, as a share of their size.
const TILE_GAP: f64 = 0.02;

#[derive(Debug)]
pub struct Source {
    /// The file's name or the recipe, as it was given.
    pub name: String,
    pub scene: Scene<u32>,
    /// An SVG's page, unless it is tiled.
    pub page: Option<Aabb>,
    pub ids: HashMap<u32, String>,
    pub warnings: Vec<String>,
    pub load_time: Duration,
}

impl Source {
    pub fn load(scene: &Path, options: &Common) -> Result<Self> {
        let name = scene.display().to_string();
        Self::load_named(name.clone(), scene, options).context(name)
    }

    /// As [`Self::load`], with the warnings printed.
    pub fn load_and_warn(scene: &Path, options: &Common) -> Result<Self> {
        let source = Self::load(scene, options)?;
        source
            .warnings
            .iter()
            .for_each(|warning| crate::output::tell(format_args!("{}: {warning}", source.name)));
        Ok(source)
    }

    fn load_named(name: String, path: &Path, options: &Common) -> Result<Self> {
        let start = Instant::now();
        let mut source = Self {
            name,
            scene: Scene::new(),
            page: None,
            ids: HashMap::new(),
            warnings: Vec::new(),
            load_time: Duration::ZERO,
        };
        if source.name.starts_with("gen:") {
            source.scene = source.name.parse::<Recipe>()?.build();
        } else {
            let mut loader = Loader::new();
            if let Some(folder) = &options.allow_links {
                ensure!(folder.is_dir(), "--allow-links names no folder: {}", folder.display());
                loader = loader.allow_links_in(folder);
            }
            let document = if path == Path::new("-") {
                loader.read(std::io::stdin())
            } else {
                loader.open(path)
            }
            .map_err(|error| anyhow!("{error}"))?;
            (source.scene, source.page, source.ids, source.warnings) =
                (document.scene, Some(document.page), document.ids, document.warnings);
        }
        if let Some(counts) = options.tile {
            source.tile(counts)?;
        }
        source.load_time = start.elapsed();
        Ok(source)
    }

    fn tile(&mut self, [columns, rows]: [u32; 2]) -> Result<()> {
        let leaves =
            self.scene.leaf_count().max(1).saturating_mul(u64::from(columns) * u64::from(rows));
        ensure!(
            leaves <= MAX_TILED_LEAVES,
            "--tile makes {leaves} leaves, over the limit of {MAX_TILED_LEAVES}"
        );
        let step = self.extent().size().to_vec2() * (1.0 + TILE_GAP);
        let grid = self.scene.fork();
        let content = std::mem::replace(&mut self.scene, grid);
        let content =
            self.scene.attach(At::aside(), u32::MAX, content).map_err(|refusal| refusal.0)?;
        self.scene.insert(
            At::top(self.scene.root()),
            u32::MAX,
            Instance::of(content).grid(columns, rows, step),
        )?;
        self.page = None;
        Ok(())
    }

    /// The page, or else all content.
    pub fn extent(&self) -> Aabb {
        self.page.unwrap_or_else(|| self.scene.bounds())
    }

    /// A node's SVG id, or its number where it has none.
    pub fn label(&self, key: u32) -> String {
        match self.ids.get(&key) {
            Some(id) => id.clone(),
            None if key >= FIRST_GROUP_KEY => format!("group {}", key - FIRST_GROUP_KEY),
            None => key.to_string(),
        }
    }
}
