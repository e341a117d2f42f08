//! What the audit of a run could and could not check. Silence must never pass for a clean bill.

use crate::run::Run;
use crate::text::{counted, grouped};

impl Run {
    /// Whether the log gives any way to know what a writer had seen.
    pub fn can_prove_losses(&self) -> bool {
        self.arrivals.with_evidence > 0 || self.index.has_reads() || self.arrivals.replacing_writes == 0
    }

    /// Why the replayed board may not be the real one.
    pub fn uncertainty(&self) -> Option<&str> {
        self.notes.iter().find(|note| note.uncertain).map(|note| note.text.as_str())
    }

    pub fn checked(&self) -> Vec<String> {
        let mut checked =
            vec!["Refused writes, dropped and duplicated values, reducers' types and the order of seqs.".into()];
        if self.can_prove_losses() && !self.audit.rules.found_alien_base() {
            checked.insert(0, "Lost writes, wherever a base, a superstep, a read or an overlap is logged.".into());
        }
        if self.schema.latest().fields().is_some() {
            checked.push("Field names and owners, against the declaration.".into());
        }
        checked
    }

    pub fn unchecked(&self) -> Vec<String> {
        let mut unchecked = Vec::new();
        let (all, blind) = (self.arrivals.replacing_writes, self.arrivals.blind_overwrites);
        if !self.can_prove_losses() {
            unchecked.push(
                "Lost writes cannot be proved: no write says what its writer had read. Log `base`, the version read."
                    .into(),
            );
        } else if blind > 0 {
            unchecked.push(format!(
                "Losses caused by {} of {} cannot be proved: nothing says what their writers had read.",
                grouped(blind),
                counted(all, "write")
            ));
        }
        if self.audit.rules.found_alien_base() {
            unchecked.push("Lost writes may be missed: bases count something other than the versions.".into());
        }
        if self.schema.latest().fields().is_none() {
            unchecked.push(
                "Field names were not checked, since none are declared. --fields declares them, as does a `fields` line.".into(),
            );
        }
        if self.audit.unverified > 0 {
            let writes = counted(self.audit.unverified, "stale write");
            unchecked.push(format!("{writes} could not be checked: the earlier values are no longer in the file."));
        }
        unchecked
    }
}
