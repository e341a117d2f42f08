//! The screen over a log that changes.

use boardwatch::screen::{Setup, Start};

use crate::driver::{Driver, Scratch, in_project, write};

const SIZE: (u16, u16) = (120, 30);

#[test]
fn it_waits_then_follows_and_never_moves_a_moved_cursor() {
    let log = Scratch::absent();
    let mut driver = Driver::file(&log.path, SIZE);
    driver.shows("WAITING").shows("does not exist yet");
    log.append("");
    driver.awaits("has no records yet");
    log.append(&(write(1, "a", "x", "1") + &write(3, "a", "x", "3") + &write(4, "a", "x", "4")));
    driver.awaits("#4 of 4").shows("LIVE").press("←");
    log.append(&(write(5, "a", "x", "5") + &write(2, "late", "y", "2")));
    driver.awaits("y 2 late").shows("#3 of 5").shows("PAUSED, 2 later").shows("▶ 3 a x");
    driver.press("End").shows("LIVE").shows("x 5 a");
}

#[test]
fn a_very_late_line_takes_its_place_and_leaves_the_cursor() {
    let log =
        Scratch::with(&[1].into_iter().chain(3..=40_000).map(|seq| write(seq, "a", "x", "0")).collect::<String>());
    let mut driver = Driver::file(&log.path, SIZE);
    driver.awaits("#40000 of").press("←");
    log.append(&write(2, "late", "y", "2"));
    driver.awaits("y 2 late").shows("#39999 of").shows("PAUSED, 1 later");
}

#[test]
fn a_watch_stops_following_but_not_for_the_same_value() {
    let log = Scratch::with(&write(1, "a", "x", "1"));
    let mut driver = Driver::file(&log.path, SIZE);
    driver.press("w");
    log.append(&[write(2, "a", "x", "1.0"), write(3, "a", "x", "2"), write(4, "a", "y", "0")].concat());
    driver.awaits("#3 of 4").shows("Stopped: x changed at #3");
}

#[test]
fn a_stop_on_findings_can_be_set_before_the_run_starts() {
    let log = Scratch::absent();
    let mut driver = Driver::file(&log.path, SIZE);
    driver.press("W");
    log.append(&std::fs::read_to_string(in_project("sample-runs/busy-run.jsonl")).unwrap());
    driver.awaits("#78 of").shows("Dropped value at #78");
}

#[test]
fn late_and_damaged_lines_stop_following_too() {
    let based = |seq, writer, value| write(seq, writer, "x", &format!("{value},\"base\":1,\"version\":{seq}"));
    for (key, arrives, reason) in [
        ("← w End", write(2, "a", "y", "7") + &write(3, "a", "x", "2"), "x changed at #3"),
        ("W", write(2, "a", "y", "7") + &based(3, "c", 8), "Lost write at #4"),
        ("W", "{\"seq\":4,\"wri\n".into(), "line 4 is damaged"),
    ] {
        let log = Scratch::with(&(write(1, "a", "x", "1") + &based(4, "b", 9) + &write(5, "a", "y", "0")));
        let mut driver = Driver::file(&log.path, SIZE);
        driver.press(key).shows("LIVE");
        log.append(&arrives);
        driver.awaits(&format!("Stopped: {reason}")).press("End").shows("LIVE");
    }
}

#[test]
fn end_goes_to_a_run_that_started_during_a_pause() {
    let run = |value| write(1, "a", "x", value) + &write(2, "a", "y", value);
    let log = Scratch::with(&run("11"));
    let mut driver = Driver::file(&log.path, SIZE);
    driver.press("←");
    log.append(&run("22"));
    driver.awaits("run 1 of 2").press("End").awaits("y 22").shows("run 2 of 2");
}

#[test]
fn a_missing_file_has_a_near_name_suggested() {
    let log = Scratch::with("");
    Driver::file(&log.path.with_extension("json"), (200, 30)).shows("Did you mean run.jsonl?");
}

#[test]
fn a_filter_keeps_up_with_new_and_late_lines() {
    let log = Scratch::with(&(write(1, "a", "x", "1") + &write(3, "b", "x", "3")));
    let mut driver = Driver::file(&log.path, SIZE);
    driver.press("f writer:b Enter").shows("1 of 2 hidden");
    log.append(&(write(4, "a", "x", "4") + &write(2, "b", "x", "22")));
    driver.awaits("2 of 4 hidden").shows("2 b x = 22").shows("3 b x = 3");
}

#[test]
fn a_new_run_is_followed_unless_one_was_chosen() {
    let run = |value| write(1, "a", "x", value) + &write(2, "a", "y", value);
    let log = Scratch::with(&run("11"));
    let mut driver = Driver::file(&log.path, SIZE);
    log.append(&run("22"));
    driver.awaits("run 2 of 2").awaits("y 22").press("r ↑ Enter").shows("y 11");
    log.append(&run("33"));
    driver.awaits("run 1 of 3").shows("y 11").press("r").awaits("3 2 entries");
    log.append(&write(3, "a", "x", "0"));
    driver.awaits("3 3 entries");
}

#[test]
fn a_rewritten_log_is_announced_and_none_of_the_old_one_stays() {
    let log = Scratch::with(&(write(1, "old", "x", "\"before\"") + &write(2, "old", "y", "2")));
    let mut driver = Driver::file(&log.path, SIZE);
    std::fs::write(&log.path, write(1, "new", "x", "\"after\"")).unwrap();
    driver.awaits("x \"after\" new").shows("The log was").lacks("before").lacks("old x");
    std::fs::remove_file(&log.path).unwrap();
    driver.awaits("no longer at its path").shows("\"after\"");
}

#[test]
fn a_folder_lists_logs_as_they_appear() {
    let log = Scratch::absent();
    let mut driver = Driver::start(Start::Folder(log.path.parent().unwrap().into()), Setup::default(), SIZE);
    driver.shows("no logs here yet");
    log.append(&write(1, "a", "x", "1"));
    driver.awaits("run.jsonl").press("Enter").shows("#1 of 1");
}

#[test]
fn a_database_names_its_format_and_reads_as_a_conversation() {
    let mut driver = Driver::file(&in_project("sample-runs/langgraph.sqlite"), (160, 40));
    driver.shows("langgraph.sqlite langgraph").shows("1 lost write").shows("human: \"Plan a long weekend");
    driver.press("s").shows("Reducers inferred");
}
