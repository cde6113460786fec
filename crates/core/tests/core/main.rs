//! The library against brute force, published values and its own guarantees.

mod asymptotic;
mod channel_bound;
mod channels;
mod decisions;
mod engines;
mod golden;
mod grouped_messages;
mod groups;
mod guarantees;
mod methods;
mod reference;
mod script;
mod second_rule;
mod tapered;
mod totals;

use welfare_core::{Design, Estimator, Layout, Model, Options, Pattern, Procedure, Size};

fn design(n: u64, d: u64, epsilon: f64) -> Design {
    Design::new(n, d, epsilon, Model::default()).unwrap()
}

fn fit(name: &str, options: Options, design: &Design) -> Procedure {
    Estimator::new(name, options).unwrap().fit(design).unwrap()
}

fn tuned(name: &str, design: &Design) -> Procedure {
    fit(name, Options::default(), design)
}

fn pattern(layout: Layout) -> Pattern {
    Pattern { layout, baseline: None }
}

fn constant(theta: f64) -> Pattern {
    pattern(Layout::Constant(Size::Theta(theta)))
}

#[track_caller]
fn assert_close(ours: f64, theirs: f64, relative: f64) {
    assert!((ours - theirs).abs() <= relative * theirs.abs() + 1e-13, "{ours} against {theirs}");
}
