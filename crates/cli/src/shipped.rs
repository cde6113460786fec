//! The experiments that are built into the binary.

macro_rules! shipped {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../", env!("WELFARE_EXPERIMENTS"), "/", $name, ".toml")))),+]
    };
}

/// Each one's name and text.
pub(crate) const SHIPPED: &[(&str, &str)] = shipped![
    "dense",
    "intermediate",
    "saturated",
    "ties",
    "log-gain",
    "resource",
    "two-strata",
    "ate",
    "elbow",
    "consistency",
    "collapse",
    "paired-tv",
    "reach",
    "near-ties",
    "levels",
    "rivals",
    "mechanisms"
];

/// The name that asks `init` for a trial's protocol, and not an experiment.
pub(crate) const PROTOCOL: &str = "protocol";

/// The names that `init` takes.
pub(crate) fn shipped_names() -> Vec<&'static str> {
    SHIPPED.iter().map(|shipped| shipped.0).chain([PROTOCOL]).collect()
}
