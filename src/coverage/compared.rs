//! Whether a kernel computes what its CUDA original computes.

use crate::source::Span;

/// Of several answers for one kernel, the greatest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Undecided,
    /// On the inputs that were tried.
    Agrees,
    Differs,
}

impl Verdict {
    pub const ALL: [Verdict; 3] = [Verdict::Agrees, Verdict::Differs, Verdict::Undecided];

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Agrees => "agrees",
            Verdict::Differs => "differs",
            Verdict::Undecided => "undecided",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Compared {
    pub verdict: Verdict,
    /// The name of the original's kernel.
    pub original: Option<Span>,
    /// Why it is undecided, or how far it was compared.
    pub reason: Option<String>,
}

impl Compared {
    pub fn undecided(reason: String) -> Compared {
        Compared { verdict: Verdict::Undecided, original: None, reason: Some(reason) }
    }
}
