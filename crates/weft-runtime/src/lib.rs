//! Contexts, memory, programs, events and the command graph.
