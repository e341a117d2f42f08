//! Turns one run's steps into records.

use std::collections::VecDeque;
use std::io;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::field::Field;
use super::reducer::{self, Basis, Moment, Reducer, Verdict};
use super::step::{After, FRAMEWORK, Fate, Step};
use super::uncommitted;
use crate::record::{Body, Declared, Op, Record, SourceNote};
use crate::source::Options;
use crate::source::import::Sink;
use crate::text::{counted, listed};
use crate::value::{Map, Value};

#[derive(Default)]
pub struct History {
    pub steps: Vec<Step>,
    pub notes: Vec<SourceNote>,
    /// Fields that are known to have a reducer.
    pub folding: Vec<String>,
}

impl History {
    /// Adds a note, once.
    pub fn note(&mut self, text: impl Into<String>, uncertain: bool) {
        let note = SourceNote { text: text.into(), uncertain };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn tell(&self, run: &str, options: &Options, sink: &mut Sink) -> io::Result<()> {
        let fields = self.fields(options);
        let notes =
            self.notes.iter().cloned().chain(reducer_notes(&fields)).chain(unchecked_note(&fields)).collect::<Vec<_>>();
        let mut teller = Teller { run, sink, fields, seq: 0, supersteps: HashMap::default() };
        teller.declare()?;
        for (at, step) in self.steps.iter().enumerate() {
            teller.step(step, &self.steps[at + 1..])?;
        }
        notes.into_iter().try_for_each(|note| teller.unnumbered(Body::SourceNote(note)))
    }

    fn fields(&self, options: &Options) -> IndexMap<&str, Field<'_>> {
        let mut lives: IndexMap<&str, Vec<Moment>> = IndexMap::new();
        for step in &self.steps {
            let mut writes = step.writes();
            step.changes().for_each(|(field, _)| _ = writes.entry(field).or_default());
            for (field, writes) in writes {
                let is_parallel = writes.iter().filter(|(task, _)| task.is_parallel()).count() > 1;
                let writes = writes.into_iter().map(|(_, value)| value).collect();
                let moment =
                    Moment { writes, is_parallel, after: step.after(field), complete: step.unexplained.is_none() };
                lives.entry(field).or_default().extend((step.fate == Fate::Applied).then_some(moment));
            }
        }
        let judge = |(name, moments): (_, Vec<Moment>)| {
            let given = options.reducers.iter().rfind(|(field, _)| field == name).map(|(_, op)| *op);
            let verdict = reducer::infer(&moments, given, self.folding.iter().any(|field| field == name));
            (name, Field { name, verdict, value: None })
        };
        lives.into_iter().map(judge).collect()
    }
}

fn reducer_notes(fields: &IndexMap<&str, Field>) -> impl Iterator<Item = SourceNote> {
    let describe = |field: &Field| {
        let Verdict { reducer, takes_parallel_writes, misses, .. } = field.verdict;
        let last_wins = reducer == Reducer::Replace && takes_parallel_writes;
        let reducer = if last_wins { "last write wins" } else { reducer.description() };
        match misses {
            0 => format!("{} ({reducer})", field.name),
            misses => format!("{} ({reducer}, except in {})", field.name, counted(misses, "step")),
        }
    };
    let kinds = [
        (Basis::Given, "Reducers given by --reducer", ""),
        (Basis::Inferred, "Reducers inferred from the stored states", ""),
        (
            Basis::Assumed,
            "Reducers assumed, with no stored state to confirm them",
            " Correct one with --reducer FIELD=OP.",
        ),
    ];
    kinds.into_iter().filter_map(move |(basis, opening, advice)| {
        let named: Vec<_> = fields.values().filter(|field| field.verdict.basis == basis).map(describe).collect();
        let text = format!("{opening}: {}.{advice}", listed(&named));
        (!named.is_empty()).then_some(SourceNote { text, uncertain: basis == Basis::Assumed })
    })
}

fn unchecked_note(fields: &IndexMap<&str, Field>) -> Option<SourceNote> {
    let is_unchecked =
        |it: &Verdict| it.reducer == Reducer::Custom && it.takes_parallel_writes && it.basis != Basis::Given;
    let names: Vec<_> =
        fields.values().filter(|field| is_unchecked(&field.verdict)).map(|field| field.name.to_owned()).collect();
    let text =
        format!("Parallel writes to {} were not checked for losses, since the reducer is not known.", listed(&names));
    (!names.is_empty()).then_some(SourceNote { text, uncertain: false })
}

struct Teller<'a, 'out> {
    run: &'a str,
    sink: &'a mut Sink<'out>,
    fields: IndexMap<&'a str, Field<'a>>,
    seq: u64,
    /// How often each step number has been used, since a dump can go back over its steps.
    supersteps: HashMap<i64, usize>,
}

impl<'a> Teller<'a, '_> {
    fn unnumbered(&mut self, body: Body) -> io::Result<()> {
        self.sink.push(&Record { run: Some(self.run.into()), body, ..Record::default() })
    }

    /// LangGraph stores no schema, so fields are declared only to carry the user's word that one is meant to replace.
    fn declare(&mut self) -> io::Result<()> {
        let declare = |field: &Field| {
            let reducer = field.verdict.reducer.op().filter(|_| field.verdict.basis == Basis::Given);
            Declared { name: field.name.into(), reducer, owners: Vec::new() }
        };
        let declared: Vec<_> = self.fields.values().map(declare).collect();
        if declared.iter().any(|field| field.reducer == Some(Op::Set)) {
            self.unnumbered(Body::Declare(declared))
        } else {
            Ok(())
        }
    }

    /// Gives records that share one seq.
    fn entry(&mut self, step: &Step, writer: Option<&str>, records: Vec<Record>) -> io::Result<()> {
        self.seq += u64::from(!records.is_empty());
        for mut record in records {
            record.seq = Some(self.seq);
            record.run = Some(self.run.into());
            record.writer = writer.map(str::to_owned);
            record.ts = record.ts.or_else(|| step.ts.clone());
            record.source_finding.take_if(|_| step.shared);
            self.sink.push(&record)?;
        }
        Ok(())
    }

    fn step(&mut self, step: &'a Step, later: &[Step]) -> io::Result<()> {
        if self.seq == 0 && step.tasks.is_empty() && step.credit.is_none() {
            return self.initial_state(step);
        }
        for (name, finding) in &step.findings {
            let body = Body::Event { name: (*name).into(), detail: None };
            let record = Record { body, source_finding: Some(finding.clone()), ..Record::default() };
            self.entry(step, Some(FRAMEWORK), vec![record])?;
        }
        let mut mutations = Vec::new();
        let mut writes = self.writes(step, later, &mut mutations)?;
        let superstep = step.number.filter(|_| !step.tasks.is_empty()).map(|number| {
            match *self.supersteps.entry(number).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => Value::from(number),
                uses => format!("{number} (take {uses})").into(),
            }
        });
        for task in &step.tasks {
            let event =
                |(name, detail): &(&str, Value)| Body::Event { name: (*name).into(), detail: Some(detail.clone()) };
            let mut records: Vec<_> =
                task.events.iter().map(|found| Record { body: event(found), ..Record::default() }).collect();
            records.extend(task.writes.iter().filter_map(|(field, _)| writes.get_mut(field.as_str())?.pop_front()));
            if records.is_empty() && task.finished {
                records.push(Record::default());
            }
            for record in &mut records {
                record.superstep = superstep.clone().filter(|_| task.is_parallel());
                record.ts = task.ts.clone();
            }
            self.entry(step, Some(&task.writer), records)?;
        }
        self.entry(step, None, mutations)?;
        self.unwritten_changes(step, |field| writes.contains_key(field))
    }

    fn initial_state(&mut self, step: &Step) -> io::Result<()> {
        let mut board = Map::new();
        for (name, change) in step.changes() {
            let value = &mut self.fields[name].value;
            After::Changed(change).apply(value);
            board.extend(value.clone().map(|value| (name.to_owned(), value)));
        }
        let note = step.unexplained.map(str::to_owned);
        let record = (!board.is_empty()).then(|| Record { body: Body::State(board), note, ..Record::default() });
        self.entry(step, None, record.into_iter().collect())
    }

    /// For each written field, a record for each of its writes. Any `mutations` came after them.
    fn writes(
        &mut self,
        step: &'a Step,
        later: &[Step],
        mutations: &mut Vec<Record>,
    ) -> io::Result<HashMap<&'a str, VecDeque<Record>>> {
        let collisions = uncommitted::collisions(step, |field| &self.fields[field]);
        let mut all = HashMap::default();
        for (name, writes) in step.writes() {
            let (field, after) = (&mut self.fields[name], step.after(name));
            let records = if step.fate != Fate::Applied {
                writes.iter().map(|&write| uncommitted::record(field, write, step.fate, &collisions, later)).collect()
            } else if let Some((mutation, write)) = field.mutation_before(&writes, after) {
                self.entry(step, None, vec![mutation])?;
                vec![write]
            } else if let Some((written, more)) = field.surplus(&writes, after).filter(|_| step.all_finished) {
                let records = field.apply(&writes, After::Changed(&written));
                mutations.push(field.appended_in_place(&more, later.first().map_or(&[], |next| &next.tasks)));
                records
            } else {
                field.apply(&writes, after)
            };
            all.insert(name, records.into());
        }
        Ok(all)
    }

    fn unwritten_changes(&mut self, step: &Step, is_written: impl Fn(&str) -> bool) -> io::Result<()> {
        let (mut mutations, mut others) = (Vec::new(), Vec::new());
        for (name, change) in step.changes().filter(|(name, _)| !is_written(name)) {
            let field = &mut self.fields[name];
            let Some(record) = field.adopt(After::Changed(change)) else { continue };
            if step.stored.iter().flat_map(|stored| &stored.mutated).any(|mutated| mutated == name) {
                mutations.push(Record { source_finding: field.mutated(&step.tasks), ..record });
            } else {
                others.push(Record { note: Some(step.unexplained.unwrap_or("No node wrote this.").into()), ..record });
            }
        }
        self.entry(step, None, mutations)?;
        self.entry(step, step.credit.as_deref().or(step.unexplained.is_none().then_some(FRAMEWORK)), others)
    }
}
