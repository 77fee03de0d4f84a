// Sums squares through Khronos's C++ bindings.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>

int main() {
  std::vector<int> numbers(1000);
  std::iota(numbers.begin(), numbers.end(), 0);
  cl::Program program(std::string("kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"));
  program.build();
  cl::Buffer buffer(numbers.begin(), numbers.end(), false);
  cl::KernelFunctor<cl::Buffer>(program, "square")(cl::EnqueueArgs(cl::NDRange(numbers.size())), buffer);
  cl::copy(buffer, numbers.begin(), numbers.end());
  std::cout << cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>() << ": "
            << std::accumulate(numbers.begin(), numbers.end(), 0) << "\n";
}
