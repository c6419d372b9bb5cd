//! The forms that SYCL 2020 or DPC++ deprecates or has removed.
