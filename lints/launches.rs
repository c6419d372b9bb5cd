//! What the rules about a launch's ranges share.

use crate::advisory::{Advisory, IN_WRAPPER};
use crate::checks::kernel::launch::Places;

/// "16 x 64".
pub fn shape(extents: &[i64]) -> String {
    extents.iter().map(i64::to_string).collect::<Vec<_>>().join(" x ")
}

pub fn relate(advisory: &mut Advisory, places: &Places) {
    places.in_wrapper.into_iter().for_each(|range| advisory.relate(range, IN_WRAPPER));
    places.parts.iter().for_each(|&range| advisory.relate(range, "the range is written here"));
    places.constants.iter().for_each(|&constant| advisory.relate(constant, "it rests on this constant"));
    places.calls.iter().rev().for_each(|&call| advisory.relate(call, "reached through this call"));
    advisory.relate(places.launch, "launched here");
    advisory.relate(places.argument, "with this range");
}
