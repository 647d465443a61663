//! Collects the state that a Wayland compositor has reported through its events.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use wayland_client::backend::ObjectId;
use wayland_client::globals::GlobalListContents;
use wayland_client::protocol::{wl_buffer, wl_output, wl_registry, wl_seat, wl_shm, wl_shm_pool};
use wayland_client::{
    Connection, Dispatch, Proxy, QueueHandle, WEnum, delegate_noop, event_created_child,
};
use wayland_protocols::ext::data_control::v1::client::{
    ext_data_control_device_v1 as ext_device,
    ext_data_control_manager_v1::ExtDataControlManagerV1,
    ext_data_control_offer_v1::{self as ext_offer, ExtDataControlOfferV1},
};
use wayland_protocols::ext::idle_notify::v1::client::{
    ext_idle_notification_v1 as idle, ext_idle_notifier_v1::ExtIdleNotifierV1,
};
use wayland_protocols_wlr::data_control::v1::client::{
    zwlr_data_control_device_v1 as wlr_device,
    zwlr_data_control_manager_v1::ZwlrDataControlManagerV1,
    zwlr_data_control_offer_v1::{self as wlr_offer, ZwlrDataControlOfferV1},
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::{
    zwlr_foreign_toplevel_handle_v1 as toplevel, zwlr_foreign_toplevel_manager_v1 as toplevels,
};
use wayland_protocols_wlr::screencopy::v1::client::{
    zwlr_screencopy_frame_v1 as frame, zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1,
};

use crate::sources::screen::probe::Copied;

/// The compositor reports that the user is idle after this long without input.
pub(super) const IDLE_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct CompositorState {
    pub windows: HashMap<ObjectId, Toplevel>,
    /// The number of windows announced so far. It gives each window an id that is never reused.
    announced: u64,
    /// The outputs that are neither rotated nor mirrored, by name.
    pub outputs: HashMap<String, wl_output::WlOutput>,
    transformed: bool,
    pub outputs_changed: bool,
    pub idle_since: Option<Instant>,
    pub offer: Option<Offer>,
    pub copied: Option<Copied>,
    pub copy: ScreenCopy,
}

#[derive(Default)]
pub(super) struct Toplevel {
    pub id: u64,
    pub app_id: String,
    pub title: String,
    pub active: bool,
}

/// The progress of a request for pixels.
#[derive(Default)]
pub(super) struct ScreenCopy {
    /// The format, width, height and stride of the buffer that the compositor asks for.
    pub buffer: Option<(wl_shm::Format, u32, u32, u32)>,
    pub upside_down: bool,
    pub succeeded: Option<bool>,
}

/// An offer of the clipboard's content, through either of two protocols that differ only in name.
pub(super) enum Offer {
    Ext(ExtDataControlOfferV1),
    Wlr(ZwlrDataControlOfferV1),
}

/// The MIME types in which an offer is available.
pub(super) type Types = Mutex<Vec<String>>;

/// Implements `Dispatch` for one interface, with the children that its events create.
macro_rules! on {
    ($interface:ty, $data:ty, |$reported:pat_param, $proxy:pat_param, $event:ident, $user:pat_param| $body:block $(, $opcode:path => $child:ty)?) => {
        impl Dispatch<$interface, $data> for CompositorState {
            fn event($reported: &mut CompositorState, $proxy: &$interface, $event: <$interface as Proxy>::Event, $user: &$data, _: &Connection, _: &QueueHandle<CompositorState>) $body
            $(event_created_child!(CompositorState, $interface, [$opcode => ($child, Default::default())]);)?
        }
    };
}

on!(wl_registry::WlRegistry, GlobalListContents, |reported, _, _event, _| {
    reported.outputs_changed = true
});

on!(toplevels::ZwlrForeignToplevelManagerV1, (), |reported, _, event, _| {
    if let toplevels::Event::Toplevel { toplevel } = event {
        reported.announced += 1;
        reported.windows.insert(toplevel.id(), Toplevel { id: reported.announced, ..Toplevel::default() });
    }
}, toplevels::EVT_TOPLEVEL_OPCODE => toplevel::ZwlrForeignToplevelHandleV1);

on!(toplevel::ZwlrForeignToplevelHandleV1, (), |reported, handle, event, _| {
    let Some(window) = reported.windows.get_mut(&handle.id()) else { return };
    let was_active = window.active;
    match event {
        toplevel::Event::Title { title } => window.title = title,
        toplevel::Event::AppId { app_id } => window.app_id = app_id,
        toplevel::Event::State { state } => {
            window.active =
                state.as_chunks().0.contains(&(toplevel::State::Activated as u32).to_ne_bytes());
        }
        toplevel::Event::Closed => {
            reported.windows.remove(&handle.id());
            handle.destroy();
        }
        _ => {}
    }
    if was_active != reported.windows.get(&handle.id()).is_some_and(|window| window.active) {
        reported.copied = reported.copied.take().map(|_| Copied::Elsewhere);
    }
});

on!(wl_output::WlOutput, (), |reported, output, event, _| {
    match event {
        wl_output::Event::Geometry { transform, .. } => {
            reported.transformed = transform != WEnum::Value(wl_output::Transform::Normal);
            let transformed = reported.transformed;
            reported.outputs.retain(|_, known| !transformed || known != output);
        }
        wl_output::Event::Name { name } if !reported.transformed => {
            drop(reported.outputs.insert(name, output.clone()))
        }
        _ => {}
    }
});

on!(idle::ExtIdleNotificationV1, (), |reported, _, event, _| {
    reported.idle_since =
        Instant::now().checked_sub(IDLE_AFTER).filter(|_| matches!(event, idle::Event::Idled));
});

on!(frame::ZwlrScreencopyFrameV1, (), |reported, _, event, _| {
    match event {
        frame::Event::Buffer { format: WEnum::Value(format), width, height, stride } => {
            reported.copy.buffer = Some((format, width, height, stride));
        }
        frame::Event::Flags { flags: WEnum::Value(flags) } => {
            reported.copy.upside_down = flags.contains(frame::Flags::YInvert)
        }
        frame::Event::Ready { .. } => reported.copy.succeeded = Some(true),
        frame::Event::Failed | frame::Event::Buffer { .. } => reported.copy.succeeded = Some(false),
        _ => {}
    }
});

macro_rules! data_control {
    ($variant:ident, $device:ident :: $device_type:ident, $offer:ident, $offer_type:ty) => {
        on!($device::$device_type, (), |reported, _, event, _| {
            match event {
                $device::Event::Selection { id } => {
                    reported.copied = id.is_some().then_some(Copied::Here { by: None });
                    if let Some(Offer::$variant(old)) = std::mem::replace(&mut reported.offer, id.map(Offer::$variant)) {
                        old.destroy();
                    }
                }
                $device::Event::PrimarySelection { id: Some(unwanted) } => unwanted.destroy(),
                _ => {}
            }
        }, $device::EVT_DATA_OFFER_OPCODE => $offer_type);

        on!($offer_type, Types, |_, _, event, types| {
            if let ($offer::Event::Offer { mime_type }, Ok(mut types)) = (event, types.lock()) {
                types.push(mime_type);
            }
        });
    };
}

data_control!(Ext, ext_device::ExtDataControlDeviceV1, ext_offer, ExtDataControlOfferV1);
data_control!(Wlr, wlr_device::ZwlrDataControlDeviceV1, wlr_offer, ZwlrDataControlOfferV1);

delegate_noop!(CompositorState: ignore wl_seat::WlSeat);
delegate_noop!(CompositorState: ignore wl_shm::WlShm);
delegate_noop!(CompositorState: ignore wl_buffer::WlBuffer);
delegate_noop!(CompositorState: wl_shm_pool::WlShmPool);
delegate_noop!(CompositorState: ExtIdleNotifierV1);
delegate_noop!(CompositorState: ExtDataControlManagerV1);
delegate_noop!(CompositorState: ZwlrDataControlManagerV1);
delegate_noop!(CompositorState: ZwlrScreencopyManagerV1);
