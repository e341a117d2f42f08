//! The screen: actions and what they draw, then the real binary in a terminal.

mod audit;
mod driver;
mod following;
mod pages;
#[cfg(unix)]
mod pty;
mod snapshots;
mod storm;
