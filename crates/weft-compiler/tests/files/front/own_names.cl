// A program may use the name of a built-in function for something of its own, even after calling it.
// run: portable
// check: call float @_Z3mixfff(
// check: define ...@mix(
// check: call i32 @mix(
typedef int step;
constant int length = 3;

float blend(float x) { return mix(x, x, x); }
int mix(step x) { return x + length; }

kernel void k(global int *p) { *p = mix(*p); }
