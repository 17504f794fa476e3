define i32 @wait(ptr %flag, ptr %out, i32 %v) {
entry:
  br label %test
test:
  %ready = load i1, ptr %flag
  br i1 %ready, label %done, label %body
body:
  store i32 %v, ptr %out
  br label %latch
latch:
  br label %test
done:
  ret i32 %v
}

define void @two_entries(ptr %p, ptr %q, i32 %v, i1 %c) {
entry:
  br i1 %c, label %ping, label %pong
ping:
  store i32 %v, ptr %p
  br label %pong
pong:
  %more = load i1, ptr %q
  br i1 %more, label %ping, label %done
done:
  ret void
}

define void @endless(ptr %p, i32 %v) {
entry:
  br label %spin
spin:
  store i32 %v, ptr %p
  br label %spin
}
