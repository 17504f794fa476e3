define i32 @sum(i32 %n, i32 %k) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %s = phi i32 [ %k, %entry ], [ %more, %body ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done
body:
  %more = add i32 %s, %i
  %next = add nsw i32 %i, 2
  br label %test
done:
  ret i32 %s
}

define i32 @slots(i1 %c) {
entry:
  %x = alloca i32
  %y = alloca i32
  store i32 1, ptr %x
  store i32 2, ptr %y
  br i1 %c, label %then, label %join
then:
  store i32 3, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
dead:
  br label %join
}
