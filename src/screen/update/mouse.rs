//! The mouse: click or drag the timeline, click a row, turn the wheel.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::screen::app::App;
use crate::screen::keys::Way;
use crate::screen::layout::Pane;
use crate::screen::line::Border;
use crate::screen::panes::{Target, Track};
use crate::screen::scene::Scene;

const WHEEL_STEP: usize = 3;

impl App {
    pub(super) fn mouse(&mut self, mouse: MouseEvent, scene: &Scene) {
        let (at, layout, state) = (Position::new(mouse.column, mouse.row), self.layout, &mut self.state);
        let is_click = mouse.kind == MouseEventKind::Down(MouseButton::Left);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => Some(Way::Back),
            MouseEventKind::ScrollDown => Some(Way::Forward),
            _ => None,
        };
        let keeps_dragging = state.is_dragging && mouse.kind == MouseEventKind::Drag(MouseButton::Left);
        state.is_dragging = keeps_dragging || is_click && layout.timeline.contains(at);
        if let Some(run) = scene.run.filter(|_| state.is_dragging) {
            return state.go(run, Track::new(layout.timeline, run).cursor_at(at.x));
        }
        if let Some(opened) = state.views.last_mut() {
            let inside = Border::inside(layout.body);
            let row = (is_click && inside.contains(at)).then(|| usize::from(at.y - inside.y));
            wheel.into_iter().for_each(|way| opened.move_by(way, WHEEL_STEP, scene));
            if row.is_some_and(|row| opened.click(row, scene)) {
                self.choose(scene);
            }
            return;
        }
        let Some(run) = scene.run else { return };
        let panes = [(Pane::Board, layout.board), (Pane::History, layout.history), (Pane::Detail, layout.detail)];
        let pane = panes.into_iter().find(|pane| pane.1.contains(at)).map(|pane| pane.0);
        if is_click || wheel.is_some() {
            state.focus = pane.unwrap_or(state.focus);
        }
        match (
            wheel,
            state.memory.targets.iter().find(|target| is_click && target.0.contains(at)).map(|target| target.1),
        ) {
            (Some(way), _) if pane.is_some() => state.move_in_pane(run, scene, way, WHEEL_STEP),
            (Some(way), _) => state.step(run, scene, way, 1),
            (_, Some(Target::Entry(pos))) => state.go(run, pos + 1),
            (_, Some(Target::Field(field))) => {
                state.select(run, Some(field).filter(|&field| run.index.fields.has(field)))
            }
            _ => {}
        }
    }
}
