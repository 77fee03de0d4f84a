//! Lists the cards without `cuInit`, which is slow and does not survive `fork`.

use std::ffi::{CStr, c_char};

use super::api::Handle;

/// CUDA 12.1, the first to take more than 4 KiB of kernel parameters.
pub const OLDEST_DRIVER: i32 = 12010;

const CLOCK_SM: u32 = 1;
const VIRTUALIZATION_VGPU: u32 = 2;

/// `nvmlPciInfo_t`.
#[derive(Default)]
#[repr(C)]
pub struct PciInfo {
    short_text: [u8; 16],
    address: PciAddress,
    ids: [u32; 2],
    text: [u8; 32],
}

/// A card's function is always 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
}

super::library! {
    Nvml = "libnvidia-ml.so.1" {
        nvmlInit_v2();
        nvmlShutdown();
        nvmlSystemGetCudaDriverVersion(*mut i32);
        nvmlSystemGetDriverVersion(*mut c_char, u32);
        nvmlDeviceGetCount_v2(*mut u32);
        nvmlDeviceGetHandleByIndex_v2(u32, *mut Handle);
        nvmlDeviceGetName(Handle, *mut c_char, u32);
        nvmlDeviceGetUUID(Handle, *mut c_char, u32);
        nvmlDeviceGetCudaComputeCapability(Handle, *mut i32, *mut i32);
        nvmlDeviceGetMemoryInfo(Handle, *mut [u64; 3]);
        nvmlDeviceGetMaxClockInfo(Handle, u32, *mut u32);
        nvmlDeviceGetNumGpuCores(Handle, *mut u32);
        nvmlDeviceGetEccMode(Handle, *mut u32, *mut u32);
        nvmlDeviceGetMigMode(Handle, *mut u32, *mut u32);
        nvmlDeviceGetPciInfo_v3(Handle, *mut PciInfo);
        nvmlDeviceGetVirtualizationMode(Handle, *mut u32);
    }
}

/// A card, as the management library describes it. What it would not tell is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Card {
    pub name: String,
    /// `GPU-` and the usual form of a UUID.
    pub uuid: String,
    pub driver_version: String,
    /// The compute capability: 90 for `sm_90`.
    pub sm: u32,
    pub memory: u64,
    pub megahertz: u32,
    pub cores: u32,
    pub corrects_errors: bool,
    /// Whether the card is split into MIG instances.
    pub partitioned: bool,
    /// Whether it is a virtual machine's share of a card.
    pub is_virtual: bool,
    pub pci: PciAddress,
}

impl Card {
    pub fn uuid_bytes(&self) -> [u8; 16] {
        let digits = self.uuid.trim_start_matches("GPU-").replace('-', "");
        u128::from_str_radix(&digits, 16).unwrap_or(0).to_be_bytes()
    }

    /// NVML counts only the lanes for single precision.
    pub fn multiprocessors(&self) -> u32 {
        let cores_in_each = if self.sm <= 80 { 64 } else { 128 };
        (self.cores / cores_in_each).max(1)
    }
}

/// Every card in the order of the PCI bus, or why there is none.
pub fn cards() -> Result<Vec<Card>, String> {
    let nvml = Nvml::load().map_err(|_| "there is no NVIDIA driver: libnvidia-ml.so.1 is missing or too old")?;
    // SAFETY: this takes no arguments.
    match unsafe { (nvml.nvmlInit_v2)() } {
        0 => {}
        status => return Err(format!("the NVIDIA driver does not answer (NVML error {status})")),
    }
    let (mut version, mut count) = (0, 0);
    // SAFETY: both are live integers.
    unsafe {
        (nvml.nvmlSystemGetCudaDriverVersion)(&mut version);
        (nvml.nvmlDeviceGetCount_v2)(&mut count);
    }
    let cards = match version {
        OLDEST_DRIVER.. => Ok((0..count).filter_map(|index| nvml.card(index)).collect()),
        _ => Err(format!(
            "the NVIDIA driver offers CUDA {}.{}, and Weft needs 12.1",
            version / 1000,
            version % 1000 / 10
        )),
    };
    // SAFETY: this ends the one use that `nvmlInit_v2` began, and no handle is kept.
    unsafe { (nvml.nvmlShutdown)() };
    cards
}

impl Nvml {
    fn card(&self, index: u32) -> Option<Card> {
        let (mut card, mut device) = (Card::default(), Handle(0));
        let (mut major, mut minor, mut memory, mut ecc, mut mig, mut pending) = (0, 0, [0; 3], 0, 0, 0);
        let (mut pci, mut virtualization) = (PciInfo::default(), 0);
        // SAFETY: each pointer is to a live value of the type that the function stores. One that fails stores nothing.
        unsafe {
            if (self.nvmlDeviceGetHandleByIndex_v2)(index, &mut device) != 0 {
                return None;
            }
            card.name = text(|buffer, size| (self.nvmlDeviceGetName)(device, buffer, size))?;
            card.uuid = text(|buffer, size| (self.nvmlDeviceGetUUID)(device, buffer, size))?;
            card.driver_version = text(|buffer, size| (self.nvmlSystemGetDriverVersion)(buffer, size))?;
            (self.nvmlDeviceGetCudaComputeCapability)(device, &mut major, &mut minor);
            (self.nvmlDeviceGetMemoryInfo)(device, &mut memory);
            (self.nvmlDeviceGetMaxClockInfo)(device, CLOCK_SM, &mut card.megahertz);
            (self.nvmlDeviceGetNumGpuCores)(device, &mut card.cores);
            (self.nvmlDeviceGetEccMode)(device, &mut ecc, &mut pending);
            (self.nvmlDeviceGetMigMode)(device, &mut mig, &mut pending);
            (self.nvmlDeviceGetPciInfo_v3)(device, &mut pci);
            (self.nvmlDeviceGetVirtualizationMode)(device, &mut virtualization);
        }
        let [total, _free, _used] = memory;
        Some(Card {
            sm: (major * 10 + minor) as u32,
            memory: total,
            corrects_errors: ecc != 0,
            partitioned: mig != 0,
            is_virtual: virtualization == VIRTUALIZATION_VGPU,
            pci: pci.address,
            ..card
        })
    }
}

fn text(read: impl FnOnce(*mut c_char, u32) -> u32) -> Option<String> {
    let mut buffer = [0_u8; 96];
    (read(buffer.as_mut_ptr().cast(), buffer.len() as u32) == 0).then_some(())?;
    Some(CStr::from_bytes_until_nul(&buffer).ok()?.to_string_lossy().into_owned())
}
