@total = global i32 0

define i32 @tally(i32 %n) {
entry:
  %old = load i32, ptr @total
  br label %update
update:
  %new = add i32 %old, 7
  store i32 %new, ptr @total
  ret i32 %n
}
