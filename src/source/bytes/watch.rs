//! Wakes a reader when its source may have changed.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Some mounts send no events, and a watcher may fail to start, so a poll always stands behind it.
const POLL: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Waker(SyncSender<()>);

impl Waker {
    pub fn wake(&self) {
        // A full channel means that a wake-up is already waiting.
        let _ = self.0.try_send(());
    }
}

pub struct Alarm {
    pub waker: Waker,
    rung: Receiver<()>,
    watcher: Option<RecommendedWatcher>,
    watched: Vec<PathBuf>,
}

impl Default for Alarm {
    fn default() -> Self {
        let (sender, rung) = mpsc::sync_channel(1);
        Alarm { waker: Waker(sender), rung, watcher: None, watched: Vec::new() }
    }
}

impl Alarm {
    /// Waits for a change to `path`, a wake-up or the next poll.
    pub fn wait(&mut self, path: Option<&Path>) {
        // A watch on the file itself would end with its inode, so watch its folder, and that of a link's target.
        let paths: Vec<PathBuf> =
            path.into_iter().flat_map(|path| [std::path::absolute(path), path.canonicalize()]).flatten().collect();
        if paths != self.watched {
            self.watcher = self.watch(&paths).ok();
            self.watched = paths;
            return;
        }
        let _ = self.rung.recv_timeout(POLL);
    }

    fn watch(&self, paths: &[PathBuf]) -> notify::Result<RecommendedWatcher> {
        let names: Vec<_> =
            paths.iter().filter_map(|path| Some(path.file_name()?.as_encoded_bytes().to_vec())).collect();
        // By prefix, to include a database's journal.
        let is_ours = move |path: &PathBuf| {
            path.file_name().is_none_or(|name| names.iter().any(|ours| name.as_encoded_bytes().starts_with(ours)))
        };
        let waker = self.waker.clone();
        let on_event = move |event: notify::Result<notify::Event>| {
            if event.map_or(true, |event| event.paths.is_empty() || event.paths.iter().any(&is_ours)) {
                waker.wake();
            }
        };
        // Without the mask, our own opening of the file would wake us.
        let mut watcher = RecommendedWatcher::new(on_event, Config::default().with_event_kinds(EventKindMask::CORE))?;
        for folder in paths.iter().filter_map(|path| path.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }
}
