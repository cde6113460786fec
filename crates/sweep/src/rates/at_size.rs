//! The bounds at one point of a path, as `welfare bounds` prints them.

use std::f64::consts::LN_10;
use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use serde_json::json;
use welfare_core::{PaperBranch, PathBounds, ResourcePath};
use welfare_tables::{Error, Result, aligned, brief, significant};

/// What `welfare bounds` says. It displays as that command's text, and serialises as its JSON.
#[derive(Debug, Clone, Copy)]
pub struct BoundsAtSize {
    path: ResourcePath,
    bounds: PathBounds,
}

impl BoundsAtSize {
    /// The bounds where a path has this `L`.
    pub fn new(path: ResourcePath, log_factor: f64) -> Result<Self> {
        let bounds = path.bounds_at(log_factor).map_err(|cause| Error::Input(cause.to_string()))?;
        Ok(Self { path, bounds })
    }

    /// The name of Algorithm 1's branch, and its degree if it has one.
    fn branch(&self) -> (&'static str, Option<u32>) {
        match self.bounds.paper_branch {
            PaperBranch::PlugIn => ("plug-in", None),
            PaperBranch::Hybrid { degree, .. } => ("hybrid", Some(degree)),
            PaperBranch::Constant => ("constant", None),
            PaperBranch::Polynomial { degree } => ("polynomial", Some(degree)),
        }
    }
}

/// The number with this logarithm, as [`brief`] gives it, even if no `f64` holds it.
fn brief_exp(ln: f64) -> String {
    let value = libm::exp(ln);
    if value.is_normal() {
        return brief(value);
    }
    let power = (ln / LN_10).floor();
    let digits = significant(libm::exp(ln - power * LN_10), 3);
    if digits < 10.0 { format!("{digits}e{power}") } else { format!("1e{}", power + 1.0) }
}

impl Display for BoundsAtSize {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { path, bounds } = self;
        let [d, t, rho] = [bounds.log_factor - 1.0, bounds.ln_t, bounds.ln_rho].map(brief_exp);
        writeln!(out, "{path} at L = {}, epsilon = {}", bounds.log_factor, path.epsilon)?;
        writeln!(out, "d = {d}, t = {t}, rho = {rho} ({})\n", bounds.regime)?;
        let (of_risk, of_length) = ((bounds.ln_rho, "rho"), (bounds.ln_rho / 2.0, "√rho"));
        let (approximate, universal) = ("normal limit: approximate", "holds for every protocol");
        let lines = [
            ("minimax risk, at most", bounds.ln_upper, of_risk, approximate),
            ("minimax risk, at least", bounds.ln_lower, of_risk, universal),
            ("honest 90% length, at most", bounds.ln_length_upper, of_length, approximate),
            ("honest 90% length, at least", bounds.ln_length_lower, of_length, universal),
            ("Algorithm 1's squared bias at ties", bounds.ln_paper_squared_bias, of_risk, approximate),
        ];
        let lines = lines.map(|(name, ln, (ln_unit, unit), standing)| {
            [name.into(), brief_exp(ln), format!("{} {unit}", brief_exp(ln - ln_unit)), standing.into()]
        });
        writeln!(out, "{}", aligned(["quantity", "value", "which is", "standing"], lines))?;
        match self.branch() {
            (name, Some(degree)) => write!(out, "Algorithm 1 takes its {name} branch, of degree {degree}."),
            (name, None) => write!(out, "Algorithm 1 takes its {name} branch."),
        }
    }
}

impl Serialize for BoundsAtSize {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let (Self { path, bounds }, (branch, degree)) = (self, self.branch());
        json!({
            "log_factor": bounds.log_factor,
            "scale": path.scale,
            "d_power": path.d_power,
            "log_power": path.log_power,
            "epsilon": path.epsilon,
            "regime": bounds.regime,
            "ln_t": bounds.ln_t,
            "ln_rho": bounds.ln_rho,
            "upper_over_rho": bounds.upper_over_rho(),
            "lower_over_rho": bounds.lower_over_rho(),
            "length_upper_over_root_rho": bounds.length_upper_over_root_rho(),
            "length_lower_over_root_rho": bounds.length_lower_over_root_rho(),
            "paper_branch": branch,
            "paper_degree": degree,
            "paper_squared_bias_over_rho": libm::exp(bounds.ln_paper_squared_bias - bounds.ln_rho),
            "ln_paper_squared_bias": bounds.ln_paper_squared_bias,
        })
        .serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_size_are_shown() {
        // e^1000 = 1.970·10^434.
        let shown = [0.0, 1000.0, -1000.0, 500.0 * LN_10 - 1e-6].map(brief_exp);
        assert_eq!(shown, ["1", "1.97e434", "5.08e-435", "1e500"]);
    }
}
