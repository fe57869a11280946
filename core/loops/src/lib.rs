//! Turns a schedule into loops, register tiles and buffers.
