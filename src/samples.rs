//! The sample runs that are built into the binary.

pub struct Sample {
    pub name: &'static str,
    /// One line for a picker.
    pub about: &'static str,
    pub log: &'static str,
}

macro_rules! sample {
    ($name:literal, $about:literal) => {
        Sample { name: $name, about: $about, log: include_str!(concat!("../sample-runs/", $name, ".jsonl")) }
    };
}

/// In teaching order.
pub const SAMPLES: &[Sample] = &[
    sample!("first-write", "An empty board, and the first write on it"),
    sample!("booking", "Five agents book a room through fixed fields"),
    sample!("typo", "A misspelt field is accepted in silence"),
    sample!("lost-write", "Two agents write from one version, and the last erases the first"),
    sample!("refused-write", "The same race with a version check: refused, read again, kept"),
    sample!("pool", "A research pool whose reducer appends"),
    sample!("forgotten-reducer", "The same pool with no reducer: a write replaces the list"),
    sample!("task-messages", "One task, first way: agents send messages"),
    sample!("task-fields", "One task, second way: fixed fields with owners"),
    sample!("task-pool", "One task, third way: an appending pool"),
    sample!("busy-run", "A newsroom of seven agents, with several faults to find"),
];

pub fn named(name: &str) -> Option<&'static Sample> {
    SAMPLES.iter().find(|sample| sample.name == name)
}
