; What hand-written IR can do and C cannot. It prints what lli does.
%odd = type <{ i8, ptr, i24 }>
@"a name" = global i32 5
@class = constant [14 x i8] c"??/ \22%d\22 %g\0A\00\00"
@line = constant [16 x i8] c"%lld %lld %lld\0A\00"
@packed = internal global %odd <{ i8 1, ptr getelementptr (i8, ptr @later, i64 4), i24 -2 }>
@later = internal global [2 x i32] [i32 8, i32 -9]
@self = internal constant { ptr, i64 } { ptr @self, i64 ptrtoint (ptr @twice to i64) }
@nan = global double 0xFFF4000000000123
@tenth = global x86_fp80 0xK3FFBCCCCCCCCCCCCCCCD
@nothing = global {} zeroinitializer
@flag = global i1 true

declare i32 @printf(ptr, ...)
declare extern_weak void @absent()
declare void @llvm.va_start(ptr)

define void @show(i64 %a, i64 %b, i64 %c) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %a, i64 %b, i64 %c)
  ret void
}

define internal i64 @twice(i64 %int) {
  %"ir" = add i64 %int, %int
  ret i64 %"ir"
}

define internal i64 @memcpy(i64 %ptr) {
  %Ptr = sub i64 0, %ptr
  ret i64 %Ptr
}

define i64 @"no.fixed"(...) {
goto:
  %list = alloca [3 x i64]
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, i64
  %b = va_arg ptr %list, double
  %c = va_arg ptr %list, i32
  %b.int = fptosi double %b to i64
  %c.long = sext i32 %c to i64
  %ab = mul i64 %a, %b.int
  %r = add i64 %ab, %c.long
  ret i64 %r
}

define { i1, [2 x i16], float, i200 } @many(i200 %w, i3 %n) {
  %s = sext i3 %n to i16
  %a = insertvalue { i1, [2 x i16], float, i200 } { i1 true, [2 x i16] [i16 -1, i16 0], float -1.5, i200 0 }, i16 %s, 1, 1
  %b = insertvalue { i1, [2 x i16], float, i200 } %a, i200 %w, 3
  ret { i1, [2 x i16], float, i200 } %b
}

define i64 @pick(i100 %x, i1 %b) {
entry:
  switch i100 %x, label %other [ i100 -1, label %done  i100 3, label %other ]
other:
  switch i1 %b, label %done [ i1 true, label %last ]
last:
  br label %done
done:
  %r = phi i64 [ 1, %entry ], [ 2, %other ], [ -9223372036854775808, %last ]
  ret i64 %r
}

; The sum overflows, which is harmless since it is not used then.
define i64 @speculated(i32 %x) {
  %sum = add nsw i32 %x, 1
  %top = icmp eq i32 %x, 2147483647
  %safe = select i1 %top, i32 -1, i32 %sum
  %r = sext i32 %safe to i64
  ret i64 %r
}

define void @main() {
  %n = load i32, ptr @"a name"
  %h = sitofp i32 %n to half
  %third = fdiv half %h, 0xH4200
  %minus = fneg half %third
  %d = fpext half %minus to double
  call i32 (ptr, ...) @printf(ptr @class, i32 %n, double %d)

  %o = load %odd, ptr @packed
  %p = extractvalue %odd %o, 1
  %v = load i32, ptr %p
  %v.long = sext i32 %v to i64
  %i24 = extractvalue %odd %o, 2
  %i24.long = sext i24 %i24 to i64
  %again = load ptr, ptr @self
  %f.at = getelementptr i64, ptr %again, i64 1
  %f = load ptr, ptr %f.at
  %doubled = call i64 %f(i64 21)
  call void @show(i64 %v.long, i64 %i24.long, i64 %doubled)

  %bits = load i64, ptr @nan
  %mantissa = load i64, ptr @tenth
  %there = icmp ne ptr @absent, null
  %flag = load i1, ptr @flag
  %both = xor i1 %there, %flag
  %both.long = sext i1 %both to i64
  call void @show(i64 %bits, i64 %mantissa, i64 %both.long)

  %negated = call i64 @memcpy(i64 4)
  %variadic = call i64 (...) @"no.fixed"(i64 6, double 7.0, i32 -2)
  %m = call { i1, [2 x i16], float, i200 } @many(i200 -5, i3 -2)
  %w = extractvalue { i1, [2 x i16], float, i200 } %m, 3
  %s = extractvalue { i1, [2 x i16], float, i200 } %m, 1, 1
  %s.wide = sext i16 %s to i200
  %product = mul i200 %w, %s.wide
  %low = trunc i200 %product to i64
  call void @show(i64 %negated, i64 %variadic, i64 %low)

  %p1 = call i64 @pick(i100 -1, i1 false)
  %p2 = call i64 @pick(i100 3, i1 true)
  %p3 = call i64 @speculated(i32 2147483647)
  call void @show(i64 %p1, i64 %p2, i64 %p3)

  %tenth = load volatile x86_fp80, ptr @tenth
  %huge = fmul x86_fp80 %tenth, 0xK40638000000000000000
  %huge.minus = fneg x86_fp80 %huge
  %unsigned = fptoui x86_fp80 %huge to i100
  %signed = fptosi x86_fp80 %huge.minus to i128
  %back = sitofp i128 %signed to x86_fp80
  %quad = fpext x86_fp80 %back to fp128
  %again.int = fptosi fp128 %quad to i128
  %c1.high = lshr i100 %unsigned, 40
  %c2.high = ashr i128 %signed, 40
  %c1 = trunc i100 %c1.high to i64
  %c2 = trunc i128 %c2.high to i64
  %c3 = trunc i128 %again.int to i64
  call void @show(i64 %c1, i64 %c2, i64 %c3)
  call void @exit(i32 0)
  unreachable
}

declare void @exit(i32)
