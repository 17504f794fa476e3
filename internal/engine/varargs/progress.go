package varargs

// Progress returns how many arguments a va_list has passed, given its bytes. It reports false if
// the list does not point into the area that this layout has at the given address.
func (l *Layout) Progress(list []byte, area uint64) (taken int, ok bool) {
	c, _ := l.ABI.decode(list)
	c.stack -= area
	if c.stack > l.Size+maxOverrun {
		return 0, false
	}
	return l.taken(c), true
}

// maxOverrun is how far past the area a list can get before reading through it stops the run.
const maxOverrun = 1 << 16
