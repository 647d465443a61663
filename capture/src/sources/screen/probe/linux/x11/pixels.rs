//! Captures one X11 window's pixels, without those of any window above it.

use std::error::Error;

use x11rb::connection::Connection;
use x11rb::errors::{ReplyError, ReplyOrIdError};
use x11rb::protocol::damage::{ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{ConnectionExt as _, MapState, Window, WindowClass};

use super::X11;
use crate::sources::screen::picture::{Picture, Rect};

impl X11 {
    pub(super) fn picture_of(&mut self, window: Window) -> Result<Picture, Box<dyn Error>> {
        if self.watch(window).is_err() {
            self.watched = None;
        }
        let bounds = self.bounds(window)?;
        // The covering windows are listed before and after the capture, since one may appear or
        // disappear in between.
        let mut covers = self.covers(window)?;
        let mut picture = self.pixels(window, bounds)?;
        covers.extend(self.covers(window)?);
        if self.bounds(window)? != bounds {
            return Err("the window moved".into());
        }
        for cover in covers {
            picture.black_out(Rect { x: cover.x - bounds.x, y: cover.y - bounds.y, ..cover });
        }
        Ok(picture)
    }

    /// Asks the server to report the next time that this window is drawn to.
    fn watch(&mut self, window: Window) -> Result<(), ReplyOrIdError> {
        let damage = match self.watched {
            Some((_, damage)) => self.connection.damage_destroy(damage).map(|_| damage)?,
            None => self.connection.generate_id()?,
        };
        self.connection.damage_create(damage, window, ReportLevel::NON_EMPTY)?.check()?;
        self.watched = Some((window, damage));
        // The server reports initial damage for the window. That event must be consumed before the
        // damage is cleared, because draining afterwards could discard a real repaint.
        self.drain();
        self.drawn_to = false;
        self.connection.damage_subtract(damage, x11rb::NONE, x11rb::NONE)?;
        Ok(())
    }

    /// Returns a window's bounds in screen coordinates.
    fn bounds(&self, window: Window) -> Result<Rect, ReplyError> {
        let size = self.connection.get_geometry(window)?.reply()?;
        let corner = self.connection.translate_coordinates(window, self.root, 0, 0)?.reply()?;
        Ok(Rect::new(
            corner.dst_x.into(),
            corner.dst_y.into(),
            size.width.into(),
            size.height.into(),
        ))
    }

    /// Returns the areas where other windows cover this one. Without a compositor, the pixels read
    /// there may belong to the window on top. A compositor keeps each window's pixels separate, so
    /// the list is then empty.
    fn covers(&self, window: Window) -> Result<Vec<Rect>, ReplyError> {
        let compositor = self
            .connection
            .intern_atom(false, format!("_NET_WM_CM_S{}", self.screen).as_bytes())?
            .reply()?
            .atom;
        if self.connection.get_selection_owner(compositor)?.reply()?.owner != x11rb::NONE {
            return Ok(Vec::new());
        }
        let mut frame = window;
        loop {
            match self.connection.query_tree(frame)?.reply()?.parent {
                parent if parent == self.root || parent == x11rb::NONE => break,
                parent => frame = parent,
            }
        }
        let stack = self.connection.query_tree(self.root)?.reply()?.children;
        let shown = |above: &Window| {
            let attributes = self
                .connection
                .get_window_attributes(*above)
                .ok()
                .and_then(|asked| asked.reply().ok());
            attributes.is_some_and(|it| {
                it.map_state == MapState::VIEWABLE && it.class == WindowClass::INPUT_OUTPUT
            })
        };
        let above = stack.into_iter().rev().take_while(|above| *above != frame).filter(shown);
        Ok(above.filter_map(|above| self.bounds(above).ok()).collect())
    }

    #[cfg(feature = "xcap")]
    fn pixels(&self, window: Window, _: Rect) -> Result<Picture, Box<dyn Error>> {
        Ok(crate::sources::screen::probe::xcap::picture(window)?)
    }

    /// Fetches the pixels in strips, to keep memory low. Any part beyond the edge of the screen
    /// stays black.
    #[cfg(not(feature = "xcap"))]
    fn pixels(&self, window: Window, bounds: Rect) -> Result<Picture, Box<dyn Error>> {
        use x11rb::protocol::xproto::{ImageFormat, ImageOrder};
        const STRIP: i32 = 128;

        let screen = self.bounds(self.root)?;
        let shown = bounds
            .intersection(screen)
            .filter(|_| bounds.area() <= 4 * screen.area())
            .ok_or("the window is off the screen")?;
        let order = if self.connection.setup().image_byte_order == ImageOrder::LSB_FIRST {
            [2, 1, 0]
        } else {
            [1, 2, 3]
        };
        let (width, height) = (bounds.width as usize, bounds.height as usize);
        let mut picture = Picture { width, height, bytes: vec![0; width * height * 3] };
        for top in (0..shown.height).step_by(STRIP as usize) {
            let strip = Rect::new(
                shown.x - bounds.x,
                shown.y - bounds.y + top,
                shown.width,
                STRIP.min(shown.height - top),
            );
            let (x, y, width, height) =
                (strip.x as i16, strip.y as i16, strip.width as u16, strip.height as u16);
            let image = self
                .connection
                .get_image(ImageFormat::Z_PIXMAP, window, x, y, width, height, u32::MAX)?
                .reply()?;
            if ![24, 32].contains(&image.depth) || image.data.len() as i64 != strip.area() * 4 {
                return Err(format!("it has {} bits a pixel", image.depth).into());
            }
            picture.paste(
                &Picture::from_padded(image.data, width.into(), usize::from(width) * 4, order),
                strip,
            );
        }
        Ok(picture)
    }
}
