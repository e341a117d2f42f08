//! The command line.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use regex::Regex;

use super::{blame, check, diff, extras, log, read, runs, simulate, state, write};
use crate::record::Op;
use crate::run::query::parse_seq;
use crate::run::{Settings, nearest};
use crate::source::{Options, Source, formats};

/// Watch, audit and replay multi-agent runs that share a blackboard.
#[derive(Parser)]
#[command(name = "boardwatch", version, override_usage = "boardwatch [OPTIONS] [SOURCE]\n       boardwatch <COMMAND>")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// A log, a database, a folder, or - for standard input. With none, the demos are offered
    pub source: Option<PathBuf>,
    /// Taken only to say what is wrong with them
    #[arg(hide = true)]
    surplus: Vec<PathBuf>,
    /// Open at this seq
    #[arg(long, value_name = "SEQ", value_parser = parse_seq)]
    pub at: Option<u64>,
    #[command(flatten)]
    pub look: Look,
    #[command(flatten)]
    pub reading: Reading,
}

impl Cli {
    /// Parses the command line, where flags may also stand before the command.
    pub fn read() -> anyhow::Result<Cli> {
        let mut words: Vec<_> = std::env::args_os().collect();
        let is_write = words.get(1).is_some_and(|word| word == "write")
            && words.iter().any(|word| word == "--as" || word.as_encoded_bytes().starts_with(b"--as="));
        let matches = match Cli::command().try_get_matches_from(&words) {
            // Help exits 0, which a script would take for an accepted write.
            Err(help) if is_write && !help.use_stderr() => {
                anyhow::bail!(
                    "nothing was written; give a VALUE such as -h last, after --, or see `boardwatch help write`"
                )
            }
            parsed => parsed.unwrap_or_else(|error| error.exit()),
        };
        if let Some(at @ 2..) = matches.subcommand_name().and_then(|name| words.iter().position(|word| word == name)) {
            words[1..=at].rotate_right(1);
            return Ok(Cli::parse_from(words));
        }
        let cli = Cli::from_arg_matches(&matches)?;
        if let (Some(first), [_, ..]) = (&cli.source, &cli.surplus[..]) {
            let command = Cli::command();
            let guess = nearest(&first.to_string_lossy(), command.get_subcommands().map(clap::Command::get_name));
            match guess.filter(|_| !first.exists()) {
                Some(name) => anyhow::bail!("there is no command \"{}\"; did you mean {name}?", first.display()),
                None => anyhow::bail!(
                    "one source is inspected at a time; name their folder, or compare two with `boardwatch diff`"
                ),
            }
        }
        Ok(cli)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the board
    State(state::Args),
    /// Print the history
    Log(log::Args),
    /// Print the findings; exit 1 if there is an error
    Check(check::Args),
    /// Print who put each field, item and key there
    Blame(blame::Args),
    /// Print what changed between two seqs, or how two runs differ
    Diff(diff::Args),
    /// List the runs in a source
    Runs(runs::Args),
    /// Print a shared board's value, and the version to pass as a base
    Read(read::Args),
    /// Change a shared board; exit 1 if the field changed after the base
    Write(write::Args),
    /// Run concurrent agents against a log, to watch from another terminal
    Simulate(simulate::Args),
    /// Play a built-in run as a lesson
    Demo {
        /// Leave it out to choose from a list
        name: Option<String>,
        #[command(flatten)]
        look: Look,
    },
    /// Print a recorder to add to your own program
    Recorder { language: extras::Language },
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Look {
    /// Draw with ASCII characters only
    #[arg(long)]
    pub ascii: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Reading the source")]
pub struct Reading {
    /// The run to take [default: the run of the last entry]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
    /// The board's fields, in place of any declared names
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    fields: Option<Vec<String>>,
    /// A field's reducer: set, append, add, merge, or reduce for one of your own
    #[arg(long, value_name = "FIELD=OP", value_parser = reducer, value_delimiter = ',')]
    pub reducer: Vec<(String, Op)>,
    /// Where the log keeps our keys, as in writer=ctx.who,field=change.name
    #[arg(long, value_name = "KEY=PATH", value_parser = pair, value_delimiter = ',')]
    map: Vec<(String, String)>,
    /// Read text lines through a regular expression with groups named after our keys
    #[arg(long, value_name = "REGEX")]
    pattern: Option<Regex>,
    /// The source's format, in place of detection
    #[arg(long, value_name = "FORMAT", value_parser = PossibleValuesParser::new(formats::names()))]
    format_in: Option<String>,
    /// Keep one run where the seq or the declaration starts again
    #[arg(long)]
    no_split: bool,
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.rsplit_once('=').ok_or("it needs an equals sign")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn reducer(text: &str) -> Result<(String, Op), String> {
    match pair(text).map(|(field, op)| (field, op.parse()))? {
        (field, Ok(op)) if op != Op::Delete => Ok((field, op)),
        _ => Err("the reducer must be set, append, add, merge or reduce".into()),
    }
}

impl Reading {
    /// The arguments that read a source this way again, apart from the run.
    pub fn arguments(&self) -> Vec<String> {
        let mut flags: Vec<(&str, String)> = Vec::new();
        flags.extend(self.fields.iter().map(|names| ("--fields", names.join(","))));
        flags.extend(self.reducer.iter().map(|(field, op)| ("--reducer", format!("{field}={}", op.name()))));
        flags.extend(self.map.iter().map(|(key, path)| ("--map", format!("{key}={path}"))));
        flags.extend(self.pattern.iter().map(|pattern| ("--pattern", pattern.to_string())));
        flags.extend(self.format_in.iter().map(|format| ("--format-in", format.clone())));
        let joined = flags.into_iter().map(|(flag, value)| format!("{flag}={value}"));
        joined.chain(self.no_split.then(|| "--no-split".into())).collect()
    }

    pub fn options(&self) -> Options {
        Options {
            format: self.format_in.clone(),
            map: self.map.clone(),
            pattern: self.pattern.clone(),
            reducers: self.reducer.clone(),
        }
    }

    pub fn settings(&self) -> Settings {
        let names = |names: &Vec<String>| {
            names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
        };
        Settings {
            fields: self.fields.as_ref().map(names),
            reducers: self.reducer.clone(),
            no_split: self.no_split,
            ..Settings::default()
        }
    }
}

/// What every command that reads a source takes.
#[derive(Args, Clone)]
pub struct Input {
    /// A log, a database, a folder, or - for standard input
    pub source: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

pub fn source_at(path: &std::path::Path) -> Source {
    if path.as_os_str() == "-" { Source::Stdin } else { Source::Path(path.into()) }
}
