//! The line in which a seq, a search or a filter is typed. The last two act as they are typed.

use anyhow::{Result, bail};
use crossterm::event::{Event, KeyCode};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use crate::run::Run;
use crate::run::query::{Filter, parse_seq, smart_case};
use crate::screen::app::{Asking, Prompt, State};
use crate::screen::scene::Scene;
use crate::screen::state::{Bookmark, Motion, Selection};
use crate::text::acts_on_terminal;

impl State {
    pub(super) fn ask(&mut self, asking: Asking) {
        let start = self
            .filter
            .as_ref()
            .filter(|_| asking == Asking::Filter)
            .map(|filter| format!("{} ", filter.query.trim_end()));
        self.views.retain(|_| asking == Asking::Seq);
        self.prompt = Some(Prompt {
            asking,
            input: Input::new(start.unwrap_or_default()),
            error: None,
            origin: (self.position, self.playback.motion),
        });
    }

    pub(super) fn type_into_prompt(&mut self, event: &Event, scene: &Scene) {
        let (Some(mut prompt), Some(run)) = (self.prompt.take(), scene.run) else { return };
        match event {
            Event::Key(key) if key.code == KeyCode::Esc => return self.cancel(&prompt),
            Event::Key(key) if key.code == KeyCode::Enter => {
                if prompt.asking == Asking::Seq {
                    prompt.error =
                        self.go_to_seq(run, scene, prompt.input.value()).err().map(|error| error.to_string());
                }
                return self.prompt = Some(prompt).filter(|prompt| prompt.error.is_some());
            }
            Event::Paste(text) => {
                text.chars()
                    .filter(|&c| !acts_on_terminal(c))
                    .take(1000)
                    .for_each(|c| _ = prompt.input.handle(InputRequest::InsertChar(c)));
            }
            _ if prompt.input.handle_event(event).is_some_and(|change| change.value) => {}
            _ => return self.prompt = Some(prompt),
        }
        prompt.error = self.apply(&prompt, run).err().map(|error| error.to_string());
        self.prompt = Some(prompt);
    }

    fn cancel(&mut self, prompt: &Prompt) {
        match prompt.asking {
            Asking::Seq => {}
            Asking::Filter => self.filter = None,
            Asking::Search => (self.search, (self.position, self.playback.motion)) = (None, prompt.origin),
        }
    }

    fn apply(&mut self, prompt: &Prompt, run: &Run) -> Result<()> {
        let query = prompt.input.value();
        let selection =
            |filter: Filter| (!query.is_empty() && !filter.is_empty()).then(|| Selection::new(query, filter));
        match prompt.asking {
            Asking::Seq => {}
            Asking::Filter => self.filter = selection(query.parse()?),
            Asking::Search => {
                // As a pattern, `[doubt]` would match any one of its letters.
                let word = query.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                let is_tag = word.is_some_and(|word| word.chars().all(char::is_alphabetic));
                let pattern = if is_tag { smart_case(&regex::escape(query)) } else { smart_case(query) }?;
                self.search = selection(Filter { pattern: Some(pattern), ..Filter::default() });
                self.seeks_from = Some(prompt.origin.0.cursor(run));
            }
        }
        Ok(())
    }

    fn go_to_seq(&mut self, run: &Run, scene: &Scene, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let (seq, index) = (parse_seq(text)?, &run.index);
        if seq > index.last_seq() && !scene.status.is_caught_up {
            (self.position, self.playback.motion) = (Bookmark::seq(seq), Motion::Paused);
            return Ok(());
        }
        if index.is_empty() || seq > index.last_seq() {
            bail!("there is no #{seq}: the run ends at #{}", index.last_seq());
        }
        self.go(run, index.cursor_at(seq));
        self.is_at_whole_seq = true;
        if index.entries_at(seq).is_empty() && seq > 0 {
            self.message = Some(format!("There is no #{seq}; this is the board as it was then."));
        }
        Ok(())
    }
}
