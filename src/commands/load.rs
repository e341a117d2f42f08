//! Reads a source for a command, and says on standard error what the result does not show.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::args::{Input, Reading, source_at};
use super::output::tell;
use crate::record::Damage;
use crate::run::{Log, Pos, Run, Settings, nearest};
use crate::source::folder::logs_in;
use crate::source::{Feed, Source, Status, Wanted};
use crate::text::counted;

pub struct Loaded {
    pub name: String,
    pub log: Log,
    pub status: Status,
    wanted_run: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// One run, with no findings.
    Board,
    /// The same, as far as a seq.
    BoardAt(u64),
    /// One run.
    Findings,
    /// Every run, unless the user named one.
    AllFindings,
    List,
}

/// The logs that a path stands for, newest first.
pub fn logs_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let logs = logs_in(path)?;
    if logs.is_empty() {
        bail!("{}: this folder has no logs; name a file", path.display());
    }
    Ok(logs.into_iter().map(|log| log.path).collect())
}

/// The source at a path; for a folder, its newest log.
pub fn newest_at(path: &Path) -> Result<Source> {
    let newest = logs_at(path)?.swap_remove(0);
    if newest != path {
        tell(format!("reading the newest log, {}", newest.display()));
    }
    Ok(source_at(&newest))
}

impl Input {
    pub fn load(&self, need: Need) -> Result<Loaded> {
        Loaded::read(newest_at(&self.source)?, &self.reading, need)
    }
}

impl Loaded {
    pub fn open(source: Source, reading: &Reading, need: Need, follows: bool) -> (Loaded, Feed) {
        let wanted = match (&reading.run, need) {
            (_, Need::List) => Wanted::ListOnly,
            (Some(id), _) => Wanted::One(id.clone()),
            (None, Need::AllFindings) => Wanted::All,
            (None, _) => Wanted::Latest,
        };
        let until = if let Need::BoardAt(seq) = need { Some(seq) } else { None };
        let log =
            Log::new(Settings { skip_audit: need == Need::Board || until.is_some(), until, ..reading.settings() });
        let loaded = Loaded { name: source.name(), log, status: Status::default(), wanted_run: reading.run.clone() };
        (loaded, Feed::new(source, reading.options(), wanted, follows))
    }

    pub fn read(source: Source, reading: &Reading, need: Need) -> Result<Loaded> {
        let (mut loaded, mut feed) = Loaded::open(source, reading, need, false);
        loaded.catch_up(&mut feed)?;
        while !loaded.status.has_ended {
            feed.wait();
            loaded.catch_up(&mut feed)?;
        }
        loaded.announce(need)?;
        if !matches!(need, Need::BoardAt(_) | Need::List) {
            reading.reducer.iter().for_each(|(field, _)| loaded.tell_if_unused(field));
        }
        Ok(loaded)
    }

    fn tell_if_unused(&self, reduced: &str) {
        let used = || self.log.runs.iter().flat_map(|run| run.index.fields.used());
        if !used().any(|name| name == reduced) {
            let guess = nearest(reduced, used()).map(|near| format!("; did you mean \"{near}\"?"));
            tell(format!("--reducer does nothing for \"{reduced}\", which no entry has{}", guess.unwrap_or_default()));
        }
    }

    pub fn catch_up(&mut self, feed: &mut Feed) -> Result<()> {
        let (status, mut meter) = (feed.status(), Meter::new());
        feed.poll(&mut |update| {
            meter.show(|| status.lock().clone());
            self.log.apply(update)
        })?;
        self.status = status.lock().clone();
        Ok(())
    }

    /// Refuses a source that gave nothing, and tells of anything that was passed over.
    pub fn announce(&self, need: Need) -> Result<()> {
        let Loaded { name, log, status, .. } = self;
        match (&status.doubt, log.damaged.first()) {
            (Some(doubt), Some(damage)) if log.other_lines.len() <= log.damaged.len() => {
                bail!("{name}: at line {}, {}; so {doubt}", damage.line, damage.reason)
            }
            (Some(doubt), _) => bail!("{name}: {doubt}"),
            _ => {}
        }
        if need != Need::AllFindings {
            log.damaged.iter().take(5).for_each(tell_damage);
            if log.damaged.len() > 5 {
                tell(format!("{} in all; `boardwatch check` lists them", counted(log.damaged.len(), "damaged line")));
            }
        }
        if let Some(line) = log.unfinished {
            tell(format!("line {line} is unfinished, and is left out"));
        }
        if !log.other_lines.is_empty() {
            tell(format!(
                "passed over {} of other output; `boardwatch log --other` shows it",
                counted(log.other_lines.len(), "line")
            ));
        }
        if log.splits > 0 {
            tell(format!(
                "the log starts again {}, so it is split into runs; --no-split keeps it whole",
                counted(log.splits, "time")
            ));
        }
        let runs = log.run_count();
        let takes_one = matches!(need, Need::Board | Need::BoardAt(_) | Need::Findings);
        if let Some(run) = log.latest().filter(|_| runs > 1 && takes_one && self.wanted_run.is_none()) {
            tell(format!("showing run {} of {}; choose with --run", run.id, counted(runs, "run")));
        }
        if takes_one {
            self.run().ok().flatten().iter().flat_map(|run| &run.notes).for_each(|note| tell(&note.text));
        }
        Ok(())
    }

    /// The chosen run. There is none in an empty source.
    pub fn run(&self) -> Result<Option<&Run>> {
        self.log.choose(self.wanted_run.as_deref())
    }

    /// The run that the user named, or all of them.
    pub fn runs(&self) -> Result<&[Run]> {
        Ok(match self.run()?.filter(|_| self.wanted_run.is_some()) {
            Some(run) => std::slice::from_ref(run),
            None => &self.log.runs,
        })
    }
}

pub fn tell_damage(damage: &Damage) {
    tell(format!("line {} was not read: {}", damage.line, damage.reason));
}

/// The cursor for a seq that the user gave, or the end.
pub fn cursor(run: &Run, seq: Option<u64>) -> Pos {
    let Some(seq) = seq else { return run.index.len() };
    if !run.reaches(seq) {
        tell(format!("there is no #{seq}: the run ends at #{}", run.index.last_seq()));
    }
    run.index.cursor_at(seq)
}

/// Shows progress on a terminal, once reading has taken long enough to notice.
struct Meter {
    due: Option<Instant>,
    is_shown: bool,
}

impl Meter {
    fn new() -> Meter {
        Meter {
            due: std::io::stderr().is_terminal().then(|| Instant::now() + Duration::from_millis(400)),
            is_shown: false,
        }
    }

    fn show(&mut self, status: impl FnOnce() -> Status) {
        if let Some(due) = self.due.as_mut().filter(|due| Instant::now() > **due) {
            let Status { done, total, .. } = status();
            super::output::status_line(&format!("reading {:3}%", done * 100 / total.max(1)));
            (*due, self.is_shown) = (Instant::now() + Duration::from_millis(100), true);
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.is_shown {
            super::output::status_line("");
        }
    }
}
