//! Copies and fills.

use super::End;
use super::machine::{Machine, Outcome};
use super::memory::{Blank, Cell, Object, PAGE};
use crate::api::model::{Primitive, Space};
use crate::limits::{FULL_BYTES, LONGEST_PATTERN};
use crate::solve::player::Doubt;

/// So few bytes are copied one by one, with no page made for them.
const SHORT_COPY: u64 = 64;

impl Machine<'_> {
    /// A copy, a `memset` or a fill. What does not fit is left out.
    pub(super) fn transfer(
        &mut self,
        primitive: Primitive,
        at: usize,
        [to, source, size, count]: [i64; 4],
        lane: usize,
    ) -> Outcome<()> {
        let wanted = if primitive == Primitive::Repeat { size.saturating_mul(count) } else { size }.cast_unsigned();
        let room = |address: i64| {
            let (number, offset) = self.memory.find(address, 0, lane)?;
            let object = &self.memory.objects[number];
            Some((
                number,
                offset,
                if object.stride == 0 { object.size } else { object.stride * (lane as u64 + 1) } - offset,
            ))
        };
        let (target, from) = (room(to), room(source).filter(|_| primitive != Primitive::Set));
        let fits = |place: Option<(usize, u64, u64)>| place.map_or(0, |(.., room)| room);
        let bytes = wanted.min(fits(target)).min(if primitive == Primitive::Copy { fits(from) } else { u64::MAX });
        if bytes < wanted {
            self.run.stray.get_or_insert(at);
        }
        let Some((number, offset, _)) = target.filter(|_| bytes > 0) else { return Ok(()) };
        let (is_hosts, space) = (self.running.is_none(), self.memory.objects[number].space);
        let device = if is_hosts { Doubt::empty() } else { Doubt::DEVICE };
        let source = match (primitive, from) {
            (Primitive::Copy, Some((from, start, _))) if bytes <= SHORT_COPY => {
                let cells = (start..start + bytes).map(|offset| self.memory.objects[from].read(offset, 1).with(device));
                (Object { blank: Blank::Pattern(cells.collect()), ..Object::new(bytes, space, at) }, 0)
            }
            (Primitive::Copy, Some((from, start, _))) => (self.memory.objects[from].clone(), start),
            (_, Some((from, start, room))) => {
                let cells = (start..start + size.cast_unsigned().min(room).max(1))
                    .map(|offset| self.memory.objects[from].read(offset, 1).with(device));
                (Object { blank: Blank::Pattern(cells.collect()), ..Object::new(bytes, space, at) }, 0)
            }
            _ => (
                Object {
                    blank: Blank::all(Cell::new(source as u8 as u64, device, at)),
                    ..Object::new(bytes, space, at)
                },
                0,
            ),
        };
        if let (Primitive::Copy, Some((from, start, _)), true) = (primitive, from, is_hosts) {
            let original = &self.memory.objects[from];
            let has_results = self.trial.alone.is_none()
                && (original.read(start, 1).doubt().contains(Doubt::DEVICE) || original.has_results());
            let is_upload = matches!(space, Space::Device | Space::Static) && original.space != Space::Device;
            let is_input = original.is_new_input && !is_upload;
            if is_upload {
                self.note_input(from);
            }
            let object = &mut self.memory.objects[number];
            (object.is_fresh, object.copied_by) = (object.is_fresh || has_results, Some(at));
            object.is_new_input |= is_input;
            object.has_had_results |= has_results;
        }
        self.touch(number, offset + bytes);
        self.fill(number, offset, (&source.0, source.1), bytes, at)
    }

    pub(super) fn fill(
        &mut self,
        number: usize,
        to: u64,
        (source, from): (&Object, u64),
        bytes: u64,
        at: usize,
    ) -> Outcome<()> {
        self.spent += 64 + 4 * source.page_count() as u64;
        let object = &mut self.memory.objects[number];
        if (to, from, bytes, bytes) == (0, 0, object.size, source.size) && bytes > PAGE {
            object.assign(source);
            return Ok(());
        }
        if self.trial.alone.is_some() && bytes > LONGEST_PATTERN {
            // Only the start of so much is of use to a few work-groups.
            return self.fill(number, to, (source, from), LONGEST_PATTERN, at);
        } else if bytes > FULL_BYTES {
            return Err(End::TooLarge(self.program.effects[at].loc));
        }
        let mut done = 0;
        while done < bytes {
            let count = (bytes - done).min(PAGE - (to + done) % PAGE).min(PAGE - (from + done) % PAGE);
            if bytes <= SHORT_COPY {
                (done..done + count)
                    .for_each(|it| object.write(to + it, 1, source.read(from + it, 1), &mut self.memory.made));
            } else {
                object.copy_run(to + done, (source, from + done), count as usize, &mut self.memory.made);
            }
            (done, self.spent) = (done + count, self.spent + count);
        }
        self.check_pages(at)
    }
}
