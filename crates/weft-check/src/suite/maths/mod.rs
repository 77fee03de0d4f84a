//! The accuracy of maths functions and conversions.

mod accuracy;
mod conversions;
mod exact_values;
mod half_storage;
mod outputs;
mod real;
mod reference;
