//! Keeps a log up to date with its source, on a thread of its own.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::{Mutex, RwLock};

use crate::record::Update;
use crate::run::{Log, Settings};
use crate::source::{Feed, Options, Source, Status, Waker, Wanted};

pub type SharedLog = Arc<RwLock<Log>>;
/// Says that there is something new to show.
pub type Notify = Arc<dyn Fn() + Send + Sync>;

/// The thread ends when this is dropped.
pub struct Live {
    pub name: String,
    pub is_piped: bool,
    pub log: SharedLog,
    status: Arc<Mutex<Status>>,
    control: Arc<Mutex<Control>>,
    waker: Waker,
}

struct Control {
    wanted: Wanted,
    failure: Option<String>,
    is_dropped: bool,
}

impl Live {
    pub fn start(source: Source, options: Options, settings: Settings, wanted: Wanted, notify: Notify) -> Live {
        let feed = Feed::new(source.clone(), options, wanted.clone(), true);
        let live = Live {
            name: source.name(),
            is_piped: match &source {
                Source::Path(path) => path.metadata().is_ok_and(|found| !found.is_file()),
                other => matches!(other, Source::Stdin),
            },
            log: Arc::new(RwLock::new(Log::new(Settings { is_shared: true, ..settings }))),
            status: feed.status(),
            control: Arc::new(Mutex::new(Control { wanted, failure: None, is_dropped: false })),
            waker: feed.waker(),
        };
        let loader = Loader { log: live.log.clone(), control: live.control.clone(), notify, staged: None };
        std::thread::spawn(move || loader.run(feed, &source));
        live
    }

    pub fn status(&self) -> Status {
        self.status.lock().clone()
    }

    /// Why reading has stopped.
    pub fn failure(&self) -> Option<String> {
        self.control.lock().failure.clone()
    }

    /// Asks for another run, of a source that reads them one at a time.
    pub fn want(&self, wanted: Wanted) {
        if std::mem::replace(&mut self.control.lock().wanted, wanted.clone()) != wanted {
            self.waker.wake();
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.control.lock().is_dropped = true;
        self.waker.wake();
    }
}

struct Loader {
    log: SharedLog,
    control: Arc<Mutex<Control>>,
    notify: Notify,
    /// A log that is being read anew. The old one stays on show until this one is whole.
    staged: Option<RwLock<Log>>,
}

impl Loader {
    fn run(mut self, mut feed: Feed, source: &Source) {
        let status = feed.status();
        let stamp = || match source {
            Source::Path(path) => path.metadata().ok().map(|found| (found.len(), found.modified().ok())),
            _ => None,
        };
        let mut failed_at = None;
        while !self.control.lock().is_dropped {
            // After a failure, only a change to the file is worth another try.
            if failed_at.is_none_or(|failed_at| failed_at != stamp()) {
                let (before, stamped) = (status.lock().clone(), stamp());
                feed.wanted = self.control.lock().wanted.clone();
                let failure = feed.poll(&mut |update| self.apply(update)).err().map(|error| error.to_string());
                failed_at = failure.as_ref().map(|_| stamped);
                if failure.is_some() {
                    feed.reset();
                }
                let had = std::mem::replace(&mut self.control.lock().failure, failure.clone());
                if had != failure || *status.lock() != before {
                    (self.notify)();
                }
            }
            feed.wait();
        }
    }

    fn apply(&mut self, update: Update) -> Result<()> {
        anyhow::ensure!(!self.control.lock().is_dropped, "closed");
        let is_whole = matches!(update, Update::CaughtUp { .. });
        if matches!(update, Update::Begin(_)) {
            let log = self.log.read_recursive();
            self.staged = (!log.runs.is_empty()).then(|| RwLock::new(log.successor()));
        }
        let log = self.staged.as_ref().unwrap_or(&self.log);
        let has_news = !is_whole || self.staged.is_some() || log.read_recursive().is_behind();
        log.write().apply(update)?;
        settle(log, is_whole);
        // Named, so that the old log is freed after the lock is released.
        let _old = (self.staged.take_if(|_| is_whole))
            .map(|whole| std::mem::replace(&mut *self.log.write(), whole.into_inner()));
        if has_news && self.staged.is_none() {
            (self.notify)();
        }
        Ok(())
    }
}

/// Does the work that an update left over. The lock is held only briefly, so that the screen can answer keys meanwhile.
fn settle(log: &RwLock<Log>, is_whole: bool) {
    loop {
        let copy = log.read_recursive().reordered();
        if let Some(copy) = copy {
            let _old = log.write().replace_reordered(copy);
        } else if !(is_whole && log.write().audit_more()) {
            return;
        }
    }
}
