//! `boardwatch [SOURCE]` and `demo`: the screen on a terminal, and otherwise the board and its findings as text.

use std::io::{IsTerminal, Write};

use anyhow::{Result, anyhow, bail};

use super::args::{Cli, Look, Reading, source_at};
use super::load::{Loaded, Need};
use super::output::{Out, table};
use super::{check, runs, state};
use crate::run::nearest;
use crate::samples::{self, SAMPLES};
use crate::screen::{self, Setup, Start, Theme};
use crate::source::Source;

pub fn run(cli: &Cli, out: &mut Out) -> Result<()> {
    let start = match &cli.source {
        Some(folder) if folder.is_dir() => Start::Folder(folder.clone()),
        Some(path) if path.as_os_str() == "-" && std::io::stdin().is_terminal() => {
            bail!("standard input is the terminal; pipe a log in, as in `agents | boardwatch`")
        }
        Some(path) => Start::Source(source_at(path)),
        None if has_piped_input() => Start::Source(Source::Stdin),
        None => Start::Demos,
    };
    show(start, &cli.reading, cli.at, cli.look, out)
}

fn show(start: Start, reading: &Reading, at: Option<u64>, look: Look, out: &mut Out) -> Result<()> {
    if std::io::stdout().is_terminal() {
        let theme =
            Theme { ascii: look.ascii, no_color: std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty()) };
        let setup =
            Setup { options: reading.options(), settings: reading.settings(), run: reading.run.clone(), at, theme };
        return screen::run(start, setup);
    }
    match start {
        Start::Source(source) => overview(source, reading, at, out),
        Start::Folder(folder) => runs::list_folder(&folder, false, out),
        Start::Demos => {
            writeln!(out, "Give a log to inspect, or play one of these with `boardwatch demo NAME`:\n")?;
            let rows: Vec<_> = SAMPLES.iter().map(|sample| vec![sample.name.into(), sample.about.into()]).collect();
            Ok(table(out, &rows)?)
        }
    }
}

/// Whether standard input is a pipe or a file, rather than a terminal or the null device.
fn has_piped_input() -> bool {
    #[cfg(unix)]
    if let Ok(found) = same_file::Handle::stdin().and_then(|stdin| stdin.as_file().metadata()) {
        return !std::os::unix::fs::FileTypeExt::is_char_device(&found.file_type());
    }
    !std::io::stdin().is_terminal()
}

pub fn demo(name: Option<&str>, look: Look, out: &mut Out) -> Result<()> {
    let Some(name) = name else { return show(Start::Demos, &Reading::default(), None, look, out) };
    let sample = samples::named(name).ok_or_else(|| {
        let guess =
            nearest(name, SAMPLES.iter().map(|sample| sample.name)).map(|near| format!("did you mean {near}? "));
        anyhow!("there is no demo \"{name}\"; {}`boardwatch demo` lists them", guess.unwrap_or_default())
    })?;
    show(Start::Source(Source::Text(sample.name, sample.log)), &Reading::default(), None, look, out)
}

fn overview(source: Source, reading: &Reading, at: Option<u64>, out: &mut Out) -> Result<()> {
    let loaded = Loaded::read(source, reading, Need::Findings)?;
    let Some(run) = loaded.run()? else { return Ok(writeln!(out, "{}", state::EMPTY)?) };
    let cursor = super::load::cursor(run, at);
    writeln!(
        out,
        "Board at #{} ({} format)",
        cursor.checked_sub(1).map_or(0, |pos| run.index.row(pos).seq),
        loaded.status.format
    )?;
    state::print_board(run, cursor, out)?;
    writeln!(out)?;
    check::print_text(&loaded.log, std::slice::from_ref(run), false, out)
}
