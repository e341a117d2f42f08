//! The Markdown report. Everything that comes from a log stands in a code span, where no markup acts.

use std::io::Write;

use anyhow::Result;

use super::args::Reading;
use super::check::{caveats, verdict};
use super::load::Loaded;
use super::output::{Out, in_parallel};
use crate::describe;
use crate::record::Kind;
use crate::run::audit::explain_damage;
use crate::run::query::Folded;
use crate::run::{Pos, Run, Values};
use crate::source::Source;
use crate::text::{counted, inert};
use crate::value::show;

const VALUE_COLUMNS: usize = 1000;

fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", inert(text))
}

/// A word that a shell will take as it is.
fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=,".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub fn write(loaded: &Loaded, reading: &Reading, runs: &[Run], only_summary: bool, out: &mut Out) -> Result<()> {
    let Loaded { name, log, status, .. } = loaded;
    writeln!(out, "# Audit of {}\n", code(name))?;
    writeln!(out, "{}, read as {}. **{}**\n", describe::bytes(status.total), status.format, verdict(log, runs))?;
    let checked: indexmap::IndexSet<String> = runs.iter().flat_map(Run::checked).collect();
    writeln!(out, "## Checked\n")?;
    checked.iter().try_for_each(|what| writeln!(out, "- {what}"))?;
    let mut unchecked: Vec<String> = caveats(runs).iter().map(|caveat| code(&caveat.replace('`', ""))).collect();
    unchecked.extend(log.damaged.iter().map(|damage| code(&explain_damage(damage).message)));
    unchecked.extend(log.unfinished.map(|line| format!("Line {line} is unfinished, and is left out.")));
    unchecked.extend(
        (!log.other_lines.is_empty()).then(|| format!("{} of other output.", counted(log.other_lines.len(), "line"))),
    );
    writeln!(
        out,
        "\n## Not checked\n\n- {}",
        if unchecked.is_empty() { "Nothing.".into() } else { unchecked.join("\n- ") }
    )?;
    for run in runs.iter().filter(|_| !only_summary) {
        let several = log.run_count() > 1;
        let of_run = if several { format!(" of run {}", code(&run.id)) } else { String::new() };
        let chosen = if several { format!(" --run {}", shell_word(&run.id)) } else { String::new() };
        let source = if *name == Source::Stdin.name() { "-".into() } else { shell_word(name) };
        let flags: String = reading.arguments().iter().map(|word| format!(" {}", shell_word(word))).collect();
        let command = format!("boardwatch {source}{flags}{chosen}");
        let folded = run.folded_findings();
        writeln!(out, "\n## Findings{of_run}{}", if folded.is_empty() { "\n\nNone." } else { "" })?;
        in_parallel(out, 0..folded.len(), |range, text| {
            run.read(|values| folded[range].iter().try_for_each(|folded| finding(run, values, folded, &command, text)))
        })?;
        writeln!(out, "\n## Final board{of_run}\n")?;
        run.read(|values| board(run, values, out))?;
    }
    Ok(writeln!(out)?)
}

fn finding(run: &Run, values: &mut Values, folded: &Folded, command: &str, text: &mut Vec<u8>) -> Result<()> {
    let (finding, row) = (&folded.first, run.index.row(folded.first.pos));
    let told = run.explain(finding, values.reader);
    // In a ticket, a bare #6 would link to another ticket.
    let heading = describe::heading(run, finding, Some(folded)).replace('#', "seq ");
    writeln!(text, "\n### {heading} ({})\n\n{}\n", finding.level.name(), code(&told.message))?;
    let mut entry = |pos: Pos| {
        let row = run.index.row(pos);
        let action = format!("{} {}", describe::field(run, &row), describe::action(values, pos, VALUE_COLUMNS));
        writeln!(text, "- Seq {}, {}: {}", row.seq, code(&describe::writer(run, &row)), code(action.trim_start()))
    };
    run.audit.related(finding).iter().chain([&finding.pos]).try_for_each(|&pos| entry(pos))?;
    if matches!(finding.kind, Kind::Dropped | Kind::UntrackedChange) {
        writeln!(text, "- Before it: {}", code(&show::read(values.at(row.field, finding.pos), VALUE_COLUMNS)))?;
    }
    Ok(writeln!(
        text,
        "- Cure: {}\n- Open it: {}",
        code(&told.cure.replace('`', "")),
        code(&format!("{command} --at {}", row.seq))
    )?)
}

fn board(run: &Run, values: &mut Values, out: &mut Out) -> Result<()> {
    let end = run.index.len();
    for field in run.board_fields(end) {
        let value = values.at(field, end)?.map_or("unset".into(), |value| code(&show::brief(&value, VALUE_COLUMNS)));
        let last = run.index.writes(field).last().map(|&pos| run.index.row(pos));
        let author = last.map(|row| format!(", by {} at seq {}", code(&describe::writer(run, &row)), row.seq));
        writeln!(out, "- {}: {value}{}", code(run.index.fields.get(field)), author.unwrap_or_default())?;
    }
    Ok(())
}
