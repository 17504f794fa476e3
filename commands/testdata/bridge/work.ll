@scale = global i32 3
@total = global i32 0
@last = global i32 5

define i32 @work(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %ab = mul i32 %a, %b
  %s = load i32, ptr @scale
  %k = add i32 %ab, %s
  %t = load i32, ptr @total
  %ki = mul i32 %k, %i
  %sum = add i32 %t, %ki
  store i32 %sum, ptr @total
  %l = load i32, ptr @last
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  %r = add i32 %sum, %l
  ret i32 %r
}

define i32 @main() {
entry:
  %slot = alloca i32
  %result = call i32 @work(i32 2, i32 5, i32 4)
  store i32 %result, ptr %slot
  ret i32 0
}
