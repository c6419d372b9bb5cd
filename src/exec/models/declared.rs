//! Calls to the collectives and launch wrappers that a project's configuration declares.

use std::rc::Rc;

use crate::api::declared::{Members, Ranges};
use crate::api::{self, Exchange};
use crate::exec::Interpreter;
use crate::exec::host::commands::Launcher;
use crate::exec::value::{Arg, Operand, Shape, Ty, Value};
use crate::ir::term::Scope;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Ident};

impl<'a> Interpreter<'_, 'a> {
    pub fn call_declared(&mut self, name: Ident, mut args: Vec<Arg<'a>>, loc: Loc) -> Operand<'a> {
        let declared = self.program.declared;
        if let Some(members) = declared.collectives.get(name.name.as_str()) {
            let scope = if *members == Members::WorkGroup { Scope::WorkGroup } else { Scope::SubGroup };
            self.collective(name.name, api::plain(Exchange::Joint), scope, &[], loc);
            return self.inert(None, &args, loc).into();
        }
        let ranges = declared.launchers[name.name.as_str()];
        let kernel = args.iter().position(|arg| self.entry_of(&arg.operand, None, loc).is_some());
        if let (Some(kernel @ 2..), false) = (kernel, ranges == Ranges::NdRange) {
            let range = Ty::Library(Symbol::from("range"), Rc::new([]));
            let [mut global, local] = [kernel - 2, kernel - 1].map(|position| {
                let extents = self.arg_value(&args[position]);
                self.convert(extents, &range, loc)
            });
            if ranges == Ranges::GridBlock {
                global = self.arithmetic(BinaryOp::Mul, global, local.clone(), loc);
            }
            let range =
                Arg { operand: Value::record(Shape::NdRange, [global, local]).into(), loc: args[kernel - 2].loc };
            args.splice(kernel - 2..kernel, [range]);
        }
        self.launch(Launcher::Wrapper, name, args, loc)
    }
}
