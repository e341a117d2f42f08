//! The commands. Each file has one's arguments and its output.

mod args;
mod blame;
mod check;
mod diff;
mod extras;
mod follow;
mod inspect;
mod load;
mod log;
mod output;
mod read;
mod report;
mod runs;
mod simulate;
mod state;
mod write;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use args::{Cli, Command};

use output::{Out, tell};

/// Exits 0; 1 for a failed check or a refused write; 2 when the command could not do its job.
pub fn main() -> ExitCode {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let outcome = Cli::read().and_then(|cli| dispatch(cli, &mut out));
    let flushed = out.flush().map_err(anyhow::Error::from);
    match (outcome, flushed) {
        (Err(error), _) | (_, Err(error)) if !is_closed_pipe(&error) => {
            tell(format!("{error:#}"));
            ExitCode::from(2)
        }
        (Ok(false), _) => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Returns false for exit status 1.
fn dispatch(cli: Cli, out: &mut Out) -> Result<bool> {
    match &cli.command {
        None => inspect::run(&cli, out),
        Some(Command::State(args)) => state::run(args, out),
        Some(Command::Log(args)) => log::run(args, out),
        Some(Command::Check(args)) => return check::run(args, out),
        Some(Command::Blame(args)) => blame::run(args, out),
        Some(Command::Diff(args)) => diff::run(args, out),
        Some(Command::Runs(args)) => runs::run(args, out),
        Some(Command::Read(args)) => read::run(args, out),
        Some(Command::Write(args)) => return write::run(args, out),
        Some(Command::Simulate(args)) => simulate::run(args, out),
        Some(Command::Demo { name, look }) => inspect::demo(name.as_deref(), *look, out),
        Some(Command::Recorder { language }) => extras::recorder(*language, out),
        Some(Command::Completions { shell }) => extras::completions(*shell, out),
        Some(Command::Man) => extras::man(out),
    }
    .map(|()| true)
}
