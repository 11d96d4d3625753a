//! Frames as text, JSON, CSV and Prometheus metrics.
