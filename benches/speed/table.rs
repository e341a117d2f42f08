//! Judges figures against their targets, and prints them as Markdown.

use crate::process::{Failure, Finished, Measured, Spread, figure, seconds};
use crate::screen::Keys;

pub const FRAME: f64 = 1.0 / 60.0;
pub const MIB: f64 = (1 << 20) as f64;
/// "About ten times", for ten times the input.
const GROWTH: f64 = 12.0;

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    Share,
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Unit::Seconds if value >= 1.0 => format!("{value:.2} s"),
            Unit::Seconds if value >= 0.1 => format!("{:.0} ms", value * 1000.0),
            Unit::Seconds => format!("{:.1} ms", value * 1000.0),
            Unit::Bytes if value >= MIB => format!("{:.0} MiB", value / MIB),
            Unit::Bytes => format!("{value} bytes"),
            Unit::Share => format!("{:.1}%", value * 100.0),
        }
    }

    fn cell(self, value: &Measured) -> String {
        value.as_ref().map_or_else(Failure::to_string, |value| self.show(*value))
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The other figure is at least so many times ours.
    Ratio(f64),
    AtMost(Unit, f64),
}

/// The rows of one section.
#[derive(Default)]
pub struct Tables {
    /// The name that new rows get.
    pub case: &'static str,
    comparisons: Vec<Vec<String>>,
    growth: Vec<Vec<String>>,
}

impl Tables {
    pub fn alone(&mut self, work: &str, ours: Measured, unit: Unit, at_most: f64) {
        self.compare(work, ours, None, Target::AtMost(unit, at_most));
    }

    pub fn beside(&mut self, work: &str, ours: Measured, peer: &str, theirs: Measured, target: Target) {
        self.compare(work, ours, Some((peer, theirs)), target);
    }

    fn compare(&mut self, work: &str, ours: Measured, other: Option<(&str, Measured)>, target: Target) {
        // A peer that ran out of time gives a lower bound.
        let (ratio, is_bound) = match (&ours, &other) {
            (Ok(ours), Some((_, Ok(theirs)))) if *ours > 0.0 => (Some(theirs / ours), false),
            (Ok(ours), Some((_, Err(Failure::TimedOut(limit))))) if matches!(target, Target::Ratio(_)) => {
                (Some(limit.as_secs_f64() / ours), true)
            }
            _ => (None, false),
        };
        let (unit, goal) = match target {
            Target::Ratio(times) => (Unit::Seconds, format!("{times}x")),
            Target::AtMost(unit, most) => (unit, format!("at most {}", unit.show(most))),
        };
        let verdict = match (&ours, target, ratio) {
            (Ok(ours), Target::AtMost(_, most), _) if *ours <= most + f64::EPSILON => "met",
            (Ok(_), Target::Ratio(times), Some(ratio)) if ratio >= times => "met",
            (Ok(_), Target::Ratio(_), _) if ratio.is_none() || is_bound => "skipped",
            _ => "**unmet**",
        };
        self.comparisons.push(vec![
            self.case.into(),
            work.into(),
            unit.cell(&ours),
            other.map(|(name, theirs)| format!("{name}: {}", unit.cell(&theirs))).unwrap_or_default(),
            ratio.map(|ratio| format!("{}{ratio:.1}x", if is_bound { "over " } else { "" })).unwrap_or_default(),
            goal,
            verdict.into(),
        ]);
    }

    /// One command at a tenth and at full size, and the screen's keys at full size.
    pub fn growth(&mut self, work: &str, runs: &[Measured<Finished>; 2], keys: Option<Measured<Keys>>) {
        let time = grown(Unit::Seconds, runs.each_ref().map(seconds));
        let memory = grown(Unit::Bytes, runs.each_ref().map(|run| figure(run, |run| run.peak_bytes)));
        let key = |pick: fn(&Keys) -> Spread| match &keys {
            None => (String::new(), true),
            Some(Err(failure)) => (failure.to_string(), false),
            Some(Ok(keys)) => {
                let Spread { median, worst } = pick(keys);
                (format!("{}, {}", Unit::Seconds.show(median), Unit::Seconds.show(worst)), worst <= FRAME)
            }
        };
        let cells = [time, memory, key(|keys| keys.go_to), key(|keys| keys.step)];
        let names = cells.iter().zip(["time", "memory", "go to", "step"]);
        let unmet: Vec<_> = names.filter(|((_, is_met), _)| !is_met).map(|(_, name)| name).collect();
        let verdict = if unmet.is_empty() { "met".into() } else { format!("**unmet**: {}", unmet.join(", ")) };
        let row = [self.case.into(), work.into()].into_iter().chain(cells.map(|(text, _)| text));
        self.growth.push(row.chain([verdict]).collect());
    }

    pub fn print(&self, section: &str) {
        if !self.comparisons.is_empty() || !self.growth.is_empty() {
            println!("\n## {section}");
        }
        print_table(&["Row", "Work", "boardwatch", "Beside", "Ratio", "Target", "Result"], &self.comparisons);
        if !self.growth.is_empty() {
            println!(
                "\nFrom a tenth of the size to all of it, time and peak memory may grow {GROWTH}x. \
                 Keys (median, slowest) are timed at full size, and must all answer within {}.",
                Unit::Seconds.show(FRAME)
            );
        }
        print_table(&["Row", "Work", "Time", "Peak memory", "Go to", "Step", "Result"], &self.growth);
    }
}

/// A cell, and whether it meets the target.
fn grown(unit: Unit, [tenth, full]: [Measured; 2]) -> (String, bool) {
    let text = format!("{} → {}", unit.cell(&tenth), unit.cell(&full));
    match (tenth, full) {
        (Ok(0.0), Ok(_)) => ("too brief to sample".into(), true),
        (Ok(tenth), Ok(full)) => (format!("{text} ({:.1}x)", full / tenth), full / tenth <= GROWTH),
        _ => (text, false),
    }
}

fn print_table(head: &[&str], rows: &[Vec<String>]) {
    if !rows.is_empty() {
        println!("\n| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
    }
    for row in rows {
        println!("| {} |", row.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "));
    }
}
