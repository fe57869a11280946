//! Recovers the script that turns one schedule into another.
