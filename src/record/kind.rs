//! The kinds and levels of finding.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    LostWrite,
    Conflict,
    Dropped,
    Duplicated,
    UnknownField,
    WrongWriter,
    UntrackedChange,
    LogFault,
}

impl Kind {
    pub const ALL: [Kind; 8] = [
        Kind::LostWrite,
        Kind::Conflict,
        Kind::Dropped,
        Kind::Duplicated,
        Kind::UnknownField,
        Kind::WrongWriter,
        Kind::UntrackedChange,
        Kind::LogFault,
    ];

    /// The name in JSON and on the command line, then the name for people.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Kind::LostWrite => ("lost_write", "lost write"),
            Kind::Conflict => ("conflict", "conflict"),
            Kind::Dropped => ("dropped", "dropped value"),
            Kind::Duplicated => ("duplicated", "duplicated list"),
            Kind::UnknownField => ("unknown_field", "unknown field"),
            Kind::WrongWriter => ("wrong_writer", "wrong writer"),
            Kind::UntrackedChange => ("untracked_change", "untracked change"),
            Kind::LogFault => ("log_fault", "log fault"),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn noun(self) -> &'static str {
        self.names().1
    }
}

impl std::str::FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Kind, String> {
        let wanted = name.replace('-', "_");
        let found = Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| format!("\"{name}\" is not one of {}", Kind::ALL.map(Kind::name).join(", ")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Worth seeing.
    Note,
    /// Suspected.
    Warning,
    /// Proved.
    Error,
}

impl Level {
    pub const ALL: [Level; 3] = [Level::Note, Level::Warning, Level::Error];

    pub fn name(self) -> &'static str {
        ["note", "warning", "error"][self as usize]
    }
}
