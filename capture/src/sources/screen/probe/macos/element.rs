//! Wraps `AXUIElement` in a safe type, and presents macOS's accessibility tree as a [`Tree`].

use std::ffi::c_void;
use std::ptr::NonNull;

use objc2_application_services::{AXError, AXUIElement, AXValue, AXValueType};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFNumber, CFRange, CFRetained, CFString, CFType, CFURL, CGPoint, CGSize,
};

use crate::sources::screen::picture::Rect;
use crate::sources::screen::probe::tree::{self, MAX_CHILDREN, Part, Stalled, Tree};

/// If a text has more characters than this, only the visible part is read.
const LONG_TEXT: i64 = 6000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Element(CFRetained<AXUIElement>);

type Answer<T> = Result<Option<T>, Stalled>;

/// Calls a function that writes a new reference through its argument, and takes ownership of that
/// reference.
fn copied(call: impl FnOnce(NonNull<*const CFType>) -> AXError) -> Answer<CFRetained<CFType>> {
    let mut value = std::ptr::null();
    match call(NonNull::from(&mut value)) {
        // SAFETY: By Core Foundation's Create Rule, the caller of a `Copy` function owns the
        // result.
        AXError::Success => {
            Ok(NonNull::new(value.cast_mut()).map(|value| unsafe { CFRetained::from_raw(value) }))
        }
        AXError::CannotComplete => Err(Stalled),
        _ => Ok(None),
    }
}

impl Element {
    /// Returns the system-wide element. It also limits the time that any app may take to answer to
    /// one second, from the default of six.
    pub fn system() -> Element {
        // SAFETY: Neither call has a precondition.
        unsafe {
            let system = AXUIElement::new_system_wide();
            system.set_messaging_timeout(1.0);
            Element(system)
        }
    }

    pub fn app(pid: i32) -> Element {
        // SAFETY: Any process id is accepted. If it is not an app's, later requests return an
        // error.
        Element(unsafe { AXUIElement::new_application(pid) })
    }

    pub fn pid(&self) -> Option<i32> {
        let mut pid = 0;
        // SAFETY: The pointer refers to a live `pid_t`.
        (unsafe { self.0.pid(NonNull::from(&mut pid)) } == AXError::Success).then_some(pid)
    }

    fn get(&self, name: &'static str) -> Answer<CFRetained<CFType>> {
        // SAFETY: `copied` passes a pointer to a live slot.
        copied(|slot| unsafe {
            self.0.copy_attribute_value(&CFString::from_static_str(name), slot)
        })
    }

    /// Sets a boolean attribute. An app that does not know the attribute refuses it, and that is
    /// ignored.
    pub fn turn_on(&self, name: &'static str) {
        // SAFETY: All the attributes that are set here are booleans.
        unsafe {
            self.0.set_attribute_value(&CFString::from_static_str(name), CFBoolean::new(true))
        };
    }

    pub fn element(&self, name: &'static str) -> Answer<Element> {
        Ok(self.get(name)?.and_then(|value| value.downcast().ok()).map(Element))
    }

    pub fn flag(&self, name: &'static str) -> Answer<bool> {
        Ok(self.get(name)?.and_then(|value| value.downcast_ref().map(CFBoolean::as_bool)))
    }

    /// Reads an attribute that is a string or a URL.
    pub fn string(&self, name: &'static str) -> Answer<String> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        let address = value.downcast_ref::<CFURL>().map(|url| url.string().to_string());
        Ok(address.or_else(|| value.downcast_ref::<CFString>().map(CFString::to_string)))
    }

    /// Reads an attribute that holds a C structure. `T` must be the structure that `kind` names.
    fn structure<T>(&self, name: &'static str, kind: AXValueType, mut into: T) -> Answer<T> {
        let Some(value) = self.get(name)?.and_then(|value| value.downcast::<AXValue>().ok()) else {
            return Ok(None);
        };
        // SAFETY: The call writes one `T`, and only if the value is of that kind.
        Ok(unsafe { value.value(kind, NonNull::from(&mut into).cast::<c_void>()) }.then_some(into))
    }

    /// Returns the bounds in points, measured from the top left of the main screen.
    pub fn bounds(&self) -> Answer<Rect> {
        let corner = self.structure("AXPosition", AXValueType::CGPoint, CGPoint::ZERO)?;
        let size = self.structure("AXSize", AXValueType::CGSize, CGSize::ZERO)?;
        Ok(corner.zip(size).map(|(corner, size)| {
            Rect::new(corner.x as i32, corner.y as i32, size.width as i32, size.height as i32)
        }))
    }

    fn elements(&self, name: &'static str) -> Answer<Vec<Element>> {
        let mut count = 0;
        // SAFETY: The pointer refers to a live `CFIndex`.
        match unsafe {
            self.0
                .attribute_value_count(&CFString::from_static_str(name), NonNull::from(&mut count))
        } {
            AXError::CannotComplete => return Err(Stalled),
            AXError::Success if count as usize > MAX_CHILDREN => return Err(Stalled),
            _ if count == 0 => return Ok(None),
            _ => {}
        }
        let Some(array) = self.get(name)?.and_then(|value| value.downcast::<CFArray>().ok()) else {
            return Ok(None);
        };
        // SAFETY: The accessibility API puts only Core Foundation objects in its arrays.
        let array: CFRetained<CFArray<CFType>> = unsafe { CFRetained::cast_unchecked(array) };
        Ok(Some(array.iter().filter_map(|item| item.downcast().ok()).map(Element).collect()))
    }

    /// Returns a text area's value or, if that is long, only its visible lines.
    fn shown_text(&self) -> Answer<String> {
        const MARGIN: isize = 300;
        let length = self
            .get("AXNumberOfCharacters")?
            .and_then(|value| value.downcast_ref::<CFNumber>()?.as_i64())
            .unwrap_or(0);
        if length <= LONG_TEXT {
            return self.string("AXValue");
        }
        let Some(shown) =
            self.structure("AXVisibleCharacterRange", AXValueType::CFRange, CFRange::new(0, 0))?
        else {
            return Ok(None);
        };
        let start = shown.location.saturating_sub(MARGIN).max(0);
        let end = shown
            .location
            .saturating_add(shown.length.clamp(0, 5 * LONG_TEXT as isize) + MARGIN)
            .min(length as isize);
        let mut range = CFRange::new(start, (end - start).max(0));
        // SAFETY: The pointer refers to a live `CFRange`, which matches the given kind.
        let Some(range) =
            (unsafe { AXValue::new(AXValueType::CFRange, NonNull::from(&mut range).cast()) })
        else {
            return Ok(None);
        };
        let name = CFString::from_static_str("AXStringForRange");
        // SAFETY: This attribute takes a range, and `copied` passes a pointer to a live slot.
        let text = copied(|slot| unsafe {
            self.0.copy_parameterized_attribute_value(&name, &range, slot)
        })?;
        let text = text.and_then(|text| text.downcast_ref::<CFString>().map(CFString::to_string));
        Ok(text.map(|text| tree::whole_lines(&text, start > 0, end < length as isize).to_owned()))
    }
}

#[derive(Clone)]
pub(super) struct Node {
    pub element: Element,
    /// Whether the node is in a web page, where one run of text follows another without a line
    /// break.
    pub in_page: bool,
}

/// The part of a tree that lies inside these bounds. Bounds are needed because macOS has no flag
/// for being on screen.
pub(super) struct Within(pub Rect);

impl Within {
    /// Returns the element's role, or `None` if it is off screen.
    fn role(&self, element: &Element) -> Answer<String> {
        let Some(role) = element.string("AXRole")? else { return Ok(None) };
        // Chromium collapses text that has scrolled away into an empty box at the edge, so such
        // text is hidden. An empty box with another role may still have visible children.
        let unseen = element.bounds()?.is_some_and(|bounds| {
            if bounds.width > 1 && bounds.height > 1 {
                bounds.intersection(self.0).is_none()
            } else {
                role == "AXStaticText"
            }
        });
        Ok((!unseen).then_some(role))
    }
}

impl Tree for Within {
    type Node = Node;

    fn part(&self, Node { element, in_page }: &Node) -> Result<Part, Stalled> {
        let text = |name| element.string(name).map(Option::unwrap_or_default);
        let Some(role) = self.role(element)? else { return Ok(Part::Unseen) };
        Ok(match role.as_str() {
            "AXImage"
            | "AXScrollBar"
            | "AXSlider"
            | "AXSplitter"
            | "AXProgressIndicator"
            | "AXColumn" => Part::Unseen,
            "AXStaticText" if *in_page => Part::Words(text("AXValue")?),
            "AXStaticText" | "AXPopUpButton" => Part::Lines(text("AXValue")?),
            "AXTextField" | "AXTextArea" | "AXComboBox"
                if text("AXSubrole")? == "AXSecureTextField" =>
            {
                Part::Unseen
            }
            "AXTextField" | "AXTextArea" | "AXComboBox" => tree::labelled(
                &(text("AXTitle")? + &text("AXDescription")?),
                &element.shown_text()?.unwrap_or_default(),
            ),
            "AXButton" | "AXCheckBox" | "AXRadioButton" if !in_page => {
                Part::Lines(text("AXTitle")?)
            }
            role => Part::Group { inline: role == "AXLink", around: String::new() },
        })
    }

    fn children(&self, Node { element, in_page }: &Node) -> Result<Vec<Node>, Stalled> {
        let role = element.string("AXRole")?.unwrap_or_default();
        let shown = match role.as_str() {
            "AXTable" | "AXOutline" if !in_page => element.elements("AXVisibleRows")?,
            "AXList" if !in_page => element.elements("AXVisibleChildren")?,
            _ => None,
        };
        let children = if shown.is_some() { shown } else { element.elements("AXChildren")? };
        let in_page = *in_page || role == "AXWebArea";
        Ok(children.into_iter().flatten().map(|element| Node { element, in_page }).collect())
    }

    fn is_page(&self, node: &Node) -> Result<Option<bool>, Stalled> {
        let role = self.role(&node.element)?.filter(|role| {
            !["AXToolbar", "AXButton", "AXRadioButton", "AXOutline"].contains(&&**role)
        });
        Ok(role.map(|role| role == "AXWebArea"))
    }
}
