//! Chooses a schedule and writes it as a script.
