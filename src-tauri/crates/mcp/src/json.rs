//! JSON that is kept as text. Parts of a message share the buffer that it was read into.

use crate::Chunks;
use bytestring::ByteString;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

/// One valid JSON value, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Json(pub(crate) ByteString);

/// An object that is opened one level deep, in its own order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object(Vec<(ByteString, Json)>);

impl Json {
    pub const NULL: Self = Self(ByteString::from_static("null"));
    pub const EMPTY_OBJECT: Self = Self(ByteString::from_static("{}"));

    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        serde_json::to_string(value).map_or(Self::NULL, |text| Self(text.into()))
    }

    pub fn from_text(text: &str) -> serde_json::Result<Self> {
        let raw: &RawValue = serde_json::from_str(text)?;
        // Line ends can stand only between tokens.
        Ok(Self(raw.get().replace(['\n', '\r'], " ").into()))
    }

    pub fn list<'a>(items: impl IntoIterator<Item = &'a Self>) -> Self {
        let between = items.into_iter().flat_map(|item| [",", item.text()]).skip(1);
        Self(["["].into_iter().chain(between).chain(["]"]).collect::<Vec<_>>().concat().into())
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// A copy that does not keep the whole read buffer alive.
    pub fn detached(&self) -> Self {
        Self(self.text().into())
    }

    /// Equal but for spaces, escapes and the order of keys. Numbers must be written alike.
    pub fn same_as(&self, other: &Self) -> bool {
        fn sorted(object: &Object) -> Vec<(&str, &Json)> {
            let mut members: Vec<_> = object.iter().collect();
            members.sort_by_key(|(key, _)| *key);
            members
        }
        if self == other {
            return true;
        }
        if let (Some(ours), Some(theirs)) = (self.object(), other.object()) {
            let (ours, theirs) = (sorted(&ours), sorted(&theirs));
            return ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(ours, theirs)| ours.0 == theirs.0 && ours.1.same_as(theirs.1));
        }
        match (self.items(), other.items()) {
            (Some(ours), Some(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().zip(&theirs).all(|(ours, theirs)| ours.same_as(theirs))
            }
            _ => self.string().is_some_and(|text| other.string() == Some(text)),
        }
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(&self.0).ok()
    }

    pub fn string(&self) -> Option<Cow<'_, str>> {
        self.parse::<Text>().map(|text| text.0)
    }

    pub fn object(&self) -> Option<Object> {
        Some(self.parse::<Members>()?.sharing(&self.0))
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        Some(self.parse::<Vec<&RawValue>>()?.into_iter().map(|item| Self::within(&self.0, item)).collect())
    }

    pub(crate) fn within(source: &ByteString, part: &RawValue) -> Self {
        Self(source.slice_ref(part.get()))
    }
}

impl Object {
    /// Empty for a value that is no object.
    pub fn of(value: &impl Serialize) -> Self {
        Json::of(value).object().unwrap_or_default()
    }

    pub fn with(mut self, key: &'static str, value: Json) -> Self {
        self.set(key, value);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(key, value)| (&**key, value))
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn string(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key)?.string()
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        self.get(key)?.parse()
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key)?.object()
    }

    pub fn set(&mut self, key: &'static str, value: Json) {
        match self.0.iter_mut().find(|(name, _)| &**name == key) {
            Some((_, old)) => *old = value,
            None => self.0.push((ByteString::from_static(key), value)),
        }
    }

    /// Adds a key that is known not to be there yet.
    pub fn push(&mut self, key: &str, value: Json) {
        self.0.push((key.into(), value));
    }

    pub fn remove(&mut self, key: &str) -> Option<Json> {
        let value = self.get(key).cloned()?;
        self.0.retain(|(name, _)| &**name != key);
        Some(value)
    }

    pub fn to_json(&self) -> Json {
        Json(self.start(usize::MAX).into())
    }

    /// The object's text, cut once it has `length` bytes. Nothing beyond that is copied.
    pub fn start(&self, length: usize) -> String {
        let mut text = String::with_capacity(self.size().min(length));
        self.pieces(
            |piece| text += &piece[..piece.ceil_char_boundary(length.saturating_sub(text.len()))],
            |value, add| add(value.text()),
        );
        text
    }

    /// The length of its text.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(key, value)| key.len() + value.0.len() + r#""":,"#.len()).sum::<usize>().max(1)
            + 1
    }

    pub(crate) fn write(&self, out: &mut Chunks) {
        let out = std::cell::RefCell::new(out);
        self.pieces(|piece| out.borrow_mut().text(piece), |value, _| out.borrow_mut().json(value));
    }

    fn pieces(&self, mut add: impl FnMut(&str), mut add_value: impl FnMut(&Json, &mut dyn FnMut(&str))) {
        add("{");
        for (index, (key, value)) in self.iter().enumerate() {
            add(if index == 0 { "" } else { "," });
            quote(key, &mut add);
            add(":");
            add_value(value, &mut add);
        }
        add("}");
    }
}

pub(crate) fn quote(text: &str, add: &mut impl FnMut(&str)) {
    match text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        true => add(Json::of(text).text()),
        false => ["\"", text, "\""].into_iter().for_each(add),
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Text<'_> {
    pub fn sharing(self, source: &ByteString) -> ByteString {
        match self.0 {
            Cow::Borrowed(text) => source.slice_ref(text),
            Cow::Owned(text) => text.into(),
        }
    }
}

pub(crate) struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl Members<'_> {
    pub fn sharing(self, source: &ByteString) -> Object {
        Object(
            self.0
                .into_iter()
                .map(|(key, value)| (key.sharing(source), Json::within(source, value)))
                .collect(),
        )
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        struct Collect;

        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Members)
            }
        }

        reader.deserialize_map(Collect)
    }
}
