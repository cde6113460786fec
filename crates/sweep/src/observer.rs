//! How a caller follows long work.

/// Follows a sweep.
pub trait Observer: Sync {
    /// A stage with this much work begins.
    fn stage(&self, name: &'static str, work: u64);
    /// Some of the stage's work is done.
    fn advance(&self, work: u64);
    /// Something that the user should know, such as a damaged file that was made good.
    fn notice(&self, message: &str);
    /// What the work has long been waiting for, said once a second, or that it no longer is.
    fn waiting(&self, _words: Option<&str>) {}
}

/// An [`Observer`] that shows nothing.
pub struct Silent;

impl Observer for Silent {
    fn stage(&self, _: &'static str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn notice(&self, _: &str) {}
}
