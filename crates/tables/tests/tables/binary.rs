//! Parquet files and workbooks.

use flate2::Crc;
use proptest::prelude::*;
use welfare_tables::{Column, Kind, ParquetWriter, Value};

use crate::fuzzing::{damage, seeded};
use crate::{assert_read_or_named, read};

const NAMES: [&str; 3] = ["arm", "site", "dose"];

/// A file of two equal row groups.
fn parquet(rows: &[(i64, String, f64)], is_compressed: bool) -> Vec<u8> {
    let kinds = NAMES.iter().zip([Kind::Integer, Kind::Text, Kind::Float]);
    let columns: Vec<_> = kinds.map(|(name, kind)| (name.to_string(), kind, kind == Kind::Text)).collect();
    let mut writer = ParquetWriter::new(Vec::new(), "t.parquet".as_ref(), &columns, is_compressed).unwrap();
    for _ in 0..2 {
        let group = [
            Column::Integers(rows.iter().map(|row| row.0).collect()),
            Column::Runs(rows.iter().map(|row| (Value::Text(&row.1), 1)).collect()),
            Column::Floats(rows.iter().map(|row| row.2).collect()),
        ];
        writer.write(rows.len(), group).unwrap();
    }
    writer.finish(&[]).unwrap()
}

/// A ZIP archive without compression, so that damage to a member gets past the checksum.
fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut bytes, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in members {
        let mut checksum = Crc::new();
        checksum.update(content);
        let sizes = [checksum.sum(), content.len() as u32, content.len() as u32, name.len() as u32];
        let entry = [&b"\x14\0\0\0\0\0\0\0\x21\0"[..], sizes.map(u32::to_le_bytes).as_flattened()].concat();
        let offset = (bytes.len() as u32).to_le_bytes();
        directory.extend([&b"PK\x01\x02\x14\0"[..], &entry, &[0; 10], &offset, name.as_bytes()].concat());
        bytes.extend([&b"PK\x03\x04"[..], &entry, name.as_bytes(), content].concat());
    }
    let count = (members.len() as u16).to_le_bytes();
    let extent = [directory.len() as u32, bytes.len() as u32].map(u32::to_le_bytes);
    [&bytes, &directory, &b"PK\x05\x06\0\0\0\0"[..], &count, &count, extent.as_flattened(), &[0; 2]].concat()
}

const SHEET: &str = r#"<worksheet><dimension ref="A2:C4"/><sheetData>
<row r="2"><c r="A2" t="str"><v>arm</v></c><c r="B2" t="str"><v>site</v></c><c r="C2" t="str"><v>dose</v></c></row>
<row r="4"><c r="A4"><v>1</v></c><c r="B4" t="inlineStr"><is><t>York</t></is></c><c r="C4"><v>2.5</v></c></row>
</sheetData></worksheet>"#;

fn workbook(sheet: &[u8]) -> Vec<u8> {
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    archive(&[
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/workbook.xml", br#"<workbook><sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>"#),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml").as_bytes()),
        ("xl/worksheets/sheet1.xml", sheet),
    ])
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn parquet_is_read_back(rows in prop::collection::vec((any::<i64>(), "[ab é]{0,2}", -1e9..1e9), 1..40), compress: bool) {
        let table = read("t.parquet", parquet(&rows, compress), &NAMES)?;
        let parsed = table.iter().map(|row| (row[0].parse().unwrap(), row[1].clone(), row[2].parse().unwrap()));
        prop_assert_eq!(parsed.collect::<Vec<_>>(), [rows.clone(), rows].concat());
    }

    #[test]
    fn damaged_parquet_never_panics(damage in damage(&["\0", "\u{7f}", "PAR1"]), compress: bool) {
        let rows: Vec<_> = (0..9).map(|row| (row * row, format!("s{}", row % 3), 0.5)).collect();
        assert_read_or_named("t.parquet", damage.done_to(parquet(&rows, compress)), &NAMES);
    }

    #[test]
    fn a_damaged_workbook_never_panics(damage in damage(&["<", ">", "\"", "ZZ", "</row>", "<c/>", " t=\"s\""])) {
        assert_read_or_named("t.xlsx", damage.done_to(workbook(SHEET.as_bytes())), &NAMES);
        assert_read_or_named("t.xlsx", workbook(&damage.done_to(SHEET)), &NAMES);
    }
}

#[test]
fn a_sheet_is_read_below_and_between_empty_rows() {
    assert_eq!(read("t.xlsx", workbook(SHEET.as_bytes()), &NAMES).unwrap(), [["1", "York", "2.5"]]);
}

#[test]
fn a_stray_cell_in_the_far_corner_is_named() {
    let stray = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>"#;
    let error = read("t.xlsx", workbook(SHEET.replace("</sheetData>", stray).as_bytes()), &NAMES).unwrap_err();
    assert!(error.to_string().starts_with("t.xlsx"), "{error}");
}

/// The low bit of a count in a page's header is its sign.
#[test]
fn no_flipped_bit_in_parquet_ends_the_process() {
    let sound = parquet(&[(1, "a".into(), 0.5), (2, "b".into(), 1.5)], false);
    for bit in 0..8 * sound.len() {
        let mut bytes = sound.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert_read_or_named("t.parquet", bytes, &NAMES);
    }
}

#[test]
fn a_footer_that_claims_two_billion_row_groups_is_refused() {
    // In Thrift's compact form: field 4, a list of structures, and its length.
    let footer = b"\x49\xfc\xff\xff\xff\xff\x07";
    let file = [&b"PAR1"[..], footer, &[footer.len() as u8, 0, 0, 0], b"PAR1"].concat();
    assert!(read("t.parquet", file, &NAMES).unwrap_err().to_string().contains("its footer is damaged"));
}
