//! The entry points of LLVM's C interface that the compiler uses.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

/// Any of LLVM's opaque handles.
pub type Ref = *mut c_void;
type Str = *const c_char;
type Message = *mut c_char;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "LLVM's own names, without the prefix")]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// # Safety
            ///
            /// `library` is LLVM, and is never unloaded.
            pub unsafe fn find(library: &Library) -> Result<Self, String> {
                Ok(Self {$(
                    // SAFETY: the type is the one in LLVM's headers, whose C interface is stable.
                    $name: *unsafe { library.get(concat!("LLVM", stringify!($name))) }
                        .map_err(|_| concat!("it has no LLVM", stringify!($name)))?,
                )*})
            }
        }
    };
}

api! {
    ParseCommandLineOptions(c_int, *const Str, Str);
    ContextCreate() -> Ref;

    CreateMemoryBufferWithMemoryRangeCopy(Str, usize, Str) -> Ref;
    GetBufferStart(Ref) -> Str;
    GetBufferSize(Ref) -> usize;
    ParseIRInContext(Ref, Ref, *mut Ref, *mut Message) -> c_int;
    GetBitcodeModuleInContext2(Ref, Ref, *mut Ref) -> c_int;
    WriteBitcodeToMemoryBuffer(Ref) -> Ref;
    PrintModuleToString(Ref) -> Message;
    LinkModules2(Ref, Ref) -> c_int;
    VerifyModule(Ref, c_int, *mut Message) -> c_int;
    GetDataLayoutStr(Ref) -> Str;
    SetDataLayout(Ref, Str);
    GetTarget(Ref) -> Str;
    SetTarget(Ref, Str);

    GetTargetFromTriple(Str, *mut Ref, *mut Message) -> c_int;
    CreateTargetMachine(Ref, Str, Str, Str, c_int, c_int, c_int) -> Ref;
    TargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Message, *mut Ref) -> c_int;
    CreatePassBuilderOptions() -> Ref;
    RunPasses(Ref, Str, Ref, Ref) -> Ref;
    GetErrorMessage(Ref) -> Message;

    GetFirstFunction(Ref) -> Ref;
    GetNextFunction(Ref) -> Ref;
    GetFirstGlobal(Ref) -> Ref;
    GetNextGlobal(Ref) -> Ref;
    GetFirstBasicBlock(Ref) -> Ref;
    GetNextBasicBlock(Ref) -> Ref;
    GetFirstInstruction(Ref) -> Ref;
    GetNextInstruction(Ref) -> Ref;
    GetFirstUse(Ref) -> Ref;
    GetNextUse(Ref) -> Ref;
    GetUser(Ref) -> Ref;
    GetNamedFunction(Ref, Str) -> Ref;
    AddFunction(Ref, Str, Ref) -> Ref;
    AddGlobalInAddressSpace(Ref, Ref, Str, c_uint) -> Ref;

    GetValueName2(Ref, *mut usize) -> Str;
    SetValueName2(Ref, Str, usize);
    TypeOf(Ref) -> Ref;
    GlobalGetValueType(Ref) -> Ref;
    ReplaceAllUsesWith(Ref, Ref);
    IsAFunction(Ref) -> Ref;
    IsAInstruction(Ref) -> Ref;
    IsAInlineAsm(Ref) -> Ref;
    IsDeclaration(Ref) -> c_int;
    GetLinkage(Ref) -> c_int;
    SetLinkage(Ref, c_int);
    SetAlignment(Ref, c_uint);
    GetVisibility(Ref) -> c_int;
    SetVisibility(Ref, c_int);
    IsGlobalConstant(Ref) -> c_int;
    SetGlobalConstant(Ref, c_int);
    GetPointerAddressSpace(Ref) -> c_uint;
    SetExternallyInitialized(Ref, c_int);
    GetInitializer(Ref) -> Ref;
    SetInitializer(Ref, Ref);
    IsAConstantDataArray(Ref) -> Ref;
    GetAsString(Ref, *mut usize) -> Str;
    CountParams(Ref) -> c_uint;

    GetEnumAttributeKindForName(Str, usize) -> c_uint;
    CreateEnumAttribute(Ref, c_uint, u64) -> Ref;
    CreateTypeAttribute(Ref, c_uint, Ref) -> Ref;
    CreateStringAttribute(Ref, Str, c_uint, Str, c_uint) -> Ref;
    CreateConstantRangeAttribute(Ref, c_uint, c_uint, *const u64, *const u64) -> Ref;
    AddAttributeAtIndex(Ref, c_uint, Ref);
    GetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Ref;
    RemoveEnumAttributeAtIndex(Ref, c_uint, c_uint);
    RemoveStringAttributeAtIndex(Ref, c_uint, Str, c_uint);
    AddCallSiteAttribute(Ref, c_uint, Ref);
    GetCallSiteEnumAttribute(Ref, c_uint, c_uint) -> Ref;
    RemoveCallSiteEnumAttribute(Ref, c_uint, c_uint);

    GetStringAttributeAtIndex(Ref, c_uint, Str, c_uint) -> Ref;
    GetAttributeCountAtIndex(Ref, c_uint) -> c_uint;
    GetAttributesAtIndex(Ref, c_uint, *mut Ref);
    IsStringAttribute(Ref) -> c_int;
    GetStringAttributeKind(Ref, *mut c_uint) -> Str;
    GetFunctionCallConv(Ref) -> c_uint;
    SetFunctionCallConv(Ref, c_uint);
    IsAConstantExpr(Ref) -> Ref;
    BuildPointerCast(Ref, Ref, Ref, Str) -> Ref;
    GetFastMathFlags(Ref) -> c_uint;
    SetFastMathFlags(Ref, c_uint);
    InstructionGetDebugLoc(Ref) -> Ref;
    InstructionSetDebugLoc(Ref, Ref);
    DILocationGetInlinedAt(Ref) -> Ref;
    DILocationGetLine(Ref) -> c_uint;
    DILocationGetScope(Ref) -> Ref;
    DIScopeGetFile(Ref) -> Ref;
    DIFileGetFilename(Ref, *mut c_uint) -> Str;
    MDStringInContext2(Ref, Str, usize) -> Ref;
    MDNodeInContext2(Ref, *const Ref, usize) -> Ref;
    TemporaryMDNode(Ref, *mut Ref, usize) -> Ref;
    MetadataReplaceAllUsesWith(Ref, Ref);
    MetadataAsValue(Ref, Ref) -> Ref;
    GetMDKindIDInContext(Ref, Str, c_uint) -> c_uint;
    SetMetadata(Ref, c_uint, Ref);
    GetMetadata(Ref, c_uint) -> Ref;
    GetMDString(Ref, *mut c_uint) -> Str;
    IsAGlobalVariable(Ref) -> Ref;
    IsAConstantStruct(Ref) -> Ref;
    IsAConstantInt(Ref) -> Ref;
    ConstIntGetZExtValue(Ref) -> u64;

    GetInstructionOpcode(Ref) -> c_int;
    GetInstructionParent(Ref) -> Ref;
    GetBasicBlockParent(Ref) -> Ref;
    GetBasicBlockTerminator(Ref) -> Ref;
    GetNumSuccessors(Ref) -> c_uint;
    GetSuccessor(Ref, c_uint) -> Ref;
    GetNumOperands(Ref) -> c_int;
    GetOperand(Ref, c_uint) -> Ref;
    GetCalledValue(Ref) -> Ref;
    SetOrdering(Ref, c_int);
    GetOrdering(Ref) -> c_int;
    IsAtomic(Ref) -> c_int;
    GetSyncScopeID(Ref, Str, usize) -> c_uint;
    GetAtomicSyncScopeID(Ref) -> c_uint;
    SetAtomicSyncScopeID(Ref, c_uint);
    GetVolatile(Ref) -> c_int;

    AppendBasicBlockInContext(Ref, Ref, Str) -> Ref;
    PositionBuilderAtEnd(Ref, Ref);
    SetCurrentDebugLocation2(Ref, Ref);
    BuildPhi(Ref, Ref, Str) -> Ref;
    AddIncoming(Ref, *const Ref, *const Ref, c_uint);
    BuildUnreachable(Ref) -> Ref;
    InstructionEraseFromParent(Ref);
    BuildBr(Ref, Ref) -> Ref;
    BuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    SetSuccessor(Ref, c_uint, Ref);

    IntTypeInContext(Ref, c_uint) -> Ref;
    ArrayType2(Ref, u64) -> Ref;
    PointerTypeInContext(Ref, c_uint) -> Ref;
    VoidTypeInContext(Ref) -> Ref;
    FunctionType(Ref, *const Ref, c_uint, c_int) -> Ref;
    FloatTypeInContext(Ref) -> Ref;
    DoubleTypeInContext(Ref) -> Ref;
    ConstInt(Ref, u64, c_int) -> Ref;
    GetUndef(Ref) -> Ref;

    CreateBuilderInContext(Ref) -> Ref;
    PositionBuilderBefore(Ref, Ref);
    BuildCall2(Ref, Ref, Ref, *const Ref, c_uint, Str) -> Ref;
    BuildBinOp(Ref, c_int, Ref, Ref, Str) -> Ref;
    BuildAlloca(Ref, Ref, Str) -> Ref;
    BuildLoad2(Ref, Ref, Ref, Str) -> Ref;
    BuildStore(Ref, Ref, Ref) -> Ref;
    BuildSelect(Ref, Ref, Ref, Ref, Str) -> Ref;

    GetIncomingBlock(Ref, c_uint) -> Ref;
    SetOperand(Ref, c_uint, Ref);
    InstructionClone(Ref) -> Ref;
    InstructionRemoveFromParent(Ref);
    InsertIntoBuilder(Ref, Ref);

    GetModuleDataLayout(Ref) -> Ref;
    GetGlobalParent(Ref) -> Ref;
    TypeIsSized(Ref) -> c_int;
    ABISizeOfType(Ref, Ref) -> u64;
    GetAllocatedType(Ref) -> Ref;
    GetAlignment(Ref) -> c_uint;
    GetCalledFunctionType(Ref) -> Ref;
    IsAConstant(Ref) -> Ref;
    IsAArgument(Ref) -> Ref;
    GetTypeAttributeValue(Ref) -> Ref;

    GetParam(Ref, c_uint) -> Ref;
    GetIntTypeWidth(Ref) -> c_uint;
    ConstIntGetSExtValue(Ref) -> i64;
    IsAConstantFP(Ref) -> Ref;
    ConstRealGetDouble(Ref, *mut c_int) -> f64;
    GetICmpPredicate(Ref) -> c_int;
    GetIsDisjoint(Ref) -> c_int;
    BuildICmp(Ref, c_int, Ref, Ref, Str) -> Ref;

    PrintTypeToString(Ref) -> Message;
    PrintValueToString(Ref) -> Message;
    CountStructElementTypes(Ref) -> c_uint;
    StructGetTypeAtIndex(Ref, c_uint) -> Ref;
    GetElementType(Ref) -> Ref;
    OffsetOfElement(Ref, Ref, c_uint) -> u64;
    GetGEPSourceElementType(Ref) -> Ref;
    GetNumIndices(Ref) -> c_uint;
    GetIndices(Ref) -> *const c_uint;
    GetFCmpPredicate(Ref) -> c_int;
    IsUndef(Ref) -> c_int;
    IsAGlobalValue(Ref) -> Ref;
    StripModuleDebugInfo(Ref) -> c_int;
    CreateTargetDataLayout(Ref) -> Ref;
    SetModuleDataLayout(Ref, Ref);
    GetTargetMachineTriple(Ref) -> Message;
    BuildRet(Ref, Ref) -> Ref;
    GetInlineAsmAsmString(Ref, *mut usize) -> Str;
    GetInlineAsmConstraintString(Ref, *mut usize) -> Str;
    BuildRetVoid(Ref) -> Ref;

    BuildCast(Ref, c_int, Ref, Ref, Str) -> Ref;
    SetNSW(Ref, c_int);
    BuildFreeze(Ref, Ref, Str) -> Ref;
    BuildGEP2(Ref, Ref, Ref, *const Ref, c_uint, Str) -> Ref;
    GetEnumAttributeValue(Ref) -> u64;
    RunPassesOnFunction(Ref, Str, Ref, Ref) -> Ref;
    GlobalCopyAllMetadata(Ref, *mut usize) -> Ref;
    ValueMetadataEntriesGetKind(Ref, c_uint) -> c_uint;
    ValueMetadataEntriesGetMetadata(Ref, c_uint) -> Ref;
    GlobalSetMetadata(Ref, c_uint, Ref);

    StructTypeInContext(Ref, *const Ref, c_uint, c_int) -> Ref;
    GetSubprogram(Ref) -> Ref;
    SetSubprogram(Ref, Ref);
    RemoveBasicBlockFromParent(Ref);
    AppendExistingBasicBlock(Ref, Ref);
    DeleteFunction(Ref);

    GetAggregateElement(Ref, c_uint) -> Ref;
    GetConstOpcode(Ref) -> c_int;
    ConstBitCast(Ref, Ref) -> Ref;
    GetMaskValue(Ref, c_uint) -> c_int;
    IsNull(Ref) -> c_int;
    GetParamParent(Ref) -> Ref;
}
