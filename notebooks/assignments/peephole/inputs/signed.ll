define i32 @f(i32 noundef %x, i32 noundef %y) {
  %a = sdiv exact i32 %x, 4
  %b = sdiv i32 %y, 4
  %c = xor i32 %a, %b
  ret i32 %c
}
