//! Our keys, the other names that logs use for them, and the words that their values may be.

use crate::record::{Act, Op, Outcome};

macro_rules! keys {
    ($($key:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Key {
            $($key,)*
            /// Who acted, on a line that is a read for that reason alone.
            Reader,
            /// A key such as `status` that the sample did not have. It is an outcome only where its value names one.
            Verdict,
            /// A flag that may or may not mean a refusal.
            Conflict,
            /// A key that may well be about something else, and is an outcome only where it plainly names a refusal.
            Status,
            /// Any key that means nothing to us.
            Extra,
        }

        impl Key {
            pub const ALL: &[(Key, &str)] = &[$((Key::$key, $name),)*];
        }
    };
}

keys! {
    Seq "seq", Writer "writer", Field "field", Value "value", Updates "updates", Op "op", Result "result",
    Base "base", Version "version", Accepted "accepted", Refused "refused", Superstep "superstep", Overlaps "overlaps", Ts "ts",
    Run "run", Note "note", Fields "fields", To "to", Message "message", State "state", Event "event",
    SourceFinding "source_finding", SourceNote "source_note", Uncertain "uncertain", SourceLine "source_line",
}

impl Key {
    /// The user's own keys that may say what became of a write.
    pub const JUDGING: [Key; 4] = [Key::Verdict, Key::Refused, Key::Conflict, Key::Status];

    pub fn named(name: &str) -> Option<Key> {
        Key::ALL.iter().find(|key| key.1 == name).map(|key| key.0)
    }

    pub fn name(self) -> &'static str {
        Key::ALL.get(self as usize).map_or("", |key| key.1)
    }

    /// Whether a name can mean little but this key, whatever one log has chosen.
    pub fn is_plainly(self, name: &str) -> bool {
        is_spelling(name, self.name()) || is_among(name, self.aliases().0)
    }

    /// Other names: those that can mean little else, then those to take only if the values fit and nothing is better.
    pub fn aliases(self) -> (&'static str, &'static str) {
        match self {
            Key::Seq => ("sequence sequence_id sequence_number seq_no seq_num seq_id", "id index idx n"),
            Key::Writer => (
                "agent agent_id agent_name actor author author_agent author_agent_id written_by source_agent client_name node",
                "who by user source sender from method_name action",
            ),
            Key::Field => ("key field_name", "slot region channel variable attribute property path name"),
            Key::Value => ("new_value current_value val", "new content data payload payload_inline delta"),
            Key::Updates => ("", "update changes state_delta writes"),
            Key::Op => ("operation", "type kind action event event_type activity_type"),
            Key::Base => ("base_version expected_version read_version from_version if_version", ""),
            Key::Version => ("new_version", ""),
            Key::Accepted => ("", "outcome applied status ok success"),
            Key::Refused => ("rejected denied", ""),
            Key::Superstep => ("super_step", ""),
            Key::Ts => ("", "timestamp time created_at end_time datetime at"),
            Key::Run => ("run_id", ""),
            Key::To => ("recipient receiver", ""),
            Key::State => ("", "snapshot board blackboard"),
            _ => ("", ""),
        }
    }
}

/// A name with its letter case and word separators taken out.
pub fn bare(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
}

pub fn is_spelling(name: &str, of: &str) -> bool {
    bare(name).eq(bare(of))
}

pub fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|known| is_spelling(name, known))
}

/// What an `op` means, and whether it names the op or leaves that to the field's reducer.
pub fn act_named(word: &str) -> Option<(Act, bool)> {
    if let Ok(op) = word.parse() {
        return Some((Act::Write(op), true));
    }
    if let Some(act) = act_of_word(word) {
        return Some(act);
    }
    // Such as `bb.read`, `write_rejected` or just `conflict`.
    let is_about_board = |part: &&str| is_among(part, "bb blackboard board state field key memory store");
    let mut verbs =
        parts(word).filter(|part| !is_about_board(part) && !is_refusal(part) && !is_among(part, "ok accepted"));
    match (verbs.next(), verbs.next()) {
        (Some(verb), None) => act_of_word(verb),
        (None, _) if names_refusal(word) => Some((Act::Write(Op::Set), false)),
        _ => None,
    }
}

/// The same for a single word.
pub fn act_of_word(word: &str) -> Option<(Act, bool)> {
    Some(match bare(word).collect::<String>().as_str() {
        "read" | "get" | "accessed" => (Act::Read, true),
        "event" => (Act::Event, true),
        "write" | "written" | "wrote" | "put" | "update" | "updated" | "initialised" | "blackboardwrite" => {
            (Act::Write(Op::Set), false)
        }
        "del" | "unset" => (Act::Write(Op::Delete), true),
        "push" | "extend" => (Act::Write(Op::Append), true),
        "incr" | "increment" => (Act::Write(Op::Add), true),
        other => (Act::Write(other.parse().ok()?), true),
    })
}

fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split(['.', '_', '-', ':', '/', ' '])
}

fn is_refusal(word: &str) -> bool {
    is_plain_refusal(word) || is_spelling(word, "failed")
}

/// Unlike `failed`, these can hardly be about anything but the write.
pub fn is_plain_refusal(word: &str) -> bool {
    is_among(word, "refused rejected denied conflict")
}

/// Whether an `op` also says that its write was refused.
pub fn names_refusal(op: &str) -> bool {
    op.parse::<Op>().is_err() && parts(op).any(is_refusal)
}

/// Whether an `op` deletes the field when it has no value. With one, it may mean an item of the field.
pub fn is_removal(word: &str) -> bool {
    is_among(word, "remove removed deleted drop dropped")
}

/// Whether a key marks a line as a logger's, which may name an agent or a value in passing.
pub fn is_loggers(name: &str) -> bool {
    is_among(name, "level levelname severity logger msg")
}

/// Whether an `op` is one that is known to leave the board alone.
pub fn is_idle(word: &str) -> bool {
    is_among(word, "checkpoint access_denied no_key no_overwrite")
}

pub fn outcome_named(word: &str) -> Option<Outcome> {
    Some(match word {
        "true" => Outcome::Accepted,
        "false" => Outcome::Refused,
        _ => match word.to_lowercase().as_str() {
            "true" | "1" | "yes" | "ok" | "accepted" | "applied" | "success" | "written" | "committed" => {
                Outcome::Accepted
            }
            "false" | "0" | "no" | "refused" | "rejected" | "denied" | "failure" | "failed" | "conflict"
            | "conflicto" => Outcome::Refused,
            "pending" => Outcome::Pending,
            _ => return None,
        },
    })
}
