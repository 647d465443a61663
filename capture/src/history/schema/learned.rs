//! Defines the side tables for what is learned as frames arrive: the boilerplate of each app and
//! site, and the screens of each window or page.

use chronicle_engine::WriteTx;

use super::rows::v1;
use super::side_table::SideTable;
use crate::extract::Label;
use crate::extract::text::hash;
use crate::history::Result;

/// Rows are keyed by the hash of an id, so that these tables hold no text at all.
pub const BOILERPLATE: SideTable<v1::Boilerplate> = SideTable::new("chrome");
pub const SCREENS: SideTable<Vec<v1::Known>> = SideTable::new("screens");

/// This takes the place of an app's id for the boilerplate that the frames of every app show, such
/// as the taskbar or dock.
pub const DESKTOP: &str = "desktop";

pub fn key(id: &str) -> [u8; 8] {
    hash(&[id]).to_be_bytes()
}

/// Deletes what was learned about an app, a site, a window, a page or the desktop.
pub fn forget(tx: &mut WriteTx, id: &str) -> Result<()> {
    match Label::of(id) {
        Some((Label::App | Label::Site, _)) => BOILERPLATE.remove(tx, key(id)),
        Some((Label::Window | Label::Page, _)) => SCREENS.remove(tx, key(id)),
        None if id == DESKTOP => BOILERPLATE.remove(tx, key(id)),
        _ => Ok(()),
    }
}
