//! The same log under another rule, through the same replay.

use anyhow::{Result, bail};

use super::Progress;
use crate::record::{Act, Op, Outcome, Shape};
use crate::run::audit::{Blindness, Proof};
use crate::run::fold::changed_since;
use crate::run::{Index, Pos, Row, Run, Settings, Values};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WhatIf {
    /// Refused writes are applied.
    LastWriteWins,
    /// Stale writes are refused.
    VersionCheck,
    /// Every `set` of this field appends.
    Append(String),
}

impl std::str::FromStr for WhatIf {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<WhatIf> {
        Ok(match text.split_once(['=', ':']) {
            Some(("append", field)) => WhatIf::Append(field.into()),
            _ if text.replace('_', "-") == "last-write-wins" => WhatIf::LastWriteWins,
            _ if text.replace('_', "-") == "version-check" => WhatIf::VersionCheck,
            _ => bail!("the rules are last-write-wins, version-check and append=FIELD"),
        })
    }
}

impl std::fmt::Display for WhatIf {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            WhatIf::LastWriteWins => f.write_str("the last write won"),
            WhatIf::VersionCheck => f.write_str("stale writes were refused"),
            WhatIf::Append(field) => write!(f, "{field} appended"),
        }
    }
}

impl WhatIf {
    pub fn caveat(&self, run: &Run) -> &'static str {
        if *self == WhatIf::VersionCheck && !run.can_prove_losses() {
            "No write here says what its writer had read, so none is known to be stale."
        } else {
            "Only the rule differs: the agents would have reacted differently afterwards."
        }
    }
}

impl Run {
    /// A run with the same entries, positions, ids and versions, and no audit.
    pub fn what_if(&self, rule: &WhatIf, progress: &Progress) -> Result<Run> {
        let appended = match rule {
            WhatIf::Append(name) => Some(self.field_named(name)?),
            _ => None,
        };
        let settings = Settings { skip_audit: true, ..Settings::default() };
        let mut other = Run {
            schema: self.schema.clone(),
            ..Run::new(self.id.clone(), self.is_named, self.store.clone(), Default::default(), &settings)
        };
        (other.index.writers, other.index.fields) = (self.index.writers.clone(), self.index.fields.clone());
        let mut reader = self.reader();
        for pos in 0..self.index.len() {
            progress.at(pos as usize, self.index.len() as usize)?;
            let mut row = self.index.row(pos);
            row.flags |= Row::VERSION_GIVEN;
            match (rule, row.op().filter(|_| !row.is_snapshot()), row.outcome) {
                (WhatIf::LastWriteWins, Some(op), Outcome::Refused)
                    if op == Op::Delete || row.value.shape != Shape::Unset =>
                {
                    row.outcome = Outcome::Accepted;
                }
                (WhatIf::VersionCheck, Some(op), Outcome::Accepted) => {
                    let blindness = Blindness::of(&mut Values::new(&self.index, &mut *reader), pos, &row)?;
                    if is_stale(&other.index, &row, op, &blindness) {
                        row.outcome = Outcome::Refused;
                    }
                }
                (_, Some(Op::Set), _) if Some(row.field) == appended => row.act = Act::Write(Op::Append),
                _ => {}
            }
            other.index.push_as_it_is(row, &mut *reader);
            if pos % 4096 == 0 {
                other.index.pack();
            }
        }
        Ok(other)
    }
}

fn is_stale(index: &Index, row: &Row, op: Op, blindness: &Blindness) -> bool {
    let last: Option<Pos> = index.writes(row.field).last().copied();
    last.is_some_and(|last| match row.base {
        Some(base) => changed_since(base.get(), index.row(last).version),
        None => op.replaces() && blindness.missed(index, last).is_some_and(|proof| proof != Proof::Overlap),
    })
}
