//! Pipes, and the spool behind them.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use crate::harness::*;

#[test]
fn a_named_pipe_is_read_from_one_writer_after_another() {
    let pipe = Scratch::absent();
    assert!(Command::new("mkfifo").arg(&pipe.path).status().unwrap().success());
    let follower = Follower::of(&pipe.path);
    for seq in 1..=20 {
        pipe.write(writes("new", seq..=seq));
        follower.prints("new", seq..=seq);
    }
}

#[test]
fn a_producer_that_dies_leaves_its_whole_lines() {
    let mut follower = Follower::of("-".as_ref());
    let mut input = follower.child.stdin.take().unwrap();
    input.write_all((writes("old", 1..=2) + "{\"seq\": 3, \"wri").as_bytes()).unwrap();
    follower.prints("old", 1..=2);
    drop(input);
    assert_eq!(follower.exit_code(), Some(0));
}

#[test]
fn a_full_disk_under_the_spool_is_an_error() {
    let lines = writes("old", 1..=3000);
    let array = format!("[{}]", lines.trim().replace('\n', ","));
    for (content, is_piped) in [(lines.clone().into_bytes(), true), (gzip(&lines), false), (array.into_bytes(), false)]
    {
        let log = Scratch::with(content);
        let mut command = binary_after("trap '' XFSZ; ulimit -f 16");
        command.arg("state").arg(if is_piped { "-".as_ref() } else { log.path.as_os_str() });
        Outcome::of(command.stdin(File::open(&log.path).unwrap())).assert_refused("set TMPDIR");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_spool_is_private_and_has_no_name_to_leave_behind() {
    use std::fs;
    use std::os::unix::fs::MetadataExt;
    let folder = tempfile::TempDir::new().unwrap();
    let follower = Follower::start(Command::new(BINARY).env("TMPDIR", folder.path()), "-".as_ref());
    follower.child.stdin.as_ref().unwrap().write_all(writes("old", 1..=1).as_bytes()).unwrap();
    follower.prints("old", 1..=1);
    let open = fs::read_dir(format!("/proc/{}/fd", follower.child.id())).unwrap().map(|entry| entry.unwrap().path());
    let spools = open.filter(|link| link.read_link().is_ok_and(|target| target.starts_with(folder.path())));
    let modes: Vec<u32> = spools.map(|link| link.metadata().unwrap().mode() & 0o777).collect();
    assert_eq!(modes, [0o600]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
