//! Sets of the rules that execution serves, to say which of them an undecided answer affects.

use std::ops::{BitAnd, BitOr};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rules(u32);

macro_rules! rules {
    ($($rule:ident = $name:literal,)*) => {
        const NAMES: &[&str] = &[$($name),*];

        impl Rules {
            $(pub const $rule: Rules = Rules::named($name);)*
        }
    };
}

rules! {
    ASSUMED_SUB_GROUP_SIZE = "assumed-sub-group-size",
    ATOMIC_ADDRESS_SPACE = "atomic-address-space",
    BLOCKING_ACCESSOR = "blocking-accessor",
    DEVICE_POINTER_ON_HOST = "device-pointer-on-host",
    DIMENSION_ORDER = "dimension-order",
    DIVERGENT_COLLECTIVE = "divergent-collective",
    GLOBAL_RACE = "global-race",
    IMPLICIT_FP64 = "implicit-fp64",
    INDEX_OVERFLOW = "index-overflow",
    INVALID_ND_RANGE = "invalid-nd-range",
    MISSING_BARRIER = "missing-barrier",
    MISSING_WAIT = "missing-wait",
    NARROW_ACCUMULATOR = "narrow-accumulator",
    NON_UNIFORM_ARGUMENT = "non-uniform-argument",
    OUT_OF_BOUNDS = "out-of-bounds",
    OVERSIZED_LOCAL_MEMORY = "oversized-local-memory",
    OVERSIZED_WORK_GROUP = "oversized-work-group",
    PINNED_SUB_GROUP_SIZE = "pinned-sub-group-size",
    SUB_GROUP_LAUNCH_MISMATCH = "sub-group-launch-mismatch",
    UNINITIALISED_MEMORY = "uninitialised-memory",
    USE_AFTER_FREE = "use-after-free",
    WEAK_FENCE = "weak-fence",
    WRONG_CONTEXT = "wrong-context",
    WRONG_COPY = "wrong-copy",
    WRONG_IDENTITY = "wrong-identity",
}

impl Rules {
    pub const NONE: Rules = Rules(0);
    pub const ALL: Rules = Rules((1 << NAMES.len()) - 1);
    /// Whether all of a group reach a collective, with the same arguments.
    pub const CONVERGENCE: Rules = Rules::DIVERGENT_COLLECTIVE.and(Rules::NON_UNIFORM_ARGUMENT);
    /// Reliance on a sub-group size.
    pub const WIDTH: Rules = Rules::ASSUMED_SUB_GROUP_SIZE.and(Rules::SUB_GROUP_LAUNCH_MISMATCH);
    /// The order of work-items' accesses.
    pub const RACES: Rules = Rules::MISSING_BARRIER.and(Rules::WEAK_FENCE).and(Rules::GLOBAL_RACE);
    /// Everything about a kernel's accesses.
    pub const MEMORY: Rules =
        Rules::RACES.and(Rules::ATOMIC_ADDRESS_SPACE).and(Rules::OUT_OF_BOUNDS).and(Rules::UNINITIALISED_MEMORY);
    /// A launch's ranges.
    pub const LAUNCH: Rules = Rules::INVALID_ND_RANGE.and(Rules::OVERSIZED_WORK_GROUP).and(Rules::DIMENSION_ORDER);
    /// A kernel's arithmetic.
    pub const ARITHMETIC: Rules = Rules::INDEX_OVERFLOW.and(Rules::NARROW_ACCUMULATOR).and(Rules::WRONG_IDENTITY);
    /// Everything that is asked of the code in a kernel.
    pub const KERNEL: Rules = Rules::CONVERGENCE.and(Rules::WIDTH).and(Rules::MEMORY).and(Rules::ARITHMETIC);
    /// Everything that is asked of a kernel and its launch.
    pub const OF_KERNELS: Rules = Rules::KERNEL.and(Rules::LAUNCH).and(Rules::OVERSIZED_LOCAL_MEMORY);
    /// Everything that is asked of a host trace.
    pub const HOST: Rules = Rules::MISSING_WAIT
        .and(Rules::DEVICE_POINTER_ON_HOST)
        .and(Rules::USE_AFTER_FREE)
        .and(Rules::WRONG_CONTEXT)
        .and(Rules::WRONG_COPY)
        .and(Rules::BLOCKING_ACCESSOR);

    /// The rule of this name. It is empty for one that needs no execution.
    pub const fn named(name: &str) -> Rules {
        let mut bit = 0;
        while bit < NAMES.len() {
            if NAMES[bit].as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
                return Rules(1 << bit);
            }
            bit += 1;
        }
        Rules::NONE
    }

    /// `|`, for constants.
    pub const fn and(self, other: Rules) -> Rules {
        Rules(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self == Rules::NONE
    }

    pub fn intersects(self, other: Rules) -> bool {
        !(self & other).is_empty()
    }

    /// In alphabetical order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES.iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| *name)
    }
}

impl BitOr for Rules {
    type Output = Rules;

    fn bitor(self, other: Rules) -> Rules {
        self.and(other)
    }
}

impl BitAnd for Rules {
    type Output = Rules;

    fn bitand(self, other: Rules) -> Rules {
        Rules(self.0 & other.0)
    }
}
