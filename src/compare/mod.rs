//! A port beside its CUDA original.
//!
//! Entry points are paired, traced by [exact execution](crate::exec::exact), and played on the same inputs. A
//! difference counts only where the original's value is defined and stays put under any rounding and any order.

mod aim;
mod alone;
mod answer;
mod attempt;
mod commands;
mod entries;
mod further;
mod inputs;
mod judge;
mod launches;
mod math;
pub mod names;
mod printed;
mod reasons;
mod search;
mod side;
mod values;
mod weigh;

pub use answer::{Answer, Basis, Comparison, Difference, Kind, Shown};
pub use entries::compare;
pub use math::{Original, Originals, check_folder};
pub use side::{Export, Models, Side};
