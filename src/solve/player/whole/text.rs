//! The text that a program reads, parses and prints.

use super::machine::{Machine, doubts_of};
use super::memory::{Blank, Cell, Object};
use super::{Parsed, Printed, alone};
use crate::api::model::Space;
use crate::ir::term::{Type, fingerprint};
use crate::limits::LONGEST_TEXT;
use crate::solve::player::Doubt;
use crate::solve::player::value::{Value, doubt_in};

const COMPLAINTS: [&str; 4] = ["fail", "mismatch", "incorrect", "wrong"];

impl Machine<'_> {
    pub(super) fn text(&mut self, text: &[u8], at: usize) -> i64 {
        let bytes = text.iter().chain(&[0]).map(|&byte| Cell::new(byte.into(), Doubt::empty(), at)).collect();
        self.memory
            .add(Object { blank: Blank::Pattern(bytes), ..Object::new(text.len() as u64 + 1, Space::Static, at) })
    }

    pub(super) fn text_at(&self, address: i64) -> String {
        let byte = |at| {
            self.memory.find(address + at, 1, 0).map(|(number, offset)| self.memory.objects[number].read(offset, 1))
        };
        (0..LONGEST_TEXT).map_while(byte).map(|cell| cell.bytes as u8 as char).take_while(|&it| it != '\0').collect()
    }

    pub(super) fn parse(&mut self, address: i64, at: usize) -> f64 {
        let argument = self.memory.near(address).filter(|number| self.arguments.contains(number));
        let (position, text) = (argument.map(|number| number - self.arguments.start), self.text_at(address));
        let value = match position.filter(|_| self.is_alone()) {
            // A port may take its arguments in another order.
            Some(position) => {
                let name = self.program.effects[at].result.and_then(|it| alone::key_of_value(self.program, it));
                self.trial.data.setting(Type::INT, name.unwrap_or(position as u64)) as f64
            }
            None => (0..=text.len()).rev().find_map(|end| text.get(..end)?.trim().parse().ok()).unwrap_or(0.0),
        };
        self.run.parsed.extend(position.map(|position| Parsed { position, value: value as i64, effect: at }));
        value
    }

    /// The first argument is the stream. What goes to 2, the standard error, is no result.
    pub(super) fn print(&mut self, effect: usize, active: &Value, args: &[Value]) {
        if args[0].int(0) == 2 || !active.holds(0) && doubts_of(active, 0).is_empty() {
            return;
        }
        self.spent += 32 * args.len() as u64;
        for (position, (arg, term)) in args.iter().zip(&self.program.effects[effect].args).enumerate().skip(1) {
            let (mut value, mut ty, mut is_complaint) = (arg.int(0), term.ty(), false);
            if let Type::Address(_) = ty {
                let text = self.text_at(value).to_ascii_lowercase();
                is_complaint = COMPLAINTS.iter().any(|word| text.contains(word));
                (value, ty) = (fingerprint(text).cast_signed(), Type::Unknown);
                self.label = if position == 1 { value.cast_unsigned() } else { self.label };
            }
            let doubt = doubt_in(arg.taints.at(0).int() | active.taints.at(0).int());
            self.run.printed.push(Printed { label: self.label, value, ty, doubt, effect, is_complaint });
        }
    }
}
