; The operations that move lanes, and vectors in memory. vectors.out is what lli prints.
target triple = "x86_64-pc-linux-gnu"
@format = constant [13 x i8] c"%d %d %d %d\0A\00"
@x = global <4 x i32> <i32 1, i32 -2, i32 3, i32 40>
@y = global <4 x i32> <i32 5, i32 -6, i32 7, i32 8>
@two = global i32 2
declare i32 @printf(ptr, ...)

define void @show(<4 x i32> %v) {
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

define void @show_scalar(i32 %n) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %n, i32 0, i32 0, i32 0)
  ret void
}

define void @show_mask(<4 x i1> %m) {
  %v = zext <4 x i1> %m to <4 x i32>
  call void @show(<4 x i32> %v)
  ret void
}

define void @show_memory(ptr %p) {
  %v = load <4 x i32>, ptr %p
  call void @show(<4 x i32> %v)
  ret void
}

define i32 @main() {
  %p = alloca <4 x i32>
  %x = load volatile <4 x i32>, ptr @x
  %y = load volatile <4 x i32>, ptr @y
  %i = load volatile i32, ptr @two
  %m = icmp slt <4 x i32> %x, %y
  call void @show_mask(<4 x i1> %m)
  %product = mul <4 x i32> %x, %y
  call void @show(<4 x i32> %product)
  %saturated = call <4 x i32> @llvm.usub.sat.v4i32(<4 x i32> %x, <4 x i32> %y)
  call void @show(<4 x i32> %saturated)
  %selected = select <4 x i1> %m, <4 x i32> %x, <4 x i32> %y
  call void @show(<4 x i32> %selected)
  %element = extractelement <4 x i32> %x, i32 %i
  call void @show_scalar(i32 %element)
  %inserted = insertelement <4 x i32> %x, i32 77, i32 %i
  call void @show(<4 x i32> %inserted)
  %shuffled = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 7, i32 0, i32 4, i32 3>
  call void @show(<4 x i32> %shuffled)

  %bits = bitcast <4 x i1> %m to i4
  %number = zext i4 %bits to i32
  call void @show_scalar(i32 %number)
  %halves = bitcast <4 x i32> %x to <2 x i64>
  %shifted = lshr <2 x i64> %halves, <i64 16, i64 16>
  %quarters = bitcast <2 x i64> %shifted to <4 x i32>
  call void @show(<4 x i32> %quarters)

  %spliced = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %x, <4 x i32> %y, i32 -1)
  call void @show(<4 x i32> %spliced)
  %woven = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %x, <4 x i32> %y)
  %upper = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %woven, i64 4)
  call void @show(<4 x i32> %upper)
  %patched = call <8 x i32> @llvm.vector.insert.v8i32.v4i32(<8 x i32> %woven, <4 x i32> %product, i64 4)
  %parted = call { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2.v8i32(<8 x i32> %patched)
  %odd = extractvalue { <4 x i32>, <4 x i32> } %parted, 1
  call void @show(<4 x i32> %odd)
  %packed = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> %x, <4 x i1> %m, <4 x i32> %y)
  call void @show(<4 x i32> %packed)
  %unmasked = xor <4 x i1> %m, <i1 true, i1 true, i1 true, i1 true>
  %zeros = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %unmasked, i1 false)
  call void @show_scalar(i32 %zeros)
  %active = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 5)
  call void @show_mask(<4 x i1> %active)

  store <4 x i32> %y, ptr %p
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 1, <4 x i1> %m, <4 x i32> %x)
  call void @show(<4 x i32> %loaded)
  %spread = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, <4 x i1> %m, <4 x i32> %x)
  call void @show(<4 x i32> %spread)
  %indices = and <4 x i32> %x, <i32 3, i32 3, i32 3, i32 3>
  %places = getelementptr inbounds i32, ptr %p, <4 x i32> %indices
  %gathered = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %places, i32 1, <4 x i1> %m, <4 x i32> %x)
  call void @show(<4 x i32> %gathered)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %x, ptr %p, i32 1, <4 x i1> %m)
  call void @show_memory(ptr %p)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %product, ptr %p, <4 x i1> %m)
  call void @show_memory(ptr %p)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %y, <4 x ptr> %places, i32 1, <4 x i1> %m)
  call void @show_memory(ptr %p)
  store <4 x i1> %unmasked, ptr %p
  %back = load <4 x i1>, ptr %p
  call void @show_mask(<4 x i1> %back)

  store <4 x i32> %y, ptr %p
  atomicrmw nand ptr %p, i32 3 seq_cst
  call void @show_memory(ptr %p)
  atomicrmw uinc_wrap ptr %p, i32 9 seq_cst
  call void @show_memory(ptr %p)
  atomicrmw udec_wrap ptr %p, i32 9 seq_cst
  call void @show_memory(ptr %p)
  atomicrmw umin ptr %p, i32 %i seq_cst
  call void @show_memory(ptr %p)
  ret i32 0
}

declare <4 x i32> @llvm.usub.sat.v4i32(<4 x i32>, <4 x i32>)
declare <4 x i32> @llvm.vector.splice.v4i32(<4 x i32>, <4 x i32>, i32)
declare <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32>, <4 x i32>)
declare { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2.v8i32(<8 x i32>)
declare <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32>, i64)
declare <8 x i32> @llvm.vector.insert.v8i32.v4i32(<8 x i32>, <4 x i32>, i64)
declare <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32>, <4 x i1>, <4 x i32>)
declare i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1>, i1)
declare <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32, i32)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.masked.expandload.v4i32(ptr, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
declare void @llvm.masked.compressstore.v4i32(<4 x i32>, ptr, <4 x i1>)
declare void @llvm.masked.scatter.v4i32.v4p0(<4 x i32>, <4 x ptr>, i32, <4 x i1>)
