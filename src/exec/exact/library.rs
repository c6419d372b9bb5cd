//! Calls of names that neither the project nor the models' headers declare: math, casts, and the primitives.

use crate::api::model::{Accuracy, Math, Primitive, Space};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Handle, Operand, Overloads, Place, Ty, Value};
use crate::ir::program::{Action, Launch};
use crate::ir::term::{Term, Type, exact};
use crate::sema::prelude::*;
use crate::sema::{External, Precision};
use crate::source::{Loc, Symbol};

const DOUBLE: Type = Type::Float(Precision::Double);

impl<'a> Interpreter<'_, 'a> {
    pub(in crate::exec) fn exact_library(
        &mut self,
        path: &External,
        template_args: &[Value<'a>],
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        let name = path.last();
        if let Some(primitive) = Primitive::named(&name).filter(|_| self.is_model(loc)) {
            return self.primitive(primitive, &args, loc).into();
        }
        let is_fast = path.path.iter().any(|part| *part == "native" || *part == "half_precision");
        let is_ours = path.path.len() == 1 || crate::api::model::covers(&path.path[0]);
        match (name.as_str(), template_args, &args[..]) {
            ("move" | "forward" | "as_const" | "ref" | "cref", _, [only]) => only.operand.clone(),
            ("__call_kernel", _, _) => self.call_kernel(args, loc),
            ("__launch_packed", _, [launch @ .., addresses]) => self.launch_packed(launch, addresses, loc),
            ("__unsupported", ..) => self.unsupported("this use of a library", loc),
            ("__is_plain", [Value::Type(ty)], []) => {
                let is_plain = !matches!(ty, Ty::Class(class) if self.members(class).owns_memory);
                self.constant(is_plain.into(), Type::Bool, loc).into()
            }
            ("__unsupported_file", ..) => self.unsupported("this way of reading a file", loc),
            ("__is_number", [Value::Type(ty)], []) => {
                let is_number = matches!(ty, Ty::Int { .. } | Ty::Float(_) | Ty::Bool);
                self.constant(is_number.into(), Type::Bool, loc).into()
            }
            ("__is_model", [Value::Type(ty)], []) => {
                let is_model = matches!(ty, Ty::Class(class) if self.is_model(class.class.name.loc));
                self.constant(is_model.into(), Type::Bool, loc).into()
            }
            ("__local", [Value::Type(ty)], []) => Operand::Place(Place::Memory(self.reserve(ty, Space::Local, loc))),
            _ if is_ours && let Some(result) = self.call_numeric(name, is_fast, &args, loc) => result.into(),
            _ => match self.library_type(name, template_args.to_vec(), loc) {
                Ty::Library(class, _) if class != "integral_constant" => self.stop(Cause::NoBody(name), loc).into(),
                ty => self.make(&ty, args, false, loc).into(),
            },
        }
    }

    /// A function of numbers, or of each element of vectors. `None` if the name is no such function's.
    pub(super) fn call_numeric(
        &mut self,
        name: Symbol,
        is_fast: bool,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Value<'a>> {
        let math = Math::named(&name).filter(|math| math.operands == args.len());
        let mut overloads = Overloads::free(self.elementwise(name), Vec::new());
        overloads.retain(|function| function.params.len() == args.len());
        if math.is_none() && overloads.candidates.is_empty() {
            return None;
        }
        let mut apply = |this: &mut Self, operands: Vec<Value<'a>>| {
            let numbers: Vec<Term> = operands.into_iter().map(|operand| this.numeric(operand, loc)).collect();
            let Some(math) = math else {
                let args = numbers.into_iter().map(|number| Arg { operand: number.into(), loc }).collect();
                let result = this.call_overloads(&overloads, args, loc);
                return this.load(result, loc);
            };
            Value::Scalar(this.math_result(
                if is_fast { Math { accuracy: Accuracy::Fast, ..math } } else { math },
                &numbers,
                loc,
            ))
        };
        let operands: Vec<Value> = args.iter().map(|arg| self.arg_value(arg)).collect();
        let is_vector = operands.iter().any(|it| self.lanes_of(it).is_some_and(|lanes| lanes.len() > 1));
        let each = is_vector.then(|| self.for_each_element(&operands, &mut apply, loc)).flatten();
        Some(each.unwrap_or_else(|| apply(self, operands)))
    }

    /// It works in the type of its floating-point operands, and in double if there is none.
    fn math_result(&mut self, math: Math, operands: &[Term], loc: Loc) -> Term {
        let floats = operands.iter().map(|operand| operand.ty()).filter(|ty| matches!(ty, Type::Float(_)));
        let ty =
            if math.is_single { Type::Float(Precision::Single) } else { floats.reduce(Type::common).unwrap_or(DOUBLE) };
        let operands: Vec<Term> = operands.iter().map(|&operand| self.cast(operand, ty, loc)).collect();
        let known: Option<Vec<f64>> = operands.iter().map(|&it| Some(self.terms[it].constant?.float())).collect();
        match known {
            Some(known) => {
                let [x, y, z] = [0, 1, 2].map(|at| known.get(at).copied().unwrap_or(0.0));
                self.constant(exact::convert(exact::held((math.compute)(x, y, z)), DOUBLE, ty), ty, loc)
            }
            None => self.obtain(Action::Math(math), &operands, ty, loc),
        }
    }

    fn primitive(&mut self, primitive: Primitive, args: &[Arg<'a>], loc: Loc) -> Value<'a> {
        use Primitive::*;
        let (action, values): (_, Vec<Value>) =
            (Action::Call(primitive), args.iter().map(|arg| self.arg_value(arg)).collect());
        if let (Shuffle, [value, lane]) = (primitive, &values[..]) {
            if super::memory::resting_place(value).is_some() {
                return Value::Scalar(self.stop(Cause::Unsupported("a shuffle of a large object"), loc));
            }
            let lane = self.numeric(lane.clone(), loc);
            return self.map_terms(value, &mut |this, part| this.obtain(action, &[part, lane], part.ty(), loc));
        }
        // A stream is also given manipulators, which print nothing.
        let numbers = values.into_iter().filter(|value| primitive != Print || matches!(value, Value::Scalar(_)));
        let numbers: Vec<Term> = numbers.map(|value| self.numeric(value, loc)).collect();
        let ty = match (primitive, &numbers[..]) {
            (Allocate, _) => self.tag(&Ty::Void.pointer()),
            (Query | Ballot | Random, _) => Type::SIZE,
            (Count, _) => Type::INT,
            (NextGroup, _) => Type::Bool,
            (Parse | Unknown, _) => DOUBLE,
            (Atomic, [_, _, operand, _]) | (Bits, [_, operand]) | (Mapped, [operand]) => operand.ty(),
            _ => {
                self.launch_boundary(primitive, &numbers, loc);
                return Value::Undefined;
            }
        };
        Value::Scalar(self.obtain(action, &numbers, ty, loc))
    }

    /// Records a primitive with no result, which may begin or end a launch.
    fn launch_boundary(&mut self, primitive: Primitive, args: &[Term], loc: Loc) {
        if primitive == Primitive::Begin {
            if self.state().launch.is_some() {
                self.stop(Cause::Unsupported("a launch in a kernel"), loc);
            }
            let loc = self.own_place(loc);
            let first = self.terms.count();
            let state = self.state();
            state.launch = Some(state.launches.len());
            state.launches.push(Launch { loc, pin: None, functions: Vec::new(), terms: first..first });
            self.kernel.iter_mut().for_each(|kernel| kernel.pin = None);
        }
        self.act(Action::Call(primitive), args, loc);
        if primitive == Primitive::End
            && let Some(launch) = self.state().launch.take()
        {
            let pin = self.kernel.as_ref().and_then(|kernel| kernel.pin).and_then(|pin| self.terms.integer(pin.size));
            let end = self.terms.count();
            let launch = &mut self.state().launches[launch];
            (launch.pin, launch.terms.end) = (pin, end);
        }
    }

    /// `__launch_packed(grid, block, bytes, kernel, addresses)`: the kernel's parameters say what lies at each address.
    fn launch_packed(&mut self, launch: &[Arg<'a>], addresses: &Arg<'a>, loc: Loc) -> Operand<'a> {
        let mut values: Vec<Value> = launch.iter().map(|arg| self.arg_value(arg)).collect();
        let kernel = match values.last() {
            Some(Value::Functions(kernel)) => self.candidates_for(kernel, None).first().cloned(),
            _ => None,
        };
        let Some(kernel) = kernel else { return self.stop(Cause::IndirectCall, loc).into() };
        for (at, ty) in (0..).zip(self.signature_of(&kernel).into_iter().skip(1)) {
            let position = Value::Scalar(self.terms.int(at, loc));
            let slot = self.exact_index(addresses.operand.clone(), position, loc);
            let address = self.operand_number(slot, loc);
            let address = self.typed(address, &ty.decayed().pointer());
            values.push(self.fetch(address, loc));
        }
        self.call_model("__launch", values.into_iter().map(Operand::from).collect(), loc)
    }

    /// `__call_kernel(item, rest..., kernel)`: of the rest, a kernel takes the reductions, and properties may pin it.
    fn call_kernel(&mut self, mut args: Vec<Arg<'a>>, loc: Loc) -> Operand<'a> {
        let Some(kernel) = args.pop() else { return self.unsupported("a launch with no kernel", loc) };
        let mut given = args.first().cloned().into_iter().collect::<Vec<_>>();
        for arg in args.into_iter().skip(1) {
            match self.peek(&arg.operand, loc) {
                Value::Handle(Handle::Properties(pin)) => self.kernel.iter_mut().for_each(|it| it.pin = Some(*pin)),
                held if held.class().is_some_and(|class| class.name() == "reducer") => given.push(arg),
                _ => {}
            }
        }
        self.call_value(kernel.operand, given, loc)
    }
}
