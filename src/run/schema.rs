//! What is declared about a run's fields, by the log and by the user.

use std::sync::Arc;

use super::index::{FieldId, Index, Names};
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
    /// Never works for long at a time. The caller goes on with [`super::Log::audit_more`] and [`super::Log::reordered`].
    pub is_shared: bool,
    /// Leaves out entries past this seq, for callers that only want the board there.
    pub until: Option<u64>,
}

/// Holds for the lines from `offset` on. It goes by names and not by a run's ids, so that many runs can share it.
#[derive(Default)]
pub struct Declaration {
    pub offset: u64,
    /// The declared fields in display order, and then those that only have a reducer or an owner.
    pub(super) names: Arc<Names>,
    /// For each of `names`.
    rules: Vec<Declared>,
    /// How many are declared. `None` if field names are not checked.
    count: Option<usize>,
}

impl Declaration {
    pub(super) fn new(offset: u64, fields: Option<&[Declared]>, settings: &Settings) -> Arc<Self> {
        let (mut names, mut rules) = (Names::default(), Vec::new());
        let mut rule = |name: &String, change: &dyn Fn(&mut Declared)| {
            let nth = names.intern(Some(name.as_bytes())) as usize - 1;
            rules.extend((nth == rules.len()).then(|| Declared { name: name.clone(), ..Declared::default() }));
            change(&mut rules[nth]);
            rules.len()
        };
        let by_user = settings.fields.as_ref().map(|names| names.iter().fold(0, |_, name| rule(name, &|_| {})));
        let by_log = fields.map(|all| all.iter().fold(0, |_, new| rule(&new.name, &|old| old.clone_from(new))));
        for (name, op) in &settings.reducers {
            rule(name, &|rule| rule.reducer = Some(*op));
        }
        Arc::new(Declaration { offset, names: Arc::new(names), rules, count: by_user.or(by_log) })
    }

    /// In display order. `None` if field names are not checked.
    #[inline]
    pub fn fields(&self) -> Option<&[Declared]> {
        self.count.map(|count| &self.rules[..count])
    }

    fn position(&self, field: FieldId, index: &Index) -> Option<usize> {
        self.names.find(index.fields.get(field).as_bytes()).map(|id| id as usize - 1)
    }

    /// What holds for one of a run's fields.
    #[inline(always)]
    pub fn rule(&self, field: FieldId, index: &Index) -> FieldRule<'_> {
        let position = if self.rules.is_empty() { None } else { self.position(field, index) };
        let rule = position.map(|nth| &self.rules[nth]);
        FieldRule {
            reducer: rule.and_then(|rule| rule.reducer),
            owners: rule.map_or(&[], |rule| &rule.owners),
            is_excluded: self.count.is_some_and(|count| position.is_none_or(|nth| nth >= count)),
        }
    }

    /// The declared name most like `name`, if any is close.
    pub fn nearest(&self, name: &str) -> Option<&str> {
        nearest(name, self.fields()?.iter().map(|field| field.name.as_str()))
    }
}

#[derive(Clone, Copy)]
pub struct FieldRule<'a> {
    pub reducer: Option<Op>,
    pub owners: &'a [String],
    /// Fields are declared, and this is not one of them.
    pub is_excluded: bool,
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
pub struct Schema(Vec<Arc<Declaration>>);

impl Schema {
    pub(super) fn new(first: Arc<Declaration>) -> Self {
        Schema(vec![first])
    }

    pub(super) fn push(&mut self, declaration: Arc<Declaration>) {
        self.0.push(declaration);
    }

    #[inline]
    pub fn latest(&self) -> &Arc<Declaration> {
        &self.0[self.0.len() - 1]
    }

    /// Whether fields are declared in more than one way.
    pub fn changes(&self) -> bool {
        self.0.len() > 2 || self.0.len() == 2 && self.0[0].fields().is_some()
    }

    /// Whether the log has a declaration of its own.
    pub fn has_declaration(&self) -> bool {
        self.0.len() > 1
    }

    /// The offset of the latest such declaration.
    #[inline]
    pub fn declared_at(&self) -> Option<u64> {
        self.has_declaration().then(|| self.latest().offset)
    }

    /// The declaration in force for the line at `offset`.
    #[inline]
    pub fn at(&self, offset: u64) -> &Declaration {
        &self.0[self.0[1..].partition_point(|declaration| declaration.offset <= offset)]
    }
}
