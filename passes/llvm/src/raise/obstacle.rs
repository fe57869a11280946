//! Why some loops cannot be raised.

use crate::ir::*;

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub culprit: Option<Value>,
    /// In the source's terms.
    pub reason: String,
}

pub type Result<T = (), E = Obstacle> = std::result::Result<T, E>;

pub fn refuse<T>(culprit: Value, reason: impl Into<String>) -> Result<T> {
    Err(Obstacle { culprit: Some(culprit), reason: reason.into() })
}

impl Obstacle {
    /// Says what the value that could not be followed was needed for.
    pub fn in_the_way_of(self, purpose: &str, user: Value) -> Obstacle {
        let culprit = self.culprit.filter(|culprit| culprit.location().is_some()).or(Some(user));
        Obstacle { culprit, reason: format!("{purpose} depends on {}", self.reason) }
    }
}

impl From<kiln_isl::Undecided> for Obstacle {
    fn from(why: kiln_isl::Undecided) -> Obstacle {
        Obstacle { culprit: None, reason: why.to_string() }
    }
}
