//! The accuracy of maths functions and conversions.
