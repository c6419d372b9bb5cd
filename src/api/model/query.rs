//! What `__query(code)` asks. The first four codes are for x, and the two after each for y and z.

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident = $code:literal;)*) => {
        $($(#[$doc])* pub const $name: usize = $code;)*

        /// The same for the headers, with `__` before each name.
        pub(super) const DEFINITIONS: &str = concat!($("#define __", stringify!($name), " ", $code, "\n"),*);
    };
}

codes! {
    LOCAL_ID = 0;
    GROUP_ID = 3;
    LOCAL_RANGE = 6;
    GROUP_RANGE = 9;
    LINEAR_LOCAL_ID = 12;
    SUB_GROUP_SIZE = 13;
    /// The address of the launch's dynamic local memory.
    DYNAMIC_MEMORY = 14;
    /// Like any code that is not listed, it has no defined answer.
    NO_ANSWER = 15;
    /// The sub-group size of a kernel that requires none, which the host may ask too.
    DEFAULT_SUB_GROUP_SIZE = 16;
}
