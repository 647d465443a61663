//! Encodes and decodes lossy WebP by calling libwebp directly. The library's safe wrapper first
//! copies a picture at four bytes per pixel, which for a whole screen is a fifth of the recorder's
//! memory.
#![expect(unsafe_code, reason = "libwebp is C")]

use std::mem::MaybeUninit;

use libwebp_sys as sys;

use super::picture::Picture;

/// A thumbnail has at most this width and height, and always their ratio.
const THUMBNAIL: (i32, i32) = (320, 200);

/// Encodes a picture. Returns `None` if it is empty or too large for WebP.
pub(super) fn encode(picture: &Picture) -> Option<Vec<u8>> {
    let sides = 1..=sys::WEBP_MAX_DIMENSION as usize;
    let Picture { width, height, ref bytes } = *picture;
    if !(sides.contains(&width) && sides.contains(&height) && bytes.len() == width * height * 3) {
        return None;
    }
    let mut config = sys::WebPConfig::new().ok()?;
    // Small text stays legible at this quality. Slower methods save a tenth of the size but take
    // twice as long.
    (config.quality, config.method) = (45.0, 2);
    let mut planes = sys::WebPPicture::new().ok()?;
    let mut writer = MaybeUninit::<sys::WebPMemoryWriter>::zeroed();
    (planes.width, planes.height) = (width as i32, height as i32);
    planes.writer = Some(sys::WebPMemoryWrite);
    planes.custom_ptr = writer.as_mut_ptr().cast();
    // SAFETY: `bytes` holds `height` rows of the given stride. The writer is initialised before it
    // is used, and holds `size` bytes after a success. The writer and the planes are both freed
    // after their last use.
    unsafe {
        sys::WebPMemoryWriterInit(writer.as_mut_ptr());
        let encoded = sys::WebPPictureImportRGB(&mut planes, bytes.as_ptr(), width as i32 * 3) != 0
            && sys::WebPEncode(&config, &mut planes) != 0;
        sys::WebPPictureFree(&mut planes);
        let writer = writer.assume_init_mut();
        let webp = encoded.then(|| std::slice::from_raw_parts(writer.mem, writer.size).to_vec());
        sys::WebPMemoryWriterClear(writer);
        webp
    }
}

/// Returns the width and the height, which are both positive.
fn size(webp: &[u8]) -> Option<(i32, i32)> {
    let (mut width, mut height) = (0, 0);
    // SAFETY: The pointer and the length come from the same slice.
    let read = unsafe { sys::WebPGetInfo(webp.as_ptr(), webp.len(), &mut width, &mut height) };
    (read != 0).then_some((width, height))
}

/// Returns a small WebP of the top left of a screenshot, or `None` if that is no valid WebP. The
/// decoder scales each row as it goes, so the full picture is never in memory.
pub fn thumbnail(webp: &[u8]) -> Option<Vec<u8>> {
    let ((width, height), (wide, high)) = (size(webp)?, THUMBNAIL);
    let mut config = sys::WebPDecoderConfig::new().ok()?;
    let options = &mut config.options;
    (options.use_cropping, options.use_scaling, options.bypass_filtering) = (1, 1, 1);
    options.crop_width = width.min(height * wide / high);
    options.crop_height = height.min(width * high / wide).max(1);
    options.scaled_width = options.crop_width.min(wide);
    options.scaled_height = options.crop_height.min(high);
    let (width, height) = (options.scaled_width as usize, options.scaled_height as usize);
    let mut bytes = vec![0; width * height * 3];
    config.output.colorspace = sys::WEBP_CSP_MODE::MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = sys::WebPRGBABuffer {
        rgba: bytes.as_mut_ptr(),
        stride: width as i32 * 3,
        size: bytes.len(),
    };
    // SAFETY: Each pointer comes from the same slice as its length, and the function fails rather
    // than write past the end of `bytes`. The output is in `bytes`, so there is nothing to free.
    let status = unsafe { sys::WebPDecode(webp.as_ptr(), webp.len(), &mut config) };
    (status == sys::VP8StatusCode::VP8_STATUS_OK)
        .then(|| encode(&Picture { width, height, bytes }))?
}

pub(crate) fn decode(webp: &[u8]) -> Option<Picture> {
    let (width, height) = size(webp)?;
    let mut bytes = vec![0; width as usize * height as usize * 3];
    // SAFETY: Each pointer comes from the same slice as its length, and the function fails rather
    // than write past the end of `bytes`.
    let decoded = unsafe {
        sys::WebPDecodeRGBInto(
            webp.as_ptr(),
            webp.len(),
            bytes.as_mut_ptr(),
            bytes.len(),
            width * 3,
        )
    };
    (!decoded.is_null()).then_some(Picture {
        width: width as usize,
        height: height as usize,
        bytes,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thumbnail_is_small_whatever_the_shape_and_damage_gives_none() {
        let shapes = [
            ((1920, 1080), (320, 200)),
            ((400, 3000), (320, 200)),
            ((3000, 100), (160, 100)),
            ((1, 1), (1, 1)),
        ];
        for ((width, height), expected) in shapes {
            let bytes = [200, 40, 40].repeat(width * height);
            let webp = encode(&Picture { width, height, bytes }).unwrap();
            let small = decode(&thumbnail(&webp).unwrap()).unwrap();
            assert_eq!((small.width, small.height), expected);
            assert!(small.bytes[0] > 180 && small.bytes[2] < 60, "{:?}", &small.bytes[..3]);
            assert_eq!(thumbnail(&webp[..webp.len() / 2]), None);
        }
    }
}
