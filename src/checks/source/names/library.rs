//! The types of what SYCL, dpct and the standard library declare.

use super::scopes::Meaning;
use super::ty::Ty;
use crate::api::dpct;
use crate::api::math::{self, Approximation, Family, Kind};
use crate::api::{self, Exchange, torch};
use crate::source::Symbol;

/// Whether the class deduces what it holds from its constructor's first argument.
pub fn is_container(class: &str) -> bool {
    matches!(class, "buffer" | "accessor" | "host_accessor" | "span")
}

pub fn is_vector(class: &str) -> bool {
    matches!(class, "vec" | "marray")
}

/// Whether the function's result depends on its arguments alone.
pub fn is_pure(function: &str) -> bool {
    math::kind(function).is_some()
}

fn is_in(namespace: &str, spellings: &[Vec<Symbol>]) -> bool {
    spellings.iter().any(|name| name.len() > 1 && name[0] == namespace)
}

fn last(name: &[Symbol]) -> &'static str {
    name[name.len() - 1].as_str()
}

fn scalar(name: &str) -> Option<Ty> {
    Some(match name.strip_prefix("cl_").unwrap_or(name) {
        "float" | "float_t" => Ty::Float,
        "double" | "double_t" => Ty::Double,
        "half" | "bfloat16" | "_Float16" => Ty::Half,
        "char" | "uchar" | "short" | "ushort" | "int" | "uint" | "long" | "ulong" | "size_t" | "ptrdiff_t" => Ty::Int,
        name if name.ends_with("_t") && (name.starts_with("int") || name.starts_with("uint")) => Ty::Int,
        _ => return None,
    })
}

/// The type that an external name stands for. `element` is its first template argument.
pub fn class(spellings: &[Vec<Symbol>], element: Ty) -> Ty {
    let name = last(&spellings[0]);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match name {
        _ if let Some(ty) = scalar(name) => ty,
        _ if let Some(element) = scalar(stem) => Ty::library("vec", element),
        _ if torch::is_accumulator_type(name) => element,
        _ if !is_in("sycl", spellings) && !is_in("std", spellings) => Ty::Unknown,
        "id" | "range" => Ty::Int,
        "decay_t" | "remove_cv_t" | "remove_const_t" | "remove_reference_t" | "remove_cvref_t" => element,
        "remove_pointer_t" => element.element(),
        "nd_item" | "item" | "h_item" | "group" | "nd_range" => Ty::library(name, Ty::Int),
        // Beside a using-directive, a bare name may as well come from a header that is missing.
        _ if spellings[0].len() == 1 && element == Ty::Unknown && !is_well_known(name) => Ty::Unknown,
        _ if name.ends_with("type") || name.ends_with("_t") => Ty::Unknown,
        _ => Ty::library(name, element),
    }
}

fn is_well_known(class: &str) -> bool {
    is_container(class) || matches!(class, "sub_group" | "queue" | "device" | "platform" | "handler" | "stream")
}

/// The type of an external name that is used as a value.
pub fn constant(name: &[Symbol], explicit: Ty) -> Ty {
    let is_number = name.len() == 3 && name[1] == "numbers";
    match last(name) {
        last if is_number && last.ends_with("_v") => explicit,
        last if is_number || math::is_double_constant(last) => Ty::Double,
        "INFINITY" | "NAN" | "HUGE_VALF" | "MAXFLOAT" => Ty::Float,
        "RAND_MAX" => Ty::Int,
        _ => Ty::Unknown,
    }
}

pub fn helper(name: &[Symbol]) -> Ty {
    let class = dpct::result_class(last(name)).or(dpct::is_class(last(name)).then_some(last(name)));
    class.map_or(Ty::Unknown, |class| helper_class(name[0], class))
}

fn helper_class(library: Symbol, class: &str) -> Ty {
    let ty = Ty::Helper { library, class: class.into() };
    if class.ends_with("_ptr") || class.ends_with("_p") { ty.holder() } else { ty }
}

/// The result of a call to a library's function. `arg` gives the type of each of `count` arguments.
pub fn result(
    callee: &Meaning,
    explicit: Ty,
    has_std_wrappers: bool,
    count: usize,
    arg: &mut dyn FnMut(usize) -> Ty,
) -> Ty {
    let name = match callee {
        Meaning::Helper(name) => name,
        Meaning::External(spellings) => &spellings[0],
        _ => return Ty::Unknown,
    };
    let function = last(name);
    if let Some(kind) = math::kind(function).filter(|_| count > 0) {
        let args: Vec<Ty> = (0..count).map(arg).collect();
        return match promotion(callee, has_std_wrappers, &args) {
            Some(_) => Ty::Double,
            None if explicit != Ty::Unknown => explicit,
            None => math_result(callee, kind, args),
        };
    }
    match (function, callee) {
        _ if name.iter().any(|part| part == "numeric_limits") => explicit,
        _ if let Some(collective) = api::collective_function(function) => match collective.exchange {
            Exchange::Any | Exchange::All | Exchange::None => Ty::Int,
            Exchange::Reduce | Exchange::Scan if count > 1 => arg(1),
            exchange if exchange.is_shuffle() && count > 1 => arg(1),
            _ => Ty::Unknown,
        },
        (_, Meaning::Helper(_)) => helper(name),
        ("malloc_device" | "malloc_shared" | "malloc_host" | "make_unique" | "make_shared", _) => explicit.holder(),
        ("group_local_memory" | "group_local_memory_for_overwrite", _) => explicit.holder(),
        ("bit_cast", _) => explicit,
        ("reduction", _) if count > 0 => Ty::library(function, arg(0).element()),
        ("move" | "forward", _) if count == 1 => arg(0),
        ("popcount" | "clz" | "ctz" | "mul_hi" | "mul24" | "mad24", _) => Ty::Int,
        ("get_nd_item" | "this_nd_item", _) => Ty::library("nd_item", Ty::Int),
        ("get_work_group" | "this_group", _) => Ty::library("group", Ty::Int),
        ("get_sub_group" | "this_sub_group", _) => Ty::library("sub_group", Ty::Int),
        (_, Meaning::External(spellings)) => match class(spellings, explicit) {
            Ty::Library(class, element) if *element == Ty::Unknown && !is_well_known(&class) => Ty::Unknown,
            constructed => constructed,
        },
        _ => Ty::Unknown,
    }
}

fn math_result(callee: &Meaning, kind: Kind, args: Vec<Ty>) -> Ty {
    let is_approximate = |name: &Vec<Symbol>| approximation(name).is_some_and(|it| it.family != Family::FastGeometry);
    let takes_floats = matches!(callee, Meaning::External(spellings) if is_approximate(&spellings[0]));
    // dpct's `pow` converts the exponent to the type of the base.
    let is_led = matches!(callee, Meaning::Helper(name) if last(name) == "pow") || kind == Kind::Scaling;
    let counted = if is_led { 1 } else { args.len() };
    match (kind, args.into_iter().take(counted).fold(Ty::Int, Ty::common)) {
        (Kind::Single, _) => Ty::Float,
        (Kind::Test, _) => Ty::Int,
        (Kind::Measure, vector) => vector.element(),
        (_, Ty::Int | Ty::Double) if takes_floats => Ty::Float,
        (_, common) => common,
    }
}

pub fn approximation(name: &[Symbol]) -> Option<Approximation> {
    (name[0] == "sycl").then(|| Approximation::named(&name.iter().map(Symbol::as_str).collect::<Vec<_>>()))?
}

/// Why a math function works in double on arguments that are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    /// `<cmath>` takes an integer argument for a double.
    Integer,
    /// The global namespace holds only C's function, which is for doubles.
    OnlyDouble,
}

/// `has_std_wrappers` says that the global namespace may hold the overloads of `std`.
pub fn promotion(callee: &Meaning, has_std_wrappers: bool, args: &[Ty]) -> Option<Promotion> {
    let spellings = match callee {
        Meaning::Helper(name) => {
            return (last(name) == "pow" && args.first() == Some(&Ty::Int)).then_some(Promotion::Integer);
        }
        Meaning::External(spellings) => spellings,
        _ => return None,
    };
    let name = &spellings[0];
    let counted = match math::kind(last(name))? {
        Kind::Real => args,
        Kind::Scaling if math::is_in_c(last(name)) => args.get(..1)?,
        _ => return None,
    };
    if !math::is_in_c(last(name)) || counted.iter().any(|arg| arg.is_object() || *arg == Ty::Double) {
        return None;
    }
    let is_bare = name.len() == 1;
    if is_bare && !has_std_wrappers && !is_in("std", spellings) && !is_in("sycl", spellings) {
        return (!counted.contains(&Ty::Unknown)).then_some(Promotion::OnlyDouble);
    }
    // SYCL's overloads are no match for integers alone, and a worse one than those of `std` for a mix.
    let beats_sycl = || is_in("std", spellings) || has_std_wrappers && counted.iter().all(|arg| *arg == Ty::Int);
    let is_standard =
        if is_bare { !is_in("sycl", spellings) || beats_sycl() } else { name.len() == 2 && name[0] == "std" };
    (is_standard && counted.contains(&Ty::Int) && !counted.contains(&Ty::Unknown)).then_some(Promotion::Integer)
}

/// The result of a method of a library's class.
pub fn method(object: &Ty, method: &str, explicit: Option<Ty>, count: usize) -> Ty {
    let class = match object {
        &Ty::Helper { library, .. } => {
            return dpct::result_class(method).map_or(Ty::Unknown, |it| helper_class(library, it));
        }
        Ty::Library(class, _) => class.as_str(),
        Ty::Holder(_) | Ty::Param(..) => "",
        Ty::Int => return Ty::Int,
        _ if method.starts_with("get_") => "",
        _ => return Ty::Unknown,
    };
    match method {
        "get_sub_group" => Ty::library("sub_group", Ty::Int),
        "get_group" if count == 0 && class == "nd_item" => Ty::library("group", Ty::Int),
        "get_group" if count == 0 => Ty::Unknown,
        "get_nd_range" if !class.is_empty() => Ty::library("nd_range", Ty::Int),
        "get_device" | "get_platform" | "get_context" if !class.is_empty() => {
            Ty::library(&method["get_".len()..], Ty::Unknown)
        }
        "get_access" | "get_host_access" if *object == Ty::Unknown => Ty::Unknown,
        "get_access" if count > 0 => Ty::library("accessor", object.element()),
        "get_access" | "get_host_access" => Ty::library("host_accessor", object.element()),
        "get" | "data" | "begin" | "get_raw" | "get_pointer" | "get_multi_ptr" => object.element().holder(),
        "at" | "front" | "back" | "value" | "load" | "real" | "imag" => object.element(),
        "convert" if is_vector(class) => Ty::library(class, explicit.unwrap_or_default()),
        "as" if is_vector(class) => explicit.unwrap_or_default(),
        "size" => Ty::Int,
        _ if api::vector_component(method).is_some() || api::is_atomic_update(method) => object.element(),
        _ if method.starts_with("get_")
            && (method.ends_with("id") || method.ends_with("range") || method == "get_group") =>
        {
            Ty::Int
        }
        _ => Ty::Unknown,
    }
}
