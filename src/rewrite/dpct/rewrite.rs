//! A replacement for one piece of code, in terms that the whole program later settles.

use crate::source::Span;

/// Rewrites that are made together or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Group {
    /// Those that name this place.
    Local(Span),
    /// Those of one program.
    Program(Family),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    /// All that reaches dpct's queues, their context, or the current device.
    Queue,
    ErrorCodes,
    /// The `dim3`s that pass between functions.
    Dim3,
}

pub const QUEUE: Group = Group::Program(Family::Queue);
pub const ERROR_CODES: Group = Group::Program(Family::ErrorCodes);

/// Why code cannot be rewritten, as a clause.
pub type Reason = &'static str;

pub const NO_REWRITE: Reason = "that use has no rewrite";
pub const SKIPPED: Reason = "it is in an `#if` branch that this build skips";

/// Code that would break, or do something else, if the group were rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    pub place: Span,
    pub group: Group,
    pub reason: Reason,
}

/// A function that is added to a program which needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    SharedQueue,
    SelectedDevice,
    AllDevices,
    DeviceNumber,
    DeviceVersion,
    CreateStream,
    DestroyStream,
    WaitForDevice,
    Streams,
    CopyRows,
    SetRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// The program works on other devices than the default one.
    SeveralDevices,
    /// Something in the program submits to dpct's own queue.
    UsesSharedQueue,
    /// The program has had dpct make more queues.
    HasStreams,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(String),
    /// Code that stays, after any rewrites in it.
    Kept(Span),
    Name(Support),
    If(Condition, Text, Text),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(pub Vec<Piece>);

/// Joins strings, spans to keep, support functions and other texts.
macro_rules! text {
    ($($part:expr),* $(,)?) => {
        $crate::rewrite::dpct::rewrite::Text::joined([$($part.into()),*], "")
    };
}
pub(super) use text;

impl Text {
    pub fn joined(parts: impl IntoIterator<Item = Text>, separator: &str) -> Text {
        let mut pieces = Vec::new();
        for (position, part) in parts.into_iter().enumerate() {
            pieces.extend((position > 0 && !separator.is_empty()).then(|| Piece::Literal(separator.to_owned())));
            pieces.extend(part.0);
        }
        Text(pieces)
    }

    pub fn when(condition: Condition, then: impl Into<Text>, otherwise: impl Into<Text>) -> Text {
        Text(vec![Piece::If(condition, then.into(), otherwise.into())])
    }

    fn keeps(&self, place: Span) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Kept(span) => span.contains(place),
            Piece::If(_, then, otherwise) => then.keeps(place) || otherwise.keeps(place),
            Piece::Literal(_) | Piece::Name(_) => false,
        })
    }

    /// All the new code in it.
    pub fn literals(&self) -> Vec<&str> {
        let literals = self.0.iter().flat_map(|piece| match piece {
            Piece::Literal(literal) => vec![literal.as_str()],
            Piece::If(_, then, otherwise) => [then.literals(), otherwise.literals()].concat(),
            Piece::Kept(_) | Piece::Name(_) => Vec::new(),
        });
        literals.collect()
    }

    /// Whether it names the function in every program.
    pub fn always_names(&self, support: Support) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::If(_, then, otherwise) => then.always_names(support) && otherwise.always_names(support),
            _ => *piece == Piece::Name(support),
        })
    }
}

impl From<&str> for Text {
    fn from(literal: &str) -> Text {
        literal.to_owned().into()
    }
}

impl From<String> for Text {
    fn from(literal: String) -> Text {
        Text(vec![Piece::Literal(literal)])
    }
}

impl From<Span> for Text {
    fn from(kept: Span) -> Text {
        Text(vec![Piece::Kept(kept)])
    }
}

impl From<Support> for Text {
    fn from(support: Support) -> Text {
        Text(vec![Piece::Name(support)])
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Text {
        text.clone()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub span: Span,
    pub text: Text,
    pub group: Group,
    /// Of the fix, unless the group is a whole program's.
    pub title: &'static str,
    pub review: Option<&'static str>,
}

impl Rewrite {
    /// A safe one that stands alone.
    pub fn new(span: Span, text: impl Into<Text>, title: &'static str) -> Rewrite {
        Rewrite { span, text: text.into(), group: Group::Local(span), title, review: None }
    }

    pub fn of(family: Family, span: Span, text: impl Into<Text>) -> Rewrite {
        Rewrite::new(span, text, "").with(Group::Program(family))
    }

    pub fn with(self, group: Group) -> Rewrite {
        Rewrite { group, ..self }
    }

    pub fn reviewed(self, review: &'static str) -> Rewrite {
        Rewrite { review: Some(review), ..self }
    }

    pub fn removes(&self, place: Span) -> bool {
        self.span.contains(place) && !self.text.keeps(place)
    }
}
