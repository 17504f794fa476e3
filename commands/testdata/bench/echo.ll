declare i32 @getchar()
declare i32 @putchar(i32)
declare i32 @puts(ptr)

define i32 @main(i32 %argc, ptr %argv) {
  %at = getelementptr ptr, ptr %argv, i32 1
  %first = load ptr, ptr %at
  call i32 @puts(ptr %first)
  %c = call i32 @getchar()
  call i32 @putchar(i32 %c)
  call i32 @putchar(i32 10)
  ret i32 0
}
