//! What can happen to a file while it is followed.

use std::fs::{self, File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};

use crate::harness::*;

/// A log of `old1` onwards, which the binary and the library have both read to its end.
fn followed(last: u64) -> (Scratch, Follower, Reading) {
    let log = Scratch::with(writes("old", 1..=last));
    let (follower, reading) = (Follower::of(&log.path), Reading::live(&log.path));
    follower.prints("old", 1..=last);
    (log, follower, reading)
}

fn old_then_new(last_old: u64, last: u64) -> Vec<String> {
    [values("old", 1..=last_old), values("new", last_old + 1..=last)].concat()
}

#[test]
fn a_line_in_pieces_shows_once_and_whole() {
    let (log, follower, mut reading) = followed(1);
    let line = writes("é海🌊", 2..=2);
    for (nth, byte) in line.bytes().enumerate() {
        assert_eq!(reading.history().len(), if nth < line.len() - 1 { 1 } else { 2 });
        log.append([byte]);
        reading.poll().unwrap();
    }
    log.append(writes("new", 3..=3));
    follower.prints("é海🌊", 2..=2);
    follower.prints("new", 3..=3);
    assert_eq!(reading.history(), ["old1", "é海🌊2"]);
    assert!(reading.log.damaged.is_empty() && reading.log.other_lines.is_empty());
}

#[test]
fn every_line_of_several_appenders_shows_once() {
    let (log, follower, _) = followed(2);
    std::thread::scope(|scope| {
        for first in 3..7 {
            let log = &log;
            scope.spawn(move || (first..403).step_by(4).for_each(|seq| log.append(writes("new", seq..=seq))));
        }
    });
    let mut printed: Vec<String> = (3..403).map(|_| follower.next_value()).collect();
    printed.sort_by_key(|value| (value.len(), value.clone()));
    assert_eq!(printed, values("new", 3..=402));
    log.append(writes("last", 403..=403));
    follower.prints("last", 403..=403);
}

#[test]
fn rotation_by_rename_keeps_the_history_and_the_old_files_last_lines() {
    let (log, follower, mut reading) = followed(2);
    let rotated = log.beside("run.jsonl.1");
    fs::rename(&log.path, &rotated).unwrap();
    log.write("");
    reading.poll().unwrap();
    append(&rotated, writes("old", 3..=3));
    log.append(writes("new", 4..=5));
    follower.prints("old", 3..=3);
    follower.prints("new", 4..=5);
    follower.says("rotated to run.jsonl.1");
    reading.until_notice("history is still here");
    append(&rotated, writes("stray", 6..=6));
    follower.says("still adding");
    fs::remove_file(&rotated).unwrap();
    assert_eq!(reading.history(), old_then_new(3, 5));
}

#[test]
fn a_log_moved_anywhere_else_is_read_to_its_end_first() {
    let (log, follower, mut reading) = followed(2);
    fs::rename(&log.path, log.beside("archived")).unwrap();
    append(&log.beside("archived"), writes("old", 3..=3));
    log.write(writes("new", 4..=5));
    follower.prints("old", 3..=3);
    follower.prints("new", 4..=5);
    reading.until_notice("replaced");
    assert_eq!(reading.history(), old_then_new(3, 5));
}

#[test]
fn copy_and_truncate_goes_on_from_the_copy() {
    let (log, follower, mut reading) = followed(2);
    log.append(writes("old", 3..=3));
    follower.prints("old", 3..=3);
    fs::copy(&log.path, log.beside("run.jsonl.1")).unwrap();
    log.write(writes("new", 4..=9));
    follower.prints("new", 4..=9);
    follower.says("rotated to run.jsonl.1");
    reading.until_notice("history is still here.");
    assert_eq!(reading.history(), old_then_new(3, 9));
}

#[test]
fn a_copy_that_missed_the_last_line_still_has_the_others() {
    let (log, follower, mut reading) = followed(2);
    fs::copy(&log.path, log.beside("run.jsonl.1")).unwrap();
    log.append(writes("old", 3..=3));
    follower.prints("old", 3..=3);
    reading.poll().unwrap();
    log.write(writes("new", 4..=4));
    follower.prints("new", 4..=4);
    reading.until_notice("except the values written while it was copied");
    assert_eq!(reading.history(), ["old1", "old2", "gone", "new4"]);
}

#[test]
fn copy_and_truncate_without_the_copy_says_that_values_are_gone() {
    let (log, follower, mut reading) = followed(2);
    log.write("");
    follower.says("truncated");
    reading.until_notice("earlier values are gone");
    assert!(reading.history().is_empty());
    log.append(writes("new", 3..=4));
    follower.prints("new", 3..=4);
    reading.poll().unwrap();
    assert_eq!(reading.history(), ["gone", "gone", "new3", "new4"]);
}

#[test]
fn a_writer_that_keeps_its_offset_after_truncation_is_still_read() {
    let (log, follower, mut reading) = followed(2);
    let mut writer = File::create(&log.path).unwrap();
    writer.seek(SeekFrom::Start(200 << 20)).unwrap();
    writer.write_all(writes("new", 1..=2).as_bytes()).unwrap();
    follower.prints("new", 1..=2);
    reading.until_notice("rewritten");
    assert_eq!(reading.history(), values("new", 1..=2));
}

#[test]
fn a_rewrite_of_any_length_shows_only_the_new_file() {
    for last in [2, 3, 9] {
        let (log, follower, mut reading) = followed(3);
        log.write(writes("new", 1..=last));
        assert_eq!(reading.history(), ["gone"; 3]);
        follower.prints("new", 1..=last);
        follower.says("showing what it holds now");
        reading.until_notice("showing what it holds now");
        assert_eq!(reading.history(), values("new", 1..=last));
    }
}

#[test]
fn a_change_in_the_middle_of_a_large_file_is_noticed() {
    let text = writes("old", 1..=7000);
    let at = text.find("old6000").unwrap();
    for in_place in [true, false] {
        let (log, follower, mut reading) = followed(7000);
        if in_place {
            let mut file = OpenOptions::new().write(true).open(&log.path).unwrap();
            file.seek(SeekFrom::Start(at as u64)).unwrap();
            file.write_all(b"new").unwrap();
        } else {
            log.replace(text.replace("old6000", "new6000"));
        }
        follower.says("showing what it holds now");
        reading.until_notice("showing what it holds now");
        assert_eq!(reading.history()[5998..6001], ["old5999", "new6000", "old6001"]);
    }
}

#[test]
fn an_atomic_replacement_that_only_adds_lines_is_growth() {
    let (log, follower, mut reading) = followed(2);
    log.replace(writes("old", 1..=2) + &writes("new", 3..=3));
    follower.prints("new", 3..=3);
    reading.poll().unwrap();
    assert_eq!((reading.history(), reading.status().notice), (old_then_new(2, 3), None));
}

#[test]
fn an_atomic_replacement_never_lends_its_values_to_the_old_rows() {
    let (log, follower, mut reading) = followed(2);
    log.replace(writes("new", 1..=3));
    assert_eq!(reading.history(), values("old", 1..=2));
    follower.prints("new", 1..=3);
    follower.says("replaced");
    reading.until_notice("replaced");
    assert_eq!(reading.history(), values("new", 1..=3));
}

#[test]
fn a_deleted_log_stays_until_another_comes() {
    let (log, follower, mut reading) = followed(2);
    fs::remove_file(&log.path).unwrap();
    follower.says("waiting for");
    reading.poll().unwrap();
    assert_eq!((reading.history(), reading.status().is_missing), (values("old", 1..=2), true));
    log.write(writes("new", 1..=1));
    follower.prints("new", 1..=1);
    reading.until_notice("replaced");
    assert_eq!((reading.history(), reading.status().is_missing), (values("new", 1..=1), false));
}

#[test]
fn one_fault_may_follow_another_before_any_line_comes() {
    let (log, follower, _) = followed(3);
    log.write("");
    follower.says("truncated");
    log.replace(writes("new", 1..=2));
    follower.prints("new", 1..=2);
}

#[test]
fn a_new_file_may_be_in_another_encoding_or_format() {
    let (log, follower, _) = followed(3);
    let array = format!("[{}]", writes("array", 1..=2).trim().replace('\n', ",\n"));
    for (tag, content) in [
        ("wide", utf16(&writes("wide", 1..=2))),
        ("again", utf16(&writes("again", 1..=2))),
        ("packed", gzip(writes("packed", 1..=2))),
        ("array", array.into_bytes()),
        ("plain", writes("plain", 1..=2).into_bytes()),
    ] {
        log.replace(content);
        follower.prints(tag, 1..=2);
    }
}

#[test]
fn a_new_file_may_show_its_key_names_only_after_a_declaration() {
    let (log, _, mut reading) = followed(2);
    log.write("{\"fields\": [\"f\"]}\n");
    reading.until_notice("truncated");
    log.append(writes("new", 1..=2).replace("writer", "agent").replace("field", "key"));
    reading.poll().unwrap();
    assert_eq!(reading.history(), values("new", 1..=2));
}

#[cfg(unix)]
#[test]
fn a_repointed_link_is_followed_to_its_new_target() {
    let link = Scratch::absent();
    let point_at = |target: &Scratch| {
        std::os::unix::fs::symlink(&target.path, link.beside("next")).unwrap();
        fs::rename(link.beside("next"), &link.path).unwrap();
    };
    let (old, new) = (Scratch::with(writes("old", 1..=2)), Scratch::with(writes("new", 1..=1)));
    point_at(&old);
    let (follower, mut reading) = (Follower::of(&link.path), Reading::live(&link.path));
    follower.prints("old", 1..=2);
    point_at(&new);
    follower.says("repointed");
    new.append(writes("new", 2..=3));
    follower.prints("new", 1..=3);
    reading.until_notice("repointed");
    assert_eq!(reading.history(), values("new", 1..=3));
}

#[test]
fn a_file_or_folder_that_is_not_there_yet_is_awaited() {
    for name in ["run.jsonl", "later/still/run.jsonl"] {
        let scratch = Scratch::absent();
        let path = scratch.beside(name);
        let follower = Follower::of(&path);
        follower.says("waiting for");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        append(&path, writes("new", 1..=2));
        follower.prints("new", 1..=2);
    }
}

#[test]
fn a_line_left_by_a_dead_producer_costs_only_itself() {
    let (log, follower, _) = followed(1);
    let line = writes("海", 2..=2);
    for (seq, cut) in [(2, 20), (3, line.find('海').unwrap() + 1)] {
        log.append(&line.as_bytes()[..cut]);
        log.append(writes("new", seq..=seq));
        follower.prints("new", seq..=seq);
        follower.says(&format!("line {seq} was not read: it is cut short"));
    }
}

#[test]
fn a_file_cut_while_it_is_read_once_is_an_error() {
    use boardwatch::source::{Feed, Options, Source, Wanted};
    let log = Scratch::with(writes("old", 1..=100));
    let mut feed = Feed::new(Source::Path(log.path.clone()), Options::default(), Wanted::All, false);
    let error = feed.poll(&mut |_| Ok(fs::write(&log.path, "")?)).unwrap_err();
    assert!(error.to_string().contains("changed while it was being read"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_watcher_the_file_is_polled() {
    let log = Scratch::with(writes("old", 1..=1));
    // Enough descriptors for the log, and too few for a watcher.
    let follower = Follower::start(&mut binary_after("ulimit -n 6"), &log.path);
    for seq in 1..=3 {
        follower.prints("old", seq..=seq);
        log.append(writes("old", seq + 1..=seq + 1));
    }
    let threads = fs::read_dir(format!("/proc/{}/task", follower.child.id())).unwrap();
    assert_eq!(threads.count(), 1, "a watcher has started after all");
}
