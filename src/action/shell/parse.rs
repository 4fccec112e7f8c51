//! Turns text into statements. This is the only module that knows the parser crate.
//!
//! The crate is trusted for the shape of a line and for where its words lie, and for nothing inside them. Each word is
//! read again from the text, and whatever lies between words must be operators, keywords and comments. So what the
//! crate misses makes the line unreadable, never harmless.

use std::borrow::Cow;
use std::rc::Rc;

use shuck_ast as ast;
use shuck_parser::parser::Parser;
use shuck_parser::{ShellDialect, ShellProfile};

use super::extent::{Marker, is_tangled};
use super::tree::{Kind, Part, Redirect, RedirectKind, Statement, Unreadable, Word};
use super::word::{NOT_SH, Quoting, Text};
use crate::finding::Span;
use crate::limits;

const INVALID: Unreadable = "it is not valid bash";
const TOO_DEEP: Unreadable = "it is nested too deeply";
const UNACCOUNTED: Unreadable = "part of it could not be accounted for";
/// What the crate misreads, each with a stand-in of the same length and shape. Words are read from the real text.
const MISREAD: [(&str, &str); 3] = [(r"\{}", r"\__"), ("&>>", "&> "), ("{{", "{_")];
const KEYWORDS: [&str; 18] = [
    "if", "then", "elif", "else", "fi", "for", "select", "in", "do", "done", "while", "until", "case",
    "esac", "function", "time", "-p", "coproc",
];

pub(super) fn parse(text: Text<'_>) -> Result<Vec<Statement>, Unreadable> {
    lower(text).map(|(statements, _)| statements)
}

/// Where the bodies of a line's own here-documents lie.
pub fn here_documents(line: &str) -> Vec<Span> {
    lower(Text::whole(line)).map(|(_, bodies)| bodies).unwrap_or_default()
}

fn lower(text: Text<'_>) -> Result<(Vec<Statement>, Vec<Span>), Unreadable> {
    if text.depth > limits::NESTING || is_tangled(text.source) {
        return Err(TOO_DEEP);
    }
    let masked =
        if MISREAD.iter().any(|(text_of, _)| text.source.contains(text_of)) {
            Cow::Owned(MISREAD.iter().fold(text.source.to_owned(), |source, (misread, stand_in)| {
                source.replace(misread, stand_in)
            }))
        } else {
            Cow::Borrowed(text.source)
        };
    let profile = ShellProfile::native(ShellDialect::Bash);
    let parsed =
        Parser::with_limits_and_profile(&masked, 2 * limits::NESTING, limits::SHELL_STEPS, profile).parse();
    if !parsed.is_ok() {
        return Err(INVALID);
    }
    let mut lowering = Lowering { text, read: Vec::with_capacity(16), bodies: Vec::new() };
    let statements = lowering.sequence(&parsed.file.body)?;
    lowering.check_gaps()?;
    Ok((statements, lowering.bodies))
}

fn span(span: ast::Span) -> Span {
    Span { start: span.start.offset(), end: span.end.offset() }
}

struct Lowering<'a> {
    text: Text<'a>,
    /// All that has been read as a word or a name.
    read: Vec<Span>,
    bodies: Vec<Span>,
}

impl<'a> Lowering<'a> {
    fn take(&mut self, span: Span) -> Result<Text<'a>, Unreadable> {
        self.read.push(span);
        // After braces the crate ends a word at a backslash, and leaves out what that escapes.
        let backslashes = span.of(self.text.source).bytes().rev().take_while(|byte| *byte == b'\\').count();
        if backslashes % 2 == 1 && span.end < self.text.source.len() {
            return Err(UNACCOUNTED);
        }
        self.text.slice(span.start..span.end).ok_or(UNACCOUNTED)
    }

    fn word(&mut self, word: &ast::Word) -> Result<Word, Unreadable> {
        self.take(span(word.span))?.word(Quoting::Word)
    }

    fn words(&mut self, words: &[ast::Word]) -> Result<Vec<Word>, Unreadable> {
        words.iter().map(|word| self.word(word)).collect()
    }

    fn sequence(&mut self, sequence: &ast::StmtSeq) -> Result<Vec<Statement>, Unreadable> {
        sequence.stmts.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Result<Statement, Unreadable> {
        let kind = match &statement.command {
            ast::Command::Simple(simple) => {
                let name = (simple.name.span.end.offset() > simple.name.span.start.offset()
                    && !simple.name.parts.is_empty())
                .then_some(&simple.name);
                let name = name.filter(|name| {
                    !simple
                        .assignments
                        .iter()
                        .any(|assignment| assignment.span.end.offset() > name.span.start.offset())
                });
                let name = name.filter(|name| {
                    !statement.redirects.iter().any(|redirect| {
                        (redirect.span.start.offset()..redirect.span.end.offset())
                            .contains(&name.span.start.offset())
                    })
                });
                self.simple(
                    &simple.assignments,
                    name.into_iter().chain(&simple.args).map(|word| span(word.span)),
                    false,
                )?
            }
            ast::Command::Builtin(builtin) => self.jump(builtin)?,
            ast::Command::Decl(clause) => {
                let operands = clause.operands.iter().map(|operand| match operand {
                    ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => word.span,
                    ast::DeclOperand::Name(name) => name.span,
                    ast::DeclOperand::Assignment(assignment) => assignment.span,
                });
                self.simple(
                    &clause.assignments,
                    [clause.variant_span].into_iter().chain(operands).map(span),
                    true,
                )?
            }
            ast::Command::Binary(binary) => self.binary(binary)?,
            ast::Command::Compound(compound) => {
                let is_read_otherwise = match compound {
                    ast::CompoundCommand::Arithmetic(_) => self.text.for_sh,
                    ast::CompoundCommand::Conditional(it) => self
                        .text
                        .slice(span(it.span).start..span(it.span).end)
                        .is_none_or(Text::is_more_to_sh),
                    _ => false,
                };
                if is_read_otherwise || self.text.depth >= limits::NESTING {
                    return Err(if is_read_otherwise { NOT_SH } else { TOO_DEEP });
                }
                self.text.depth += 1;
                let kind = self.compound(compound)?;
                self.text.depth -= 1;
                kind
            }
            ast::Command::Function(function) => {
                let [entry] = function.header.entries.as_slice() else { return Err(INVALID) };
                let name = self.word(&entry.word)?;
                let [Part::Text { text: name, quoted: false }] = name.parts.as_slice() else {
                    return Err(INVALID);
                };
                Kind::Function { name: name.clone(), body: Rc::new(self.statement(&function.body)?) }
            }
            ast::Command::AnonymousFunction(_) => return Err(INVALID),
        };
        // To `sh`, `&>` ends a command, and the words after its file are another.
        let last_word = self.read.last().map_or(0, |word| word.start);
        let ends_early =
            |it: &ast::Redirect| it.kind == ast::RedirectKind::OutputBoth && span(it.span).end <= last_word;
        if self.text.for_sh && statement.redirects.iter().any(ends_early) {
            return Err(NOT_SH);
        }
        let redirects =
            statement.redirects.iter().map(|redirect| self.redirect(redirect)).collect::<Result<_, _>>()?;
        let before = self.text.source.get(..span(statement.span).start).unwrap_or_default();
        let background = matches!(statement.terminator, Some(ast::StmtTerminator::Background(_)));
        Ok(Statement {
            kind,
            redirects,
            span: self.text.place(span(statement.span)),
            negated: statement.negated,
            background,
            starts_line: before.trim_end_matches([' ', '\t', '!']).ends_with('\n'),
        })
    }

    fn simple(
        &mut self,
        assignments: &[ast::Assignment],
        words: impl Iterator<Item = Span>,
        declares: bool,
    ) -> Result<Kind, Unreadable> {
        let assignments = assignments
            .iter()
            .map(|assignment| self.take(span(assignment.span))?.assignment()?.ok_or(UNACCOUNTED));
        let assignments = assignments.collect::<Result<_, _>>()?;
        let mut read = Vec::with_capacity(words.size_hint().0);
        let mut words = words.peekable();
        while let Some(mut word) = words.next() {
            // The crate cuts some words in two, such as `{a,b}"c"` and `"a"<(b)`.
            while let Some(rest) = words.next_if(|next| next.start == word.end) {
                word.end = rest.end;
            }
            let text = self.take(word)?;
            read.push(match if declares { text.assignment()? } else { None } {
                Some(assignment) => assignment,
                None => text.word(Quoting::Word)?,
            });
        }
        Ok(Kind::Simple { assignments, words: read })
    }

    /// `break`, `continue`, `return` and `exit`, for whose names the crate gives no span.
    fn jump(&mut self, builtin: &ast::BuiltinCommand) -> Result<Kind, Unreadable> {
        let (name, first, rest, assignments, whole) = match builtin {
            ast::BuiltinCommand::Break(it) => ("break", &it.depth, &it.extra_args, &it.assignments, it.span),
            ast::BuiltinCommand::Continue(it) => {
                ("continue", &it.depth, &it.extra_args, &it.assignments, it.span)
            }
            ast::BuiltinCommand::Return(it) => ("return", &it.code, &it.extra_args, &it.assignments, it.span),
            ast::BuiltinCommand::Exit(it) => ("exit", &it.code, &it.extra_args, &it.assignments, it.span),
        };
        let from = assignments.last().map_or(whole.start, |last| last.span.end).offset();
        let start =
            from + self.text.source.get(from..).and_then(|rest| rest.find(name)).ok_or(UNACCOUNTED)?;
        let words = first.iter().chain(rest).map(|word| span(word.span));
        self.simple(assignments, [Span::from(start..start + name.len())].into_iter().chain(words), false)
    }

    /// Flattens a chain or a pipeline, which the crate nests to the left.
    fn binary(&mut self, mut binary: &ast::BinaryCommand) -> Result<Kind, Unreadable> {
        let pipes =
            |binary: &ast::BinaryCommand| matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll);
        let mut links = vec![binary];
        while let ast::Command::Binary(left) = &binary.left.command
            && pipes(left) == pipes(binary)
            && !binary.left.negated
            && binary.left.redirects.is_empty()
        {
            binary = left;
            links.push(left);
        }
        let first = self.statement(&binary.left)?;
        let rest = links
            .iter()
            .rev()
            .map(|link| Ok::<_, Unreadable>((link.op == ast::BinaryOp::And, self.statement(&link.right)?)));
        Ok(if pipes(binary) {
            Kind::Pipeline(
                [Ok(first)]
                    .into_iter()
                    .chain(rest.map(|link| link.map(|(_, statement)| statement)))
                    .collect::<Result<_, _>>()?,
            )
        } else {
            Kind::Chain(Box::new(first), rest.collect::<Result<_, _>>()?)
        })
    }

    fn compound(&mut self, compound: &ast::CompoundCommand) -> Result<Kind, Unreadable> {
        use ast::CompoundCommand as Compound;
        Ok(match compound {
            Compound::If(it) if matches!(it.syntax, ast::IfSyntax::ThenFi { .. }) => {
                let branches = [(&it.condition, &it.then_branch)]
                    .into_iter()
                    .chain(it.elif_branches.iter().map(|(condition, body)| (condition, body)));
                let branches = branches
                    .map(|(condition, body)| {
                        Ok::<_, Unreadable>((self.sequence(condition)?, self.sequence(body)?))
                    })
                    .collect::<Result<_, _>>()?;
                Kind::If {
                    branches,
                    otherwise: it.else_branch.as_ref().map_or(Ok(Vec::new()), |body| self.sequence(body))?,
                }
            }
            Compound::For(it)
                if matches!(it.syntax, ast::ForSyntax::InDoDone { .. } | ast::ForSyntax::InBrace { .. }) =>
            {
                let [target] = it.targets.as_slice() else { return Err(INVALID) };
                let words = it.words.as_deref().map(|words| self.words(words)).transpose()?;
                Kind::For {
                    name: self.take(span(target.span))?.source.into(),
                    words,
                    body: self.sequence(&it.body)?,
                    chosen: false,
                }
            }
            Compound::Select(it) => {
                let name = self.take(span(it.variable_span))?.source.into();
                Kind::For {
                    name,
                    words: Some(self.words(&it.words)?),
                    body: self.sequence(&it.body)?,
                    chosen: true,
                }
            }
            Compound::ArithmeticFor(it) => {
                let head = Span::from(it.left_paren_span.end.offset()..it.right_paren_span.start.offset());
                let kind = Kind::Test(vec![self.arithmetic(head)?]);
                let condition = vec![Statement {
                    kind,
                    redirects: Vec::new(),
                    span: self.text.place(head),
                    negated: false,
                    background: false,
                    starts_line: false,
                }];
                Kind::Loop { condition, body: self.sequence(&it.body)? }
            }
            Compound::While(it) => {
                Kind::Loop { condition: self.sequence(&it.condition)?, body: self.sequence(&it.body)? }
            }
            Compound::Until(it) => {
                Kind::Loop { condition: self.sequence(&it.condition)?, body: self.sequence(&it.body)? }
            }
            Compound::Case(it) => {
                let mut words = vec![self.word(&it.word)?];
                for pattern in it.cases.iter().flat_map(|case| &case.patterns) {
                    words.push(self.take(span(pattern.span))?.word(Quoting::Loose)?);
                }
                Kind::Case {
                    words,
                    bodies: it
                        .cases
                        .iter()
                        .map(|case| self.sequence(&case.body))
                        .collect::<Result<_, _>>()?,
                }
            }
            Compound::Subshell(body) => Kind::Subshell(self.sequence(body)?),
            Compound::BraceGroup(body) => Kind::Group(self.sequence(body)?),
            Compound::Time(it) => {
                Kind::Group(it.command.iter().map(|timed| self.statement(timed)).collect::<Result<_, _>>()?)
            }
            Compound::Coproc(it) => {
                self.read.extend(it.name_span.map(span));
                Kind::Subshell(vec![self.statement(&it.body)?])
            }
            Compound::Arithmetic(it) => {
                Kind::Test(vec![self.arithmetic(
                    (it.left_paren_span.end.offset()..it.right_paren_span.start.offset()).into(),
                )?])
            }
            Compound::Conditional(it) => {
                let mut words = Vec::new();
                self.conditional(&it.expression, false, &mut words)?;
                Kind::Test(words)
            }
            _ => return Err("it uses syntax that only zsh knows"),
        })
    }

    fn arithmetic(&mut self, span: Span) -> Result<Word, Unreadable> {
        Ok(computed(self.take(span)?.word(Quoting::Document)?))
    }

    /// The words of `[[ ... ]]`. Those that it compares as numbers, or looks up as variables, are arithmetic.
    fn conditional(
        &mut self,
        expression: &ast::ConditionalExpr,
        computes: bool,
        words: &mut Vec<Word>,
    ) -> Result<(), Unreadable> {
        use ast::ConditionalExpr as Expression;
        let at = match expression {
            Expression::Binary(it) => {
                let computes = matches!(
                    self.take(span(it.op_span))?.source,
                    "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"
                );
                self.conditional(&it.left, computes, words)?;
                return self.conditional(&it.right, computes, words);
            }
            Expression::Unary(it) => {
                let computes = self.take(span(it.op_span))?.source == "-v";
                return self.conditional(&it.expr, computes, words);
            }
            Expression::Parenthesized(it) => return self.conditional(&it.expr, false, words),
            Expression::Word(word) | Expression::Regex(word) => word.span,
            Expression::Pattern(pattern) => pattern.span,
            Expression::VarRef(name) => name.span,
        };
        let word = self.take(span(at))?.word(Quoting::Loose)?;
        words.push(if computes { computed(word) } else { word });
        Ok(())
    }

    fn redirect(&mut self, redirect: &ast::Redirect) -> Result<Redirect, Unreadable> {
        use ast::RedirectKind as Operator;
        let kind = match redirect.kind {
            Operator::Output | Operator::Clobber | Operator::Append | Operator::OutputBoth => {
                RedirectKind::Write
            }
            Operator::Input => RedirectKind::Read,
            Operator::ReadWrite => RedirectKind::ReadWrite,
            Operator::DupOutput => RedirectKind::DuplicateOutput,
            Operator::DupInput => RedirectKind::DuplicateInput,
            Operator::HereDoc | Operator::HereDocStrip | Operator::HereString => RedirectKind::Text,
        };
        self.read.extend(redirect.fd_var_span.map(span));
        let word = match &redirect.target {
            // For `2>&1` the crate makes a word up, with the span of the whole operator.
            ast::RedirectTarget::Word(word)
                if word.span.start.offset() <= redirect.span.start.offset()
                    || word.span.end.offset() <= word.span.start.offset() =>
            {
                let written = span(redirect.span).of(self.text.source);
                let target = written.rsplit_once('&').map(|(_, target)| target).ok_or(UNACCOUNTED)?;
                let end = redirect.span.end.offset();
                self.take((end - target.len()..end).into())?.word(Quoting::Word)?
            }
            ast::RedirectTarget::Word(word) => self.word(word)?,
            ast::RedirectTarget::Heredoc(document) => {
                self.document(document, redirect.kind == Operator::HereDocStrip)?
            }
        };
        let variable = redirect.fd_var.as_ref().map(|name| name.as_str().into());
        Ok(Redirect {
            kind,
            descriptor: redirect.fd,
            variable,
            word,
            span: self.text.place(span(redirect.span)),
        })
    }

    /// A here-document. The crate says where it starts; where it ends is worked out again.
    fn document(&mut self, document: &ast::Heredoc, strips_tabs: bool) -> Result<Word, Unreadable> {
        let marker =
            Marker::read(self.take(span(document.delimiter.span))?.source, strips_tabs).ok_or(UNACCOUNTED)?.0;
        let start = document.body.span.start.offset();
        let rest = self
            .text
            .source
            .get(start..)
            .filter(|_| self.text.source.get(..start).is_some_and(|before| before.ends_with('\n')))
            .ok_or(UNACCOUNTED)?;
        let (body, whole) = marker.body(rest).ok_or("a here-document in it is never closed")?;
        self.read.push((start + body..start + whole).into());
        self.bodies.push((start..start + body).into());
        self.take((start..start + body).into())?.word(if marker.quoted {
            Quoting::Literal
        } else {
            Quoting::Document
        })
    }

    fn check_gaps(&mut self) -> Result<(), Unreadable> {
        self.read.sort_unstable();
        let (source, mut from) = (self.text.source, 0);
        for read in self.read.iter().chain([&Span::from(source.len()..source.len())]) {
            let gap = source.get(from..read.start).ok_or(UNACCOUNTED)?;
            // With nothing between them, two words are one to the shell.
            let touches = gap.is_empty()
                && from > 0
                && read.start < read.end
                && !source[..from].ends_with(['\n', '!'])
                && (!source[from..].starts_with(['<', '>', '&', '|']) || source[from + 1..].starts_with('('))
                && !source[..from].ends_with(['<', '>', '&', '|']);
            if touches || gap != " " && !is_punctuation(gap, from > 0, read.start == source.len()) {
                return Err(UNACCOUNTED);
            }
            from = read.end;
        }
        Ok(())
    }
}

fn computed(word: Word) -> Word {
    Word { span: word.span, parts: [Part::Arithmetic(Box::new(word))].into(), assigns: None }
}

/// Whether the text between two words holds only operators, descriptors, keywords and comments.
fn is_punctuation(mut gap: &str, mut after_word: bool, is_last: bool) -> bool {
    let is_operator = |c: char| " \t\n;&|(){}[]<>!".contains(c);
    while let Some(first) = gap.chars().next() {
        let length = match first {
            '#' if !after_word => match gap.find('\n') {
                Some(end) => end,
                None => return is_last,
            },
            '\\' if gap.starts_with("\\\n") => {
                gap = &gap[2..];
                // A line end that is escaped joins the words around it.
                if after_word && gap.is_empty() && !is_last {
                    return false;
                }
                continue;
            }
            '<' | '>' if gap[1..].starts_with('(') => return false,
            _ if gap.starts_with("<<-") => 3,
            first if is_operator(first) => 1,
            _ => {
                let token = &gap[..gap.find(|c| is_operator(c) || c == '\\').unwrap_or(gap.len())];
                if token.is_empty()
                    || after_word
                    || !KEYWORDS.contains(&token) && !token.bytes().all(|byte| byte.is_ascii_digit())
                {
                    return false;
                }
                token.len()
            }
        };
        (gap, after_word) = (&gap[length..], false);
    }
    true
}
