#ifndef STAGES_HPP
#define STAGES_HPP

#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

int *count_up(int n);
sycl::queue &queue_of_stages();

#endif
