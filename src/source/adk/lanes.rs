//! Works out from branch names which writes ran alongside each other.
//!
//! A `ParallelAgent` adds `agent.lane` to the branch, and a workflow's fan-out adds `node@run`.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

/// How many of a field's latest writes a new one is compared with.
const REMEMBERED: usize = 20;

/// Where an event ran: each fork above it and the lane it took there, outermost first.
#[derive(Clone, PartialEq)]
pub struct Position(Rc<[(usize, usize)]>);

impl Position {
    pub fn is_alongside(&self, other: &Position) -> bool {
        let parting = self.0.iter().zip(other.0.iter()).find(|(ours, theirs)| ours != theirs);
        parting.is_some_and(|((our_fork, _), (their_fork, _))| our_fork == their_fork)
    }
}

struct Write {
    seq: u64,
    writer: Option<String>,
    position: Position,
}

#[derive(Default)]
pub struct Lanes {
    /// Numbers each lane by its fork and name. An invocation is a lane of fork 0.
    lanes: HashMap<(usize, String), usize>,
    /// The name and number of the fork that is open in a lane.
    open: HashMap<usize, (String, usize)>,
    forks: usize,
    writes: HashMap<String, VecDeque<Write>>,
    /// Whether a lane's repeated write was taken for the next round of a loop.
    pub assumed_rounds: bool,
}

impl Lanes {
    /// Places the next event. A fork has ended once its own lane acts again, or opens another.
    pub fn enter(&mut self, invocation: &str, branch: &str) -> Position {
        let mut lane = self.lane(0, invocation);
        let mut steps = Vec::new();
        let mut parts = branch.split('.').filter(|part| !part.is_empty());
        while let Some(part) = parts.next() {
            let step = if part.contains('@') { Some(("", part)) } else { parts.next().map(|name| (part, name)) };
            let Some((fork_name, lane_name)) = step else { break };
            let fork = self.fork(lane, fork_name);
            lane = self.lane(fork, lane_name);
            steps.push((fork, lane));
        }
        self.open.remove(&lane);
        Position(steps.into())
    }

    /// Notes a write, and gives the seqs of earlier ones to its field that ran alongside it.
    pub fn write(&mut self, field: &str, seq: u64, writer: &Option<String>, position: &Position) -> Vec<u64> {
        if position.0.is_empty() {
            return Vec::new();
        }
        let earlier = self.writes.entry(field.to_owned()).or_default();
        let alongside = earlier.iter().filter(|write| write.position.is_alongside(position));
        let mut overlaps: Vec<_> = alongside.map(|write| write.seq).collect();
        // Nothing marks a loop's rounds, and each round has seen the one before.
        if !overlaps.is_empty() && earlier.iter().any(|write| write.position == *position && write.writer == *writer) {
            earlier.retain(|write| write.position != *position && !overlaps.contains(&write.seq));
            overlaps.clear();
            self.assumed_rounds = true;
        }
        if earlier.len() == REMEMBERED {
            earlier.pop_front();
        }
        earlier.push_back(Write { seq, writer: writer.clone(), position: position.clone() });
        overlaps
    }

    fn lane(&mut self, fork: usize, name: &str) -> usize {
        let next = self.lanes.len();
        *self.lanes.entry((fork, name.to_owned())).or_insert(next)
    }

    fn fork(&mut self, lane: usize, name: &str) -> usize {
        if let Some((_, fork)) = self.open.get(&lane).filter(|(open, _)| open == name) {
            return *fork;
        }
        self.forks += 1;
        self.open.insert(lane, (name.to_owned(), self.forks));
        self.forks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What each of a series of writes to one field overlaps. A branch may start with `invocation:`.
    fn overlaps(branches: &[&str]) -> Vec<Vec<u64>> {
        let mut lanes = Lanes::default();
        let write = |(seq, branch): (u64, &&str)| {
            let (invocation, branch) = branch.split_once(':').unwrap_or(("", branch));
            let position = lanes.enter(invocation, branch);
            lanes.write("x", seq, &None, &position)
        };
        (1..).zip(branches).map(write).collect()
    }

    #[test]
    fn lanes_of_one_fork_overlap_at_any_depth() {
        assert_eq!(overlaps(&["p.a", "p.q.q.b", "p.q.q.c"]), [vec![], vec![1], vec![1, 2]]);
        assert_eq!(overlaps(&["a@1", "b@1.p.c", "b@1.p.d"]), [vec![], vec![1], vec![1, 2]]);
    }

    #[test]
    fn what_ran_in_turn_does_not_overlap() {
        let in_turn: [&[&str]; 6] = [
            &["first.a", "second.b", "first.c"],
            &["p.a", "", "p.b"],
            &["a@1", "", "b@1"],
            &["one:p.a", "two:p.b"],
            &["p.a", "p.a.q.b", "p.a"],
            &["p.steps.one", "p.steps.two"],
        ];
        for branches in in_turn {
            assert!(overlaps(branches).concat().is_empty(), "{branches:?}");
        }
    }

    #[test]
    fn a_loop_round_overlaps_only_itself() {
        assert_eq!(overlaps(&["p.a", "p.b", "p.b", "p.a"]), [vec![], vec![1], vec![], vec![3]]);
        assert_eq!(overlaps(&["p.a", "p.a", "p.b"]), [vec![], vec![], vec![1, 2]]);
    }

    #[test]
    fn a_wide_fork_is_bounded() {
        let branches: Vec<_> = (0..100).map(|lane| format!("p.{lane}")).collect();
        let found = overlaps(&branches.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(found[99], (80..100).collect::<Vec<_>>());
    }
}
