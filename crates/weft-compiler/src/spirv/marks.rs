//! What the reader leaves in a portable module for features that OpenCL C lacks. Program binaries hold these names.

/// An appending array of `{ i64, ptr }`: the number that stands for a function's address, and the function.
pub const FUNCTION_TABLE: &str = "weft.function_pointers";

/// Metadata of a variable that the host reads and writes: the name that it asks for.
pub const HOST_NAME: &str = "weft.host_name";

/// The function of `cl_intel_devicelib_assert`. It takes the expression, the file, the line, the function, and three
/// global and three local ids.
pub const ASSERTION_FAILED: &str = "__devicelib_assert_fail";
