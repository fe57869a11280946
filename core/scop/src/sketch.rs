//! A small notation for writing nests in tests. It panics on a mistake.
//!
//! ```text
//! scratch T;                              // only this region accesses T
//! for i in 0..N { for j in i + 1..N {     // upper bounds are exclusive
//!   local sum;                            // fresh in each iteration
//!   sum = 0;
//!   if j % 2 == 0 { sum += A[i][j / 2] * x[?]; }
//!   T[i][j] = sum;
//! } }
//! ```
//!
//! In a bound, condition or subscript, a name that is no iterator is a parameter. In a value, a name is an array
//! or a scalar, unless it is an iterator or a function. Elements are doubles.

use itertools::Itertools;

use crate::{
    Access, AccessKind, Array, ArrayId, Lifetime, Origin, Piece, Schedule, Scop, Statement, StatementId,
    Term, TermKind, Work,
};
use kiln_math::{Condition, Constraint, Expr};

pub fn sketch(text: &str) -> Scop {
    let class = |letter: char| match letter {
        _ if letter.is_alphanumeric() || letter == '_' => Some(0),
        '<' | '>' | '=' => Some(1),
        '.' => Some(2),
        _ => None,
    };
    let mut tokens: Vec<String> = Vec::new();
    for (before, letter) in " ".chars().chain(text.chars()).tuple_windows() {
        match tokens.last_mut() {
            Some(token) if class(letter).is_some() && class(letter) == class(before) => token.push(letter),
            _ if letter.is_whitespace() => {}
            _ => tokens.push(letter.to_string()),
        }
    }
    tokens.reverse();
    let scop = Scop {
        parameters: Vec::new(),
        context: Condition::always(),
        arrays: Vec::new(),
        statements: Vec::new(),
        original: Schedule::default(),
    };
    let mut reader = Reader { tokens, scop, iterators: Vec::new(), domain: Vec::new(), position: vec![0] };
    while !reader.tokens.is_empty() {
        reader.item();
    }
    reader.scop
}

struct Reader {
    /// The next one is last.
    tokens: Vec<String>,
    scop: Scop,
    iterators: Vec<String>,
    domain: Vec<Constraint>,
    position: Vec<usize>,
}

impl Reader {
    fn next(&mut self) -> String {
        self.tokens.pop().expect("the sketch ends early")
    }

    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| next == token).is_some()
    }

    fn expect(&mut self, token: &str) {
        assert_eq!(self.next(), token);
    }

    fn item(&mut self) {
        let known = self.domain.len();
        if self.take("for") {
            let name = self.next();
            self.expect("in");
            let first = self.sum();
            self.expect("..");
            let (iterator, end) = (Expr::iterator(self.iterators.len()), self.sum());
            self.domain
                .extend([Constraint::at_least(iterator.clone(), first), Constraint::less(iterator, end)]);
            self.iterators.push(name);
            self.position.push(0);
            self.block();
            self.iterators.pop();
            self.position.pop();
            self.position[self.iterators.len()] += 1;
        } else if self.take("if") {
            let (left, comparison, right) = (self.sum(), self.next(), self.sum());
            self.domain.push(match comparison.as_str() {
                "==" => Constraint::equal(left, right),
                "<" => Constraint::less(left, right),
                ">" => Constraint::less(right, left),
                ">=" => Constraint::at_least(left, right),
                "<=" => Constraint::at_least(right, left),
                other => panic!("`{other}` is no comparison"),
            });
            self.block();
        } else if self.take("local") {
            self.declare(Lifetime::Local { depth: self.iterators.len() });
        } else if self.take("scratch") {
            self.declare(Lifetime::Scratch);
        } else {
            self.statement();
        }
        self.domain.truncate(known);
    }

    fn block(&mut self) {
        self.expect("{");
        while !self.take("}") {
            self.item();
        }
    }

    fn declare(&mut self, lifetime: Lifetime) {
        let name = self.next();
        self.scop.arrays.push(new_array(name, lifetime));
        self.expect(";");
    }

    fn statement(&mut self) {
        let text = self.tokens.iter().rev().take_while(|token| *token != ";");
        let text =
            text.map(|token| if "+-*/%=".contains(token) { format!(" {token} ") } else { token.clone() });
        let text = text.format("").to_string().replace("  =", "=");
        let target = self.next();
        let write = Access { kind: AccessKind::Write, ..self.access(target) };
        let (mut accesses, mut work) = (Vec::new(), Work::default());
        if !self.take("=") {
            accesses.push(Access { kind: AccessKind::Read, ..write.clone() });
        }
        while !self.take(";") {
            let token = self.next();
            match token.as_str() {
                "+" | "-" | "*" => work.simple_operations += 1,
                "/" => work.slow_operations += 1,
                _ if !token.starts_with(char::is_alphabetic) || self.iterators.contains(&token) => {}
                _ if self.take("(") => work.simple_operations += 1,
                _ => accesses.push(self.access(token)),
            }
        }
        let is_copy = accesses.len() == 1 && work == Work::default();
        let read = Term { kind: TermKind::Read(0), source: None, operands: Vec::new(), percent: 100 };
        accesses.push(write);
        let number = self.scop.statements.len();
        self.scop.statements.push(Statement {
            name: format!("S{number}"),
            alias: None,
            iterators: self.iterators.clone(),
            domain: Condition::all(self.domain.clone()),
            accesses,
            text,
            work,
            dataflow: is_copy.then_some(read).into_iter().collect(),
            origin: Origin::Source(number),
        });
        self.scop.original.pieces.push(Piece::identity(
            StatementId(number),
            self.position.clone(),
            &self.iterators,
        ));
        self.position[self.iterators.len()] += 1;
    }

    fn access(&mut self, name: String) -> Access {
        let mut subscripts = Vec::new();
        while self.take("[") {
            subscripts.push((!self.take("?")).then(|| self.sum()));
            self.expect("]");
        }
        let arrays = &mut self.scop.arrays;
        let array = arrays.iter().rposition(|array| array.name == name).unwrap_or_else(|| {
            arrays.push(new_array(name, Lifetime::Outside));
            arrays.len() - 1
        });
        arrays[array].extents = vec![None; subscripts.len()];
        Access {
            array: ArrayId(array),
            kind: AccessKind::Read,
            subscripts,
            conditional: false,
            cases: Vec::new(),
            steady: 0,
        }
    }

    fn sum(&mut self) -> Expr {
        let mut sum = self.product();
        loop {
            sum = match () {
                _ if self.take("+") => sum + self.product(),
                _ if self.take("-") => sum - self.product(),
                _ => return sum,
            };
        }
    }

    fn product(&mut self) -> Expr {
        let number = |expr: Expr| expr.as_constant().expect("not affine");
        let mut product = self.factor();
        loop {
            product = match product.as_constant() {
                Some(constant) if self.take("*") => self.factor() * constant,
                _ if self.take("*") => product * number(self.factor()),
                _ if self.take("/") => product.floor_div(number(self.factor())),
                _ if self.take("%") => product.modulo(number(self.factor())),
                _ => return product,
            };
        }
    }

    fn factor(&mut self) -> Expr {
        let token = self.next();
        if token == "-" {
            -self.factor()
        } else if token == "(" {
            let inner = self.sum();
            self.expect(")");
            inner
        } else if let Ok(number) = token.parse() {
            Expr::constant(number)
        } else if let Some(index) = self.iterators.iter().rposition(|name| *name == token) {
            Expr::iterator(index)
        } else {
            if !self.scop.parameters.contains(&token) {
                self.scop.parameters.push(token.clone());
            }
            Expr::parameter(self.scop.parameters.iter().take_while(|name| **name != token).count())
        }
    }
}

/// Of doubles, with no subscripts so far.
fn new_array(name: String, lifetime: Lifetime) -> Array {
    Array {
        name,
        alias: None,
        extents: Vec::new(),
        element_bytes: 8,
        contiguous: true,
        may_alias: false,
        lower_bounds: None,
        fresh_loops: 0,
        inspection: Default::default(),
        lifetime,
    }
}
