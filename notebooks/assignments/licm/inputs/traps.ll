define i32 @sure(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %q = udiv i32 %a, %b
  %v = xor i32 %q, %i
  %total = add i32 %sum, %v
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %total, %loop ]
  ret i32 %result
}

define i32 @guarded(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %ok = icmp ne i32 %b, 0
  br i1 %ok, label %then, label %latch
then:
  %q = udiv i32 %a, %b
  br label %latch
latch:
  %v = phi i32 [ %q, %then ], [ %i, %loop ]
  %total = add i32 %sum, %v
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %total, %latch ]
  ret i32 %result
}

define i32 @maybe_null(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %ok = icmp ne ptr %p, null
  br i1 %ok, label %then, label %latch
then:
  %q = load i32, ptr %p
  br label %latch
latch:
  %v = phi i32 [ %q, %then ], [ %i, %loop ]
  %total = add i32 %sum, %v
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %total, %latch ]
  ret i32 %result
}
