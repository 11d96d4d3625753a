//! The config file, which holds the defaults.
