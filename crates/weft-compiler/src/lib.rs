//! Front ends, lowering passes and back ends.
