//! Types, variables, initialisers and functions.

use super::ctype::{self, CType};
use super::emit::{Number, Place};
use super::{Function, Translator};
use crate::evaluate::Result;
use crate::types::{INT, Type, WIDE};

const QUALIFIERS: [&str; 8] = ["global", "local", "constant", "private", "const", "volatile", "static", "kernel"];

impl<'a> Translator<'a> {
    pub(super) fn is_type(&self, token: &str) -> bool {
        QUALIFIERS.contains(&token)
            || ["void", "unsigned"].contains(&token)
            || self.typedefs.contains_key(token)
            || ctype::named(token).is_some()
    }

    fn skip_qualifiers(&mut self) -> Result<()> {
        loop {
            match self.peek(0) {
                "__attribute__" => self.next = self.past_brackets(self.next + 1)?,
                token if QUALIFIERS.contains(&token) => self.next += 1,
                _ => return Ok(()),
            }
        }
    }

    fn base_type(&mut self) -> Result<CType> {
        self.skip_qualifiers()?;
        let is_unsigned = self.accept("unsigned");
        let number = |ty: Type| CType::Number(if is_unsigned { ty.unsigned() } else { ty });
        match self.take() {
            "void" => Ok(CType::Void),
            "long" if self.accept("long") => Ok(number(WIDE)),
            name => (ctype::named(name).map(number).or_else(|| self.typedefs.get(name).cloned()))
                .ok_or_else(|| format!("`{name}` is no type")),
        }
    }

    fn pointers(&mut self, mut ty: CType) -> Result<CType> {
        self.skip_qualifiers()?;
        while self.accept("*") {
            ty = ty.pointer();
            self.skip_qualifiers()?;
        }
        Ok(ty)
    }

    /// The type in a cast.
    pub(super) fn type_name(&mut self) -> Result<CType> {
        let base = self.base_type()?;
        self.pointers(base)
    }

    fn declarator(&mut self, base: CType) -> Result<(&'a str, CType)> {
        let (mut ty, name) = (self.pointers(base)?, self.take());
        if self.accept("[") {
            let length: u16 = self.take().parse().map_err(|_| "an array's length is no small number")?;
            ty = CType::Array(ty.into(), length.into());
            self.expect("]")?;
        }
        Ok((name, ty))
    }

    fn type_and_name(&mut self) -> Result<(&'a str, CType)> {
        let base = self.base_type()?;
        self.declarator(base)
    }

    pub(super) fn file_scope_declaration(&mut self) -> Result<()> {
        if self.accept("typedef") {
            return self.struct_type();
        }
        let (name, result) = self.type_and_name()?;
        self.expect("(")?;
        let parameters = self.list(")", Self::type_and_name)?;
        self.functions.insert(name, Function { result, parameters, body: self.next });
        self.next = self.past_brackets(self.next)?;
        Ok(())
    }

    fn struct_type(&mut self) -> Result<()> {
        self.expect("struct")?;
        self.expect("{")?;
        let mut members = Vec::new();
        while !self.accept("}") {
            members.push(self.type_and_name()?);
            self.expect(";")?;
        }
        let name = self.take();
        self.typedefs.insert(name, CType::structure(members));
        self.expect(";")
    }

    pub(super) fn declare(&mut self, name: &'a str, ty: CType, is_local: bool) -> Place {
        let number = self.emit.allocate(&ty, is_local);
        self.frame.variables.push((name, ty.clone(), number));
        self.emit.variable(ty, number)
    }

    pub(super) fn declaration(&mut self) -> Result<()> {
        let (names_local, base) = (self.peek(0) == "local", self.base_type()?);
        let variable = |it: &mut Self| {
            // In `local uint *p` the qualifier belongs to the target.
            let is_local = names_local && it.peek(0) != "*";
            let (name, ty) = it.declarator(base.clone())?;
            let place = it.declare(name, ty, is_local);
            if it.accept("=") { it.initialise(&place, true) } else { Ok(()) }
        };
        self.list(";", variable).map(drop)
    }

    /// Reads an initialiser if one `is_given`. What it leaves out becomes zero.
    fn initialise(&mut self, place: &Place, is_given: bool) -> Result<()> {
        let parts: Vec<_> = match &place.ty {
            _ if is_given && self.peek(0) != "{" => {
                let value = self.expression()?;
                return self.emit.assign(place, value).map(drop);
            }
            CType::Array(ty, length) => (0..*length).map(|at| place.part((**ty).clone(), at * ty.bytes())).collect(),
            CType::Struct(fields) => fields.iter().map(|field| place.part(field.ty.clone(), field.offset)).collect(),
            _ => {
                let zero = Number::scalar(INT, self.emit.constant(0));
                return self.emit.assign(place, zero.into()).map(drop);
            }
        };
        let mut has_more = is_given && self.accept("{");
        for part in parts {
            self.initialise(&part, has_more)?;
            has_more = has_more && self.accept(",");
        }
        if is_given { self.expect("}") } else { Ok(()) }
    }
}
