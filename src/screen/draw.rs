//! Draws one frame.

use ratatui::Frame;

use super::app::App;
use super::layout::{Layout, Needs};
use super::line::{Line, draw_lines, paragraph};
use super::panes::{self, Canvas};
use super::scene::Scene;
use super::theme;
use crate::record::Level;

impl App {
    pub fn draw(&mut self, frame: &mut Frame) {
        self.layout.body.width = frame.area().width;
        // A match moves the cursor, and so has to be found before the scene that is drawn is made.
        if self.state.seeks_from.is_some() {
            self.with_scene(|App { state, .. }, scene| {
                state.refresh(scene);
                state.seek_match(scene)
            });
        }
        self.with_scene(|app, scene| {
            app.state.refresh(scene);
            app.draw_scene(frame, scene);
        });
        self.setup.theme.apply(frame.buffer_mut());
    }

    /// What the user must know before trusting the board.
    fn notice(&self, scene: &Scene, columns: usize) -> Vec<Line> {
        let notice = scene.status.notice.as_ref().filter(|notice| notice.0 > self.state.notices_dismissed);
        let failure = self.live.as_ref().and_then(|live| live.failure()).filter(|_| scene.run.is_some());
        let text = failure.map(|failure| format!("Reading has stopped: {failure}")).or_else(|| {
            let deleted = scene.status.is_missing && scene.run.is_some();
            deleted
                .then(|| "The log is no longer at its path; this is what it held.".into())
                .or(notice.map(|notice| notice.1.clone()))
        });
        let text = text.or_else(|| Some(format!("This board may not be the real one. {}", scene.run?.uncertainty()?)));
        let lines = text.map(|text| paragraph(&text, columns, theme::PLAIN)).unwrap_or_default();
        lines.into_iter().map(|line| line.styled(theme::level(Level::Warning))).collect()
    }

    fn draw_scene(&mut self, frame: &mut Frame, scene: &Scene) {
        let screen = frame.area();
        let notice = self.notice(scene, screen.width.into());
        let needs = Needs {
            notice: notice.len() as u16,
            caption: if self.state.is_lesson && self.state.views.is_empty() { panes::caption::rows(screen) } else { 0 },
            lanes: scene.run.filter(|_| self.state.views.is_empty()).map_or(0, panes::timeline::lanes_wanted),
            focus: self.state.focus,
        };
        self.layout = Layout::new(screen, &needs);
        let (layout, buffer) = (self.layout, frame.buffer_mut());
        let mut memory = std::mem::take(&mut self.state.memory);
        memory.targets.clear();
        draw_lines(&notice, buffer, layout.notice);
        let name = self.live.as_ref().map(|live| live.name.as_str());
        let mut canvas = Canvas { buffer, scene, state: &self.state, memory: &mut memory };
        panes::header::draw(&mut canvas, layout.header, name);
        let caret = panes::footer::draw(&mut canvas, layout.footer, self.home.is_some());
        match scene.run {
            Some(run) => {
                panes::timeline::draw(&mut canvas, layout.timeline, run);
                if self.state.views.is_empty() {
                    panes::draw_body(&mut canvas, &layout, run, name.unwrap_or_default());
                }
            }
            None if self.state.views.is_empty() => panes::waiting::draw(&mut canvas, layout.body, self.live.as_ref()),
            None => {}
        }
        self.state.memory = memory;
        if let Some(opened) = self.state.views.last_mut() {
            opened.draw(frame.buffer_mut(), layout.body, scene);
        }
        caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
    }
}
