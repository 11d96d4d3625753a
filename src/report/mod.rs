//! Summaries of many frames, for `run` and `report`.
