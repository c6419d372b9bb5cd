//! Sizes, offsets and elements, as on a 64-bit device.

use std::rc::Rc;

use super::evaluator::{Instance, Type};
use super::prelude::*;
use super::{Context, Evaluator, Precision, Ty, Value, View};
use crate::api::types::{self, Holding};
use crate::source::Symbol;
use crate::syntax::ast::{Class, Item, Packing, TypeKind};

/// In bytes.
#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    alignment: u32,
}

pub struct ClassLayout {
    extent: Extent,
    offsets: Vec<(Symbol, u32)>,
}

impl<'a, E: Evaluator<'a>> Layouts<'a> for E {}

pub trait Layouts<'a>: Evaluator<'a> {
    fn size_of(&mut self, ty: &Type<'a, Self>) -> Option<u32> {
        Some(extent(self, ty)?.size)
    }

    fn alignment_of(&mut self, ty: &Type<'a, Self>) -> Option<u32> {
        Some(extent(self, ty)?.alignment)
    }

    fn offset_of(&mut self, class: &Instance<'a, Self>, member: Symbol) -> Option<u32> {
        class_layout(self, class)?.offsets.iter().find(|(name, _)| *name == member).map(|(_, offset)| *offset)
    }

    /// What `*` or one subscript gives. For an accessor of several dimensions, that is a row.
    fn element(&self, ty: &Type<'a, Self>) -> Type<'a, Self> {
        match ty {
            Ty::Pointer { target: element, .. } | Ty::Array(element, _) => Ty::clone(element),
            Ty::Library(name, args)
                if let Some((holding, element)) = types::holding(name).zip(args.first().and_then(Value::as_type)) =>
            {
                let dimensions = if holding == Holding::Dimensions { count(self, args).unwrap_or(1) } else { 1 };
                match element {
                    Ty::Array(inner, None) => Ty::clone(inner),
                    _ => (1..dimensions.min(3)).fold(element.clone(), |inner, _| Ty::Array(Rc::new(inner), None)),
                }
            }
            _ => Ty::Unknown,
        }
    }
}

/// The number after a library class's element type.
fn count<'a, E: Evaluator<'a>>(evaluator: &E, args: &[E::Value]) -> Option<u32> {
    let View::Number(count) = args.get(1)?.view() else { return None };
    u32::try_from(evaluator.integer(count)?).ok()
}

fn extent<'a, E: Evaluator<'a>>(evaluator: &mut E, ty: &Type<'a, E>) -> Option<Extent> {
    let size = match ty {
        Ty::Bool => 1,
        Ty::Int { bits, .. } => u32::from(bits / 8),
        Ty::Float(Precision::Half | Precision::Bfloat16) => 2,
        Ty::Float(Precision::Single) => 4,
        Ty::Float(Precision::Double) | Ty::Pointer { .. } => 8,
        Ty::Array(element, length) => {
            let (element, length) = (extent(evaluator, element)?, u32::try_from(evaluator.integer((*length)?)?).ok()?);
            return Some(Extent { size: element.size.checked_mul(length)?, ..element });
        }
        Ty::Class(class) => return Some(class_layout(evaluator, class)?.extent),
        Ty::Library(name, args) if matches!(name.as_str(), "vec" | "marray" | "array" | "complex") => {
            let element = extent(evaluator, args.first()?.as_type()?)?;
            let length = if *name == "complex" { 2 } else { count(evaluator, args)? };
            if *name != "vec" {
                return Some(Extent { size: element.size.checked_mul(length)?, ..element });
            }
            // A `vec` of three takes the room of four, and is aligned to its size (SYCL 2020 4.14.2.6).
            element.size.checked_mul(length.checked_next_power_of_two()?)?
        }
        // Exact execution needs only that both programs agree, and stores nothing in an object out of sight.
        Ty::Enum(_) if evaluator.model_scope().is_some() => 4,
        Ty::Library(..) if evaluator.model_scope().is_some() => 8,
        _ => return None,
    };
    Some(Extent { size, alignment: size.clamp(1, 64) })
}

fn class_layout<'a, E: Evaluator<'a>>(evaluator: &mut E, class: &Instance<'a, E>) -> Option<Rc<ClassLayout>> {
    let key = Rc::as_ptr(class);
    if let Some(known) = evaluator.memo().layouts.get(&key) {
        return known.clone();
    }
    // A class can hold itself in code that does not compile.
    evaluator.memo().layouts.insert(key, None);
    let layout = evaluator.within(Context::inside(class), |this| lay_out(this, class)).map(Rc::new);
    evaluator.memo().layouts.insert(key, layout.clone());
    layout
}

fn lay_out<'a, E: Evaluator<'a>>(evaluator: &mut E, class: &Instance<'a, E>) -> Option<ClassLayout> {
    let is_exact = evaluator.model_scope().is_some();
    // The checks do not follow the members of bases and of nameless classes.
    let is_nameless = |member: &Item| matches!(member, Item::Class(inner) if !inner.is_named());
    if class.class.bases.len() > usize::from(is_exact) || !is_exact && class.class.members.iter().any(is_nameless) {
        return None;
    }
    let mut start = ClassLayout::empty();
    if let [Ty::Class(base)] = &evaluator.base_types(class)[..] {
        let base = class_layout(evaluator, base)?;
        if !base.offsets.is_empty() {
            start = ClassLayout { extent: base.extent, offsets: base.offsets.clone() };
        }
    }
    add_members(evaluator, class.class, start)
}

impl ClassLayout {
    fn empty() -> ClassLayout {
        ClassLayout { extent: Extent { size: 0, alignment: 1 }, offsets: Vec::new() }
    }
}

fn add_members<'a, E: Evaluator<'a>>(evaluator: &mut E, class: &'a Class, start: ClassLayout) -> Option<ClassLayout> {
    if class.packing == Packing::Custom || !evaluator.may_spend(class.members.len() as u32) {
        return None;
    }
    let ClassLayout { extent: mut whole, mut offsets } = start;
    for member in &class.members {
        let own = match member {
            Item::Variable(member) if !member.is_static => {
                let (ty, _) = evaluator.substituting(|this| this.ty(&member.ty));
                let ty = if matches!(member.ty.kind, TypeKind::Reference(_)) { ty.pointer() } else { ty };
                ClassLayout { extent: extent(evaluator, &ty)?, offsets: vec![(member.name.name, 0)] }
            }
            Item::Class(inner) if class.lends_members_of(inner) => add_members(evaluator, inner, ClassLayout::empty())?,
            // It takes room that the tree does not show.
            Item::Damaged(_) => return None,
            _ => continue,
        };
        let offset = if class.packing == Packing::Union {
            0
        } else {
            whole.size.checked_next_multiple_of(own.extent.alignment)?
        };
        whole = Extent {
            size: whole.size.max(offset.checked_add(own.extent.size)?),
            alignment: whole.alignment.max(own.extent.alignment),
        };
        offsets.extend(own.offsets.into_iter().map(|(name, within)| (name, offset + within)));
    }
    if let Packing::Aligned(bytes) = class.packing {
        whole.alignment = whole.alignment.max(bytes);
    }
    whole.size = whole.size.max(1).checked_next_multiple_of(whole.alignment)?;
    Some(ClassLayout { extent: whole, offsets })
}
