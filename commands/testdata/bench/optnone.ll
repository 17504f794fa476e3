define i32 @main() noinline optnone {
  ret i32 0
}
