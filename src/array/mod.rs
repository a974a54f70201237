//! Hydrophone geometry, and bearings from the delays between channels.
//!
//! A line array cannot tell left from right: a bearing is the half-angle of a cone around the line, 0° ahead.

mod clicks;
mod sensor;
mod settings;
mod wavefront;
mod whistles;

pub use clicks::ClickDelays;
pub use sensor::Sensor;
pub use settings::{Group, Settings};
pub use whistles::WhistleBearings;
