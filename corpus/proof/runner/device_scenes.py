"""Code that uses a queue. All of a scene has a safe fix; a trap has a tempting one that would change it."""

from random import Random

from scene import NAMES, Maker, Scene, line

QUEUE = "\n  sycl::queue &q = dpct::get_in_order_queue();"


def copies(rng: Random) -> Scene:
    fill, count = rng.randint(1, 100), rng.randint(2, 8)
    form, value = rng.choice([("dpct_memset", fill * 0x01010101), ("dpct_memset_d32", fill)])
    size = count * 4 if form == "dpct_memset" else count
    free = rng.choice(["dpct::dpct_free(parts[next++], q);", "if (next == 0) dpct::dpct_free(take()); else next = 9;"])
    body = f"""{QUEUE}
  int next = 0, back[{count}] = {{}};
  int *parts[2] = {{(int *)dpct::dpct_malloc({count} * 4), (int *)dpct::dpct_malloc({count} * 4, q)}};
  auto take = [&] {{ return parts[next++]; }};
  dpct::{rng.choice(["", "async_"])}{form}(parts[0], {fill}, {size}{rng.choice(["", ", q"])});
  dpct::async_dpct_memcpy(parts[1], parts[0], {count} * 4, dpct::device_to_device, q);
  {free}
  dpct::dpct_memcpy(back, parts[next], sizeof back);
  dpct::dpct_free(parts[1], q);
  printf("%d %d\\n", back[{count - 1}], next);"""
    return Scene(body, line(value, 1))


def device_variables(rng: Random) -> Scene:
    length, value = rng.sample(NAMES, 2)
    count, first = rng.randint(2, 6), rng.randint(1, 99)
    top = f"""const int {length} = {count}, {value} = {first};
static dpct::constant_memory<{rng.choice(["", "const "])}int, 1> table(sycl::range<1>({length}), {{{value}, 2}});
dpct::global_memory<int, 0> scalar({value} + 1);
static dpct::global_memory<int, 1> room({length});"""
    body = f"""{QUEUE}
  int all[{length}], one = 0;
  table.init();
  q.memcpy(room.get_ptr(), table.get_ptr(), sizeof all);
  q.memcpy(all, room.get_ptr(q), sizeof all);
  q.memcpy(&one, scalar.get_ptr(), sizeof one);
  dpct::get_current_device().queues_wait_and_throw();
  printf("%d %d %d\\n", all[0], all[{length} - 1], one);"""
    return Scene(body, line(first, 2 if count == 2 else 0, first + 1), top)


def atomics(rng: Random) -> Scene:
    pointer, index, limit = rng.sample(NAMES, 3)
    element, start, bound = rng.choice(["int", "long long", "unsigned long"]), rng.randint(1, 9), rng.randint(1, 9)
    body = f"""{QUEUE}
  {element} *{pointer} = sycl::malloc_shared<{element}>(3, q);
  unsigned *turns = sycl::malloc_shared<unsigned>(1, q), {limit} = {bound};
  {pointer}[0] = {pointer}[1] = *turns = {start};
  q.single_task([=] {{
    int {index} = 0;
    dpct::atomic_fetch_add<sycl::access::address_space::generic_space>(&{pointer}[{index}++], 2.5);
    {pointer}[2] = dpct::atomic_compare_exchange_strong({pointer} + {index}, {start}, {index} + 20);
    dpct::atomic_fetch_compare_inc(turns, {limit});
  }}).wait();
  printf("%d %d %d %u\\n", int({pointer}[0]), int({pointer}[1]), int({pointer}[2]), *turns);"""
    return Scene(body, line(start + 2, 21, start, 0 if start >= bound else start + 1))


def shuffles(rng: Random) -> Scene:
    width, by = rng.choice([4, 8, 16]), rng.randint(1, 3)
    name, sources = rng.choice(
        [
            ("shift_sub_group_left", [at + by if at % width + by < width else at for at in range(16)]),
            ("shift_sub_group_right", [at - by if at % width >= by else at for at in range(16)]),
            ("permute_sub_group_by_xor", [at ^ by for at in range(16)]),
            ("select_from_sub_group", [at // width * width + by for at in range(16)]),
        ]
    )
    kind, offset = rng.choice([("int", f"{by}"), ("size_t", f"{2**32 + by}"), ("float", f"{by}.5f")])
    body = f"""{QUEUE}
  int *out = sycl::malloc_shared<int>(16, q);
  {kind} by = {offset};
  dpct::dim3 grid(1), block(16);
  q.parallel_for<dpct_kernel_name<class shuffle>>(sycl::nd_range<3>(grid * block, block),
      [=](sycl::nd_item<3> item) [[intel::reqd_sub_group_size(16)]] {{
        int lane = item.get_local_id(2);
        out[lane] = dpct::{name}(item.get_sub_group(), lane, by, {width});
      }});
  dpct::event_ptr done = new sycl::event;
  dpct::sync_barrier(done, &q);
  for (int i = 0; i < 16; ++i) printf("%d%c", out[i], i < 15 ? ' ' : '\\n');"""
    return Scene(body, line(*sources))


def late_initial_value(rng: Random) -> Scene:
    first = rng.randint(1, 99)
    top = f"int seed = {first};\ndpct::global_memory<int, 0> state(seed);"
    body = f"""{QUEUE}
  int got = seed = 0;
  q.memcpy(&got, state.get_ptr(), sizeof got).wait();
  printf("%d\\n", got);"""
    return Scene(body, line(first), top)


def streams(rng: Random) -> Scene:
    value = rng.randint(1, 99)
    wait = rng.choice(["dpct::get_current_device().queues_wait_and_throw();", "dpct::dpct_free(spare, q);"])
    body = f"""{QUEUE}
  dpct::queue_ptr stream = dpct::get_current_device().create_queue();
  int *spare = sycl::malloc_device<int>(1, q);
  static int result = 0;
  stream->submit([&](sycl::handler &h) {{ h.host_task([] {{ usleep(50000); result = {value}; }}); }});
  {wait}
  printf("%d\\n", result);"""
    return Scene(body, line(value))


SCENES: list[Maker] = [copies, copies, device_variables, atomics, shuffles, streams]
TRAPS: list[Maker] = [late_initial_value]
