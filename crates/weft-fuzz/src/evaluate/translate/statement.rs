//! Statements. Each becomes code in the order of the source, on which lock step depends.

use std::mem;

use super::Translator;
use crate::evaluate::Result;
use crate::evaluate::code::{Instruction, Label};

impl<'a> Translator<'a> {
    pub(super) fn statement(&mut self) -> Result<()> {
        let free_register = self.emit.free_register;
        if self.is_type(self.peek(0)) {
            self.declaration()?;
        } else {
            let variables = self.frame.variables.len();
            self.other_statement()?;
            self.frame.variables.truncate(variables);
        }
        self.emit.free_register = free_register;
        Ok(())
    }

    fn other_statement(&mut self) -> Result<()> {
        match self.take() {
            ";" => Ok(()),
            "{" => {
                while !self.accept("}") {
                    self.statement()?;
                }
                Ok(())
            }
            "if" => self.branch(),
            "for" => self.for_loop(),
            "while" => self.while_loop(),
            "do" => self.do_loop(),
            "switch" => self.switch(),
            "case" => {
                let value = self.next;
                self.next += 1;
                self.case(Some(value))
            }
            "default" => self.case(None),
            "break" => self.leave(self.frame.on_break),
            "continue" => self.leave(self.frame.on_continue),
            "goto" => {
                let name = self.take();
                let target = self.named_label(name);
                self.leave(Some(target))
            }
            "return" => {
                if self.peek(0) != ";" {
                    let value = self.expression()?;
                    self.emit.assign(self.frame.result.as_ref().expect("a function"), value)?;
                }
                self.leave(Some(self.frame.on_return))
            }
            name if self.accept(":") => {
                let label = self.named_label(name);
                self.emit.place_label(label);
                self.statement()
            }
            _ => {
                self.next -= 1;
                self.expression()?;
                self.expect(";")
            }
        }
    }

    fn named_label(&mut self, name: &'a str) -> Label {
        *self.frame.labels.entry(name).or_insert_with(|| self.emit.new_label())
    }

    fn leave(&mut self, target: Option<Label>) -> Result<()> {
        self.emit.push(Instruction::Jump(target.ok_or("there is no loop to leave")?));
        self.expect(";")
    }

    /// A condition in brackets, which jumps to `otherwise` if it is false.
    fn test(&mut self, otherwise: Label) -> Result<()> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.emit.jump_unless(condition, otherwise)?;
        self.expect(")")
    }

    fn branch(&mut self) -> Result<()> {
        let (otherwise, end) = (self.emit.new_label(), self.emit.new_label());
        self.test(otherwise)?;
        self.statement()?;
        self.emit.push(Instruction::Jump(end));
        self.emit.place_label(otherwise);
        if self.accept("else") {
            self.statement()?;
        }
        self.emit.place_label(end);
        Ok(())
    }

    /// A loop of three parts: what `head` reads, the body, and what `tail` reads. Both get the label of the end.
    fn repeat<T>(
        &mut self,
        head: impl FnOnce(&mut Self, Label) -> Result<T>,
        tail: impl FnOnce(&mut Self, Label, T) -> Result<()>,
    ) -> Result<()> {
        let [top, latch, end] = [(); 3].map(|()| self.emit.new_label());
        self.emit.place_label(top);
        let from_head = head(self, end)?;
        let outer = (self.frame.on_break.replace(end), self.frame.on_continue.replace(latch));
        self.statement()?;
        (self.frame.on_break, self.frame.on_continue) = outer;
        self.emit.place_label(latch);
        tail(self, end, from_head)?;
        self.emit.push(Instruction::Jump(top));
        self.emit.place_label(end);
        Ok(())
    }

    fn while_loop(&mut self) -> Result<()> {
        self.repeat(Self::test, |_, _, ()| Ok(()))
    }

    fn do_loop(&mut self) -> Result<()> {
        self.repeat(|_, _| Ok(()), |it, end, ()| it.expect("while").and_then(|()| it.test(end)))?;
        self.expect(";")
    }

    fn for_loop(&mut self) -> Result<()> {
        let body = self.past_brackets(self.next)?;
        self.expect("(")?;
        self.statement()?;
        let head = |it: &mut Self, end| {
            if it.peek(0) != ";" {
                let condition = it.expression()?;
                it.emit.jump_unless(condition, end)?;
            }
            it.expect(";")?;
            Ok(mem::replace(&mut it.next, body))
        };
        self.repeat(head, |it, _, step| it.read_at(step, |it| it.list(")", Self::expression).map(drop)))
    }

    fn case(&mut self, value: Option<usize>) -> Result<()> {
        let label = self.emit.new_label();
        self.emit.place_label(label);
        self.frame.cases.push((value, label));
        self.expect(":")
    }

    /// The choice follows the body, since only then are the cases known.
    fn switch(&mut self) -> Result<()> {
        let (choice, end) = (self.emit.new_label(), self.emit.new_label());
        self.expect("(")?;
        let selector = self.expression()?;
        let selector = self.emit.number(selector)?;
        self.expect(")")?;
        self.emit.push(Instruction::Jump(choice));

        let (outer_break, outer_cases) = (self.frame.on_break.replace(end), mem::take(&mut self.frame.cases));
        self.statement()?;
        self.frame.on_break = outer_break;
        self.emit.push(Instruction::Jump(end));

        self.emit.place_label(choice);
        let mut default = end;
        for (value, label) in mem::replace(&mut self.frame.cases, outer_cases) {
            let Some(value) = value else {
                default = label;
                continue;
            };
            let value = self.read_at(value, Self::expression)?;
            let differs = self.emit.operator("!=", selector.clone().into(), value)?;
            self.emit.jump_unless(differs, label)?;
        }
        self.emit.push(Instruction::Jump(default));
        self.emit.place_label(end);
        Ok(())
    }
}
