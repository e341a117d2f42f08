//! The screen. Keys become actions, actions change the state, and drawing only reads. Only this folder imports ratatui.

mod app;
mod draw;
mod job;
pub mod keys;
mod layout;
mod line;
mod panes;
mod scene;
mod state;
mod terminal;
mod theme;
mod update;
mod views;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
pub use app::{App, Request, Setup, Start};
use terminal::{Message, Terminal};
pub use theme::Theme;

/// New data is drawn at once, but no more often than this.
const FRAME: Duration = Duration::from_millis(8);
/// Frames take time from loading, and nobody can read rows that fly by.
const LOADING_FRAME: Duration = Duration::from_millis(80);

/// Another program can print over the screen, as a pipe's producer does with a warning. Any frame this long after the
/// last whole one is drawn whole.
const REPAINT: Duration = Duration::from_secs(1);

/// Runs the inspector until the user leaves. An error is one that the screen cannot go on from.
pub fn run(start: Start, setup: Setup) -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let has_news = Arc::new(AtomicBool::new(false));
    let (flag, waker) = (has_news.clone(), sender.clone());
    let notify = move || {
        if !flag.swap(true, Ordering::AcqRel) {
            let _ = waker.send(Message::News);
        }
    };
    let mut app = App::new(start, setup, Arc::new(notify));
    // A small source is then whole in the first frame, and a bad one is refused without a flash of the screen.
    let deadline = Instant::now() + Duration::from_millis(30);
    while !app.has_first_rows() && receive(&messages, Some(deadline)).is_some() {
        has_news.store(false, Ordering::Release);
    }
    if let Some(refusal) = app.refusal() {
        return Err(refuse(&app, refusal));
    }
    let mut terminal = Terminal::open(sender)?;
    let (mut repaint_at, mut has_producer) = (Instant::now() + REPAINT, false);
    loop {
        let has_lost_producer = std::mem::replace(&mut has_producer, app.has_producer()) && !has_producer;
        if Instant::now() >= repaint_at || has_lost_producer {
            terminal.distrust_screen();
            repaint_at = Instant::now() + REPAINT;
        }
        has_news.store(false, Ordering::Release);
        if !terminal.draw(|frame| app.draw(frame)) {
            return Ok(());
        }
        if let Some(refusal) = app.refusal() {
            drop(terminal);
            return Err(refuse(&app, refusal));
        }
        let earliest = Instant::now() + if app.is_loading() { LOADING_FRAME } else { FRAME };
        let mut due = app.next_tick().into_iter().chain(has_producer.then_some(repaint_at)).min();
        while let Some(message) = receive(&messages, due) {
            let request = match message {
                Message::News => {
                    due = Some(due.map_or(earliest, |due| due.min(earliest)));
                    continue;
                }
                Message::Input(event) => app.handle(&event),
                Message::Resumed => terminal.resume().map(|()| None)?,
                Message::Closed => Some(Request::Quit),
                Message::Killed(signal) => terminal.die_of(signal),
            };
            match request {
                Some(Request::Quit) => return Ok(()),
                Some(Request::Suspend) => terminal.suspend()?,
                Some(Request::Redraw) => terminal.resume()?,
                Some(Request::Copy(text)) => terminal.copy(&text)?,
                None => {}
            }
            // What else is waiting is taken first, and then all of it is drawn once.
            due = Some(Instant::now());
        }
        app.tick(Instant::now());
    }
}

fn refuse(app: &App, reason: String) -> Error {
    app.last_words().iter().for_each(|line| _ = writeln!(std::io::stderr(), "{line}"));
    Error::msg(reason)
}

fn receive(messages: &Receiver<Message>, deadline: Option<Instant>) -> Option<Message> {
    let wait = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
    match messages.recv_timeout(wait) {
        Ok(message) => Some(message),
        Err(RecvTimeoutError::Timeout) => None,
        Err(RecvTimeoutError::Disconnected) => Some(Message::Closed),
    }
}
