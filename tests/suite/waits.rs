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

/// The applicability of the wait that is offered for a copy which follows `before` and is read after `release`.
fn wait_behind(before: &str, release: &str) -> String {
    let report = crate::common::lint(&format!(
        "#include <sycl/sycl.hpp>
int main() {{
  sycl::queue q{{sycl::property::queue::in_order()}};
  int *d = sycl::malloc_device<int>(1, q), *flag = sycl::malloc_host<int>(1, q), h = 0;
  std::promise<void> go;
  {before}
  q.memcpy(&h, d, 4);
  {release}
  printf(\"%d\", h);
  q.wait();
}}"
    ));
    report.of("missing-wait").last().unwrap()["fix"]["applicability"].as_str().unwrap().to_owned()
}

#[test]
fn a_wait_behind_a_command_that_the_host_releases_is_unsafe() {
    let task = "q.submit([&](sycl::handler &c) { c.host_task([&] { go.get_future().wait(); }); });";
    assert_eq!(wait_behind(task, "go.set_value();"), "unsafe");
    assert_eq!(wait_behind("q.single_task([=] { while (!*flag) {} });", "*flag = 1;"), "unsafe");
    let polls =
        "sycl::queue side; int *stop = sycl::malloc_device<int>(1, q); q.single_task([=] { while (!*stop) {} });";
    assert_eq!(wait_behind(polls, "side.memset(stop, 1, 4).wait();"), "unsafe");
    assert_eq!(wait_behind("q.single_task([=] { *d = *flag; });", ""), "safe");
}

#[test]
fn no_wait_is_offered_after_the_statement_in_which_a_temporary_ends() {
    let report = crate::common::lint(
        "#include <sycl/sycl.hpp>
std::vector<float> ramp() { std::vector<float> values(16); return values; }
sycl::event upload(sycl::queue &q, float *to, const std::vector<float> &from) { return q.memcpy(to, from.data(), 64); }
void f(sycl::queue &q, float *device) {
  sycl::event sent = upload(q, device, ramp());
  sent.wait();
}",
    );
    assert!(report.only("missing-wait")["fix"].is_null());
}
