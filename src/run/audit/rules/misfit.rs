//! A reducer was given a type that it cannot fold into the field.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level};

#[derive(Clone, Default)]
pub struct Misfit;

impl Rule for Misfit {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let misfit = step.row.applied()?.folds() && step.values.index.held(step.row.field, step.field.count).misfit;
        misfit.then(|| Hit { kind: Kind::LogFault, level: Level::Warning, case: 0, related: Vec::new() })
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let row = teller.row;
        let held = teller.run.index.held_at(row.field, teller.finding.pos).outline.shape.noun();
        let (writer, deed) = (teller.writer(), teller.deed(&row));
        teller.say(
            format!("{writer} tried to {deed}, which held {held}; the types do not fit, so the value was replaced."),
            "Check the op and the field's reducer. Log a custom reducer as `reduce`, with its `result`.",
        )
    }
}
