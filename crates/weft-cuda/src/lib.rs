//! The NVIDIA device.

pub fn discover() -> Vec<std::sync::Arc<dyn weft_runtime::device::Backend>> {
    Vec::new()
}
