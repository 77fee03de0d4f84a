// options: -cl-std=CL3.0

// A generic pointer whose space is known costs nothing, and constant memory is read through the non-coherent cache.
// run: gpu-assembly known
// not: cvta
// check: ld.global.nc
// check: st.shared
// check: bar.sync
// check: ld.shared
void put(int *to, int value) { *to = value; }
kernel void known(global int *out, constant int *table, local int *tile) {
    put(tile + get_local_id(0), table[get_local_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    put(out, tile[3]);
}

// run: gpu-assembly unknown
// check: isspacep.shared
kernel void unknown(global int *out, local int *tile) {
    int *either = *out ? (int *)out : (int *)tile;
    *out = to_local(either) != NULL;
}

// run: gpu-assembly inline_ptx
// check: mov.u32 ..., %smid;
kernel void inline_ptx(global uint *out) { __asm__("mov.u32 %0, %%smid;" : "=r"(*out)); }

// The assembler would convert the product, were its own register stored.
// run: gpu-assembly low_byte
// check: mul.rn.f32
// check: .reg .u32 %bits;
kernel void low_byte(global uchar *out, float x) { *out = as_uint(x * 3); }

// So it would where LLVM splits a store that is not aligned.
// run: gpu-assembly packed
// check: .reg .u64 %bits;
// check: st.global.b8
struct __attribute__((packed)) loose {
    double value;
};
kernel void packed(global struct loose *out, double x) { out->value = x * 3; }
