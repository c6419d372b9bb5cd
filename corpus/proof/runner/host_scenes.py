"""Host code. All of a scene has a safe fix; a trap has a tempting one that would change it."""

import operator
from collections.abc import Callable
from random import Random

from scene import NAMES, Maker, Scene, line, unsigned

PRINT_GRID = 'printf("%u %u %u\\n", grid.x, grid.y, grid.z);'
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "|": operator.or_,
    "^": operator.xor,
}


def leaning(rng: Random) -> Scene:
    """Uses a name whose header only dpct includes."""
    test = rng.choice(
        [
            "syscall(SYS_gettid) > 0",
            "sysconf(_SC_PAGESIZE) > 0",
            'access("/", F_OK) == 0',
            "log1pf(0.0f) == 0",
            "M_PI_2 > 1",
            "abs(-1.5) > 1.25",
            "std::weibull_distribution<float>().a() == 1",
            "std::stack<int>().empty()",
            "std::multiset<int>().empty()",
            "std::complex<float>(1, 2).imag() == 2",
            "MAP_FAILED != nullptr",
            "RTLD_NOW != 0",
            "std::this_thread::get_id() != std::thread::id()",
        ]
    )
    return Scene(f'\n  printf("%d\\n", int({test}));', "1")


def field_arithmetic(rng: Random) -> Scene:
    values = {"signed_": rng.randint(-9, -1), "wide": 2**32 + rng.randint(1, 9), "small": rng.randint(1, 70000)}
    given = rng.choices(list(values), k=rng.randint(1, 3))
    fields = dict(zip("xyz", [unsigned(values[name]) for name in given] + [1, 1], strict=False))
    steps = []
    for _ in range(rng.randint(2, 6)):
        axis, other, name = rng.choice("xyz"), rng.choice("xyz"), rng.choice(list(values))
        kind, sign = rng.randrange(5), rng.choice(list(OPERATORS))
        if kind == 0:
            steps.append(f"grid.{axis} = {name};")
            fields[axis] = unsigned(values[name])
        elif kind == 1:
            step = rng.choice(["++", "--"])
            steps.append(rng.choice([f"grid.{axis}{step};", f"for (int i = 0; i < 1; ++i, {step}grid.{axis}) {{}}"]))
            fields[axis] = unsigned(fields[axis] + (1 if step == "++" else -1))
        elif kind == 2 and axis != other:
            steps.append(f"grid.{axis} = grid.{other} = {name};")
            fields[axis] = fields[other] = unsigned(values[name])
        else:
            steps.append(f"grid.{axis} {sign}= {name};")
            operand = values[name] if name == "wide" else unsigned(values[name])
            fields[axis] = unsigned(OPERATORS[sign](fields[axis], operand))
    body = f"""
  int signed_ = {values["signed_"]}, small = {values["small"]};
  long long wide = {values["wide"]}LL;
  dpct::dim3 grid({", ".join(given)});
  {" ".join(steps)}
  """
    if rng.random() < 0.5:
        return Scene(body + PRINT_GRID, line(*fields.values()))
    return Scene(
        body + 'sycl::range<3> r = grid;\n  printf("%zu %zu %zu\\n", r[2], r[1], r[0]);', line(*fields.values())
    )


def passed_dim3(rng: Random) -> Scene:
    width, height, tile = rng.randint(1, 999), rng.randint(1, 999), rng.choice([8, 16, 32])
    top = f"""int tiles(int n, int by) {{ int count = n / by; if (n % by) ++count; return count; }}
void widen(dpct::dim3 &size, int by) {{ size.y -= by; }}
void show({rng.choice(["dpct::dim3 ", "const dpct::dim3 &"])}grid) {{ {PRINT_GRID} }}"""
    body = f"""
  int width = {width}, height = {height};
  dpct::dim3 size(tiles(width, {tile}), tiles(height, {tile}));
  widen(size, 200);
  show(size);"""
    return Scene(body, line(-(-width // tile), unsigned(-(-height // tile) - 200), 1), top)


def mixed_math(rng: Random) -> Scene:
    a, b, name = rng.randint(-50, -1), rng.randint(1, 50), rng.choice(["min", "max"])
    pick = min if name == "min" else max
    top = "int kind(long) { return 1; }\nint kind(long long) { return 2; }"
    body = f"""
  int a = {a}; unsigned b = {b}; long long c = {b}; short s = {b}; float x = {b}.5f;
  printf("%u %d %lld %d %.1f %d %.1f\\n", dpct::{name}(a, b), kind(dpct::{name}(a, c)), dpct::{name}(c, a),
         dpct::{name}(s, a), dpct::{name}(x, 2.0), dpct::ffs(b), dpct::pow(2.0f, a % 2 + 2));"""
    lowest = (b & -b).bit_length()
    power = 2.0 if a % 2 else 4.0
    return Scene(body, line(pick(unsigned(a), b), 2, pick(a, b), pick(a, b), pick(b + 0.5, 2.0), lowest, power), top)


def error_codes(rng: Random) -> Scene:
    name, limit = rng.choice(NAMES), rng.randint(0, 3)
    top = f'void risk(int n) {{ if (n > {limit}) throw std::runtime_error("too large"); }}'
    body = f"""
  int {name} = 2;
  auto attempt = [&](bool skip) {{ if (skip) return dpct::success; return DPCT_CHECK_ERROR(risk({name}++)); }};
  dpct::err0 first = attempt(false), second = attempt(true);
  printf("%d %d %d\\n", int(first), second == dpct::success, {name});"""
    return Scene(body, line(999 if limit < 2 else 0, 1, 3), top)


def layout(rng: Random) -> Scene:
    asked = rng.choice([2, 4, 8, 16, 32])
    member, natural = rng.choice([("char", 1), ("double", 8), ("sycl::float4", 16)])
    top = f"""struct __dpct_align__({asked}) Cell {{ {member} value; }};
static __dpct_inline__ float turn(dpct::queue_ptr=nullptr) {{ return 2 * DPCT_PI_F; }}"""
    body = """
  dpct::event_ptr first = new sycl::event, second = nullptr;
  printf("%zu %.3f %d\\n", alignof(Cell), turn(), second == nullptr);
  dpct::destroy_event(first);"""
    return Scene(body, line(max(asked, natural), "6.283", 1), top)


def selectors(rng: Random) -> Scene:
    top = """int prefer(const sycl::device &d) { return d.is_cpu() ? 10 : 1; }
struct Any { int operator()(const sycl::device &) const { return 1; } };"""
    choice = rng.choice(["prefer", "any", "Any{}", "sycl::cpu_selector_v", "0", "id", "dpct::device_count() - 1"])
    body = f"""
  auto any = [](const sycl::device &) {{ return 1; }};
  int id = 0;
  const sycl::device &before = dpct::get_current_device();
  dpct::select_device({choice});
  dpct::device_info info;
  dpct::get_current_device().get_device_info(info);
  printf("%u %d %d\\n", dpct::get_current_device_id(), before.is_cpu(), info.get_max_compute_units() > 0);"""
    return Scene(body, "0 1 1", top)


def ordered_arguments(rng: Random) -> Scene:
    first = rng.randint(2, 99)
    call = rng.choice(["n++", "next()", "next()"])
    top = f"unsigned n = {first};\nunsigned next() {{ return n++; }}"
    return Scene(f"\n  dpct::dim3 grid{{{call}, {call}}};\n  {PRINT_GRID}", line(first, first + 1, 1), top)


def bound_field(rng: Random) -> Scene:
    top = """struct Tuner { void pick(unsigned &n) { n = 7; } };
struct Setter { Setter(unsigned &n) { n = 7; } };"""
    write = rng.choice(
        [
            "Tuner().pick(grid.y);",
            "Setter setter(grid.y);",
            "auto pick = [](unsigned &n) { n = 7; }; pick(grid.y);",
            'std::istringstream in("1 7"); int n; in >> n >> grid.y;',
            "auto &[x, y, z] = grid; y = 7;",
            "[&y = grid.y] { y = 7; }();",
        ]
    )
    return Scene(f"\n  dpct::dim3 grid(3);\n  {write}\n  {PRINT_GRID}", "3 7 1", top)


def dim3_elsewhere(rng: Random) -> Scene:
    top, call = rng.choice(
        [
            ("int width(dpct::dim3 d) { return d.x; }\nint width(sycl::range<3>) { return 0; }", "width(grid)"),
            ("int width(dpct::dim3 d) { return d.x; }\nauto *indirect = width;", "indirect(5)"),
            ("struct Plan { dpct::dim3 d; Plan() : d(dpct::dim3(5)) {} };", "Plan().d.x"),
            ("struct Plan { int x(dpct::dim3 d = dpct::dim3(5)) { return d.x; } };", "Plan().x()"),
            ("int width() { dpct::dim3 one(5), all[2]; all[1] = 5; return one.x; }", "width()"),
            ("constexpr int width() { dpct::dim3 d(5); return d.x; }", "std::array<int, width()>().size()"),
        ]
    )
    return Scene(f'\n  dpct::dim3 grid(5);\n  printf("%d\\n", int({call}));', "5", top)


def wrapped_product(rng: Random) -> Scene:
    groups = 2**24 + rng.randint(1, 9)
    body = f"""
  dpct::dim3 grid({groups}), block(256);
  sycl::range<3> all = grid * block;
  printf("%zu\\n", all[2]);"""
    return Scene(body, line(unsigned(groups * 256)))


def told_from_int(rng: Random) -> Scene:
    top, call = rng.choice(
        [
            ("template <class T> int kind(T) { return 1; }\nint kind(int) { return 2; }", "kind(code)"),
            (
                "template <class T> constexpr int kind = 2;\ntemplate <> constexpr int kind<dpct::err0> = 1;",
                "3 - kind<int>",
            ),
        ]
    )
    return Scene(f'\n  dpct::err0 code = 0;\n  printf("%d\\n", {call});', "1", top)


def caught_by_type(rng: Random) -> Scene:
    body = f"""
  try {{ dpct::select_device({rng.randint(50, 99)}); }}
  catch (const std::runtime_error &) {{ puts("none"); }}"""
    return Scene(body, "none")


def captured_by_macro(rng: Random) -> Scene:
    word = rng.choice(["size", "fmax"])
    body = f"""
#define {word} 4
  float x = 1;
  printf("%d %.0f\\n", dpct::device_count() > 0, dpct::max(x, 2.0f) * {word});
#undef {word}"""
    return Scene(body, "1 8")


SCENES: list[Maker] = [field_arithmetic, field_arithmetic, passed_dim3, mixed_math, error_codes, layout, selectors]
TRAPS: list[Maker] = [ordered_arguments, bound_field, dim3_elsewhere, wrapped_product, told_from_int]
TRAPS += [caught_by_type, captured_by_macro, bound_field, dim3_elsewhere]
