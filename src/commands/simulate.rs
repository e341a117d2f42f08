//! `simulate`: agents on threads of their own, racing on a shared board.

use std::io::Write as _;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use fastrand::Rng;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::output::{Out, tell};
use super::read::Shared;
use crate::shared::{BaseAhead, Board, Declared, Op, Seen, Value, Verdict, Write};
use crate::text::{counted, grouped};

const COUNTER: &str = "tasks_done";
const STATUS: &str = "status";
const POOL: &str = "notes";
const NAMES: [&str; 8] = ["planner", "researcher", "coder", "tester", "reviewer", "writer", "analyst", "critic"];
const DOINGS: [&str; 5] = ["planning", "drafting", "checking", "revising", "summarising"];
const TOPICS: [&str; 6] = ["the budget", "the schedule", "the outline", "the test plan", "the data", "the report"];
const NOTES: [(&str, &str); 5] = [
    ("fact", "is up to date"),
    ("fact", "has two open points"),
    ("idea", "could be shorter"),
    ("risk", "rests on old figures"),
    ("todo", "needs a second look"),
];
/// Above this many writes a second, waiting for the disk would set the pace.
const MOST_SYNCED: f64 = 20.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    shared: Shared,
    /// How many agents run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=1000))]
    agents: u16,
    /// Writes a second, from all agents together; 0 for no limit
    #[arg(long, value_name = "R", default_value_t = 3.0, value_parser = amount)]
    rate: f64,
    /// Fixes what each agent chooses to do. Who wins a race still varies
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Accept writes from a stale base, so that some are lost
    #[arg(long)]
    no_check: bool,
    /// Stop after this many writes, refused ones included
    #[arg(long, value_name = "N")]
    writes: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "S", value_parser = amount)]
    seconds: Option<f64>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("it must be a number from 0")
}

pub fn run(args: &Args, out: &mut Out) -> Result<()> {
    let mut board = args.shared.board()?;
    if args.no_check {
        board = board.without_check();
    }
    if args.rate == 0.0 || args.rate > MOST_SYNCED {
        board = board.without_sync();
    }
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends a process that is stuck waiting for the lock.
        signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let field = |name: &str, reducer| Declared { name: name.into(), reducer, owners: Vec::new() };
    board.declare(&[field(COUNTER, None), field(STATUS, None), field(POOL, Some(Op::Append))])?;
    // A log that declares other fields is refused here, before anything is added to it.
    [STATUS, POOL].into_iter().try_for_each(|field| board.read(field, None).map(drop))?;
    let opening = board.read(COUNTER, None)?;

    let (log, agents) = (args.shared.log.display(), counted(args.agents.into(), "agent"));
    tell(format!("{agents} at work; watch with `boardwatch {log}`, and stop with Ctrl-C"));
    let [tried, accepted, refused] = [0; 3].map(AtomicU64::new);
    let world = World { args, board, stop, started: Instant::now(), tried, accepted, refused };
    world.run(&opening)?;
    let [accepted, refused] = [world.accepted, world.refused].map(|count| count.into_inner() as usize);
    let (accepted, refused) = (counted(accepted, "write"), grouped(refused));
    Ok(writeln!(out, "{accepted} accepted and {refused} refused; `boardwatch check {log}` audits them")?)
}

struct World<'a> {
    args: &'a Args,
    board: Board,
    stop: Arc<AtomicBool>,
    started: Instant,
    tried: AtomicU64,
    accepted: AtomicU64,
    refused: AtomicU64,
}

impl World<'_> {
    fn run(&self, opening: &Seen) -> Result<()> {
        let mut seeds = self.args.seed.map_or_else(Rng::new, Rng::with_seed);
        thread::scope(|scope| {
            let start = |nth: usize| {
                let name = match (NAMES[nth % NAMES.len()], nth / NAMES.len()) {
                    (name, 0) => name.into(),
                    (name, round) => format!("{name}-{}", round + 1),
                };
                let mut agent = Agent { world: self, name, choices: seeds.fork(), pauses: seeds.fork(), due: 0.0 };
                let work = move || agent.work(opening).inspect_err(|_| self.stop.store(true, Relaxed));
                thread::Builder::new().spawn_scoped(scope, work).inspect_err(|_| self.stop.store(true, Relaxed))
            };
            let agents: Result<Vec<_>, _> = (0..self.args.agents.into()).map(start).collect();
            let mut agents = agents.context("cannot start that many agents")?.into_iter();
            agents.try_for_each(|agent| agent.join().map_err(|_| anyhow!("an agent crashed"))?)
        })
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn is_over(&self) -> bool {
        self.stop.load(Relaxed)
            || self.args.seconds.is_some_and(|seconds| self.now() >= seconds)
            || self.args.writes.is_some_and(|writes| self.tried.load(Relaxed) >= writes)
    }

    /// Takes one of the writes that are left.
    fn may_write(&self) -> bool {
        !self.is_over() && self.args.writes.is_none_or(|writes| self.tried.fetch_add(1, Relaxed) < writes)
    }
}

struct Agent<'a> {
    world: &'a World<'a>,
    name: String,
    choices: Rng,
    /// Apart from `choices`, which then follow from the seed however often it has to retry.
    pauses: Rng,
    /// When its next write is due, in seconds from the start.
    due: f64,
}

impl Agent<'_> {
    /// Every agent opens by counting on from the same reading, so that there is a race at once.
    fn work(&mut self, opening: &Seen) -> Result<()> {
        self.update(COUNTER, opening.clone(), one_more)?;
        while !self.world.is_over() {
            let (board, topic) = (&self.world.board, self.pick(TOPICS));
            match self.choices.u8(..10) {
                0..3 => self.update(COUNTER, board.read(COUNTER, None)?, one_more)?,
                3..5 => {
                    let status = format!("{} {topic}", self.pick(DOINGS));
                    self.update(STATUS, board.read(STATUS, None)?, |_| status.as_str().into())?;
                }
                _ => {
                    let (tag, remark) = self.pick(NOTES);
                    self.write(POOL, Op::Append, format!("[{tag}] {topic} {remark}").into(), None)?;
                }
            }
        }
        Ok(())
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.choices.usize(..N)]
    }

    /// Decides on what it saw, and again on the newer value each time it is refused.
    fn update(&mut self, field: &str, mut seen: Seen, decide: impl Fn(&Seen) -> Value) -> Result<()> {
        while let Some(newer) = self.write(field, Op::Set, decide(&seen), Some(seen.version))? {
            seen = newer;
        }
        Ok(())
    }

    /// Thinks, which is the gap that others write in, then writes. Returns the newer value if it is refused.
    fn write(&mut self, field: &str, op: Op, value: Value, base: Option<u64>) -> Result<Option<Seen>> {
        let world = self.world;
        self.think();
        if !world.may_write() {
            return Ok(None);
        }
        let (count, newer) =
            match world.board.write(Write { base, op: Some(op), ..Write::new(&self.name, field, value) }) {
                Ok(Verdict::Accepted { .. }) => (&world.accepted, None),
                Ok(Verdict::Refused(newer)) => (&world.refused, Some(newer)),
                // The log was rotated or emptied while it thought.
                Err(error) if error.is::<BaseAhead>() => return world.board.read(field, None).map(Some),
                Err(error) => return Err(error),
            };
        count.fetch_add(1, Relaxed);
        Ok(newer)
    }

    fn think(&mut self) {
        let Args { agents, rate, .. } = *self.world.args;
        if rate == 0.0 {
            return thread::yield_now();
        }
        // After a hold-up it makes up for a second at most.
        self.due = self.due.max(self.world.now() - 1.0) + (0.2 + 1.6 * self.pauses.f64()) * f64::from(agents) / rate;
        while self.world.now() < self.due && !self.world.is_over() {
            thread::sleep(Duration::from_secs_f64((self.due - self.world.now()).clamp(0.0, 0.05)));
        }
    }
}

fn one_more(seen: &Seen) -> Value {
    seen.value.as_ref().and_then(Value::as_i64).unwrap_or(0).saturating_add(1).into()
}
