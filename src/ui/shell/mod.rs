//! The header, the timeline, the key line and prompts, and the terminal itself.
