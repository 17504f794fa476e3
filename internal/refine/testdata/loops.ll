; Loops on which LICM makes each kind of move, and loops that each of its unsound options gets wrong.
@g = global i32 0
@h = global i32 0
@table = global [64 x i32] zeroinitializer
declare void @use(i32)
declare void @log(i32) memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn
declare i32 @__gxx_personality_v0(...)

; The division is sure to run.
define void @arithmetic(i32 %n, i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %product = mul nsw i32 %a, %b
  %quotient = sdiv i32 %product, %b
  %sum = add i32 %quotient, %i
  call void @use(i32 %sum)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; The body may not run at all.
define void @speculated(i32 %n, i32 %a, double %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done
body:
  %shifted = shl nuw i32 %a, 3
  %third = udiv i32 %shifted, 3
  %square = fmul double %x, %x
  %whole = fptosi double %square to i32
  %sum = add i32 %third, %whole
  call void @use(i32 %sum)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret void
}

; One choice serves for every trip.
define void @frozen(i32 %n, i32 %a) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %fixed = freeze i32 %a
  %sum = add i32 %fixed, %i
  call void @use(i32 %sum)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; A load is hoisted past stores.
define void @scaled(i32 %n, ptr noalias %out, ptr %factor) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %k = load i32, ptr %factor
  %at = getelementptr inbounds i32, ptr %out, i32 %i
  %old = load i32, ptr %at
  %new = mul i32 %old, %k
  store i32 %new, ptr %at
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; A load is hoisted past a call.
define void @logged(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr %p
  call void @log(i32 %v)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; Calls that write nothing are hoisted.
define void @calls(i32 %n, i32 %a, ptr noalias %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = call i32 @pure(i32 %a)
  %y = call i32 @peek(ptr %p)
  %sum = add i32 %x, %y
  %at = getelementptr inbounds [64 x i32], ptr @table, i32 0, i32 %i
  store i32 %sum, ptr %at
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; A store is sunk.
define void @last(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; A load is sunk.
define i32 @unused_inside(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %v = load i32, ptr %at
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret i32 %v
}

; A global is promoted.
define void @total(i32 %n, ptr noalias %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %v = load i32, ptr %at
  %old = load i32, ptr @g
  %new = add i32 %old, %v
  store i32 %new, ptr @g
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; A variable is promoted, though only some trips store to it.
define i32 @sometimes(i32 %n, i32 %a) {
entry:
  %count = alloca i32
  store i32 0, ptr %count
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done
body:
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %old = load i32, ptr %count
  %new = add i32 %old, %a
  store i32 %new, ptr %count
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  %result = load i32, ptr %count
  ret i32 %result
}

; The store goes to each exit.
define void @two_exits(i32 %n, ptr %p, i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %over = icmp sgt i32 %new, %limit
  br i1 %over, label %early, label %more
early:
  ret void
more:
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; The parts of an address change places.
define void @regrouped(i32 %n, ptr %p, i64 %column) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %row = getelementptr [8 x i32], ptr %p, i32 %i
  %at = getelementptr i32, ptr %row, i64 %column
  store i32 %i, ptr %at
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; An exception may leave the loop.
define void @handled(i32 %n, i32 %a) personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %square = mul i32 %a, %a
  invoke void @use(i32 %square) to label %fine unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  store i32 %i, ptr @g
  resume { ptr, i32 } %caught
fine:
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; Three loops, with work that belongs outside each, and a total that is promoted through them all.
define void @nest(i32 %n, i32 %a, ptr noalias %p) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %outer.latch ]
  br label %middle
middle:
  %j = phi i32 [ 0, %outer ], [ %j.next, %middle.latch ]
  br label %inner
inner:
  %k = phi i32 [ 0, %middle ], [ %k.next, %inner ]
  %scale = load i32, ptr @h
  %square = mul nsw i32 %a, %scale
  %row = mul nsw i32 %i, %n
  %cell = add nsw i32 %row, %j
  %at = getelementptr inbounds i32, ptr %p, i32 %cell
  %v = load i32, ptr %at
  %term = mul i32 %v, %square
  %old = load i32, ptr @g
  %new = add i32 %old, %term
  store i32 %new, ptr @g
  %k.next = add nsw i32 %k, 1
  %k.go = icmp slt i32 %k.next, %n
  br i1 %k.go, label %inner, label %middle.latch
middle.latch:
  %j.next = add nsw i32 %j, 1
  %j.go = icmp slt i32 %j.next, %n
  br i1 %j.go, label %middle, label %outer.latch
outer.latch:
  %i.next = add nsw i32 %i, 1
  %i.go = icmp slt i32 %i.next, %n
  br i1 %i.go, label %outer, label %done
done:
  ret void
}

; The rest are named for the unsound options. Here the body may not run.
define void @invariant_operands(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done
body:
  %q = udiv i32 1000, %d
  call void @use(i32 %q)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret void
}

; The call may not return.
define void @dominates_exits(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @use(i32 %i)
  %q = udiv i32 1000, %d
  call void @use(i32 %q)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; The pointers may be equal.
define void @same_pointer(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %q
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; The pointer may lead to the global.
define void @named_memory(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; The callee may read the global.
define void @store_to_exit(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %i, ptr @g
  call void @use(i32 %i)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}

; Each trip reads what the last one wrote.
define void @stale_load(i32 %n, ptr noalias %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr @g
  %at = getelementptr inbounds i32, ptr %out, i32 %i
  store i32 %old, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr @g
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, %n
  br i1 %go, label %loop, label %done
done:
  ret void
}
