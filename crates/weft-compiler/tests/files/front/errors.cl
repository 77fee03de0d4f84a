// run: portable
// fails: errors.cl:4:33: error: use of undeclared identifier 'missing'
// check: 1 error generated
kernel void k(global int *p) { (missing); }
