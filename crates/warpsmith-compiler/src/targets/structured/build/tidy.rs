//! Removes the statements that nothing needs.

use std::collections::HashSet;

use super::super::form::{Function, Op, Statement, Ty, Update, Val, Variable, visit};

pub fn remove_unused(function: &mut Function) {
    let mut before = usize::MAX;
    loop {
        let mut read = HashSet::new();
        visit(&function.body, &mut |statement| {
            if let Statement::Let(_, Op::Read(variable), _) = statement {
                read.insert(*variable);
            }
        });
        if read.len() == before {
            return;
        }
        before = read.len();
        sweep(&mut function.body, &read, &mut HashSet::new());
    }
}

/// Goes backwards, so that each use of a temporary is seen before the statement that sets it.
fn sweep(statements: &mut Vec<Statement>, read: &HashSet<Variable>, used: &mut HashSet<Val>) {
    statements.reverse();
    statements.retain_mut(|statement| {
        let is_needed = match statement {
            Statement::Let(result, ..) => used.contains(result),
            Statement::Write(variable, _) => read.contains(variable),
            Statement::Load { words, .. } => words.iter().any(|word| used.contains(word)),
            Statement::If(_, then, otherwise) => {
                sweep(then, read, used);
                sweep(otherwise, read, used);
                !then.is_empty() || !otherwise.is_empty()
            }
            Statement::Loop(body) => {
                sweep(body, read, used);
                true
            }
            _ => true,
        };
        if is_needed {
            used.extend(operands(statement));
        }
        is_needed
    });
    statements.reverse();
}

fn operands(statement: &Statement) -> Vec<Val> {
    match *statement {
        Statement::Let(_, _, ref operands) | Statement::Call(_, _, ref operands) => operands.clone(),
        Statement::Write(_, value) | Statement::If(value, ..) | Statement::Return(Some(value)) => vec![value],
        Statement::SetElement { index, word, .. } => vec![index, word],
        Statement::Load { from, .. } => vec![from.address()],
        Statement::Store { ref words, to, .. } => [words, &[to.address()][..]].concat(),
        Statement::Atomic { update: Update::CompareExchange(expected), at, operand, .. } => {
            vec![at.address(), operand, expected]
        }
        Statement::Atomic { at, operand, .. } => vec![at.address(), operand],
        Statement::Fence(_)
        | Statement::Barrier(_)
        | Statement::Loop(_)
        | Statement::Break
        | Statement::Return(None) => Vec::new(),
    }
}

pub fn has_f64(function: &Function) -> bool {
    let mut has_any = false;
    visit(&function.body, &mut |statement| {
        has_any |= operands(statement).iter().any(|own| own.ty() == Ty::F64)
    });
    has_any
}
