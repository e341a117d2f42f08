//! The other board: the run under the rule that the user is trying.

use crate::record::{Kind, Level};
use crate::run::query::WhatIf;
use crate::run::{Pos, Run};
use crate::screen::job::Derived;
use crate::screen::scene::Scene;

pub struct Alternative {
    /// The one on show is last.
    rules: Vec<WhatIf>,
    pub run: Derived<Pos, Run>,
}

impl Alternative {
    /// Starts with the rule most likely to change something here.
    pub fn new(run: &Run, scene: &Scene) -> Alternative {
        let has = |kind| Level::ALL.into_iter().any(|level| run.audit.count(kind, level) > 0);
        let mut rules = vec![WhatIf::VersionCheck, WhatIf::LastWriteWins];
        if has(Kind::Conflict) && !has(Kind::LostWrite) {
            rules.reverse();
        }
        let dropped = run.audit.findings_in(0..scene.cursor).last().filter(|finding| finding.kind == Kind::Dropped);
        let dropped = dropped.map(|finding| run.index.row(finding.pos).field);
        if let Some(field) = scene
            .field
            .filter(|&field| run.index.held_at(field, scene.cursor).outline.count > 0)
            .or(dropped)
            .or(scene.field)
        {
            rules.insert(
                if dropped == Some(field) { 0 } else { rules.len() },
                WhatIf::Append(run.index.fields.get(field).into()),
            );
        }
        rules.reverse();
        Alternative { rules, run: Derived::default() }
    }

    pub fn rule(&self) -> &WhatIf {
        &self.rules[self.rules.len() - 1]
    }

    pub fn next(mut self) -> Option<Alternative> {
        self.rules.pop();
        (!self.rules.is_empty()).then(|| Alternative { rules: self.rules, run: Derived::default() })
    }

    pub fn refresh(&mut self, scene: &Scene) {
        let rule = self.rule().clone();
        self.run.ask(scene, scene.len(), move |run, progress| run.what_if(&rule, progress));
    }
}
