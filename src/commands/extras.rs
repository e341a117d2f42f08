//! Files that the binary carries: recorders, completions and the man page.

use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, ValueEnum};

use super::args::Cli;
use super::output::Out;

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

pub fn recorder(language: Language, out: &mut Out) -> Result<()> {
    let source = match language {
        Language::Python => include_str!("../recorders/recorder.py"),
        Language::Js => include_str!("../recorders/recorder.mjs"),
    };
    Ok(out.write_all(source.as_bytes())?)
}

pub fn completions(shell: clap_complete::Shell, out: &mut Out) -> Result<()> {
    // Into memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "boardwatch", &mut script);
    Ok(out.write_all(&script)?)
}

pub fn man(out: &mut Out) -> Result<()> {
    Ok(clap_mangen::Man::new(Cli::command()).render(out)?)
}
