; struct pair { int a, b; };
; static void twice(int v) { ... }
; void f(int n, signed char c) { struct pair p = {n, n * 3 + 1}; long wide = c + n; twice(n); twice(n); }
define void @f(i32 %n, i8 %c) !dbg !3 {
    #dbg_value(i32 %n, !10, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !20)
  %first = add i32 %n, 0, !dbg !20
    #dbg_value(i32 %n, !10, !DIExpression(DW_OP_constu, 3, DW_OP_mul, DW_OP_plus_uconst, 1, DW_OP_stack_value, DW_OP_LLVM_fragment, 32, 32), !20)
    #dbg_value(!DIArgList(i8 %c, i32 %n), !11, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_convert, 8, DW_ATE_signed, DW_OP_LLVM_convert, 64, DW_ATE_signed, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !20)
  %second = add i32 %n, 0, !dbg !20
    #dbg_value(i32 poison, !10, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !20)
    #dbg_value(i32 %n, !12, !DIExpression(), !21)
  %once = shl i32 %n, 1, !dbg !21
  %between = add i32 %n, 0, !dbg !20
  %again = shl i32 %n, 1, !dbg !21
  ret void, !dbg !20
}

; void g(void) { for (int i = 0;; i++) v = i; }
define void @g() !dbg !30 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1, !dbg !32
    #dbg_value(i32 %i, !31, !DIExpression(), !32)
  br label %loop, !dbg !32
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "pair.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 3, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "twice", file: !1, line: 2, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 64, elements: !{!8, !9})
!8 = !DIDerivedType(tag: DW_TAG_member, name: "a", baseType: !6, size: 32)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "b", baseType: !6, size: 32, offset: 32)
!10 = !DILocalVariable(name: "p", scope: !3, type: !7)
!11 = !DILocalVariable(name: "wide", scope: !3, type: !13)
!12 = !DILocalVariable(name: "v", arg: 1, scope: !4, type: !6)
!13 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!20 = !DILocation(line: 3, scope: !3)
!21 = !DILocation(line: 2, scope: !4, inlinedAt: !22)
!22 = distinct !DILocation(line: 3, scope: !3)
!30 = distinct !DISubprogram(name: "g", file: !1, line: 4, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!31 = !DILocalVariable(name: "v", scope: !30, type: !6)
!32 = !DILocation(line: 4, scope: !30)
