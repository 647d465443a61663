//! Lets plain cargo link the module on macOS, where Python supplies its symbols when it loads it.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
