//! Built-in functions other than maths and images.
