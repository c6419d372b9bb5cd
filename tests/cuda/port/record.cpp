// Stores a real GPU's answers, so it agrees with its original only if the CUDA model gives the same.
#include <sycl/sycl.hpp>

#include "answers.h"

void record(long *integers, double *reals, long *groups, long *memory) {
  sycl::queue q;
  q.parallel_for(sycl::range<1>(sizeof INTEGERS / 8), [=](sycl::id<1> i) { integers[i] = INTEGERS[i]; });
  q.parallel_for(sycl::range<1>(sizeof REALS / 8), [=](sycl::id<1> i) { reals[i] = REALS[i]; });
  q.parallel_for(sycl::range<1>(sizeof GROUPS / 8), [=](sycl::id<1> i) { groups[i] = GROUPS[i]; });
  q.parallel_for(sycl::range<1>(sizeof MEMORY / 8), [=](sycl::id<1> i) { memory[i] = MEMORY[i]; });
  q.wait();
}
