declare void @take(ptr)
define i32 @f(i1 %c) !dbg !3 {
entry:
  %x = alloca i32
  %pointer = alloca ptr
  %unset = alloca i32
  %passed = alloca i32
  %punned = alloca i32
    #dbg_declare(ptr %x, !5, !DIExpression(), !6)
  store ptr %x, ptr %pointer
  store i32 1, ptr %x
  call void @take(ptr %passed)
  store i8 0, ptr %punned
  br i1 %c, label %then, label %join
then:
  %late = alloca i32
  %p = load ptr, ptr %pointer
  store i32 2, ptr %p
  br label %join
never:
  %self = load i32, ptr %x
  store i32 %self, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  %u = load i32, ptr %unset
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
