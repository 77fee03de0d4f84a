// A kernel's local memory holds its callees' variables too, and no other kernel's.
// run: prepare
// check: name: "inner"
// check: local_size: 3,
// check: name: "outer"
// check: local_size: 35,
// run: isolate outer
// not: addrspace(3) global
// check: call ...@__weft_local_memory()
// check: getelementptr inbounds i8, ptr addrspace(3) ...i64 32
kernel void inner(global int *p) {
    local char bytes[3];
    *p = bytes[2];
}

kernel void outer(global int *p) {
    local int4 wide[2];
    wide[1] = *p;
    inner(p);
}
