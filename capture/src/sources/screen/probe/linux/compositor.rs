//! Finds the position of the focused window through the sockets of sway and Hyprland. No Wayland
//! protocol reports it.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::sources::screen::picture::Rect;

const MAX_REPLY_BYTES: u64 = 16 << 20;

/// The focused window, in the logical coordinates of its output.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct FocusedWindow {
    pub title: String,
    pub pid: Option<u32>,
    pub output: String,
    /// The part of the window that is on the output.
    pub bounds: Rect,
    /// The bounds of the floating windows, any of which may cover the focused one.
    pub covers: Vec<Rect>,
}

impl FocusedWindow {
    fn on(
        output: (&str, Rect),
        title: &str,
        pid: Option<u32>,
        bounds: Rect,
        covers: impl Iterator<Item = Rect>,
    ) -> Option<FocusedWindow> {
        let local = |rect: Rect| Rect { x: rect.x - output.1.x, y: rect.y - output.1.y, ..rect };
        let bounds = local(bounds.intersection(output.1)?);
        Some(FocusedWindow {
            title: title.into(),
            pid,
            output: output.0.into(),
            bounds,
            covers: covers.map(local).collect(),
        })
    }
}

/// Returns the focused window. Returns `None` if no window has the focus, or under any
/// other compositor.
pub(super) fn focused_window() -> Option<FocusedWindow> {
    if let Some(socket) = std::env::var_os("SWAYSOCK") {
        return in_sway(&sway_tree(socket.into())?);
    }
    let folder = PathBuf::from(std::env::var_os("XDG_RUNTIME_DIR")?).join("hypr");
    let socket = folder.join(std::env::var_os("HYPRLAND_INSTANCE_SIGNATURE")?).join(".socket.sock");
    let (monitors, clients): (Vec<_>, Vec<_>) =
        (hyprland(&socket, "j/monitors")?, hyprland(&socket, "j/clients")?);
    in_hyprland(&hyprland(&socket, "j/activewindow")?, &monitors, &clients)
}

/// A node of the tree in sway-ipc(7).
#[derive(Default, Deserialize)]
#[serde(default)]
struct SwayNode {
    name: Option<String>,
    pid: Option<u32>,
    focused: bool,
    visible: Option<bool>,
    rect: Rect,
    /// The bounds of the content, relative to `rect`.
    window_rect: Rect,
    nodes: Vec<SwayNode>,
    floating_nodes: Vec<SwayNode>,
}

impl SwayNode {
    /// Returns the visible windows at or below this node, each with whether it floats.
    fn windows(&self, floats: bool) -> Vec<(&SwayNode, bool)> {
        let tiled = self.nodes.iter().flat_map(|node| node.windows(floats));
        let below = tiled.chain(self.floating_nodes.iter().flat_map(|node| node.windows(true)));
        below
            .chain((self.visible == Some(true) && self.pid.is_some()).then_some((self, floats)))
            .collect()
    }
}

fn sway_tree(socket: PathBuf) -> Option<SwayNode> {
    const GET_TREE: u32 = 4;
    let mut stream = UnixStream::connect(socket).ok()?;
    stream
        .write_all(&[&b"i3-ipc"[..], &0_u32.to_ne_bytes(), &GET_TREE.to_ne_bytes()].concat())
        .ok()?;
    let mut header = [0; 14];
    stream.read_exact(&mut header).ok()?;
    read_json(stream.take(u32::from_ne_bytes(*header[6..].first_chunk()?).into()))
}

fn in_sway(root: &SwayNode) -> Option<FocusedWindow> {
    let is_focused = |(node, _): &(&SwayNode, bool)| node.focused;
    let (output, (window, _)) = root
        .nodes
        .iter()
        .find_map(|output| Some((output, output.windows(false).into_iter().find(is_focused)?)))?;
    let inner = window.window_rect;
    let bounds = Rect { x: window.rect.x + inner.x, y: window.rect.y + inner.y, ..inner };
    // A floating window's title bar lies above its `rect`.
    let with_title = |rect: Rect| Rect { y: rect.y - 40, height: rect.height + 40, ..rect };
    let covers = root
        .windows(false)
        .into_iter()
        .filter(|(node, floats)| *floats && !node.focused)
        .map(|(node, _)| with_title(node.rect));
    FocusedWindow::on(
        (output.name.as_deref()?, output.rect),
        window.name.as_deref().unwrap_or_default(),
        window.pid,
        bounds,
        covers,
    )
}

#[derive(Deserialize)]
struct HyprlandWindow {
    address: String,
    title: String,
    pid: i64,
    at: (i32, i32),
    size: (i32, i32),
    floating: bool,
    monitor: i64,
    workspace: Id,
    #[serde(default)]
    pinned: bool,
}

#[derive(Deserialize, PartialEq)]
struct Id {
    id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HyprlandMonitor {
    id: i64,
    name: String,
    x: i32,
    y: i32,
    /// The width and height are in physical pixels, whereas all other sizes are logical.
    width: f64,
    height: f64,
    scale: f64,
    special_workspace: Option<Id>,
}

fn hyprland<T: DeserializeOwned>(socket: &std::path::Path, request: &str) -> Option<T> {
    let mut stream = UnixStream::connect(socket).ok()?;
    stream.write_all(request.as_bytes()).ok()?;
    read_json(stream)
}

fn in_hyprland(
    window: &HyprlandWindow,
    monitors: &[HyprlandMonitor],
    all: &[HyprlandWindow],
) -> Option<FocusedWindow> {
    let monitor = monitors.iter().find(|monitor| monitor.id == window.monitor)?;
    let screen = Rect::new(
        monitor.x,
        monitor.y,
        (monitor.width / monitor.scale) as i32,
        (monitor.height / monitor.scale) as i32,
    );
    let bounds =
        |window: &HyprlandWindow| Rect::new(window.at.0, window.at.1, window.size.0, window.size.1);
    let covers = all.iter().filter(|other| {
        let beside = other.workspace == window.workspace;
        let overlay = !beside && Some(&other.workspace) == monitor.special_workspace.as_ref();
        other.address != window.address && (other.pinned || overlay || (beside && other.floating))
    });
    FocusedWindow::on(
        (&monitor.name, screen),
        &window.title,
        window.pid.try_into().ok(),
        bounds(window),
        covers.map(bounds),
    )
}

/// Parses a reply. Invalid UTF-8 is replaced, because the titles in it may be in any encoding.
fn read_json<T: DeserializeOwned>(reply: impl Read) -> Option<T> {
    let mut bytes = Vec::new();
    reply.take(MAX_REPLY_BYTES).read_to_end(&mut bytes).ok()?;
    serde_json::from_str(&String::from_utf8_lossy(&bytes)).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_hyprland_window_is_placed_on_its_scaled_monitor_under_floating_ones() {
        let window = |address, x, floating, workspace| {
            let json = json!({"address": address, "title": "t", "pid": 7, "at": [x, 10], "size": [500, 400],
                "floating": floating, "monitor": 1, "workspace": {"id": workspace}});
            from_value::<HyprlandWindow>(json).unwrap()
        };
        let monitor = json!({"id": 1, "name": "DP-1", "x": 1000, "y": 0, "width": 1600, "height": 1200, "scale": 2.0});
        let all = [
            window("a", 1400, true, 1),
            window("b", 1100, true, 1),
            window("c", 1000, false, 1),
            window("d", 1000, true, 2),
        ];
        let placed = in_hyprland(&all[0], &[from_value(monitor).unwrap()], &all).unwrap();
        assert_eq!(
            (placed.bounds, placed.covers),
            (Rect::new(400, 10, 400, 400), vec![Rect::new(100, 10, 500, 400)])
        );
    }
}
