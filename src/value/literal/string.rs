//! Quoted text, with the escapes of JSON and of Python.

use super::{Error, Parser, Result};

impl Parser<'_> {
    /// Reads a string, joined with any that follow on the next lines, as `pprint` wraps them.
    pub(super) fn string(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            self.quoted(&mut text)?;
            let rest = self.rest();
            let next = rest.trim_ascii_start();
            // A double quote there is more likely the next key of a JSON object that lost its comma.
            if self.depth == 0 || self.at >= self.stop_at || !rest.starts_with(['\r', '\n']) || !next.starts_with('\'')
            {
                return Ok(text);
            }
            self.at = self.text.len() - next.len();
        }
    }

    fn quoted(&mut self, text: &mut String) -> Result<()> {
        let quote = self.text.as_bytes()[self.at];
        self.at += 1;
        let end = self.text.floor_char_boundary(self.stop_at);
        while self.at < end {
            let rest = &self.text[self.at..end];
            let plain = memchr::memchr3(quote, b'\\', b'\n', rest.as_bytes()).unwrap_or(rest.len());
            text.push_str(&rest[..plain]);
            self.at += (plain + 1).min(rest.len());
            match rest.as_bytes().get(plain) {
                None => {}
                Some(b'\n') => return Err(Error::Unexpected),
                Some(b'\\') => self.escape(text)?,
                Some(_) => return Ok(()),
            }
        }
        if end == self.text.len() {
            return Err(Error::Unfinished);
        }
        self.stop_at = 0;
        Ok(())
    }

    fn escape(&mut self, text: &mut String) -> Result<()> {
        let letter = self.rest().chars().next().ok_or(Error::Unfinished)?;
        self.at += letter.len_utf8();
        let code = match letter {
            'n' => 0x0a,
            't' => 0x09,
            'r' => 0x0d,
            'b' => 0x08,
            'f' => 0x0c,
            'x' => self.hex(2)?,
            'u' => self.utf16()?,
            'U' => self.hex(8)?,
            '"' | '\'' | '\\' | '/' => letter as u32,
            _ => return Err(Error::Unexpected),
        };
        text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        Ok(())
    }

    fn utf16(&mut self) -> Result<u32> {
        let high = self.hex(4)?;
        if (0xd800..0xdc00).contains(&high) && self.rest().starts_with("\\u") {
            self.at += 2;
            let low = self.hex(4)?;
            if (0xdc00..0xe000).contains(&low) {
                return Ok(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00));
            }
            self.at -= 6;
        }
        Ok(high)
    }

    fn hex(&mut self, digits: usize) -> Result<u32> {
        let bytes = self.rest().as_bytes().get(..digits).ok_or(Error::Unfinished)?;
        let code = bytes.iter().try_fold(0, |code, &byte| Some(code << 4 | char::from(byte).to_digit(16)?));
        let code = code.ok_or(Error::Unexpected)?;
        self.at += digits;
        Ok(code)
    }
}
