//! Tests of clicks.
