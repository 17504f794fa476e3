define i32 @sides(i32 %a, i32 %b, i1 %c, i1 %d) {
entry:
  %sum = add i32 %a, %b
  br i1 %c, label %left, label %right
left:
  ret i32 %sum
right:
  br i1 %d, label %first, label %second
first:
  ret i32 %a
second:
  ret i32 %b
}
