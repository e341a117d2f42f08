//! The docs against the product: the picture, the key list, the lesson plan, and the commands.

use std::fmt::Write;

use boardwatch::screen::keys::BINDINGS;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use crate::driver::{Driver, in_project};

fn page(name: &str) -> String {
    std::fs::read_to_string(in_project(name)).unwrap()
}

fn svg(driver: &Driver) -> String {
    const CELL: (usize, usize) = (9, 18);
    let hex = |colour, default| match colour {
        Color::Black => "#14161b",
        Color::Red => "#ff6b6b",
        Color::Green => "#8ccf7e",
        Color::Yellow => "#e5c76b",
        Color::Blue | Color::LightBlue => "#79aaff",
        Color::Magenta | Color::LightMagenta => "#d79bf0",
        Color::Cyan => "#6cd0d8",
        _ => default,
    };
    let area = driver.buffer().area;
    let (width, height) = (usize::from(area.width) * CELL.0 + 16, usize::from(area.height) * CELL.1 + 16);
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" \
         font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"15\" xml:space=\"preserve\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"#14161b\"/>\n"
    );
    for (row, runs) in driver.runs().into_iter().enumerate() {
        for (column, text, cell) in runs {
            let (mut ink, mut paper) = (hex(cell.fg, "#dde1e8"), hex(cell.bg, "#14161b"));
            if cell.modifier.contains(Modifier::REVERSED) {
                (ink, paper) = (paper, ink);
            }
            let (x, y, length) = (8 + usize::from(column) * CELL.0, 8 + row * CELL.1, text.width() * CELL.0);
            if paper != "#14161b" {
                writeln!(out, "<rect x=\"{x}\" y=\"{y}\" width=\"{length}\" height=\"{}\" fill=\"{paper}\"/>", CELL.1)
                    .unwrap();
            }
            let looks = [
                (Modifier::BOLD, " font-weight=\"bold\""),
                (Modifier::DIM, " opacity=\".6\""),
                (Modifier::CROSSED_OUT, " text-decoration=\"line-through\""),
            ];
            let look: String = looks.iter().filter(|look| cell.modifier.contains(look.0)).map(|look| look.1).collect();
            if !text.trim().is_empty() {
                let text = text.replace('&', "&amp;").replace('<', "&lt;").replace(' ', "\u{a0}");
                writeln!(
                    out,
                    "<text x=\"{x}\" y=\"{}\" textLength=\"{length}\" fill=\"{ink}\"{look}>{text}</text>",
                    y + 14
                )
                .unwrap();
            }
        }
    }
    out + "</svg>\n"
}

#[test]
fn the_picture_is_the_real_screen() {
    let picture = svg(&Driver::sample("lost-write", (112, 24)));
    if std::env::var_os("UPDATE_PICTURE").is_some() {
        std::fs::write(in_project("docs/screen.svg"), &picture).unwrap();
    }
    assert!(page("docs/screen.svg") == picture, "the screen has changed; run `UPDATE_PICTURE=1 cargo test picture`");
}

#[test]
fn the_key_list_is_the_key_table() {
    let row = |binding: &boardwatch::screen::keys::Binding| {
        format!(
            "| {} | {} |",
            binding.keys.iter().map(|key| format!("`{}`", key.0)).collect::<Vec<_>>().join(" "),
            binding.help
        )
    };
    let table =
        format!("| Keys | Action |\n|---|---|\n{}\n\n", BINDINGS.iter().map(row).collect::<Vec<_>>().join("\n"));
    assert!(page("docs/screen.md").contains(&table), "docs/screen.md should have:\n{table}");
}

/// Each row of the plan's table has the keys to press, and then text that is to be on the screen.
#[test]
fn the_lesson_plan_works_key_by_key_at_80_by_24() {
    let mut driver = Driver::start(boardwatch::screen::Start::Demos, Default::default(), (80, 24));
    let (plan, mut steps) = (page("docs/lesson.md"), 0);
    for cells in plan.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').collect::<Vec<_>>()) {
        cells[1].split('`').skip(1).step_by(2).for_each(|keys| _ = driver.press(keys));
        cells[2].split('`').skip(1).step_by(2).for_each(|text| _ = driver.shows(text));
        steps += 1;
    }
    assert!(steps >= 8);
}

/// In a `console` block, each `$` line is run, and the lines under it must be among what it prints.
#[cfg(unix)]
#[test]
fn the_commands_in_the_docs_print_what_the_docs_say() {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_boardwatch"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut ran = 0;
    for name in ["README.md", "docs/commands.md", "docs/sources.md", "docs/lesson.md", "docs/sharing.md"] {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(in_project("sample-runs"), folder.path().join("sample-runs")).unwrap();
        for block in page(name).split("```console").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            for example in block.split("\n$ ").skip(1) {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let mut shell = std::process::Command::new("bash");
                let output = shell
                    .args(["-c", &format!("{{ {command}\n}} 2>&1")])
                    .env("PATH", &path)
                    .current_dir(&folder)
                    .output()
                    .unwrap();
                let printed = String::from_utf8(output.stdout).unwrap();
                assert!(matches!(output.status.code(), Some(0 | 1)), "{name}: {command}\n{printed}");
                for line in expected.lines().map(|line| line.trim_end_matches('…').trim()) {
                    assert!(printed.contains(line), "{name}: `{command}` does not print\n{line}\nbut\n{printed}");
                }
                ran += 1;
            }
        }
    }
    assert!(ran >= 15);
}
