//! Tests that a synthetic home and its backup, encrypted in the first version of the format, still
//! open with their passphrase and with their recovery key.

use super::*;
use crate::support::repository;

const KEYS: [(&str, &str); 2] = [
    ("CHRONICLE_PASSPHRASE", "synthetic fixture"),
    (
        "CHRONICLE_RECOVERY_KEY",
        "6f1a96ef-032ece8b-8a2c63b0-c4ad4e34-2dbbc8ce-65c2a3a4-2f951ac0-83496a7e",
    ),
];

#[test]
fn the_first_encrypted_format_opens() {
    let fixture = repository().join("tests/fixtures/encryption-1");
    for key in KEYS {
        let (home, restored) = (Sandbox::new(), Sandbox::new());
        fs::create_dir(home.home()).unwrap();
        let mut tar = home.program("tar");
        tar.arg("-xzf").arg(fixture.join("home.tar.gz")).arg("-C").arg(home.home());
        succeeds(tar.output().unwrap());
        let numbers = run(&home, &[key], &["encryption", "read", "chronicle/outputs/Numbers.txt"]);
        assert_eq!(succeeds(numbers), (1..=2000).map(|n| format!("{n}\n")).collect::<String>());
        succeeds(run(
            &restored,
            &[key],
            &["restore", fixture.join("backup.tar").to_str().unwrap()],
        ));
        for sandbox in [home, restored] {
            assert_has(&succeeds(run(&sandbox, &[key], &["search", "marmalade"])), "export.ts");
            assert_has(&succeeds(run(&sandbox, &[key], &["contexts"])), "breakfast");
        }
    }
}
