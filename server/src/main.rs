//! Starts the `chronicle` program. All of its code is in this crate's library.

/// Extraction and queries allocate many small values, which mimalloc does faster than the system's
/// allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    chronicle_server::run()
}
