//! Short descriptions that the screen and the commands share. All of it is inert text.

use crate::record::{Act, Body, Kind, Level, ListedRun, Op, Outcome, Shape};
use crate::run::audit::Finding;
use crate::run::query::{Folded, Label};
use crate::run::{Log, NO_FIELD, Pos, Row, Run, Values};
use crate::text::{clip, counted, grouped, inert};
use crate::value::diff::Change;
use crate::value::{Value, show};

pub fn writer(run: &Run, row: &Row) -> String {
    if row.is_snapshot() { "snapshot".into() } else { name(run.index.writers.get(row.writer)) }
}

/// Empty for an entry that has no field.
pub fn field(run: &Run, row: &Row) -> String {
    if row.field == NO_FIELD { String::new() } else { name(run.index.fields.get(row.field)) }
}

pub fn name(name: &str) -> String {
    if name.is_empty() { "\"\"".into() } else { inert(&clip(name, 300)).into_owned() }
}

pub fn label(label: &Label) -> String {
    match label {
        Label::Item(nth) => format!("[{nth}]"),
        Label::Key(key) => format!("{}:", name(key)),
    }
}

/// What an entry did, such as `= 5`, `+ "note"` or `read`, in about `columns`.
pub fn action(values: &mut Values, pos: Pos, columns: usize) -> String {
    let row = values.index.row(pos);
    let mut value = || show::read(values.written(&row, columns.saturating_mul(8)), columns);
    match row.act {
        Act::Write(Op::Set) => format!("= {}", value()),
        Act::Write(Op::Append | Op::Add) => format!("+ {}", value()),
        Act::Write(Op::Merge) => format!("merge {}", value()),
        Act::Write(Op::Reduce) => format!("reduce {}", value()),
        Act::Write(Op::Delete) => "deleted".into(),
        Act::Read if row.field == NO_FIELD => "read the board".into(),
        Act::Read => "read".into(),
        Act::State | Act::Nothing => "no change".into(),
        Act::Message | Act::Event => match values.record(pos).map(|record| record.body) {
            Ok(Body::Message { to, message }) => format!("to {}: {}", name(&to), show::brief(&message, columns)),
            Ok(Body::Event { name: event, detail: None }) => name(&event),
            Ok(Body::Event { name: event, detail: Some(detail) }) => {
                format!("{} {}", name(&event), show::brief(&detail, columns))
            }
            _ => show::GONE.into(),
        },
    }
}

/// What became of an entry or what it caused, such as `lost at #6` or `refused`.
pub fn remark(run: &Run, pos: Pos) -> Option<String> {
    remark_at(run, pos, run.index.len())
}

/// The same, leaving out a loss that is still to come at the cursor.
pub fn remark_at(run: &Run, pos: Pos, cursor: Pos) -> Option<String> {
    let seq = |pos: Pos| run.index.row(pos).seq;
    let finding = run.audit.worst_at(pos);
    let caused = match (run.index.row(pos).outcome, finding) {
        (Outcome::Refused, _) => Some("refused".into()),
        (_, Some(finding)) => Some(match (finding.kind, run.audit.related(finding)) {
            (Kind::LostWrite, [lost]) => format!("erased #{}", seq(*lost)),
            (Kind::LostWrite, [_, ..]) => format!("erased {}", counted(finding.related_count as usize, "write")),
            (Kind::Conflict, _) => "stale".into(),
            (kind, _) => kind.noun().into(),
        }),
        (Outcome::Pending, _) => Some("pending".into()),
        _ => None,
    };
    match (caused, run.audit.erased_by(pos).filter(|&by| by < cursor).map(|by| format!("lost at #{}", seq(by)))) {
        (Some(caused), Some(fate)) => Some(format!("{caused}, {fate}")),
        (caused, fate) => caused.or(fate),
    }
}

/// Such as `Lost write at #6`, or `Conflict at #2 to #7, 6 times`.
pub fn heading(run: &Run, finding: &Finding, folded: Option<&Folded>) -> String {
    let (initial, rest) = finding.kind.noun().split_at(1);
    let repeats = folded.filter(|folded| folded.count > 1);
    let repeats = repeats
        .map(|folded| format!(" to #{}, {} times", run.index.row(folded.last).seq, grouped(folded.count as usize)));
    format!("{}{rest} at #{}{}", initial.to_uppercase(), run.index.row(finding.pos).seq, repeats.unwrap_or_default())
}

/// Such as `3 items`, for a list or an object that has any.
pub fn size(shape: Shape, count: u32) -> Option<String> {
    (count > 0).then(|| counted(count as usize, if shape == Shape::List { "item" } else { "key" }))
}

pub fn change(change: &Change, columns: usize) -> String {
    let (sign, gap) = (if change.removed { '-' } else { '+' }, if change.path.is_empty() { "" } else { " " });
    let path = change.path.strip_prefix(':').map_or_else(|| change.path.clone(), |line| format!("line {line}"));
    format!("{sign} {}{gap}{}", inert(&path), show::brief(&change.value, columns))
}

/// How many writes the run has had since the one at `pos`, up to a cursor.
pub fn age(run: &Run, pos: Pos, cursor: Pos) -> String {
    match run.index.writes_until(cursor) - run.index.writes_until(pos + 1) {
        0 => "latest write".into(),
        writes => format!("{} ago", counted(writes as usize, "write")),
    }
}

/// A Unix time, in any usual unit, as UTC. Any other time stays as it was written.
pub fn time(ts: &Value) -> String {
    let seconds = ts
        .as_f64()
        .map(|time| [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| time / unit).find(|seconds| *seconds < 1e11));
    let since_2001 = seconds.flatten().filter(|seconds| *seconds > 1e9);
    match since_2001.and_then(|seconds| jiff::Timestamp::from_millisecond((seconds * 1e3) as i64).ok()) {
        Some(time) => time.to_string(),
        None => ts.as_str().map_or_else(|| show::brief(ts, 40), name),
    }
}

/// For each kind found in some runs of a log: how many, and their worst level. Worst first.
pub fn tally<'a>(log: &Log, runs: impl Iterator<Item = &'a Run> + Clone) -> Vec<(Kind, Level, usize)> {
    let count = |kind, level| {
        let damaged = if (kind, level) == (Kind::LogFault, Level::Error) { log.damaged.len() } else { 0 };
        damaged + runs.clone().map(|run| run.audit.count(kind, level)).sum::<usize>()
    };
    let of_kind = |kind| {
        let worst = Level::ALL.into_iter().rfind(|&level| count(kind, level) > 0)?;
        Some((kind, worst, Level::ALL.into_iter().map(|level| count(kind, level)).sum()))
    };
    let mut tally: Vec<_> = Kind::ALL.into_iter().filter_map(of_kind).collect();
    tally.sort_by_key(|found| std::cmp::Reverse(found.1));
    tally
}

pub fn bytes(count: u64) -> String {
    match count {
        ..10_000 => counted(count as usize, "byte"),
        10_000..10_000_000 => format!("{} kB", grouped(count as usize / 1000)),
        _ => format!("{} MB", grouped(count as usize / 1_000_000)),
    }
}

pub fn modified(time: std::time::SystemTime) -> String {
    jiff::Timestamp::try_from(time).map(|time| format!("{time:.0}")).unwrap_or_default()
}

/// Every run of a log, with a few words on each.
pub fn runs(log: &Log) -> Vec<ListedRun> {
    let about = |run: &Run| {
        let findings = counted(run.audit.findings().len(), "finding");
        let about = format!("{}, to #{}, {findings}", counted(run.index.len() as usize, "entry"), run.index.last_seq());
        ListedRun { id: run.id.clone(), about }
    };
    if log.listing.is_empty() { log.runs.iter().map(about).collect() } else { log.listing.clone() }
}
