; ModuleID = 'types.cu'
source_filename = "types.cu"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

%"struct.ns::Array.0" = type { [3 x i16] }
%"struct.ns::Array" = type { [2 x float] }
%struct.Derived = type <{ %struct.Base, [8 x i8], %struct.float4, [2 x [3 x i8]], i8, [9 x i8] }>
%struct.Base = type { double }
%struct.float4 = type { float, float, float, float }
%struct.Packed = type <{ i8, i32 }>
%struct.Bits = type { i8, [3 x i8] }
%struct.Link = type { i32, ptr, %union.Either }
%union.Either = type { [2 x float] }

$_ZN2ns3sumIfEEvPKNS_5ArrayIT_Li2EEEPS2_ = comdat any

@_ZN2ns5tableE = protected addrspace(4) externally_initialized constant %"struct.ns::Array.0" zeroinitializer, align 2, !dbg !0
@__hip_cuid_ = addrspace(1) global i8 0
@llvm.compiler.used = appending addrspace(1) global [2 x ptr] [ptr addrspacecast (ptr addrspace(4) @_ZN2ns5tableE to ptr), ptr addrspacecast (ptr addrspace(1) @__hip_cuid_ to ptr)], section "llvm.metadata"

; Function Attrs: convergent mustprogress norecurse nounwind
define protected amdgpu_kernel void @_ZN2ns3sumIfEEvPKNS_5ArrayIT_Li2EEEPS2_(ptr addrspace(1) noundef %0, ptr addrspace(1) noundef %1) #0 comdat !dbg !37 {
  %3 = alloca ptr, align 8, addrspace(5)
  %4 = alloca ptr, align 8, addrspace(5)
  %5 = alloca ptr, align 8, addrspace(5)
  %6 = alloca ptr, align 8, addrspace(5)
  %7 = addrspacecast ptr addrspace(5) %3 to ptr
  %8 = addrspacecast ptr addrspace(5) %4 to ptr
  %9 = addrspacecast ptr addrspace(5) %5 to ptr
  %10 = addrspacecast ptr addrspace(5) %6 to ptr
  store ptr addrspace(1) %0, ptr %7, align 8
  %11 = load ptr, ptr %7, align 8, !tbaa !57
  store ptr addrspace(1) %1, ptr %8, align 8
  %12 = load ptr, ptr %8, align 8, !tbaa !60
  store ptr %11, ptr %9, align 8, !tbaa !57
    #dbg_declare(ptr addrspace(5) %5, !54, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !62)
  store ptr %12, ptr %10, align 8, !tbaa !60
    #dbg_declare(ptr addrspace(5) %6, !55, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !63)
  %13 = load ptr, ptr %9, align 8, !dbg !64, !tbaa !57
  %14 = getelementptr inbounds nuw %"struct.ns::Array", ptr %13, i32 0, i32 0, !dbg !65
  %15 = getelementptr inbounds [2 x float], ptr %14, i64 0, i64 1, !dbg !64
  %16 = load float, ptr %15, align 4, !dbg !64, !tbaa !66
  %17 = load i16, ptr getelementptr inbounds ([3 x i16], ptr addrspacecast (ptr addrspace(4) @_ZN2ns5tableE to ptr), i64 0, i64 2), align 2, !dbg !68, !tbaa !69
  %18 = sext i16 %17 to i32, !dbg !68
  %19 = sitofp i32 %18 to float, !dbg !68
  %20 = fadd contract float %16, %19, !dbg !71
  %21 = load ptr, ptr %10, align 8, !dbg !72, !tbaa !60
  store float %20, ptr %21, align 4, !dbg !73, !tbaa !66
  ret void, !dbg !74
}

; Function Attrs: convergent mustprogress norecurse nounwind
define protected amdgpu_kernel void @_Z3mix7Derived6PackedP4Link5Small4BitsPv(ptr addrspace(4) noundef byref(%struct.Derived) align 16 %0, ptr addrspace(4) noundef byref(%struct.Packed) align 1 %1, ptr addrspace(1) noundef %2, i8 noundef %3, i32 %4, ptr addrspace(1) noundef %5) #1 !dbg !75 {
  %7 = alloca %struct.Derived, align 16, addrspace(5)
  %8 = alloca %struct.Packed, align 1, addrspace(5)
  %9 = alloca ptr, align 8, addrspace(5)
  %10 = alloca %struct.Bits, align 4, addrspace(5)
  %11 = alloca ptr, align 8, addrspace(5)
  %12 = alloca ptr, align 8, addrspace(5)
  %13 = alloca i8, align 1, addrspace(5)
  %14 = alloca ptr, align 8, addrspace(5)
  %15 = addrspacecast ptr addrspace(5) %7 to ptr
  %16 = addrspacecast ptr addrspace(5) %8 to ptr
  %17 = addrspacecast ptr addrspace(5) %9 to ptr
  %18 = addrspacecast ptr addrspace(5) %10 to ptr
  %19 = addrspacecast ptr addrspace(5) %11 to ptr
  %20 = addrspacecast ptr addrspace(5) %12 to ptr
  %21 = addrspacecast ptr addrspace(5) %13 to ptr
  %22 = addrspacecast ptr addrspace(5) %14 to ptr
  call void @llvm.memcpy.p0.p4.i64(ptr align 16 %15, ptr addrspace(4) align 16 %0, i64 48, i1 false)
  call void @llvm.memcpy.p0.p4.i64(ptr align 1 %16, ptr addrspace(4) align 1 %1, i64 5, i1 false)
  store ptr addrspace(1) %2, ptr %17, align 8
  %23 = load ptr, ptr %17, align 8, !tbaa !127
  store i32 %4, ptr %18, align 4
  store ptr addrspace(1) %5, ptr %19, align 8
  %24 = load ptr, ptr %19, align 8, !tbaa !127
    #dbg_declare(ptr %15, !121, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !128)
    #dbg_declare(ptr %16, !122, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !129)
  store ptr %23, ptr %20, align 8, !tbaa !127
    #dbg_declare(ptr addrspace(5) %12, !123, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !130)
  store i8 %3, ptr %21, align 1, !tbaa !131
    #dbg_declare(ptr addrspace(5) %13, !124, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !133)
    #dbg_declare(ptr %18, !125, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !134)
  store ptr %24, ptr %22, align 8, !tbaa !127
    #dbg_declare(ptr addrspace(5) %14, !126, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !135)
  %25 = getelementptr inbounds nuw %struct.Derived, ptr %15, i32 0, i32 3, !dbg !136
  %26 = getelementptr inbounds [2 x [3 x i8]], ptr %25, i64 0, i64 1, !dbg !137
  %27 = getelementptr inbounds [3 x i8], ptr %26, i64 0, i64 2, !dbg !137
  %28 = load i8, ptr %27, align 1, !dbg !137, !tbaa !138
  %29 = sext i8 %28 to i32, !dbg !137
  %30 = getelementptr inbounds nuw %struct.Packed, ptr %16, i32 0, i32 1, !dbg !139
  %31 = load i32, ptr %30, align 1, !dbg !139, !tbaa !140
  %32 = add nsw i32 %29, %31, !dbg !142
  %33 = load i8, ptr %21, align 1, !dbg !143, !tbaa !131
  %34 = zext i8 %33 to i32, !dbg !144
  %35 = add nsw i32 %32, %34, !dbg !145
  %36 = load i8, ptr %18, align 4, !dbg !146
  %37 = shl i8 %36, 5, !dbg !146
  %38 = ashr i8 %37, 5, !dbg !146
  %39 = sext i8 %38 to i32, !dbg !146
  %40 = add nsw i32 %35, %39, !dbg !147
  %41 = load ptr, ptr %20, align 8, !dbg !148, !tbaa !127
  %42 = getelementptr inbounds nuw %struct.Link, ptr %41, i32 0, i32 2, !dbg !149
  store i32 %40, ptr %42, align 8, !dbg !150, !tbaa !138
  ret void, !dbg !151
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p4.i64(ptr noalias writeonly captures(none), ptr addrspace(4) noalias readonly captures(none), i64, i1 immarg) #2

; Function Attrs: convergent mustprogress norecurse nounwind
define protected amdgpu_kernel void @_Z3mixx(i64 noundef %0) #1 !dbg !152 {
  %2 = alloca i64, align 8, addrspace(5)
  %3 = addrspacecast ptr addrspace(5) %2 to ptr
  store i64 %0, ptr %3, align 8, !tbaa !158
    #dbg_declare(ptr addrspace(5) %2, !157, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !160)
  ret void, !dbg !161
}

attributes #0 = { convergent mustprogress norecurse nounwind "amdgpu-flat-work-group-size"="1,64" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx942" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-ds-pk-add-16-insts,+atomic-fadd-rtn-insts,+atomic-flat-pk-add-16-insts,+atomic-fmin-fmax-global-f64,+atomic-global-pk-add-bf16-inst,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+fp8-conversion-insts,+fp8-insts,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+gfx940-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64,+xf32-insts" "uniform-work-group-size"="true" }
attributes #1 = { convergent mustprogress norecurse nounwind "amdgpu-flat-work-group-size"="1,1024" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx942" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-ds-pk-add-16-insts,+atomic-fadd-rtn-insts,+atomic-flat-pk-add-16-insts,+atomic-fmin-fmax-global-f64,+atomic-global-pk-add-bf16-inst,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+fp8-conversion-insts,+fp8-insts,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+gfx940-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64,+xf32-insts" "uniform-work-group-size"="true" }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }

!llvm.dbg.cu = !{!15}
!llvm.module.flags = !{!27, !28, !29, !30, !31, !32}
!llvm.errno.tbaa = !{!33}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "table", linkageName: "_ZN2ns5tableE", scope: !2, file: !3, line: 11, type: !4, isLocal: false, isDefinition: true)
!2 = !DINamespace(name: "ns", scope: null)
!3 = !DIFile(filename: "types.cu", directory: ".", checksumkind: CSK_MD5, checksum: "a8316bbd150d0e81d20907071e3f34d4")
!4 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Array<short, 3>", scope: !2, file: !3, line: 10, size: 48, flags: DIFlagTypePassByValue, elements: !5, templateParams: !11, identifier: "_ZTSN2ns5ArrayIsLi3EEE")
!5 = !{!6}
!6 = !DIDerivedType(tag: DW_TAG_member, name: "items", scope: !4, file: !3, line: 10, baseType: !7, size: 48)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 48, elements: !9)
!8 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!9 = !{!10}
!10 = !DISubrange(count: 3)
!11 = !{!12, !13}
!12 = !DITemplateTypeParameter(name: "T", type: !8)
!13 = !DITemplateValueParameter(name: "N", type: !14, value: i32 3)
!14 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!15 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !16, retainedTypes: !25, globals: !26, splitDebugInlining: false, nameTableKind: None)
!16 = !{!17, !21}
!17 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Mode", file: !3, line: 1, baseType: !14, size: 32, elements: !18, identifier: "_ZTS4Mode")
!18 = !{!19, !20}
!19 = !DIEnumerator(name: "Add", value: 0)
!20 = !DIEnumerator(name: "Subtract", value: -1)
!21 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Small", file: !3, line: 2, baseType: !22, size: 8, flags: DIFlagEnumClass, elements: !23, identifier: "_ZTS5Small")
!22 = !DIBasicType(name: "unsigned char", size: 8, encoding: DW_ATE_unsigned_char)
!23 = !{!24}
!24 = !DIEnumerator(name: "One", value: 1, isUnsigned: true)
!25 = !{!14}
!26 = !{!0}
!27 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!28 = !{i32 1, !"amdgpu_printf_kind", !"hostcall"}
!29 = !{i32 7, !"Dwarf Version", i32 5}
!30 = !{i32 2, !"Debug Info Version", i32 3}
!31 = !{i32 1, !"wchar_size", i32 4}
!32 = !{i32 8, !"PIC Level", i32 2}
!33 = !{!34, !34, i64 0}
!34 = !{!"int", !35, i64 0}
!35 = !{!"omnipotent char", !36, i64 0}
!36 = !{!"Simple C++ TBAA"}
!37 = distinct !DISubprogram(name: "sum<float>", linkageName: "_ZN2ns3sumIfEEvPKNS_5ArrayIT_Li2EEEPS2_", scope: !2, file: !3, line: 12, type: !38, scopeLine: 12, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !15, templateParams: !56, retainedNodes: !53)
!38 = !DISubroutineType(types: !39)
!39 = !{null, !40, !52}
!40 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !41, size: 64, dwarfAddressSpace: 1)
!41 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !42)
!42 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Array<float, 2>", scope: !2, file: !3, line: 10, size: 64, flags: DIFlagTypePassByValue, elements: !43, templateParams: !49, identifier: "_ZTSN2ns5ArrayIfLi2EEE")
!43 = !{!44}
!44 = !DIDerivedType(tag: DW_TAG_member, name: "items", scope: !42, file: !3, line: 10, baseType: !45, size: 64)
!45 = !DICompositeType(tag: DW_TAG_array_type, baseType: !46, size: 64, elements: !47)
!46 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!47 = !{!48}
!48 = !DISubrange(count: 2)
!49 = !{!50, !51}
!50 = !DITemplateTypeParameter(name: "T", type: !46)
!51 = !DITemplateValueParameter(name: "N", type: !14, value: i32 2)
!52 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !46, size: 64, dwarfAddressSpace: 1)
!53 = !{!54, !55}
!54 = !DILocalVariable(name: "in", arg: 1, scope: !37, file: !3, line: 12, type: !40)
!55 = !DILocalVariable(name: "out", arg: 2, scope: !37, file: !3, line: 12, type: !52)
!56 = !{!50}
!57 = !{!58, !58, i64 0}
!58 = !{!"p1 _ZTSN2ns5ArrayIfLi2EEE", !59, i64 0}
!59 = !{!"any pointer", !35, i64 0}
!60 = !{!61, !61, i64 0}
!61 = !{!"p1 float", !59, i64 0}
!62 = !DILocation(line: 12, column: 81, scope: !37)
!63 = !DILocation(line: 12, column: 88, scope: !37)
!64 = !DILocation(line: 12, column: 102, scope: !37)
!65 = !DILocation(line: 12, column: 106, scope: !37)
!66 = !{!67, !67, i64 0}
!67 = !{!"float", !35, i64 0}
!68 = !DILocation(line: 12, column: 117, scope: !37)
!69 = !{!70, !70, i64 0}
!70 = !{!"short", !35, i64 0}
!71 = !DILocation(line: 12, column: 115, scope: !37)
!72 = !DILocation(line: 12, column: 96, scope: !37)
!73 = !DILocation(line: 12, column: 100, scope: !37)
!74 = !DILocation(line: 12, column: 133, scope: !37)
!75 = distinct !DISubprogram(name: "mix", linkageName: "_Z3mix7Derived6PackedP4Link5Small4BitsPv", scope: !3, file: !3, line: 15, type: !76, scopeLine: 15, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !15, retainedNodes: !120)
!76 = !DISubroutineType(types: !77)
!77 = !{null, !78, !99, !103, !21, !116, !119}
!78 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Derived", file: !3, line: 4, size: 384, align: 128, flags: DIFlagTypePassByValue, elements: !79, identifier: "_ZTS7Derived")
!79 = !{!80, !85, !93, !97}
!80 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !78, baseType: !81, extraData: i32 0)
!81 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Base", file: !3, line: 3, size: 64, flags: DIFlagTypePassByValue, elements: !82, identifier: "_ZTS4Base")
!82 = !{!83}
!83 = !DIDerivedType(tag: DW_TAG_member, name: "weight", scope: !81, file: !3, line: 3, baseType: !84, size: 64)
!84 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!85 = !DIDerivedType(tag: DW_TAG_member, name: "position", scope: !78, file: !3, line: 4, baseType: !86, size: 128, align: 128, offset: 128)
!86 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "float4", file: !87, line: 38, size: 128, align: 128, flags: DIFlagTypePassByValue, elements: !88, identifier: "_ZTS6float4")
!87 = !DIFile(filename: "hip/hip_runtime.h", directory: ".", checksumkind: CSK_MD5, checksum: "0c226454b2c861304e4eaaf8b6104d5c")
!88 = !{!89, !90, !91, !92}
!89 = !DIDerivedType(tag: DW_TAG_member, name: "x", scope: !86, file: !87, line: 38, baseType: !46, size: 32)
!90 = !DIDerivedType(tag: DW_TAG_member, name: "y", scope: !86, file: !87, line: 38, baseType: !46, size: 32, offset: 32)
!91 = !DIDerivedType(tag: DW_TAG_member, name: "z", scope: !86, file: !87, line: 38, baseType: !46, size: 32, offset: 64)
!92 = !DIDerivedType(tag: DW_TAG_member, name: "w", scope: !86, file: !87, line: 38, baseType: !46, size: 32, offset: 96)
!93 = !DIDerivedType(tag: DW_TAG_member, name: "tags", scope: !78, file: !3, line: 4, baseType: !94, size: 48, offset: 256)
!94 = !DICompositeType(tag: DW_TAG_array_type, baseType: !95, size: 48, elements: !96)
!95 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!96 = !{!48, !10}
!97 = !DIDerivedType(tag: DW_TAG_member, name: "is_on", scope: !78, file: !3, line: 4, baseType: !98, size: 8, offset: 304)
!98 = !DIBasicType(name: "bool", size: 8, encoding: DW_ATE_boolean)
!99 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Packed", file: !3, line: 6, size: 40, flags: DIFlagTypePassByValue, elements: !100, identifier: "_ZTS6Packed")
!100 = !{!101, !102}
!101 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !99, file: !3, line: 6, baseType: !95, size: 8)
!102 = !DIDerivedType(tag: DW_TAG_member, name: "b", scope: !99, file: !3, line: 6, baseType: !14, size: 32, offset: 8)
!103 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !104, size: 64, dwarfAddressSpace: 1)
!104 = !DIDerivedType(tag: DW_TAG_typedef, name: "Link", file: !3, line: 8, baseType: !105)
!105 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !3, line: 8, size: 192, flags: DIFlagTypePassByValue, elements: !106, identifier: "_ZTS4Link")
!106 = !{!107, !108, !111}
!107 = !DIDerivedType(tag: DW_TAG_member, name: "mode", scope: !105, file: !3, line: 8, baseType: !17, size: 32)
!108 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !105, file: !3, line: 8, baseType: !109, size: 64, offset: 64)
!109 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !110, size: 64, dwarfAddressSpace: 1)
!110 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !14)
!111 = !DIDerivedType(tag: DW_TAG_member, name: "either", scope: !105, file: !3, line: 8, baseType: !112, size: 64, offset: 128)
!112 = distinct !DICompositeType(tag: DW_TAG_union_type, name: "Either", file: !3, line: 5, size: 64, flags: DIFlagTypePassByValue, elements: !113, identifier: "_ZTS6Either")
!113 = !{!114, !115}
!114 = !DIDerivedType(tag: DW_TAG_member, name: "whole", scope: !112, file: !3, line: 5, baseType: !14, size: 32)
!115 = !DIDerivedType(tag: DW_TAG_member, name: "parts", scope: !112, file: !3, line: 5, baseType: !45, size: 64)
!116 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Bits", file: !3, line: 7, size: 32, flags: DIFlagTypePassByValue, elements: !117, identifier: "_ZTS4Bits")
!117 = !{!118}
!118 = !DIDerivedType(tag: DW_TAG_member, name: "low", scope: !116, file: !3, line: 7, baseType: !14, size: 3, flags: DIFlagBitField, extraData: i64 0)
!119 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 1)
!120 = !{!121, !122, !123, !124, !125, !126}
!121 = !DILocalVariable(name: "d", arg: 1, scope: !75, file: !3, line: 15, type: !78)
!122 = !DILocalVariable(name: "p", arg: 2, scope: !75, file: !3, line: 15, type: !99)
!123 = !DILocalVariable(name: "l", arg: 3, scope: !75, file: !3, line: 15, type: !103)
!124 = !DILocalVariable(name: "s", arg: 4, scope: !75, file: !3, line: 15, type: !21)
!125 = !DILocalVariable(name: "b", arg: 5, scope: !75, file: !3, line: 15, type: !116)
!126 = !DILocalVariable(arg: 6, scope: !75, file: !3, line: 15, type: !119)
!127 = !{!59, !59, i64 0}
!128 = !DILocation(line: 15, column: 29, scope: !75)
!129 = !DILocation(line: 15, column: 39, scope: !75)
!130 = !DILocation(line: 15, column: 48, scope: !75)
!131 = !{!132, !132, i64 0}
!132 = !{!"_ZTS5Small", !35, i64 0}
!133 = !DILocation(line: 15, column: 57, scope: !75)
!134 = !DILocation(line: 15, column: 65, scope: !75)
!135 = !DILocation(line: 15, column: 73, scope: !75)
!136 = !DILocation(line: 15, column: 97, scope: !75)
!137 = !DILocation(line: 15, column: 95, scope: !75)
!138 = !{!35, !35, i64 0}
!139 = !DILocation(line: 15, column: 112, scope: !75)
!140 = !{!141, !34, i64 1}
!141 = !{!"_ZTS6Packed", !35, i64 0, !34, i64 1}
!142 = !DILocation(line: 15, column: 108, scope: !75)
!143 = !DILocation(line: 15, column: 120, scope: !75)
!144 = !DILocation(line: 15, column: 116, scope: !75)
!145 = !DILocation(line: 15, column: 114, scope: !75)
!146 = !DILocation(line: 15, column: 127, scope: !75)
!147 = !DILocation(line: 15, column: 123, scope: !75)
!148 = !DILocation(line: 15, column: 77, scope: !75)
!149 = !DILocation(line: 15, column: 80, scope: !75)
!150 = !DILocation(line: 15, column: 93, scope: !75)
!151 = !DILocation(line: 15, column: 132, scope: !75)
!152 = distinct !DISubprogram(name: "mix", linkageName: "_Z3mixx", scope: !3, file: !3, line: 16, type: !153, scopeLine: 16, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !15, retainedNodes: !156)
!153 = !DISubroutineType(types: !154)
!154 = !{null, !155}
!155 = !DIBasicType(name: "long long", size: 64, encoding: DW_ATE_signed)
!156 = !{!157}
!157 = !DILocalVariable(arg: 1, scope: !152, file: !3, line: 16, type: !155)
!158 = !{!159, !159, i64 0}
!159 = !{!"long long", !35, i64 0}
!160 = !DILocation(line: 16, column: 30, scope: !152)
!161 = !DILocation(line: 16, column: 33, scope: !152)
