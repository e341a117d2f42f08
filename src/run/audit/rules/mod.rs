//! The rules. Each file has one's check, its sentence and its cure.

use super::Hit;
use super::step::Step;
use super::teller::{Explanation, Teller};
use crate::run::Pos;

trait Rule: Default {
    /// Called for every entry, in order.
    fn check(&mut self, step: &mut Step) -> Option<Hit>;

    /// Forgets the entries from `len` on: a late line goes there, and they will be checked again.
    fn rewind(&mut self, _len: Pos) {}

    fn explain(&self, teller: &mut Teller) -> Explanation;
}

/// Lists the rules without dynamic dispatch, since each sees every entry.
macro_rules! rules {
    ($($file:ident::$rule:ident,)*) => {
        #[derive(Clone, Default)]
        pub(super) struct Rules {
            $($file: $file::$rule,)*
        }

        enum Number {
            $($rule,)*
        }

        impl Rules {
            #[inline(always)]
            pub fn check(&mut self, step: &mut Step, mut found: impl FnMut(u8, Hit)) {
                $(if let Some(hit) = self.$file.check(step) {
                    found(Number::$rule as u8, hit);
                })*
            }

            pub fn rewind(&mut self, len: Pos) {
                $(self.$file.rewind(len);)*
            }

            pub fn explain(&self, rule: u8, teller: &mut Teller) -> Explanation {
                $(if rule == Number::$rule as u8 {
                    return self.$file.explain(teller);
                })*
                unreachable!("findings are made only by these rules")
            }
        }
    };
}

mod alien_base;
mod dropped;
mod duplicated;
mod from_source;
mod lost_write;
mod misfit;
mod refusal;
mod seq_order;
mod stale_write;
mod unknown_field;
mod untracked_change;
mod wrong_writer;

pub use seq_order::repeated_seq;

rules! {
    lost_write::LostWrite,
    refusal::Refusal,
    stale_write::StaleWrite,
    dropped::Dropped,
    duplicated::Duplicated,
    unknown_field::UnknownField,
    wrong_writer::WrongWriter,
    untracked_change::UntrackedChange,
    misfit::Misfit,
    alien_base::AlienBase,
    seq_order::SeqOrder,
    from_source::FromSource,
}

impl Rules {
    pub fn found_alien_base(&self) -> bool {
        self.alien_base.found.is_some()
    }
}
