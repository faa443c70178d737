//! Nests blocks as `if` and `for` statements along the dominator tree, after Ramsey, "Beyond Relooper" (ICFP 2022).
//!
//! C has no labelled `break`, so a jump that is neither to the next statement nor a `break` or `continue` is a `goto`.

use std::collections::HashSet;

use anywarp_llvm::{Opcode, Value};

use super::Writer;
use super::text::Text;
use crate::simt::cfg::Cfg;

/// Compilers limit the depth of brackets.
const DEEPEST_NEST: usize = 40;

pub enum Statement {
    Line(String),
    /// A line after which control does not go on.
    Jump(String),
    Label(usize),
    If {
        condition: Text,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Loop(Vec<Statement>),
}

/// Where each block is written. One that is in neither list is written inside the branch that leads to it.
pub struct Nesting {
    /// For each block, those that follow its terminator.
    joins: Vec<Vec<usize>>,
    /// For each header, those that follow its loop.
    exits: Vec<Vec<usize>>,
    is_inside_branch: Vec<bool>,
}

impl Nesting {
    pub fn of(cfg: &Cfg<'_>) -> Self {
        let (mut joins, mut exits) = (vec![Vec::new(); cfg.len()], vec![Vec::new(); cfg.len()]);
        let (mut is_inside_branch, mut depth) = (vec![false; cfg.len()], vec![0; cfg.len()]);
        for block in 1..cfg.len() {
            let dominator = cfg.dominator[block];
            let edges_from =
                |&from: &usize| cfg.blocks[from].successors().into_iter().filter(|&to| to == cfg.blocks[block]);
            let entries = cfg.predecessors[block].iter().filter(|&&from| from < block).flat_map(edges_from).count();
            depth[block] = depth[dominator];
            match cfg.nest(dominator).iter().find(|header| !cfg.nest(block).contains(header)) {
                Some(&left) => exits[left].push(block),
                None if entries > 1 || depth[dominator] == DEEPEST_NEST => joins[dominator].push(block),
                None => {
                    is_inside_branch[block] = true;
                    depth[block] += usize::from(cfg.successors[dominator].len() > 1);
                }
            }
        }
        Self { joins, exits, is_inside_branch }
    }
}

/// The blocks that need no `goto`.
#[derive(Clone, Copy, Default)]
pub struct Onward {
    next: Option<usize>,
    on_continue: Option<usize>,
    on_break: Option<usize>,
}

impl<'m> Writer<'_, 'm> {
    /// A block, with all that it dominates and that is not written after a loop around it.
    pub(super) fn tree(&mut self, block: usize, onward: Onward) -> Vec<Statement> {
        if !self.cfg.is_header(block) {
            return self.block_and_joins(block, onward);
        }
        let exits = self.nesting.exits[block].clone();
        let inside =
            Onward { next: Some(block), on_continue: Some(block), on_break: exits.first().copied().or(onward.next) };
        let mut statements = vec![Statement::Label(block), Statement::Loop(self.block_and_joins(block, inside))];
        statements.extend(self.sequence(&exits, onward));
        statements
    }

    fn sequence(&mut self, blocks: &[usize], onward: Onward) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (index, &block) in blocks.iter().enumerate() {
            statements.extend((!self.cfg.is_header(block)).then_some(Statement::Label(block)));
            statements
                .extend(self.tree(block, Onward { next: blocks.get(index + 1).copied().or(onward.next), ..onward }));
        }
        statements
    }

    fn block_and_joins(&mut self, block: usize, onward: Onward) -> Vec<Statement> {
        let joins = self.nesting.joins[block].clone();
        let own = Onward { next: joins.first().copied().or(onward.next), ..onward };
        let mut statements = self.statements(block);
        let terminator = self.cfg.terminator(block);
        let targets: Vec<usize> = terminator.successors().into_iter().filter_map(|to| self.cfg.number(to)).collect();
        match (terminator.condition(), targets.as_slice()) {
            (Some(condition), &[taken, other]) if terminator.is(Opcode::Br) => {
                let condition = self.text(condition);
                statements.extend(choose(condition, self.edge(block, taken, own), self.edge(block, other, own)));
            }
            (None, &[only]) => statements.extend(self.edge(block, only, own)),
            (None, []) if own.next.is_none() => {}
            (None, []) => statements.push(Statement::Jump("return;".into())),
            _ => _ = self.unsupported(terminator),
        }
        statements.extend(self.sequence(&joins, onward));
        statements
    }

    fn edge(&mut self, from: usize, to: usize, onward: Onward) -> Vec<Statement> {
        let mut statements = self.copies(from, to);
        let only_returns = self.cfg.blocks[to].first_instruction().is_some_and(|first| first.is(Opcode::Ret));
        let jump = match Some(to) {
            _ if to > from && self.nesting.is_inside_branch[to] => {
                statements.extend(self.tree(to, onward));
                return statements;
            }
            target if target == onward.next => return statements,
            target if target == onward.on_continue => "continue;".into(),
            target if target == onward.on_break => "break;".into(),
            _ if only_returns => "return;".into(),
            _ => {
                self.labelled.insert(to);
                format!("goto block{to};")
            }
        };
        statements.push(Statement::Jump(jump));
        statements
    }

    /// Sets the variables of the phis of `to`, as if all at once.
    fn copies(&mut self, from: usize, to: usize) -> Vec<Statement> {
        let from = self.cfg.blocks[from];
        let (mut saved, mut assigned, mut overwritten) = (Vec::new(), Vec::new(), Vec::<String>::new());
        for phi in self.cfg.blocks[to].phis() {
            let incoming = phi.incoming().into_iter().find(|&(_, block)| block == from);
            let Some(value): Option<Value<'m>> = incoming.map(|(value, _)| value).filter(|&it| it != phi) else {
                continue;
            };
            let (name, ty) = (self.text(phi).to_string(), self.type_of(phi));
            let mut text = self.text_like(value, phi).assigned_to(ty).to_string();
            if super::words(&text).any(|word| overwritten.iter().any(|name| name == word)) {
                let temporary = self.new_name();
                saved.push(Statement::Line(format!("{} = {text};", ty.declare(&temporary))));
                text = temporary;
            }
            assigned.push(Statement::Line(format!("{name} = {text};")));
            overwritten.push(name);
        }
        saved.extend(assigned);
        saved
    }
}

/// A side that ends in a jump needs no `else`.
fn choose(condition: Text, then: Vec<Statement>, otherwise: Vec<Statement>) -> Vec<Statement> {
    let jumps = |side: &[Statement]| matches!(side.last(), Some(Statement::Jump(_)));
    let is_better_first = jumps(&otherwise) && (!jumps(&then) || otherwise.len() < then.len());
    let (condition, then, otherwise) = match then.is_empty() || is_better_first {
        true => (condition.negated(), otherwise, then),
        false => (condition, then, otherwise),
    };
    match jumps(&then) {
        true => [Statement::If { condition, then, otherwise: Vec::new() }].into_iter().chain(otherwise).collect(),
        false => vec![Statement::If { condition, then, otherwise }],
    }
}

pub fn print(statements: &[Statement], labelled: &HashSet<usize>, depth: usize, text: &mut String) {
    let line = |text: &mut String, line: &str| text.extend([&"  ".repeat(depth), line, "\n"]);
    for statement in statements {
        match statement {
            Statement::Line(plain) | Statement::Jump(plain) => line(text, plain),
            Statement::Label(block) if labelled.contains(block) => line(text, &format!("block{block}:;")),
            Statement::Label(_) => {}
            Statement::If { condition, then, otherwise } => match (then.as_slice(), otherwise.is_empty()) {
                ([Statement::Jump(jump)], true) => line(text, &format!("if ({condition}) {jump}")),
                _ => {
                    line(text, &format!("if ({condition}) {{"));
                    print(then, labelled, depth + 1, text);
                    if !otherwise.is_empty() {
                        line(text, "} else {");
                        print(otherwise, labelled, depth + 1, text);
                    }
                    line(text, "}");
                }
            },
            Statement::Loop(body) => {
                line(text, "for (;;) {");
                print(body, labelled, depth + 1, text);
                line(text, "}");
            }
        }
    }
}
