//! What the CPU device wants of the runtime: which thread runs a launch, and what its first code assumes.

use std::time::Duration;

use weft_runtime::Mode;
use weft_runtime::program::{FirstCode, Launch};

/// The longest launch for which saving a thread switch matters.
const BRIEF: Duration = Duration::from_micros(500);
/// The most work-items of a launch that counts as brief while nothing is known of its kernel.
const BRIEF_ITEMS: u64 = 256;

/// From this many work-items on, what knowing the local size saves outweighs the risk of a second compilation.
const LARGE: u64 = 1 << 20;
/// The same for groups that are columns, where it saves far more.
const LARGE_IN_COLUMNS: u64 = 1 << 16;

pub fn mode(launch: &Launch) -> Mode {
    let is_brief = launch.expected_time().map_or(launch.work_items() <= BRIEF_ITEMS, |time| time < BRIEF);
    if is_brief { Mode::Brief } else { Mode::Long }
}

pub fn first_code(launch: &Launch) -> FirstCode {
    // Code for any local size has its vectors along dimension 0, so groups that are columns leave them nearly empty.
    let [x, y, z] = launch.range.local_size;
    let has_columns = x <= 4 && y * z >= 8;
    match launch.work_items() {
        LARGE_IN_COLUMNS.. if has_columns => FirstCode::ThisLocalSize,
        LARGE.. => FirstCode::ThisLocalSizeQuickly,
        // Code for any size would leave all lanes but one empty.
        2.. if [x, y, z] == [1; 3] => FirstCode::ThisLocalSizeQuickly,
        _ => FirstCode::AnyLocalSize,
    }
}
