; Assembly with no instructions passes each input to the output that is tied to it.
@format = constant [16 x i8] c"%d %d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %slot = alloca i32
  %kept = alloca i32
  store i32 5, ptr %kept
  %one = call i32 asm "", "=r,0"(i32 1)
  %pair = call { i32, i32 } asm sideeffect "", "=r,=r,r,1,0,~{memory}"(i32 9, i32 3, i32 2)
  call void asm sideeffect "", "=*imr,=*m,0,*m"(ptr elementtype(i32) %slot, ptr elementtype(i32) %kept, i32 4, ptr elementtype(i32) %kept)
  %two = extractvalue { i32, i32 } %pair, 0
  %three = extractvalue { i32, i32 } %pair, 1
  %four = load i32, ptr %slot
  %five = load i32, ptr %kept
  call i32 (ptr, ...) @printf(ptr @format, i32 %one, i32 %two, i32 %three, i32 %four, i32 %five)
  ret i32 0
}
