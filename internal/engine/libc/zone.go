package libc

import (
	"strings"
	"time"
)

// zone returns the local time zone: the one that the program's TZ names, or else the system's.
func (l *Lib) zone() *time.Location {
	i := l.findEnv("TZ")
	if i < 0 {
		return time.Local
	}
	name := strings.TrimPrefix(l.text(l.env[i]+uint64(len("TZ="))), ":")
	if l.lastZone == nil || name != l.lastZoneName {
		l.lastZone = zoneNamed(name)
		l.lastZoneName = name
	}
	return l.lastZone
}

// zoneNamed reads a name of the time zone database, such as Europe/Paris, or a rule of POSIX, such
// as CET-1CEST,M3.5.0,M10.5.0/3. Anything else is universal time, under the letters that it begins with.
func zoneNamed(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err == nil {
		return zone
	}
	letters := cursor{s: []byte(name)}
	abbreviation := string(letters.run(isAlpha))
	// Go reads such a rule only at the end of a zone file (RFC 8536), so this makes a file with nothing else.
	header := func(zones, characters byte) string {
		return "TZif2" + strings.Repeat("\x00", 15+19) + string([]byte{zones, 0, 0, 0, characters})
	}
	abbreviation = abbreviation[:min(len(abbreviation), 100)]
	file := header(0, 0) + header(1, byte(len(abbreviation)+1)) + "\x00\x00\x00\x00\x00\x00" + abbreviation + "\x00\n" + name + "\n"
	zone, err = time.LoadLocationFromTZData(name, []byte(file))
	if err != nil {
		return time.UTC
	}
	return zone
}

// seasons returns a moment of standard time and one of summer time, near a given one. In a zone
// without summer time both are of standard time.
func seasons(near time.Time) (standard, summer time.Time) {
	january := time.Date(near.Year(), time.January, 15, 0, 0, 0, 0, near.Location())
	july := january.AddDate(0, 6, 0)
	if january.IsDST() {
		return july, january
	}
	return january, july
}

// zoneVariable returns the address of tzname, timezone or daylight.
func (l *Lib) zoneVariable(name string) uint64 {
	return l.static(name, 16, func(p uint64) {
		if name == "tzname" {
			l.storePointer(p, l.literal("GMT"))
			l.storePointer(p+l.target.PointerSize(), l.literal("GMT"))
		}
	})
}

// tzset sets the variables that describe the local zone, and returns it.
func (l *Lib) tzset() *time.Location {
	zone := l.zone()
	if zone == l.describedZone {
		return zone
	}
	l.describedZone = zone
	standard, summer := seasons(l.gate.now().In(zone))
	standardName, offset := standard.Zone()
	summerName, _ := summer.Zone()
	l.storePointer(l.zoneVariable("tzname"), l.literal(standardName))
	l.storePointer(l.zoneVariable("tzname")+l.target.PointerSize(), l.literal(summerName))
	l.store(l.zoneVariable("timezone"), 8, uint64(-offset))
	l.store(l.zoneVariable("daylight"), 4, truth(summer.IsDST()).Lo)
	return zone
}

// mktime returns the moment that the struct tm at p stands for. Its tm_isdst matters, and so must
// have been set, only in a zone with summer time.
func (l *Lib) mktime(p uint64, zone *time.Location) time.Time {
	l.m.Read(p, 24)
	fields := l.loadTM(p)
	at := fields.in(zone)
	standard, summer := seasons(at)
	if !summer.IsDST() {
		return at
	}
	isSummer := int32(l.load(p+32, 4))
	if isSummer < 0 || isSummer > 0 == at.IsDST() {
		return at
	}
	_, offset := standard.Zone()
	if isSummer > 0 {
		_, offset = summer.Zone()
	}
	return fields.in(time.FixedZone("", offset)).In(zone)
}

// fieldsRead gives, for each field of a struct tm up to tm_yday, the conversions of strftime that depend on it.
var fieldsRead = [...]string{"ScTXrs", "McTXRrs", "HIklpPcTXRrs", "decDxFs", "bBhmcDxFs", "CyYcDxFGgVs", "aAuwUWGgVc", "jUWGgV"}

// readFields reads, so that they are checked, the fields of the struct tm at p that a format shows.
func (l *Lib) readFields(p uint64, layout string) {
	for _, conversion := range strings.Split(strings.ReplaceAll(layout, "%%", ""), "%")[1:] {
		verb := strings.TrimLeft(conversion, "-_^0123456789EO")
		for i, verbs := range fieldsRead {
			if verb != "" && strings.Contains(verbs, verb[:1]) {
				l.m.Read(p+4*uint64(i), 4)
			}
		}
	}
}
