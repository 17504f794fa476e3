; A whole program, for the example of bench.
@scale = global i32 3

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %scale = load i32, ptr @scale
  %square = mul i32 %scale, %scale
  %more = add i32 %sum, %square
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 10
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
