//! A write erased a change that its writer had not seen.

use foldhash::HashSet;

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level, Op};
use crate::run::audit::teller::{QUOTE, quoted};
use crate::run::audit::{Blindness, Proof};
use crate::run::query::diff_parts;
use crate::text::counted;
use crate::value::diff::Change;
use crate::value::{Value, fingerprint, show};

#[derive(Clone, Default)]
pub struct LostWrite;

const EQUAL_NUMBERS: u8 = 1;

/// Something that the latest lost write added and that is gone now, for values too long to quote whole.
fn missing_part(teller: &mut Teller) -> Option<String> {
    let (field, lost) = (teller.row.field, *teller.related.last()?);
    let [before, after, now] = [lost, lost + 1, teller.finding.pos + 1].map(|cursor| {
        let count = teller.run.index.write_count(field, cursor);
        teller.values.is_at_hand(field, count).then(|| teller.values.after_writes(field, count).ok()).flatten()
    });
    let (before, after, now) = (before?, after?, now?);
    let parts = |from: &Option<Value>, to: &Option<Value>| {
        let changes = diff_parts(from.as_ref(), to.as_ref()).into_iter();
        changes.filter(|change| !change.removed && !change.path.is_empty())
    };
    let added: HashSet<u64> = parts(&before, &after).map(|change| fingerprint(&change.value)).collect();
    let Change { path, value, .. } = parts(&now, &after).find(|gone| added.contains(&fingerprint(&gone.value)))?;
    let place = path.strip_prefix('.').map(|keys| format!("{}: ", quoted(keys)));
    Some(place.unwrap_or_default() + &show::brief(&value, QUOTE))
}

impl Rule for LostWrite {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let race = step.race?;
        let strongest = race.lost.iter().map(|lost| lost.1).min()?;
        let suspected = strongest == Proof::Overlap || race.equal_numbers && step.row.base.is_none();
        Some(Hit {
            kind: Kind::LostWrite,
            level: if suspected { Level::Warning } else { Level::Error },
            case: if race.equal_numbers { EQUAL_NUMBERS } else { 0 },
            related: race.lost.iter().map(|lost| lost.0).collect(),
        })
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (row, lost, index) = (teller.row, teller.other(), &teller.run.index);
        let blindness = Blindness::of(&mut teller.values, teller.finding.pos, &row).ok();
        let proof = blindness.as_ref().zip(teller.related.last()).and_then(|(blind, &pos)| blind.missed(index, pos));
        let why = match (row.base, proof, blindness.and_then(|blindness| blindness.read)) {
            (Some(base), ..) => format!("read version {base}, so it never saw"),
            (_, Some(Proof::Superstep), _) => "ran in the same superstep, so it never saw".into(),
            (_, Some(Proof::Read), Some(read)) => format!("last read at #{}, so it never saw", index.row(read).seq),
            _ => "ran alongside, so it may not have seen".into(),
        };
        let erased = match teller.finding.related_count {
            1 => "it".into(),
            count => format!("that and {}", counted(count as usize - 1, "earlier write")),
        };
        let outcome = match row.op() {
            _ if teller.finding.case == EQUAL_NUMBERS => "wrote the same number, so two updates count as one".into(),
            Some(Op::Delete) => format!("erased {erased} by deleting the field"),
            Some(Op::Merge) => format!("erased {erased} by merging {}", teller.value()),
            _ => format!("erased {erased} with {}", teller.value()),
        };
        let (writer, victim, deed) = (teller.writer(), teller.writer_of(&lost), teller.deed(&lost));
        let is_cut = deed.contains('…') || outcome.contains('…');
        let gone = is_cut.then(|| missing_part(teller)).flatten().map(|part| format!(", which lacks {part}"));
        let outcome = outcome + &gone.unwrap_or_default();
        let cure = match (row.op(), proof) {
            (Some(Op::Merge), _) => "Merge nested values deeply, or give each writer a key of its own.",
            (_, Some(Proof::Superstep | Proof::Overlap)) => {
                "Give the field a reducer that keeps both writes, or give each parallel writer its own field."
            }
            _ => "Refuse a write from a stale read; then read again and decide.",
        };
        teller.say(format!("{writer} {why} {victim} {deed} at #{}, and {outcome}.", lost.seq), cure)
    }
}
