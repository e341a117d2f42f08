//! Where each pane goes at any size. A pane that does not fit gets an empty area.

use ratatui::layout::Rect;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    Board,
    #[default]
    History,
    Detail,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub header: Rect,
    pub notice: Rect,
    pub caption: Rect,
    /// The board, the history and the detail together, which a view covers.
    pub body: Rect,
    pub board: Rect,
    pub history: Rect,
    pub detail: Rect,
    pub timeline: Rect,
    pub footer: Rect,
}

pub struct Needs {
    pub notice: u16,
    pub caption: u16,
    pub lanes: u16,
    pub focus: Pane,
}

fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let taken = Rect { height: rows.min(area.height), ..*area };
    (area.y, area.height) = (area.y + taken.height, area.height - taken.height);
    taken
}

fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

impl Layout {
    pub fn new(screen: Rect, needs: &Needs) -> Layout {
        let (mut rest, rows) = (screen, screen.height);
        let is_cramped = rows < 16 || screen.width < 72 && rows < 24;
        let mut layout = Layout { header: take_top(&mut rest, 1), ..Layout::default() };
        layout.footer = take_bottom(&mut rest, u16::from(rows >= 3));
        layout.notice = take_top(&mut rest, needs.notice.min(rows / 8));
        let lanes =
            if is_cramped || rows < 22 || screen.width < 72 && rows < 32 { 0 } else { needs.lanes.min(rows / 5) };
        layout.timeline = take_bottom(&mut rest, lanes + u16::from(rows >= 6));
        layout.caption = take_top(&mut rest, needs.caption.min(rows / 3));
        layout.body = rest;
        if is_cramped {
            *match needs.focus {
                Pane::Board => &mut layout.board,
                Pane::History => &mut layout.history,
                Pane::Detail => &mut layout.detail,
            } = rest;
            return layout;
        }
        let detail =
            if needs.focus == Pane::Detail { rest.height * 2 / 3 } else { (rows / 6 + 4).min(12).min(rest.height / 2) };
        layout.detail = take_bottom(&mut rest, detail);
        if screen.width >= 72 {
            layout.board = Rect { width: (u32::from(rest.width) * 45 / 100) as u16, ..rest };
            layout.history = Rect { x: layout.board.right(), width: rest.width - layout.board.width, ..rest };
        } else {
            let half = rest.height / 2;
            (layout.board, layout.history) = (take_top(&mut rest, half), rest);
        }
        layout
    }
}
