//! Reads X11's clipboard, whose content must be requested from the app that owns it.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _};

use super::super::{CLIPBOARD_TIMEOUT, MAX_CLIPBOARD_BYTES, SECRET_TYPES, decode};
use super::X11;

impl X11 {
    pub(super) fn clipboard_text(&mut self) -> Result<Option<String>, ReplyError> {
        let Some(types) = self.convert(self.atoms.TARGETS)? else { return Ok(None) };
        let types: Vec<Atom> =
            types.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
        for name in SECRET_TYPES {
            if types.contains(&self.connection.intern_atom(false, name.as_bytes())?.reply()?.atom) {
                return Ok(None);
            }
        }
        let text_type = [self.atoms.UTF8_STRING, AtomEnum::STRING.into()]
            .into_iter()
            .find(|wanted| types.contains(wanted));
        let Some(text_type) = text_type else { return Ok(None) };
        let text = self.convert(text_type)?;
        // If the clipboard has changed owner meanwhile, the types that were checked may not
        // describe this text.
        Ok(text.filter(|_| self.copied.is_none()).map(|bytes| decode(&bytes)))
    }

    /// Requests the clipboard in the type `target`. Returns `None` if its owner refuses, does not
    /// answer, or has too much to send at once.
    fn convert(&mut self, target: Atom) -> Result<Option<Vec<u8>>, ReplyError> {
        let clipboard = self.atoms.CLIPBOARD;
        self.connection.convert_selection(
            self.inbox,
            clipboard,
            target,
            clipboard,
            x11rb::CURRENT_TIME,
        )?;
        self.connection.flush()?;
        let deadline = Instant::now() + CLIPBOARD_TIMEOUT;
        while Instant::now() < deadline {
            match self.drain() {
                None => std::thread::sleep(Duration::from_millis(10)),
                Some(x11rb::NONE) => break,
                Some(property) => {
                    let asked = self.connection.get_property(
                        true,
                        self.inbox,
                        property,
                        AtomEnum::ANY,
                        0,
                        MAX_CLIPBOARD_BYTES / 4,
                    )?;
                    let reply = asked.reply()?;
                    return Ok((reply.type_ != self.atoms.INCR).then_some(reply.value));
                }
            }
        }
        Ok(None)
    }
}
