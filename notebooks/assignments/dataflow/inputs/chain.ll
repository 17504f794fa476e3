define i32 @chain(i32 %a, i32 %b, i32 %unused) {
entry:
  %sum = add i32 %a, %b
  %square = mul i32 %sum, %sum
  br label %middle
middle:
  %dead = sub i32 %square, %a
  %mixed = xor i32 %square, %b
  br label %last
last:
  %result = add i32 %mixed, %sum
  ret i32 %result
}
