//! Reads OpenCL C and writes [`code`](super::code) in one pass. A function is read anew at each call.

mod builtin;
mod collective;
mod ctype;
mod declaration;
mod emit;
mod expression;
mod literal;
mod operator;
mod statement;
mod tokens;

use std::collections::HashMap;

use ctype::CType;
use emit::{Emitter, Operand, Place};

use super::Result;
use super::code::{Instruction, Label, Program};

#[derive(Clone)]
struct Function<'a> {
    result: CType,
    parameters: Vec<(&'a str, CType)>,
    /// The token that opens its body.
    body: usize,
}

/// What is known inside one call of a function.
#[derive(Default)]
struct Frame<'a> {
    /// The variables in scope with their numbers, the innermost last.
    variables: Vec<(&'a str, CType, usize)>,
    labels: HashMap<&'a str, Label>,
    result: Option<Place>,
    on_return: Label,
    on_break: Option<Label>,
    on_continue: Option<Label>,
    /// The labels of the innermost `switch`, with the first tokens of their values. `default` has none.
    cases: Vec<(Option<usize>, Label)>,
}

#[derive(Default)]
struct Translator<'a> {
    tokens: Vec<&'a str>,
    /// The index of the next token.
    next: usize,
    typedefs: HashMap<&'a str, CType>,
    functions: HashMap<&'a str, Function<'a>>,
    frame: Frame<'a>,
    emit: Emitter,
}

pub fn translate(source: &str, kernel: &str, orders_zeros: bool) -> Result<Program> {
    let mut translator = Translator { tokens: tokens::tokens(source)?, ..Translator::default() };
    translator.emit.orders_zeros = orders_zeros;
    if let Err(why) = translator.kernel(kernel) {
        let before = &translator.tokens[..translator.next.min(translator.tokens.len())];
        return Err(format!("{why}, after `{}`", before[before.len().saturating_sub(12)..].join(" ")));
    }
    translator.emit.finish()
}

impl<'a> Translator<'a> {
    fn kernel(&mut self, name: &str) -> Result<()> {
        while self.next < self.tokens.len() {
            self.file_scope_declaration()?;
        }
        let kernel = self.functions.get(name).ok_or(format!("there is no kernel {name}"))?;
        let argument = |(index, (_, ty)): (usize, &(&str, CType))| {
            Operand::value(ty.clone(), vec![self.emit.result(|to| Instruction::Argument { to, index })])
        };
        let arguments = kernel.parameters.iter().enumerate().map(argument).collect();
        self.inline(name, arguments).map(drop)
    }

    fn inline(&mut self, name: &str, arguments: Vec<Operand>) -> Result<Operand> {
        // It is absent while its body is read, which rules out recursion.
        let (name, function) = self.functions.remove_entry(name).expect("the caller has looked it up");
        if arguments.len() != function.parameters.len() {
            return Err(format!("{name} has another number of parameters"));
        }
        let (result, on_return) = (self.emit.temporary(function.result.clone()), self.emit.new_label());
        let frame = Frame { result: Some(result.clone()), on_return, ..Frame::default() };
        let caller = std::mem::replace(&mut self.frame, frame);
        for ((name, ty), argument) in function.parameters.iter().zip(arguments) {
            let parameter = self.declare(name, ty.clone(), false);
            self.emit.assign(&parameter, argument)?;
        }
        self.read_at(function.body, Self::statement)?;
        self.emit.place_label(on_return);
        self.frame = caller;
        self.functions.insert(name, function);
        Ok(Operand::Place(result))
    }

    /// Reads something elsewhere in the source, and comes back.
    fn read_at<T>(&mut self, token: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let back = std::mem::replace(&mut self.next, token);
        let result = read(self)?;
        self.next = back;
        Ok(result)
    }

    /// Empty past the end.
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).copied().unwrap_or_default()
    }

    fn take(&mut self) -> &'a str {
        self.next += 1;
        self.tokens.get(self.next - 1).copied().unwrap_or_default()
    }

    fn accept(&mut self, token: &str) -> bool {
        let found = self.peek(0) == token;
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(format!("`{token}` is missing")) }
    }

    /// The index of the token after the brackets that open at `token`.
    fn past_brackets(&self, token: usize) -> Result<usize> {
        Ok(token + tokens::closing(self.tokens.get(token..).unwrap_or_default())? + 1)
    }

    /// Items with commas between them, up to and including the token `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
