//! The form in which a fitted [`Procedure`] is stored.
//!
//! It is made of numbers and names alone, so the crate's own types can change without changing
//! what stored bytes mean. These structs are part of the format that `docs/architecture.md`
//! describes: a new shape gets a new name, and any other change needs a new format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::design::{Blocks, Design};
use crate::error::{Error, Result};
use crate::procedure::{Procedure, SecondRule};
use crate::rule::{Knots, Polynomial, Rule, Shape, Term};

/// A shape's name and its constants.
type StoredShape = (String, Vec<f64>);

/// A rule's constant, and each term's weight, pilot shape and evaluation shape.
type StoredRule = (f64, Vec<(f64, StoredShape, StoredShape)>);

/// A [`Procedure`] without its design, in a layout that does not change within a format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredProcedure {
    /// The baseline, the pilot and the evaluation block.
    blocks: [u64; 3],
    /// The number of groups, and whether the messages are private.
    channel: (u64, bool),
    method: String,
    interval: String,
    radius: f64,
    worst_mse: f64,
    least_favourable: f64,
    rule: StoredRule,
    /// The blocks, the rule and the radius of an interval that is not centred on the estimate.
    second: Option<([u64; 3], StoredRule, f64)>,
}

fn store_shape(shape: &Shape) -> StoredShape {
    let (name, numbers) = match shape {
        Shape::One => ("one", Vec::new()),
        Shape::Identity => ("identity", Vec::new()),
        Shape::Abs => ("abs", Vec::new()),
        Shape::Inside(cut) => ("inside", vec![*cut]),
        Shape::SignOutside(cut) => ("sign-outside", vec![*cut]),
        Shape::Polynomial(polynomial) => ("polynomial", [&[polynomial.radius], &polynomial.even[..]].concat()),
        Shape::Linear(knots) => ("linear", knots.points().iter().flat_map(|(x, g)| [*x, *g]).collect()),
        Shape::SoftSlope(sharpness) => ("soft-slope", vec![*sharpness]),
        Shape::SoftIntercept(sharpness) => ("soft-intercept", vec![*sharpness]),
    };
    (name.into(), numbers)
}

fn restore_shape((name, numbers): &StoredShape) -> Result<Shape> {
    Ok(match (name.as_str(), &numbers[..]) {
        ("one", []) => Shape::One,
        ("identity", []) => Shape::Identity,
        ("abs", []) => Shape::Abs,
        ("inside", [cut]) => Shape::Inside(*cut),
        ("sign-outside", [cut]) => Shape::SignOutside(*cut),
        ("polynomial", [radius, even @ ..]) if !even.is_empty() => {
            Shape::Polynomial(Polynomial { radius: *radius, even: even.into() })
        }
        ("linear", _) => {
            Shape::Linear(Arc::new(Knots::new(numbers.as_chunks().0.iter().map(|[x, g]| (*x, *g)).collect())?))
        }
        ("soft-slope", [sharpness]) => Shape::SoftSlope(*sharpness),
        ("soft-intercept", [sharpness]) => Shape::SoftIntercept(*sharpness),
        _ => return Err(Error::Invalid(format!("a stored rule has the unknown shape `{name}`"))),
    })
}

fn store_rule(rule: &Rule) -> StoredRule {
    let terms = rule.terms.iter().map(|term| (term.weight, store_shape(&term.pilot), store_shape(&term.evaluation)));
    (rule.constant, terms.collect())
}

fn restore_rule((constant, terms): &StoredRule) -> Result<Rule> {
    let term = |(weight, pilot, evaluation): &(f64, StoredShape, StoredShape)| {
        Ok(Term { weight: *weight, pilot: restore_shape(pilot)?, evaluation: restore_shape(evaluation)? })
    };
    Ok(Rule { constant: *constant, terms: terms.iter().map(term).collect::<Result<_>>()? })
}

impl StoredProcedure {
    /// All that is needed to restore a procedure, apart from its design.
    pub fn new(procedure: &Procedure) -> Self {
        let store_second = |second: &SecondRule| (second.blocks.into(), store_rule(&second.rule), second.radius);
        Self {
            blocks: procedure.blocks.into(),
            channel: (procedure.design.groups(), procedure.design.is_private()),
            method: procedure.method.clone(),
            interval: procedure.interval.name().into(),
            radius: procedure.radius,
            worst_mse: procedure.worst_mse,
            least_favourable: procedure.least_favourable,
            rule: store_rule(&procedure.rule),
            second: procedure.second.as_ref().map(store_second),
        }
    }

    /// The procedure, given the design that it was fitted to.
    pub fn restore(&self, design: &Design) -> Result<Procedure> {
        let design = design.with_channel(self.channel.0, self.channel.1)?;
        let restore_second = |(blocks, rule, radius): &([u64; 3], StoredRule, f64)| -> Result<SecondRule> {
            Ok(SecondRule {
                blocks: Blocks::from(*blocks).checked(&design)?,
                rule: restore_rule(rule)?,
                radius: *radius,
            })
        };
        Ok(Procedure {
            design,
            blocks: Blocks::from(self.blocks).checked(&design)?,
            rule: restore_rule(&self.rule)?,
            second: self.second.as_ref().map(restore_second).transpose()?,
            method: self.method.clone(),
            interval: self.interval.parse()?,
            radius: self.radius,
            worst_mse: self.worst_mse,
            least_favourable: self.least_favourable,
        })
    }
}
