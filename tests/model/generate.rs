//! Seeded random logs. Few names and values are used, so that writes meet often.

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const FIELDS: [&str; 4] = ["notes", "cost", "No_tees", "海"];
const WRITERS: [&str; 3] = ["ann", "bo", "cy"];

pub struct Generator {
    rng: Rng,
    fields: &'static [&'static str],
    /// Each feature is left out of some logs, so that the others are also tried alone.
    features: u32,
    /// The type that most values have.
    usual_type: u8,
}

#[derive(Clone, Copy)]
enum Feature {
    Ops,
    Updates,
    Reads,
    Refusals,
    Bases,
    Supersteps,
    Overlaps,
    States,
    LateLines,
    OddSeqs,
    Declarations,
    Versions,
    VersionsPerField,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let mut rng = Rng::with_seed(seed);
        Generator { fields: &FIELDS[..rng.usize(1..=4)], features: rng.u32(..), usual_type: rng.u8(..5), rng }
    }

    /// One run with every feature.
    pub fn long_log(seed: u64, lines: usize) -> Vec<Value> {
        let features = !(u32::from(seed.is_multiple_of(2)) << Feature::Versions as u32);
        Generator { fields: &FIELDS, features, ..Generator::new(seed) }.run(lines, true)
    }

    pub fn log(&mut self) -> Vec<Value> {
        let is_numbered = self.rng.u8(..5) > 0;
        let count = if self.rng.u8(..4) == 0 { self.rng.usize(2..4) } else { 1 };
        let lengths: Vec<usize> = (0..count).map(|_| self.rng.usize(2..28 / count)).collect();
        let mut runs: Vec<Vec<Value>> = lengths.into_iter().map(|lines| self.run(lines, is_numbered)).collect();
        if count == 1 || self.rng.bool() {
            return runs.concat();
        }
        let mut log = Vec::new();
        while runs.iter().any(|run| !run.is_empty()) {
            let nth = self.rng.usize(..count);
            if !runs[nth].is_empty() {
                let mut line = runs[nth].remove(0);
                if line.get("fields").is_none() {
                    line["run"] = format!("r{nth}").into();
                }
                log.push(line);
            }
        }
        log
    }

    fn has(&self, feature: Feature) -> bool {
        self.features >> feature as u32 & 1 == 1
    }

    fn uses(&mut self, feature: Feature, one_in: u32) -> bool {
        self.has(feature) && self.rng.u32(..one_in) == 0
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())].clone()
    }

    fn value(&mut self, depth: u8) -> Value {
        let kind = if depth == 0 && self.rng.u8(..5) > 0 { self.usual_type } else { self.rng.u8(..5) };
        let parts = 0..self.rng.usize(..4);
        match kind {
            0 => self.pick(&[json!(0), json!(1), json!(1.0), json!(2), json!(0.5), json!(-1)]),
            1 => parts.map(|_| self.pick(&["a", "a\n", "b\n", "\n", "é"])).collect::<String>().into(),
            2 if depth < 2 => parts.map(|_| self.item()).collect(),
            3 if depth < 2 => parts.map(|_| (self.pick(&["j", "k", "l"]), self.value(depth + 1))).collect(),
            _ => self.pick(&[json!(null), json!(true), json!(false), json!(1)]),
        }
    }

    fn item(&mut self) -> Value {
        self.pick(&[json!("a"), json!("b"), json!(1), json!(1.0), json!({"x": 1, "y": [2]}), json!({"y": [2], "x": 1})])
    }

    fn board(&mut self) -> Value {
        (0..self.rng.usize(..4)).map(|_| (self.pick(self.fields), self.value(0))).collect()
    }

    fn declaration(&mut self) -> Value {
        let names = &FIELDS[..self.rng.usize(1..=4)];
        let rules = [
            json!({}),
            json!({"reducer": "set"}),
            json!({"reducer": self.usual_op()}),
            json!({"owner": "ann"}),
            json!({"owner": ["ann", "bo"], "reducer": "append"}),
        ];
        let rules: Map<String, Value> = names.iter().map(|&name| (name.into(), self.pick(&rules))).collect();
        if self.rng.u8(..4) == 0 { json!({"fields": names}) } else { json!({"fields": rules}) }
    }

    fn usual_op(&self) -> &'static str {
        ["add", "add", "append", "merge", "append"][usize::from(self.usual_type)]
    }

    fn write(&mut self, seq: u64, version: u64) -> Value {
        let mut line = if self.uses(Feature::States, 8) {
            json!({"writer": self.pick(&WRITERS), "state": self.board()})
        } else if self.uses(Feature::Updates, 4) {
            json!({"writer": self.pick(&WRITERS), "updates": self.board()})
        } else {
            let writer = (self.rng.u8(..12) > 0).then(|| self.pick(&WRITERS));
            json!({"writer": writer, "field": self.pick(self.fields), "value": self.value(0)})
        };
        if self.uses(Feature::Ops, 2) && line.get("state").is_none() {
            let usual = self.usual_op();
            line["op"] = self.pick(&[usual, usual, usual, "set", "append", "add", "merge", "reduce", "delete"]).into();
            if line["op"] == "reduce" && line.get("field").is_some() {
                line["result"] = self.value(0);
            }
        }
        if self.has(Feature::Bases) && self.rng.u8(..5) > 0 {
            let behind = self.pick(&[1, 1, 1, 2, 2, 3, 5, 12, 40]);
            line["base"] = (version + 1 + u64::from(self.rng.u8(..60) == 0)).saturating_sub(behind).into();
        }
        if self.has(Feature::Supersteps) && self.rng.u8(..4) > 0 {
            line["superstep"] = ((seq + self.rng.u64(..2)) / 4).into();
        }
        if self.uses(Feature::Overlaps, 3) {
            line["overlaps"] = json!([seq.saturating_sub(self.rng.u64(..5)), seq.saturating_sub(1)]);
        }
        if self.uses(Feature::Refusals, 4) {
            line["accepted"] = self.pick(&[json!(false), json!(false), json!("pending")]);
        }
        line
    }

    fn look(&mut self) -> Option<Value> {
        if self.uses(Feature::Reads, 3) {
            let field = self.rng.bool().then(|| self.pick(self.fields));
            return Some(json!({"writer": self.pick(&WRITERS), "op": "read", "field": field}));
        }
        self.uses(Feature::States, 10).then(|| json!({"state": self.board()}))
    }

    fn run(&mut self, count: usize, is_numbered: bool) -> Vec<Value> {
        let mut seq: u64 = if is_numbered { self.pick(&[0, 1, 1, 41]) } else { 1 };
        let (mut version, mut field_versions) = (seq.saturating_sub(1), Map::new());
        let mut lines: Vec<Value> = Vec::new();
        while lines.len() < count {
            let mut line = match self.look() {
                Some(look) if self.rng.u8(..4) > 0 => {
                    lines.push(look);
                    continue;
                }
                Some(look) => look,
                None if self.rng.u8(..25) == 0 => json!({"writer": "ann", "to": "bo", "message": "hello"}),
                None => {
                    let per_field = self.has(Feature::Versions) && self.has(Feature::VersionsPerField) && count < 99;
                    let mut line =
                        self.write(seq, if per_field { version / self.fields.len() as u64 } else { version });
                    if line.get("accepted").is_none() {
                        version += 1;
                        if let Some(field) = line["field"].as_str().filter(|_| per_field) {
                            let next = field_versions.get(field).and_then(Value::as_u64).unwrap_or(0) + 1;
                            field_versions.insert(field.into(), next.into());
                            line["version"] = next.into();
                        } else if self.has(Feature::Versions) {
                            version += self.rng.u64(..2);
                            line["version"] = version.into();
                        }
                    }
                    line
                }
            };
            if is_numbered && !self.uses(Feature::OddSeqs, 15) {
                line["seq"] = seq.into();
            }
            seq += if self.uses(Feature::OddSeqs, 5) { self.pick(&[0, 0, 2]) } else { 1 };
            lines.push(line);
        }
        self.delay_some(&mut lines);
        if self.has(Feature::Declarations) {
            let is_late = !self.has(Feature::LateLines) && self.rng.u8(..4) == 0;
            lines.insert(if is_late { self.rng.usize(..count) } else { 0 }, self.declaration());
        }
        lines
    }

    fn delay_some(&mut self, lines: &mut [Value]) {
        let is_long = lines.len() > 99;
        // In a long log the first seq stays first, or the run would be split.
        for from in if is_long { 20 } else { 0 }..lines.len() {
            if self.uses(Feature::LateLines, if is_long { 40 } else { 6 }) {
                let delay = if self.rng.u8(..30) == 0 { 3000 } else { self.rng.usize(1..6) };
                let to = (lines.len() - 1).min(from + delay);
                lines[from..=to].rotate_left(1);
            }
        }
    }
}
