define i32 @f(i32 noundef %x, i32 noundef %y) {
  %a = add i32 %x, 0
  %b = mul i32 1, %a
  %c = sub i32 %y, 0
  %d = xor i32 %b, %c
  ret i32 %d
}
