//! Tests screenshots and OCR. `.ci/cross` runs these tests again with the xcap and tesseract
//! features.

use super::desktop::{Desktop, serve_page};
use crate::support::{CHRONICLE, assert_has, succeeds};

#[test]
fn an_excluded_window_beside_or_above_the_focused_one_is_in_no_image_or_text() {
    let desktop = Desktop::start();
    desktop.terminal(
        "Vault beside",
        &["-class", "KeePassXC", "-geometry", "30x5+1300+100"],
        "CANARY-7731",
    );
    desktop.terminal(
        "Vault above",
        &["-class", "KeePassXC", "-geometry", "30x3+200+400"],
        "CANARY-7731",
    );
    desktop.run("wmctrl", &["-r", "Vault above", "-b", "add,above"]);
    let _recorder = desktop.record_counting();
    desktop.await_samples(2);
    desktop.terminal("Work", &["-geometry", "80x24+50+50"], "quarterly numbers");
    desktop.frame("f.text CONTAINS 'quarterly numbers' AND f.image IS NOT NULL");
    desktop.sandbox.ok(&["stop"]);
    assert_has(&desktop.screenshots().concat(), "quarterly numbers");
    desktop.assert_never_stored(&["CANARY", "7731-", "Vault", "KeePass"]);
}

#[test]
fn secrets_that_only_ocr_can_see_are_masked_and_blacked_out() {
    let desktop = Desktop::start();
    let key = format!("sk-{}", "proj-4eC39HqLyjWDarjtT1zdp7dcXq81Lm");
    let text = format!(
        "dana@host: ~/billing\nmail maya@corp.example today\nexport KEY=\x1b[31m{key}\x1b[m\npay \x1b[7m4111 1111 1111 1111\x1b[m\nthe lazy brown fox"
    );
    desktop.terminal("Dark terminal", &["-bg", "black", "-fg", "gray"], &text);
    let _recorder = desktop.record();
    let frame = desktop.frame("f.text CONTAINS 'lazy brown fox' AND f.image IS NOT NULL");
    desktop.sandbox.ok(&["stop"]);
    assert_eq!(frame["source"], "ocr");
    for part in ["dana@host: ~/billing", "mail [email] today", "[key]", "pay [card]"] {
        assert_has(frame["text"].as_str().unwrap(), part);
    }
    assert_has(&desktop.screenshots().concat(), "lazy brown fox");
    desktop.assert_never_stored(&["maya@", "corp.example", "4eC39", "WDarjt", "Xq81", "4111 1111"]);
}

/// Returns the text that OCR reads in a terminal, whose last words must be "the end".
fn read_in_terminal(flags: &[&str], text: &str) -> String {
    let desktop = Desktop::start();
    desktop.terminal("Terminal", flags, text);
    let _recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'the end'")["text"].as_str().unwrap().into()
}

#[test]
fn coloured_and_highlighted_words_keep_their_underscores_and_digits() {
    let shown = "parse.c:104:20: \x1b[31merror:\x1b[m unknown type name \x1b[32m__off_t\x1b[m\n\
                 \x1b[34mreturn self._read_block(offset, 4096)\x1b[m\n\
                 # \x1b[30;43mTODO\x1b[m retry_limit should be 100 at the end";
    let bitmap_font = ["-xrm", "*renderFont: false"];
    for flags in [&["-bg", "black", "-fg", "gray"][..], &bitmap_font] {
        let read = read_in_terminal(flags, shown);
        for part in [
            "parse.c:104:20: error: unknown type name __off_t",
            "return self._read_block(offset, 4096)",
            "TODO retry_limit should be 100",
        ] {
            assert_has(&read, part);
        }
    }
}

#[test]
fn a_ruled_table_is_read_in_rows() {
    let rows = [["north_east", "0", "120.50"], ["south", "308", "-7.25"], ["west", "0", "9,400"]];
    let rule = |[left, middle, right]: [char; 3]| {
        format!("{left}{0}{middle}{0}{middle}{0}{right}\n", "─".repeat(12))
    };
    let lines = rows.map(|[name, count, sum]| format!("│ {name:11}│{count:>11} │{sum:>11} │\n"));
    let body = lines.join(&rule(['├', '┼', '┤']));
    let shown = format!("{}{body}{}the end", rule(['┌', '┬', '┐']), rule(['└', '┴', '┘']));
    assert_has(&read_in_terminal(&["-u8"], &shown), &rows.map(|row| row.join("\t")).join("\n"));
}

#[test]
fn a_column_of_passwords_is_masked_and_blacked_out() {
    let desktop = Desktop::start();
    let table = "Username          Password\ndana              marmalade7742\n\nthe end";
    desktop.terminal("Accounts", &[], table);
    let _recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'dana\t[password]' AND f.image IS NOT NULL");
    desktop.sandbox.ok(&["stop"]);
    desktop.assert_never_stored(&["marmalade"]);
}

#[test]
fn text_on_a_selection_a_gradient_or_a_dark_picture_is_read() {
    let desktop = Desktop::start();
    let lines = [
        ("background: #c8c8c8; font-weight: bold; line-height: 18px", "walrus"),
        ("background: linear-gradient(#d7d7d7, #c3c3c3); line-height: 24px", "lantern"),
        ("background: linear-gradient(100deg, #102, #467); color: white; padding: 50px", "heron"),
    ];
    let line = |(style, word)| {
        format!(
            "<p><span style='display: inline-block; font: 15px DejaVu Sans Mono; {style}'>\
             the {word} ordered 48213 more boxes</span>"
        )
    };
    let body = format!("<div aria-hidden=true>{}<p>the end</div>", lines.map(line).concat());
    desktop.launch(&mut desktop.chromium(&[&serve_page("Boxes", &body)]));
    desktop.focus("Boxes");
    let _recorder = desktop.record();
    let frame = desktop.frame("f.source = 'ocr' AND f.text CONTAINS 'the end'");
    for (_, word) in lines {
        assert_has(frame["text"].as_str().unwrap(), &format!("{word} ordered 48213"));
    }
}

#[test]
fn an_accent_does_not_turn_a_letter_into_another() {
    let read = read_in_terminal(&["-u8"], "im März kommen wir später zusammen, that is the end");
    assert!(!read.contains('@'), "{read}");
}

#[test]
fn ocr_follows_the_locale_and_later_changes() {
    let desktop = Desktop::start();
    desktop.terminal("Chinese", &["-fd", "Noto Sans CJK SC"], "明天中午开会");
    let mut command = desktop.command(CHRONICLE, &["record", "--interval", "0.5"]);
    let _recorder = desktop.spawn(command.env("LANG", "zh_CN.UTF-8"));
    desktop.frame("f.text CONTAINS '中午'");
    desktop.run("xdotool", &["type", "another sentence\n"]);
    desktop.frame("f.text CONTAINS '中午' AND f.text CONTAINS 'another sentence'");
}

#[test]
fn the_doctor_really_reads_the_window_and_stores_nothing() {
    let desktop = Desktop::start();
    desktop.editor("notes.txt", "some words");
    let mut doctor = desktop.command(CHRONICLE, &["doctor", "--json"]);
    let report: serde_json::Value =
        serde_json::from_str(&succeeds(doctor.output().unwrap())).unwrap();
    let checks = report["checks"].as_array().unwrap();
    assert!(checks.iter().all(|check| check["status"] == "ok"), "{report}");
    for (name, part) in [
        ("text", "characters from Mousepad"),
        ("screenshot", " kB"),
        ("ocr", "reading eng"),
        ("idle", "last input"),
    ] {
        assert_has(
            checks.iter().find(|check| check["name"] == name).unwrap()["detail"].as_str().unwrap(),
            part,
        );
    }
    assert_eq!(desktop.sandbox.rows("MATCH (f:frame) RETURN f.id"), serde_json::json!([]));
}

#[test]
fn a_language_is_read_by_its_name_and_a_missing_one_names_its_real_package() {
    let desktop = Desktop::start();
    desktop.terminal("Ledger", &[], "invoices are ready");
    desktop.sandbox.ok(&["config", "ocr_languages", "English", "Faroese"]);
    assert_has(&desktop.run(CHRONICLE, &["doctor"]), "apt install tesseract-ocr-fao`");
    let _recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'invoices are ready'");
}
