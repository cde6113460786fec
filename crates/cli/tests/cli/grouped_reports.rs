//! Protocols with groups, and their reports.

use serde_json::{Value, json};

use crate::reports::{reordered, sites, without_ids};
use crate::trial::PROTOCOL;
use crate::{Study, number};

fn grouped(channel: &str, groups: u64) -> String {
    format!("channel = '{channel}'\ngroups = {groups}\n{PROTOCOL}")
}

fn described(study: &Study, protocol: &str) -> Value {
    study.write("q.toml", protocol);
    study.ok("protocol q.toml --json").json().remove(0)
}

fn fingerprint(study: &Study) -> String {
    study.ok("protocol p.toml --json").json()[0]["fingerprint"].as_str().unwrap().into()
}

/// The estimate may stray by seven times its worst RMSE: a false alarm about once in 10¹⁰ runs.
#[test]
fn both_channels_give_the_welfare_in_groups() {
    for (channel, groups, name) in
        [("hadamard", 3, "r.parquet"), ("signs", 3, "r.parquet"), ("hadamard", 4, "r.csv"), ("signs", 2, "r.csv")]
    {
        let study = sites(&grouped(channel, groups), 20_000);
        study.ok(&format!("privatize p.toml t.csv --out {name}"));
        let result = &study.ok(&format!("estimate p.toml {name} a.csv a.csv --json")).json()[0];
        let reach = 7.0 * number(result, "worst_mse").sqrt();
        assert!(reach < 0.03 && result["n"] == 320_000 && result["repeats"] == 160_000, "{result}");
        assert!((number(result, "estimate") - 0.75).abs() < reach, "{result}");
    }
}

#[test]
fn groups_change_the_fingerprint_and_stop_a_client_that_knows_of_none() {
    let study = Study::new();
    let [plain, one, two, three] =
        ["", "groups = 1", "groups = 2", "groups = 3"].map(|line| described(&study, &format!("{line}\n{PROTOCOL}")));
    assert!(plain == one && plain["groups"] == 1 && plain["treatment_probability"] == 0.5);
    assert!(two["fingerprint"] != one["fingerprint"] && two["fingerprint"] != three["fingerprint"]);
    assert!(two["groups"] == 2 && two.get("treatment_probability").is_none());
    assert_eq!(two["treatment_probabilities"], json!([0.5, 0.5, 0.5, 0.5]));
    for (value, words) in [("0", "1 to d = 4"), ("5", "1 to d = 4"), ("1.5", "whole"), ("'best'", "here is 4")] {
        study.write("q.toml", format!("groups = {value}\n{PROTOCOL}"));
        study.run("protocol q.toml").assert_refused(&["q.toml", words]);
    }
}

#[test]
fn a_report_must_name_one_of_the_groups() {
    for (channel, groups, message, words) in [
        ("hadamard", 3, "12", "0 to 11"),
        ("signs", 3, "g3x01", "names group 3, and the groups are 0 to 2"),
        ("signs", 3, "x01", "g, a group's number, x and 2"),
        ("signs", 3, "g-1x01", "a group's number"),
        ("signs", 3, "g1x0101", "2 hexadecimal digits"),
        ("signs", 1, "g0x01", "is not x and 2"),
    ] {
        let study = Study::new();
        study.write("p.toml", grouped(channel, groups));
        study.write("r.csv", format!("block,message,protocol\nvector,{message},{}\n", fingerprint(&study)));
        study.run("estimate p.toml r.csv").assert_refused(&["line 2", words]);
    }
}

#[test]
fn copies_without_ids_are_refused_in_groups_of_any_size() {
    for (channel, groups) in [("hadamard", 2), ("signs", 3), ("hadamard", 4), ("signs", 4)] {
        let study = sites(&grouped(channel, groups), 500);
        let [a, b] = ["a.csv", "b.csv"].map(|name| without_ids(&study.read(name)));
        study.write("old-a.csv", &a);
        study.write("old-b.csv", &b);
        study.write("pooled.csv", format!("{b}{a}"));
        study.write("sorted-a.csv", reordered(&a, |lines| lines.sort()));
        for again in ["a.csv", "pooled.csv"] {
            study.run(&format!("estimate p.toml old-a.csv {again}")).assert_refused(&["given twice", again]);
        }
        for files in ["old-a.csv old-b.csv", "sorted-a.csv old-b.csv"] {
            assert_eq!(study.ok(&format!("estimate p.toml {files} --json")).json()[0]["n"], 8000);
        }
    }
}

/// At ε = 10, two sites with the same 200 records in the same order send these very reports 94% of the time.
#[test]
fn sites_that_agree_by_chance_in_groups_of_one_stratum_are_not_taken_for_copies() {
    for (channel, messages) in [("hadamard", ["0", "5", "3", "6"]), ("signs", ["g0x00", "g2x01", "g1x01", "g3x00"])] {
        let study = Study::new();
        study.write("p.toml", grouped(channel, 4).replace("epsilon = 4", "epsilon = 10"));
        let fingerprint = fingerprint(&study);
        let reports = messages.map(|message| format!("vector,{message},{fingerprint}\n")).concat().repeat(50);
        for name in ["a.csv", "b.csv"] {
            study.write(name, format!("block,message,protocol\nbaseline,1,{fingerprint}\n{reports}"));
        }
        assert_eq!(study.ok("estimate p.toml a.csv b.csv --json").json()[0]["n"], 402);
    }
}

#[test]
fn better_groups_are_named_only_where_they_save_a_tenth() {
    let study = Study::new();
    let text = |protocol: &str| {
        study.write("p.toml", protocol);
        study.ok("protocol p.toml").out
    };
    assert!(text(PROTOCOL).contains("With `groups = 4`"));
    assert!(!text(&grouped("signs", 4)).contains("fewer people"));
    let strict = PROTOCOL.replace("epsilon = 4", "epsilon = 0.5");
    assert!(!text(&strict).contains("fewer people"));
    assert!(text(&format!("groups = 4\n{strict}")).contains("With `groups = 1`"));
    // Two groups have a little less noise here, and no more than a little.
    assert!(!text(&PROTOCOL.replace("epsilon = 4", "epsilon = 1.4")).contains("fewer people"));
}

#[test]
fn init_writes_a_protocol_with_the_best_groups_once() {
    let study = Study::new();
    study.ok("init protocol");
    // With six strata at ε = 2, ⌈d/G⌉·(e² + 2G − 1)² is 422, 324, 307 and 414 for G from 1 to 4, and 338 for 6.
    assert_eq!(study.ok("protocol protocol.toml --json").json()[0]["groups"], 3);
    study.run("init protocol").assert_refused(&["protocol.toml exists"]);
}
