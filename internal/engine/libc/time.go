package libc

import (
	"fmt"
	"strings"
	"time"
)

// tm is struct tm: nine ints and, except on Windows, the zone's offset and name.
type tm struct {
	sec, min, hour, mday, mon, year, wday, yday, isdst int
	offset                                             int
	zone                                               string
}

func (t *tm) fields() []*int {
	return []*int{&t.sec, &t.min, &t.hour, &t.mday, &t.mon, &t.year, &t.wday, &t.yday, &t.isdst}
}

func brokenDown(t time.Time) tm {
	zone, offset := t.Zone()
	return tm{
		t.Second(), t.Minute(), t.Hour(), t.Day(), int(t.Month()) - 1, t.Year() - 1900,
		int(t.Weekday()), t.YearDay() - 1, int(truth(t.IsDST()).Lo), offset, zone,
	}
}

func (t *tm) in(zone *time.Location) time.Time {
	return time.Date(t.year+1900, time.Month(t.mon+1), t.mday, t.hour, t.min, t.sec, 0, zone)
}

// loadTM reads a struct tm, of which programs set only the fields that matter to the call.
func (l *Lib) loadTM(p uint64) tm {
	var t tm
	b := l.peek(p, 36)
	for i, field := range t.fields() {
		*field = int(int32(le.Uint32(b[4*i:])))
	}
	return t
}

// zoneFields returns the address and the size of tm_gmtoff, which follows nine ints. After it comes tm_zone.
func (l *Lib) zoneFields(tm uint64) (address, size uint64) {
	size = l.target.PointerSize()
	return tm + 32 + size, size
}

// loadZone reads the zone of a struct tm, and falls back on the local one.
func (l *Lib) loadZone(p uint64, t *tm) {
	t.zone, t.offset = t.in(l.zone()).Zone()
	if l.target.OS != Windows {
		offsetAt, size := l.zoneFields(p)
		t.offset = int(extend(l.load(offsetAt, size), size))
		if name := l.loadPointer(offsetAt + size); name != 0 {
			t.zone = l.text(name)
		}
	}
}

func (l *Lib) storeTM(p uint64, at time.Time) Value {
	t := brokenDown(at)
	if t.year != int(int32(t.year)) {
		l.setErrno(eoverfl)
		return Value{}
	}
	for i, field := range t.fields() {
		l.store(p+4*uint64(i), 4, uint64(*field))
	}
	if l.target.OS != Windows {
		offsetAt, size := l.zoneFields(p)
		l.store(offsetAt, size, uint64(t.offset))
		l.storePointer(offsetAt+size, l.literal(t.zone))
	}
	return word(p)
}

func (l *Lib) loadTime(p uint64, zone *time.Location) time.Time {
	size := l.target.timeSize()
	return time.Unix(extend(l.load(p, size), size), 0).In(zone)
}

// storeTimespec writes seconds, and then the rest in the given unit.
func (l *Lib) storeTimespec(p uint64, d, unit time.Duration) Value {
	size := l.target.timeSize()
	l.store(p, size, uint64(d/time.Second))
	l.store(p+size, size, uint64(d%time.Second/unit))
	return Value{}
}

func (l *Lib) sinceEpoch() time.Duration { return time.Duration(l.gate.now().UnixNano()) }

func defTime(t table) {
	defClocks(t)
	defCalendar(t)
	sleep := func(unit time.Duration) impl {
		return func(l *Lib, a []Value) Value { return l.sleep(time.Duration(a[0].Lo) * unit) }
	}
	t.def("sleep", "i:i", sleep(time.Second))
	t.def("usleep", "i:i", sleep(time.Microsecond))
	t.def("windows:Sleep", "v:i", sleep(time.Millisecond))
	t.def("nanosleep", "i:pp", func(l *Lib, a []Value) Value {
		size := l.target.timeSize()
		seconds := extend(l.load(a[0].Lo, size), size)
		nanoseconds := l.load(a[0].Lo+size, l.target.long().size())
		if seconds < 0 || nanoseconds >= 1e9 {
			return l.fail(einval)
		}
		return l.sleep(time.Duration(min(seconds, 1<<32))*time.Second + time.Duration(nanoseconds))
	})
}

func (l *Lib) sleep(d time.Duration) Value {
	l.prompt()
	l.gate.sleep(d)
	return Value{}
}

func defClocks(t table) {
	t.def("time _time64", "z:p", func(l *Lib, a []Value) Value {
		now := signed(l.gate.now().Unix())
		if a[0].Lo != 0 {
			l.store(a[0].Lo, l.target.timeSize(), now.Lo)
		}
		return now
	})
	t.def("clock", "l:", func(l *Lib, _ []Value) Value { return signed(l.gate.busy().Microseconds()) })
	t.def("windows:clock", "l:", func(l *Lib, _ []Value) Value { return signed(l.gate.elapsed().Milliseconds()) })
	t.def("times", "l:p", func(l *Lib, a []Value) Value {
		const tick = 10 * time.Millisecond
		if a[0].Lo != 0 {
			busy := l.gate.busy()
			b := l.m.Write(a[0].Lo, 4*l.target.PointerSize())
			clear(b)
			le.PutUint64(b, uint64(busy/tick))
		}
		return signed(l.sinceEpoch() / tick)
	})
	t.def("getrusage", "i:ip", func(l *Lib, a []Value) Value {
		clear(l.m.Write(a[1].Lo, 4*l.target.timeSize()+14*l.target.PointerSize()))
		return l.storeTimespec(a[1].Lo, l.gate.busy(), time.Microsecond)
	})
	t.def("gettimeofday", "i:pp", func(l *Lib, a []Value) Value {
		if a[1].Lo != 0 {
			l.store(a[1].Lo, 8, 0)
		}
		if a[0].Lo == 0 {
			return Value{}
		}
		return l.storeTimespec(a[0].Lo, l.sinceEpoch(), time.Microsecond)
	})
	t.def("clock_gettime", "i:ip", func(l *Lib, a []Value) Value {
		switch id := asInt(a[0]); {
		case id == 0 || id == 5 && l.target.OS == Linux:
			return l.storeTimespec(a[1].Lo, l.sinceEpoch(), 1)
		case id == 2 || id == 3 || id == 12 || id == 16: // the processor-time clocks of Linux and macOS
			return l.storeTimespec(a[1].Lo, l.gate.busy(), 1)
		}
		return l.storeTimespec(a[1].Lo, l.gate.elapsed(), 1)
	})
	t.def("timespec_get _timespec64_get", "i:pi", func(l *Lib, a []Value) Value {
		l.storeTimespec(a[0].Lo, l.sinceEpoch(), 1)
		return a[1]
	})
	t.def("difftime _difftime64", "d:zz", func(_ *Lib, a []Value) Value { return double(float64(int64(a[0].Lo - a[1].Lo))) })
}

func defCalendar(t table) {
	for _, f := range []struct {
		split, join string
		zone        func(*Lib) *time.Location
	}{
		{"gmtime", "timegm _mkgmtime64", func(*Lib) *time.Location { return time.FixedZone("GMT", 0) }},
		{"localtime", "mktime _mktime64", (*Lib).tzset},
	} {
		t.def(f.split+" _"+f.split+"64", "p:p", func(l *Lib, a []Value) Value {
			return l.storeTM(l.static("the result of gmtime and localtime", 56, nil), l.loadTime(a[0].Lo, f.zone(l)))
		})
		t.def(f.split+"_r", "p:pp", func(l *Lib, a []Value) Value { return l.storeTM(a[1].Lo, l.loadTime(a[0].Lo, f.zone(l))) })
		t.def("_"+f.split+"64_s", "i:pp", func(l *Lib, a []Value) Value {
			return signed(einval * errno(truth(l.storeTM(a[0].Lo, l.loadTime(a[1].Lo, f.zone(l))).Lo == 0).Lo))
		})
		t.def(f.join, "z:p", func(l *Lib, a []Value) Value {
			at := l.mktime(a[0].Lo, f.zone(l))
			return orEOF(l.storeTM(a[0].Lo, at).Lo != 0, signed(at.Unix()))
		})
	}
	t.def("tzset _tzset", "v:", func(l *Lib, _ []Value) Value {
		l.tzset()
		return Value{}
	})
	asctime := func(l *Lib, fields tm, a []Value) Value {
		p := l.static("the result of asctime and ctime", 64, nil)
		if len(l.calling.fn.Params) > 1 {
			p = a[1].Lo
		}
		l.putString(p, []byte(fields.format("%c\n")))
		return word(p)
	}
	for suffix, signature := range map[string]string{"": "p:p", "_r": "p:pp"} {
		t.def("asctime"+suffix, signature, func(l *Lib, a []Value) Value {
			l.readFields(a[0].Lo, "%c")
			return asctime(l, l.loadTM(a[0].Lo), a)
		})
		t.def("ctime"+suffix, signature, func(l *Lib, a []Value) Value {
			return asctime(l, brokenDown(l.loadTime(a[0].Lo, l.zone())), a)
		})
	}
	t["_ctime64"] = t["ctime"]
	t.def("strftime", "z:pzpp", func(l *Lib, a []Value) Value {
		layout, fields := l.text(a[2].Lo), l.loadTM(a[3].Lo)
		if strings.Contains(layout, "%z") || strings.Contains(layout, "%Z") || strings.Contains(layout, "%s") {
			l.loadZone(a[3].Lo, &fields)
		}
		l.readFields(a[3].Lo, layout)
		s := []byte(fields.format(layout))
		if length(s) >= a[1].Lo {
			return Value{}
		}
		l.separate(region{a[0].Lo, length(s) + 1}, l.stringRegion(a[2].Lo))
		l.putString(a[0].Lo, s)
		return signed(len(s))
	})
}

// format does strftime, in the C locale.
func (t *tm) format(layout string) string {
	var out []byte
	for c := (cursor{s: []byte(layout)}); c.i < len(c.s); c.i++ {
		start := c.i
		if !c.accept('%') {
			out = append(out, c.peek())
			continue
		}
		flags := string(c.run(func(b byte) bool { return strings.IndexByte("-_0^", b) >= 0 }))
		width := min(c.number(), 1024)
		c.run(func(b byte) bool { return b == 'E' || b == 'O' })
		s, ok := t.text(c.peek())
		if n, digits, fill, isNumber := t.number(c.peek()); isNumber {
			if strings.Contains(flags, "-") {
				digits = 0
			}
			s = fmt.Sprint(n)
			if strings.Contains(flags, "0") || fill == '0' && !strings.Contains(flags, "_") {
				s = fmt.Sprintf("%0*d", max(width, digits), n)
			}
			width = max(width, digits)
		} else if !ok {
			s = layout[start:min(c.i+1, len(layout))]
		}
		if strings.Contains(flags, "^") {
			s = strings.ToUpper(s)
		}
		out = append(repeat(out, ' ', width-len(s)), s...)
	}
	return string(out)
}

// text returns a conversion of strftime that is not a plain number.
func (t *tm) text(verb byte) (string, bool) {
	day, month := "?", "?"
	if 0 <= t.wday && t.wday < 7 {
		day = time.Weekday(t.wday).String()
	}
	if 0 <= t.mon && t.mon < 12 {
		month = time.Month(t.mon + 1).String()
	}
	half := [...]string{"AM", "PM"}[truth(t.hour > 11).Lo]
	if layout, ok := map[byte]string{
		'c': "%a %b %e %H:%M:%S %Y", 'D': "%m/%d/%y", 'x': "%m/%d/%y", 'F': "%Y-%m-%d",
		'T': "%H:%M:%S", 'X': "%H:%M:%S", 'R': "%H:%M", 'r': "%I:%M:%S %p",
	}[verb]; ok {
		return t.format(layout), true
	}
	s, ok := map[byte]string{
		'a': fmt.Sprintf("%.3s", day), 'A': day, 'b': fmt.Sprintf("%.3s", month), 'h': fmt.Sprintf("%.3s", month), 'B': month,
		'p': half, 'P': strings.ToLower(half), 'n': "\n", 't': "\t", '%': "%",
		'Z': t.zone, 'z': fmt.Sprintf("%+05d", t.offset/3600*100+t.offset/60%60),
	}[verb]
	return s, ok
}

// number returns a numeric conversion of strftime, with its usual width and padding.
func (t *tm) number(verb byte) (n, digits int, fill byte, ok bool) {
	year := t.year + 1900
	hour12 := (t.hour+11)%12 + 1
	monday := (t.wday + 6) % 7
	isoYear, isoWeek := time.Date(year, 1, t.yday+1, 0, 0, 0, 0, time.UTC).ISOWeek()
	if verb == 's' {
		return int(t.in(time.FixedZone("", t.offset)).Unix()), 1, ' ', true
	}
	f, ok := map[byte][3]int{
		'C': {year / 100, 2, '0'}, 'd': {t.mday, 2, '0'}, 'e': {t.mday, 2, ' '}, 'G': {isoYear, 1, '0'},
		'g': {isoYear % 100, 2, '0'}, 'H': {t.hour, 2, '0'}, 'I': {hour12, 2, '0'}, 'j': {t.yday + 1, 3, '0'},
		'k': {t.hour, 2, ' '}, 'l': {hour12, 2, ' '}, 'm': {t.mon + 1, 2, '0'}, 'M': {t.min, 2, '0'},
		'S': {t.sec, 2, '0'}, 'u': {monday + 1, 1, '0'}, 'U': {(t.yday - t.wday + 7) / 7, 2, '0'},
		'V': {isoWeek, 2, '0'}, 'w': {t.wday, 1, '0'}, 'W': {(t.yday - monday + 7) / 7, 2, '0'},
		'y': {year % 100, 2, '0'}, 'Y': {year, 1, '0'},
	}[verb]
	return f[0], f[1], byte(f[2]), ok
}
