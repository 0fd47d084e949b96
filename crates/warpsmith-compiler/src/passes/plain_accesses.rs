//! Makes the accesses of `Global` and `Shared` plain ones, which a back end may reorder and join into wide ones.
//!
//! They are unordered atomics while LLVM optimises. A race stays defined without that: to LLVM a racing load gives an undefined
//! value, which its `freeze` turns into some fixed number, and PTX gives a meaning to every program with races.
//!
//! ```text
//! before:  %x = freeze (load atomic unordered %p)      store atomic unordered %x, %q
//! after:   %x = freeze (load %p)                       store %x, %q
//! ```

use crate::llvm::{Function, Module, Opcode, Ordering};

pub fn weaken(module: &Module) {
    let racy = module
        .definitions()
        .flat_map(Function::instructions)
        .filter(|own| own.ordering() == Some(Ordering::Unordered));
    for access in racy {
        if access.opcode() == Opcode::Store
            || access.instructions_using().all(|user| user.opcode() == Opcode::Freeze)
        {
            access.drop_ordering();
        }
    }
}
