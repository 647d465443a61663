//! Declares the operations that manage profiles and read the access log. None is an MCP tool, and no
//! profile may call one.

use super::{DeleteResult, NoArgs, Table};
use crate::app::access;
use crate::app::grants::{self, ProfileName};
use crate::ops::Effect::{Overwrites, Reads};
use crate::ops::Method::{Delete, Get, Post};
use crate::ops::{Command, Operation, Printed};

pub(super) fn declare(table: &mut Table) {
    let about = "The profiles, which limit what an agent may see and do.";
    table.add(
        Operation::declare("list_profiles", Reads, about, |call, NoArgs {}| {
            grants::list(call.home())
        })
        .route(Get, "/profiles")
        .command(Command::new("profile list", "List them (the default)"), ToString::to_string),
    );

    let about =
        "Makes or changes a profile. What is left out stays, and an empty list sets no limit.";
    let help = "Make or change a profile. What you leave out stays, and '' empties a list";
    let command = Command::new("profile set NAME", help)
        .flag("except_apps", "except-apps")
        .flag("except_sites", "except-sites");
    table.add(
        Operation::declare("set_profile", Overwrites, about, |call, args| {
            grants::set(call.home(), args, || call.core())
        })
        .route(Post, "/profiles/{name}")
        .command(command, ToString::to_string),
    );

    let about = "Removes a profile and its token. A client that uses it then gets nothing.";
    let command = Command::new("profile remove NAME", "Remove a profile and its token");
    table.add(
        Operation::declare("remove_profile", Overwrites, about, |call, ProfileName { name }| {
            grants::remove(call.home(), &name)?;
            Ok(DeleteResult { deleted: name })
        })
        .route(Delete, "/profiles/{name}")
        .command(command, |_| String::from("Removed. A client that uses it now gets nothing.")),
    );

    let about =
        "Gives a profile a new token for HTTP, in place of any other. It is shown only once.";
    let help = "Print a new token with which a client uses the profile over HTTP";
    table.add(
        Operation::declare("new_profile_token", Overwrites, about, |call, ProfileName { name }| {
            grants::new_token(call.home(), &name)
        })
        .route(Post, "/profiles/{name}/token")
        .command(Command::new("profile token NAME", help), |made| {
            let old =
                if made.replaced { " The profile's old token has stopped working." } else { "" };
            let note = format!(
                "This token cannot be shown again. Send it as a Bearer header, or call \
                 /mcp/<token>.{old}"
            );
            Printed { note: Some(note), ..made.token.clone().into() }
        }),
    );

    let about = "Revokes a profile's token, at once.";
    let command = Command::new("profile revoke NAME", "Revoke a profile's token, at once");
    table.add(
        Operation::declare(
            "revoke_profile_token",
            Overwrites,
            about,
            |call, ProfileName { name }| grants::revoke(call.home(), &name),
        )
        .route(Delete, "/profiles/{name}/token")
        .command(command, |it| {
            String::from(if it.revoked { "Revoked." } else { "It has no token." })
        }),
    );

    let about = "The access log: what each client asked and which frames it got, newest first.";
    let help = "List what each agent or program asked, and which frames it got";
    table.add(
        Operation::declare("access_log", Reads, about, |call, args| {
            access::list(call.home(), &args)
        })
        .route(Get, "/access")
        .command(Command::new("access", help), |page| {
            let warning = "warning: part of the log is damaged, and its entries are missing";
            Printed {
                note: (page.damaged_files > 0).then(|| warning.into()),
                ..page.table().into()
            }
        }),
    );
}
