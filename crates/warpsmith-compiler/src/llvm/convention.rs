//! How a symbol is called and seen.

use std::ptr::null_mut;

use super::{Function, Ref, Symbol, call, copy_bytes, numbers};

impl Symbol<'_> {
    /// Lets the loader find it, and no other file take its place, so that code reaches it with no table.
    pub fn protect(self) {
        call!(SetVisibility(self.raw(), numbers().protected_visibility));
    }
}

impl Function<'_> {
    /// Makes a kernel, which nothing calls yet, an ordinary function.
    pub fn make_callable(self) {
        self.set_convention(numbers().c_convention);
    }

    pub fn convention(self) -> u32 {
        call!(GetFunctionCallConv(self.raw()))
    }

    pub fn set_convention(self, convention: u32) {
        call!(SetFunctionCallConv(self.raw(), convention));
    }

    /// Adds the attributes of `other` and of the parameters that both have, and all its metadata but its source line.
    pub fn copy_attributes_of(self, other: Self) {
        let mut count = 0;
        let entries = call!(GlobalCopyAllMetadata(other.raw(), &mut count));
        let line = call!(GetMDKindIDInContext(super::llvm().context, c"dbg".as_ptr(), 3));
        for entry in 0..count as u32 {
            let kind = call!(ValueMetadataEntriesGetKind(entries, entry));
            let node = call!(ValueMetadataEntriesGetMetadata(entries, entry));
            if kind != line {
                call!(GlobalSetMetadata(self.raw(), kind, node));
            }
        }
        for place in (1..=other.parameter_count().min(self.parameter_count()) as u32).chain([u32::MAX]) {
            other
                .attributes_at(place)
                .into_iter()
                .for_each(|own| call!(AddAttributeAtIndex(self.raw(), place, own)));
        }
    }

    pub(super) fn attributes_at(self, place: u32) -> Vec<Ref> {
        let mut all = vec![null_mut(); call!(GetAttributeCountAtIndex(self.raw(), place)) as usize];
        call!(GetAttributesAtIndex(self.raw(), place, all.as_mut_ptr()));
        all
    }

    /// Its parameters as text, each a type and a name from `%a0` on.
    pub fn parameter_list(self) -> Vec<String> {
        (0..self.parameter_count())
            .map(|slot| format!("{} %a{slot}", self.parameter(slot).ty().text()))
            .collect()
    }

    /// The keys of the attributes that `set_text` sets.
    pub fn text_keys(self) -> Vec<String> {
        let all = self.attributes_at(u32::MAX);
        let key = |attribute| {
            let mut len = 0;
            let start = call!(GetStringAttributeKind(attribute, &mut len));
            // SAFETY: LLVM gave the length with the pointer.
            String::from_utf8_lossy(&unsafe { copy_bytes(start, len as usize) }).into()
        };
        all.into_iter().filter(|&attribute| call!(IsStringAttribute(attribute)) != 0).map(key).collect()
    }
}
