//! Finding one's way round a finished run.

use std::time::{Duration, Instant};

use boardwatch::screen::{Request, Setup, Start};
use boardwatch::source::Source;
use crossterm::event::{MouseButton, MouseEventKind};

use crate::driver::{Driver, Scratch, in_project, write};

const WIDE: (u16, u16) = (140, 40);

#[test]
fn every_pane_shows_the_seq_that_is_gone_to() {
    let mut driver = Driver::sample("lost-write", WIDE);
    driver
        .press(": 5 Enter")
        .shows("Board at #5")
        .shows("▶ 5 precios")
        .shows("#5 precios wrote coste")
        .shows("#5 of 7");
    driver.shows("PAUSED, 2 later").shows("coste \"108 euros\" precios");
    driver.press(": 99 Enter").shows("there is no #99: the run ends at #7").press("Esc").shows("#5 of 7");
    driver.press(": x Enter").shows("is not a seq").press("Esc Home").shows("Board at the start").shows("coste ·");
    driver.press("End").shows("LIVE").shows("#7 of 7");
}

#[test]
fn it_opens_at_the_seq_that_a_report_names() {
    let open = |at| {
        Driver::start(
            Start::Source(Source::Path(in_project("sample-runs/busy-run.jsonl"))),
            Setup { at: Some(at), ..Setup::default() },
            WIDE,
        )
    };
    open(114).shows("Lost write at #114").shows("PAUSED");
    open(9999).shows("There is no #9999 in this run.");
}

#[test]
fn playing_keeps_its_speed_and_stops_at_a_watched_change_or_a_finding() {
    let mut driver = Driver::sample("lost-write", WIDE);
    let play = |driver: &mut Driver, seconds| {
        driver.press("Space");
        driver.app.tick(Instant::now() + Duration::from_secs(seconds));
        driver.settle();
    };
    driver.press("Home → w").shows("Watching coste");
    play(&mut driver, 60);
    driver.shows("#5 of 7").shows("Stopped: coste changed at #5").shows("★ coste");
    driver.press("w W");
    play(&mut driver, 60);
    driver.shows("Stopped: Lost write at #7");
    driver.press("W Home + Space").shows("PLAYING 5/s").press("Space").shows("PAUSED");
    play(&mut driver, 60);
    driver.shows("LIVE");
}

#[test]
fn blame_reaches_the_write_of_an_item_in_a_long_run_in_few_keys() {
    let append = |seq, writer: &str, item: &str| write(seq, writer, "pool", &format!("[\"{item}\"],\"op\":\"append\""));
    let mut log = append(1, "scout", "good") + &append(2, "liar", "poison");
    log.extend((3..70_000).map(|seq| write(seq, "clock", "tick", &seq.to_string())));
    let log = Scratch::with(&log);
    let mut driver = Driver::file(&log.path, WIDE);
    driver.press("Tab ↑ b").shows("liar #2 69,997 writes ago [1] \"poison\"");
    driver.press("↓ Enter").shows("#2 liar appended to pool").shows("Result: 2 items: [\"good\", \"poison\"]");
    driver.press("/ ^69990$ Enter").shows("#69990 of 69999");
}

#[test]
fn a_fields_history_is_walked_under_its_sparkline() {
    let log = Scratch::with(
        &[write(1, "a", "n", "0"), write(2, "a", "x", "1"), write(3, "b", "n", "7"), write(4, "a", "n", "3")].concat(),
    );
    let mut driver = Driver::file(&log.path, WIDE);
    driver.shows("over b").shows("losses cannot be proved");
    driver.press("Tab Enter").shows("History: field:n").shows("▁█▄ 0 to 7").shows("1 of 4 hidden");
    driver.press("[ [").shows("#1 of 4").press("[").shows("no earlier write to n").press("]").shows("#3 of 4");
    driver.press("Esc").lacks("hidden");
}

#[test]
fn search_and_filter_act_as_they_are_typed_and_leave_the_board_alone() {
    let mut driver = Driver::sample("lost-write", WIDE);
    driver
        .press("/ euros")
        .shows("2 matches")
        .press("(")
        .shows("bad pattern: unclosed group")
        .press("Esc")
        .shows("LIVE");
    driver.press("/ EUROS").shows("0 matches").press("Esc / giralda Enter").shows("#6 of 7").press("Esc End");
    driver.press("f writer:agenda").shows("5 of 7 hidden").shows("coste \"120 euros\"").lacks("6 reservas hotel");
    driver.press("Esc f kind:lost Enter").shows("5 of 7 hidden").press("←").shows("#5 of 7");
    driver.press("Esc f seq:2..4 Enter").shows("4 of 7 hidden").press("Esc f kind:nope").shows("is not one of");
    let mut pool = Driver::sample("pool", WIDE);
    pool.press("f [doubt] Enter")
        .shows("History: [doubt]")
        .press("Home → b")
        .shows("hidden by the filter")
        .lacks("【事实】");
}

#[test]
fn findings_are_listed_worst_first_with_a_storm_folded() {
    let mut driver = Driver::sample("busy-run", WIDE);
    let text = driver.press("F").shows("Conflict at #168 to #175, 8 times").text();
    assert!(text.find("Lost write at #279").unwrap() < text.find("Dropped value at #78").unwrap());
    driver.press("↓ Enter").shows("Unknown field at #198").press("N").shows("#175 of");
    driver.press("t").shows("draft contested");
}

#[test]
fn a_short_value_leaves_its_room_to_the_remark() {
    let increment = |seq, writer| write(seq, writer, "tasks_done", "1,\"base\":0");
    let log = Scratch::with(&(increment(1, "researcher") + &increment(2, "coder")));
    Driver::file(&log.path, (80, 24)).shows("= 1 lost at #2").shows("= 1 erased #1");
}

#[test]
fn a_mark_gives_the_diff_to_the_cursor() {
    let mut driver = Driver::sample("lost-write", WIDE);
    driver.press(": 5 Enter m End").shows("From the mark at #5 to #7").shows("coste - \"108 euros\"");
    driver.press("d").shows("hotel by reservas").shows("+ \"120 euros\"");
}

#[test]
fn a_value_folds_and_is_copied() {
    let log = Scratch::with(&write(1, "a", "plan", r#"{"steps":["one","two"],"why":"first\nsecond"}"#));
    let mut driver = Driver::file(&log.path, WIDE);
    driver.press("Enter").shows("▾ steps: 2 items").shows("│ second");
    driver.press("↓ Enter").shows("▸ steps: [\"one\", \"two\"]").press("y");
    assert_eq!(driver.request, Some(Request::Copy(r#"["one","two"]"#.into())));
    let Some(Request::Copy(finding)) = Driver::sample("lost-write", WIDE).press("y").request.take() else {
        panic!("nothing copied")
    };
    assert!(finding.starts_with("Lost write at #7 (error): lector read version 0"), "{finding}");
}

#[test]
fn what_if_starts_with_the_rule_that_matters() {
    Driver::sample("lost-write", WIDE)
        .press("i")
        .shows("What if stale writes were refused")
        .shows("≠ coste \"108 euros\"")
        .shows("reacted differently");
    Driver::sample("refused-write", WIDE)
        .press("n i")
        .shows("What if the last write won")
        .shows("≠ coste \"120 euros\"");
    Driver::sample("forgotten-reducer", WIDE)
        .press("i")
        .shows("What if pool appended")
        .shows("≠ pool 3 items")
        .press("i i i")
        .lacks("What if");
}

#[test]
fn the_mouse_scrubs_and_picks_rows() {
    let mut driver = Driver::sample("lost-write", (80, 24));
    let (down, drag) = (MouseEventKind::Down(MouseButton::Left), MouseEventKind::Drag(MouseButton::Left));
    driver.mouse(down, 42, 22).shows("#3 of 7").mouse(drag, 0, 5).shows("#0 of 7").mouse(drag, 79, 22).shows("#7 of 7");
    driver.mouse(down, 50, 3).shows("#2 of 7").mouse(MouseEventKind::ScrollDown, 50, 3).shows("#5 of 7");
}

#[test]
fn the_demos_are_offered_and_esc_returns_to_them() {
    let mut driver = Driver::start(Start::Demos, Setup::default(), (80, 24));
    driver.shows("forgotten-reducer").press("↓ ↓ Enter").shows("PAUSED").shows("Board at the start").shows("typo");
    driver.press("Esc").shows("Demos");
}

#[test]
fn a_seq_that_is_named_shows_its_finding_whichever_entry_has_it() {
    let log = Scratch::with(concat!(
        "{\"seq\":1,\"writer\":\"a\",\"field\":\"cost\",\"value\":1,\"base\":0}\n",
        "{\"seq\":2,\"writer\":\"b\",\"updates\":{\"cost\":2,\"status\":\"done\"},\"base\":0}\n",
    ));
    let mut driver = Driver::file(&log.path, (80, 24));
    driver.press(":2 Enter").shows("Lost write at #2").shows("status \"done\"");
    driver.press("← →").shows("#2 b wrote status");
}

#[test]
fn an_overwrite_names_whose_value_went_and_what_if_admits_that_it_cannot_tell() {
    let log =
        Scratch::with(&(write(1, "pricing", "price_cents", "10800") + &write(2, "discounts", "price_cents", "12000")));
    let mut driver = Driver::file(&log.path, (80, 24));
    driver.shows("over pricing at #1").press("i").shows("none is known to be stale");
    driver.press("Esc d y");
    assert_eq!(driver.request, Some(Request::Copy("price_cents\n- 10800\n+ 12000".into())));
}

#[test]
fn a_searched_tag_leads_to_its_item_in_blame() {
    let item = |seq| {
        write(seq, "a", "pool", &format!("\"[{}] n{seq}\",\"op\":\"append\"", if seq == 70 { "doubt" } else { "fact" }))
    };
    let log = Scratch::with(&(1..=99).map(item).collect::<String>());
    Driver::file(&log.path, (80, 24)).press("Home /[doubt] Enter").shows("#70 of 99").press("b").shows("70 of 70");
}
