@env = global [64 x i64] zeroinitializer, align 16
@cell = global i32 0
@bytes = global [512 x i8] zeroinitializer
@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @longjmp(ptr, i32) noreturn nounwind
declare void @exit(i32) noreturn nounwind

define dso_local void @show(i32 %x) nounwind {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define dso_local void @jumpAt(i32 %i, i32 %at) nounwind {
  %now = icmp eq i32 %i, %at
  br i1 %now, label %jump, label %stay
jump:
  call void @longjmp(ptr @env, i32 1)
  unreachable
stay:
  ret void
}

; Nothing else reaches %p while this runs, but the caller reads it after the jump.
define dso_local void @countThrough(ptr noalias %p) nounwind {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  call void @jumpAt(i32 %i, i32 3)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The division by zero is never reached.
define dso_local i32 @exitInLoop(ptr %p) nounwind {
entry:
  %zero = ptrtoint ptr null to i32
  br label %loop
loop:
  store i32 3, ptr %p
  call void @showAndExit()
  %never = udiv i32 1, %zero
  store i32 %never, ptr %p
  br label %loop
}

define dso_local void @showAndExit() nounwind {
  %x = load i32, ptr @cell
  call void @show(i32 %x)
  call void @exit(i32 0)
  unreachable
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
