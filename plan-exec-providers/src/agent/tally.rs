//! Sums of tokens and money, in which a cost that is unknown stays unknown.

use plan_exec_core::operation::{Usage, Usd};

/// What a call used if it is known to have used nothing.
pub(super) fn nothing() -> Usage {
    Usage { cost: Some(Usd::default()), ..Usage::default() }
}

/// For an agent that says 0 when it has no price for its model.
pub(super) fn priced(input_tokens: u64, output_tokens: u64, dollars: f64) -> Usage {
    let unpriced = dollars == 0.0 && (input_tokens, output_tokens) != (0, 0);
    Usage { input_tokens, output_tokens, cost: Usd::try_from(dollars).ok().filter(|_| !unpriced) }
}

pub(super) fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

pub(super) fn sum(a: Usage, b: Usage) -> Usage {
    Usage {
        input_tokens: total([a.input_tokens, b.input_tokens]),
        output_tokens: total([a.output_tokens, b.output_tokens]),
        cost: a.cost.zip(b.cost).map(|(a, b)| a + b),
    }
}

/// Whether a running total can include an earlier one. One that has shrunk was counted afresh.
pub(super) fn follows(earlier: Usage, total: Usage) -> bool {
    earlier.input_tokens <= total.input_tokens
        && earlier.output_tokens <= total.output_tokens
        && earlier.cost.zip(total.cost).is_none_or(|(earlier, total)| earlier <= total)
}

/// What a running total has gained.
pub(super) fn since(earlier: Usage, total: Usage) -> Usage {
    Usage {
        input_tokens: total.input_tokens.saturating_sub(earlier.input_tokens),
        output_tokens: total.output_tokens.saturating_sub(earlier.output_tokens),
        cost: total.cost.map(|cost| cost - earlier.cost.unwrap_or_default()),
    }
}
