//! The command line.

use std::path::PathBuf;

use clap::{Arg, Args, Parser, Subcommand, ValueEnum};
use gridstride::Side;

use crate::values::{self, Size, Spacing};

/// CUDA kernels written in Rust, which also run on the CPU with the same bits.
#[derive(Parser)]
#[command(name = "gridstride", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// auto, cpu, cpu:grid, cpu:checked, gpu or gpu:N [default: GRIDSTRIDE_DEVICE, or else auto]
    #[arg(long, global = true)]
    pub device: Option<String>,
    /// Print one JSON value on standard output, and nothing else there
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Solve the heat equation in one, two or three dimensions
    Heat(Box<HeatArgs>),
    /// Print the sum, the norm and the extremes of an array
    Reduce(ReduceArgs),
    /// Measure one of the reasons why a GPU behaves as it does
    Study(StudyArgs),
    /// Check and time the library's operations
    Bench(BenchArgs),
    /// List the devices, and on a GPU what each kernel takes of it
    Info,
    /// Start a project with kernels of your own
    New(NewArgs),
}

#[derive(Args)]
pub struct NewArgs {
    /// The folder to make, which also names the project
    pub folder: PathBuf,
    #[command(flatten)]
    pub origin: Origin,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Origin {
    /// Take gridstride from this checkout
    #[arg(long, value_name = "CHECKOUT")]
    pub path: Option<PathBuf>,
    /// Take gridstride from this repository
    #[arg(long, value_name = "URL")]
    pub git: Option<String>,
}

/// Has a flag that takes numbers judge `-1e-3` and `-.1` too, which clap would take for other flags.
fn with_any_sign(arg: Arg) -> Arg {
    let numeric = ["size", "steps", "until", "r", "alpha", "dt", "dx", "every", "fused_steps"];
    let is_numeric = numeric.contains(&arg.get_id().as_str());
    arg.allow_hyphen_values(is_numeric)
}

#[derive(Args)]
#[command(allow_negative_numbers = true, mut_args = with_any_sign)]
pub struct HeatArgs {
    /// The starting field, of 1, 2 or 3 dimensions
    #[arg(long, value_name = "F.npy", conflicts_with = "size")]
    pub input: Option<PathBuf>,
    /// LEN, ROWSxCOLS or PLANESxROWSxCOLS: a field of zeros whose first cell, row or plane is 100
    /// [default: the shape of --conductivity or --source, or else 256x256]
    #[arg(long, value_parser = values::size)]
    pub size: Option<Size>,
    /// The number of steps, or with --until the most
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = values::count)]
    pub steps: usize,
    /// Stop once no cell changes by more than TOL in a step
    #[arg(long, value_name = "TOL", value_parser = values::tolerance)]
    pub until: Option<f64>,
    /// The step, alpha * dt / dx² [default: 0.2, and 0.1 in 3D]
    #[arg(long, conflicts_with_all = ["alpha", "dt", "dx", "conductivity"])]
    pub r: Option<f64>,
    /// The diffusivity [default: 1]
    #[arg(long, value_name = "A", requires = "dt")]
    pub alpha: Option<f64>,
    /// A conductivity for each cell, in place of --alpha
    #[arg(long, value_name = "K.npy", conflicts_with = "alpha")]
    pub conductivity: Option<PathBuf>,
    /// The heat that each cell gains in a unit of time
    #[arg(long, value_name = "S.npy")]
    pub source: Option<PathBuf>,
    /// The time step. --alpha and --dx need it [default: r]
    #[arg(long, value_name = "T")]
    pub dt: Option<f64>,
    /// The distance between cells: one for all axes, or one for each in the order of the shape [default: 1]
    #[arg(long, value_name = "H[,H[,H]]", requires = "dt", value_parser = values::spacing)]
    pub dx: Option<Spacing>,
    /// The type to compute in [default: f32 for an f32 input, and else f64]
    #[arg(long, ignore_case = true)]
    pub dtype: Option<Dtype>,
    /// What happens at each side that is not named
    #[arg(long, default_value = "fixed", ignore_case = true)]
    pub boundary: Boundary,
    /// The first column: fixed, fixed:V, insulated, periodic, flux:Q or convective:H,T
    #[arg(long, value_name = "SIDE", value_parser = values::side)]
    pub west: Option<Side<f64>>,
    /// The last column
    #[arg(long, value_name = "SIDE", value_parser = values::side)]
    pub east: Option<Side<f64>>,
    /// The first row
    #[arg(long, value_name = "SIDE", value_parser = values::side)]
    pub north: Option<Side<f64>>,
    /// The last row
    #[arg(long, value_name = "SIDE", value_parser = values::side)]
    pub south: Option<Side<f64>>,
    /// The first plane
    #[arg(long, value_name = "SIDE", value_parser = values::side)]
    pub front: Option<Side<f64>>,
    /// The last plane
    #[arg(long, value_name = "SIDE", value_parser = values::side)]
    pub back: Option<Side<f64>>,
    /// Print diagnostics every K steps
    #[arg(long, value_name = "K", value_parser = values::positive_count)]
    pub every: Option<usize>,
    /// Write the field at the start and every K steps, as F-STEP.png or F-STEP.npy
    #[arg(long, value_name = "F.png|F.npy", requires = "every")]
    pub frames: Option<PathBuf>,
    /// Write the final field
    #[arg(long, value_name = "F.npy")]
    pub output: Option<PathBuf>,
    /// Draw the final field. A 3D field is cut through its middle row
    #[arg(long, value_name = "F.png")]
    pub png: Option<PathBuf>,
    /// Print the final field, and send the diagnostics to standard error
    #[arg(long)]
    pub print: bool,
    /// The most steps in one pass over memory. It changes no result [default: the fastest]
    #[arg(long, value_name = "N", value_parser = values::positive_count)]
    pub fused_steps: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Dtype {
    F32,
    F64,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Boundary {
    /// The outermost cells keep their values
    Fixed,
    /// No heat crosses the edges
    Insulated,
    /// The field wraps around
    Periodic,
}

#[derive(Args)]
pub struct ReduceArgs {
    /// An array of any shape, of floats, integers or bools
    #[arg(value_name = "F.npy")]
    pub file: PathBuf,
    /// How to add floats. Integers are always added exactly
    #[arg(long, default_value = "tree", ignore_case = true)]
    pub method: Method,
    /// Also sum along this axis. The first is 0, and the last is also -1
    #[arg(long, value_name = "K", requires = "output", allow_negative_numbers = true)]
    pub axis: Option<i64>,
    /// Write the sums along --axis
    #[arg(long, value_name = "F.npy", requires = "axis")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Method {
    /// In f64, with the same bits on every run and device
    Tree,
    /// In f64, with last bits that may change from run to run
    Atomic,
    /// The true sum, rounded once
    Exact,
}

#[derive(Args)]
pub struct StudyArgs {
    pub topic: Topic,
    /// Draw the results
    #[arg(long, value_name = "F.svg")]
    pub svg: Option<PathBuf>,
    /// Take the CPU device's small sizes on a GPU too, to check the results and no more
    #[arg(long)]
    pub quick: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Topic {
    /// From a racy sum to an exact one, one idea at a time
    Reduce,
    /// From one thread's running sum to the tuned one
    Scan,
    /// Atomic adds in global and in shared memory, as more threads want each bin
    Histogram,
    /// One thread per element against a grid-stride loop, and block size against occupancy
    Stride,
    /// Branching on thread parity and on warp parity
    Divergence,
    /// Contiguous, strided and scattered reads
    Coalescing,
    /// Filter weights in constant and in global memory
    Constant,
    /// Copies against kernels, and when the GPU overtakes the CPU
    Transfer,
    /// Three matrix products against the card's limits
    Matmul,
}

#[derive(Args)]
pub struct BenchArgs {
    /// Run only the operations whose names start with one of these, such as sum or heat
    #[arg(value_name = "OP")]
    pub only: Vec<String>,
    /// Take the CPU device's small sizes on a GPU too, to check the results and no more
    #[arg(long)]
    pub quick: bool,
}
