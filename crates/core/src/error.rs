/// A value that the model, an estimator or a stated limit does not allow.
///
/// The message names the value and the cause. Callers that read files add the place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// The result of a constructor that validates its arguments.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] unless the condition holds. A comparison with NaN does not hold.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
