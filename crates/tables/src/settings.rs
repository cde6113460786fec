//! TOML settings as a tree whose every value knows its file, line and key.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;
use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{At, Error, Result};
use crate::source::decoded;

/// Far more than any typed file, and little enough to parse at once.
const MAX_BYTES: u64 = 1 << 20;

/// The text of a settings file of at most 1 MiB.
pub fn read_settings(path: &Path) -> Result<String> {
    let (file, mut text) = (File::open(path).at(path)?, Vec::new());
    decoded(&file).take(MAX_BYTES + 1).read_to_end(&mut text).at(path)?;
    if text.len() as u64 > MAX_BYTES {
        let size = file.metadata().at(path)?.len().max(MAX_BYTES + 1);
        return Err(Error::at(path, format!("the file has {size} bytes, past the limit of 1 MiB")));
    }
    String::from_utf8(text).map_err(|_| Error::at(path, "the file is not UTF-8 text; save it as UTF-8"))
}

/// The known word that is most like a mistyped one.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let word = word.chars().take(100).collect::<String>().to_lowercase();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&word, other) + strsim::jaro_winkler(&word, other);
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

#[derive(Debug, Clone)]
enum Content {
    Text(String),
    Integer(i128),
    Float(f64),
    List(Vec<Node>),
    Table(Vec<Node>),
    /// A truth value or a date, as it was typed.
    Word(String),
}

/// One value of a settings file.
#[derive(Debug, Clone)]
pub struct Node {
    source: Rc<str>,
    /// 0 for a value from the command line or for a whole file.
    line: usize,
    /// As it was typed. The items of a list have the list's key.
    key: Rc<str>,
    content: Content,
}

struct Parsed<'a> {
    source: Rc<str>,
    text: &'a str,
    /// The byte at which each line starts. It is empty for values from the command line or a function's arguments.
    line_starts: Vec<usize>,
}

impl Parsed<'_> {
    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    fn failure(&self, failure: &toml::de::Error) -> Error {
        let offset = failure.span().map_or(0, |span| span.start);
        let start = self.text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |feed| feed + 1);
        let line: String = self.text[start..].lines().next().unwrap_or_default().trim().chars().take(80).collect();
        let is_repeated = failure.message().contains("duplicate") && line.starts_with('[') && !line.starts_with("[[");
        let hint =
            if is_repeated { format!("; a table that repeats is written `[{line}]` each time") } else { String::new() };
        self.node(offset, "".into(), Content::Word(String::new()))
            .error(format!("{}, in `{line}`{hint}", failure.message()))
    }

    fn node(&self, offset: usize, key: Rc<str>, content: Content) -> Node {
        Node { source: self.source.clone(), line: self.line(offset), key, content }
    }

    fn table(&self, table: &DeTable) -> Content {
        Content::Table(table.iter().map(|(key, value)| self.convert(key.get_ref().as_ref().into(), value)).collect())
    }

    fn convert(&self, key: Rc<str>, value: &Spanned<DeValue>) -> Node {
        let content = match value.get_ref() {
            DeValue::String(text) => Content::Text(text.to_string()),
            DeValue::Integer(number) => match i128::from_str_radix(number.as_str(), number.radix()) {
                Ok(number) => Content::Integer(number),
                Err(_) if number.radix() == 10 => Content::Float(number.as_str().parse().unwrap_or(f64::INFINITY)),
                Err(_) => Content::Float(f64::INFINITY),
            },
            DeValue::Float(number) => Content::Float(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Array(items) => Content::List(items.iter().map(|item| self.convert(key.clone(), item)).collect()),
            DeValue::Table(table) => self.table(table),
            DeValue::Boolean(_) | DeValue::Datetime(_) => Content::Word(self.text[value.span()].into()),
        };
        self.node(value.span().start, key, content)
    }
}

impl Node {
    /// Stands for the path of settings that were given as a function's arguments. Nobody sees their text, so
    /// messages name no line of it. Other files are relative to the working folder.
    pub const ARGUMENTS: &str = "<arguments>";

    /// The top table of a file's text. `path` is for messages.
    pub fn document(path: &Path, text: &str) -> Result<Self> {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let line_starts = if path == Self::ARGUMENTS { Vec::new() } else { starts.collect() };
        let parsed = Parsed { source: path.display().to_string().into(), text, line_starts };
        let table = DeTable::parse(text).map_err(|failure| parsed.failure(&failure))?;
        Ok(Self { line: 0, ..parsed.node(0, "".into(), parsed.table(table.get_ref())) })
    }

    /// The value of a command-line option: an inline table, or else a bare name.
    pub fn argument(option: &str, text: &str) -> Result<Self> {
        let parsed = Parsed { source: option.into(), text: text.trim(), line_starts: Vec::new() };
        if !parsed.text.starts_with('{') {
            return Ok(parsed.node(0, "".into(), Content::Text(parsed.text.into())));
        }
        Ok(parsed.convert("".into(), &DeValue::parse(parsed.text).map_err(|failure| parsed.failure(&failure))?))
    }

    /// The file and the line of this value, for a message.
    pub fn place(&self) -> String {
        if self.line == 0 { self.source.to_string() } else { format!("{}: line {}", self.source, self.line) }
    }

    /// An error at this value.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::Input(format!("{}: {cause}", self.place()))
    }

    /// Puts this value's place on another library's error.
    pub fn blame<T>(&self, result: std::result::Result<T, impl Display>) -> Result<T> {
        result.map_err(|cause| self.error(cause))
    }

    fn expected(&self, wanted: &str) -> Error {
        let found = match &self.content {
            Content::Text(text) => format!("the text {:?}", text.chars().take(60).collect::<String>()),
            Content::Integer(number) => number.to_string(),
            Content::Float(number) => format!("{number:?}"),
            Content::List(_) => "a list".into(),
            Content::Table(_) => "a table".into(),
            Content::Word(word) => word.clone(),
        };
        self.error(format!("`{}` must be {wanted}, not {found}", self.key))
    }

    /// Whether two values say the same, whatever their layout and comments, apart from one key.
    pub fn says_the_same(&self, other: &Self, apart_from: &str) -> bool {
        match (&self.content, &other.content) {
            (Content::List(ours), Content::List(theirs)) | (Content::Table(ours), Content::Table(theirs)) => {
                let [ours, theirs] = [ours, theirs].map(|nodes| nodes.iter().filter(|node| !node.has_key(apart_from)));
                ours.clone().count() == theirs.clone().count()
                    && ours.zip(theirs).all(|(a, b)| a.key == b.key && a.says_the_same(b, apart_from))
            }
            _ => self.scalar().is_ok_and(|ours| other.scalar() == Ok(ours)),
        }
    }

    /// Letter case does not count in a key.
    fn has_key(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// Whether the value is a number, as opposed to one in quotes.
    pub fn is_number(&self) -> bool {
        matches!(self.content, Content::Integer(_) | Content::Float(_))
    }

    /// The value as true or false.
    pub fn boolean(&self) -> Result<bool> {
        match &self.content {
            Content::Word(word) if word == "true" => Ok(true),
            Content::Word(word) if word == "false" => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    /// The text as a keyword, in which letter case and surrounding spaces do not count.
    pub fn keyword(&self) -> Result<String> {
        Ok(self.text()?.trim().to_lowercase())
    }

    /// Whether the value is a table.
    pub fn is_table(&self) -> bool {
        matches!(self.content, Content::Table(_))
    }

    /// The value of a key, if this is a table that has it.
    pub fn child(&self, key: &str) -> Option<&Self> {
        let Content::Table(fields) = &self.content else { return None };
        fields.iter().find(|field| field.has_key(key))
    }

    /// The text of a value in quotes.
    pub fn text(&self) -> Result<&str> {
        if let Content::Text(text) = &self.content { Ok(text) } else { Err(self.expected("text in quotes")) }
    }

    /// Text, a number or a truth value, as text.
    pub fn scalar(&self) -> Result<String> {
        match &self.content {
            Content::Text(text) | Content::Word(text) => Ok(text.clone()),
            Content::Integer(number) => Ok(number.to_string()),
            Content::Float(_) => Ok(self.number()?.to_string()),
            _ => Err(self.expected("text or a number")),
        }
    }

    /// The text as one of a type's names.
    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.keyword()?.parse().map_err(|cause| self.error(format!("{}: {cause}", self.key)))
    }

    /// The value as a finite number.
    pub fn number(&self) -> Result<f64> {
        match self.content {
            Content::Integer(number) => Ok(number as f64),
            Content::Float(number) if number.is_finite() => Ok(number + 0.0),
            _ => Err(self.expected("a finite number")),
        }
    }

    /// The value as a whole number, however it is written: `1e6`, `1_000_000` or `1000000.0`.
    pub fn whole(&self) -> Result<u64> {
        let number = match self.content {
            Content::Integer(number) => number,
            Content::Float(number) if number.fract() == 0.0 => number as i128,
            _ => return Err(self.expected("a whole number")),
        };
        i64::try_from(number)
            .ok()
            .and_then(|number| number.try_into().ok())
            .ok_or_else(|| self.expected("from 0 to 2^63 - 1"))
    }

    /// The items of a list, which may not be empty. Any other value is a list of itself.
    pub fn items(&self) -> Result<&[Node]> {
        match &self.content {
            Content::List(items) if items.is_empty() => Err(self.error(format!("`{}` is an empty list", self.key))),
            _ => Ok(self.items_if_any()),
        }
    }

    /// The items of a list, which may be empty. Any other value is a list of itself.
    pub fn items_if_any(&self) -> &[Node] {
        if let Content::List(items) = &self.content { items } else { std::slice::from_ref(self) }
    }

    /// The fields of a table that has no key but these.
    pub fn fields(&self, known: &[&str]) -> Result<Fields<'_>> {
        let Content::Table(fields) = &self.content else { return Err(self.expected("a table")) };
        for (place, field) in fields.iter().enumerate() {
            let key = &field.key;
            if !known.iter().any(|known| field.has_key(known)) {
                let nearest = nearest(key, known.iter().copied());
                return Err(field.error(format!("unknown key `{key}`; the nearest known key here is `{nearest}`")));
            }
            if fields[..place].iter().any(|earlier| earlier.has_key(key)) {
                return Err(field.error(format!("`{key}` is given twice; letter case does not count")));
            }
        }
        Ok(Fields { table: self, fields })
    }
}

/// The fields of a table whose keys have been checked.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    table: &'a Node,
    fields: &'a [Node],
}

impl<'a> Fields<'a> {
    /// The value of a key, if it is there.
    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.table.child(key)
    }

    /// The value of a key that must be there.
    pub fn require(self, key: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| self.table.error(format!("`{key}` is missing")))
    }

    /// The value of a key, if it is there, as `read` gives it.
    pub fn read<T>(self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The one of these keys that is there, if any, and its value. Two are an error.
    pub fn one_of<'k>(self, keys: &[&'k str]) -> Result<Option<(&'k str, &'a Node)>> {
        let named = |field: &'a Node| Some((*keys.iter().find(|key| field.has_key(key))?, field));
        let mut given = self.fields.iter().filter_map(named);
        match (given.next(), given.next()) {
            (Some((a, _)), Some((b, second))) => Err(second.error(format!("both `{a}` and `{b}` are given; keep one"))),
            (first, _) => Ok(first),
        }
    }
}
