@format = constant [4 x i8] c"%f\0A\00"

declare i32 @printf(ptr, ...)

define i32 @pick(i1 %c) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %x = add i32 1, 2
  br label %join
join:
  %y = phi i32 [ 1, %yes ]
  ret i32 %x
}

define void @report(float %x) {
  call i32 (ptr, ...) @printf(ptr @format, float %x)
  ret void
}
