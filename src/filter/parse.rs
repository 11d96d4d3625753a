//! Reads a filter. Errors are worded for one that is still being typed.

use std::iter::Peekable;
use std::str::FromStr;

use super::{Field, Filter, Kind, Operator, Term};
use crate::machine::Tier;
use crate::text::printable;

const LONGEST: usize = 1000;
const OPERATOR_SIGNS: [char; 4] = ['=', '!', '<', '>'];

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    Quoted(&'a str),
    Operator(&'a str),
    Comma,
}

type Tokens<'a> = Peekable<std::vec::IntoIter<Token<'a>>>;

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("a filter holds at most {LONGEST} bytes"));
        }
        let terms = terms(text).map_err(|error| printable(&error).into_owned())?;
        Ok(Self { text: text.trim().to_owned(), terms })
    }
}

fn terms(text: &str) -> Result<Vec<Term>, String> {
    let mut tokens = tokens(text)?.into_iter().peekable();
    let mut terms = Vec::new();
    while let Some(token) = tokens.next() {
        match (token, tokens.peek().copied()) {
            (Token::Comma, _) => {}
            (Token::Operator(sign), _) => return Err(format!("put a field before {sign}, as in read>5GB/s")),
            (Token::Word(name), Some(Token::Operator(sign))) => {
                tokens.next();
                terms.push(comparison(name.parse()?, sign, &mut tokens)?);
            }
            (Token::Word(word), _) => terms.extend(bare(word.to_lowercase())?),
            (Token::Quoted(word), _) => terms.push(Term::Word(word.to_lowercase())),
        }
    }
    Ok(terms)
}

fn tokens(text: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let until = |end: fn(char) -> bool| rest.split_at(rest.find(end).unwrap_or(rest.len()));
        let (token, after) = if first == ',' {
            (Token::Comma, &rest[1..])
        } else if first == '"' || first == '\'' {
            let (quoted, after) = rest[1..].split_once(first).ok_or(format!("the quote {first} is not closed"))?;
            (Token::Quoted(quoted), after)
        } else if OPERATOR_SIGNS.contains(&first) {
            let (sign, after) = until(|c| !OPERATOR_SIGNS.contains(&c));
            (Token::Operator(sign), after)
        } else {
            let (word, after) = until(|c| c.is_whitespace() || c == ',' || OPERATOR_SIGNS.contains(&c));
            let digit = |c: char| c.is_ascii_digit();
            if word.chars().all(digit) && after.strip_prefix(',').is_some_and(|next| next.starts_with(digit)) {
                return Err(
                    "a comma between digits is unclear: write decimals as 1.5, and ranges with >= and <=".into()
                );
            }
            (Token::Word(word), after)
        };
        tokens.push(token);
        rest = after.trim_start();
    }
    Ok(tokens)
}

fn bare(word: String) -> Result<Option<Term>, String> {
    match word.as_str() {
        "and" | "&&" | "&" => Ok(None),
        "or" | "||" | "|" | "not" => {
            Err(format!("there is no '{word}': every term must hold; to look for that word, put it in quotes"))
        }
        _ if is_tier(&word) => Ok(Some(Term::Text { field: Field::Tier, equal: true, text: word })),
        _ => Ok(Some(Term::Word(word))),
    }
}

fn is_tier(word: &str) -> bool {
    Tier::ALL.iter().any(|tier| tier.name() == word)
}

fn comparison(field: Field, sign: &str, tokens: &mut Tokens) -> Result<Term, String> {
    let operator = match sign {
        "=" | "==" => Operator::Equal,
        "!=" | "<>" => Operator::Unequal,
        "<" => Operator::Below,
        "<=" => Operator::AtMost,
        ">" => Operator::Above,
        ">=" => Operator::AtLeast,
        _ => return Err(format!("{sign} is no comparison: use =, !=, <, <=, > or >=")),
    };
    let Some(Token::Word(value) | Token::Quoted(value)) = tokens.next() else {
        return Err(format!("{}{sign} needs {}", field.name(), expected(field)));
    };
    let value = value.to_lowercase();
    if field.kind() == Kind::Text {
        text_term(field, operator, value)
    } else {
        number_term(field, operator, &value, tokens)
    }
}

fn expected(field: Field) -> &'static str {
    if field == Field::Tier { "dram, pmm or hbm" } else { field.kind().example() }
}

fn text_term(field: Field, operator: Operator, text: String) -> Result<Term, String> {
    if !matches!(operator, Operator::Equal | Operator::Unequal) {
        return Err(format!("{} is text: compare it with = or !=", field.name()));
    }
    if field == Field::Tier && !is_tier(&text) {
        return Err(format!("tier takes {}, not '{text}'", expected(field)));
    }
    Ok(Term::Text { field, equal: operator == Operator::Equal, text })
}

fn number_term(field: Field, operator: Operator, value: &str, tokens: &mut Tokens) -> Result<Term, String> {
    let kind = field.kind();
    let (digits, unit) = value.split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(value.len()));
    let apart = if unit.is_empty() { unit_apart(tokens) } else { None };
    let multiple = kind.multiple(apart.as_deref().unwrap_or(unit));
    let number = digits.parse::<f64>().ok().filter(|number| kind != Kind::Whole || number.fract() == 0.0);
    match (number, multiple) {
        (Some(number), Some(multiple)) => {
            let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            Ok(Term::Number { field, operator, number: number * multiple, slack: kind.slack(decimals, multiple) })
        }
        _ if field == Field::Cpu && value.ends_with('%') => Err("cpu is a CPU's number: for its load use busy".into()),
        _ => Err(format!("{} takes {}, not '{value}{}'", field.name(), expected(field), apart.unwrap_or_default())),
    }
}

/// The unit of `5 GB/s`. It may be one that the field does not take, which is then an error and no name.
fn unit_apart(tokens: &mut Tokens) -> Option<String> {
    let Some(Token::Word(word)) = tokens.peek() else { return None };
    let unit = word.to_lowercase();
    let kinds = [Kind::Rate, Kind::Share, Kind::Time, Kind::Power, Kind::Events];
    kinds.iter().any(|kind| kind.multiple(&unit).is_some()).then(|| {
        tokens.next();
        unit
    })
}
