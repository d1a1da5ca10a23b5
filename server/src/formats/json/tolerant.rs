//! Lets no single odd value cost a whole JSON file.
//!
//! `Tolerant` stands between serde's derived readers and the parser. A number in quotes, or `2.0`
//! for an id, is converted. Any other value of the wrong kind becomes one that means "unknown":
//! empty, 0, or -1 for a signed whole number. So a reader declares its indexes signed, and its
//! counts unsigned. The values that were lost so are counted, for a warning.

use std::cell::Cell;
use std::fmt::{self, Formatter};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

/// A larger number is an unsigned subtraction that has wrapped around.
const LARGEST: f64 = i64::MAX as f64;

/// A parser, or one of the parts that serde hands from a parser to a reader.
pub struct Tolerant<'a, T> {
    inner: T,
    lost: &'a Cell<u64>,
}

impl<'a, T> Tolerant<'a, T> {
    pub fn new(inner: T, lost: &'a Cell<u64>) -> Self {
        Self { inner, lost }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Any,
    Flag,
    /// With the least and the greatest that fit.
    Whole(i64, i64),
    Number,
    Text,
    List,
    Object,
}

/// Gives a reader's visitor the kind of value that it asked for.
struct Converter<'a, V> {
    visitor: V,
    wanted: Kind,
    lost: &'a Cell<u64>,
}

impl<'de, V: Visitor<'de>> Converter<'_, V> {
    fn unknown<E: Error>(self) -> Result<V::Value, E> {
        let visitor = self.visitor;
        match self.wanted {
            Kind::Any => visitor.visit_unit(),
            Kind::Flag => visitor.visit_bool(false),
            Kind::Whole(least, _) => visitor.visit_i64(least.max(-1)),
            Kind::Number => visitor.visit_f64(0.0),
            Kind::Text => visitor.visit_str(""),
            Kind::List => visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<()>())),
            Kind::Object => visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>())),
        }
    }

    fn lose<E: Error>(self) -> Result<V::Value, E> {
        self.lost.set(self.lost.get() + 1);
        self.unknown()
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Converter<'_, V> {
    type Value = V::Value;

    fn expecting(&self, out: &mut Formatter) -> fmt::Result {
        self.visitor.expecting(out)
    }

    /// Producers write null for a name or a list that they lack, which loses nothing.
    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        match self.wanted {
            Kind::Whole(..) | Kind::Number => self.lose(),
            _ => self.unknown(),
        }
    }

    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.visitor.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<V::Value, D::Error> {
        self.visitor.visit_some(Tolerant::new(json, self.lost))
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<V::Value, E> {
        match self.wanted {
            Kind::Any | Kind::Flag => self.visitor.visit_bool(value),
            _ => self.lose(),
        }
    }

    #[inline]
    fn visit_i64<E: Error>(self, value: i64) -> Result<V::Value, E> {
        match self.wanted {
            Kind::Whole(least, most) if !(least..=most).contains(&value) => self.lose(),
            Kind::Any | Kind::Whole(..) | Kind::Number => self.visitor.visit_i64(value),
            Kind::Text => self.visitor.visit_string(value.to_string()),
            _ => self.lose(),
        }
    }

    #[inline]
    fn visit_u64<E: Error>(self, value: u64) -> Result<V::Value, E> {
        match i64::try_from(value) {
            Ok(value) => self.visit_i64(value),
            Err(_) if self.wanted == Kind::Any => self.visitor.visit_u64(value),
            Err(_) => self.lose(),
        }
    }

    #[inline]
    fn visit_f64<E: Error>(self, value: f64) -> Result<V::Value, E> {
        match self.wanted {
            Kind::Any => self.visitor.visit_f64(value),
            Kind::Number if value.abs() < LARGEST => self.visitor.visit_f64(value),
            Kind::Whole(..) if value.abs() < LARGEST => self.visit_i64(value.round() as i64),
            _ => self.lose(),
        }
    }

    #[inline]
    fn visit_str<E: Error>(self, text: &str) -> Result<V::Value, E> {
        if matches!(self.wanted, Kind::Any | Kind::Text) {
            return self.visitor.visit_str(text);
        }
        match (text.trim().parse(), text.trim().parse()) {
            (Ok(whole), _) => self.visit_i64(whole),
            (_, Ok(number)) => self.visit_f64(number),
            _ => self.lose(),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<V::Value, A::Error> {
        match self.wanted {
            Kind::Any | Kind::List => self.visitor.visit_seq(Tolerant::new(list, self.lost)),
            _ => IgnoredAny.visit_seq(list).and_then(|_| self.lose()),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<V::Value, A::Error> {
        match self.wanted {
            Kind::Any | Kind::Object => self.visitor.visit_map(Tolerant::new(object, self.lost)),
            _ => IgnoredAny.visit_map(object).and_then(|_| self.lose()),
        }
    }
}

/// Defines the methods of `Deserializer` that ask for a kind of value.
macro_rules! wanting {
    ($($method:ident($($unused:ty),*) => $wanted:expr,)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, D::Error> {
            let (wanted, lost) = ($wanted, self.lost);
            self.inner.deserialize_any(Converter { visitor, wanted, lost })
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Tolerant<'_, D> {
    type Error = D::Error;

    wanting! {
        deserialize_any() => Kind::Any,
        deserialize_bool() => Kind::Flag,
        deserialize_i64() => Kind::Whole(i64::MIN, i64::MAX),
        deserialize_u32() => Kind::Whole(0, u32::MAX.into()),
        deserialize_u64() => Kind::Whole(0, i64::MAX),
        deserialize_f64() => Kind::Number,
        deserialize_string() => Kind::Text,
        deserialize_seq() => Kind::List,
        deserialize_map() => Kind::Object,
        deserialize_struct(&'static str, &'static [&'static str]) => Kind::Object,
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let (wanted, lost) = (Kind::Any, self.lost);
        self.inner.deserialize_option(Converter {
            visitor,
            wanted,
            lost,
        })
    }

    /// `RawValue` is read so.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_ignored_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 f32 char str bytes byte_buf unit unit_struct tuple tuple_struct enum identifier
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Tolerant<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Tolerant::new(json, self.lost))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Tolerant<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_element_seed(Tolerant::new(seed, self.lost))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Tolerant<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(Tolerant::new(seed, self.lost))
    }
}

/// A part of a file that was set aside as text.
pub fn from_str<'de, T: Deserialize<'de>>(text: &'de str, lost: &Cell<u64>) -> Option<T> {
    T::deserialize(Tolerant::new(
        &mut serde_json::Deserializer::from_str(text),
        lost,
    ))
    .ok()
}
