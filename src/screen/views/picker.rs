//! Lists to choose from: the demos, the logs of a folder, the runs of a source.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Choice, Kind, View};
use crate::describe;
use crate::samples::SAMPLES;
use crate::screen::app::Start;
use crate::screen::line::{Line, paragraph};
use crate::screen::scene::Scene;
use crate::screen::theme::{BOLD, DIM, PLAIN};
use crate::source::Source;
use crate::source::folder::logs_in;
use crate::text::width;

pub const RUNS: Kind =
    Kind { name: "runs", holds_the_cursor: false, open: |opening| Ok(Box::new(Picker::runs(opening.scene))) };

const FOLDER_POLL: Duration = Duration::from_millis(500);

struct Item {
    name: String,
    about: String,
    /// `None` for a run, which is chosen by its name.
    source: Option<Source>,
}

#[derive(Default)]
pub struct Picker {
    title: String,
    advice: String,
    items: Vec<Item>,
    /// A folder, and when to list it again.
    folder: Option<(PathBuf, Instant)>,
    /// For a list of runs: the log's generation and entries when it was made.
    runs_as_of: Option<(u64, usize)>,
}

impl Picker {
    pub fn sources(start: Start) -> Picker {
        if let Start::Folder(folder) = start {
            return Picker {
                title: format!("Logs in {}, newest first", folder.display()),
                folder: Some((folder, Instant::now())),
                ..Picker::default()
            };
        }
        let item = |sample: &crate::samples::Sample| Item {
            name: sample.name.into(),
            about: sample.about.into(),
            source: Some(Source::Text(sample.name, sample.log)),
        };
        let advice = "To inspect a run of your own: boardwatch FILE, or agents | boardwatch".into();
        Picker { title: "Demos".into(), advice, items: SAMPLES.iter().map(item).collect(), ..Picker::default() }
    }

    fn runs(scene: &Scene) -> Picker {
        let mut picker = Picker { title: "Runs".into(), runs_as_of: Some((u64::MAX, 0)), ..Picker::default() };
        picker.refresh(scene);

        picker
    }
}

impl View for Picker {
    fn title(&self, _: &Scene) -> String {
        self.title.clone()
    }

    fn len(&self, _: &Scene) -> usize {
        self.items.len()
    }

    fn refresh(&mut self, scene: &Scene) {
        let now = (scene.log.generation, scene.log.runs.iter().map(|run| 1 + run.index.len() as usize).sum());
        if self.runs_as_of.as_mut().is_some_and(|then| std::mem::replace(then, now) != now) {
            self.items = describe::runs(scene.log)
                .into_iter()
                .map(|run| Item { name: run.id, about: run.about, source: None })
                .collect();
        }
        let Some((folder, due)) = self.folder.as_mut().filter(|folder| folder.1 <= Instant::now()) else { return };
        *due = Instant::now() + FOLDER_POLL;
        let logs = logs_in(folder);
        self.advice = match &logs {
            Ok(logs) if logs.is_empty() => "There are no logs here yet. They will be listed as they appear.".into(),
            Ok(_) => String::new(),
            Err(error) => format!("{error:#}"),
        };
        let item = |log: crate::source::folder::LogFile| Item {
            name: log.path.file_name().unwrap_or_default().to_string_lossy().into(),
            about: format!("{}  {}", describe::modified(log.modified), describe::bytes(log.bytes)),
            source: Some(Source::Path(log.path)),
        };
        self.items = logs.unwrap_or_default().into_iter().map(item).collect();
    }

    fn first_selected(&self, scene: &Scene) -> usize {
        self.items.iter().position(|item| scene.run.is_some_and(|run| run.id == item.name)).unwrap_or(0)
    }

    fn next_poll(&self) -> Option<Instant> {
        self.folder.as_ref().map(|folder| folder.1)
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let widest = self.items.iter().take(500).map(|item| width(&item.name)).max()?.min(scene.columns * 3 / 5);
        let item = self.items.get(nth)?;
        Some(Line::new(scene.columns).gap(1).cell(&item.name, widest, BOLD).gap(1).text(&item.about, PLAIN))
    }

    fn foot(&self, _: usize, scene: &Scene) -> Vec<Line> {
        paragraph(&format!(" {}", self.advice), scene.columns, DIM)
    }

    fn choose(&mut self, nth: usize, _: &Scene) -> Option<Choice> {
        let item = self.items.get(nth)?;
        Some(
            item.source
                .clone()
                .map_or_else(|| Choice::Run(item.name.clone()), |source| Choice::Open(Start::Source(source))),
        )
    }
}
