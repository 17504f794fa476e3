define i32 @f(i32 noundef %x, i32 noundef %y) {
  %a = add i32 %x, %y
  %b = sub i32 %a, %y
  %c = sub i32 %b, %y
  %d = add i32 %y, %c
  ret i32 %d
}
