define i32 @f(i32 noundef %x, i32 noundef %y) {
  %a = mul i32 %x, 15
  %b = mul i32 %y, 17
  %c = xor i32 %a, %b
  ret i32 %c
}
