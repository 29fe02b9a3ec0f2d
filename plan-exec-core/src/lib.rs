//! The rules of plan-exec.
