//! Buffers, images, pipes and shared virtual memory.
