//! The command line.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use cull2d::kurbo::Point;
use cull2d::peniko::Color;
use cull2d::{Aabb, CullMode};

use crate::values::{self, Lasso};

/// The scene that is shown when none is named.
pub const BUILT_IN_SCENE: &str = "gen:canvas:100000";

const SCENE_HELP: &str = "An .svg or .svgz file, - for standard input, or gen:KIND:COUNT[:SEED] with KIND scatter, canvas, map or stack";

/// Culls, draws and benchmarks large 2D scenes.
#[derive(Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub view: ViewArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Open the viewer (the default)
    View(ViewArgs),
    /// Draw a scene into a PNG file
    Render(RenderArgs),
    /// List what survives culling, or what a selection picks
    Query(QueryArgs),
    /// Compare the cost of culled and unculled frames
    Bench(BenchArgs),
}

/// How the scene is loaded and framed.
#[derive(Clone, Debug, Default, Args)]
pub struct Common {
    /// The picture, in pixels [default: the SVG's page, else 1280x720]
    #[arg(long, value_name = "WxH", value_parser = values::pair)]
    pub size: Option<[u32; 2]>,
    /// The scene rectangle to fit in the picture [default: the page, or all content]
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = values::view, allow_hyphen_values = true)]
    pub view: Option<Aabb>,
    /// Instead of --view: the central view that holds about this share of the leaves
    #[arg(long, value_name = "F", value_parser = values::share, conflicts_with = "view")]
    pub visible: Option<f64>,
    /// Turn the picture clockwise about its centre
    #[arg(long, value_name = "DEG", default_value = "0", value_parser = values::number, allow_hyphen_values = true)]
    pub rotate: f64,
    /// Repeat the scene in a grid, without storing the copies
    #[arg(long, value_name = "NxM", value_parser = values::pair)]
    pub tile: Option<[u32; 2]>,
    /// A CSS colour that is painted first and takes part in blending
    #[arg(long, value_name = "CSS", value_parser = values::color)]
    pub background: Option<Color>,
    /// Let an SVG link to files in this folder and below, as well as in its own
    #[arg(long, value_name = "DIR")]
    pub allow_links: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ViewArgs {
    #[arg(help = SCENE_HELP)]
    pub scene: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    /// none, viewport, exact or detail
    #[arg(long, value_name = "MODE", default_value = "detail", value_parser = values::mode)]
    pub cull: CullMode,
    /// Fly the tour in this many equal steps, print the frame times and exit [default: 600]
    #[arg(long, value_name = "FRAMES", num_args = 0..=1, require_equals = true, default_missing_value = "600",
        value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    pub time_tour: Option<u32>,
}

#[derive(Debug, Args)]
pub struct RenderArgs {
    #[arg(help = SCENE_HELP)]
    pub scene: PathBuf,
    /// The PNG file to write, or - for standard output
    #[arg(short, long, value_name = "OUT.png")]
    pub output: PathBuf,
    #[command(flatten)]
    pub common: Common,
    /// none, viewport, exact or detail
    #[arg(long, value_name = "MODE", default_value = "exact", value_parser = values::mode)]
    pub cull: CullMode,
    /// Print the counts as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("pick").args(["marquee", "lasso", "point"])))]
pub struct QueryArgs {
    #[arg(help = SCENE_HELP)]
    pub scene: PathBuf,
    #[command(flatten)]
    pub common: Common,
    /// none, viewport, exact or detail
    #[arg(long, value_name = "MODE", default_value = "exact", value_parser = values::mode)]
    pub cull: CullMode,
    /// List the leaves that this rectangle touches
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = values::corners, allow_hyphen_values = true)]
    pub marquee: Option<Aabb>,
    /// List the leaves that this polygon touches
    #[arg(long, value_name = "X,Y,X,Y,...", value_parser = values::lasso, allow_hyphen_values = true)]
    pub lasso: Option<Lasso>,
    /// List only the leaves that lie wholly inside the marquee or lasso
    #[arg(long, requires = "pick", conflicts_with = "point")]
    pub contain: bool,
    /// List the leaves at this point, topmost first
    #[arg(long, value_name = "X,Y", value_parser = values::point, allow_hyphen_values = true)]
    pub point: Option<Point>,
    /// How far the point may miss a leaf, in scene units
    #[arg(long, value_name = "T", requires = "point", conflicts_with_all = ["marquee", "lasso"], value_parser = values::distance)]
    pub tolerance: Option<f64>,
    /// List the top-level groups that hold the picked leaves
    #[arg(long, requires = "pick")]
    pub top_level: bool,
    /// Print the list and the counts as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// How the picture changes from frame to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Motion {
    /// A few pixels a frame around the view
    Pan,
    /// In and out by up to a half
    Zoom,
    /// To an unrelated place each frame
    Jump,
    /// The camera stays, and one shape moves
    Drag,
}

#[derive(Debug, Args)]
pub struct BenchArgs {
    #[arg(help = SCENE_HELP, default_value = BUILT_IN_SCENE)]
    pub scene: PathBuf,
    #[command(flatten)]
    pub common: Common,
    /// The modes to compare [default: none,viewport,exact,detail]
    #[arg(long, value_name = "MODE,...", value_delimiter = ',', value_parser = values::mode)]
    pub cull: Vec<CullMode>,
    /// Timed frames of each mode
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub frames: u32,
    /// How the picture changes from frame to frame
    #[arg(long, value_enum, default_value_t = Motion::Pan)]
    pub path: Motion,
    /// Redraw only what changed, and time a full redraw beside it
    #[arg(long)]
    pub damage: bool,
    /// Repeat at each of these visible shares [default: 0.001,0.01,0.1,1]
    #[arg(long, value_name = "F,...", num_args = 0..=1, require_equals = true, value_delimiter = ',', value_parser = values::share,
        default_missing_value = "0.001,0.01,0.1,1", conflicts_with_all = ["view", "visible"])]
    pub sweep: Vec<f64>,
    /// Print one JSON object instead of the table
    #[arg(long)]
    pub json: bool,
    /// Print CSV instead of the table
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Also write a self-contained page of plots
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

impl BenchArgs {
    /// The short run that stands in for the viewer where there is no display.
    pub fn demo() -> Self {
        match Cli::parse_from(["cull2d", "bench", "--visible=0.005", "--frames=10"]).command {
            Some(Command::Bench(args)) => args,
            _ => unreachable!("those are the arguments of a bench"),
        }
    }
}
