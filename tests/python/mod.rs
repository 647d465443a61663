//! Runs the tests of the Python package, on the library that this build has made.
//!
//! `./dev test` installs what they need. `.ci/extended wheel` runs them on a real wheel too.
#![cfg(unix)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{CHRONICLE, Sandbox, repository, tool};

/// Runs Python with the package laid out as it is in a wheel.
fn python(arguments: &[&str]) {
    let sandbox = Sandbox::new();
    let (site, package) = (sandbox.path().join("site"), "chronicle_graph");
    fs::create_dir_all(site.join(package)).unwrap();
    for file in fs::read_dir(repository().join("server/python").join(package)).unwrap() {
        let file = file.unwrap();
        symlink(file.path(), site.join(package).join(file.file_name())).unwrap();
    }
    let library = format!("{DLL_PREFIX}chronicle_python{DLL_SUFFIX}");
    let library = std::env::current_exe().unwrap().with_file_name(library);
    symlink(library, site.join(package).join("_native.abi3.so")).unwrap();

    let mut command = sandbox.program(tool("python-package/bin/python"));
    command.env("PYTHONPATH", site).env("PYTHONDONTWRITEBYTECODE", "1");
    let output = command.env("CHRONICLE_BIN", CHRONICLE).args(arguments).output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}

fn pytest(file: &str) {
    python(&["-m", "pytest", repository().join("tests/python").join(file).to_str().unwrap()]);
}

#[test]
fn statements_transactions_and_streams() {
    pytest("test_statements.py");
}

#[test]
fn values_go_in_and_come_out() {
    pytest("test_values.py");
}

#[test]
fn results_become_frames_and_frames_are_loaded() {
    pytest("test_frames.py");
}

#[test]
fn signals_threads_forks_and_exits() {
    pytest("test_process.py");
}

#[test]
fn the_history_and_the_example() {
    pytest("test_history.py");
}

#[test]
fn the_stubs_match_the_module() {
    let settings = repository().join(".ci/mypy.ini");
    let settings = format!("--mypy-config-file={}", settings.display());
    python(&["-m", "mypy.stubtest", &settings, "chronicle_graph"]);
}
