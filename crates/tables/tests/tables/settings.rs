//! Settings as TOML.

use proptest::prelude::*;
use welfare_tables::{Node, Result};

use crate::fuzzing::{damage, seeded};

const SOUND: &str = "a = 1_000\nb = [0.5, 'é', { a = 0x1f }, true]\n# note\n[c]\na = 2026-01-02\n[[c.b]]\na = 1e6\n";

fn document(text: &str) -> Result<Node> {
    Node::document("s.toml".as_ref(), text)
}

/// Asks every value for every type, and collects the errors.
fn visit(node: &Node, errors: &mut Vec<String>) {
    let tries = [node.number().err(), node.whole().err(), node.scalar().err(), node.fields(&["a", "b", "c"]).err()];
    errors.extend(tries.iter().flatten().map(ToString::to_string));
    let children = ["a", "b", "c"].into_iter().filter_map(|key| node.child(key));
    children.flat_map(Node::items_if_any).for_each(|child| visit(child, errors));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn values_keep_their_content_and_line(
        whole in 0..=i64::MAX as u64,
        number in prop::num::f64::NORMAL | prop::num::f64::NEGATIVE | prop::num::f64::POSITIVE,
        text in "[a-z é#=\"\\[]{0,9}",
        blanks in 0..5usize,
    ) {
        let top = document(&format!("{}A = {whole}\r\nb = {number:e}\nc = '{text}'", "\n".repeat(blanks)))?;
        let fields = top.fields(&["a", "b", "c"])?;
        prop_assert_eq!(fields.require("a")?.whole()?, whole);
        prop_assert_eq!(fields.require("b")?.number()?, number);
        prop_assert_eq!(fields.require("c")?.text()?, text);
        prop_assert_eq!(fields.require("c")?.place(), format!("s.toml: line {}", blanks + 3));
    }

    #[test]
    fn damaged_settings_never_panic(damage in damage(&["[", "]", "{", "}", "=", "\"", "'", "\n", "\r", ".", "é", "\\u"])) {
        let (text, mut errors) = (String::from_utf8_lossy(&damage.done_to(SOUND)).into_owned(), Vec::new());
        for parsed in [document(&text), Node::argument("s.toml", &format!("{{{}}}", text.replace('\n', ",")))] {
            match parsed {
                Ok(node) => visit(&node, &mut errors),
                Err(error) => errors.push(error.to_string()),
            }
        }
        prop_assert!(errors.iter().all(|error| error.starts_with("s.toml: ")), "{errors:?}");
    }
}

#[test]
fn a_huge_hexadecimal_number_is_not_read_as_decimal() {
    let top = document(&format!("a = 0x1{}", "0".repeat(40))).unwrap();
    assert!(top.child("a").unwrap().number().is_err());
}

#[test]
fn deep_nesting_is_an_error() {
    for text in [format!("a = {}", "[".repeat(100_000)), format!("{}a = 1", "a.".repeat(100_000))] {
        assert!(document(&text).is_err());
    }
}
