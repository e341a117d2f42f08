//! The index and the audit against a naive reading of `docs/log-format.md` and `docs/findings.md`, on random logs.
//!
//! Set `MODEL_SCALE` to try that many times as many.

mod findings;
mod generate;
mod replay;
mod search;
mod simulation;
mod subject;
mod values;

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use boardwatch::run::query::{Label, Progress};
use boardwatch::run::{Log, Run, Settings};
use generate::Generator;
use serde_json::Value;
use subject::{read, read_live, text_of};
use values::{items, plain};

/// Each random log, as text and as the model's runs.
fn logs(first_seed: u64, count: u64) -> impl Iterator<Item = (u64, String, Vec<replay::Run>)> {
    let scale: u64 = std::env::var("MODEL_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale).map(move |nth| {
        let seed = first_seed + nth;
        let lines = Generator::new(seed).log();
        (seed, text_of(&lines), replay::runs(&lines))
    })
}

/// Every seq of a short run, and a sample of a long one's.
fn seqs(model: &replay::Run) -> BTreeSet<u64> {
    let sample = model.entries.iter().rev().step_by(if model.entries.len() > 999 { 97 } else { 1 });
    sample.map(|entry| entry.seq).chain([0]).collect()
}

fn assert_same_run(run: &Run, model: &replay::Run, case: &str) {
    assert_eq!(run.index.len() as usize, model.entries.len(), "entries of run {}, {case}", model.id);
    for seq in seqs(model) {
        let board = plain(&run.board(run.index.cursor_at(seq)).unwrap().into());
        assert_eq!(board, Value::from(model.board(seq)), "board at {seq} of run {}, {case}", model.id);
    }
    // The fields that one whole-board line deletes come in no stated order.
    let in_order = |mut found: Vec<findings::Finding>| {
        found.iter_mut().filter(|finding| finding.2 == "log_fault").for_each(|finding| finding.1 = None);
        found.sort();
        found
    };
    let (found, expected) = (in_order(subject::findings(run)), in_order(findings::findings(model)));
    let same = found.iter().zip(&expected).take_while(|(found, expected)| found == expected).count();
    assert_eq!(found.get(same), expected.get(same), "findings of run {}, {case}", model.id);
}

fn assert_same(log: &Log, models: &[replay::Run], case: &str) {
    let runs: Vec<&Run> = log.runs.iter().filter(|run| !run.index.is_empty()).collect();
    assert!(runs.iter().map(|run| &run.id).eq(models.iter().map(|model| &model.id)), "runs, {case}");
    runs.into_iter().zip(models).for_each(|(run, model)| assert_same_run(run, model, case));
}

#[test]
fn boards_and_findings_are_the_naive_ones() {
    let mut sorts = BTreeSet::new();
    for (seed, text, models) in logs(0, 2000) {
        let log = read(&text);
        assert_same(&log, &models, &format!("seed {seed}\n{text}"));
        for run in &log.runs {
            for finding in run.audit.findings().iter().filter(|finding| sorts.insert(finding.sort())) {
                assert!(run.explain(finding, &mut *run.reader()).message.ends_with(['.', '?']));
            }
        }
    }
    assert_eq!(sorts.len(), 19, "every rule is met at each of its levels: {sorts:?}");
}

#[test]
fn a_log_read_only_as_far_as_a_seq_has_the_same_board_there() {
    for (seed, text, models) in logs(7 << 32, 400) {
        let until = seed % 12;
        let log =
            subject::read_pieces([text.as_bytes()], false, Settings { until: Some(until), ..Settings::default() });
        for model in &models {
            let run = log.find(&model.id).unwrap();
            let board = plain(&run.board(run.index.cursor_at(until)).unwrap().into());
            assert_eq!(board, Value::from(model.board(until)), "run {}, seed {seed}\n{text}", model.id);
        }
    }
}

#[test]
fn a_log_fed_in_pieces_is_the_same() {
    let mut rewinds = 0;
    for (seed, text, models) in logs(1 << 32, 400) {
        let log = read_live(&text, seed, 250);
        assert_same(&log, &models, &format!("seed {seed}\n{text}"));
        rewinds += log.runs.iter().map(|run| run.rewinds.len()).sum::<usize>();
    }
    assert!(rewinds > 100, "only {rewinds} rewinds");
}

#[test]
fn long_logs_are_the_same_whole_and_live() {
    for seed in 0..2 {
        let lines = Generator::long_log(seed, 5200);
        let (text, models) = (text_of(&lines), replay::runs(&lines));
        assert!(models[0].entries.len() > 5000);
        let case = format!("{}/long-{seed}.jsonl", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&case, &text).unwrap();
        assert_same(&read(&text), &models, &case);
        let live = read_live(&text, seed, 20_000);
        assert_same(&live, &models, &case);
        assert_answers(&live.runs[0], &models[0], &case);
    }
}

#[test]
fn a_very_late_line_is_worked_into_a_copy_while_the_log_is_shared() {
    for seed in 0..2 {
        let mut lines = Generator::long_log(seed, 30_000);
        let late = lines.remove((50..).find(|&nth| lines[nth]["seq"].is_u64()).unwrap());
        let pieces = [text_of(&lines), text_of(&[late])];
        let (whole, (shared, copies)) = (read(&pieces.concat()), subject::read_shared(&pieces));
        let (whole, shared) = (&whole.runs[0], &shared.runs[0]);
        assert_eq!(copies, 1);
        assert_eq!(subject::findings(shared), subject::findings(whole));
        for cursor in (0..whole.index.len()).step_by(499) {
            assert_eq!(shared.index.row(cursor).place, whole.index.row(cursor).place);
            assert_eq!(shared.board(cursor).unwrap(), whole.board(cursor).unwrap());
        }
    }
}

/// The seq since which a part has been in its field without a break.
fn author(model: &replay::Run, field: &str, seq: u64, value: &Value, label: &Label) -> u64 {
    let has_part = |then: Option<&Value>| match label {
        Label::Key(key) => then.and_then(|then| then.get(key)) == value.get(key),
        Label::Item(nth) => {
            let copies = |items: &[Value]| items.iter().filter(|item| **item == value[nth]).count();
            copies(items(then)) >= copies(&items(Some(value))[..=*nth])
        }
    };
    model.writes_to(field, seq).rev().take_while(|write| has_part(write.after.as_ref())).last().unwrap().seq
}

fn assert_answers(run: &Run, model: &replay::Run, case: &str) {
    let (progress, mut earlier) = (Progress::default(), (0, serde_json::Map::new()));
    for seq in seqs(model) {
        let (cursor, board) = (run.index.cursor_at(seq), model.board(seq));
        for field in run.board_fields(cursor) {
            let name = run.index.fields.get(field);
            let (blame, peek) = run.read(|values| {
                (values.blame(field, cursor, usize::MAX, &progress).unwrap(), values.peek(field, cursor, 2).unwrap())
            });
            assert_eq!(blame.value.as_ref().map(plain).as_ref(), board.get(name), "{name} at {seq}, {case}");
            assert_eq!(peek.value, blame.value, "{name} at {seq}, {case}");
            assert_eq!(blame.len(), items(board.get(name)).len() + values::keys(board.get(name)).len());
            assert_eq!(run.index.held_at(field, cursor).outline.count as usize, blame.len(), "{name} at {seq}, {case}");
            for (label, _, by) in blame.parts() {
                let expected = author(model, name, seq, &board[name], &label);
                assert_eq!(by.map(|pos| run.index.row(pos).seq), Some(expected), "{name} {label:?} at {seq}, {case}");
            }
            let last_two = blame.parts().skip(blame.len().saturating_sub(2)).map(|part| (part.0, part.1));
            assert!(last_two.eq(peek.parts.iter().map(|part| (part.label.clone(), &part.value))), "{case}");
        }
        let diffs = run.diff(earlier.0, cursor, &progress).unwrap();
        let differing = earlier.1.keys().chain(board.keys()).filter(|name| earlier.1.get(*name) != board.get(*name));
        let listed: BTreeSet<_> = diffs.iter().map(|diff| &diff.field).collect();
        assert_eq!(listed, differing.collect(), "diff to {seq}, {case}");
        for diff in &diffs {
            let sides = [&diff.before, &diff.after].map(|side| side.as_ref().map(plain));
            assert_eq!(sides, [&earlier.1, &board].map(|board| board.get(&diff.field).cloned()), "{case}");
        }
        earlier = (cursor, board);
    }
}

#[test]
fn blame_peek_and_diff_agree_with_the_naive_board() {
    for (seed, text, models) in logs(2 << 32, 400) {
        let log = read(&text);
        for model in &models {
            assert_answers(log.find(&model.id).unwrap(), model, &format!("seed {seed}\n{text}"));
        }
    }
}

#[test]
fn a_peek_at_a_long_fold_shows_its_last_items() {
    let lines: Vec<Value> =
        (0..600).map(|n| serde_json::json!({"field": "f", "op": "append", "value": [n, -n]})).collect();
    let log = read(&text_of(&lines));
    let peek = log.runs[0].read(|values| values.peek(log.runs[0].field_named("f").unwrap(), 500, 3)).unwrap();
    let parts: Vec<_> = peek.parts.into_iter().map(|part| (part.label, part.value.as_i64(), part.author)).collect();
    let expected = [(997, -498, 498), (998, 499, 499), (999, -499, 499)];
    assert!(!peek.is_whole);
    assert_eq!(parts, expected.map(|(nth, value, pos)| (Label::Item(nth), Some(value), Some(pos))));
}

#[test]
fn an_export_opens_to_the_same_boards_and_findings() {
    for (seed, text, models) in logs(3 << 32, 200) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        let model = &models[seed as usize % models.len()];
        let mut command = Command::new(env!("CARGO_BIN_EXE_boardwatch"));
        let output = command.args(["log", "--json", "--run", &model.id]).arg(file.path()).output().unwrap();
        let export = String::from_utf8(output.stdout).unwrap();
        let (log, case) = (read(&export), format!("seed {seed}\n{text}\nexported as\n{export}"));
        assert_eq!(log.runs.len(), 1, "{case}");
        assert_same_run(&log.runs[0], model, &case);
    }
}
