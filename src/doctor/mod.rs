//! What can be measured here, why not the rest, and how to get it.
