//! What host code can ask of the device.

use crate::api::devices::MOST_SIZES;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Handle, Shape, Ty, Value};
use crate::ir::term::{Deps, Op, Term};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

impl<'a> Interpreter<'_, 'a> {
    /// An unknown that tells devices with different sub-group sizes apart.
    pub fn device_query(&mut self, loc: Loc) -> Term {
        let size = self.terms.add(Op::DeviceSize(0), loc);
        self.terms.fresh(&[size], loc)
    }

    /// `get_info`, and its kin in dpct.
    pub fn host_query(&mut self, method: &str, template_args: &[Value<'a>], loc: Loc) -> Option<Value<'a>> {
        let descriptor = match (method, template_args) {
            ("get_info" | "ext_oneapi_get_info", [Value::Type(Ty::Library(descriptor, _))]) => descriptor.as_str(),
            _ => method,
        };
        Some(Value::Scalar(match descriptor {
            "sub_group_sizes" => return Some(Value::Handle(Handle::Sizes)),
            "get_max_sub_group_size" => self.terms.add(Op::DeviceSize(MOST_SIZES - 1), loc),
            "max_work_group_size" | "work_group_size" | "get_max_work_group_size" => {
                self.terms.add(Op::DeviceLimit, loc)
            }
            "max_sub_group_size" | "compile_sub_group_size" | "primary_sub_group_size" => self.device_query(loc),
            "vendor" | "vendor_id" | "architecture" | "get_backend" | "ext_oneapi_architecture_is" => {
                self.terms.marked(descriptor, Deps::DEVICE | Deps::VENDOR, loc)
            }
            _ => return None,
        }))
    }

    /// The list is taken to have [`MOST_SIZES`] entries, the last repeated, which keeps its ends right.
    pub fn sizes_method(&mut self, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Value<'a>> {
        let position = match (name, args) {
            ("begin" | "cbegin" | "data", _) => return Some(Value::Handle(Handle::SizeAt(0))),
            ("end" | "cend", _) => return Some(Value::Handle(Handle::SizeAt(MOST_SIZES))),
            ("rbegin" | "crbegin", _) => return Some(Value::Handle(Handle::SizeAt(MOST_SIZES - 1))),
            ("size", _) => return Some(Value::Scalar(self.terms.int(MOST_SIZES as i64, loc))),
            ("empty", _) => return Some(Value::Scalar(self.terms.int(0, loc))),
            ("front", _) => self.terms.int(0, loc),
            ("back", _) => self.terms.int(MOST_SIZES as i64 - 1, loc),
            ("at", [position]) => self.arg_term(position),
            _ => return None,
        };
        Some(Value::Scalar(self.index_handle(Handle::Sizes, position, loc)))
    }

    /// An algorithm that tests each size against a value or with a predicate.
    fn search_sizes(&mut self, name: &str, wanted: &Arg<'a>, loc: Loc) -> Term {
        let test = |position: usize| {
            let size = self.terms.add(Op::DeviceSize(position), loc);
            if name.ends_with("_of") {
                let operand = self.call_value(wanted.operand.clone(), vec![Arg { operand: size.into(), loc }], loc);
                return self.arg_term(&Arg { operand, loc });
            }
            let wanted = self.arg_term(wanted);
            self.terms.binary(BinaryOp::Eq, size, wanted, loc)
        };
        let tests: Vec<Term> = (0..MOST_SIZES).map(test).collect();
        let join = if name == "all_of" { BinaryOp::And } else { BinaryOp::Or };
        let holds = tests[1..].iter().fold(tests[0], |earlier, &test| self.terms.binary(join, earlier, test, loc));
        match name {
            "none_of" => self.terms.not(holds),
            "find" => {
                let (start, end) = (self.terms.int(0, loc), self.terms.int(MOST_SIZES as i64, loc));
                self.terms.add(Op::Select(holds, start, end), loc)
            }
            _ => holds,
        }
    }

    /// The standard algorithms, on the list of sizes.
    pub fn sizes_function(&mut self, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Value<'a>> {
        let first = self.peek(&args.first()?.operand, loc);
        let (Value::Handle(handle @ (Handle::Sizes | Handle::SizeAt(_))), plain) = (first, args.len() <= 2) else {
            return None;
        };
        let is_list = matches!(handle, Handle::Sizes) && args.len() == 1;
        self.sizes_reordered |= name == "reverse" || name == "sort" && (!plain || !matches!(handle, Handle::SizeAt(0)));
        match name {
            "max_element" | "prev" if plain => self.sizes_method("rbegin", &[], loc),
            "find" | "count" | "any_of" | "all_of" | "none_of" if args.len() == 3 => {
                Some(Value::Scalar(self.search_sizes(name, &args[2], loc)))
            }
            "minmax_element" if plain => {
                Some(Value::record(Shape::Plain, [0, MOST_SIZES - 1].map(|end| Value::Handle(Handle::SizeAt(end)))))
            }
            "min_element" if plain => self.sizes_method("begin", &[], loc),
            "max" if is_list => self.sizes_method("back", &[], loc),
            "min" if is_list => self.sizes_method("front", &[], loc),
            _ if is_list => self.sizes_method(name, &[], loc),
            _ => Some(Value::Scalar(self.device_query(loc))),
        }
    }
}
