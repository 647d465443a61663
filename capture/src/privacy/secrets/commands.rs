//! Finds the passwords that commands take in a short option or by position. Only the program tells
//! what such an argument means: `-p` is a password to `sshpass`, but a port to `ssh`. Functions that
//! log in count as programs.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::groups::spaced_key;
use super::text::{Value, first, range_of};
use super::values::{is_chosen, is_long_word, is_placeholder};
use super::{PASSWORD, Secret};

/// A password is looked for only this far after the name of its program.
const COMMAND_BYTES: usize = 400;

/// Each row has the names of programs, and a pattern for what follows the name. In the pattern, `…`
/// stands for any other arguments, `ARG` for one argument and `SECRET` for the password. In a call,
/// `ITEM` stands for one argument with its comma, and `QUOTED` for the password.
const COMMANDS: &[(&str, &str)] = &[
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh \
         mariadb mariadb-dump mariadb-admin mycli 7z 7za 7zz rar unrar",
        "… -h?pSECRET",
    ),
    ("sshpass", "(?: -[a-oq-zP]ARG?)* -p ?SECRET"),
    ("login", "… -p(?: |=)SECRET"),
    ("vault", " login(?: -ARG)* SECRET"),
    (
        "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rdesktop \
         psexec useradd usermod rabbitmqadmin",
        "… -p ?SECRET",
    ),
    ("sqlcmd bcp osql isql tsql zip unzip ipmitool mosquitto_pub mosquitto_sub", "… -P ?SECRET"),
    ("redis-cli redis-benchmark valkey-cli keydb-cli", "… -a SECRET"),
    (
        "ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami add-generic-password \
         add-internet-password",
        "… -w ?SECRET",
    ),
    ("unlock-keychain create-keychain", " -p SECRET"),
    ("snmpwalk snmpget snmpset snmpbulkwalk", "… -[cA] SECRET"),
    ("username enable", "… (?:secret|password) [05789] SECRET"),
    ("snmp-server", " community SECRET"),
    ("ssh-keygen", "… -[NP] SECRET"),
    ("openssl", "… (?:-k |pass:)SECRET"),
    (
        "htpasswd",
        " -[a-zA-Z]*(?:nb|bn)[a-zA-Z]* ARG SECRET| -[a-zA-Z]*b[a-zA-Z]*(?: -ARG)* ARG ARG SECRET",
    ),
    ("smbclient rpcclient smbget", r#"… (?:-U ?|--user(?: |=))["']?[^\s%]+%SECRET"#),
    ("lftp", r"… -u [^\s,]+,SECRET"),
    ("xfreerdp wlfreerdp cmdkey", "… /p(?:ass)?:SECRET"),
    (
        "net",
        r" use… /u(?:ser)?:ARG SECRET| use… \\\\ARG SECRET /u| user ARG SECRET(?: /|\s*(?m:$))",
    ),
    ("sqlplus rman expdp impdp", r"(?: -ARG)* [A-Za-z0-9_]+/([^\s@]+)"),
    ("rabbitmqctl", " (?:add_user|change_password|authenticate_user) ARG SECRET"),
    ("mysqladmin", "… password SECRET"),
    ("wpa_passphrase", " ARG SECRET"),
    ("gh", " secret set… (?:-b|--body)(?: |=)SECRET"),
    (
        "convertto-securestring",
        "(?i: (?:-String )?SECRET… -AsPlainText| -AsPlainText(?: -Force)?(?: -String)? SECRET)",
    ),
    (
        "echo printf",
        r"(?: -[ne])? SECRET ?\| ?(?:sudo… -S|(?:sudo )?(?:chpasswd|passwd|kinit)|[^\n|]*--password-stdin)",
    ),
    ("login signin sign_in authenticate simple_bind simple_bind_s", r"\(ITEMQUOTED"),
    ("getconnection pdo mysqli mysqli_connect mysql_connect ftp_login", r"\(ITEMITEMQUOTED"),
    ("identified", r"(?i:(?: with ARG)?\s+by(?: password)? SECRET)"),
    ("set", r"(?i: password for ARG ?= ?('[^'\n]+'))"),
    ("auth", r"(?: ARG)?? SECRET\r?(?m:$)"),
];

struct Command {
    programs: &'static str,
    source: &'static str,
    /// Most texts show few commands, so each pattern is compiled when it is first needed.
    pattern: OnceLock<Regex>,
}

static TABLE: LazyLock<(Regex, Vec<Command>)> = LazyLock::new(|| {
    let programs = COMMANDS.iter().flat_map(|(programs, _)| programs.split(' '));
    let names = programs.filter(|name| *name != "auth").collect::<Vec<_>>().join("|");
    // `AUTH` counts only after the prompt of Redis.
    let any = format!(r"(?i-u)\b(?:{names}|[0-9]+\]?> auth)(?:\.exe)?[ \n(]");
    let command = |&(programs, source)| Command { programs, source, pattern: OnceLock::new() };
    (Regex::new(&any).expect("a valid pattern"), COMMANDS.iter().map(command).collect())
});

impl Command {
    fn pattern(&self) -> &Regex {
        self.pattern.get_or_init(|| {
            let source = (self.source.replace('…', "(?: ARG)*?"))
                // A command may go on after a backslash at the end of a line.
                .replace(' ', r"(?:\x20+|\x20*\\\r?\n[\x20\t]*)")
                .replace("ARG", r#"(?:(?:"[^"\n]*"|'[^'\n]*'|[^\s|;&])+)"#)
                .replace("ITEM", r#"\s*(?:"[^"\n]*"|'[^'\n]*'|[^,()"'\n]+),"#)
                .replace("QUOTED", r#"\s*("[^"\n]+"|'[^'\n]+')"#)
                .replace("SECRET", r#"("[^"\n]+"|'[^'\n]+'|[^\s"'`]+)"#);
            Regex::new(&format!("^(?:{source})")).expect("a valid pattern")
        })
    }
}

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    let (any, commands) = &*TABLE;
    let mut from = 0;
    while let Some(hit) = any.find_at(text, from) {
        from = hit.end() - 1;
        let name =
            text[hit.start()..from].rsplit(' ').next().unwrap_or_default().to_ascii_lowercase();
        let name = name.trim_end_matches(".exe");
        let arguments = first(&text[from..], COMMAND_BYTES);
        for command in commands.iter().filter(|it| it.programs.split(' ').any(|own| own == name)) {
            let groups = command.pattern().captures(arguments);
            let Some(argument) = groups.and_then(|it| it.iter().skip(1).flatten().next()) else {
                continue;
            };
            let value = match Value::read(argument.as_str()) {
                value if value.is_quoted => value,
                value => Value { text: argument.as_str().trim_end_matches(';'), ..value },
            };
            let in_sql = hit.as_str().starts_with("ID")
                || (value.is_quoted
                    && !arguments[argument.end()..].starts_with(['.', ','])
                    && argument.as_str().starts_with('\''));
            // Many functions share a name, so their argument must look like a password.
            let fits = !arguments.starts_with('(')
                || is_chosen(value.text)
                || is_long_word(value.text)
                || spaced_key(value.text).is_some();
            if fits && is_password(name, value, in_sql) {
                secrets.push(Secret { range: range_of(text, value.text), mask: PASSWORD });
            }
        }
    }
}

/// Whether an argument is a password, rather than an option or a word of a manual or a sentence.
fn is_password(program: &str, Value { text, is_quoted, .. }: Value, in_sql: bool) -> bool {
    let lower = text.to_ascii_lowercase();
    let stands_for_one = ["password", "passwd", "pass", "pwd", "passphrase"].contains(&&*lower);
    let is_syntax =
        !is_quoted && (text.starts_with(['-', '/', '[', '\\', '|', '(']) || text.len() < 3);
    // `identified by` is also English, which is not in capitals and goes on with ordinary words.
    let is_sql = in_sql || (is_chosen(text) && text.len() >= 8 && !text.ends_with(['.', ',']));
    let is_english = program == "identified" && !is_sql;
    !(is_placeholder(text) || (stands_for_one && !is_quoted) || is_syntax || is_english)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_compiles_and_captures() {
        assert!(super::TABLE.1.iter().all(|command| command.pattern().captures_len() > 1));
    }
}
