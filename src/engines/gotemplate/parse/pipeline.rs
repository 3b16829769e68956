//! What is inside an action: declarations, commands and operands.

use bstr::ByteSlice;
use ecow::EcoString;

use super::{Parser, close_list, is_space, literal};
use crate::diagnostic::{Result, closest};
use crate::engines::gotemplate::ast::{
    At, Command, Named, Number, Operand, Pipeline, Slot, Term, Variable,
};
use crate::engines::gotemplate::fmt::runes;
use crate::engines::gotemplate::{Str, builtins};

/// A variable's name, and its place.
type Target<'a> = (&'a [u8], usize);

impl<'a> Parser<'a> {
    /// Stops before the `}}` or `)` that ends it.
    pub(super) fn pipeline(&mut self, in_range: bool) -> Result<Pipeline> {
        self.skip_space();
        let at = self.at;
        let (names, declares) = self.targets(in_range)?;
        // A new variable's name is known at once, but means an outer one until it has its value.
        let first = self.scope.variables.len();
        self.scope.variables.extend(names.iter().map(|(name, _)| (*name, false)));
        self.scope.slots = self.scope.slots.max(self.scope.variables.len());

        let first_command = self.open.commands.len();
        while !self.ends_pipeline() {
            let command = self.command()?;
            let is_constant = command.head.fields.is_empty()
                && matches!(
                    command.head.term,
                    Term::Dot | Term::Nil | Term::Bool(_) | Term::Number(_) | Term::Str(_)
                );
            if is_constant && self.open.commands.len() > first_command {
                let at = command.head.at as usize;
                return Err(self.error(at, "a value cannot follow `|`", "name a function here"));
            }
            self.open.commands.push(command);
        }
        let commands = close_list(&mut self.open.commands, first_command);
        if commands.is_empty() {
            return Err(self.error(at, "a value is missing here", "add one, or remove the action"));
        }

        let sets = (first..).zip(names).map(|(slot, (name, at))| {
            self.scope.variables[slot].1 = declares;
            Variable { at: at as At, slot: self.slot(name) }
        });
        Ok(Pipeline { at: at as At, sets: sets.collect(), commands })
    }

    /// The variables before `:=` or `=`, and whether they are new.
    fn targets(&mut self, in_range: bool) -> Result<(Vec<Target<'a>>, bool)> {
        let mut names = Vec::new();
        while self.rest().starts_with(b"$") {
            let start = self.at;
            let name = self.variable_name();
            let is_parted = !self.rest().starts_with(b"=");
            self.skip_space();
            let operator: &[u8] = match self.rest() {
                [b':', b'=', ..] => b":=",
                [b'=', ..] if is_parted => b"=",
                [b',', ..] if in_range && names.is_empty() => b",",
                _ => {
                    self.at = start;
                    break;
                }
            };
            names.push((name, start));
            self.at += operator.len();
            if operator != b"," {
                return Ok((names, operator == b":="));
            }
            self.skip_space();
        }
        if names.is_empty() || self.rest().starts_with(b"$") {
            return Ok((names, true));
        }
        Err(self.error(self.at, "expected a variable", "write `range $key, $value := ...`"))
    }

    fn ends_pipeline(&mut self) -> bool {
        self.is_closing() || self.rest().starts_with(b")")
    }

    /// Takes the `|` after it too.
    fn command(&mut self) -> Result<Command> {
        let head = self.operand()?;
        let first = self.open.args.len();
        loop {
            let is_parted = self.rest().first().copied().is_some_and(is_space);
            if self.ends_pipeline() {
                break;
            }
            if self.rest().starts_with(b"|") {
                self.at += 1;
                break;
            }
            if !is_parted {
                return Err(self.unexpected());
            }
            let operand = self.operand()?;
            self.open.args.push(operand);
        }
        Ok(Command { head, args: close_list(&mut self.open.args, first) })
    }

    fn operand(&mut self) -> Result<Operand> {
        let at = self.at;
        let term = self.term()?;
        let takes_fields = match term {
            Term::Dot => self.at == at,
            Term::Nil | Term::Bool(_) | Term::Number(_) | Term::Str(_) => false,
            _ => true,
        };
        while takes_fields && self.is_at_field() {
            self.at += 1;
            let field = EcoString::from(self.word().to_str_lossy());
            self.open.fields.push(field);
        }
        Ok(Operand { at: at as At, term, fields: close_list(&mut self.open.fields, 0) })
    }

    fn is_at_field(&self) -> bool {
        match self.rest() {
            [b'.', next, ..] if next.is_ascii() => next.is_ascii_alphabetic() || *next == b'_',
            [b'.', rest @ ..] => runes(rest).next().is_some_and(|(rune, _)| is_in_word(rune)),
            _ => false,
        }
    }

    fn term(&mut self) -> Result<Term> {
        let start = self.at;
        Ok(match self.rest() {
            [b'.', b'0'..=b'9', ..] | [b'0'..=b'9' | b'+' | b'-', ..] => {
                Term::Number(self.number()?)
            }
            [b'.', ..] => {
                self.at += usize::from(!self.is_at_field());
                Term::Dot
            }
            [b'"' | b'`', ..] => Term::Str(self.string()?),
            [b'\'', ..] => {
                let code = literal::character(self.quoted()?).ok_or_else(|| {
                    self.error(start, "single quotes hold one character", "use double quotes")
                })?;
                Term::Number(Number::Int(code))
            }
            [b'$', ..] => self.variable()?,
            [b'(', ..] => {
                self.enter(start)?;
                self.at += 1;
                let pipeline = self.pipeline(false)?;
                if !self.rest().starts_with(b")") {
                    return Err(self.error(start, "this `(` is never closed", "add `)`"));
                }
                self.at += 1;
                // Variables declared inside stay in scope.
                self.leave(usize::MAX);
                Term::Group(Box::new(pipeline))
            }
            _ => match self.word() {
                b"" => return Err(self.unexpected()),
                b"nil" => Term::Nil,
                b"true" => Term::Bool(true),
                b"false" => Term::Bool(false),
                b"and" => Term::StopAt(false),
                b"or" => Term::StopAt(true),
                name => self.function(&name.to_str_lossy(), start)?,
            },
        })
    }

    fn function(&self, name: &str, at: usize) -> Result<Term> {
        if let Some(function) = (self.functions)(name).or_else(|| builtins::lookup(name)) {
            return Ok(Term::Function(Box::new(Named { name: name.into(), function })));
        }
        let hint = match name {
            "define" => "move this `define` out of the block around it",
            "env" | "expandenv" => "charts cannot read the environment; pass it as a value",
            "if" | "else" | "end" | "range" | "with" | "template" | "block" => {
                "a keyword must start its action"
            }
            _ => "check its spelling; a field starts with `.`, and text needs quotes",
        };
        Err(self.error(at, format!("there is no function `{name}`"), hint))
    }

    fn variable(&mut self) -> Result<Term> {
        let start = self.at;
        let name = self.variable_name();
        let known = || self.scope.variables.iter().map(|variable| variable.0);
        if known().any(|known| known == name) {
            return Ok(Term::Variable(self.slot(name)));
        }
        let name = String::from_utf8_lossy(name);
        let hint = match closest(&name, known().skip(1).map(String::from_utf8_lossy)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                "declare it with `:=`; a variable lasts until the `end` of its block".to_owned()
            }
        };
        Err(self.error(start, format!("there is no variable `{name}`"), &hint))
    }

    fn slot(&self, name: &[u8]) -> Option<Slot> {
        let slot = self.scope.variables.iter().rposition(|variable| *variable == (name, true));
        slot.map(|slot| slot as Slot)
    }

    fn variable_name(&mut self) -> &'a [u8] {
        let start = self.at;
        self.at += 1;
        self.word();
        &self.bytes[start..self.at]
    }

    pub(super) fn word(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let mut length = rest.iter().take_while(is_plain).count();
        if rest.get(length).is_some_and(|byte| !byte.is_ascii()) {
            length = runes(rest).take_while(|(rune, _)| is_in_word(*rune)).map(|rune| rune.1).sum();
        }
        self.at += length;
        &rest[..length]
    }

    fn number(&mut self) -> Result<Number> {
        let (start, rest) = (self.at, self.rest());
        if rest[0] == b'-' && rest.get(1).is_none_or(|next| !next.is_ascii_digit() && *next != b'.')
        {
            return Err(self.unexpected());
        }
        let text = &rest[..literal::number_length(rest)];
        self.at += text.len();
        literal::number(&String::from_utf8_lossy(text)).ok_or_else(|| {
            let hint = "write a real number that fits 64 bits, or quote it";
            self.error(start, "this is not a number", hint)
        })
    }

    pub(super) fn string(&mut self) -> Result<Str> {
        let start = self.at;
        literal::string(self.quoted()?).ok_or_else(|| {
            let hint = "write `\\\\` for a backslash, or put the string in backquotes";
            self.error(start, "this string holds an unknown escape", hint)
        })
    }

    fn quoted(&mut self) -> Result<&'a [u8]> {
        let rest = self.rest();
        let length = literal::quoted_length(rest).ok_or_else(|| {
            let hint = "close it; only a string in backquotes can span lines";
            self.error(self.at, "this quote is never closed", hint)
        })?;
        self.at += length;
        Ok(&rest[..length])
    }
}

fn is_in_word(rune: char) -> bool {
    rune == '_' || rune.is_alphanumeric()
}
