@a = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@b = global [4 x i32] [i32 5, i32 6, i32 7, i32 8]
@c = global [4 x i32] zeroinitializer
@pool = global [8 x i32] [i32 9, i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2]
@mine = global [4 x i32] zeroinitializer
@table = constant [4 x i32] [i32 11, i32 22, i32 33, i32 44]
@slot = global ptr null
@format = private constant [22 x i8] c"%d %d %d %d %d %d %d\0A\00"

declare i32 @printf(ptr, ...)
declare void @exit(i32)
declare noalias ptr @calloc(i64, i64)
declare void @free(ptr nocapture)
declare i32 @llvm.smax.i32(i32, i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; bump writes @a, and whatever has been leaked through @slot.
define void @bump() {
  %old = load i32, ptr @a
  %new = add i32 %old, 1
  store i32 %new, ptr @a
  %leaked = load ptr, ptr @slot
  store i32 %old, ptr %leaked
  ret void
}

define i32 @peek() nounwind willreturn memory(read) {
  %leaked = load ptr, ptr @slot
  %x = load i32, ptr %leaked
  %y = load i32, ptr @b
  %sum = add i32 %x, %y
  ret i32 %sum
}

define void @poke(ptr nocapture %p, i32 %v) nounwind willreturn memory(argmem: write) {
  store i32 %v, ptr %p
  ret void
}

define i32 @mix(i32 %x) nounwind willreturn memory(none) {
  %y = mul i32 %x, 40503
  ret i32 %y
}

define i32 @digest(ptr nocapture %p) nounwind willreturn memory(argmem: read) {
  %all = load <4 x i32>, ptr %p, align 4
  %weighted = mul <4 x i32> %all, <i32 1, i32 101, i32 10007, i32 1000003>
  %w = extractelement <4 x i32> %weighted, i32 0
  %x = extractelement <4 x i32> %weighted, i32 1
  %y = extractelement <4 x i32> %weighted, i32 2
  %z = extractelement <4 x i32> %weighted, i32 3
  %wx = add i32 %w, %x
  %yz = add i32 %y, %z
  %sum = add i32 %wx, %yz
  ret i32 %sum
}

define void @print(i32 %result, i32 %mine) {
  %a = call i32 @digest(ptr @a)
  %b = call i32 @digest(ptr @b)
  %c = call i32 @digest(ptr @c)
  %low = call i32 @digest(ptr @pool)
  %high = call i32 @digest(ptr getelementptr (i8, ptr @pool, i64 16))
  %n = call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %a, i32 %b, i32 %c, i32 %low, i32 %high, i32 %mine)
  ret void
}

define void @report(i32 %result) {
  %mine = call i32 @digest(ptr @mine)
  call void @print(i32 %result, i32 %mine)
  ret void
}

define void @quitIfZero(i32 %d) nounwind {
  %zero = icmp eq i32 %d, 0
  br i1 %zero, label %quit, label %done
quit:
  call void @print(i32 0, i32 0)
  call void @exit(i32 0)
  unreachable
done:
  ret void
}
