//! Why a check could not decide, and what would let it.

use crate::limits::Limit;
use crate::source::Symbol;

/// Equal causes share one note, so a cause holds what its cure needs and no place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// A function that is called, and is declared without a body or not at all.
    NoBody(Symbol),
    /// A name in one of SYCL's namespaces that has no model.
    UnknownSyclName(Symbol),
    /// A name that nothing declares, and whose value or expansion matters.
    UndefinedMacro(Symbol),
    /// A header that was not found, as its `#include` writes it.
    MissingHeader(Symbol),
    /// A call for which no one overload could be chosen.
    Overload(Symbol),
    /// A type or a trait that is out of sight.
    UnknownType(Symbol),
    /// A class with bit-fields, virtual functions, or members that are nameless or out of sight.
    UnknownLayout(Symbol),
    /// An `if constexpr` or a constraint whose value is not known.
    UnknownCondition,
    /// A call through a pointer, or of an object, whose target is not known.
    IndirectCall,
    /// A function that calls itself, past the depth that was followed.
    Recursion(Symbol),
    /// An address that could not be traced to its array.
    UnknownAddress,
    /// Code that did not parse.
    Unparsed,
    /// A kernel that no launch was seen to run.
    NoLaunch,
    /// A kernel that is handed to a function with no body, and the missing header that is likeliest to hold it.
    UnseenLauncher {
        through: Symbol,
        header: Option<Symbol>,
    },
    /// A launch that no run of the program reaches.
    DeadLaunch,
    /// A launch whose ranges are out of sight.
    UnknownRange,
    /// No input was found that makes a valid launch and passes the host's checks.
    NoValidInput,
    Limit(&'static Limit),
    /// Something that is seen and has no model. It completes "sycl-lint does not follow ...".
    Unsupported(&'static str),
}

impl Cause {
    pub const MAY_BE_HOST_CODE: Cause = Cause::Unsupported("a library's collective in code that may run on the host");

    /// A clause that can stand alone.
    pub fn reason(self) -> String {
        match self {
            Cause::NoBody(name) => format!("`{name}` has no body here"),
            Cause::UnknownSyclName(name) => format!("sycl-lint does not know SYCL's `{name}`"),
            Cause::UndefinedMacro(name) => format!("`{name}` is not defined"),
            Cause::MissingHeader(name) => format!("the header `{name}` was not found"),
            Cause::Overload(name) => format!("it is not known which overload of `{name}` is called"),
            Cause::UnknownType(name) => format!("the type `{name}` is not defined here"),
            Cause::UnknownLayout(name) => format!("the layout of `{name}` is not known"),
            Cause::UnknownCondition => "the value of a compile-time condition is not known".to_owned(),
            Cause::IndirectCall => "it is not known what a call runs".to_owned(),
            Cause::Recursion(name) => format!("`{name}` calls itself"),
            Cause::UnknownAddress => "an address could not be traced to its array".to_owned(),
            Cause::Unparsed => "some code does not parse".to_owned(),
            Cause::NoLaunch => "no launch was found".to_owned(),
            Cause::UnseenLauncher { through, header } => {
                let header = header.map(|name| format!(", and {}", Cause::MissingHeader(name).reason()));
                format!("no launch was found: {}{}", Cause::NoBody(through).reason(), header.unwrap_or_default())
            }
            Cause::DeadLaunch => "constants rule out its launch, so it was not run".to_owned(),
            Cause::UnknownRange => "the ranges of its launch are out of sight".to_owned(),
            Cause::NoValidInput => "no input was found that passes the host's checks".to_owned(),
            Cause::Limit(limit) => format!("there are more than {} {}", limit.amount(), limit.bounds),
            Cause::Unsupported(what) => format!("sycl-lint does not follow {what}"),
        }
    }

    /// What the user can do about it.
    pub fn cure(self) -> String {
        match self {
            Cause::NoBody(name) => format!(
                "lint the source that defines `{name}` too, pass -I for its header, or declare it in sycl-lint.toml"
            ),
            Cause::UndefinedMacro(name) => format!("pass -D{name}=..., or -I for the header that defines it"),
            Cause::MissingHeader(name) => format!("pass -I for the folder that holds `{name}`, or -p for the build"),
            Cause::UnknownType(name) => format!("pass -I for the header that defines `{name}`"),
            Cause::Overload(_) | Cause::UnknownCondition => {
                "pass -I for the headers that define the types involved".to_owned()
            }
            Cause::Unparsed => "if it needs a macro from the build, pass -D, -I or -p".to_owned(),
            Cause::NoLaunch => "lint the source that launches it too, pass -I for the header of its launch wrapper, \
                                or declare the wrapper in sycl-lint.toml"
                .to_owned(),
            Cause::UnseenLauncher { through, .. } => format!(
                "pass -I for the header that defines `{through}`, or declare it as a launch wrapper in sycl-lint.toml"
            ),
            Cause::DeadLaunch => "pass the -D flags that turn it on, or lint the source that does".to_owned(),
            Cause::UnknownRange => "pass -I for the header that defines what makes them".to_owned(),
            Cause::UnknownSyclName(_)
            | Cause::IndirectCall
            | Cause::UnknownLayout(_)
            | Cause::Recursion(_)
            | Cause::UnknownAddress
            | Cause::NoValidInput
            | Cause::Limit(_)
            | Cause::Unsupported(_) => "review this code by hand".to_owned(),
        }
    }
}
