//! A stretch of a source, parsed once for all the formats that judge it.

use crate::source::documents::{Content, Document, abridged_pieces};
use crate::source::printed::{is_plainly_write, labelled_log, log_of};
use crate::value::{Map, Value};

/// More of either would say nothing new about a format.
const MOST_DOCUMENTS: usize = 5000;
const MOST_ENTRIES: usize = 2000;

pub struct Sample<'a> {
    pub bytes: &'a [u8],
    pub text: &'a str,
    pub documents: Vec<Document<'a>>,
    /// For each document, whether it spans lines or opens an array, so that it cannot be read line by line.
    pub is_spread: Vec<bool>,
    /// There is other output between the documents.
    pub has_text: bool,
    /// It ends inside a value that makes up most of it.
    pub is_cut: bool,
}

impl<'a> Sample<'a> {
    pub fn new(bytes: &'a [u8], text: &'a str) -> Sample<'a> {
        let text = text.trim_start_matches('\u{feff}');
        let (mut documents, mut is_spread, mut has_text, mut is_cut) = (Vec::new(), Vec::new(), false, false);
        for piece in abridged_pieces(text) {
            match piece.content {
                Content::Document(_) if documents.len() == MOST_DOCUMENTS => break,
                Content::Document(document) => {
                    let before = &text[..piece.text.as_ptr().addr() - text.as_ptr().addr()];
                    is_spread.push(piece.text.contains('\n') || before.trim_end().ends_with('['));
                    documents.push(document);
                }
                Content::Text => has_text = true,
                Content::Unfinished => is_cut = piece.text.len() > text.len() / 2,
                Content::Damaged(_) => {}
            }
        }
        Sample { bytes, text, documents, is_spread, has_text, is_cut }
    }

    pub fn objects(&self) -> Vec<&Map> {
        self.documents.iter().filter_map(|document| document.value.as_object()).collect()
    }

    /// The name and entries of each log that a printed board holds.
    pub fn logs(&self) -> impl Iterator<Item = (&str, &[Value])> {
        self.objects().into_iter().filter_map(log_of)
    }

    /// Those of such logs, and of labelled lists where no write stands by itself.
    pub fn entries(&self) -> Vec<&Map> {
        let values = || self.documents.iter().map(|document| &document.value);
        let has_writes = values().any(is_plainly_write);
        let labelled = values().filter_map(labelled_log).filter(|_| !has_writes);
        self.logs().map(|log| log.1).chain(labelled).flatten().filter_map(Value::as_object).take(MOST_ENTRIES).collect()
    }

    /// Frameworks use everyday keys such as `state` too, so only these pairs are unmistakable.
    pub fn has_our_keys(&self) -> bool {
        self.objects().iter().any(|object| {
            let has = |names: [&str; 2]| names.iter().any(|name| object.contains_key(*name));
            has(["writer", "seq"]) && has(["field", "updates"]) || object.contains_key("source_note")
        })
    }
}
