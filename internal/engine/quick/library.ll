; Library functions that programs call so often, for so little work, that leaving WebAssembly would
; cost more than the work. Each stands in for the libc function of the same name after "quick.",
; and gives the same results. memory.go describes the free lists.

@quick.lists = external global [64 x ptr]
@quick.sizes = external global [65536 x i16]

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define ptr @quick.malloc(i64 %size) {
  %last = sub i64 %size, 1
  %small = icmp ult i64 %last, 512
  br i1 %small, label %look, label %host
look:
  %class = lshr i64 %last, 4
  %list = getelementptr ptr, ptr @quick.lists, i64 %class
  %block = load ptr, ptr %list
  %any = icmp ne ptr %block, null
  br i1 %any, label %take, label %host
take:
  %mark = getelementptr i8, ptr %block, i64 8
  store i64 0, ptr %mark
  %next = load ptr, ptr %block
  store ptr %next, ptr %list
  ret ptr %block
host:
  %other = call ptr @malloc(i64 %size)
  ret ptr %other
}

define void @quick.free(ptr %block) {
  %address = ptrtoint ptr %block to i64
  %low = trunc i64 %address to i32
  %page = lshr i32 %low, 16
  %entry = getelementptr i16, ptr @quick.sizes, i32 %page
  %size16 = load i16, ptr %entry
  %size = zext i16 %size16 to i32
  %last = sub i32 %size, 1
  %small = icmp ult i32 %last, 512
  br i1 %small, label %look, label %host
look:
  %offset = and i32 %low, 65535
  %within = urem i32 %offset, %size
  %mark = getelementptr i8, ptr %block, i64 8
  %found = load i64, ptr %mark
  %freed = xor i64 %address, u0x5EE0F7EE5EE0F7EE
  %twice = icmp eq i64 %found, %freed
  %inside = icmp ne i32 %within, 0
  %wrong = or i1 %twice, %inside
  br i1 %wrong, label %host, label %give
give:
  %class = lshr i32 %last, 4
  %list = getelementptr ptr, ptr @quick.lists, i32 %class
  %next = load ptr, ptr %list
  store i64 %freed, ptr %mark
  store ptr %next, ptr %block
  store ptr %block, ptr %list
  ret void
host:
  call void @free(ptr %block)
  ret void
}

define i64 @quick.strlen(ptr %s) {
  br label %loop
loop:
  %n = phi i64 [ 0, %0 ], [ %next, %loop ]
  %p = getelementptr i8, ptr %s, i64 %n
  %c = load i8, ptr %p
  %next = add i64 %n, 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %done
done:
  ret i64 %n
}

define i32 @quick.strcmp(ptr %a, ptr %b) {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %same ]
  %p = getelementptr i8, ptr %a, i64 %i
  %q = getelementptr i8, ptr %b, i64 %i
  %c = load i8, ptr %p
  %d = load i8, ptr %q
  %equal = icmp eq i8 %c, %d
  br i1 %equal, label %same, label %done
same:
  %next = add i64 %i, 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %done
done:
  %x = zext i8 %c to i32
  %y = zext i8 %d to i32
  %difference = sub i32 %x, %y
  ret i32 %difference
}

; The merge sort of glibc, which compares the same pairs as libc's qsort, in the same order.
define void @quick.qsort(ptr %base, i64 %count, i64 %size, ptr %compare) {
  %half = lshr i64 %count, 1
  %bytes = mul i64 %half, %size
  %none = icmp eq i64 %bytes, 0
  br i1 %none, label %done, label %work
work:
  %total = mul i64 %count, %size
  %spare = call ptr @malloc(i64 %total)
  call void @sort(ptr %base, i64 %count, i64 %size, ptr %compare, ptr %spare)
  call void @free(ptr %spare)
  br label %done
done:
  ret void
}

define void @sort(ptr %base, i64 %count, i64 %size, ptr %compare, ptr %spare) {
  %one = icmp ult i64 %count, 2
  br i1 %one, label %done, label %split
split:
  %half = lshr i64 %count, 1
  %rest = sub i64 %count, %half
  %first = mul i64 %half, %size
  %total = mul i64 %count, %size
  %middle = getelementptr i8, ptr %base, i64 %first
  %end = getelementptr i8, ptr %base, i64 %total
  call void @sort(ptr %base, i64 %half, i64 %size, ptr %compare, ptr %spare)
  call void @sort(ptr %middle, i64 %rest, i64 %size, ptr %compare, ptr %spare)
  br label %merge
merge:
  %left = phi ptr [ %base, %split ], [ %left.next, %moved ]
  %right = phi ptr [ %middle, %split ], [ %right.next, %moved ]
  %filled = phi i64 [ 0, %split ], [ %filled.next, %moved ]
  %order = call i32 %compare(ptr %left, ptr %right)
  %keep = icmp sle i32 %order, 0
  %from = select i1 %keep, ptr %left, ptr %right
  %to = getelementptr i8, ptr %spare, i64 %filled
  switch i64 %size, label %any [ i64 4, label %four  i64 8, label %eight  i64 12, label %twelve  i64 16, label %sixteen ]
four:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  br label %moved
eight:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
  br label %moved
twelve:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 12, i1 false)
  br label %moved
sixteen:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 16, i1 false)
  br label %moved
any:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  br label %moved
moved:
  %after = getelementptr i8, ptr %from, i64 %size
  %left.next = select i1 %keep, ptr %after, ptr %left
  %right.next = select i1 %keep, ptr %right, ptr %after
  %filled.next = add i64 %filled, %size
  %left.more = icmp ne ptr %left.next, %middle
  %right.more = icmp ne ptr %right.next, %end
  %more = and i1 %left.more, %right.more
  br i1 %more, label %merge, label %finish
finish:
  %m = ptrtoint ptr %middle to i64
  %l = ptrtoint ptr %left.next to i64
  %tail = sub i64 %m, %l
  %tail.to = getelementptr i8, ptr %spare, i64 %filled.next
  call void @llvm.memcpy.p0.p0.i64(ptr %tail.to, ptr %left.next, i64 %tail, i1 false)
  %merged = add i64 %filled.next, %tail
  call void @llvm.memcpy.p0.p0.i64(ptr %base, ptr %spare, i64 %merged, i1 false)
  br label %done
done:
  ret void
}
