//! What programs written for NVIDIA's driver expect.

use super::require_weft_gpu;
use crate::prelude::*;

tests! {
    Host: attributes_describe_the_card, the_extensions_fit_a_small_buffer, registers_are_limited_and_reported;
}

fn attributes_describe_the_card(cl: &Cl) {
    cl.require("cl_nv_device_attribute_query cl_khr_pci_bus_info");
    const CL_DEVICE_PCI_BUS_ID_NV: cl_device_info = 0x4008;
    let number = |name| cl.device.info::<cl_uint>(name);
    assert!(number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7 && number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) < 10);
    assert_eq!([CL_DEVICE_WARP_SIZE_NV, CL_DEVICE_REGISTERS_PER_BLOCK_NV].map(number), [32, 65536]);
    assert_eq!([CL_DEVICE_GPU_OVERLAP_NV, CL_DEVICE_INTEGRATED_MEMORY_NV].map(number), [CL_TRUE, CL_FALSE]);
    assert!(number(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV) <= CL_TRUE);
    let [_domain, bus, _device, function] = cl.device.info::<[cl_uint; 4]>(CL_DEVICE_PCI_BUS_INFO_KHR);
    assert_eq!((bus, function), (number(CL_DEVICE_PCI_BUS_ID_NV), 0));
}

/// Programs read them into buffers of this size.
fn the_extensions_fit_a_small_buffer(cl: &Cl) {
    require_weft_gpu(cl);
    let length = cl.device.text(CL_DEVICE_EXTENSIONS).len();
    assert!(length < 2048, "they take {length} bytes");
}

fn registers_are_limited_and_reported(cl: &Cl) {
    require_weft_gpu(cl);
    cl.require("cl_nv_compiler_options cl_nv_pragma_unroll");
    let source = "#pragma OPENCL EXTENSION cl_nv_pragma_unroll : enable
        kernel void hoard(global float *x, int rounds) {
            float sums[40];
            #pragma unroll
            for (int i = 0; i < 40; i++) sums[i] = x[i];
            #pragma unroll 1
            while (rounds--)
                #pragma unroll
                for (int i = 0; i < 40; i++) sums[i] = sums[i] * sums[(i + 7) % 40] + 1;
            #pragma unroll
            for (int i = 0; i < 40; i++) x[i] = sums[i];
        }";
    let registers = |options| {
        let log = cl.build(source, options).log(cl.device);
        assert!(!log.contains("warning"), "{log}");
        let count = log.split_once("Used ").and_then(|(_, rest)| rest.split(' ').next()?.parse::<u32>().ok());
        count.unwrap_or_else(|| panic!("the log has no count of registers: {log}"))
    };
    assert!(registers("-cl-nv-verbose") > 40);
    assert!(registers("-cl-nv-verbose -cl-nv-maxrregcount=32") <= 32);
}
