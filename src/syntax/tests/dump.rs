//! A compact s-expression form of the tree. Types read left to right: `*const i32`.

use crate::syntax::ast::*;

pub fn list<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(" ")
}

fn form(head: &str, parts: &[String]) -> String {
    let parts = parts.iter().map(String::as_str).filter(|part| !part.is_empty());
    format!("({})", list(std::iter::once(head).chain(parts), str::to_owned))
}

fn word(present: bool, word: &str) -> String {
    if present { word.to_owned() } else { String::new() }
}

fn name(ident: &Ident) -> String {
    if ident.name.starts_with('(') { "?".to_owned() } else { ident.name.to_string() }
}

pub fn item(it: &Item) -> String {
    match it {
        Item::Namespace { name: ident, inline, items } => {
            form("namespace", &[word(*inline, "inline"), list(ident, name), list(items, item)])
        }
        Item::NamespaceAlias { name: ident, target } => form("namespace=", &[name(ident), path(target)]),
        Item::UsingNamespace(target) => form("using-namespace", &[path(target)]),
        Item::Using(target) => form("using", &[path(target)]),
        Item::Alias(alias) => form("alias", &[template(&alias.template), name(&alias.name), ty(&alias.ty)]),
        Item::Class(class) => {
            let bases = list(&class.bases, |base| format!(":{}", path(base)));
            form("class", &[template(&class.template), path(&class.name), bases, list(&class.members, item)])
        }
        Item::Forward(it) => form("forward", &[template(&it.template), name(&it.name)]),
        Item::Enum(it) => {
            let variants = list(&it.variants, |(ident, value)| name(ident) + &default(value.as_ref().map(expr)));
            form("enum", &[word(it.scoped, "class"), list(&it.name, name), variants])
        }
        Item::Function(it) => form("fn", &[word(it.is_static, "static"), path(&it.name), function(it)]),
        Item::Variable(it) => variable(it),
        Item::Damaged(it) => damage(it),
    }
}

fn damage(it: &Damage) -> String {
    form("DAMAGE", &[list(&it.words, name)])
}

fn default(value: Option<String>) -> String {
    value.map(|value| format!("={value}")).unwrap_or_default()
}

fn template(params: &[TemplateParam]) -> String {
    let show = |it: &TemplateParam| {
        let (kind, pack) = (word(!it.is_type, "#"), word(it.is_pack, "..."));
        format!("{kind}{}{pack}{}", list(&it.name, name), default(it.default.as_ref().map(argument)))
    };
    word(!params.is_empty(), &format!("<{}>", list(params, show)))
}

fn variable(it: &Variable) -> String {
    let names = if it.bindings.is_empty() { name(&it.name) } else { format!("[{}]", list(&it.bindings, name)) };
    let init = list(&it.init, |init| match init {
        Init::Value(value) => format!("= {}", expr(value)),
        Init::Args(args) => format!("{{{}}}", list(args, expr)),
    });
    form("var", &[word(it.is_static, "static"), template(&it.template), format!("{names}:{}", ty(&it.ty)), init])
}

fn function(it: &Function) -> String {
    let params = list(&it.params, |param| {
        let (pack, value) = (word(param.is_pack, "..."), default(param.default.as_ref().map(expr)));
        format!("{}:{}{pack}{value}", list(&param.name, name), ty(&param.ty))
    });
    let attributes = list(&it.attributes, |it| {
        let args = word(!it.args.is_empty(), &format!("({})", list(&it.args, expr)));
        format!("@{}{}{args}", list(it.namespace, |namespace| format!("{namespace}::")), it.name)
    });
    let parts = [
        format!("{}({params}{})->{}", template(&it.template), word(it.variadic, " ..."), ty(&it.result)),
        attributes,
        list(&it.initializers, |(member, args)| format!(":{}({})", path(member), list(args, expr))),
        word(it.damage.is_some(), "damaged"),
        list(&it.body, block),
    ];
    list(parts.iter().filter(|part| !part.is_empty()), String::clone)
}

fn path(it: &Path) -> String {
    word(it.global, "::") + &it.segments.iter().map(segment).collect::<Vec<_>>().join("::")
}

fn segment(it: &Segment) -> String {
    name(&it.ident) + &list(&it.args, |args| format!("<{}>", list(args, argument)))
}

fn argument(it: &TemplateArg) -> String {
    match it {
        TemplateArg::Type(it) => ty(it),
        TemplateArg::Expr(it) => expr(it),
    }
}

fn ty(it: &Type) -> String {
    let kind = match &it.kind {
        TypeKind::Int { bits, signed } => format!("{}{bits}", if *signed { 'i' } else { 'u' }),
        TypeKind::Named(it) => path(it),
        TypeKind::Decltype(it) => form("decltype", &[expr(it)]),
        TypeKind::Pointer(it) => format!("*{}", ty(it)),
        TypeKind::Reference(it) => format!("&{}", ty(it)),
        TypeKind::Array(it, length) => format!("[{}]{}", list(length.as_deref(), expr), ty(it)),
        simple => format!("{simple:?}").to_lowercase(),
    };
    word(it.is_const, "const ") + &word(it.is_volatile, "volatile ") + &kind
}

fn block(it: &Block) -> String {
    format!("{{{}}}", list(it, stmt))
}

pub fn stmt(it: &Stmt) -> String {
    let or_blank = |part: Option<String>| part.unwrap_or("_".to_owned());
    match &it.kind {
        StmtKind::Items(items) => list(items, item),
        StmtKind::Expr(it) => expr(it),
        StmtKind::Block(it) => block(it),
        StmtKind::If { condition, is_constexpr, then, otherwise } => form(
            "if",
            &[word(*is_constexpr, "constexpr"), expr(condition), stmt(then), list(otherwise.as_deref(), stmt)],
        ),
        StmtKind::Loop(it) => {
            let head = [it.init.as_ref().map(stmt), it.condition.as_ref().map(expr), it.step.as_ref().map(expr)];
            form(if it.tests_last { "do" } else { "loop" }, &[list(head, or_blank), stmt(&it.body)])
        }
        StmtKind::ForEach { variable: it, range, body } => form("each", &[variable(it), expr(range), stmt(body)]),
        StmtKind::Switch { value, body } => form("switch", &[expr(value), block(body)]),
        StmtKind::Case(value) => form("case", &[list(value, expr)]),
        StmtKind::Label(label) => form("label", &[name(label)]),
        StmtKind::Goto(label) => form("goto", &[name(label)]),
        StmtKind::Break => "break".to_owned(),
        StmtKind::Continue => "continue".to_owned(),
        StmtKind::Return(value) => form("return", &[list(value, expr)]),
        StmtKind::Try { body, handlers } => form("try", &[block(body), list(handlers, block)]),
        StmtKind::Asm(outputs) => form("asm", &[list(outputs, expr)]),
        StmtKind::Damaged(it) => damage(it),
    }
}

fn expr(it: &Expr) -> String {
    match &it.kind {
        ExprKind::Int(value, _) => value.to_string(),
        ExprKind::Float { value, is_double } => format!("{value:?}{}", word(!is_double, "f")),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::String => "str".to_owned(),
        ExprKind::Name(it) => path(it),
        ExprKind::This => "this".to_owned(),
        ExprKind::Unary(op, operand) => form(&format!("{op:?}"), &[expr(operand)]),
        ExprKind::Binary(op, left, right) => form(&format!("{op:?}"), &[expr(left), expr(right)]),
        ExprKind::Assign(op, left, right) => {
            form(&(list(op, |op| format!("{op:?}")) + "="), &[expr(left), expr(right)])
        }
        ExprKind::Conditional(test, then, otherwise) => form("?", &[expr(test), expr(then), expr(otherwise)]),
        ExprKind::Call(callee, args) => form("call", &[expr(callee), list(args, expr)]),
        ExprKind::Member { base, member, arrow } => {
            form(if *arrow { "->" } else { "." }, &[expr(base), segment(member)])
        }
        ExprKind::Index(base, index) => form("at", &[expr(base), expr(index)]),
        ExprKind::Cast(to, operand) => form("cast", &[ty(to), expr(operand)]),
        ExprKind::Construct(to, args) => form("make", &[ty(to), list(args, expr)]),
        ExprKind::List(elements) => form("list", &[list(elements, expr)]),
        ExprKind::Designated(field, value) => format!(".{}={}", name(field), expr(value)),
        ExprKind::Lambda(it) => {
            let captures = list(&it.captures, |(name, by_reference)| word(*by_reference, "&") + name);
            let values = list(&it.init_captures, |(ident, value)| name(ident) + &default(Some(expr(value))));
            form("lambda", &[word(it.by_reference, "&"), captures, values, function(&it.function)])
        }
        ExprKind::Fold(op, pattern) => form("fold", &[op.spelling().to_owned(), expr(pattern)]),
        ExprKind::Requires(_) => form("requires", &[]),
        ExprKind::AlignOf(operand) => form("alignof", &[argument(operand)]),
        ExprKind::SizeOf(operand) => form("sizeof", &[argument(operand)]),
        ExprKind::New(to, args) => form("new", &[ty(to), list(args, expr)]),
        ExprKind::Throw(operand) => form("throw", &[list(operand.as_deref(), expr)]),
        ExprKind::Expansion(pattern) => expr(pattern) + "...",
        ExprKind::Block(it) => block(it),
        ExprKind::CudaLaunch { callee, config, args } => {
            form("launch", &[expr(callee), format!("[{}]", list(config, expr)), list(args, expr)])
        }
        ExprKind::Other(operands) => form("other", &[list(operands, expr)]),
    }
}
