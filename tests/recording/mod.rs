//! Recording: the commands anywhere, and live capture on a private Linux desktop with real apps.

#[cfg(target_os = "linux")]
mod clocks;
mod commands;
#[cfg(target_os = "linux")]
pub mod desktop;
#[cfg(target_os = "linux")]
mod pixels;
#[cfg(target_os = "linux")]
mod privacy;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(target_os = "linux")]
mod windows;
