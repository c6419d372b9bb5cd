// What C++ makes of types, templates and overloads. Every CHECK holds, and a compiler confirms it:
//   c++ -std=c++20 -fsyntax-only '-DCHECK(...)=static_assert(__VA_ARGS__);' constants.cpp
#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

// Integer arithmetic.
CHECK(0u - 1 == 4294967295u)
CHECK(!(-1 < 1u))
CHECK(-1 < 1l)
CHECK(-1l < 1u)
CHECK(-7 / 2 == -3 && -7 % 2 == -1)
CHECK((std::size_t(0) - 1) / 2 > 1)
CHECK(std::uint8_t(300) == 44 && std::int8_t(200) == -56)
CHECK(std::uint16_t(65535) + 1 == 65536)
CHECK(0x80000000u * 2 == 0)
CHECK(~0u >> 31 == 1 && ~0 >> 31 == -1)
CHECK(int(2.9) == 2 && 7 / 2.0 == 3.5)
CHECK(std::is_same_v<decltype(1u + 1l), long>)
CHECK(std::is_same_v<decltype(1.0f * 2), float>)
CHECK(std::is_same_v<decltype(1.0f * 2.0), double>)
CHECK(std::is_same_v<decltype(char(1) + char(1)), int>)
CHECK(std::is_same_v<decltype(sizeof(int)), std::size_t>)

// Layout.
struct Padded { char tag; double value; short count; };
union Either { int whole; char bytes[6]; };
template <class T, int N> struct Tile { T cells[N][N + 1]; };
constexpr float weights[5] = {};
CHECK(sizeof(Padded) == 24 && sizeof(Either) == 8)
CHECK(alignof(Padded) == 8 && alignof(Tile<float, 16>) == 4)
CHECK(sizeof(Tile<float, 16>) == 1088)
CHECK(sizeof(weights) / sizeof(weights[0]) == 5)
CHECK(sizeof(std::array<short, 3>) == 6)

// Specialisations.
template <class T> struct Width { static constexpr int value = 1; };
template <class T> struct Width<T *> { static constexpr int value = 2; };
template <class T> struct Width<T **> { static constexpr int value = 3; };
template <> struct Width<double> { static constexpr int value = 4; };
template <class T, int N> struct Width<Tile<T, N>> { static constexpr int value = N; };
CHECK(Width<int>::value == 1 && Width<int *>::value == 2 && Width<int **>::value == 3)
CHECK(Width<double>::value == 4 && Width<Tile<char, 9>>::value == 9)

template <class T, class = void> struct HasSize : std::false_type {};
template <class T> struct HasSize<T, std::void_t<decltype(T::size)>> : std::true_type {};
struct Sized { static constexpr int size = 3; using type = short; };
CHECK(HasSize<Sized>::value)
CHECK(!HasSize<Padded>::value)

template <class T> constexpr int lanes = 8;
template <> constexpr int lanes<double> = 4;
CHECK(lanes<float> == 8 && lanes<double> == 4)

template <int N> struct Factorial { static constexpr int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static constexpr int value = 1; };
CHECK(Factorial<5>::value == 120)

// Traits.
template <class T> using Wide = std::conditional_t<sizeof(T) < 4, float, T>;
CHECK(std::is_same_v<Wide<char>, float> && std::is_same<Wide<double>, double>::value)
CHECK(std::is_floating_point_v<float> && !std::is_integral_v<float> && std::is_unsigned<std::size_t>::value)
CHECK(std::is_same_v<typename std::remove_pointer<int *>::type, int>)
CHECK(std::is_same_v<std::tuple_element_t<1, std::tuple<int, float>>, float>)
struct Derived : Sized {};
CHECK(std::is_base_of_v<Sized, Derived> && !std::is_base_of_v<Derived, Sized>)
CHECK(sizeof(Derived::type) == 2)

// Overloads.
constexpr int pick(int) { return 1; }
constexpr int pick(unsigned) { return 2; }
constexpr int pick(double) { return 3; }
constexpr int pick(const Padded &) { return 4; }
constexpr int pick(const float *) { return 5; }
CHECK(pick(1) == 1 && pick(1u) == 2 && pick(short(1)) == 1 && pick(1.0f) == 3)
CHECK(pick(Padded{}) == 4 && pick(weights) == 5 && pick(1 + 1u) == 2)

template <class T> constexpr int order(T) { return 1; }
template <class T> constexpr int order(T *) { return 2; }
constexpr int order(long) { return 3; }
CHECK(order(1) == 1 && order(weights) == 2 && order(1l) == 3)

template <int N> constexpr std::enable_if_t<(N > 16), int> step() { return 1; }
template <int N> constexpr std::enable_if_t<(N <= 16), int> step() { return 2; }
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> constexpr int kind(T) { return 1; }
template <class T, std::enable_if_t<!std::is_integral_v<T>, int> = 0> constexpr int kind(T) { return 2; }
CHECK(step<32>() == 1 && step<8>() == 2 && kind(1) == 1 && kind(1.0) == 2)

constexpr int tagged(std::true_type) { return 1; }
constexpr int tagged(std::false_type) { return 2; }
CHECK(tagged(std::is_integral<int>{}) == 1 && tagged(std::bool_constant<(1 > 2)>()) == 2)

template <class T> constexpr int special() { return 1; }
template <> constexpr int special<float>() { return 2; }
CHECK(special<int>() == 1 && special<float>() == 2)

enum class Mode { fast, exact };
constexpr int mode(Mode) { return 1; }
constexpr int mode(int) { return 2; }
CHECK(mode(Mode::exact) == 1 && mode(1) == 2)

namespace shapes {
struct Square { int side; };
constexpr int area(Square square) { return square.side * square.side; }
}
constexpr int shadowed(int shapes) { return shapes::area({shapes}); }
CHECK(area(shapes::Square{3}) == 9 && shadowed(2) == 4)

// Deduction.
template <class T, int N> constexpr int side(const Tile<T, N> &) { return N * sizeof(T); }
template <class T, std::size_t N> constexpr int length(const T (&)[N]) { return N; }
template <int N> constexpr int unwrap(std::integral_constant<int, N>) { return N; }
CHECK(side(Tile<double, 3>{}) == 24)
CHECK(length(weights) == 5)
CHECK(unwrap(std::integral_constant<int, 6>{}) == 6)
CHECK([](auto size) { return decltype(size)::value + size.value + size(); }(std::integral_constant<int, 2>{}) == 6)
CHECK([]<int N>() { return N; }.template operator()<7>() == 7)

template <template <class> class Trait> constexpr int applied() { return Trait<double>::value; }
CHECK(applied<Width>() == 4)

// Classes.
struct Lane { int id; constexpr operator int() const { return id; } };
struct Flag { int id; constexpr explicit operator bool() const { return id < 4; } };
struct Cursor {
  int at;
  constexpr Cursor &operator++() { at += 8; return *this; }
  constexpr int operator*() const { return at; }
  constexpr int operator*(int by) const { return at * by; }
  constexpr Cursor operator-() const { return {-at}; }
};
constexpr int advanced(Cursor cursor) { ++cursor; return *-cursor + cursor * 2; }
CHECK(Lane{5} + 1 == 6 && (Flag{3} ? 1 : 2) == 1 && !Flag{4})
CHECK(advanced({1}) == 9)

struct Plain { int kept; constexpr Plain(int a, int b) : kept(a + b) {} constexpr int get(int) const { return kept; } };
struct Heir : Plain { using Plain::Plain; using Plain::get; constexpr int get(float *) const { return 0; } };
CHECK(Heir(1, 2).get(1) == 3)
CHECK(std::min({7, 3, 5}) == 3)

// Packs.
template <class... T> constexpr int bytes() { return (0 + ... + sizeof(T)); }
template <class... T> constexpr int count(T... values) { return sizeof...(values); }
template <std::size_t... I> constexpr int total(std::index_sequence<I...>) { return (I + ...); }
CHECK(bytes<int, double>() == 12 && bytes<>() == 0)
CHECK(count(1, 2.0, 'c') == 3)
CHECK(total(std::make_index_sequence<5>{}) == 10)

// Constraints.
template <class T> concept Small = sizeof(T) <= 2;
template <class T> concept Counted = requires(T object) { object.count; };
template <class T> requires Small<T> constexpr int fits(T) { return 1; }
template <class T> requires(!Small<T>) constexpr int fits(T) { return 2; }
template <std::floating_point T> constexpr int real(T) { return 1; }
template <std::integral T> constexpr int real(T) { return 2; }
CHECK(fits('a') == 1 && fits(1.0) == 2)
CHECK(real(1.0) == 1 && real(1) == 2)
CHECK(Counted<Padded> && !Counted<Either> && !Counted<int>)
