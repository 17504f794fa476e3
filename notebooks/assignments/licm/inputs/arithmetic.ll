define i32 @f(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %ab = mul i32 %a, %b
  %k = add i32 %ab, 7
  %v = xor i32 %k, %i
  %total = add i32 %sum, %v
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %total, %loop ]
  ret i32 %result
}
