//! Macro expansion. Replacements go on a stack and are rescanned from it; a macro is off until its end is popped.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assumptions::Assumptions;
use super::branches::is_query;
use super::lexed::PpToken;
use super::macros::{self, Macro};
use super::pass::Pass;
use super::{MacroUse, TokenKind};
use crate::limits::{MAX_ARGUMENT_DEPTH, MAX_INVOCATION_STEPS};
use crate::source::{Loc, Span, Symbol};

enum Pending {
    Token(PpToken),
    End(Symbol),
}

/// Why an invocation was left unexpanded.
enum Overflow {
    Size,
    Depth,
    Unclosed,
}

type Expanded<T> = Result<T, Overflow>;

pub(super) struct Expansion {
    exact_values: FxHashMap<Symbol, i64>,
    /// The names that expand in code, and are no macros.
    pub built_in_names: Vec<Symbol>,
    pub counter: usize,
    /// Empty buffers, kept for their room.
    output: Vec<PpToken>,
    stacks: Vec<Vec<Pending>>,
    /// The names that the present `#if` has read.
    pub reads: Vec<Symbol>,
}

impl Expansion {
    pub fn new(assumptions: &Assumptions) -> Expansion {
        let exact_values = assumptions.exact_values();
        let standard = ["__LINE__", "__FILE__", "__COUNTER__"].map(Symbol::from);
        let built_in_names = standard.into_iter().chain(exact_values.keys().copied()).collect();
        Expansion {
            exact_values,
            built_in_names,
            counter: 0,
            output: Vec::new(),
            stacks: Vec::new(),
            reads: Vec::new(),
        }
    }
}

impl Pass<'_> {
    /// Adds a token of the source text to the output, or what it expands to.
    pub fn emit(&mut self, token: PpToken) {
        let name = token.token.text;
        // The steps that are counted must not depend on the filter, which goes by addresses.
        let expands = || self.macros.contains_key(&name) || self.expansion.built_in_names.contains(&name);
        if !(token.is_word() && self.macros.may_expand(name) && expands()) {
            return self.report.output.tokens.push(token.token);
        }
        let mut expanded = std::mem::take(&mut self.expansion.output);
        Expander::new(self, Mode::Code).run(&[token], &mut expanded);
        self.report.output.tokens.extend(expanded.drain(..).map(|token| token.token));
        self.expansion.output = expanded;
    }

    /// Expands the operands of a directive.
    pub fn expand_line(&mut self, tokens: Vec<PpToken>, is_condition: bool) -> Vec<PpToken> {
        let mut expanded = Vec::with_capacity(tokens.len());
        Expander::new(self, if is_condition { Mode::Condition } else { Mode::Line }).run(&tokens, &mut expanded);
        expanded
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Arguments may follow in the source text.
    Code,
    Line,
    Condition,
}

struct Expander<'p, 'a> {
    pass: &'p mut Pass<'a>,
    mode: Mode,
    /// Next token last.
    pending: Vec<Pending>,
    disabled: FxHashSet<Symbol>,
    /// How many arguments are being expanded on their own.
    depth: usize,
    steps: usize,
}

struct Invocation<'m> {
    definition: &'m Macro,
    site: Span,
    arguments: Vec<Vec<PpToken>>,
    expanded: Vec<Option<Vec<PpToken>>>,
}

impl Invocation<'_> {
    fn body_loc(&self, token: &PpToken) -> Loc {
        Loc { site: self.site, spelling: token.token.loc.spelling }
    }
}

impl<'p, 'a> Expander<'p, 'a> {
    fn new(pass: &'p mut Pass<'a>, mode: Mode) -> Expander<'p, 'a> {
        Expander { pass, mode, pending: Vec::new(), disabled: FxHashSet::default(), depth: 0, steps: 0 }
    }

    /// Past a limit, the tokens stay as they are.
    fn run(mut self, tokens: &[PpToken], output: &mut Vec<PpToken>) {
        let expanded = self.expand_all(tokens, output);
        self.pass.report.steps += self.steps;
        if let Err(overflow) = expanded {
            let reason = match overflow {
                Overflow::Size => format!("expanding a macro takes more than {MAX_INVOCATION_STEPS} tokens"),
                Overflow::Depth => format!("macro arguments are nested more than {MAX_ARGUMENT_DEPTH} deep"),
                Overflow::Unclosed => "a macro's arguments are never closed".to_owned(),
            };
            if let Some(first) = tokens.first() {
                self.pass.refuse(first.token.loc.site, reason);
            }
            tokens.clone_into(output);
        }
    }

    fn spend(&mut self, steps: usize) -> Expanded<()> {
        self.steps += steps;
        if self.steps > MAX_INVOCATION_STEPS { Err(Overflow::Size) } else { Ok(()) }
    }

    fn push(&mut self, tokens: &[PpToken]) {
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
    }

    fn pop(&mut self) -> Option<PpToken> {
        loop {
            match self.pending.pop()? {
                Pending::Token(token) => {
                    let name = token.token.text;
                    let painted = token.painted || self.pass.macros.may_expand(name) && self.disabled.contains(&name);
                    return Some(PpToken { painted, ..token });
                }
                Pending::End(name) => self.disabled.remove(&name),
            };
        }
    }

    /// The next token, from the source text once the stack is empty.
    fn pull(&mut self) -> Option<PpToken> {
        let reads_on = self.mode == Mode::Code && self.depth == 0;
        self.pop().or_else(|| reads_on.then(|| self.pass.next_in_files())?)
    }

    fn eat(&mut self, text: &str) -> Option<PpToken> {
        let next = self.pull()?;
        if next.text() != text {
            self.push(&[next]);
            return None;
        }
        Some(next)
    }

    fn expand_all(&mut self, tokens: &[PpToken], output: &mut Vec<PpToken>) -> Expanded<()> {
        let outer = std::mem::replace(&mut self.pending, self.pass.expansion.stacks.pop().unwrap_or_default());
        self.push(tokens);
        while let Some(token) = self.pop() {
            self.spend(1)?;
            let is_plain = self.mode != Mode::Condition && !self.pass.macros.may_expand(token.token.text);
            if is_plain || !token.is_word() || token.painted {
                output.push(token);
            } else if let Some(replacement) = self.built_in(token)? {
                output.extend(replacement);
            } else if !self.invoke(token)? {
                output.push(token);
            }
        }
        self.pass.expansion.stacks.push(std::mem::replace(&mut self.pending, outer));
        Ok(())
    }

    fn built_in(&mut self, token: PpToken) -> Expanded<Option<Vec<PpToken>>> {
        let (name, loc) = (token.token.text, token.token.loc);
        if self.mode == Mode::Condition {
            self.pass.expansion.reads.push(name);
        }
        if self.pass.macros.contains_key(&name) {
            return Ok(None);
        }
        let number = |value: &dyn ToString| PpToken::new(TokenKind::Number, &value.to_string(), loc);
        let file = || self.pass.store.sources.file(loc.site.file);
        let replacement = match (name.as_str(), self.mode) {
            ("__LINE__", _) => vec![number(&file().line(loc.site.start))],
            ("__FILE__", _) => vec![macros::string_literal(&file().name, loc)],
            ("__COUNTER__", _) => {
                self.pass.expansion.counter += 1;
                vec![number(&(self.pass.expansion.counter - 1))]
            }
            ("defined", Mode::Condition) => {
                let open = self.eat("(");
                let operand = self.pop().filter(|_| open.is_none() || self.eat(")").is_some());
                operand.map_or_else(Vec::new, |operand| self.pass.defined(operand))
            }
            (query, Mode::Condition) if is_query(query) => {
                let Some(open) = self.eat("(") else { return Ok(None) };
                let (arguments, close) = self.arguments(Some(0))?;
                self.pass.query(token, &[&[open], &arguments[0][..], &[close]].concat())
            }
            (_, Mode::Condition) => return Ok(None),
            _ => match self.pass.expansion.exact_values.get(&name) {
                Some(value @ 0..) => vec![number(value)],
                _ => return Ok(None),
            },
        };
        Ok(Some(replacement))
    }

    /// Replaces the macro that `name` starts, if it starts one.
    fn invoke(&mut self, name: PpToken) -> Expanded<bool> {
        let Some(definition) = self.pass.macros.get(&name.token.text).map(Arc::clone) else { return Ok(false) };
        let (mut site, mut arguments) = (name.token.loc.site, Vec::new());
        if let Some(parameters) = &definition.parameters {
            if self.eat("(").is_none() {
                return Ok(false);
            }
            // Surplus arguments stay with the last parameter, so that no code is lost.
            let (given, close) = self.arguments(parameters.names.len().checked_sub(1))?;
            let close = close.token.loc.site;
            site = if close.contains(site) { close } else { site.to(close) };
            self.spend(parameters.names.len())?;
            arguments = given;
            arguments.resize(parameters.names.len(), Vec::new());
        }
        if self.pass.is_library_macro(&definition) {
            self.pass.report.output.trivia.library_macros.push(MacroUse { name: definition.name, loc: name.token.loc });
        }
        if self.mode == Mode::Code && self.pass.per_back_end.contains(&definition.name) {
            self.pass.report.output.trivia.per_back_end.push(site);
        }
        let definition = self.pass.own_architecture(&definition).unwrap_or(definition);
        let expanded = vec![None; arguments.len()];
        let mut invocation = Invocation { definition: &definition, site, arguments, expanded };
        let mut replacement = self.substitute(&mut invocation, &definition.body)?;
        if let Some(first) = replacement.first_mut() {
            first.spaced = name.spaced;
        }
        self.disabled.insert(definition.name);
        self.pending.push(Pending::End(definition.name));
        self.push(&replacement);
        Ok(true)
    }

    /// The arguments after a `(`, and the `)`. Commas do not split the one at index `last`.
    fn arguments(&mut self, last: Option<usize>) -> Expanded<(Vec<Vec<PpToken>>, PpToken)> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.pull().ok_or(Overflow::Unclosed)?;
            self.spend(1)?;
            match token.text() {
                ")" if depth == 0 => {
                    arguments.push(current);
                    return Ok((arguments, token));
                }
                "," if depth == 0 && Some(arguments.len()) != last => arguments.push(std::mem::take(&mut current)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
    }

    fn expanded_argument<'i>(&mut self, invocation: &'i mut Invocation, index: usize) -> Expanded<&'i [PpToken]> {
        if invocation.expanded[index].is_none() {
            if self.depth == MAX_ARGUMENT_DEPTH {
                return Err(Overflow::Depth);
            }
            let argument = &invocation.arguments[index];
            self.depth += 1;
            self.expand_all(argument, invocation.expanded[index].insert(Vec::with_capacity(argument.len())))?;
            self.depth -= 1;
        }
        Ok(invocation.expanded[index].as_deref().unwrap_or_default())
    }

    /// `body` with its parameters replaced and its `#` and `##` applied.
    fn substitute(&mut self, invocation: &mut Invocation, mut body: &[PpToken]) -> Expanded<Vec<PpToken>> {
        let mut output: Vec<PpToken> = Vec::with_capacity(body.len());
        // Where the operand, or chain of pasted operands, on the left of a `##` starts in the output.
        let mut left_start = 0;
        while let Some(first) = body.first() {
            let is_pasted = first.text() == "##" && body.len() > 1;
            if is_pasted {
                body = &body[1..];
            } else {
                left_start = output.len();
            }
            let (operand, right_start) = (body[0], output.len());
            body = self.substitute_operand(invocation, body, is_pasted, &mut output)?;
            self.spend(output.len() - right_start + 1)?;
            if !is_pasted {
                output.get_mut(right_start).into_iter().for_each(|token| token.spaced = operand.spaced);
            } else if left_start < right_start {
                self.join(invocation, &operand, &mut output, right_start)?;
            }
        }
        Ok(output)
    }

    /// Applies the `##` between `output[right - 1]` and what `operand` gave from `right` on.
    fn join(
        &mut self,
        invocation: &Invocation,
        operand: &PpToken,
        output: &mut Vec<PpToken>,
        right: usize,
    ) -> Expanded<()> {
        let definition = invocation.definition;
        let is_variadic =
            definition.variadic_parameter().is_some_and(|index| definition.parameter(operand) == Some(index));
        let left = output[right - 1];
        match output.get(right) {
            // GNU: `, ## __VA_ARGS__` drops the comma when there are no such arguments.
            None if is_variadic && left.text() == "," => drop(output.pop()),
            None => {}
            Some(next) => {
                self.spend(left.text().len() + next.text().len())?;
                if let Some(pasted) = macros::paste(&left, next, invocation.body_loc(operand)) {
                    output.splice(right - 1..=right, [pasted]);
                }
            }
        }
        Ok(())
    }

    /// Adds what the first operand of `body` stands for, and returns the rest of `body`.
    fn substitute_operand<'b>(
        &mut self,
        invocation: &mut Invocation,
        body: &'b [PpToken],
        is_pasted: bool,
        output: &mut Vec<PpToken>,
    ) -> Expanded<&'b [PpToken]> {
        let (definition, token, rest) = (invocation.definition, &body[0], &body[1..]);
        let loc = invocation.body_loc(token);
        let is_operand = |next: &PpToken| definition.parameter(next).is_some() || next.text() == "__VA_OPT__";
        if token.text() == "#" && rest.first().is_some_and(is_operand) {
            let mut operand = Vec::new();
            let rest = self.substitute_operand(invocation, rest, true, &mut operand)?;
            let text = macros::spell(&operand);
            self.spend(text.len())?;
            output.push(macros::string_literal(&text, loc));
            return Ok(rest);
        }
        if let Some(variadic) = definition.variadic_parameter().filter(|_| token.text() == "__VA_OPT__")
            && let Some(close) = macros::closing_parenthesis(rest)
            && rest[..close].iter().all(|inner| inner.text() != "__VA_OPT__")
        {
            if !self.expanded_argument(invocation, variadic)?.is_empty() {
                output.extend(self.substitute(invocation, &rest[1..close])?);
            }
            return Ok(&rest[close + 1..]);
        }
        match definition.parameter(token) {
            Some(index) if is_pasted || rest.first().is_some_and(|next| next.text() == "##") => {
                output.extend_from_slice(&invocation.arguments[index]);
            }
            Some(index) => output.extend_from_slice(self.expanded_argument(invocation, index)?),
            None => output.push(PpToken { token: super::Token { loc, ..token.token }, ..*token }),
        }
        Ok(rest)
    }
}
