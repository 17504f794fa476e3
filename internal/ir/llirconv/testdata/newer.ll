; Intrinsics and constants that LLVM 14 or llir/llvm lacks, on values where a slip would show.
@values = constant [12 x double] [double 0.0, double -0.0, double 0x1, double 0x800FFFFFFFFFFFFF, double 0x0010000000000000,
  double -1.5, double 0x7FEFFFFFFFFFFFFF, double 0x7FF0000000000000, double 0xFFF0000000000000,
  double 0x7FF0000000000001, double 0xFFF8000000000000, double 0x7FF8000000000123]
@quad = constant fp128 0xL00000000000000013FFF000000000000
@format = constant [32 x i8] c"%llx %d%d%d%d%d %d %d %g %d %g\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main(i32 %argc, ptr %argv) {
entry:
  %slot = alloca <4 x i32>
  call void @llvm.lifetime.start.p0(ptr %slot)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr nuw double, ptr @values, i32 %i
  %x = load double, ptr %at
  %bits = load i64, ptr %at
  %wide = fpext double %x to x86_fp80
  %c0 = call i1 @llvm.is.fpclass.f64(double %x, i32 341)
  %c1 = call i1 @llvm.is.fpclass.f64(double %x, i32 614)
  %c2 = call i1 @llvm.is.fpclass.f64(double %x, i32 120)
  %c3 = call i1 @llvm.is.fpclass.f64(double %x, i32 896)
  %c4 = call i1 @llvm.is.fpclass.f80(x86_fp80 %wide, i32 267)
  %d0 = zext nneg i1 false to i32
  %d1 = zext i1 %c1 to i32
  %d2 = zext i1 %c2 to i32
  %d3 = zext i1 %c3 to i32
  %d4 = zext i1 %c4 to i32
  %d5 = select i1 %c0, i32 1, i32 %d0
  %signed = call i32 @llvm.scmp.i32.i64(i64 %bits, i64 1)
  %unsigned = call i32 @llvm.ucmp.i32.i64(i64 %bits, i64 1)
  %small = sitofp i32 %i to double
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %small)
  %fraction = extractvalue { double, i32 } %parts, 0
  %exponent = extractvalue { double, i32 } %parts, 1
  %tangent = call double @llvm.tan.f64(double %small)
  call i32 (ptr, ...) @printf(ptr @format, i64 %bits, i32 %d5, i32 %d1, i32 %d2, i32 %d3, i32 %d4, i32 %signed, i32 %unsigned, double %fraction, i32 %exponent, double %tangent)
  %next = add i32 %i, 1
  %more = icmp samesign ult i32 %next, 12
  br i1 %more, label %loop, label %done
done:
  call void @llvm.masked.store.v4i32.p0(<4 x i32> splat (i32 1), ptr align 4 %slot, <4 x i1> splat (i1 true))
  %low = load i32, ptr @quad
  %one = load i32, ptr %slot
  %zero = sub i32 %low, %one
  ret i32 %zero
}
