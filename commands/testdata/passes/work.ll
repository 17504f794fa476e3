@scale = global i32 3
@total = global i32 0

define i32 @work(i32 %a, i32 %n) {
entry:
  %slot = alloca i32
  store i32 %a, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %0 = add i32 %i, 2
  %1 = load i32, ptr @scale
  %held = load i32, ptr %slot
  %k = mul i32 %held, %1
  %t = load i32, ptr @total
  %sum = add i32 %t, %k
  store i32 %sum, ptr @total
  %next = add i32 %i, 1
  %more = icmp slt i32 %0, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}
