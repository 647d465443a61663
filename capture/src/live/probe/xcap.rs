//! One window's pixels through xcap: always on macOS and Windows, and on X11 with the `xcap`
//! feature, so that the same code can be tested there.

use crate::live::picture::Picture;

/// The window with this id of the system's, without any window that overlaps it.
pub(super) fn picture(id: u32) -> Result<Picture, String> {
    let windows = xcap::Window::all().map_err(|error| error.to_string())?;
    let window = windows.into_iter().find(|window| window.id().is_ok_and(|found| found == id));
    let image = window
        .ok_or("the window is not on screen")?
        .capture_image()
        .map_err(|error| error.to_string())?;
    let width = image.width() as usize;
    Ok(Picture::from_padded(image.into_raw(), width, width * 4, [0, 1, 2]))
}
