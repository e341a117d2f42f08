//! The one key table. It drives dispatch, the footer and the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::views;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Back,
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Step(Way),
    Move(Way),
    Page(Way),
    Start,
    Live,
    GoTo,
    Play,
    Speed(Way),
    Next(Way),
    Write(Way),
    Focus(Way),
    Open,
    Close,
    Search,
    Filter,
    Show(views::Kind),
    WhatIf,
    Mark,
    Watch,
    StopOnFindings,
    Copy,
    Redraw,
    Suspend,
    Quit,
}

pub struct Binding {
    /// The main keys, then others that do the same.
    pub keys: &'static [(&'static str, Action)],
    /// A word for the footer.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn bind(keys: &'static [(&'static str, Action)], hint: &'static str, help: &'static str) -> Binding {
    Binding { keys, hint, help }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action::*;
    use Way::{Back, Forward};
    &[
        bind(&[("←", Step(Back)), ("→", Step(Forward)), ("h", Step(Back)), ("l", Step(Forward))], "step", "One entry back or forward"),
        bind(&[("↑", Move(Back)), ("↓", Move(Forward)), ("k", Move(Back)), ("j", Move(Forward))], "move", "Move in the focused pane"),
        bind(&[("PgUp", Page(Back)), ("PgDn", Page(Forward))], "page", "Move a page"),
        bind(&[("Home", Start), ("g", Start)], "start", "The empty board before the first entry"),
        bind(&[("End", Live), ("G", Live)], "live", "The newest entry, following live"),
        bind(&[(":", GoTo)], "go to", "Go to a seq"),
        bind(&[("Space", Play)], "play", "Play or pause"),
        bind(&[("-", Speed(Back)), ("+", Speed(Forward)), ("=", Speed(Forward))], "speed", "Play slower or faster"),
        bind(&[("n", Next(Forward)), ("N", Next(Back))], "finding", "Next or previous finding; during a search, match"),
        bind(&[("[", Write(Back)), ("]", Write(Forward))], "writes", "Previous or next write to the selected field"),
        bind(&[("Tab", Focus(Forward)), ("Shift-Tab", Focus(Back))], "pane", "Next or previous pane"),
        bind(&[("Enter", Open)], "open", "Open the selection: a field's history, an entry in full"),
        bind(&[("Esc", Close)], "back", "Go back, or cancel"),
        bind(&[("/", Search)], "search", "Search writers, fields and values"),
        bind(&[("f", Filter)], "filter", "Filter: writer:a field:x kind:lost seq:5..9 [tag] text"),
        bind(&[("F", Show(views::findings::FINDINGS))], "findings", "All findings, worst first"),
        bind(&[("b", Show(views::value::BLAME))], "blame", "Who put each item or key in the selected field"),
        bind(&[("v", Show(views::value::VALUE))], "value", "The selected value in full"),
        bind(&[("m", Mark)], "mark", "Mark a seq to diff against, or clear the mark"),
        bind(&[("d", Show(views::diff::DIFF))], "diff", "Diff of this entry, or from the mark"),
        bind(&[("t", Show(views::touches::TOUCHES))], "touches", "Who reads and writes which field"),
        bind(&[("i", WhatIf)], "what if", "Replay under another rule; again for the next rule"),
        bind(&[("w", Watch)], "watch", "Pin the selected field, and stop when it changes"),
        bind(&[("W", StopOnFindings)], "stop", "Stop on any finding"),
        bind(&[("y", Copy)], "copy", "Copy the value or the finding"),
        bind(&[("r", Show(views::picker::RUNS))], "runs", "Choose a run"),
        bind(&[("s", Show(views::source::SOURCE))], "source", "The source: what was not checked, and other lines"),
        bind(&[("?", Show(views::help::HELP))], "help", "This list"),
        bind(&[("Ctrl-L", Redraw)], "redraw", "Draw the screen afresh"),
        bind(&[("Ctrl-Z", Suspend)], "suspend", "Suspend"),
        bind(&[("q", Quit), ("Ctrl-C", Quit)], "quit", "Quit"),
    ]
};

impl Binding {
    /// Every key, as in `← → h l`.
    pub fn label(&self) -> String {
        self.keys.iter().map(|key| key.0).collect::<Vec<_>>().join(" ")
    }
}

/// The key and the word that the footer shows for an action.
pub fn hint(action: Action) -> Option<(String, &'static str)> {
    let binding = BINDINGS.iter().find(|binding| binding.keys.iter().any(|key| key.1 == action))?;
    let is_pair = matches!(action, Action::Step(_) | Action::Move(_) | Action::Write(_) | Action::Speed(_));
    Some((binding.keys.iter().take(1 + usize::from(is_pair)).map(|key| key.0).collect(), binding.hint))
}

pub fn action(key: &KeyEvent) -> Option<Action> {
    let name = match key.code {
        _ if key.modifiers.contains(KeyModifiers::ALT) && !key.modifiers.contains(KeyModifiers::CONTROL) => {
            return None;
        }
        // Windows reports AltGr, which types brackets on many keyboards, as Control with Alt.
        KeyCode::Char(c) if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::CONTROL => {
            format!("Ctrl-{}", c.to_ascii_uppercase())
        }
        KeyCode::Char(' ') => "Space".into(),
        KeyCode::Char(c) => c.into(),
        code => NAMED.iter().find(|named| named.1 == code)?.0.into(),
    };
    BINDINGS.iter().flat_map(|binding| binding.keys).find(|key| key.0 == name).map(|key| key.1)
}

/// The keys that are not characters.
pub const NAMED: [(&str, KeyCode); 12] = [
    ("←", KeyCode::Left),
    ("→", KeyCode::Right),
    ("↑", KeyCode::Up),
    ("↓", KeyCode::Down),
    ("PgUp", KeyCode::PageUp),
    ("PgDn", KeyCode::PageDown),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("Tab", KeyCode::Tab),
    ("Shift-Tab", KeyCode::BackTab),
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_bound_once_and_can_be_pressed() {
        let keys: Vec<_> = BINDINGS.iter().flat_map(|binding| binding.keys).collect();
        for (name, bound) in &keys {
            assert_eq!(keys.iter().filter(|key| key.0 == *name).count(), 1, "{name}");
            let last = KeyCode::Char(name.chars().last().unwrap());
            let event = match NAMED.iter().find(|named| named.0 == *name) {
                Some(named) => named.1.into(),
                None if name.starts_with("Ctrl-") => KeyEvent::new(last, KeyModifiers::CONTROL),
                None if *name == "Space" => KeyCode::Char(' ').into(),
                None => last.into(),
            };
            assert_eq!(action(&event), Some(*bound), "{name}");
        }
    }
}
