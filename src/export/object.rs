//! Writes JSON objects field by field into a buffer, and keeps track of which figures are estimates.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::model::Known;
use crate::text::printable;
use crate::units::Unit;

/// Figures this large are written without a fraction, which means nothing and takes long to print.
const WHOLE: std::ops::Range<f64> = 1e7..1e19;

/// Compact JSON that also escapes the characters that JSON allows but a terminal acts on.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if text.bytes().all(|byte| byte <= b'~') {
            return out.write_all(text.as_bytes());
        }
        for (original, shown) in text.chars().zip(printable(text).chars()) {
            if original == shown { write!(out, "{original}")? } else { write!(out, "\\u{:04x}", u32::from(original))? }
        }
        Ok(())
    }
}

/// An object that is being written. It ends with `"estimates"`, the names of its estimated figures, if it has any.
pub struct Object<'a> {
    out: &'a mut Vec<u8>,
    empty: bool,
    estimates: Vec<&'static str>,
}

impl Object<'_> {
    pub fn write(out: &mut Vec<u8>, fill: impl FnOnce(&mut Object)) {
        out.push(b'{');
        let mut object = Object { out, empty: true, estimates: Vec::new() };
        fill(&mut object);
        let estimates = std::mem::take(&mut object.estimates);
        if !estimates.is_empty() {
            object.field("estimates", estimates);
        }
        out.push(b'}');
    }

    /// Names are literals that need no escaping.
    fn name(&mut self, name: &'static str) {
        if !std::mem::take(&mut self.empty) {
            self.out.push(b',');
        }
        self.out.push(b'"');
        self.out.extend_from_slice(name.as_bytes());
        self.out.extend_from_slice(b"\":");
    }

    pub fn field(&mut self, name: &'static str, value: impl Serialize) {
        self.name(name);
        // Numbers, strings and lists of them always go into a vector.
        let _ = value.serialize(&mut Serializer::with_formatter(&mut *self.out, TerminalSafe));
    }

    /// A field that is left out where there is nothing to say.
    pub fn optional(&mut self, name: &'static str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.field(name, value);
        }
    }

    /// A field that is `true`, or left out.
    pub fn flag(&mut self, name: &'static str, set: bool) {
        self.optional(name, set.then_some(true));
    }

    /// Lists `name` among the estimates.
    pub fn mark(&mut self, name: &'static str, estimated: bool) {
        if estimated {
            self.estimates.push(name);
        }
    }

    /// A figure that is `null` where unknown.
    pub fn figure<T: Unit>(&mut self, name: &'static str, figure: Known<T>) {
        match figure.map(|figure| figure.get()) {
            Some(large) if WHOLE.contains(&large) => self.field(name, (large + 0.5) as u64),
            other => self.field(name, other),
        }
        self.mark(name, figure.is_some_and(|figure| figure.estimated));
    }

    /// A figure that is left out where unknown.
    pub fn extra<T: Unit>(&mut self, name: &'static str, figure: Known<T>) {
        if figure.is_some() {
            self.figure(name, figure);
        }
    }

    pub fn object(&mut self, name: &'static str, fill: impl FnOnce(&mut Object)) {
        self.name(name);
        Object::write(self.out, fill);
    }

    /// An object, or `null` where there is no `item`.
    pub fn nullable<T>(&mut self, name: &'static str, item: Option<T>, fill: impl FnOnce(&mut Object, T)) {
        match item {
            Some(item) => self.object(name, |object| fill(object, item)),
            None => self.field(name, ()),
        }
    }

    pub fn list<T>(
        &mut self,
        name: &'static str,
        items: impl IntoIterator<Item = T>,
        mut fill: impl FnMut(&mut Object, T),
    ) {
        self.name(name);
        self.out.push(b'[');
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.out.push(b',');
            }
            Object::write(self.out, |object| fill(object, item));
        }
        self.out.push(b']');
    }
}
