//! Sources under faults, at their limits, and in the shapes that people bring.

mod detection;
mod faults;
mod fuzz;
mod harness;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod pipes;
