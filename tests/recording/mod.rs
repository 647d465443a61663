//! Tests the recording commands on any system, and live capture of real apps on a private Linux
//! desktop.

#[cfg(target_os = "linux")]
mod clocks;
mod commands;
#[cfg(target_os = "linux")]
pub mod desktop;
#[cfg(target_os = "linux")]
pub mod firefox;
#[cfg(target_os = "linux")]
mod gnome;
#[cfg(target_os = "linux")]
mod kwin;
#[cfg(target_os = "linux")]
mod pixels;
#[cfg(target_os = "linux")]
mod privacy;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod scaling;
#[cfg(target_os = "linux")]
mod self_test;
#[cfg(target_os = "linux")]
mod text;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(target_os = "linux")]
mod windows;
