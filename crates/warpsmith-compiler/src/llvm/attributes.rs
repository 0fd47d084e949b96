//! The attributes of functions, of their parameters and of calls.

use super::{Function, Instruction, Memory, Opcode, Ref, Value, call, llvm, numbers};

/// Where an attribute sits: on the function, or on its result. Parameters count from 1.
const FUNCTION: u32 = u32::MAX;
const RESULT: u32 = 0;

impl Function<'_> {
    pub fn has(self, attribute: &str) -> bool {
        !self.attribute(attribute).is_null()
    }

    pub(super) fn attribute(self, name: &str) -> Ref {
        let kind = attribute_kind(name);
        call!(GetEnumAttributeAtIndex(self.raw(), FUNCTION, kind))
    }

    pub(super) fn parameter_attribute(self, index: usize, name: &str) -> Ref {
        let kind = attribute_kind(name);
        call!(GetEnumAttributeAtIndex(self.raw(), index as u32 + 1, kind))
    }

    pub fn add(self, attribute: &str) {
        let attribute = flag(attribute);
        call!(AddAttributeAtIndex(self.raw(), FUNCTION, attribute));
    }

    pub fn add_to_parameter(self, index: usize, attribute: &str) {
        let attribute = flag(attribute);
        call!(AddAttributeAtIndex(self.raw(), index as u32 + 1, attribute));
    }

    /// Makes a pointer parameter stand for `bytes` that the caller passes by value.
    pub fn pass_by_value(self, index: usize, bytes: usize, align: usize) {
        let (context, [by_value, aligned]) = (llvm().context, ["byval", "align"].map(attribute_kind));
        let byte = call!(IntTypeInContext(context, 8));
        let array = call!(ArrayType2(byte, bytes as u64));
        for attribute in [
            call!(CreateTypeAttribute(context, by_value, array)),
            call!(CreateEnumAttribute(context, aligned, align as u64)),
        ] {
            call!(AddAttributeAtIndex(self.raw(), index as u32 + 1, attribute));
        }
    }

    pub fn remove_from_parameter(self, index: usize, attribute: &str) {
        let kind = attribute_kind(attribute);
        call!(RemoveEnumAttributeAtIndex(self.raw(), index as u32 + 1, kind));
    }

    /// Promises that a pointer parameter leads to this many bytes, with this alignment.
    pub fn promise_memory(self, index: usize, bytes: usize, align: usize) {
        for (name, number) in [("dereferenceable", bytes), ("align", align)] {
            let kind = attribute_kind(name);
            let attribute = call!(CreateEnumAttribute(llvm().context, kind, number as u64));
            call!(AddAttributeAtIndex(self.raw(), index as u32 + 1, attribute));
        }
    }

    pub fn add_text_to_parameter(self, index: usize, key: &str) {
        self.set_text_at(index as u32 + 1, key, "");
    }

    pub fn remove(self, attribute: &str) {
        let kind = attribute_kind(attribute);
        call!(RemoveEnumAttributeAtIndex(self.raw(), FUNCTION, kind));
    }

    pub fn set_text(self, key: &str, text: &str) {
        self.set_text_at(FUNCTION, key, text);
    }

    fn set_text_at(self, place: u32, key: &str, text: &str) {
        let (key_len, len) = (key.len() as u32, text.len() as u32);
        let attribute = call!(CreateStringAttribute(
            llvm().context,
            key.as_ptr().cast(),
            key_len,
            text.as_ptr().cast(),
            len
        ));
        call!(AddAttributeAtIndex(self.raw(), place, attribute));
    }

    pub fn has_text(self, key: &str) -> bool {
        !call!(GetStringAttributeAtIndex(self.raw(), FUNCTION, key.as_ptr().cast(), key.len() as u32))
            .is_null()
    }

    pub fn touches_no_memory(self) -> bool {
        self.attribute("memory") == numbers().memories.number(Memory::None) && self.has("willreturn")
    }

    /// A call whose result is unused can then be removed.
    pub fn touch_no_memory(self) {
        self.set_memory(Memory::None);
        self.always_return();
    }

    /// A call then stays, and keeps no load or store from moving past it.
    pub fn touch_only_hidden_memory(self) {
        self.set_memory(Memory::Hidden);
        self.always_return();
    }

    pub fn set_memory(self, memory: Memory) {
        call!(AddAttributeAtIndex(self.raw(), FUNCTION, numbers().memories.number(memory)));
    }

    fn always_return(self) {
        ["nounwind", "willreturn", "nosync"].into_iter().for_each(|attribute| self.add(attribute));
    }

    /// Promises that its 32-bit result is at least the first number, and below the second.
    pub fn promise_result_in(self, limits: [u32; 2]) {
        for attribute in [range(limits), flag("noundef")] {
            call!(AddAttributeAtIndex(self.raw(), RESULT, attribute));
        }
    }

    pub fn remove_text(self, key: &str) {
        call!(RemoveStringAttributeAtIndex(self.raw(), FUNCTION, key.as_ptr().cast(), key.len() as u32));
    }
}

impl Value<'_> {
    /// Whether this is a parameter that leads to memory which nothing writes while its function runs.
    pub fn is_read_only_parameter(self) -> bool {
        self.is_parameter() && {
            let function = Function::wrap(call!(GetParamParent(self.raw())));
            let index = (0..function.parameter_count())
                .find(|own| function.parameter(*own) == self)
                .expect("it is one of them");
            ["noalias", "readonly"].iter().all(|name| !function.parameter_attribute(index, name).is_null())
        }
    }
}

impl Instruction<'_> {
    /// Whether this is a call that has the attribute itself or from its callee.
    pub fn call_has(self, attribute: &str) -> bool {
        let kind = attribute_kind(attribute);
        self.called().is_some() && !call!(GetCallSiteEnumAttribute(self.raw(), FUNCTION, kind)).is_null()
            || self.callee().is_some_and(|callee| callee.has(attribute))
    }

    /// Whether the call itself says so.
    pub fn touches_no_memory(self) -> bool {
        let kind = attribute_kind("memory");
        call!(GetCallSiteEnumAttribute(self.as_call(), FUNCTION, kind))
            == numbers().memories.number(Memory::None)
    }

    /// The alignment that a call promises for an argument.
    pub fn alignment_of_argument(self, index: usize) -> u32 {
        let kind = attribute_kind("align");
        let attribute = call!(GetCallSiteEnumAttribute(self.as_call(), index as u32 + 1, kind));
        if attribute.is_null() { 1 } else { call!(GetEnumAttributeValue(attribute)) as u32 }
    }

    pub fn add_to_call(self, attribute: &str) {
        let attribute = flag(attribute);
        call!(AddCallSiteAttribute(self.as_call(), FUNCTION, attribute));
    }

    pub fn remove_from_call(self, attribute: &str) {
        let kind = attribute_kind(attribute);
        call!(RemoveCallSiteEnumAttribute(self.as_call(), FUNCTION, kind));
    }

    /// Promises that this call's 32-bit result is below `end`.
    pub fn promise_below(self, end: u32) {
        let range = range([0, end]);
        call!(AddCallSiteAttribute(self.as_call(), RESULT, range));
    }

    fn as_call(self) -> Ref {
        assert!(self.opcode() == Opcode::Call, "only a call has attributes");
        self.raw()
    }
}

fn attribute_kind(name: &str) -> u32 {
    let kind = call!(GetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
    assert!(kind != 0, "this LLVM has no attribute `{name}`");
    kind
}

fn flag(name: &str) -> Ref {
    let kind = attribute_kind(name);
    call!(CreateEnumAttribute(llvm().context, kind, 0))
}

fn range([start, end]: [u32; 2]) -> Ref {
    let (kind, start, end) = (attribute_kind("range"), u64::from(start), u64::from(end));
    call!(CreateConstantRangeAttribute(llvm().context, kind, 32, &start, &end))
}
