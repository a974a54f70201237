//! Presence and effort.
