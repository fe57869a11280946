//! How a step is refused.

/// Why a step does not apply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StepError(pub(crate) String);

pub(super) type Result<T = ()> = std::result::Result<T, StepError>;

/// Returns a [`StepError`] with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::StepError(format!($($message)+)).into());
        }
    };
}
pub(crate) use require;
