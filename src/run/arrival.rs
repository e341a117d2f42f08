//! Takes entries in file order, gives each its seq, and sets late ones aside.

use super::{NO_FIELD, NOBODY, Pos, Row, Run};
use crate::record::{Act, Batch, Head, Item, Op, Outcome, Outline, Reader, Shape, Span};

#[derive(Clone, Default)]
pub(super) struct Arrivals {
    /// The offset and seq of the previous line.
    previous: Option<(u64, u64)>,
    is_numbered: bool,
    /// The seq of the first line that had or took one of its own.
    first_seq: Option<u64>,
    has_two_seqs: bool,
    /// How many reads and snapshots with no seq opened the run, and how many have just come.
    opening_lines: usize,
    trailing_lines: usize,
    /// Entries were left out at the caller's wish.
    pub is_cut_short: bool,
    /// Accepted writes that could erase another, and how many of them say what they had seen.
    pub replacing_writes: usize,
    pub with_evidence: usize,
    /// Those that do not, and came after another write to their field.
    pub blind_overwrites: usize,
}

impl Run {
    #[inline]
    pub(super) fn is_restarted_by(&self, head: &Head) -> bool {
        let Arrivals { has_two_seqs, first_seq, previous, .. } = self.arrivals;
        head.seq.zip(first_seq).is_some_and(|(seq, first)| seq.get() <= first)
            && has_two_seqs
            && previous.is_none_or(|(offset, _)| offset != head.place.offset)
    }

    pub(super) fn has_entries(&self) -> bool {
        self.arrivals.is_cut_short || !self.index.is_empty()
    }

    /// Where its latest line is in the source. Entries that come from now on are further.
    pub fn latest_offset(&self) -> u64 {
        self.arrivals.previous.map_or(0, |(offset, _)| offset)
    }

    /// Whether the run goes on to `seq` or past it.
    pub fn reaches(&self, seq: u64) -> bool {
        self.arrivals.is_cut_short || seq <= self.index.last_seq()
    }

    #[inline]
    pub(super) fn is_redeclared_at(&self, offset: Option<u64>) -> bool {
        self.schema.has_declaration() && offset > self.schema.declared_at() && self.has_entries()
    }

    /// A script that opens with reads or a snapshot does so again before the seq that shows it has restarted.
    pub(super) fn take_opening_lines(&mut self, ended: &mut Run) {
        let lines = ended.arrivals.opening_lines;
        if lines == 0 || ended.arrivals.trailing_lines < lines {
            return;
        }
        ended.merge_late();
        // They share the last line's seq, which is not the highest if that line was late.
        let end = ended.index.cursor_at(ended.arrivals.previous.map_or(0, |(_, seq)| seq));
        let mut start = end;
        for _ in 0..lines {
            let place = ended.index.row(start - 1).place;
            start -= (0..start).rev().take_while(|&pos| ended.index.row(pos).place == place).count() as Pos;
        }
        let mut reader = self.reader();
        let later = ended.rewind(end);
        for row in ended.rewind(start) {
            let writer = (row.writer != NOBODY).then(|| ended.index.writers.get(row.writer).as_bytes());
            let field = (row.field != NO_FIELD).then(|| ended.index.fields.get(row.field).as_bytes());
            let (writer, field) = (self.index.writers.intern(writer), self.index.fields.intern(field));
            self.index.push(Row { seq: 0, writer, field, ..row }, &mut *reader);
            self.arrivals.previous = Some((row.place.offset, 0));
        }
        later.for_each(|row| ended.index.push(row, &mut *reader));
        self.arrivals.trailing_lines = lines;
    }

    /// Takes the plain writes at the start of `items` that go on with this run, which has no name. Returns how many.
    #[inline(never)]
    pub(super) fn arrive_usual(&mut self, items: &[Item], batch: &Batch, reader: &mut dyn Reader) -> usize {
        for (taken, item) in items.iter().enumerate() {
            match item {
                // Knowing all this, the compiler can strip `arrive` to a fraction.
                Item::Entry(
                    head @ Head {
                        run: Span::ABSENT,
                        act: Act::Write(_),
                        op_is_given: false,
                        outcome: Outcome::Accepted,
                        superstep: None,
                        has_overlaps: false,
                        has_finding: false,
                        ..
                    },
                ) if !self.is_restarted_by(head) => self.arrive(head, batch, reader),
                _ => return taken,
            }
        }
        items.len()
    }

    #[inline(never)]
    pub(super) fn arrive_any(&mut self, head: &Head, batch: &Batch, reader: &mut dyn Reader) {
        self.arrive(head, batch, reader);
    }

    #[inline(always)]
    fn arrive(&mut self, head: &Head, batch: &Batch, reader: &mut dyn Reader) {
        let only_looks = head.act == Act::Read || head.act == Act::State && head.writer == Span::ABSENT;
        let (seq, opens_seq) = self.number(head, only_looks);
        // Reads and snapshots are kept, since they may turn out to open the next run.
        if seq > self.until && !only_looks {
            self.arrivals.is_cut_short = true;
            return;
        }
        let writer = self.index.writers.intern(batch.name(head.writer));
        let field = self.index.fields.intern(batch.name(head.field));
        let act = match head.act {
            Act::Write(_) if !head.op_is_given => {
                Act::Write(self.schema.latest().rule(field, &self.index).reducer.unwrap_or(Op::Set))
            }
            act => act,
        };
        let value = match act {
            Act::Write(Op::Delete) => Outline::default(),
            Act::Write(Op::Reduce) if head.result.shape != Shape::Unset => head.result,
            _ => head.value,
        };

        let flag = |flag, set: bool| flag * u8::from(set);
        let flags = flag(Row::VERSION_GIVEN, head.version.is_some())
            | flag(Row::OPENS_SEQ, opens_seq)
            | flag(Row::HAS_OVERLAPS, head.has_overlaps)
            | flag(Row::HAS_FINDING, head.has_finding);
        let Head { place, base, superstep, outcome, .. } = *head;
        let version = head.version.map_or(0, |version| version.get());
        let row = Row { place, seq, version, base, superstep, writer, field, value, act, outcome, flags };
        if outcome == Outcome::Accepted && (row.op().is_some_and(Op::replaces) || act == Act::State && writer != NOBODY)
        {
            self.arrivals.replacing_writes += 1;
            let has_read = || self.index.has_reads() && self.index.last_read(writer, field, Pos::MAX).is_some();
            if base.is_some() || superstep.is_some() || head.has_overlaps || has_read() {
                self.arrivals.with_evidence += 1;
            } else if act == Act::State || !self.index.writes(field).is_empty() {
                self.arrivals.blind_overwrites += 1;
            }
        }
        self.late.arrivals_since_merge += 1;
        if seq < self.index.last_seq() {
            self.late.push(row);
        } else {
            self.index.push(row, reader);
        }
    }

    /// An entry's seq, and whether that differs from the previous line's.
    #[inline(always)]
    fn number(&mut self, head: &Head, only_looks: bool) -> (u64, bool) {
        let arrivals = &mut self.arrivals;
        let previous = arrivals.previous.map(|(_, seq)| seq);
        let same_line = arrivals.previous.is_some_and(|(offset, _)| offset == head.place.offset);
        let seq = match head.seq {
            Some(seq) => seq.get(),
            None => previous.unwrap_or(0) + u64::from(!(same_line || only_looks || arrivals.is_numbered)),
        };
        arrivals.previous = Some((head.place.offset, seq));
        arrivals.is_numbered |= head.seq.is_some();
        if only_looks && head.seq.is_none() {
            arrivals.trailing_lines += 1;
        } else {
            if arrivals.first_seq.is_none() {
                arrivals.opening_lines = arrivals.trailing_lines;
                self.index.first_seq = Some(seq);
            }
            arrivals.has_two_seqs |= seq != *arrivals.first_seq.get_or_insert(seq);
            arrivals.trailing_lines = 0;
        }
        (seq, previous != Some(seq))
    }
}
