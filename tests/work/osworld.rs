//! Runs the tests of the OSWorld harness, which use a fake environment and the real binary.

use crate::support::{CHRONICLE, Sandbox, repository, succeeds};

#[test]
fn the_harness_passes_its_tests() {
    let sandbox = Sandbox::new();
    let mut python = sandbox.program(
        std::path::Path::new(CHRONICLE)
            .parent()
            .unwrap()
            .with_file_name("tools")
            .join("bin/python3"),
    );
    python.arg("-B").arg(repository().join("bench/osworld/test_harness.py"));
    succeeds(python.env("CHRONICLE_BIN", CHRONICLE).output().unwrap());
}
