@g = global i32 0

declare i32 @llvm.smax.i32(i32, i32)

define i32 @f(i32 %a, i1 %c) !dbg !3 {
entry:
  %m = mul i32 %a, %a
  %s = call i32 @llvm.smax.i32(i32 %m, i32 0), !dbg !7
  br label %loop

loop:                                             ; preds = %loop, %entry
    #dbg_value(i32 %m, !5, !DIExpression(), !6)
    #dbg_value(i32 poison, !5, !DIExpression(), !6)
  br i1 %c, label %loop, label %done

done:                                             ; preds = %loop
  %l = load i32, ptr @g
    #dbg_value(i32 %l, !5, !DIExpression(), !6)
  %r = add i32 %s, %l
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "x", scope: !3, file: !1, line: 2, type: !4)
!6 = !DILocation(line: 2, column: 7, scope: !3)
!7 = !DILocation(line: 0, scope: !3)
