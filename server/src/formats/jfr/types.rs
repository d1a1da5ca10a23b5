//! The types of a chunk, which say how each event and constant is laid out.

use rustc_hash::FxHashMap;

use super::fields::{Fields, Text};

/// Neither the description of the types nor a value is nested deeper.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Bytes(u64),
    Number,
    Text,
    Fields,
}

pub struct Field {
    pub name: String,
    pub type_id: u64,
    /// It holds the key of a constant.
    pub is_constant: bool,
    pub is_array: bool,
}

pub struct Type {
    pub name: String,
    pub layout: Layout,
    pub fields: Vec<Field>,
}

#[derive(Default)]
pub struct Types(pub FxHashMap<u64, Type>);

impl Types {
    /// From the body of the metadata event: strings, and then a tree of elements.
    pub fn parse(mut event: Fields) -> Option<Self> {
        let (_start, _duration, _id) = (event.number()?, event.number()?, event.number()?);
        let strings = (0..event.number()?).map(|_| match event.text()? {
            Text::Inline(text) => Some(text),
            Text::Constant(_) => None,
        });
        let strings = strings.collect::<Option<Vec<_>>>()?;
        let mut types = Self::default();
        types.element(&mut event, &strings, &mut Vec::new(), 0)?;
        Some(types)
    }

    /// A field is added to `siblings`.
    fn element(
        &mut self,
        event: &mut Fields,
        strings: &[String],
        siblings: &mut Vec<Field>,
        depth: usize,
    ) -> Option<()> {
        (depth < MAX_DEPTH).then_some(())?;
        let string = |event: &mut Fields| Some(&**strings.get(event.number()? as usize)?);
        let kind = string(event)?;
        let attributes = (0..event.number()?).map(|_| Some((string(event)?, string(event)?)));
        let attributes = attributes.collect::<Option<FxHashMap<_, _>>>()?;
        let mut fields = Vec::new();
        for _ in 0..event.number()? {
            self.element(event, strings, &mut fields, depth + 1)?;
        }
        let get = |key| attributes.get(key).copied();
        // No Java name is longer, and each is copied.
        let name = || {
            get("name")
                .filter(|name| name.len() < 1024)
                .map(str::to_owned)
        };
        if kind == "field" {
            siblings.push(Field {
                name: name()?,
                type_id: get("class")?.parse().ok()?,
                is_constant: get("constantPool") == Some("true"),
                is_array: get("dimension").is_some_and(|dimension| dimension != "0"),
            });
        } else if kind == "class" {
            // JDK 9 and 10 put this before each of their names.
            let name = name()?.trim_start_matches("com.oracle.").to_owned();
            let layout = match &*name {
                "boolean" | "byte" => Layout::Bytes(1),
                "float" => Layout::Bytes(4),
                "double" => Layout::Bytes(8),
                "char" | "short" | "int" | "long" => Layout::Number,
                "java.lang.String" => Layout::Text,
                _ => Layout::Fields,
            };
            self.0.insert(
                get("id")?.parse().ok()?,
                Type {
                    name,
                    layout,
                    fields,
                },
            );
        }
        Some(())
    }

    /// Passes one value, which has at least one byte.
    pub fn skip(&self, of: &Type, bytes: &mut Fields, depth: usize) -> Option<()> {
        match of.layout {
            Layout::Bytes(count) => bytes.bytes(count).map(drop),
            Layout::Number => bytes.number().map(drop),
            Layout::Text => bytes.text().map(drop),
            Layout::Fields if of.fields.is_empty() || depth == MAX_DEPTH => None,
            Layout::Fields => {
                (of.fields.iter()).try_for_each(|field| self.skip_field(field, bytes, depth + 1))
            }
        }
    }

    pub fn skip_field(&self, field: &Field, bytes: &mut Fields, depth: usize) -> Option<()> {
        let count = if field.is_array { bytes.number()? } else { 1 };
        if field.is_constant {
            return (0..count).try_for_each(|_| bytes.number().map(drop));
        }
        let of = self.0.get(&field.type_id)?;
        (0..count).try_for_each(|_| self.skip(of, bytes, depth))
    }
}
