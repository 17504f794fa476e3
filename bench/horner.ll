; Already in SSA form, with the test at the bottom. It needs no compiler.
@a = global i64 3
@b = global i64 5
@total = global i64 0
@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)

define void @evaluate(i64 %n, i64 %c) {
entry:
  br label %loop
loop:
  %x = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a = load i64, ptr @a
  %b = load i64, ptr @b
  %ac = mul i64 %a, %c
  %lead = mul i64 %ac, %x
  %inner = add i64 %lead, %b
  %y = mul i64 %inner, %x
  %old = load i64, ptr @total
  %new = add i64 %old, %y
  store i64 %new, ptr @total
  %next = add i64 %x, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call void @evaluate(i64 20000, i64 7)
  %total = load i64, ptr @total
  call i32 (ptr, ...) @printf(ptr @format, i64 %total)
  ret i32 0
}
