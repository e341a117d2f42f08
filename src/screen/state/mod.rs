//! What the user has chosen. Each part keeps itself right as the log changes under it.

mod bookmark;
mod playback;
mod selection;
mod what_if;

pub use bookmark::Bookmark;
pub use playback::{Motion, Playback};
pub use selection::Selection;
pub use what_if::Alternative;
