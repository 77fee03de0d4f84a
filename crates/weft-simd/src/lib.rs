//! Barrier regions and the work-item vectoriser.
