package loopgen

// value returns an i32 that can be used here, most often a recent one.
func (g *generator) value() string {
	if g.chance(50) {
		return g.pick(g.values[max(len(g.values)-3, 0):]...)
	}
	return g.pick(g.values...)
}

func (g *generator) fold(v string) {
	g.sum = g.def("add i32 %s, %s", g.def("mul i32 %s, 31", g.sum), v)
}

// keep makes a value available, and usually uses it at once.
func (g *generator) keep(v string) {
	g.values = append(g.values, v)
	if g.chance(65) {
		g.fold(v)
	}
}

// address returns a pointer to four bytes or more that may be read and written.
func (g *generator) address() string {
	base := g.pick(g.places...)
	switch n := g.rand.IntN(100); {
	case n < 8:
		return "%scalar"
	case n < 14:
		return g.def("load ptr, ptr @slot")
	case n < 24:
		return g.def("getelementptr inbounds i32, ptr %s, i32 %s", base, g.def("and i32 %s, 3", g.value()))
	case n < 30:
		row := g.def("getelementptr inbounds [2 x i32], ptr %s, i32 %s", base, g.def("and i32 %s, 1", g.value()))
		return g.def("getelementptr inbounds [2 x i32], ptr %s, i64 0, i64 %d", row, g.rand.IntN(2))
	case n < 65:
		return g.def("getelementptr inbounds i32, ptr %s, i64 %d", base, g.rand.IntN(4))
	}
	return base
}

func (g *generator) statement() {
	g.budget--
	switch n := g.rand.IntN(100); {
	case n < 12:
		g.keep(g.def("%s i32 %s, %s", g.pick("add", "sub", "mul", "xor"), g.value(), g.value()))
	case n < 30:
		g.keep(g.def("load i32, ptr %s", g.address()))
	case n < 40:
		g.line("store i32 %s, ptr %s", g.pick(g.value(), g.sum), g.address())
	case n < 52:
		at := g.address()
		g.line("store i32 %s, ptr %s", g.def("add i32 %s, %s", g.def("load i32, ptr %s", at), g.value()), at)
	case n < 57:
		g.oddAccess()
	case n < 66:
		g.call()
	case n < 78:
		g.guarded()
	case n < 84 && len(g.loops) > 0:
		g.breakOut()
	case n < 92 && g.budget > 0:
		g.when(g.condition(), func() { g.statements(3) })
	case len(g.loops) < 3 && g.budget > 0:
		g.loop()
	}
}

// oddAccess is one of another width, or a volatile or atomic one.
func (g *generator) oddAccess() {
	base := g.pick(g.places...)
	switch g.rand.IntN(6) {
	case 0:
		g.keep(g.def("zext i8 %s to i32", g.def("load i8, ptr %s", g.def("getelementptr i8, ptr %s, i64 %d", base, g.rand.IntN(16)))))
	case 1:
		g.line("store i8 %s, ptr %s", g.def("trunc i32 %s to i8", g.sum), g.def("getelementptr i8, ptr %s, i64 %d", base, g.rand.IntN(16)))
	case 2:
		g.line("store i64 %s, ptr %s, align 4", g.def("sext i32 %s to i64", g.sum), base)
	case 3:
		g.keep(g.def("load volatile i32, ptr %s", base))
	case 4:
		g.keep(g.def("atomicrmw add ptr %s, i32 3 seq_cst", base))
	default:
		g.line("store ptr %s, ptr @slot", g.pick("%leaked", "%p", "@b"))
	}
}

func (g *generator) call() {
	switch g.rand.IntN(8) {
	case 0:
		g.line("call void @bump()")
	case 1:
		g.keep(g.def("call i32 @peek()"))
	case 2:
		g.line("call void @poke(ptr %s, i32 %s)", g.address(), g.value())
	case 3:
		g.keep(g.def("call i32 @digest(ptr %s)", g.pick(g.places...)))
	case 4:
		g.keep(g.def("call i32 @mix(i32 %s)", g.value()))
	case 5:
		g.keep(g.def("call i32 @llvm.smax.i32(i32 %s, i32 %s)", g.value(), g.value()))
	case 6:
		g.line("call void @llvm.memmove.p0.p0.i64(ptr %s, ptr %s, i64 %s, i1 false)", g.pick(g.places...), g.pick(g.places...), g.pick("2", "8", "16"))
	default:
		g.line("call void @llvm.memset.p0.i64(ptr %s, i8 9, i64 3, i1 false)", g.address())
	}
}

// guarded writes something that is safe only where it stands.
func (g *generator) guarded() {
	switch n := g.rand.IntN(8); {
	case n == 0:
		g.when(g.def("icmp ne i32 %%d, 0"), func() { g.keep(g.def("%s i32 %%x, %%d", g.pick("udiv", "urem"))) })
	case n == 1:
		g.when(g.def("icmp ne i32 %%x, -2147483648"), func() { g.keep(g.def("%s i32 %%x, -1", g.pick("sdiv", "srem"))) })
	case n == 2:
		g.when(g.def("icmp ne ptr %%maybe, null"), func() { g.keep(g.def("load i32, ptr %%maybe")) })
	case n == 3:
		g.when("%writable", func() { g.line("store i32 %s, ptr %%rom", g.value()) })
	case n == 4:
		g.when(g.def("icmp ult i32 %%x, 4"), func() {
			g.keep(g.def("load i32, ptr %s", g.def("getelementptr i32, ptr %s, i32 %%x", g.pick("@a", "%local"))))
		})
	case n == 5 && len(g.loops) > 0:
		stay := g.name("stay")
		g.leave(g.loops[len(g.loops)-1], g.def("icmp sle i32 %%d, 0"), true, stay)
		g.label(stay)
		g.keep(g.def("sdiv i32 %%x, %%d"))
	case n == 6 && g.mayQuit:
		g.line("call void @quitIfZero(i32 %%d)")
		g.keep(g.def("udiv i32 %%x, %%d"))
	default:
		g.keep(g.def("udiv i32 %s, %s", g.value(), g.def("or i32 %s, 1", g.value())))
	}
}
