//! Generates small kernels, finds their faults by brute force, and holds the linter to the same answers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const MEMBERS: i64 = 16;
const GROUPS: i64 = 2;
const KERNELS: usize = 150;

struct Random(u64);

impl Random {
    fn pick(&mut self, choices: &[i64]) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        choices[(self.0 >> 33) as usize % choices.len()]
    }
}

/// `if (t < below) s[t * stride + k * step + g * part + start]`, and then `if (k < barriers)` a barrier.
struct Statement {
    is_store: bool,
    below: i64,
    index: [i64; 4],
    barriers: i64,
}

struct Kernel {
    is_local: bool,
    size: i64,
    rounds: i64,
    statements: Vec<Statement>,
}

impl Kernel {
    fn new(random: &mut Random) -> Kernel {
        let is_local = random.pick(&[0, 1]) == 1;
        let (size, rounds) = (random.pick(&[32, 48, 128, 256, 256]), random.pick(&[1, 2, 7]));
        let statement = |position: usize| Statement {
            is_store: position == 0 || random.pick(&[0, 0, 1]) == 1,
            below: random.pick(&[1, 8, 16, 16]),
            index: [
                random.pick(&[1, 1, 1, 2]),
                random.pick(&[0, 0, 0, 1, 16]),
                if is_local { 0 } else { random.pick(&[16, 128, 128]) },
                random.pick(&[0, 0, 0, 1, 16, -1]),
            ],
            barriers: random.pick(&[0, 4, 7, 7]),
        };
        Kernel { is_local, size, rounds, statements: (0..2).map(statement).collect() }
    }

    /// On one line, so that an advisory's line names its kernel.
    fn source(&self, number: usize) -> String {
        let memory = if self.is_local {
            format!("sycl::local_accessor<int, 1> s({}, h);", self.size)
        } else {
            format!("int *s = sycl::malloc_device<int>({}, q);", self.size)
        };
        let mut body = String::new();
        for (position, Statement { is_store, below, index: [stride, step, part, start], barriers }) in
            self.statements.iter().enumerate()
        {
            let element = format!("s[t * {stride} + k * {step} + g * {part} + {start}]");
            // No two stores have one value, which would excuse their race.
            let value = format!("((k * 2 + {position}) * {GROUPS} + g) * {MEMBERS} + t");
            let access = if *is_store { format!("{element} = {value}") } else { format!("sum += {element}") };
            write!(body, "if (t < {below}) {access}; if (k < {barriers}) sycl::group_barrier(it.get_group()); ")
                .unwrap();
        }
        format!(
            "void f{number}(sycl::queue &q) {{ q.submit([&](sycl::handler &h) {{ {memory} \
             h.parallel_for(sycl::nd_range<1>({}, {MEMBERS}), [=](sycl::nd_item<1> it) {{ \
             int t = it.get_local_id(0), g = it.get_group(0), sum = 0; \
             for (int k = 0; k < {}; ++k) {{ {body}}} }}); }}); }}\n",
            MEMBERS * GROUPS,
            self.rounds
        )
    }

    fn faults(&self) -> BTreeSet<&'static str> {
        let mut faults = BTreeSet::new();
        let mut cells: BTreeMap<i64, Vec<(i64, i64, usize, bool)>> = BTreeMap::new();
        for (group, member) in (0..GROUPS).flat_map(|group| (0..MEMBERS).map(move |member| (group, member))) {
            let mut interval = 0;
            for (round, statement) in
                (0..self.rounds).flat_map(|round| self.statements.iter().map(move |it| (round, it)))
            {
                let [stride, step, part, start] = statement.index;
                let index = member * stride + round * step + group * part + start;
                if member < statement.below {
                    faults.extend((!(0..self.size).contains(&index)).then_some("out-of-bounds"));
                    cells.entry(index).or_default().push((group, member, interval, statement.is_store));
                }
                interval += usize::from(round < statement.barriers);
            }
        }
        for (a, b) in cells.values().flat_map(|all| all.iter().flat_map(move |a| all.iter().map(move |b| (a, b)))) {
            let is_unordered = if a.0 == b.0 { a.1 != b.1 && a.2 == b.2 } else { !self.is_local };
            faults.extend((a.3 && is_unordered).then_some(if self.is_local {
                "missing-barrier"
            } else {
                "global-race"
            }));
        }
        faults
    }
}

#[test]
fn races_and_overruns_are_those_that_brute_force_finds() {
    let mut random = Random(1);
    let kernels: Vec<Kernel> = (0..KERNELS).map(|_| Kernel::new(&mut random)).collect();
    let lines = kernels.iter().enumerate().map(|(number, kernel)| kernel.source(number));
    let report = crate::common::lint(&format!("#include <sycl/sycl.hpp>\n{}", lines.collect::<String>()));
    for rule in ["out-of-bounds", "missing-barrier", "global-race"] {
        let found: BTreeSet<usize> =
            report.of(rule).iter().map(|it| it["line"].as_u64().unwrap() as usize - 2).collect();
        let faulty: BTreeSet<usize> = (0..KERNELS).filter(|&number| kernels[number].faults().contains(rule)).collect();
        assert!((10..KERNELS - 10).contains(&faulty.len()), "{rule}: the sample is one-sided");
        let wrong: String = found.symmetric_difference(&faulty).map(|&number| kernels[number].source(number)).collect();
        assert!(wrong.is_empty(), "{rule}: the linter and brute force differ on\n{wrong}");
    }
}

/// Such a store is believed at few indices, and what memory holds is drawn anew for each variant.
#[test]
fn a_race_at_an_index_from_the_data_seldom_hangs_on_one_draw() {
    let mut source = "#include <sycl/sycl.hpp>\n".to_owned();
    for variant in 0..40 {
        let unrelated: String = (0..variant).map(|at| format!("int p{at} = n * {};", at + 2)).collect();
        source += &format!(
            "void run{variant}(sycl::queue &q, int n) {{ {unrelated}
               int *keys = sycl::malloc_shared<int>(n, q);
               q.submit([&](sycl::handler &h) {{
                 sycl::local_accessor<int, 1> tile(16, h);
                 h.parallel_for(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> it) {{
                   int id = it.get_local_id(0), rank = 0;
                   tile[id] = id;
                   for (int i = 0; i < 16; ++i) rank += keys[i] < keys[id];
                   sycl::group_barrier(it.get_group());
                   if (id < 3) tile[rank] = tile[id];
                 }});
               }});
             }}\n"
        );
    }
    let report = crate::common::Project::with(&[("a.cpp", &source)]).lint(&["--select", "missing-barrier"]);
    assert!(report.places().len() >= 35, "{:?}", report.places());
}
