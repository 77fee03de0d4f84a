//! The OpenCL entry points and the ICD dispatch table.
