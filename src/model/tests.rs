//! Frames of synthetic machines against their right answers.
