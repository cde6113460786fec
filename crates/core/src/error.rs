/// Why there is no result. The message names the value and the cause, and callers that read files add the place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A value that the model, an estimator or a stated limit does not allow.
    #[error("{0}")]
    Invalid(String),
    /// A [`Method`](crate::Method) has failed to answer.
    #[error("{0}")]
    Method(String),
}

/// The result of a constructor that validates its arguments.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] unless the condition holds. A comparison with NaN does not hold.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
