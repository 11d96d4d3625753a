//! Samples of which task causes an event.
