package enginetest

import (
	"strconv"
	"strings"
	"testing"

	"irlab/internal/engine"
)

// copyByLanes copies a vector three lanes at a time, and gives a status of 1 if the copy differs. Each index
// that is not a constant becomes a select for each lane, with more values alive than there are registers.
const copyByLanes = `
@source = global <LANES x TYPE> zeroinitializer
@copy = global <LANES x TYPE> zeroinitializer
declare i32 @memcmp(ptr, ptr, i64)
define i32 @main() {
entry:
  br label %fill
fill:
  %n = phi i64 [ 0, %entry ], [ %n.next, %fill ]
  %n.next = add i64 %n, 1
  %number = uitofp i64 %n.next to TYPE
  %p = getelementptr TYPE, ptr @source, i64 %n
  store TYPE %number, ptr %p
  %full = icmp eq i64 %n.next, LANES
  br i1 %full, label %load, label %fill
load:
  %source = load <LANES x TYPE>, ptr @source
  br label %row
row:
  %start = phi i64 [ 0, %load ], [ %start.next, %row.end ]
  %so.far = phi <LANES x TYPE> [ undef, %load ], [ %between, %row.end ]
  br label %even
even:
  %i = phi i64 [ 0, %row ], [ %i.next, %odd ]
  %before = phi <LANES x TYPE> [ %so.far, %row ], [ %after, %odd ]
  %j = add i64 %start, %i
  %x = extractelement <LANES x TYPE> %source, i64 %j
  %between = insertelement <LANES x TYPE> %before, TYPE %x, i64 %j
  %third = icmp eq i64 %i, 2
  br i1 %third, label %row.end, label %odd
odd:
  %k = add i64 %j, 1
  %y = extractelement <LANES x TYPE> %source, i64 %k
  %after = insertelement <LANES x TYPE> %between, TYPE %y, i64 %k
  %i.next = add i64 %i, 2
  br label %even
row.end:
  %start.next = add i64 %start, 3
  %last = icmp eq i64 %start.next, LANES
  br i1 %last, label %done, label %row
done:
  store <LANES x TYPE> %between, ptr @copy
  %end = getelementptr TYPE, ptr null, i64 LANES
  %size = ptrtoint ptr %end to i64
  %order = call i32 @memcmp(ptr @source, ptr @copy, i64 %size)
  %differs = icmp ne i32 %order, 0
  %status = zext i1 %differs to i32
  ret i32 %status
}`

// CopyByLanes runs that program on floats and on doubles. The number of lanes must be a multiple of three.
func CopyByLanes(t *testing.T, run engine.Engine, lanes int) {
	for _, typ := range []string{"float", "double"} {
		Expect(t, run, strings.NewReplacer("TYPE", typ, "LANES", strconv.Itoa(lanes)).Replace(copyByLanes), "")
	}
}
