//! `figures --only`, `--where`, `--style` and `--format csv`.

use crate::{Study, assert_close, read_table};

const EXPERIMENT: &str = "replicates = 60\nestimators = ['minimax', 'plug-in', 'paper']\npatterns = 'ties'\n\
                          grid = { d = [4, 16], epsilon = 1, n = [1e4, 1e5, 1e6] }";

fn swept() -> Study {
    let study = Study::new();
    study.sweep(EXPERIMENT, "r");
    study
}

/// The `x` and `y` of one kind of row in a panel, where the series is `series`.
fn plotted(study: &Study, file: &str, [panel, kind, series]: [&str; 3]) -> Vec<(f64, f64)> {
    let rows = read_table(&study.path(file), &["panel", "kind", "series", "x", "y"]).into_iter();
    let chosen = rows.filter(|row| row[..3] == [panel, kind, series]);
    chosen.map(|row| (row[3].parse().unwrap(), row[4].parse().unwrap())).collect()
}

/// The number that first follows some text.
fn number_after(text: &str, start: &str) -> f64 {
    let rest = text.split_once(start).unwrap().1;
    rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap()].parse().unwrap()
}

#[test]
fn a_choice_of_figures_or_rows_removes_nothing() {
    let study = swept();
    study.ok("figures r");
    let before = study.snapshot("r/figures");
    assert_eq!(study.ok("figures r --only coverage,Precision").out.lines().count(), 2);
    assert_eq!(study.snapshot("r/figures"), before);
    let filtered = study.ok("figures r --where d=16 --where n=1e4");
    assert!(filtered.messages.contains("skipped precision"));
    assert!(study.snapshot("r/figures").keys().eq(before.keys()));
    assert!(study.read("r/figures/coverage.svg").contains("Only rows with d = 16, and with n = 1e4 are kept."));
    study.run("figures r --only covrage").assert_refused(&["nearest is `coverage`"]);
    study.run("figures r --only coverage,paired-tv --out o").assert_refused(&["paired-tv: it needs target"]);
    study.run("figures r --only coverage--level-0.5 --out o").assert_refused(&["these results give coverage"]);
    assert!(!study.path("o").exists());
}

#[test]
fn csv_has_the_summarys_numbers_within_the_limits() {
    let study = swept();
    let command = "figures r --only risk-vs-resource --where d=4 --format csv";
    let (file, series) = ("r/figures/risk-vs-resource.csv", ["1", "points", "plug-in"]);
    study.ok(command);
    let rows = study.summary("r").into_iter().filter(|row| row.d == 4 && row.estimator == "plug-in");
    let expected: Vec<_> = rows.map(|row| (row.t, row.mse.value.unwrap())).collect();
    assert_eq!((expected.len(), plotted(&study, file, series)), (3, expected.clone()));

    let (low, high) = (expected[1].0, 2.0 * expected[2].0);
    study.write("s.toml", format!("figure = [{{ name = 'risk-vs-resource', panel = 1, x = [{low}, {high}] }}]"));
    study.ok(&format!("{command} --style s.toml"));
    assert_eq!(plotted(&study, file, series), expected[1..]);
    let frame = plotted(&study, file, ["1", "frame", "frame"]);
    assert_close(frame[0].0, low, 1e-12);
    assert_close(frame[1].0, high, 1e-12);
}

#[test]
fn a_users_csv_is_never_replaced_or_removed() {
    let study = swept();
    study.ok("figures r --only precision --format csv");
    let mine = ["r/figures/coverage.csv", "r/figures/paired-tv.csv"];
    mine.iter().for_each(|name| study.write(name, "a,b\n1,2\n"));
    study.run("figures r --format csv").assert_refused(&["coverage.csv"]);
    assert!(study.ok("figures r").out.contains("precision.csv"));
    study.sweep("grid = { d = 4, epsilon = 1, n = 500 }", "r");
    assert!(!study.path("r/figures/precision.csv").exists());
    assert!(mine.iter().all(|name| study.read(name) == "a,b\n1,2\n"));
}

#[test]
fn a_style_sets_the_size_the_font_and_the_names() {
    let study = swept();
    study.write("look/serif.ttf", dejavu::serif::regular());
    let looks = "{ label = 'minimax', name = '=<b>&', color = '#123456', marker = 'star' }, \
                 { label = 'paper', name = 'Theirs' }, { label = 'absent' }";
    study.write("look/s.toml", format!("width = 89\nfont-size = 10\nfont = 'serif.ttf'\nestimator = [{looks}]"));
    let outcome = study.ok("figures r --style look/s.toml --format svg,csv --out o");
    assert!(outcome.messages.contains("line 4: no row has the label `absent`"), "{}", outcome.messages);
    for file in outcome.out.lines().filter(|file| file.ends_with("svg")) {
        let svg = study.read(file);
        let points = number_after(&svg, " width=\"");
        assert_close(points, 89.0 * 72.0 / 25.4, 1e-3);
        assert_close(number_after(&svg, "font-size=\"") * points / number_after(&svg, "viewBox=\"0 0 "), 10.0, 1e-3);
        assert!(svg.contains("href=\"#gu") && !svg.contains("<b>"), "{file}");
    }
    let svg = study.read("o/risk-vs-rate.svg");
    assert!(
        ["ratio of =&lt;b&gt;&amp; to", "the paper's rate", "Theirs", "#123456"].iter().all(|text| svg.contains(text))
    );
    assert!(!svg.contains("minimax") && study.read("o/risk-vs-resource.csv").contains(",'=<b>&,"));
    // The second time, the first PDF must be known as ours, with no SVG beside it.
    for _ in 0..2 {
        study.ok("figures r --style look/s.toml --only coverage --format pdf,png --out p");
    }
    study.write("example.toml", include_str!("../../../../examples/style.toml"));
    study.ok("figures r --style example.toml");
}

#[test]
fn bad_styles_are_refused_before_anything_is_written() {
    let study = swept();
    let cases = [
        ("\nwidht = 89", "line 2: unknown key `widht`; the nearest known key here is `width`"),
        ("width = 3.5", "from 30 to 600 mm"),
        ("width = 30\nfont-size = 20", "cannot hold its panels"),
        ("font = 's.toml'", "not a TrueType or OpenType font"),
        ("font = 'Times'", "no such file"),
        ("estimator = { label = 'paper', colour = '#+12345' }", "#rrggbb"),
        ("estimator = { label = 'paper', marker = 'sqare' }", "nearest is `square`"),
        ("estimator = { label = 'paper', name = 'minimax' }", "would both be named"),
        ("estimator = { label = 'paper', name = \"a\\nb\" }", "one line"),
        ("figure = { name = 'covrage' }", "nearest is `coverage`"),
        ("figure = { name = 'coverage', y = [1, 1] }", "below the second"),
        ("figure = { name = 'coverage', y = 1 }", "two numbers"),
        ("figure = { name = 'coverage', y = [-1e308, 1e308] }", "has a size from"),
        ("figure = { name = 'coverage', x = [0, 9] }", "logarithmic in panel 1 of coverage"),
        ("figure = { name = 'coverage', panel = 99, y = [0, 1] }", "`panel` must be from 1 to"),
    ];
    for (text, words) in cases {
        study.write("s.toml", text);
        study.run("figures r --only coverage --style s.toml --out o").assert_refused(&[words]);
        assert!(!study.path("o").exists());
    }
}
