//! Programs that grow in one way.

use std::path::Path;
use std::{fs, io};

#[derive(Clone, Copy)]
pub enum Axis {
    Files,
    Kernels,
    Statements,
}

/// What real kernels are made of. `#` stands for a number that differs from one statement to the next.
const STATEMENTS: [&str; 10] = [
    "const float value# = id < count ? in[id] * #.0f : 0.0f;",
    "sum += in[(id + #) % count] * 0.5f;",
    "if (id + # < count) sum = sycl::fmax(sum, in[id + #]);",
    "tile[local] = sum;",
    "sycl::group_barrier(item.get_group());",
    "sum += tile[(local + #) % 256];",
    "sycl::group_barrier(item.get_group());",
    "for (int i = 0; i < steps; ++i) sum += in[i] * #.0f;",
    "if (item.get_group(0) < count / #) sum = sycl::reduce_over_group(lanes, sum, sycl::plus<float>());",
    "if (id < count) out[id] = sum;",
];

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::Files, Axis::Kernels, Axis::Statements];

    pub fn noun(self) -> &'static str {
        match self {
            Axis::Files => "files",
            Axis::Kernels => "kernels in a file",
            Axis::Statements => "statements in a kernel",
        }
    }

    pub fn base_count(self) -> usize {
        match self {
            Axis::Files | Axis::Kernels => 100,
            Axis::Statements => 500,
        }
    }

    pub fn write(self, folder: &Path, count: usize) -> io::Result<()> {
        let (files, kernels, statements) = match self {
            Axis::Files => (count, 2, 20),
            Axis::Kernels => (1, count, 20),
            Axis::Statements => (1, 1, count),
        };
        let text = program(kernels, statements);
        (0..files).try_for_each(|file| fs::write(folder.join(format!("program{file}.cpp")), &text))
    }
}

fn program(kernels: usize, statements: usize) -> String {
    let statement = |at: usize| STATEMENTS[at % STATEMENTS.len()].replace('#', &(at + 1).to_string()) + "\n";
    let body: String = (0..statements).map(statement).collect();
    let launch = |kernel| {
        format!(
            "void run{kernel}(sycl::queue &queue, const float *in, float *out, int count, int steps) {{
              queue.submit([&](sycl::handler &handler) {{
                sycl::local_accessor<float, 1> tile(256, handler);
                const sycl::nd_range<1> range((count + 255) / 256 * 256, 256);
                handler.parallel_for(range, [=](sycl::nd_item<1> item) {{
                  const int id = item.get_global_id(0), local = item.get_local_id(0);
                  const auto lanes = item.get_sub_group();
                  float sum = 0.0f;
                  {body}
                }});
              }});
            }}\n"
        )
    };
    let launches: String = (0..kernels).map(launch).collect();
    let calls: String = (0..kernels).map(|kernel| format!("run{kernel}(queue, in, out, count, argc);\n")).collect();
    format!(
        "#include <sycl/sycl.hpp>\n{launches}
        int main(int argc, char **argv) {{
          sycl::queue queue{{sycl::property::queue::in_order()}};
          const int count = atoi(argv[1]);
          float *in = sycl::malloc_device<float>(count, queue), *out = sycl::malloc_device<float>(count, queue);
          {calls}
          queue.wait();
        }}\n"
    )
}
