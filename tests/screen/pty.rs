//! The real binary in a terminal: starting, following, and giving the terminal back.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::driver::{Scratch, eventually, in_project, write};

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

struct Shell {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    parser: Arc<Mutex<vt100::Parser>>,
}

impl Shell {
    /// Runs a script in which `$B` is the binary and `$LOG` the log.
    fn run(script: &str, log: &Scratch) -> Shell {
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 100, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new("bash");
        command.args(["--norc", "-c", script]);
        command.env("B", env!("CARGO_BIN_EXE_boardwatch"));
        command.env("LOG", &log.path);
        let (child, mut output) = (pair.slave.spawn_command(command).unwrap(), pair.master.try_clone_reader().unwrap());
        let parser = Arc::new(Mutex::new(vt100::Parser::new(cells(24), cells(100), 0)));
        let screen = parser.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(read @ 1..) = output.read(&mut bytes) {
                screen.lock().unwrap().process(&bytes[..read]);
            }
        });
        Shell { child, keys: pair.master.take_writer().unwrap(), master: pair.master, parser }
    }

    fn press(&mut self, keys: &str) -> &mut Shell {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn awaits(&mut self, wanted: &str) -> &mut Shell {
        eventually(|| {
            let text = self.parser.lock().unwrap().screen().contents();
            if text.contains(wanted) { Ok(()) } else { Err(format!("no {wanted:?} in\n{text}")) }
        });
        self
    }

    /// The script ends by printing the status and the terminal's modes.
    fn is_restored_with(&mut self, status: &str) {
        self.awaits(&format!("status {status}")).awaits(" icanon");
        let parser = self.parser.lock().unwrap();
        let screen = parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

const REPORT: &str = "echo status $?; stty -a | grep -o '.icanon'; read";

fn lost_write() -> Scratch {
    Scratch::with(&std::fs::read_to_string(in_project("sample-runs/lost-write.jsonl")).unwrap())
}

#[test]
fn it_follows_a_file_scrubs_resizes_and_quits_cleanly() {
    let log = lost_write();
    let mut shell = Shell::run(&format!("$B $LOG; {REPORT}"), &log);
    shell.awaits("1 lost write").press("h").awaits("PAUSED, 1 later");
    log.append(&write(8, "a", "hotel", "\"Alfonso\""));
    shell.awaits("PAUSED, 2 later").press("G").awaits("#8 of 8");
    shell.parser.lock().unwrap().screen_mut().set_size(cells(10), cells(40));
    shell.master.resize(PtySize { rows: 10, cols: 40, ..PtySize::default() }).unwrap();
    shell.awaits("╭ History ─────────────────────────────╮").press("q").is_restored_with("0");
}

#[test]
fn it_reads_a_pipe_and_still_takes_keys() {
    let log = lost_write();
    let mut shell = Shell::run(&format!("(echo starting; cat $LOG) | $B; {REPORT}"), &log);
    shell.awaits("ENDED").awaits("1 other line").press("g").awaits("#0 of 7").press("\x03").is_restored_with("0");
}

#[test]
fn what_a_producer_prints_over_the_screen_is_painted_out() {
    let log = lost_write();
    let producer = "cat $LOG; until [ -e $LOG.go ]; do sleep 0.02; done; echo Warning >&2; echo done; sleep 30";
    let mut shell = Shell::run(&format!("({producer}) | $B"), &log);
    shell.awaits("1 lost write");
    std::fs::write(log.path.with_extension("jsonl.go"), "").unwrap();
    shell.awaits("other line").awaits("LIVE  standard input  1 other line");
    eventually(|| {
        let text = shell.parser.lock().unwrap().screen().contents();
        if text.contains("Warning") || !text.starts_with(" LIVE") { Err(text) } else { Ok(()) }
    });
}

#[test]
fn bad_input_gets_one_line_and_status_2() {
    let log = Scratch::with("Dear diary,\nnothing here is a record.\n");
    Shell::run(&format!("$B $LOG; {REPORT}"), &log).awaits("no record was found").is_restored_with("2");
    Shell::run(&format!("$B $LOG --run nope; {REPORT}"), &lost_write()).awaits("there is no run").is_restored_with("2");
}

#[test]
fn a_producer_that_dies_before_its_first_record_is_heard() {
    let producer = "(echo starting; sleep 0.2; echo 'ImportError: no agents' >&2) 2>&1";
    Shell::run(&format!("{producer} | $B; {REPORT}"), &lost_write())
        .awaits("ImportError: no agents")
        .is_restored_with("2");
}

/// Runs itself again in a terminal, where it shows the screen and then panics on another thread.
#[test]
fn a_panic_on_any_thread_restores_the_terminal() {
    if let Some(cue) = std::env::var_os("PANIC_ONCE_THERE_IS") {
        std::thread::spawn(move || {
            eventually(|| std::fs::metadata(&cue).map(drop).map_err(|error| error.to_string()));
            panic!("on purpose");
        });
        return boardwatch::screen::run(boardwatch::screen::Start::Demos, Default::default()).unwrap();
    }
    let (cue, this) = (Scratch::absent(), std::env::current_exe().unwrap());
    let again = format!("'{}' --nocapture a_panic_on_any_thread", this.display());
    let mut shell = Shell::run(&format!("RUST_BACKTRACE=0 PANIC_ONCE_THERE_IS=$LOG {again}; {REPORT}"), &cue);
    shell.awaits("Demos");
    cue.append("");
    shell.awaits("on purpose").is_restored_with("101");
}

fn signal(name: &str, log: &Scratch) -> bool {
    let pid = std::fs::read_to_string(log.path.with_extension("jsonl.pid")).unwrap();
    Command::new("bash").args(["-c", &format!("kill -{name} {} 2>/dev/null", pid.trim())]).status().unwrap().success()
}

const WITH_PID: &str = "bash -c 'echo $$ > $LOG.pid; exec $B $LOG'";

#[test]
fn sigterm_restores_the_terminal() {
    let log = lost_write();
    let mut shell = Shell::run(&format!("{WITH_PID}; {REPORT}"), &log);
    shell.awaits("LIVE");
    assert!(signal("TERM", &log));
    shell.is_restored_with("143");
}

#[test]
fn ctrl_z_suspends_a_whole_pipeline_and_fg_redraws() {
    let log = lost_write();
    let mut shell = Shell::run(&format!("set -m; (cat $LOG; sleep 30) | $B; {REPORT}; fg"), &log);
    shell.awaits("1 lost write").press("\x1a").is_restored_with("148");
    shell.press("\n").awaits("1 lost write").press("h").awaits("PAUSED").press("q");
}

#[test]
fn it_ends_when_its_terminal_closes_even_if_no_signal_says_so() {
    let log = lost_write();
    let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_boardwatch"));
    command.arg(&log.path);
    command.set_controlling_tty(false);
    let mut child = pair.slave.spawn_command(command).unwrap();
    assert!(pair.master.try_clone_reader().unwrap().read(&mut [0; 64]).unwrap() > 0);
    drop(pair);
    eventually(|| child.try_wait().unwrap().map(drop).ok_or("it is still running".into()));
}
