//! Adapters that connect plan-exec to a real machine.
