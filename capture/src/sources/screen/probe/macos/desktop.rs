//! Reads what the window server and AppKit can report without asking any app.

use std::time::Duration;

use objc2::rc::autoreleasepool;
use objc2_app_kit::{NSPasteboard, NSRunningApplication};
use objc2_application_services::{
    AXIsProcessTrusted, AXIsProcessTrustedWithOptions, kAXTrustedCheckOptionPrompt,
};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFDictionary, CFNumber, CFRetained, CFString, CFType,
};
use objc2_core_graphics::{
    CGEventSource, CGEventSourceStateID, CGEventType, CGPreflightScreenCaptureAccess,
    CGRequestScreenCaptureAccess, CGSessionCopyCurrentDictionary, CGWindowListCopyWindowInfo,
    CGWindowListOption,
};
use objc2_foundation::NSString;

use crate::sources::screen::CaptureError;
use crate::sources::screen::picture::Rect;
use crate::sources::screen::probe::Presence;

/// This is `kCGAnyInputEventType`.
const ANY_INPUT: CGEventType = CGEventType(u32::MAX);
/// Apps offer these types to ask that a copy is not recorded, following the convention of
/// nspasteboard.org.
const SECRET_TYPES: [&str; 3] = [
    "org.nspasteboard.ConcealedType",
    "org.nspasteboard.TransientType",
    "com.agilebits.onepassword",
];

/// A dictionary from Core Graphics. Each key is a string that equals the name of its constant.
struct Info(CFRetained<CFDictionary<CFString, CFType>>);

impl Info {
    fn new(dictionary: CFRetained<CFDictionary>) -> Info {
        // SAFETY: These dictionaries are documented to map strings to Core Foundation objects.
        Info(unsafe { CFRetained::cast_unchecked(dictionary) })
    }

    fn get(&self, key: &'static str) -> Option<CFRetained<CFType>> {
        self.0.get(&CFString::from_static_str(key))
    }

    fn number(&self, key: &'static str) -> Option<f64> {
        self.get(key)?.downcast_ref::<CFNumber>()?.as_f64()
    }

    fn flag(&self, key: &'static str) -> Option<bool> {
        self.get(key)?.downcast_ref().map(CFBoolean::as_bool)
    }
}

pub(super) struct Window {
    pub id: u32,
    pub pid: i32,
    pub bounds: Rect,
    /// Whether this is a normal window, rather than a menu, the Dock or another overlay.
    pub ordinary: bool,
}

/// Returns the windows on screen, from front to back.
pub(super) fn windows() -> Vec<Window> {
    let options =
        CGWindowListOption::OptionOnScreenOnly | CGWindowListOption::ExcludeDesktopElements;
    let Some(list) = CGWindowListCopyWindowInfo(options, 0) else { return Vec::new() };
    // SAFETY: The list is documented to hold dictionaries.
    let list: CFRetained<CFArray<CFDictionary>> = unsafe { CFRetained::cast_unchecked(list) };
    let window = |info: Info| {
        let bounds = Info::new(info.get("kCGWindowBounds")?.downcast().ok()?);
        let [x, y, width, height] =
            ["X", "Y", "Width", "Height"].map(|key| bounds.number(key).unwrap_or(0.0) as i32);
        Some(Window {
            id: info.number("kCGWindowNumber")? as u32,
            pid: info.number("kCGWindowOwnerPID")? as i32,
            bounds: Rect::new(x, y, width, height),
            ordinary: info.number("kCGWindowLayer")? == 0.0,
        })
    };
    list.iter().map(Info::new).filter_map(window).collect()
}

/// Returns an app's name and bundle id.
pub(super) fn app(pid: i32) -> (String, String) {
    autoreleasepool(|_| {
        let Some(app) = NSRunningApplication::runningApplicationWithProcessIdentifier(pid) else {
            return Default::default();
        };
        [app.localizedName(), app.bundleIdentifier()]
            .map(|text| text.map(|text| text.to_string()).unwrap_or_default())
            .into()
    })
}

/// Returns the idle time and the lock state, or `None` outside a graphical session, such as over
/// SSH.
pub(super) fn presence() -> Option<Presence> {
    let session = Info::new(CGSessionCopyCurrentDictionary()?);
    let idle = CGEventSource::seconds_since_last_event_type(
        CGEventSourceStateID::CombinedSessionState,
        ANY_INPUT,
    );
    Some(Presence {
        idle: Duration::try_from_secs_f64(idle).ok(),
        // If the session is not on the console, another user has the screen.
        locked: session.flag("CGSSessionScreenIsLocked") == Some(true)
            || session.flag("kCGSSessionOnConsoleKey") == Some(false),
    })
}

pub(super) fn clipboard_serial() -> u64 {
    autoreleasepool(|_| NSPasteboard::generalPasteboard().changeCount() as u64)
}

pub(super) fn clipboard() -> Option<String> {
    autoreleasepool(|_| {
        let board = NSPasteboard::generalPasteboard();
        let serial = board.changeCount();
        if board
            .types()?
            .to_vec()
            .iter()
            .any(|name| SECRET_TYPES.contains(&name.to_string().as_str()))
        {
            return None;
        }
        let text = board.stringForType(&NSString::from_str("public.utf8-plain-text"))?;
        (board.changeCount() == serial).then(|| text.to_string())
    })
}

fn permission(granted: bool, name: &str) -> Result<(), CaptureError> {
    let fix = format!(
        "turn on the app that runs Chronicle (your terminal or MCP client) under System Settings > Privacy & Security > {name}, and restart it"
    );
    granted
        .then_some(())
        .ok_or_else(|| CaptureError::new(format!("the {name} permission is missing"), fix))
}

pub(super) fn may_read_windows() -> Result<(), CaptureError> {
    // SAFETY: The function has no preconditions.
    permission(unsafe { AXIsProcessTrusted() }, "Accessibility")
}

pub(super) fn may_read_pixels() -> Result<(), CaptureError> {
    permission(CGPreflightScreenCaptureAccess(), "Screen Recording")
}

/// Makes macOS show its permission prompts. This also adds the app to the lists in System Settings.
pub(super) fn ask_for_permissions() {
    // SAFETY: The key is an immutable constant, and its value is documented to be a boolean.
    unsafe {
        let options =
            CFDictionary::from_slices(&[kAXTrustedCheckOptionPrompt], &[CFBoolean::new(true)]);
        AXIsProcessTrustedWithOptions(Some(options.as_opaque()));
    }
    if may_read_pixels().is_err() {
        CGRequestScreenCaptureAccess();
    }
}
