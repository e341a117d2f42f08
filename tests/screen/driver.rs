//! Presses keys in an app, and reads back what it draws.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use boardwatch::samples::SAMPLES;
use boardwatch::screen::keys::NAMED;
use boardwatch::screen::{App, Request, Setup, Start};
use boardwatch::source::Source;
use crossterm::event::{Event, KeyCode, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::Color;
use unicode_width::UnicodeWidthStr;

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Waits for something that another thread or process will bring about.
pub fn eventually(mut attempt: impl FnMut() -> Result<(), String>) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while let Err(seen) = attempt() {
        assert!(Instant::now() < deadline, "{seen}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A log in a folder of its own.
pub struct Scratch {
    pub path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn absent() -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        Scratch { path: folder.path().join("run.jsonl"), _folder: folder }
    }

    pub fn with(text: &str) -> Scratch {
        let scratch = Scratch::absent();
        scratch.append(text);
        scratch
    }

    pub fn append(&self, text: &str) {
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&self.path)
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }
}

pub fn write(seq: u64, writer: &str, field: &str, value: &str) -> String {
    format!("{{\"seq\":{seq},\"writer\":\"{writer}\",\"field\":\"{field}\",\"value\":{value}}}\n")
}

pub struct Driver {
    pub app: App,
    pub terminal: Terminal<TestBackend>,
    pub request: Option<Request>,
}

impl Driver {
    pub fn start(start: Start, setup: Setup, (columns, rows): (u16, u16)) -> Driver {
        let terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
        let mut driver = Driver { app: App::new(start, setup, Arc::new(|| {})), terminal, request: None };
        driver.settle();
        driver
    }

    pub fn file(path: &Path, size: (u16, u16)) -> Driver {
        Driver::start(Start::Source(Source::Path(path.into())), Setup::default(), size)
    }

    pub fn sample(name: &str, size: (u16, u16)) -> Driver {
        Driver::file(&in_project(&format!("sample-runs/{name}.jsonl")), size)
    }

    pub fn lesson(name: &str) -> Driver {
        let sample = SAMPLES.iter().find(|sample| sample.name == name).unwrap();
        Driver::start(Start::Source(Source::Text(sample.name, sample.log)), Setup::default(), (80, 24))
    }

    pub fn draw(&mut self) {
        // A fresh terminal each time, since one that is kept does not clear the cell behind a wide character.
        let size = self.terminal.size().unwrap();
        self.terminal = Terminal::new(TestBackend::new(size.width, size.height)).unwrap();
        self.terminal.draw(|frame| self.app.draw(frame)).unwrap();
    }

    pub fn settle(&mut self) {
        self.draw();
        eventually(|| if self.app.is_busy() { Err("still busy".into()) } else { Ok(()) });
        self.draw();
    }

    pub fn send(&mut self, event: Event) -> &mut Driver {
        self.request = self.app.handle(&event);
        self.settle();
        self
    }

    /// Presses named keys, and types any other word.
    pub fn press(&mut self, words: &str) -> &mut Driver {
        for word in words.split(' ') {
            let codes = match NAMED.iter().find(|named| named.0 == word) {
                Some(named) => vec![named.1],
                None if word == "Space" => vec![KeyCode::Char(' ')],
                None => word.chars().map(KeyCode::Char).collect(),
            };
            codes.into_iter().for_each(|code| _ = self.send(Event::Key(code.into())));
        }
        self
    }

    pub fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Driver {
        self.send(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    pub fn buffer(&self) -> &Buffer {
        self.terminal.backend().buffer()
    }

    /// Each row as runs of cells in one style: the column, the text, and the first cell.
    pub fn runs(&self) -> Vec<Vec<(u16, String, &Cell)>> {
        let buffer = self.buffer();
        let row = |y| {
            let (mut runs, mut x): (Vec<(u16, String, &Cell)>, u16) = (Vec::new(), 0);
            while x < buffer.area.width {
                let cell = &buffer[(x, y)];
                match runs.last_mut().filter(|run| run.2.style() == cell.style()) {
                    Some(run) => run.1 += cell.symbol(),
                    None => runs.push((x, cell.symbol().into(), cell)),
                }
                x += cell.symbol().width().max(1) as u16;
            }
            runs
        };
        (0..buffer.area.height).map(row).collect()
    }

    pub fn text(&self) -> String {
        let line = |runs: Vec<(u16, String, &Cell)>| {
            runs.into_iter().map(|run| run.1).collect::<String>().trim_end().to_owned() + "\n"
        };
        self.runs().into_iter().map(line).collect()
    }

    /// The text, and then each run of words that is more than plain or dim.
    pub fn styled(&self) -> String {
        let mut out = self.text();
        for (y, runs) in self.runs().into_iter().enumerate() {
            for (x, text, cell) in runs {
                let colour = |colour: Color, word| {
                    if colour == Color::Reset { String::new() } else { format!(" {word}{colour}") }
                };
                let style = format!("{:?}{}{}", cell.modifier, colour(cell.fg, ""), colour(cell.bg, "on "));
                let words = text.trim_matches([' ', '─', '│', '╭', '╮', '╰', '╯']);
                if !words.is_empty() && style != "NONE" && style != "DIM" {
                    out += &format!("{y}:{x} {words} <{}>\n", style.trim_start_matches("NONE "));
                }
            }
        }
        out
    }

    /// Runs of spaces count as one.
    pub fn has(&self, wanted: &str) -> bool {
        self.text().split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").contains(wanted)
    }

    #[track_caller]
    pub fn shows(&mut self, wanted: &str) -> &mut Driver {
        assert!(self.has(wanted), "no {wanted:?} in\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, unwanted: &str) -> &mut Driver {
        assert!(!self.has(unwanted), "{unwanted:?} in\n{}", self.text());
        self
    }

    pub fn awaits(&mut self, wanted: &str) -> &mut Driver {
        eventually(|| {
            self.settle();
            if self.has(wanted) { Ok(()) } else { Err(format!("no {wanted:?} in\n{}", self.text())) }
        });
        self
    }
}
