//! The click stages.

pub fn bench(_criterion: &mut criterion::Criterion) {}
