// Sums a tree that the host has linked with plain pointers, in shared virtual memory.
// The host launches one work-item. From there, kernels enqueue the kernels that the tree's shape calls for.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Node {
  struct Node *children;
  cl_uint *values;
  cl_uint child_count, value_count;
} Node;

static const char *SOURCE =
    "typedef struct Node {\n"
    "  global struct Node *children;\n"
    "  global uint *values;\n"
    "  uint child_count, value_count;\n"
    "} Node;\n"
    "\n"
    "void visit(global Node *node, global uint *sum) {\n"
    "  queue_t queue = get_default_queue();\n"
    "  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(node->value_count), ^{\n"
    "    atomic_add(sum, node->values[get_global_id(0)]);\n"
    "  });\n"
    "  if (node->child_count > 0)\n"
    "    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(node->child_count), ^{\n"
    "      visit(&node->children[get_global_id(0)], sum);\n"
    "    });\n"
    "}\n"
    "\n"
    "kernel void sum_tree(global Node *root, global uint *sum) { visit(root, sum); }\n";

static void check(cl_int status, const char *call) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s failed with status %d\n", call, status);
    exit(EXIT_FAILURE);
  }
}

// One shared allocation, handed out piece by piece.
static char *unused;

static void *take(size_t bytes) {
  void *piece = unused;
  unused += (bytes + 7) / 8 * 8;
  return piece;
}

enum { DEPTH = 5, MAX_CHILDREN = 3, MAX_VALUES = 1000, ARENA_BYTES = 2 << 20 };

// Returns the sum of the values below `node`.
static cl_uint grow(Node *node, int depth, int *nodes) {
  cl_uint sum = 0;
  ++*nodes;
  node->value_count = 1 + rand() % MAX_VALUES;
  node->values = take(node->value_count * sizeof(cl_uint));
  for (cl_uint i = 0; i < node->value_count; i++)
    sum += node->values[i] = rand() % 100;
  node->child_count = depth > 0 ? 1 + rand() % MAX_CHILDREN : 0;
  node->children = take(node->child_count * sizeof(Node));
  for (cl_uint i = 0; i < node->child_count; i++)
    sum += grow(&node->children[i], depth - 1, nodes);
  return sum;
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  char platform_name[256], device_name[256];
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "clGetDeviceIDs");
  check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL), "clGetPlatformInfo");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL), "clGetDeviceInfo");
  printf("%s on %s\n", platform_name, device_name);

  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "clCreateCommandQueueWithProperties");
  cl_queue_properties on_device[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_command_queue device_queue = clCreateCommandQueueWithProperties(context, device, on_device, &status);
  check(status, "clCreateCommandQueueWithProperties");

  cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL);
  if (status != CL_SUCCESS) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
  }
  check(status, "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "sum_tree", &status);
  check(status, "clCreateKernel");

  char *arena = unused = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, ARENA_BYTES, 0);
  check(arena ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "clSVMAlloc");
  cl_uint *sum = take(sizeof *sum);
  Node *root = take(sizeof *root);
  int nodes = 0;
  cl_uint expected = grow(root, DEPTH, &nodes);
  *sum = 0;

  size_t one = 1;
  check(clSetKernelArgSVMPointer(kernel, 0, root), "clSetKernelArgSVMPointer");
  check(clSetKernelArgSVMPointer(kernel, 1, sum), "clSetKernelArgSVMPointer");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL), "clEnqueueNDRangeKernel");
  check(clFinish(queue), "clFinish");
  int right = *sum == expected;
  printf("%d nodes sum to %u on the device and %u on the host: %s\n", nodes, *sum, expected, right ? "right" : "WRONG");

  clSVMFree(context, arena);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(device_queue);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
