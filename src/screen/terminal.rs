//! Takes the terminal, and gives it back on every way out: quitting, a signal, a suspension or a panic.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::{Context, Result};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::event::{Event, KeyEventKind, MouseEventKind};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

pub enum Message {
    Input(Event),
    /// The log or a job has something new.
    News,
    /// The terminal has gone.
    Closed,
    #[cfg_attr(not(unix), allow(dead_code))]
    Resumed,
    #[cfg_attr(not(unix), allow(dead_code))]
    Killed(i32),
}

/// ratatui's own drop would print, and so panic, if the terminal has closed.
pub struct Terminal(std::mem::ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>);

fn enter() -> io::Result<()> {
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste)
}

/// Errors are ignored, since the terminal may be gone.
fn leave() {
    let _ = execute!(io::stdout(), DisableBracketedPaste, DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
    let _ = disable_raw_mode();
}

impl Terminal {
    pub fn open(sender: Sender<Message>) -> Result<Terminal> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
            // Whichever thread it was, the screen could no longer be trusted.
            std::process::exit(101);
        }));
        #[cfg(unix)]
        forward_signals(sender.clone())?;
        let backend = CrosstermBackend::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        let terminal = Terminal(std::mem::ManuallyDrop::new(ratatui::Terminal::new(backend)?));
        enter().context("cannot take the terminal; pipe the output to get text instead")?;
        std::thread::spawn(move || {
            let _ = forward_input(&sender);
            let _ = sender.send(Message::Closed);
        });
        Ok(terminal)
    }

    /// Returns false if the terminal has gone.
    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> bool {
        self.0.draw(draw).is_ok()
    }

    /// Makes the next frame write every cell, without the flash of clearing the screen.
    pub fn distrust_screen(&mut self) {
        self.0.current_buffer_mut().content.iter_mut().for_each(|cell| {
            _ = cell.set_char(char::REPLACEMENT_CHARACTER).set_style(ratatui::style::Modifier::HIDDEN)
        });
        self.0.swap_buffers();
    }

    pub fn copy(&mut self, text: &str) -> Result<()> {
        Ok(execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?)
    }

    pub fn suspend(&mut self) -> Result<()> {
        leave();
        // The whole group, as the terminal itself would: a shell waits for every program of a pipeline.
        #[cfg(unix)]
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        self.resume()
    }

    pub fn resume(&mut self) -> Result<()> {
        // crossterm remembers raw mode, which the shell has undone meanwhile.
        disable_raw_mode()?;
        enter()?;
        let size = self.0.size()?;
        self.0.resize(size.into())?;
        Ok(self.0.backend_mut().flush()?)
    }

    pub fn die_of(&mut self, signal: i32) -> ! {
        leave();
        #[cfg(unix)]
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        leave();
    }
}

fn forward_input(sender: &Sender<Message>) -> Result<()> {
    // Once the terminal closes, crossterm spins until its timeout, so it must have one.
    while io::stdout().is_terminal() {
        if !event::poll(Duration::from_secs(1))? {
            continue;
        }
        match event::read()? {
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            event => sender.send(Message::Input(event))?,
        }
    }
    Ok(())
}

#[cfg(unix)]
fn forward_signals(sender: Sender<Message>) -> Result<()> {
    use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCONT])?;
    let message = |signal| if signal == SIGCONT { Message::Resumed } else { Message::Killed(signal) };
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(message(signal))));
    Ok(())
}
