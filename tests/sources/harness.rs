//! Ways to read a source: to its end or live, through the binary or the library.

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use boardwatch::run::{Log, Settings};
use boardwatch::source::{Feed, Options, Source, Status, Wanted};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_boardwatch");
/// Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(30);

/// A log's path, in a folder of its own.
pub struct Scratch {
    folder: TempDir,
    pub path: PathBuf,
}

impl Scratch {
    pub fn absent() -> Scratch {
        let folder = TempDir::new().unwrap();
        Scratch { path: folder.path().join("run.jsonl"), folder }
    }

    pub fn with(content: impl AsRef<[u8]>) -> Scratch {
        let scratch = Scratch::absent();
        scratch.write(content);
        scratch
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, content: impl AsRef<[u8]>) {
        fs::write(&self.path, content).unwrap();
    }

    pub fn append(&self, content: impl AsRef<[u8]>) {
        append(&self.path, content);
    }

    pub fn replace(&self, content: impl AsRef<[u8]>) {
        fs::write(self.beside("next"), content).unwrap();
        fs::rename(self.beside("next"), &self.path).unwrap();
    }
}

pub fn append(path: &Path, content: impl AsRef<[u8]>) {
    OpenOptions::new().append(true).create(true).open(path).unwrap().write_all(content.as_ref()).unwrap();
}

pub fn values(tag: &str, seqs: RangeInclusive<u64>) -> Vec<String> {
    seqs.map(|seq| format!("{tag}{seq}")).collect()
}

/// Lines that write those values.
pub fn writes(tag: &str, seqs: RangeInclusive<u64>) -> String {
    seqs.map(|seq| format!("{}\n", json!({"seq": seq, "writer": "w", "field": "f", "value": format!("{tag}{seq}")})))
        .collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The binary, started by a shell after `setup`.
#[cfg(unix)]
pub fn binary_after(setup: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}; exec \"$0\" \"$@\""), BINARY]);
    command
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert_eq!((self.code, self.out.as_str(), self.err.lines().count()), (Some(2), "", 1), "{self:?}");
        assert!(self.err.contains(words), "{}", self.err);
    }
}

pub fn run_on(content: impl AsRef<[u8]>, args: &[&str]) -> Outcome {
    Outcome::of(Command::new(BINARY).args(args).arg(&Scratch::with(content).path))
}

/// A running `log --follow --json`.
pub struct Follower {
    pub child: Child,
    out: Receiver<String>,
    err: Receiver<String>,
}

fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
    receiver
}

impl Follower {
    pub fn of(path: &Path) -> Follower {
        Follower::start(&mut Command::new(BINARY), path)
    }

    pub fn start(binary: &mut Command, path: &Path) -> Follower {
        let command = binary.args(["log", "--follow", "--json"]).arg(path);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (out, err) = (lines_of(child.stdout.take().unwrap()), lines_of(child.stderr.take().unwrap()));
        Follower { child, out, err }
    }

    #[track_caller]
    pub fn next_value(&self) -> String {
        let Ok(line) = self.out.recv_timeout(DEADLINE) else {
            panic!("no entry came; it said {:?}", self.err.try_iter().collect::<Vec<_>>())
        };
        serde_json::from_str::<Value>(&line).unwrap()["value"].as_str().unwrap().into()
    }

    /// The next entries are exactly these.
    #[track_caller]
    pub fn prints(&self, tag: &str, seqs: RangeInclusive<u64>) {
        for value in values(tag, seqs) {
            assert_eq!(self.next_value(), value);
        }
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        let mut said = Vec::new();
        while let Ok(line) = self.err.recv_timeout(DEADLINE) {
            if line.contains(words) {
                return;
            }
            said.push(line);
        }
        panic!("it never said {words:?}, only {said:?}");
    }

    /// Waits for it to end, with nothing more printed.
    #[cfg(unix)]
    pub fn exit_code(&mut self) -> Option<i32> {
        assert_eq!(self.out.recv_timeout(DEADLINE), Err(mpsc::RecvTimeoutError::Disconnected));
        self.child.wait().unwrap().code()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A feed and its log, as the screen holds them. It reads only when told to, so a test decides what it misses.
pub struct Reading {
    feed: Feed,
    pub log: Log,
}

impl Reading {
    pub fn new(path: &Path, follows: bool) -> Reading {
        let feed = Feed::new(Source::Path(path.into()), Options::default(), Wanted::All, follows);
        Reading { feed, log: Log::new(Settings::default()) }
    }

    pub fn live(path: &Path) -> Reading {
        let mut reading = Reading::new(path, true);
        reading.poll().unwrap();
        reading
    }

    pub fn poll(&mut self) -> anyhow::Result<()> {
        self.feed.poll(&mut |update| self.log.apply(update))
    }

    pub fn status(&self) -> Status {
        self.feed.status().lock().clone()
    }

    #[track_caller]
    pub fn until_notice(&mut self, words: &str) {
        let end = Instant::now() + DEADLINE;
        loop {
            self.poll().unwrap();
            let notice = self.status().notice;
            if notice.as_ref().is_some_and(|notice| notice.1.contains(words)) {
                return;
            }
            assert!(Instant::now() < end, "no notice said {words:?}; the last was {notice:?}");
            self.feed.wait();
        }
    }

    /// The value of every entry, or `gone`.
    pub fn history(&self) -> Vec<String> {
        let mut history = Vec::new();
        for run in &self.log.runs {
            history.extend((0..run.index.len()).map(|pos| {
                match run.read(|values| values.written(&run.index.row(pos), usize::MAX)) {
                    Ok(Some(Value::String(text))) => text,
                    Ok(other) => format!("{other:?}"),
                    Err(_) => "gone".into(),
                }
            }));
        }
        history
    }
}
