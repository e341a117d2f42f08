//! Times boardwatch beside its peers, on logs that it makes itself, and prints Markdown tables. Needs Linux.
//!
//! `cargo bench` runs it all; `cargo bench --bench speed -- --help` shows how to run less.

mod langgraph;
mod logs;
mod peers;
mod process;
mod reference;
mod screen;
mod stream;
mod table;
mod terminal;
mod wide;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use logs::{Log, Shape};
use peers::Peers;
use table::Tables;

/// Time boardwatch beside its peers. Set BOARDWATCH to time another build.
#[derive(Parser)]
struct Args {
    /// The sections or rows to run [default: all]
    names: Vec<String>,
    /// Multiply every size by this; the targets are meant for 1
    #[arg(long, value_name = "F", default_value_t = 1.0)]
    scale: f64,
    /// Print the names of the sections and rows
    #[arg(long)]
    list: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// What every case works with.
pub struct Bench {
    binary: PathBuf,
    /// Where the logs are kept between runs.
    folder: PathBuf,
    scale: f64,
    peers: Peers,
}

impl Bench {
    fn scaled(&self, full_size: u64) -> u64 {
        ((full_size as f64 * self.scale) as u64).max(10)
    }

    fn log(&self, shape: &Shape) -> Result<Log> {
        shape.log(&self.folder, self.scaled(shape.writes))
    }

    /// A command and its arguments, with the source put in after the first word.
    fn boardwatch(&self, words: &str, source: &Path) -> Command {
        let mut words = words.split(' ');
        let mut command = Command::new(&self.binary);
        command.args(words.next()).arg(source).args(words);
        command
    }
}

type Measure = dyn Fn(&Bench, &mut Tables) -> Result<()>;

/// One named measurement. It fails if it cannot be set up or an answer is wrong; a slow or failed program is a result.
pub struct Case {
    name: &'static str,
    measure: Box<Measure>,
}

impl Case {
    fn new(name: &'static str, measure: impl Fn(&Bench, &mut Tables) -> Result<()> + 'static) -> Case {
        Case { name, measure: Box::new(measure) }
    }
}

fn hardware() -> Result<String> {
    let processor = process::proc_entry("/proc/cpuinfo", "model name").unwrap_or_else(|_| env::consts::ARCH.into());
    let memory = process::proc_bytes("/proc/meminfo", "MemTotal")? / f64::from(1 << 30);
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    Ok(format!("{processor}, {} cores, {memory:.0} GiB, Linux {}", thread::available_parallelism()?, kernel.trim()))
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let sections = [("reference", reference::cases()), ("wide", wide::cases())];
    if args.list {
        for (section, cases) in &sections {
            println!("{section}: {}", cases.iter().map(|case| case.name).collect::<Vec<_>>().join(" "));
        }
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(args.scale > 0.0 && args.scale <= 10.0, "the scale must be above 0 and at most 10");
    for name in &args.names {
        let is_known =
            sections.iter().any(|(section, cases)| section == name || cases.iter().any(|case| case.name == name));
        ensure!(is_known, "no section or row is named {name}; --list prints the names");
    }

    let started = Instant::now();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed");
    fs::create_dir_all(&folder)?;
    let binary = PathBuf::from(env::var_os("BOARDWATCH").unwrap_or(env!("CARGO_BIN_EXE_boardwatch").into()));
    let version = process::run(Command::new(&binary).arg("--version"), process::LIMIT)
        .with_context(|| format!("cannot run {}", binary.display()))?;
    let bench = Bench { binary, folder, scale: args.scale, peers: Peers::find() };
    println!("{} at scale {}, with a warm cache, on {}.\n", version.text.trim(), args.scale, hardware()?);
    println!("Peers: {}.", bench.peers);

    let is_named = |name: &str| args.names.is_empty() || args.names.iter().any(|given| given == name);
    let mut faults = Vec::new();
    for (section, cases) in &sections {
        let mut tables = Tables::default();
        for case in cases.iter().filter(|case| is_named(section) || is_named(case.name)) {
            eprintln!("{:>4} s  {}", started.elapsed().as_secs(), case.name);
            tables.case = case.name;
            if let Err(error) = (case.measure)(&bench, &mut tables) {
                faults.push(format!("{}: {error:#}", case.name));
            }
        }
        tables.print(section);
    }
    eprintln!("{:>4} s  done", started.elapsed().as_secs());
    for fault in &faults {
        println!("\n**No result** for {fault}");
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
