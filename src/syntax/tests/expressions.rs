//! Expressions, above all those that can be read in two ways.

use super::{check_bodies, show_body};

#[test]
fn comparisons_are_not_template_arguments() {
    check_bodies(&[
        ("x = i < 0 || i > (n-1);", "(= x (Or (Lt i 0) (Gt i (Sub n 1))))"),
        ("x = i < 0 || i >= n;", "(= x (Or (Lt i 0) (Ge i n)))"),
        ("x = s < n >> 1;", "(= x (Lt s (Shr n 1)))"),
        ("x = p.s < n >> (k);", "(= x (Lt (. p s) (Shr n k)))"),
        ("if (a < b && c > d) f();", "(if (And (Lt a b) (Gt c d)) (call f))"),
        ("x = (a < b || c > (d)) * 2;", "(= x (Mul (Or (Lt a b) (Gt c d)) 2))"),
        ("f(a < b, c > d, e < g, h > -1);", "(call f (Lt a b) (Gt c d) (Lt e g) (Gt h (Neg 1)))"),
        ("int a; f(a < b, c > (d));", "(var a:i32) (call f (Lt a b) (Gt c d))"),
        ("int n; f(p.x < n, p.y > (d));", "(var n:i32) (call f (Lt (. p x) n) (Gt (. p y) d))"),
        ("x = c ? a < b : d > (e);", "(= x (? c (Lt a b) (Gt d e)))"),
        ("x = i < limits<int>::max();", "(= x (Lt i (call limits<i32>::max)))"),
    ]);
}

#[test]
fn template_arguments_are_lowered() {
    check_bodies(&[
        ("o.g<3>(x);", "(call (. o g<3>) x)"),
        ("o->template g<T, a && b>(x);", "(call (-> o g<T (And a b)>) x)"),
        ("kernel<T, 32, (N > 4)>(p);", "(call kernel<T 32 (Gt N 4)> p)"),
        ("f<a<b<int>>, c<2>>(p);", "(call f<a<b<i32>> c<2>> p)"),
        ("f<N * size_v<T>>(p);", "(call f<(Mul N size_v<T>)> p)"),
        ("f<const T *, N / 2, sizeof(T), -1, Ts...>();", "(call f<*const T (Div N 2) (sizeof T) (Neg 1) Ts...>)"),
        ("h.parallel_for<class name<T>>(r, k);", "(call (. h parallel_for<name<T>>) r k)"),
        ("f(ext::sub_group_size<16>, x);", "(call f ext::sub_group_size<16> x)"),
        ("f(properties{sub_group_size<16>});", "(call f (make properties sub_group_size<16>))"),
        (
            "int range; f(sycl::range<1>(n), plus<>());",
            "(var range:i32) (call f (call sycl::range<1> n) (call plus<>))",
        ),
        ("int std; f<std::nano>(x);", "(var std:i32) (call f<std::nano> x)"),
        ("x = is_same_v<A, B> && y;", "(= x (And is_same_v<A B> y))"),
        ("std::function<void(int)> f;", "(var f:std::function<other>)"),
        ("x = decltype(a)::value;", "(= x decltype<a>::value)"),
    ]);
}

#[test]
fn casts_and_parentheses() {
    check_bodies(&[
        ("x = (a) - b * c;", "(= x (Sub a (Mul b c)))"),
        ("x = (a) * (b) & (c[1]) - d;", "(= x (BitAnd (Mul a b) (Sub (at c 1) d)))"),
        ("using T = int; x = (T)-y;", "(alias T i32) (= x (cast T (Neg y)))"),
        ("using T = int; x = (T)(y) * 2;", "(alias T i32) (= x (Mul (cast T y) 2))"),
        ("real r; x = (real)-r;", "(var r:real) (= x (cast real (Neg r)))"),
        (
            "x = (size_t)-1 + (sycl::half)(y) + (U)y;",
            "(= x (Add (Add (cast u64 (Neg 1)) (cast sycl::half y)) (cast U y)))",
        ),
        ("*(volatile U *)&p[i] = 1;", "(= (Deref (cast *volatile U (AddressOf (at p i)))) 1)"),
        ("x = (a * (b)) - (U (*)[4])p;", "(= x (Sub (Mul a b) (cast *[4]U p)))"),
        ("x = (float (*)[4])p;", "(= x (cast *[4]float p))"),
        ("x = (half) * 2;", "(= x (Mul half 2))"),
        ("x = (std::max)(a, b);", "(= x (call std::max a b))"),
        ("x = (*f)(a) + (i)++;", "(= x (Add (call (Deref f) a) (PostIncrement i)))"),
        ("x = (int(a) + 1) * unsigned(b);", "(= x (Mul (Add (cast i32 a) 1) (cast u32 b)))"),
        ("x = (float(a)) - b;", "(= x (Sub (cast float a) b))"),
        ("x = static_cast<vec<T, 2> *>(p)[0];", "(= x (at (cast *vec<T 2> p) 0))"),
        ("x = (P){1, 2};", "(= x (make P 1 2))"),
    ]);
}

#[test]
fn forms_that_the_grammar_lacks() {
    check_bodies(&[
        ("p = new T[n]();", "(= p (new [n]T))"),
        ("p = new int*[n];", "(= p (new [n]*i32))"),
        ("p = new T(a), q = new (b) T{c};", "(Comma (= p (new T a)) (= q (other b (new T c))))"),
        ("p = new (T *)(a); delete[] p;", "(= p (new *T a)) (other p)"),
        ("this->operator()(i);", "(call (-> this operator()) i)"),
        ("p->~T(); operator>>(a, b);", "(call (-> p ~T)) (call operator>> a b)"),
        ("k<T><<<g, dim3(a, b), 0>>>(x);", "(launch k<T> [g (call dim3 a b) 0] x)"),
        ("CHECK((p = f(), 0));", "(call CHECK (Comma (= p (call f)) 0))"),
        ("x = ({ int y = 1; y; });", "(= x {(var y:i32 = 1) y})"),
        ("f(g(a) + b..., sizeof...(b));", "(call f (Add (call g a) b)... (sizeof b...))"),
        ("x = (a + ... + 0);", "(= x (Add (fold + a) (fold + 0)))"),
        ("f({1, 2}, {.a = 1, .b{2}});", "(call f (list 1 2) (list .a=1 .b=(list 2)))"),
        ("printf(\"%\" PRIu64 \"x\", a);", "(call printf str a)"),
        ("x = a ?: b; c ? throw e : f();", "(= x (other a b)) (? c (throw e) (call f))"),
        ("x = not a and b;", "(= x (And (Not a) b))"),
        ("x = sizeof a / sizeof(int);", "(= x (Div (sizeof a) (sizeof i32)))"),
    ]);
}

#[test]
fn unknown_macros_take_anything() {
    check_bodies(&[
        ("SWAP(unsigned int, a, b);", "(call SWAP (other (make u32)) a b)"),
        ("x = va_arg(list, T *);", "(= x (call va_arg list (other (make *T))))"),
        ("TIME(\"t\", for (;;) f(););", "(call TIME str {(loop _ _ _ (call f))})"),
        ("RUN({ a(); b(); });", "(call RUN {(call a) (call b)})"),
        ("APPLY(+, , a);", "(call APPLY (other) (other) a)"),
        ("CHECK(a, return b);", "(call CHECK a {(if (other) {(return b)})})"),
        ("run(KOKKOS_LAMBDA(int i) { f(i); });", "(call run (lambda (i:i32)->auto {(call f i)}))"),
    ]);
}

#[test]
fn lambdas() {
    check_bodies(&[
        (
            "f([&, a, &b, c = d + 1, this] { g(); });",
            "(call f (lambda & a &b c &this c=(Add d 1) ()->auto {(call g)}))",
        ),
        ("[=](auto &x) mutable noexcept -> pair<A, B> {}(y);", "(call (lambda (x:&auto)->pair<A B> {}) y)"),
        (
            "auto f = []<class A, int N>(A a) {}, g = 1;",
            "(var f:auto = (lambda <A #N>(a:A)->auto {})) (var g:auto = 1)",
        ),
    ]);
}

#[test]
fn literals() {
    check_bodies(&[
        ("f(0, 017, 0x1Fu, 0b11, 1'000ull, 0xffffffffffffffff);", "(call f 0 15 31 3 1000 -1)"),
        ("f(1.5, 2.f, 1e3F, 0x1.8p1, 1.0L);", "(call f 1.5 2.0f 1000.0f 3.0 1.0)"),
        (r"f('a', '\n', '\0', '\x41', '\\', 'ab', 10ms);", "(call f 97 10 0 65 92 (other) (other))"),
        ("f(true, NULL, nullptr);", "(call f true 0 0)"),
    ]);
}

/// A random expression as source with the fewest parentheses, its precedence, and its dump.
fn random_expression(rng: &mut fastrand::Rng, depth: u32) -> (String, u8, String) {
    const BINARY: &str = "*,Mul,13 /,Div,13 +,Add,12 -,Sub,12 <<,Shl,11 >>,Shr,11 <=,Le,10 >,Gt,10 ==,Eq,9 &,BitAnd,8 ^,BitXor,7 |,BitOr,6 &&,And,5 ||,Or,4";
    const PREFIX: [(&str, &str); 6] =
        [("-", "Neg"), ("!", "Not"), ("*", "Deref"), ("&", "AddressOf"), ("++", "PreIncrement"), ("(int)", "cast i32")];
    if depth == 0 {
        return ("v".to_owned(), 15, "v".to_owned());
    }
    let (choice, binary, prefix) = (rng.u8(..12), rng.usize(..14), PREFIX[rng.usize(..6)]);
    let mut operand = |least: u8| {
        let depth = rng.u32(..depth);
        let (source, precedence, dump) = random_expression(rng, depth);
        (if precedence < least { format!("({source})") } else { source }, dump)
    };
    match choice {
        0..=4 => {
            let parts: Vec<_> = BINARY.split(' ').nth(binary).unwrap().split(',').collect();
            let precedence = parts[2].parse().unwrap();
            let (left, right) = (operand(precedence), operand(precedence + 1));
            let dump = format!("({} {} {})", parts[1], left.1, right.1);
            (format!("{} {} {}", left.0, parts[0], right.0), precedence, dump)
        }
        5 | 6 => {
            let (source, dump) = operand(14);
            (format!("{} {source}", prefix.0), 14, format!("({} {dump})", prefix.1))
        }
        7 => {
            let (source, dump) = operand(15);
            (format!("{source} ++"), 15, format!("(PostIncrement {dump})"))
        }
        8 => {
            let (base, index) = (operand(15), operand(3));
            (format!("{}.m({})[v]", base.0, index.0), 15, format!("(at (call (. {} m) {}) v)", base.1, index.1))
        }
        9 => {
            let (test, then, otherwise) = (operand(4), operand(3), operand(3));
            let dump = format!("(? {} {} {})", test.1, then.1, otherwise.1);
            (format!("{} ? {} : {}", test.0, then.0, otherwise.0), 3, dump)
        }
        _ => {
            let (target, value) = (operand(14), operand(3));
            (format!("{} += {}", target.0, value.0), 3, format!("(Add= {} {})", target.1, value.1))
        }
    }
}

#[test]
fn operators_group_as_the_standard_says() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let (source, _, dump) = random_expression(&mut rng, 5);
        assert_eq!(show_body(&format!("return {source};")), format!("(return {dump})"), "{source}");
    }
}
