//! Wraps the Win32 calls in safe functions.

use std::time::Duration;

use windows::Win32::Foundation::{CloseHandle, HWND, RECT};
use windows::Win32::Graphics::Dwm::{DWMWA_EXTENDED_FRAME_BOUNDS, DwmGetWindowAttribute};
use windows::Win32::System::DataExchange::{
    GetClipboardOwner, GetClipboardSequenceNumber, IsClipboardFormatAvailable,
    RegisterClipboardFormatW,
};
use windows::Win32::System::RemoteDesktop::ProcessIdToSessionId;
use windows::Win32::System::StationsAndDesktops::{
    CloseDesktop, DESKTOP_CONTROL_FLAGS, DESKTOP_SWITCHDESKTOP, OpenInputDesktop,
};
use windows::Win32::System::SystemInformation::GetTickCount;
use windows::Win32::System::Threading::{
    OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetThreadDpiAwarenessContext,
};
use windows::Win32::UI::Input::KeyboardAndMouse::{GetLastInputInfo, LASTINPUTINFO};
use windows::Win32::UI::WindowsAndMessaging::{
    FindWindowExW, GetForegroundWindow, GetWindowTextW, GetWindowThreadProcessId, IsHungAppWindow,
};
use windows::core::{PCWSTR, PWSTR, w};

use super::automation::rect;
use crate::sources::screen::picture::Rect;
use crate::sources::screen::probe::Presence;

/// Apps offer these formats to ask that a copy is not recorded.
const SECRET_FORMATS: [PCWSTR; 3] = [
    w!("ExcludeClipboardContentFromMonitorProcessing"),
    w!("CanIncludeInClipboardHistory"),
    w!("Clipboard Viewer Ignore"),
];

// SAFETY: In all unsafe calls in this file, every pointer refers to a live local of the size that
// is passed with it. Win32 returns an error for a stale handle.

/// Returns `false` in session 0, where services and SSH logins run without a screen.
pub(super) fn has_screen() -> bool {
    let mut session = 0;
    unsafe { ProcessIdToSessionId(std::process::id(), &mut session) }.is_err() || session != 0
}

/// Makes this thread use physical pixels as its coordinates on every monitor.
pub(super) fn use_real_pixels() {
    unsafe { SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) };
}

pub(super) fn foreground() -> Option<HWND> {
    Some(unsafe { GetForegroundWindow() }).filter(|window| !window.is_invalid())
}

/// Returns a window's title. For a window of another process this sends no message, so it cannot
/// hang.
pub(super) fn title(window: HWND) -> String {
    let mut units = [0; 2048];
    let length = unsafe { GetWindowTextW(window, &mut units) };
    String::from_utf16_lossy(&units[..length.max(0) as usize])
}

pub(super) fn is_hung(window: HWND) -> bool {
    unsafe { IsHungAppWindow(window) }.as_bool()
}

/// Returns a window's bounds without its invisible border, which matches how xcap crops it.
pub(super) fn bounds(window: HWND) -> Option<Rect> {
    let mut edges = RECT::default();
    unsafe {
        DwmGetWindowAttribute(
            window,
            DWMWA_EXTENDED_FRAME_BOUNDS,
            (&raw mut edges).cast(),
            size_of::<RECT>() as u32,
        )
    }
    .ok()?;
    Some(rect(edges))
}

/// Returns a Store app's own window, which is inside the frame that the system draws for it.
pub(super) fn store_app_in(frame: HWND) -> Option<HWND> {
    unsafe { FindWindowExW(Some(frame), None, w!("Windows.UI.Core.CoreWindow"), PCWSTR::null()) }
        .ok()
}

/// Returns the id and the file name of the process that owns a window.
pub(super) fn owner(window: HWND) -> Option<(u32, String)> {
    let (mut pid, mut units) = (0, [0; 1024]);
    let mut length = units.len() as u32;
    unsafe {
        GetWindowThreadProcessId(window, Some(&mut pid));
        let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok()?;
        let named = QueryFullProcessImageNameW(
            process,
            PROCESS_NAME_WIN32,
            PWSTR(units.as_mut_ptr()),
            &mut length,
        );
        CloseHandle(process).and(named).ok()?;
    }
    Some((pid, String::from_utf16_lossy(&units[..length as usize]).rsplit('\\').next()?.to_owned()))
}

pub(super) fn presence() -> Presence {
    let mut input = LASTINPUTINFO { cbSize: size_of::<LASTINPUTINFO>() as u32, dwTime: 0 };
    unsafe {
        let told = GetLastInputInfo(&mut input).as_bool();
        // The counter wraps every 49 days, and the time of the last input may be slightly ahead of
        // it.
        let idle = (GetTickCount().wrapping_sub(input.dwTime) as i32).max(0);
        // This process cannot open the desktop of the sign-in screen or of a UAC prompt, so a
        // failure counts as locked.
        let open = OpenInputDesktop(DESKTOP_CONTROL_FLAGS(0), false, DESKTOP_SWITCHDESKTOP)
            .and_then(|desktop| CloseDesktop(desktop));
        Presence { idle: told.then(|| Duration::from_millis(idle as u64)), locked: open.is_err() }
    }
}

pub(super) fn clipboard_serial() -> u64 {
    unsafe { GetClipboardSequenceNumber() }.into()
}

pub(super) fn clipboard_owner() -> Option<String> {
    owner(unsafe { GetClipboardOwner() }.ok()?).map(|(_, program)| program)
}

pub(super) fn clipboard_is_secret() -> bool {
    SECRET_FORMATS
        .into_iter()
        .any(|name| unsafe { IsClipboardFormatAvailable(RegisterClipboardFormatW(name)) }.is_ok())
}
