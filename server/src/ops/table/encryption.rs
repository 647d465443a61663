//! Declares the one way to turn encryption on without a terminal. `chronicle encryption` has the
//! others, because they ask for a passphrase or name a file.

use super::{NoArgs, Table};
use crate::app::encryption;
use crate::ops::Effect::Overwrites;
use crate::ops::Method::Post;
use crate::ops::Operation;

pub(super) fn declare(table: &mut Table) {
    let about = "Encrypts the history with a key in the system's keychain. The status is 409 if \
                 encryption is on already, or if there is no keychain.";
    table.add(
        Operation::declare("turn_encryption_on", Overwrites, about, |call, NoArgs {}| {
            encryption::turn_on(call.home())
        })
        .route(Post, "/encryption/on"),
    );
}
