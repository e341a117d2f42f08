//! Agents that read, think and write in random order. The simulator knows what each had read, and so what was lost.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::subject::{findings, read, text_of};

const FIELDS: [&str; 4] = ["list", "object", "text", "counter"];

#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    Base,
    Reads,
}

/// A field as the seqs of the contributions in it. Each write adds its own to those that its writer had read.
#[derive(Clone, Default)]
struct Field {
    contributions: Vec<u64>,
    version: u64,
}

fn value(field: &str, contributions: &[u64]) -> Value {
    match field {
        "list" => json!(contributions),
        "object" => contributions.iter().map(|seq| (seq.to_string(), json!({"done": true}))).collect(),
        "text" => contributions.iter().map(|seq| format!("line {seq}\n")).collect::<String>().into(),
        _ => contributions.len().into(),
    }
}

/// A write's seq and field, and the contributions that it wiped out.
type Loss = (u64, &'static str, Vec<u64>);

fn simulate(seed: u64, evidence: Evidence, checks_versions: bool) -> (Vec<Value>, Vec<Loss>) {
    let mut rng = Rng::with_seed(seed);
    let mut agents: Vec<Option<(usize, Field, u64)>> = vec![None; rng.usize(2..5)];
    let (mut board, mut version, mut seq) = (vec![Field::default(); FIELDS.len()], 0, 0);
    let (mut log, mut losses) = (vec![json!({"fields": FIELDS})], Vec::new());
    let in_use = [rng.usize(..FIELDS.len()), rng.usize(..FIELDS.len())];
    for _ in 0..rng.usize(4..30) {
        let agent = rng.usize(..agents.len());
        let writer = format!("agent{agent}");
        let Some((nth, mut copy, base)) = agents[agent].take() else {
            let nth = in_use[rng.usize(..2)];
            agents[agent] = Some((nth, board[nth].clone(), version));
            log.extend(
                (evidence == Evidence::Reads).then(|| json!({"writer": writer, "op": "read", "field": FIELDS[nth]})),
            );
            continue;
        };
        seq += 1;
        copy.contributions.push(seq);
        let accepted = !checks_versions || board[nth].version <= base;
        let (value, logged_base) =
            (value(FIELDS[nth], &copy.contributions), (evidence == Evidence::Base).then_some(base));
        log.push(json!({
            "seq": seq, "writer": writer, "field": FIELDS[nth], "value": value, "base": logged_base, "accepted": accepted
        }));
        if accepted {
            version += 1;
            let wiped = board[nth].contributions.iter().copied().filter(|seq| !copy.contributions.contains(seq));
            losses.push((seq, FIELDS[nth], wiped.collect::<Vec<_>>()));
            board[nth] = Field { version, ..copy };
        }
    }
    losses.retain(|loss| !loss.2.is_empty());
    (log, losses)
}

fn schedules(seeds: std::ops::Range<u64>) -> impl Iterator<Item = (u64, Evidence)> {
    seeds.map(|seed| (seed, if seed % 2 == 0 { Evidence::Base } else { Evidence::Reads }))
}

#[test]
fn the_audit_finds_the_writes_that_were_lost() {
    let mut racy = 0;
    for (seed, evidence) in schedules(0..2000) {
        let (log, losses) = simulate(seed, evidence, false);
        let text = text_of(&log);
        let mut found = findings(&read(&text).runs[0]);
        found.retain(|finding| finding.2 == "lost_write");
        racy += usize::from(!losses.is_empty());
        for field in FIELDS {
            let losses: Vec<_> = losses.iter().filter(|loss| loss.1 == field).collect();
            let found: Vec<_> = found.iter().filter(|finding| finding.1.as_deref() == Some(field)).collect();
            // Up to the first loss, the board and the simulator tell one story.
            let first = found.first().map(|finding| finding.0);
            assert_eq!(first, losses.first().map(|loss| loss.0), "seed {seed}\n{text}");
            let wipes = |seq| losses.iter().any(|loss| loss.0 == seq);
            assert!(found.iter().all(|finding| wipes(finding.0)), "a false alarm, seed {seed}\n{text}");
            // A number does not show whose increments it holds; the other values do.
            if field != "counter" {
                let reported: BTreeSet<u64> = found.iter().flat_map(|finding| finding.4.clone()).collect();
                let wiped: BTreeSet<u64> = losses.iter().flat_map(|loss| loss.2.clone()).collect();
                assert!(found.iter().all(|finding| finding.3 == "error"), "seed {seed}\n{text}");
                assert_eq!(reported, wiped, "seed {seed}\n{text}");
            }
        }
    }
    assert!(racy > 1000, "only {racy} schedules lost a write");
}

#[test]
fn the_version_check_leaves_only_notes() {
    let mut refusals = 0;
    for (seed, evidence) in schedules(2000..3000) {
        let (log, losses) = simulate(seed, evidence, true);
        assert_eq!(losses, []);
        let refused = log.iter().filter(|line| line["accepted"] == false);
        let expected: Vec<_> = refused.map(|line| (line["seq"].as_u64().unwrap(), "conflict", "note")).collect();
        let found = findings(&read(&text_of(&log)).runs[0]);
        assert_eq!(found.iter().map(|it| (it.0, it.2, it.3)).collect::<Vec<_>>(), expected, "seed {seed}");
        refusals += expected.len();
    }
    assert!(refusals > 500, "only {refusals} refusals");
}
