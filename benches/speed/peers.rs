//! Finds the peers on PATH, and puts questions to DuckDB.

use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use crate::logs::Log;
use crate::process::{self, Failure, Finished, Measured, PEER_LIMIT};

pub struct Peer {
    pub name: &'static str,
    program: String,
    version: Option<String>,
}

impl Peer {
    fn find(name: &'static str, program: &str, version_args: &[&str]) -> Peer {
        let answer = process::run(Command::new(program).args(version_args), PEER_LIMIT).ok();
        let is_version = |word: &&str| word.contains(|c: char| c.is_ascii_digit());
        let version = answer.map(|answer| answer.text.split_whitespace().find(is_version).unwrap_or("?").into());
        Peer { name, program: program.into(), version }
    }

    pub fn command(&self) -> Measured<Command> {
        self.version.as_ref().map(|_| Command::new(&self.program)).ok_or(Failure::NotInstalled)
    }
}

pub struct Peers {
    pub duckdb: Peer,
    pub toolong: Peer,
    pub lnav: Peer,
    pub ripgrep: Peer,
    pub langgraph: Peer,
}

impl Peers {
    pub fn find() -> Peers {
        // PyPI's `duckdb` is a Python launcher, whose start is not DuckDB's time. Ask for the program behind it.
        let real = process::run(Command::new("duckdb").args(["-c", ".shell readlink /proc/$PPID/exe"]), PEER_LIMIT);
        let langgraph = "import importlib.metadata as m, langgraph.checkpoint.sqlite; print(m.version('langgraph'))";
        Peers {
            duckdb: Peer::find("DuckDB", real.as_ref().map_or("duckdb", |real| real.text.trim()), &["--version"]),
            toolong: Peer::find("toolong", "tl", &["--version"]),
            lnav: Peer::find("lnav", "lnav", &["-V"]),
            ripgrep: Peer::find("ripgrep", "rg", &["--version"]),
            langgraph: Peer::find("LangGraph", "python3", &["-c", langgraph]),
        }
    }

    /// Left alone, lnav takes our `ts` for a Caddy log's and makes six rows of each line, in far more memory.
    pub fn lnav_for_plain_text(&self, folder: &Path) -> Measured<Command> {
        let mut command = self.lnav.command()?;
        let settings = folder.join("lnav");
        let formats = settings.join("formats/plain");
        fs::create_dir_all(&formats)?;
        let format =
            r#"{"$schema":"https://lnav.org/schemas/format-v1.schema.json","caddy_log":{"file-pattern":"^$"}}"#;
        fs::write(formats.join("format.json"), format)?;
        command.arg("-I").arg(settings);
        Ok(command)
    }

    /// The rows of a query on `SRC`, as JSON lines.
    pub fn query(&self, log: &Log, sql: &str) -> Measured<Finished> {
        let sql = format!("COPY ({}) TO '/dev/stdout' (FORMAT json)", sql.replace("SRC", &source(log)));
        process::best_run(self.duckdb.command()?.args(["-c", &sql]), PEER_LIMIT)
    }

    /// The time of each query by DuckDB's own clock, with `SRC` already loaded as a table.
    pub fn loaded_query_times(&self, log: &Log, queries: impl Iterator<Item = String>) -> Measured<Vec<f64>> {
        let mut command = self.duckdb.command()?;
        command.args(["-csv", "-c", &format!("CREATE TABLE SRC AS FROM {}", source(log)), "-c", ".timer on"]);
        for query in queries {
            command.args(["-c", &query]);
        }
        let output = process::run(&mut command, PEER_LIMIT)?.text;
        let time = |line: &str| line.strip_prefix("Run Time (s): real ")?.split(' ').next()?.parse().ok();
        Ok(output.lines().filter_map(time).collect())
    }
}

/// DuckDB parses only the columns that a query uses.
fn source(log: &Log) -> String {
    let path = log.path.to_string_lossy().replace('\'', "''");
    let columns = "{seq:'BIGINT', ts:'VARCHAR', writer:'VARCHAR', field:'VARCHAR', value:'JSON', base:'BIGINT'}";
    format!("read_ndjson('{path}', columns={columns})")
}

impl fmt::Display for Peers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let peers = [&self.duckdb, &self.toolong, &self.lnav, &self.ripgrep, &self.langgraph].map(|peer| {
            let missing = format!("not found through `{}`, so not compared", peer.program);
            format!("{} {}", peer.name, peer.version.as_ref().unwrap_or(&missing))
        });
        f.write_str(&peers.join("; "))
    }
}
