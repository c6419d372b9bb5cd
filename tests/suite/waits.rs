//! `missing-wait` gives one advisory for one cause.

#[test]
fn calls_that_meet_one_unawaited_command_share_an_advisory() {
    let report = crate::common::lint(
        "#include <sycl/sycl.hpp>
void step(sycl::queue &q, float *staging, float *device) {
  staging[0] = 1.0f;
  q.memcpy(device, staging, 64);
}
int main() {
  sycl::queue q{sycl::property::queue::in_order()};
  float *staging = new float[16], *device = sycl::malloc_device<float>(16, q);
  step(q, staging, device);
  step(q, staging, device);
  step(q, staging, device);
  q.wait();
}",
    );
    let advisory = report.only("missing-wait");
    assert_eq!(advisory["line"], 10);
    assert!(advisory["related"].as_array().unwrap().iter().any(|label| label["line"] == 11));
}
