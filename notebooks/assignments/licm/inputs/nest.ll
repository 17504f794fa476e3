define i32 @f(i32 %scale, i32 %n) {
entry:
  br label %rows
rows:
  %i = phi i32 [ 0, %entry ], [ %i.next, %row.done ]
  %before = phi i32 [ 0, %entry ], [ %sum.next, %row.done ]
  br label %columns
columns:
  %j = phi i32 [ 0, %rows ], [ %j.next, %columns ]
  %sum = phi i32 [ %before, %rows ], [ %sum.next, %columns ]
  %weight = shl i32 %scale, 2
  %row = mul i32 %i, %n
  %index = add i32 %row, %j
  %term = xor i32 %index, %weight
  %sum.next = add i32 %sum, %term
  %j.next = add i32 %j, 1
  %j.more = icmp slt i32 %j.next, %n
  br i1 %j.more, label %columns, label %row.done
row.done:
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, %n
  br i1 %i.more, label %rows, label %done
done:
  ret i32 %sum.next
}
