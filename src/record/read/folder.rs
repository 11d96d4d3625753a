//! A folder of recordings as one timeline.
