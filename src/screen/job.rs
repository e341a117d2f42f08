//! Long questions are answered off the screen's thread, with progress, and are cancelled by being dropped.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::scene::{Revision, Scene};
use crate::run::Run;
use crate::run::query::Progress;

/// A quick answer is waited for, so that small runs never show a half-made frame.
const PATIENCE: Duration = Duration::from_millis(5);

pub struct Job<T> {
    progress: Arc<Progress>,
    answer: Receiver<Result<T>>,
    patience: Duration,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(scene: &Scene, work: impl FnOnce(&Run, &Progress) -> Result<T> + Send + 'static) -> Job<T> {
        let (sender, answer) = mpsc::channel();
        let job = Job { progress: Arc::default(), answer, patience: PATIENCE };
        let (shared, notify, revision, progress) =
            (scene.shared.clone(), scene.notify.clone(), scene.revision(), job.progress.clone());
        std::thread::spawn(move || {
            // Recursive, so as not to queue behind the loader while the screen holds the lock and waits for us.
            let log = shared.read_recursive();
            let run = log.find(&revision.run).filter(|run| Revision::of(&log, run) == revision);
            let _ = sender.send(run.ok_or_else(|| anyhow!("the run changed")).and_then(|run| work(run, &progress)));
            drop(log);
            notify();
        });
        job
    }

    pub fn poll(&mut self) -> Option<Result<T>> {
        self.answer.recv_timeout(std::mem::take(&mut self.patience)).ok()
    }

    pub fn percent(&self) -> u32 {
        self.progress.percent()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// The answer to a question that keeps changing. An older answer stays on show until the next is ready.
pub struct Derived<K, T> {
    revision: Revision,
    asked: Option<K>,
    job: Option<Job<T>>,
    answer: Option<Result<T>>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Derived { revision: Revision::default(), asked: None, job: None, answer: None }
    }
}

impl<K: PartialEq, T: Send + 'static> Derived<K, T> {
    pub fn ask(
        &mut self,
        scene: &Scene,
        question: K,
        work: impl FnOnce(&Run, &Progress) -> Result<T> + Send + 'static,
    ) {
        if self.revision != scene.revision() {
            *self = Derived { revision: scene.revision(), ..Derived::default() };
        }
        self.collect();
        if self.job.is_none() && self.asked.as_ref() != Some(&question) {
            (self.asked, self.job) = (Some(question), Some(Job::start(scene, work)));
            self.collect();
        }
    }

    fn collect(&mut self) {
        if let Some(answer) = self.job.as_mut().and_then(Job::poll) {
            (self.answer, self.job) = (Some(answer), None);
        }
    }

    pub fn get(&self) -> Option<&T> {
        self.answer.as_ref()?.as_ref().ok()
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.answer.as_mut()?.as_mut().ok()
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// What to say in place of an answer, or beside an older one.
    pub fn remark(&self) -> Option<String> {
        match (&self.job, &self.answer) {
            (Some(job), _) => Some(format!("working, {}%; Esc cancels", job.percent())),
            (_, Some(Err(error))) => Some(error.to_string()),
            _ => None,
        }
    }
}
