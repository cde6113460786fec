//! Files as people save them give what a clean one gives, or a message that names the cause.

use crate::Study;
use crate::trial::{HEADER, PROTOCOL, ROWS};

fn each_field(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| line.split(',').map(&change).collect::<Vec<_>>().join(",") + "\n").collect()
}

fn variants(clean: &str) -> Vec<String> {
    let semicolons = clean.replace(',', ";").replace('.', ",");
    vec![
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.trim_end().into(),
        clean.replace(',', "\t"),
        clean.to_uppercase(),
        clean.replace('\n', "\n\n,,\n"),
        clean.replace('\n', ",,\n"),
        each_field(clean, |field| format!("\"{field}\"")),
        each_field(clean, |field| format!("  {field} ")),
        each_field(clean, |field| if field.parse::<u32>().is_ok() { format!("{field}.0") } else { field.into() }),
        format!("Our study, final\nexported today\n\n{clean}"),
        format!("\u{feff}Our study;;\r\n{}", semicolons.replace('\n', "\r\n")),
        semicolons,
    ]
}

#[test]
fn trial_files() {
    let study = Study::new();
    study.write("p.toml", format!("\u{feff}{}", PROTOCOL.replace('\n', "\r\n")));
    let table = |text: &str| (study.write("t.csv", text), study.ok("tabulate p.toml t.csv").out).1;
    let clean = format!("{HEADER}{ROWS}");
    variants(&clean).iter().for_each(|text| assert_eq!(table(text), table(&clean), "{text:?}"));

    let noted: String = clean.lines().map(|line| format!("{line},\"two\nlines\"\n")).collect();
    assert_eq!(table(noted.trim_end()), table(&clean));
    study.write("q.toml", PROTOCOL.replace("none", "süd"));
    study.write("t.csv", clean.replace("none", "Su\u{308}d"));
    assert_eq!(study.ok("tabulate q.toml t.csv").out, table(&clean));

    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    study.write("t.csv", &utf16);
    assert_eq!(study.ok("tabulate p.toml t.csv").out, table(&clean));
    let ambiguous = [
        (utf16[2..].to_vec(), "UTF-8"),
        (clean.replace("result", "age").into(), "two columns"),
        (clean.replace(',', "|").into(), "no header"),
        (clean.replace("A,20,", "A,\"1,020\",").into(), "thousands"),
        (clean.replace("74.5", "\"74,5\"").into(), "decimal mark"),
        (clean.replace(',', ";").replace("A;20;", "A;1.020;").into(), "thousands"),
        (clean.replace("74.5", "74,5").into(), "5 fields"),
        (HEADER.into(), "no participants"),
        ("state,age,arm,result,note\nA,1,none,1,\"x\nA,1,none,1\n".into(), "quotation"),
        ("state,age,arm,result,note\rA,1,none,1,\"x\rA,1,none,1,\rA,1,none,1,y\"\r".into(), "quotation"),
    ];
    for (bytes, cause) in ambiguous {
        study.write("t.csv", bytes);
        study.run("tabulate p.toml t.csv").assert_refused(&["t.csv", cause]);
    }
}

#[test]
fn pattern_and_rule_files() {
    let study = Study::new();
    let pattern = "--pattern {kind='file',path='f.csv'}";
    let files = [
        ("theta\n0.25\n-0.125\n0\n", pattern),
        ("weight,control,treated\n3,0.25,1\n1,0.5,0.125\n", pattern),
        ("x,g\n0,-0.5\n1.5,1\n", "--d 9 --estimator {name='table',path='f.csv'}"),
    ];
    for (clean, options) in files {
        let risk = |text: &str| {
            (
                study.write("f.csv", text),
                study.ok(&format!("risk --n 5000 --epsilon 1 --bounds any {options} --json")).out,
            )
                .1
        };
        variants(clean).iter().for_each(|text| assert_eq!(risk(text), risk(clean), "{text:?}"));
    }
}
