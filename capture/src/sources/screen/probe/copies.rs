//! Detects whether a copy happened in the window that still has the focus, by comparing the
//! window's id and the clipboard's serial number between calls.

use super::Copied;

/// Holds the window's id and the clipboard's serial number from the previous call.
#[derive(Default)]
pub(super) struct CopyDetector(Option<(u64, u64)>);

impl CopyDetector {
    /// Reports a copy if the serial number has changed. The first call reports none, because the
    /// clipboard's content was copied before recording began.
    pub fn observe(&mut self, window: u64, serial: u64) -> Option<Copied> {
        let (last_window, last_serial) = self.0.replace((window, serial))?;
        (serial != last_serial).then_some(if window == last_window {
            Copied::Here { by: None }
        } else {
            Copied::Elsewhere
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_counts_only_if_the_focus_stayed() {
        let mut copies = CopyDetector::default();
        let seen =
            [(1, 7), (1, 8), (2, 9), (2, 9)].map(|(window, serial)| copies.observe(window, serial));
        assert_eq!(seen, [None, Some(Copied::Here { by: None }), Some(Copied::Elsewhere), None]);
    }
}
