//! Splits source text into tokens, and expands its macros.

use std::collections::HashMap;

use crate::evaluate::Result;

/// Each comes before those that it starts with.
const LONG_OPERATORS: [&str; 21] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
    "^=", "->",
];

/// Only macros with parameters are known.
struct Macro<'a> {
    parameters: Vec<&'a str>,
    body: Vec<&'a str>,
}

pub fn tokens(source: &str) -> Result<Vec<&str>> {
    let (mut macros, mut tokens) = (HashMap::new(), Vec::new());
    for line in source.lines() {
        match split(line.split_once("//").map_or(line, |(code, _)| code)).as_slice() {
            ["#", "define", name, rest @ ..] => {
                let (parameters, body) = arguments(rest)?;
                macros.insert(*name, Macro { parameters: parameters.concat(), body: body.into() });
            }
            ["#", "pragma", ..] => {}
            line => tokens.extend(line),
        }
    }
    expand(&tokens, &macros, 0)
}

fn split(line: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next() {
        let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let length = if first.is_ascii_digit() {
            let exponent = if rest.starts_with("0x") { 'p' } else { 'e' };
            let continues = |&(at, letter): &(usize, char)| {
                is_word(letter) || letter == '.' || "+-".contains(letter) && rest[..at].ends_with(exponent)
            };
            rest.char_indices().take_while(continues).count()
        } else if is_word(first) {
            rest.find(|letter| !is_word(letter)).unwrap_or(rest.len())
        } else {
            LONG_OPERATORS.iter().find(|it| rest.starts_with(**it)).map_or(first.len_utf8(), |it| it.len())
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The index of the bracket that closes the one at the start of `tokens`.
pub fn closing(tokens: &[&str]) -> Result<usize> {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
        depth == 0
    };
    Ok(tokens.iter().position(closes).filter(|&end| end > 0).ok_or("brackets do not match")?)
}

type Tokens<'t, 'a> = &'t [&'a str];

/// The items of the list in brackets at the start of `tokens`, and what follows it.
fn arguments<'t, 'a>(tokens: Tokens<'t, 'a>) -> Result<(Vec<Tokens<'t, 'a>>, Tokens<'t, 'a>)> {
    let (end, mut depth) = (closing(tokens)?, 0);
    let separates = |token: &&str| {
        depth += i32::from(*token == "(") - i32::from(*token == ")");
        depth == 0 && *token == ","
    };
    Ok((tokens[1..end].split(separates).collect(), &tokens[end + 1..]))
}

fn expand<'a>(mut tokens: &[&'a str], macros: &HashMap<&str, Macro<'a>>, depth: usize) -> Result<Vec<&'a str>> {
    const MAX_DEPTH: usize = 32;
    let mut expanded = Vec::new();
    while let [token, rest @ ..] = tokens {
        tokens = rest;
        let Some(Macro { parameters, body }) = macros.get(token) else {
            expanded.push(*token);
            continue;
        };
        let (given, rest) = arguments(rest)?;
        if given.len() != parameters.len() || depth == MAX_DEPTH {
            return Err(format!("the macro {token} cannot be expanded"));
        }
        let substitute =
            |token| parameters.iter().position(|it| it == token).map_or(std::slice::from_ref(token), |at| given[at]);
        expanded.extend(expand(&body.iter().flat_map(substitute).copied().collect::<Vec<_>>(), macros, depth + 1)?);
        tokens = rest;
    }
    Ok(expanded)
}
