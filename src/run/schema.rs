//! What is declared about a run's fields, by the log and by the user.

use foldhash::HashMap;

use super::index::{FieldId, Index, WriterId};
use crate::record::{Declared, Op};

/// What the user said about how to replay.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Replaces the names of any declaration.
    pub fields: Option<Vec<String>>,
    pub reducers: Vec<(String, Op)>,
    pub no_split: bool,
    /// Leaves out the findings, for callers that only want the board.
    pub skip_audit: bool,
    /// Audits a little at a time, for callers that share the log and go on with [`super::Log::audit_more`].
    pub audit_in_slices: bool,
    /// Leaves out entries past this seq, for callers that only want the board there.
    pub until: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct FieldRule {
    pub reducer: Option<Op>,
    pub owners: Vec<WriterId>,
    /// False for a field that only has a reducer from the user.
    pub declared: bool,
}

/// Holds for the lines from `offset` on.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub offset: u64,
    /// In display order. `None` if field names are not checked.
    pub names: Option<Vec<FieldId>>,
    rules: HashMap<FieldId, FieldRule>,
}

impl Declaration {
    pub(super) fn new(offset: u64, fields: Option<&[Declared]>, settings: &Settings, index: &mut Index) -> Self {
        let Index { fields: ids, writers, .. } = index;
        let mut id = |name: &String| ids.intern(Some(name.as_bytes()));
        let mut rules: HashMap<FieldId, FieldRule> = HashMap::default();
        let mut names: Option<Vec<FieldId>> = match &settings.fields {
            Some(names) => Some(names.iter().map(&mut id).collect()),
            None => fields.map(|fields| fields.iter().map(|field| id(&field.name)).collect()),
        };
        if let Some(names) = &mut names {
            names.retain(|&field| !std::mem::replace(&mut rules.entry(field).or_default().declared, true));
        }
        for field in fields.unwrap_or_default() {
            let rule = rules.entry(id(&field.name)).or_default();
            rule.reducer = field.reducer;
            rule.owners = field.owners.iter().map(|owner| writers.intern(Some(owner.as_bytes()))).collect();
        }
        for (name, op) in &settings.reducers {
            rules.entry(id(name)).or_default().reducer = Some(*op);
        }
        Declaration { offset, names, rules }
    }

    #[inline]
    pub fn rule(&self, field: FieldId) -> Option<&FieldRule> {
        if self.rules.is_empty() { None } else { self.rules.get(&field) }
    }

    #[inline]
    pub fn reducer(&self, field: FieldId) -> Option<Op> {
        self.rule(field)?.reducer
    }

    /// Whether fields are declared and this is not one of them.
    pub fn excludes(&self, field: FieldId) -> bool {
        self.names.is_some() && !self.rule(field).is_some_and(|rule| rule.declared)
    }

    /// The declared name most like `name`, if any is close.
    pub fn nearest<'a>(&self, name: &str, index: &'a Index) -> Option<&'a str> {
        nearest(name, self.names.iter().flatten().map(|&field| index.fields.get(field)))
    }

    pub fn to_record(&self, index: &Index) -> Option<Vec<Declared>> {
        let declared = |&field: &FieldId| {
            let owners = self.rule(field).map_or(&[][..], |rule| &rule.owners);
            Declared {
                name: index.fields.get(field).into(),
                reducer: self.reducer(field),
                owners: owners.iter().map(|&owner| index.writers.get(owner).into()).collect(),
            }
        };
        Some(self.names.as_ref()?.iter().map(declared).collect())
    }
}

/// The name most like `wanted`, if any is close.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Likeness takes quadratic time, and names that differ only this late are no typos.
    let start = |name: &str| name.chars().take(100).collect::<String>().to_lowercase();
    let wanted = start(wanted);
    // Among very many names, only those that start or end alike are worth the time.

    let ends = |name: &str| (name.as_bytes().first_chunk::<2>().copied(), name.as_bytes().last_chunk::<2>().copied());
    let is_likely = |name: &str| {
        name.len().abs_diff(wanted.len()) <= 2 && (ends(name).0 == ends(&wanted).0 || ends(name).1 == ends(&wanted).1)
    };
    let names = names.enumerate().filter(|&(nth, name)| nth < 100 || is_likely(name)).map(|(_, name)| name).take(200);
    let scored = names.map(|name| (strsim::jaro_winkler(&wanted, &start(name)), name));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// A run's declarations in file order. There is always one, if only an empty one.
#[derive(Clone)]
pub struct Schema(Vec<Declaration>);

impl Schema {
    pub(super) fn new(first: Declaration) -> Self {
        Schema(vec![first])
    }

    pub(super) fn push(&mut self, declaration: Declaration) {
        self.0.push(declaration);
    }

    #[inline]
    pub fn latest(&self) -> &Declaration {
        &self.0[self.0.len() - 1]
    }

    /// Whether fields are declared in more than one way.
    pub fn changes(&self) -> bool {
        self.0.len() > 2 || self.0.len() == 2 && self.0[0].names.is_some()
    }

    /// Whether the log has a declaration of its own.
    pub fn has_declaration(&self) -> bool {
        self.0.len() > 1
    }

    /// The declaration in force for the line at `offset`.
    #[inline]
    pub fn at(&self, offset: u64) -> &Declaration {
        &self.0[self.0[1..].partition_point(|declaration| declaration.offset <= offset)]
    }
}
