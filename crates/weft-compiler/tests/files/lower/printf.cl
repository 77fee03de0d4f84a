// run: prepare
// check: printf: true
// check: strings: [[37, 100], [37, 115]]
// run: printf
// check: store i64 2,
// check: store i64 4294968320,
// check: call i32 @__weft_printf(...i32 3)
// not: call ...@printf
// run: isolate
// check: define internal ...@__weft_printf(
kernel void k(int x, constant char *format) {
    printf("%d", x);
    printf("%s", "text");
    printf("%d", x + 1);
    printf(format, (float3)x);
}
