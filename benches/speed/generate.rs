//! Programs that grow in one way.

use std::path::Path;
use std::{fs, io};

#[derive(Clone, Copy)]
pub enum Axis {
    Files,
    Kernels,
    Instances,
    Includers,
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
    pub const ALL: [Axis; 5] = [Axis::Files, Axis::Kernels, Axis::Instances, Axis::Includers, Axis::Statements];

    pub fn noun(self) -> &'static str {
        match self {
            Axis::Files => "files",
            Axis::Kernels => "kernels in a file",
            Axis::Instances => "instances of a kernel",
            Axis::Includers => "sources that include a kernel",
            Axis::Statements => "statements in a kernel",
        }
    }

    pub fn base_count(self) -> usize {
        match self {
            Axis::Instances => 10,
            Axis::Files | Axis::Kernels | Axis::Includers => 100,
            Axis::Statements => 500,
        }
    }

    pub fn write(self, folder: &Path, count: usize) -> io::Result<()> {
        let write = |name: String, text: &str| fs::write(folder.join(name), text);
        let sources =
            |files: usize, text: String| (0..files).try_for_each(|file| write(format!("program{file}.cpp"), &text));
        match self {
            Axis::Files => sources(count, launchers(2, 20) + &main(2, 1)),
            Axis::Kernels => sources(1, launchers(count, 20) + &main(count, 1)),
            Axis::Instances => sources(1, launchers(1, 20) + &main(1, count)),
            Axis::Statements => sources(1, launchers(1, count) + &main(1, 1)),
            Axis::Includers => {
                write("kernels.hpp".to_owned(), &launchers(2, 20))?;
                sources(count, "#include \"kernels.hpp\"\n".to_owned() + &main(2, 1))
            }
        }
    }
}

fn launchers(kernels: usize, statements: usize) -> String {
    let statement = |at: usize| STATEMENTS[at % STATEMENTS.len()].replace('#', &(at + 1).to_string()) + "\n";
    let body: String = (0..statements).map(statement).collect();
    let launch = |kernel| {
        format!(
            "template <int STEP> void run{kernel}(sycl::queue &queue, const float *in, float *out, int count, int steps) {{
              queue.submit([&](sycl::handler &handler) {{
                sycl::local_accessor<float, 1> tile(256, handler);
                const sycl::nd_range<1> range((count + 255) / 256 * 256, 256);
                handler.parallel_for(range, [=](sycl::nd_item<1> item) {{
                  const int id = item.get_global_id(0), local = item.get_local_id(0);
                  const auto lanes = item.get_sub_group();
                  float sum = in[id * STEP % count];
                  {body}
                }});
              }});
            }}\n"
        )
    };
    "#include <sycl/sycl.hpp>\n".to_owned() + &(0..kernels).map(launch).collect::<String>()
}

fn main(kernels: usize, instances: usize) -> String {
    let call = |at: usize| format!("run{}<{}>(queue, in, out, count, argc);\n", at % kernels, 1 + at / kernels);
    let calls: String = (0..kernels * instances).map(call).collect();
    format!(
        "int main(int argc, char **argv) {{
          sycl::queue queue{{sycl::property::queue::in_order()}};
          const int count = atoi(argv[1]);
          float *in = sycl::malloc_device<float>(count, queue), *out = sycl::malloc_device<float>(count, queue);
          {calls}
          queue.wait();
        }}\n"
    )
}
