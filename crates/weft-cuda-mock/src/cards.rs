//! The cards, their contexts, and each thread's state.

use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use crate::{Error, Outcome, export};

const CAPTURE_MODE_RELAXED: u32 = 2;

/// Written `NAME:CORES:MEBIBYTES`, and `:unmanaged` after that for one without managed memory.
/// A context's handle is its card's address.
pub struct Card {
    pub name: String,
    pub bus: u32,
    pub cores: u32,
    pub memory: usize,
    pub has_managed_memory: bool,
    has_faulted: AtomicBool,
}

pub static CARDS: LazyLock<Vec<Card>> = LazyLock::new(|| {
    let list = std::env::var("MOCK_CUDA_CARDS").unwrap_or_else(|_| "Mock:1024:1024".into());
    let card = |(bus, text): (u32, &str)| {
        let fields: Vec<_> = text.split(':').collect();
        let number = |index: usize| fields[index].parse::<u32>().expect("a card is NAME:CORES:MEBIBYTES");
        let (name, has_managed_memory) = (fields[0].into(), fields.get(3) != Some(&"unmanaged"));
        let (cores, memory) = (number(1), (number(2) as usize) << 20);
        Card { name, bus, cores, memory, has_managed_memory, has_faulted: AtomicBool::new(false) }
    };
    (1..).zip(list.split(',')).map(card).collect()
});

/// The cards as CUDA counts them.
static VISIBLE: LazyLock<Vec<&Card>> = LazyLock::new(|| {
    let mut all: Vec<_> = CARDS.iter().collect();
    if std::env::var("CUDA_DEVICE_ORDER").as_deref() != Ok("PCI_BUS_ID") {
        all.sort_by_key(|card| std::cmp::Reverse(card.cores));
    }
    let Ok(list) = std::env::var("CUDA_VISIBLE_DEVICES") else { return all };
    let find = |entry: &str| match entry.parse::<usize>() {
        Ok(index) => all.get(index).copied(),
        Err(_) => CARDS.iter().find(|card| card.uuid_text() == entry),
    };
    list.split(',').map_while(find).collect()
});

/// While another library captures a stream: whether that capture is still good.
static CAPTURE: Mutex<Option<bool>> = Mutex::new(None);

thread_local! {
    /// It needs no destructor, so that exit handlers can still call.
    static CONTEXTS: RefCell<&'static mut Vec<&'static Card>> = RefCell::new(Box::leak(Box::default()));
    static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) };
}

impl Card {
    pub fn uuid_text(&self) -> String {
        format!("GPU-00000000-0000-0000-0000-{:012x}", self.bus)
    }

    pub fn fault(&self) {
        self.has_faulted.store(true, Ordering::SeqCst);
    }

    pub fn check(&self) -> Outcome {
        if self.has_faulted.load(Ordering::SeqCst) { Err(Error::IllegalAddress) } else { Ok(()) }
    }
}

/// The card of the thread's context, unless it has faulted.
pub fn current() -> Outcome<&'static Card> {
    let card = CONTEXTS.with_borrow(|contexts| contexts.last().copied()).ok_or(Error::InvalidContext)?;
    card.check().map(|()| card)
}

/// The same, for the calls that CUDA forbids during any thread's capture: those that wait, poll or allocate.
pub fn current_outside_capture() -> Outcome<&'static Card> {
    if CAPTURE_MODE.get() != CAPTURE_MODE_RELAXED
        && let Some(is_good) = CAPTURE.lock().unwrap().as_mut()
    {
        *is_good = false;
        return Err(Error::CaptureUnsupported);
    }
    current()
}

fn visible(device: i32) -> Outcome<&'static Card> {
    VISIBLE.get(device as usize).copied().ok_or(Error::InvalidValue)
}

export! {
    fn cuInit(_flags: u32) { VISIBLE.first().ok_or(Error::NoDevice)? }
    fn cuGetErrorString(_error: u32, text: *mut *const c_char) { *text = c"the stand-in refused".as_ptr() }
    fn cuDeviceGetCount(count: *mut i32) { *count = VISIBLE.len() as i32 }
    fn cuDeviceGet(device: *mut i32, ordinal: i32) { *device = visible(ordinal).map(|_| ordinal)? }
    fn cuDeviceGetUuid(uuid: *mut [u8; 16], device: i32) { *uuid = u128::from(visible(device)?.bus).to_be_bytes() }

    fn cuDeviceGetAttribute(value: *mut i32, name: u32, device: i32) {
        const KERNEL_EXEC_TIMEOUT: u32 = 17;
        const ASYNC_ENGINE_COUNT: u32 = 40;
        const MANAGED_MEMORY: u32 = 83;
        const CONCURRENT_MANAGED_ACCESS: u32 = 89;
        *value = match name {
            KERNEL_EXEC_TIMEOUT => 0,
            ASYNC_ENGINE_COUNT => 3,
            MANAGED_MEMORY | CONCURRENT_MANAGED_ACCESS => visible(device)?.has_managed_memory.into(),
            _ => Err(Error::InvalidValue)?,
        }
    }

    fn cuDevicePrimaryCtxRetain(context: *mut &'static Card, device: i32) { context.write(visible(device)?) }
    fn cuCtxPushCurrent_v2(context: &'static Card) { CONTEXTS.with_borrow_mut(|contexts| contexts.push(context)) }

    fn cuCtxPopCurrent_v2(context: *mut &'static Card) {
        context.write(CONTEXTS.with_borrow_mut(|contexts| contexts.pop()).ok_or(Error::InvalidContext)?)
    }

    fn cuThreadExchangeStreamCaptureMode(mode: *mut u32) { *mode = CAPTURE_MODE.replace(*mode) }
    fn cuStreamBeginCapture_v2(_stream: usize, _mode: u32) { *CAPTURE.lock().unwrap() = Some(true) }

    fn cuStreamEndCapture(_stream: usize, _graph: usize) {
        CAPTURE.lock().unwrap().take().filter(|&is_good| is_good).ok_or(Error::CaptureInvalidated)?
    }
}
