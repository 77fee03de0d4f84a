//! Records where the time goes, when `weft run` asks for it.
//!
//! Each span is one appending write, so processes can share the file and a crash loses nothing.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

pub use weft_abi::trace::Activity;
use weft_abi::trace::{Record, Span, VARIABLE};
use weft_system::environment;

use crate::cl::*;
use crate::clock;
use crate::sync::OnceLock;

fn file() -> Option<&'static File> {
    static FILE: OnceLock<Option<File>> = OnceLock::new();
    FILE.get_or_init(|| File::options().append(true).open(environment::variable(VARIABLE)?).ok()).as_ref()
}

/// The identity of a span, which its children can name before it has ended.
#[derive(Clone, Copy, Debug)]
pub struct SpanId(u64);

impl SpanId {
    /// `None` when nothing is recorded.
    pub fn next() -> Option<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        file().map(|_| Self(NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    /// The [`Span::process`] and the [`Span::id`].
    pub(crate) fn in_this_process(self) -> (u32, u64) {
        (std::process::id(), self.0)
    }

    fn span(self, activity: Activity, name: &str, place: String, start: u64, end: u64) -> Span {
        let (name, process) = (name.to_owned(), std::process::id());
        Span { activity, name, place, process, id: self.0, parent: None, start, end, bytes: 0 }
    }

    /// Records a launch that the kernel of `parent` enqueued.
    pub fn record_child(self, parent: Self, name: &str, start: u64, end: u64) {
        let span = self.span(Activity::Child, name, "device-side launches".into(), start, end);
        write(&Record::Span(Span { parent: Some(parent.0), ..span }));
    }

    /// Records a command of the queue with the number `queue`, on a device of `device_type`.
    pub(crate) fn record_queued(
        self,
        (queue, device_type): (u64, cl_device_type),
        kind: cl_command_type,
        label: Option<&str>,
        bytes: u64,
        time: Range<u64>,
    ) {
        let Some((activity, name)) = describe(kind) else { return };
        let place = format!("queue {queue} ({})", if device_type == CL_DEVICE_TYPE_CPU { "CPU" } else { "GPU" });
        write(&Record::Span(Span { bytes, ..self.span(activity, label.unwrap_or(name), place, time.start, time.end) }));
    }
}

/// Runs a step of building a program.
pub(crate) fn building<T>(name: impl FnOnce() -> String, work: impl FnOnce() -> T) -> T {
    let Some(id) = SpanId::next() else { return work() };
    let start = clock::now();
    let result = work();
    write(&Record::Span(id.span(Activity::Build, &name(), "builds".into(), start, clock::now())));
    result
}

pub(crate) fn write(record: &Record) {
    if let Some(mut file) = file() {
        // The program goes on without its profile if the disk is full.
        let _ = weft_abi::protocol::send(&mut file, record);
    }
}

/// `None` for commands that only order others.
fn describe(kind: cl_command_type) -> Option<(Activity, &'static str)> {
    let transfer = |name| (Activity::Transfer, name);
    Some(match kind {
        CL_COMMAND_NDRANGE_KERNEL | CL_COMMAND_TASK => (Activity::Kernel, "kernel"),
        CL_COMMAND_NATIVE_KERNEL => (Activity::Kernel, "native kernel"),
        CL_COMMAND_COMMAND_BUFFER_KHR => (Activity::Other, "command buffer"),
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT => transfer("read buffer"),
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT => transfer("write buffer"),
        CL_COMMAND_COPY_BUFFER | CL_COMMAND_COPY_BUFFER_RECT => transfer("copy buffer"),
        CL_COMMAND_FILL_BUFFER => transfer("fill buffer"),
        CL_COMMAND_READ_IMAGE => transfer("read image"),
        CL_COMMAND_WRITE_IMAGE => transfer("write image"),
        CL_COMMAND_COPY_IMAGE | CL_COMMAND_COPY_IMAGE_TO_BUFFER | CL_COMMAND_COPY_BUFFER_TO_IMAGE => {
            transfer("copy image")
        }
        CL_COMMAND_FILL_IMAGE => transfer("fill image"),
        CL_COMMAND_MAP_BUFFER | CL_COMMAND_MAP_IMAGE | CL_COMMAND_SVM_MAP => transfer("map"),
        CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP => transfer("unmap"),
        CL_COMMAND_MIGRATE_MEM_OBJECTS | CL_COMMAND_SVM_MIGRATE_MEM | CL_COMMAND_MIGRATEMEM_INTEL => {
            transfer("migrate")
        }
        CL_COMMAND_SVM_MEMCPY | CL_COMMAND_MEMCPY_INTEL => transfer("copy shared memory"),
        CL_COMMAND_SVM_MEMFILL | CL_COMMAND_MEMFILL_INTEL => transfer("fill shared memory"),
        CL_COMMAND_SVM_FREE => (Activity::Other, "free shared memory"),
        _ => return None,
    })
}
