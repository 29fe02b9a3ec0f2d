use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Tokens and money.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// The price, where the agent gives one.
    pub cost: Option<Usd>,
}

/// An amount of US dollars, exact to a millionth so that sums do not drift.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Usd {
    millionths: u64,
}

/// A figure that is not an amount of money.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("give an amount of US dollars, such as 5 or 2.50")]
pub struct InvalidAmount;

const MILLION: u64 = 1_000_000;

impl Usd {
    /// The next whole number of dollars above this amount.
    pub(crate) fn next_dollar(self) -> Self {
        Self { millionths: (self.millionths / MILLION + 1).saturating_mul(MILLION) }
    }
}

impl TryFrom<f64> for Usd {
    type Error = InvalidAmount;

    fn try_from(dollars: f64) -> Result<Self, InvalidAmount> {
        if !dollars.is_finite() || dollars < 0.0 {
            return Err(InvalidAmount);
        }
        Ok(Self { millionths: (dollars * MILLION as f64).round() as u64 })
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> f64 {
        amount.millionths as f64 / MILLION as f64
    }
}

impl FromStr for Usd {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        text.trim_start_matches('$').parse::<f64>().map_err(|_| InvalidAmount)?.try_into()
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { millionths: self.millionths.saturating_add(other.millionths) }
    }
}

/// Stops at zero.
impl Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { millionths: self.millionths.saturating_sub(other.millionths) }
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let below_a_cent = (1..MILLION / 100).contains(&self.millionths);
        write!(f, "${:.*}", if below_a_cent { 4 } else { 2 }, f64::from(*self))
    }
}
