//! Tables as text.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::fuzzing::{damage, seeded};
use crate::{assert_read_or_named, read};

const NAMES: [&str; 4] = ["arm", "site", "dose", "note"];
const LINE_ENDS: &[&str] = &["\n", "\r\n", "\r"];

/// One way of saving a table.
#[derive(Debug, Clone)]
struct Dialect {
    separator: &'static str,
    line_end: &'static str,
    encoding: &'static str,
    quotes_all: bool,
    has_title: bool,
    ends_last_line: bool,
    is_compressed: bool,
}

prop_compose! {
    fn dialects()(
        separator in select(&[",", ";", "\t", " "][..]),
        line_end in select(LINE_ENDS),
        encoding in select(&["UTF-8", "UTF-8 with a mark", "UTF-16LE", "UTF-16BE"][..]),
        [quotes_all, has_title, ends_last_line, is_compressed] in any::<[bool; 4]>(),
    ) -> Dialect {
        Dialect { separator, line_end, encoding, quotes_all, has_title, ends_last_line, is_compressed }
    }
}

impl Dialect {
    fn save(&self, rows: &[Vec<String>]) -> Vec<u8> {
        let quoted = |field: &String| {
            let needs_quotes = field.contains(self.separator) || field.contains(['"', '\n']);
            if self.quotes_all || needs_quotes { format!("\"{}\"", field.replace('"', "\"\"")) } else { field.clone() }
        };
        let header = NAMES[..rows[0].len()].iter().map(|name| name.to_uppercase()).collect();
        let mut lines = if self.has_title { vec!["Our study, 2026".to_string(), String::new()] } else { Vec::new() };
        for row in [&header].into_iter().chain(rows) {
            lines.push(row.iter().map(quoted).collect::<Vec<_>>().join(self.separator));
        }
        lines.extend(self.ends_last_line.then(String::new));
        let text = lines.join(self.line_end);
        let marked = format!("\u{feff}{text}");
        let bytes = match self.encoding {
            "UTF-8" => text.into_bytes(),
            "UTF-16LE" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16BE" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => marked.into_bytes(),
        };
        if !self.is_compressed {
            return bytes;
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&bytes).unwrap();
        encoder.finish().unwrap()
    }
}

fn tables(field: &'static str) -> impl Strategy<Value = Vec<Vec<String>>> {
    let field = prop::string::string_regex(field).unwrap().boxed();
    (2..=NAMES.len()).prop_flat_map(move |width| vec(vec(field.clone(), width), 1..8))
}

/// Anything that fits on a line, and is not blank.
const ONE_LINE: &str = "[ ,;\t\"]{0,2}[a-c0-9é語😀][a-c0-9 ,;\t\"'.]{0,5}";

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_saved_table_is_read_back(dialect in dialects(), rows in tables(ONE_LINE)) {
        prop_assert_eq!(read("t.csv", dialect.save(&rows), &NAMES[..rows[0].len()])?, rows);
    }

    /// Some such rows look like several rows with ditto marks, and are refused.
    #[test]
    fn fields_of_several_lines_are_read_back_or_refused(dialect in dialects(), rows in tables("[a-c][a-c ,;\n\"]{0,5}")) {
        match read("t.csv", dialect.save(&rows), &NAMES[..rows[0].len()]) {
            Ok(table) => prop_assert_eq!(table, rows),
            Err(error) => prop_assert!(error.to_string().contains("quotation mark"), "{error}"),
        }
    }

    #[test]
    fn ditto_marks_never_cost_a_row(
        separator in select(&[",", ";", "\t", " ", "  ", ", ", " ; "][..]),
        line_end in select(LINE_ENDS),
        last_name in select(&["", "remark", "\""][..]),
        rows in tables("[a-c0-9]|[a-c0-9]|[a-c0-9]|[a-c0-9]|\"|\"|5\"|\"x\""),
    ) {
        // The last column is not asked for, unless it has its usual name.
        let mut header = NAMES[..rows[0].len()].to_vec();
        if !last_name.is_empty() {
            header.pop();
        }
        let wanted = header.clone();
        header.extend((!last_name.is_empty()).then_some(last_name));
        let lines = [header.join(separator)].into_iter().chain(rows.iter().map(|row| row.join(separator)));
        let text: String = lines.map(|line| line + line_end).collect();
        if let Ok(table) = read("t.csv", text.clone(), &wanted) {
            prop_assert_eq!(table.len(), rows.len(), "{:?}", text);
        }
    }

    #[test]
    fn damaged_text_never_panics(
        dialect in dialects(),
        rows in tables(ONE_LINE),
        damage in damage(&["\"", "\n", "\r", ",", ";", "\0", "\u{feff}", "\narm,site\n", "\nsite;x;arm\n"]),
    ) {
        assert_read_or_named("t.csv", damage.done_to(dialect.save(&rows)), &NAMES[..2]);
    }

    #[test]
    fn arbitrary_bytes_never_panic(start in select(&["", "arm\n", "arm,site\n"][..]), bytes in vec(any::<u8>(), 0..200)) {
        assert_read_or_named("t.csv", [start.as_bytes(), &bytes].concat(), &NAMES[..1]);
    }
}

#[test]
fn a_note_of_several_lines_is_one_field() {
    let table = read("t.csv", "arm,\"Note\n(free text)\",site\na,\"tired,\nbut well\",b\n", &["arm", "site"]);
    assert_eq!(table.unwrap(), [["a", "b"]]);
}

#[test]
fn a_ditto_mark_in_a_header_is_refused() {
    for start in ["", "arm,site,note\n7,8,z\n"] {
        let text = format!("{start}arm,site,\"\n1,2,x\n3,4,\"\n5,6,y\n");
        assert!(read("t.csv", text, &NAMES[..2]).unwrap_err().to_string().contains("quotation mark"));
    }
}

#[test]
fn a_row_of_two_ditto_marks_is_not_taken_for_an_empty_one() {
    for separator in ["\t", " ", ","] {
        assert!(read("t.csv", "arm,site\n1,2\n\",\"\n".replace(',', separator), &NAMES[..2]).is_err());
    }
}

#[test]
fn joined_files_are_each_read_by_their_own_header() {
    for second in ["site,arm\n4,3\n", "\u{feff}Site, Arm\n4,3\n", "note,site,arm\nx,4,3\n"] {
        assert_eq!(read("t.csv", format!("arm,site\n1,2\n{second}"), &NAMES[..2]).unwrap(), [["1", "2"], ["3", "4"]]);
    }
    assert_eq!(read("t.csv", "\u{feff}arm\n1\n\u{feff}arm\n2\n", &NAMES[..1]).unwrap(), [["1"], ["2"]]);
}

#[test]
fn an_error_gives_the_line_whatever_ends_it() {
    for line_end in LINE_ENDS {
        let error = read("t.csv", "arm,site\n1,2\n\n3\n".replace('\n', line_end), &NAMES[..2]).unwrap_err();
        assert_eq!(error.to_string(), "t.csv: line 4 (data row 2): it has 1 fields and the header has 2");
    }
}
