//! Reads logs through the library, whole or live.

use std::io::Write;

use boardwatch::run::{Log, Run, Settings};
use boardwatch::source::{Feed, Options, Source, Wanted};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::findings::Finding;

pub fn text_of(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Appends each piece to a file, and reads what is new after each.
pub fn read_pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>, follows: bool, settings: Settings) -> Log {
    feed(pieces, follows, Log::new(settings), |_| {})
}

/// As the screen's loader does. Also says how often a run was replaced by a copy.
pub fn read_shared(pieces: &[String]) -> (Log, usize) {
    let (log, mut copies) = (Log::new(Settings { is_shared: true, ..Settings::default() }), 0);
    let log = feed(pieces.iter().map(String::as_bytes), true, log, |log| {
        while let Some(copy) = log.reordered() {
            copies += usize::from(log.replace_reordered(copy).is_some());
        }
        while log.audit_more() {}
    });
    (log, copies)
}

fn feed<'a>(
    pieces: impl IntoIterator<Item = &'a [u8]>,
    follows: bool,
    mut log: Log,
    mut after_each: impl FnMut(&mut Log),
) -> Log {
    let mut file = NamedTempFile::new().unwrap();
    let mut feed = Feed::new(Source::Path(file.path().into()), Options::default(), Wanted::All, follows);
    for piece in pieces {
        file.write_all(piece).unwrap();
        feed.poll(&mut |update| log.apply(update)).unwrap();
        after_each(&mut log);
    }
    assert_eq!(log.damaged, []);
    log
}

pub fn read(text: &str) -> Log {
    read_pieces([text.as_bytes()], false, Settings::default())
}

/// Cuts anywhere, inside a character too.
pub fn read_live(text: &str, seed: u64, longest_piece: usize) -> Log {
    let (mut rng, mut rest) = (fastrand::Rng::with_seed(seed), text.as_bytes());
    let piece = || rest.split_off(..rest.len().min(rng.usize(1..=longest_piece))).filter(|piece| !piece.is_empty());
    read_pieces(std::iter::from_fn(piece), true, Settings::default())
}

pub fn findings(run: &Run) -> Vec<Finding> {
    let describe = |finding: &boardwatch::run::audit::Finding| {
        let row = run.index.row(finding.pos);
        let field = (row.field != boardwatch::run::NO_FIELD).then(|| run.index.fields.get(row.field).to_owned());
        let related = run.audit.related(finding).iter().map(|&pos| run.index.row(pos).seq).collect();
        (row.seq, field, finding.kind.name(), finding.level.name(), related)
    };
    run.audit.findings().iter().map(describe).collect()
}
