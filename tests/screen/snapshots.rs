//! Whole screens, with their styles.

use boardwatch::screen::{Setup, Start, Theme};
use boardwatch::source::Source;
use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};

use crate::driver::{Driver, Scratch, in_project, write};

#[test]
fn a_lost_write_is_marked_at_both_ends() {
    assert_snapshot!(Driver::sample("lost-write", (80, 24)).styled());
}

#[test]
fn before_the_loss_nothing_is_struck_out_and_later_entries_are_dim() {
    assert_snapshot!(Driver::sample("lost-write", (80, 24)).press("← ←").styled());
}

#[test]
fn a_lesson_has_a_caption_and_draws_the_refusal() {
    assert_snapshot!(Driver::lesson("refused-write").press("n").styled());
}

#[test]
fn a_pool_unfolds_with_chinese_text_aligned() {
    assert_snapshot!(Driver::sample("pool", (100, 30)).styled());
}

#[test]
fn one_pane_at_a_time_when_small() {
    let mut driver = Driver::sample("typo", (40, 10));
    assert_snapshot!([driver.press("n").text(), driver.press("Tab").text(), driver.press("Tab").text()].concat());
}

#[test]
fn ascii_without_colour_keeps_every_signal() {
    let setup = Setup { theme: Theme { ascii: true, no_color: true }, ..Setup::default() };
    let mut driver =
        Driver::start(Start::Source(Source::Path(in_project("sample-runs/lost-write.jsonl"))), setup, (100, 30));
    driver.shows("X 1 lost write").shows("X coste").shows("lost at #7");
    assert!(driver.buffer().content.iter().any(|cell| cell.modifier.contains(Modifier::CROSSED_OUT)));
    for keys in ["i", "Esc F", "Esc t", "Esc v", "Esc ?", "Esc m ← w"] {
        assert!(driver.press(keys).text().is_ascii(), "{}", driver.text());
        assert!(driver.buffer().content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    }
}

#[test]
fn unset_null_and_empty_differ_and_controls_stay_text() {
    let hostile = write(3, r"w\u001b[2J", r"f\u202e", r#""\u001b]0;x\u0007""#);
    let log = Scratch::with(
        &["{\"fields\":[\"a\",\"b\",\"c\"]}\n", &write(1, "w", "b", "null"), &write(2, "w", "c", "\"\""), &hostile]
            .concat(),
    );
    let mut driver = Driver::file(&log.path, (160, 30));
    driver.shows("a ·").shows("b null w").shows("c \"\" w").shows(r#"f\u202e "\u001b]0;x\u0007" w\u001b[2J"#);
    for keys in ["F", "Esc t", "Esc v", "Esc b", "Esc d", "Esc w"] {
        assert!(!driver.press(keys).text().contains(['\x1b', '\x07', '\u{202e}']));
    }
}
