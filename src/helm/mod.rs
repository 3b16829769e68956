//! Helm 4.2.0's charts.

pub mod functions;
