//! The kink of `|τ|` at a tie: the bias that it causes, and the polynomials and priors that it leads to.

use welfare_core::{MatchedPriors, Side, chebyshev_approximation};

use super::risks::GUIDE;
use crate::chart::{Axis, BLACK, Chart, Dash, Fill, GREY, Marker, Panel, Style, pale};
use crate::numbers::strata;
use crate::pool::Group;

const PRIOR_DEGREE: u32 = 8;

fn bias_panel(group: &Group, chart: &mut Chart) -> Option<Panel> {
    let biases = group.pool.results().iter().map(|results| &results.exhibits.biases);
    let comparable = biases.filter(|curves| curves.first().is_some_and(|curve| *curve.design.model() == group.model));
    let curves = comparable.max_by_key(|curves| {
        (curves[0].points.last().map(|end| end.0.min(4.0) as u32), curves.len(), curves[0].design.d())
    })?;
    // One rule with a vast bias would flatten the others.
    let mut panel = Panel::new(
        format!("bias at d = {}", strata(curves[0].design.d())),
        Axis::linear("τ/σ"),
        Axis::linear("(E T − |τ|) / σ").up_to(2.0),
    );
    panel.curve("no bias", Style::line(pale(GREY), Dash::Solid), |_| 0.0);
    for (number, curve) in curves.iter().enumerate() {
        let style = group.pool.style(&curve.estimator);
        chart.key(&curve.estimator, style.joined());
        panel.series(&curve.estimator, style.bare_line(), curve.points.iter().copied());
        panel.series(&curve.estimator, style, curve.points.iter().copied().skip(2 * number % 24).step_by(24));
    }
    Some(panel)
}

fn polynomial_panel(chart: &mut Chart) -> Panel {
    let mut panel = Panel::new("approximations of |x|", Axis::linear("x"), Axis::linear("polynomial of degree D"));
    let along = || (-100..=100).map(|step| f64::from(step) / 100.0);
    panel.series("|x|", chart.key("|x|", Style::line(pale(GREY), Dash::Solid)), along().map(|x| (x, x.abs())));
    for (degree, style) in [(2, Style::line(BLACK, Dash::Dotted)), (4, GUIDE), (12, Style::line(BLACK, Dash::Solid))] {
        let coefficients = chebyshev_approximation(degree);
        let value = |x: f64| coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient);
        let name = format!("D = {degree}");
        panel.series(&name, chart.key(&name, style), along().map(|x| (x, value(x))));
    }
    panel
}

fn prior_panel(chart: &mut Chart) -> Panel {
    let mut panel =
        Panel::new(format!("priors of degree {PRIOR_DEGREE}"), Axis::linear("θ/α"), Axis::linear("prior mass"));
    let priors = MatchedPriors::of_degree(PRIOR_DEGREE);
    for (side, colour, fill) in [(Side::Low, BLACK, Fill::Solid), (Side::High, GREY, Fill::Pale)] {
        let name = format!("{side} prior");
        let style = chart.key(&name, Style::marker(colour, Marker::Circle).filled(fill));
        let mirrored =
            |(x, mass): (f64, f64)| if x == 0.0 { vec![(x, mass)] } else { vec![(-x, mass / 2.0), (x, mass / 2.0)] };
        for (x, mass) in priors.magnitudes(side).flat_map(mirrored) {
            panel.series(&name, style.bare_line(), [(x, 0.0), (x, mass)]);
            panel.series(&name, style, [(x, mass)]);
        }
    }
    panel
}

pub(super) fn kink(group: &Group) -> Option<Chart> {
    let mut chart = Chart::default();
    chart.panels = vec![bias_panel(group, &mut chart)?, polynomial_panel(&mut chart), prior_panel(&mut chart)];
    chart.caption = format!(
        "The kink. Left: the computed bias of each per-column rule against the contrast, in units of σ = d/(δ√n). Middle: the Chebyshev \
         polynomials that the paper's estimator puts in the place of |x|. Right: two priors whose moments agree up to order {} and whose \
         means of |θ| differ; the lower bounds rest on them.",
        PRIOR_DEGREE + 1
    );
    Some(chart)
}
