//! The account of what was checked: what each check left undecided, and which code was not analysed at all.

mod cause;
mod census;
mod compared;
mod index;
mod ledger;
mod roster;
mod rules;

pub use cause::Cause;
pub use census::{Census, Gap, SiteKind};
pub use compared::{Compared, Verdict};
pub use index::Index;
pub use ledger::{Budget, Ledger, Undecided};
pub use roster::{Listed, Record, Roster, Status};
pub use rules::Rules;
