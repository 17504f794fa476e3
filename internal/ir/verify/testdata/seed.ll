%pair = type { i32, double }
%list = type { i32, i32, ptr, ptr }

@table = internal global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 16
@format = private unnamed_addr constant [4 x i8] c"%d\0A\00"
@origin = dso_local global %pair { i32 1, double 2.5 }
@second = constant ptr getelementptr (i32, ptr @table, i64 1)
@outside = external global i64

declare i32 @printf(ptr noundef, ...)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare double @llvm.sqrt.f64(double)
declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_end.p0(ptr)

define internal signext i8 @sum(ptr noalias %a, i32 %n) nounwind {
entry:
  %empty = icmp sle i32 %n, 0
  br i1 %empty, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total = phi i32 [ 0, %entry ], [ %merged, %latch ]
  %wide = sext i32 %i to i64
  %at = getelementptr inbounds [4 x i32], ptr %a, i64 0, i64 %wide
  %x = load i32, ptr %at, align 4
  switch i32 %x, label %add [ i32 0, label %latch
                              i32 1, label %done ]
add:
  %more = add nsw i32 %total, %x
  br label %latch
latch:
  %merged = phi i32 [ %more, %add ], [ %total, %loop ]
  %next = add nuw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %merged, %latch ], [ %total, %loop ]
  %small = trunc i32 %result to i8
  ret i8 %small
}

define double @norm(%pair %p, <2 x float> %v, ...) {
  %1 = alloca %list
  call void @llvm.va_start.p0(ptr %1)
  %2 = extractvalue %pair %p, 1
  %3 = fmul fast double %2, %2
  %4 = call double @llvm.sqrt.f64(double %3)
  %5 = extractelement <2 x float> %v, i32 1
  %6 = fpext float %5 to double
  %7 = fcmp olt double %4, %6
  br i1 %7, label %8, label %10
8:
  %9 = va_arg ptr %1, double
  br label %10
10:
  %11 = select i1 %7, double %4, double 1.0
  call void @llvm.va_end.p0(ptr %1)
  ret double %11
}

define void @main() {
entry:
  %cell = alloca %pair, align 8
  call void @llvm.memset.p0.i64(ptr %cell, i8 0, i64 16, i1 false)
  %field = getelementptr %pair, ptr %cell, i32 0, i32 1
  store volatile double 0.5, ptr %field
  %byte = call signext i8 @sum(ptr @table, i32 4)
  %int = zext i8 %byte to i32
  %bits = bitcast i32 %int to float
  %address = ptrtoint ptr %cell to i64
  %old = atomicrmw add ptr @outside, i64 %address seq_cst
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %int)
  ret void
}
