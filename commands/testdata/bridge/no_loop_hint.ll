; As rustc writes it: the loop has no !llvm.loop, and its test comes from an iterator that is inlined later.
target triple = "x86_64-unknown-linux-gnu"

define internal i1 @more(i64 %i, i64 %n) !dbg !6 {
  %more = icmp ult i64 %i, %n, !dbg !7
  ret i1 %more, !dbg !7
}

define i32 @total(ptr %v, i64 %n) !dbg !4 {
start:
  br label %head, !dbg !8
head:
  %i = phi i64 [ 0, %start ], [ %next, %body ]
  %sum = phi i32 [ 0, %start ], [ %added, %body ]
  %go = call i1 @more(i64 %i, i64 %n), !dbg !9
  br i1 %go, label %body, label %done, !dbg !11
body:
  %at = getelementptr i32, ptr %v, i64 %i, !dbg !10
  %x = load i32, ptr %at, !dbg !10
  %added = add i32 %sum, %x, !dbg !10
  %next = add i64 %i, 1, !dbg !10
  br label %head, !dbg !10
done:
  ret i32 %sum, !dbg !10
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "total.rs", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "total", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DIFile(filename: "iter.rs", directory: "")
!6 = distinct !DISubprogram(name: "more", file: !5, line: 70, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocation(line: 71, scope: !6)
!8 = !DILocation(line: 3, column: 5, scope: !4)
!9 = !DILocation(line: 3, column: 14, scope: !4)
!10 = !DILocation(line: 4, scope: !4)
!11 = !DILocation(line: 71, scope: !6, inlinedAt: !9)
