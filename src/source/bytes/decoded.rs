//! Undoes gzip or UTF-16 into a spool, a piece at a time, so that the input can still be followed.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8};
use flate2::write::MultiGzDecoder;

use super::{SPOOL_ADVICE, read_range, spool};

pub const MAX_DECODED: u64 = 8 << 30;
/// About how much one step puts out, so that its lines can be shown, or refused, before the rest is decoded.
const STEP: u64 = 8 << 20;
const PIECE: u64 = 32 << 10;

pub struct Decoded {
    codec: Codec,
    pub spool: Arc<File>,
    pub len: u64,
    pub consumed: u64,
}

enum Codec {
    Gzip(Box<MultiGzDecoder<Vec<u8>>>),
    Utf16(encoding_rs::Decoder),
}

impl Decoded {
    /// A decoder, if bytes that start like this need one.
    pub fn for_start(start: &[u8]) -> Result<Option<Decoded>> {
        let codec = match Encoding::for_bom(start) {
            _ if start.starts_with(&[0x1f, 0x8b]) => Codec::Gzip(Box::new(MultiGzDecoder::new(Vec::new()))),
            Some((encoding, _)) if encoding != UTF_8 => Codec::Utf16(encoding.new_decoder()),
            _ => return Ok(None),
        };
        Ok(Some(Decoded { codec, spool: Arc::new(spool()?), len: 0, consumed: 0 }))
    }

    /// Decodes some more of the first `len` bytes of `input`.
    pub fn step(&mut self, input: &File, len: u64, is_final: bool) -> Result<()> {
        let enough = self.len + STEP;
        while self.consumed < len && self.len < enough {
            let piece = read_range(input, self.consumed..len.min(self.consumed + PIECE))?;
            if piece.is_empty() {
                bail!("it was truncated while being read");
            }
            self.consumed += piece.len() as u64;
            let output = self.codec.decode(&piece, is_final && self.consumed == len)?;
            self.len += output.len() as u64;
            if self.len > MAX_DECODED {
                bail!("it unpacks to more than the limit of {} GiB; unpack it first", MAX_DECODED >> 30);
            }
            self.spool.as_ref().write_all(&output).context(SPOOL_ADVICE)?;
        }
        Ok(())
    }
}

impl Codec {
    fn decode(&mut self, piece: &[u8], is_last: bool) -> Result<Vec<u8>> {
        match self {
            Codec::Gzip(decoder) => {
                let written = decoder
                    .write_all(piece)
                    .and_then(|()| if is_last { decoder.try_finish() } else { decoder.flush() });
                written.context(
                    "its gzip data is damaged or cut short; `gzip -dc FILE | boardwatch` reads what is left",
                )?;
                Ok(std::mem::take(decoder.get_mut()))
            }
            Codec::Utf16(decoder) => {
                let mut text = String::with_capacity(decoder.max_utf8_buffer_length(piece.len()).unwrap_or_default());
                let _ = decoder.decode_to_string(piece, &mut text, false);
                Ok(text.into_bytes())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_stops_at_the_limit() {
        let (input, bytes) = (spool().unwrap(), b"\xff\xfea\0b\0");
        (&input).write_all(bytes).unwrap();
        let mut decoded = Decoded { len: MAX_DECODED - 1, ..Decoded::for_start(bytes).unwrap().unwrap() };
        decoded.step(&input, 4, false).unwrap();
        let error = decoded.step(&input, 6, true).unwrap_err();
        assert!(error.to_string().contains("limit of 8 GiB"), "{error}");
    }
}
