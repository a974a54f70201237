//! Tests of array.
