// options: -cl-std=CLC++
// run: prepare
// check: name: "k", role: User
// check: role: Constructor
// not: KernelInfo
// run: isolate __construct_globals
// check: store i32 7
struct Counter {
    int value;
    Counter() { value = 7; }
    ~Counter() { value = 0; }
};
Counter counter;

kernel void k(global int *p) { *p = counter.value; }
