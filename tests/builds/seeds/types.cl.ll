; ModuleID = 'types.cl'
source_filename = "types.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64v1.2"

%struct.Packed = type <{ i8, i32 }>
%struct.Item = type { <3 x float>, [2 x [3 x i8]], %union.anon, i32, [12 x i8] }
%union.anon = type { [2 x float] }

; Function Attrs: convergent noinline norecurse nounwind optnone
define spir_kernel void @mix(ptr addrspace(1) noundef align 16 %0, ptr noundef byval(%struct.Packed) align 1 %1, ptr addrspace(2) noundef align 8 %2, ptr addrspace(3) noundef align 4 %3, ptr addrspace(1) noundef %4) #0 !dbg !13 !kernel_arg_addr_space !53 !kernel_arg_access_qual !54 !kernel_arg_type !55 !kernel_arg_base_type !56 !kernel_arg_type_qual !57 !kernel_arg_name !58 !reqd_work_group_size !59 {
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca ptr addrspace(2), align 8
  %8 = alloca ptr addrspace(3), align 8
  %9 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %6, align 8
    #dbg_declare(ptr %6, !60, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !61)
    #dbg_declare(ptr %1, !62, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !63)
  store ptr addrspace(2) %2, ptr %7, align 8
    #dbg_declare(ptr %7, !64, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !65)
  store ptr addrspace(3) %3, ptr %8, align 8
    #dbg_declare(ptr %8, !66, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !67)
  store ptr addrspace(1) %4, ptr %9, align 8
    #dbg_declare(ptr %9, !68, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !69)
  %10 = load ptr addrspace(1), ptr %6, align 8, !dbg !70
  %11 = load ptr addrspace(2), ptr %7, align 8, !dbg !70
  %12 = load ptr addrspace(3), ptr %8, align 8, !dbg !70
  %13 = load ptr addrspace(1), ptr %9, align 8, !dbg !70
  call spir_func void @__clang_ocl_kern_imp_mix(ptr addrspace(1) noundef align 16 %10, ptr noundef byval(%struct.Packed) align 1 %1, ptr addrspace(2) noundef align 8 %11, ptr addrspace(3) noundef align 4 %12, ptr addrspace(1) noundef %13) #1, !dbg !70
  ret void, !dbg !71
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define spir_func void @__clang_ocl_kern_imp_mix(ptr addrspace(1) noundef align 16 %0, ptr noundef byval(%struct.Packed) align 1 %1, ptr addrspace(2) noundef align 8 %2, ptr addrspace(3) noundef align 4 %3, ptr addrspace(1) noundef %4) #0 !dbg !72 !kernel_arg_addr_space !53 !kernel_arg_access_qual !54 !kernel_arg_type !55 !kernel_arg_base_type !56 !kernel_arg_type_qual !57 !kernel_arg_name !58 !reqd_work_group_size !59 {
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca ptr addrspace(2), align 8
  %8 = alloca ptr addrspace(3), align 8
  %9 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %6, align 8
    #dbg_declare(ptr %6, !73, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !74)
    #dbg_declare(ptr %1, !75, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !76)
  store ptr addrspace(2) %2, ptr %7, align 8
    #dbg_declare(ptr %7, !77, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !78)
  store ptr addrspace(3) %3, ptr %8, align 8
    #dbg_declare(ptr %8, !79, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !80)
  store ptr addrspace(1) %4, ptr %9, align 8
    #dbg_declare(ptr %9, !81, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !82)
  %10 = getelementptr inbounds nuw %struct.Packed, ptr %1, i32 0, i32 1, !dbg !83
  %11 = load i32, ptr %10, align 1, !dbg !83
  %12 = load ptr addrspace(2), ptr %7, align 8, !dbg !84
  %13 = load <2 x i32>, ptr addrspace(2) %12, align 8, !dbg !84
  %14 = extractelement <2 x i32> %13, i64 1, !dbg !84
  %15 = add i32 %11, %14, !dbg !85
  %16 = load ptr addrspace(1), ptr %6, align 8, !dbg !86
  %17 = getelementptr inbounds nuw %struct.Item, ptr addrspace(1) %16, i32 0, i32 2, !dbg !87
  store i32 %15, ptr addrspace(1) %17, align 8, !dbg !88
  ret void, !dbg !89
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define spir_kernel void @linked(ptr addrspace(1) noundef align 8 %0) #0 !dbg !90 !kernel_arg_addr_space !97 !kernel_arg_access_qual !98 !kernel_arg_type !99 !kernel_arg_base_type !99 !kernel_arg_type_qual !100 !kernel_arg_name !101 {
  %2 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %2, align 8
    #dbg_declare(ptr %2, !102, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !103)
  %3 = load ptr addrspace(1), ptr %2, align 8, !dbg !104
  call spir_func void @__clang_ocl_kern_imp_linked(ptr addrspace(1) noundef align 8 %3) #1, !dbg !104
  ret void, !dbg !105
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define spir_func void @__clang_ocl_kern_imp_linked(ptr addrspace(1) noundef align 8 %0) #0 !dbg !106 !kernel_arg_addr_space !97 !kernel_arg_access_qual !98 !kernel_arg_type !99 !kernel_arg_base_type !99 !kernel_arg_type_qual !100 !kernel_arg_name !101 {
  %2 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %2, align 8
    #dbg_declare(ptr %2, !107, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !108)
  ret void, !dbg !109
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define spir_kernel void @picture(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0) #0 !dbg !110 !kernel_arg_addr_space !97 !kernel_arg_access_qual !115 !kernel_arg_type !116 !kernel_arg_base_type !116 !kernel_arg_type_qual !100 !kernel_arg_name !117 {
  %2 = alloca target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), align 8
  store target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, ptr %2, align 8
    #dbg_declare(ptr %2, !118, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !119)
  %3 = load target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), ptr %2, align 8, !dbg !120
  call spir_func void @__clang_ocl_kern_imp_picture(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %3) #1, !dbg !120
  ret void, !dbg !121
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define spir_func void @__clang_ocl_kern_imp_picture(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0) #0 !dbg !122 !kernel_arg_addr_space !97 !kernel_arg_access_qual !115 !kernel_arg_type !116 !kernel_arg_base_type !116 !kernel_arg_type_qual !100 !kernel_arg_name !117 {
  %2 = alloca target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), align 8
  store target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, ptr %2, align 8
    #dbg_declare(ptr %2, !123, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !124)
  ret void, !dbg !125
}

attributes #0 = { convergent noinline norecurse nounwind optnone "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { convergent nounwind "uniform-work-group-size"="false" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!8, !9, !10, !11}
!opencl.ocl.version = !{!12}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, enums: !2, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "types.cl", directory: ".", checksumkind: CSK_MD5, checksum: "765dfc3a3a7c655d562d41aaf27010ee")
!2 = !{!3}
!3 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Mode", file: !1, line: 1, baseType: !4, size: 32, elements: !5)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !{!6, !7}
!6 = !DIEnumerator(name: "Add", value: 0)
!7 = !DIEnumerator(name: "Subtract", value: -1)
!8 = !{i32 7, !"Dwarf Version", i32 5}
!9 = !{i32 2, !"Debug Info Version", i32 3}
!10 = !{i32 1, !"wchar_size", i32 4}
!11 = !{i32 7, !"frame-pointer", i32 2}
!12 = !{i32 3, i32 0}
!13 = distinct !DISubprogram(name: "mix", scope: !1, file: !1, line: 6, type: !14, scopeLine: 6, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !52)
!14 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !15)
!15 = !{null, !16, !40, !44, !49, !50}
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64, dwarfAddressSpace: 1)
!17 = !DIDerivedType(tag: DW_TAG_typedef, name: "Item", file: !1, line: 2, baseType: !18)
!18 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !1, line: 2, size: 384, elements: !19)
!19 = !{!20, !27, !32, !39}
!20 = !DIDerivedType(tag: DW_TAG_member, name: "position", scope: !18, file: !1, line: 2, baseType: !21, size: 128)
!21 = !DIDerivedType(tag: DW_TAG_typedef, name: "float3", file: !22, line: 117, baseType: !23)
!22 = !DIFile(filename: "opencl-c-base.h", directory: "", checksumkind: CSK_MD5, checksum: "be11a690c37450a0034f006875ffc62b")
!23 = !DICompositeType(tag: DW_TAG_array_type, baseType: !24, size: 128, flags: DIFlagVector, elements: !25)
!24 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!25 = !{!26}
!26 = !DISubrange(count: 3)
!27 = !DIDerivedType(tag: DW_TAG_member, name: "tags", scope: !18, file: !1, line: 2, baseType: !28, size: 48, offset: 128)
!28 = !DICompositeType(tag: DW_TAG_array_type, baseType: !29, size: 48, elements: !30)
!29 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!30 = !{!31, !26}
!31 = !DISubrange(count: 2)
!32 = !DIDerivedType(tag: DW_TAG_member, scope: !18, file: !1, line: 2, baseType: !33, size: 64, offset: 192)
!33 = distinct !DICompositeType(tag: DW_TAG_union_type, scope: !18, file: !1, line: 2, size: 64, elements: !34)
!34 = !{!35, !36}
!35 = !DIDerivedType(tag: DW_TAG_member, name: "whole", scope: !33, file: !1, line: 2, baseType: !4, size: 32)
!36 = !DIDerivedType(tag: DW_TAG_member, name: "parts", scope: !33, file: !1, line: 2, baseType: !37, size: 64)
!37 = !DICompositeType(tag: DW_TAG_array_type, baseType: !24, size: 64, elements: !38)
!38 = !{!31}
!39 = !DIDerivedType(tag: DW_TAG_member, name: "mode", scope: !18, file: !1, line: 2, baseType: !3, size: 32, offset: 256)
!40 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Packed", file: !1, line: 3, size: 40, elements: !41)
!41 = !{!42, !43}
!42 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !40, file: !1, line: 3, baseType: !29, size: 8)
!43 = !DIDerivedType(tag: DW_TAG_member, name: "b", scope: !40, file: !1, line: 3, baseType: !4, size: 32, offset: 8)
!44 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !45, size: 64, dwarfAddressSpace: 2)
!45 = !DIDerivedType(tag: DW_TAG_typedef, name: "uint2", file: !22, line: 101, baseType: !46)
!46 = !DICompositeType(tag: DW_TAG_array_type, baseType: !47, size: 64, flags: DIFlagVector, elements: !38)
!47 = !DIDerivedType(tag: DW_TAG_typedef, name: "uint", file: !22, line: 38, baseType: !48)
!48 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!49 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !24, size: 64, dwarfAddressSpace: 3)
!50 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !51, size: 64, dwarfAddressSpace: 1)
!51 = !DIDerivedType(tag: DW_TAG_const_type, baseType: null)
!52 = !{}
!53 = !{i32 1, i32 0, i32 2, i32 3, i32 1}
!54 = !{!"none", !"none", !"none", !"none", !"none"}
!55 = !{!"Item*", !"struct Packed", !"uint2*", !"float*", !"void*"}
!56 = !{!"Item*", !"struct Packed", !"uint __attribute__((ext_vector_type(2)))*", !"float*", !"void*"}
!57 = !{!"", !"", !"const", !"", !"const"}
!58 = !{!"items", !"p", !"table", !"tile", !"raw"}
!59 = !{i32 8, i32 1, i32 1}
!60 = !DILocalVariable(name: "items", arg: 1, scope: !13, file: !1, line: 6, type: !16)
!61 = !DILocation(line: 6, column: 23, scope: !13)
!62 = !DILocalVariable(name: "p", arg: 2, scope: !13, file: !1, line: 6, type: !40)
!63 = !DILocation(line: 6, column: 44, scope: !13)
!64 = !DILocalVariable(name: "table", arg: 3, scope: !13, file: !1, line: 6, type: !44)
!65 = !DILocation(line: 6, column: 63, scope: !13)
!66 = !DILocalVariable(name: "tile", arg: 4, scope: !13, file: !1, line: 6, type: !49)
!67 = !DILocation(line: 6, column: 83, scope: !13)
!68 = !DILocalVariable(name: "raw", arg: 5, scope: !13, file: !1, line: 6, type: !50)
!69 = !DILocation(line: 6, column: 108, scope: !13)
!70 = !DILocation(line: 6, column: 113, scope: !13)
!71 = !DILocation(line: 6, column: 146, scope: !13)
!72 = distinct !DISubprogram(name: "mix", linkageName: "__clang_ocl_kern_imp_mix", scope: !1, file: !1, line: 6, type: !14, scopeLine: 6, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !52)
!73 = !DILocalVariable(name: "items", arg: 1, scope: !72, file: !1, line: 6, type: !16)
!74 = !DILocation(line: 6, column: 23, scope: !72)
!75 = !DILocalVariable(name: "p", arg: 2, scope: !72, file: !1, line: 6, type: !40)
!76 = !DILocation(line: 6, column: 44, scope: !72)
!77 = !DILocalVariable(name: "table", arg: 3, scope: !72, file: !1, line: 6, type: !44)
!78 = !DILocation(line: 6, column: 63, scope: !72)
!79 = !DILocalVariable(name: "tile", arg: 4, scope: !72, file: !1, line: 6, type: !49)
!80 = !DILocation(line: 6, column: 83, scope: !72)
!81 = !DILocalVariable(name: "raw", arg: 5, scope: !72, file: !1, line: 6, type: !50)
!82 = !DILocation(line: 6, column: 108, scope: !72)
!83 = !DILocation(line: 6, column: 132, scope: !72)
!84 = !DILocation(line: 6, column: 136, scope: !72)
!85 = !DILocation(line: 6, column: 134, scope: !72)
!86 = !DILocation(line: 6, column: 115, scope: !72)
!87 = !DILocation(line: 6, column: 122, scope: !72)
!88 = !DILocation(line: 6, column: 128, scope: !72)
!89 = !DILocation(line: 6, column: 146, scope: !72)
!90 = distinct !DISubprogram(name: "linked", scope: !1, file: !1, line: 7, type: !91, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !52)
!91 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !92)
!92 = !{null, !93}
!93 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !94, size: 64, dwarfAddressSpace: 1)
!94 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Link", file: !1, line: 4, size: 64, elements: !95)
!95 = !{!96}
!96 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !94, file: !1, line: 4, baseType: !93, size: 64)
!97 = !{i32 1}
!98 = !{!"none"}
!99 = !{!"struct Link*"}
!100 = !{!""}
!101 = !{!"all"}
!102 = !DILocalVariable(name: "all", arg: 1, scope: !90, file: !1, line: 7, type: !93)
!103 = !DILocation(line: 7, column: 40, scope: !90)
!104 = !DILocation(line: 7, column: 45, scope: !90)
!105 = !DILocation(line: 7, column: 46, scope: !90)
!106 = distinct !DISubprogram(name: "linked", linkageName: "__clang_ocl_kern_imp_linked", scope: !1, file: !1, line: 7, type: !91, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !52)
!107 = !DILocalVariable(name: "all", arg: 1, scope: !106, file: !1, line: 7, type: !93)
!108 = !DILocation(line: 7, column: 40, scope: !106)
!109 = !DILocation(line: 7, column: 46, scope: !106)
!110 = distinct !DISubprogram(name: "picture", scope: !1, file: !1, line: 8, type: !111, scopeLine: 8, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !52)
!111 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !112)
!112 = !{null, !113}
!113 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !114, size: 64)
!114 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_ro_t", file: !1, flags: DIFlagFwdDecl)
!115 = !{!"read_only"}
!116 = !{!"image2d_t"}
!117 = !{!"image"}
!118 = !DILocalVariable(name: "image", arg: 1, scope: !110, file: !1, line: 8, type: !113)
!119 = !DILocation(line: 8, column: 41, scope: !110)
!120 = !DILocation(line: 8, column: 48, scope: !110)
!121 = !DILocation(line: 8, column: 49, scope: !110)
!122 = distinct !DISubprogram(name: "picture", linkageName: "__clang_ocl_kern_imp_picture", scope: !1, file: !1, line: 8, type: !111, scopeLine: 8, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !52)
!123 = !DILocalVariable(name: "image", arg: 1, scope: !122, file: !1, line: 8, type: !113)
!124 = !DILocation(line: 8, column: 41, scope: !122)
!125 = !DILocation(line: 8, column: 49, scope: !122)
