//! An inspector for multi-agent runs that share a blackboard.

pub mod commands;
pub mod describe;
pub mod live;
pub mod record;
pub mod run;
pub mod samples;
pub mod screen;
pub mod shared;
pub mod source;
pub mod text;
pub mod value;
