//! What only a GPU device does, alone or in one context with the CPU.
