//! The simulator, the metrics and the reports.

mod scenes;
