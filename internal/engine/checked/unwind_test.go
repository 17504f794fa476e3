package checked

import (
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
)

const throwing = `
@_ZTIi = external constant ptr
@_ZTId = external constant ptr
@trail = global i32 0
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
declare i32 @llvm.eh.typeid.for.p0(ptr)
define noundef i32 @throw() {
  %e = call ptr @__cxa_allocate_exception(i64 4)
  store i32 40, ptr %e
  call void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null)
  unreachable
}
define void @clean() personality ptr @__gxx_personality_v0 {
entry:
  invoke range(i32 5, 6) i32 @throw() to label %done unwind label %pad
pad:
  %two = phi i32 [ 2, %entry ]
  %caught = landingpad { ptr, i32 } cleanup
  store i32 %two, ptr @trail
  resume { ptr, i32 } %caught
done:
  ret void
}
define void @skip() personality ptr @__gxx_personality_v0 {
  invoke void @clean() to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr @_ZTId
  unreachable
done:
  ret void
}
define i32 @catch() personality ptr @__gxx_personality_v0 {
  invoke void @skip() to label %wrong unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @_ZTId catch ptr @_ZTIi
  %selector = extractvalue { ptr, i32 } %caught, 1
  %int = call i32 @llvm.eh.typeid.for.p0(ptr nonnull @_ZTIi)
  %is = icmp eq i32 %selector, %int
  br i1 %is, label %handle, label %wrong
handle:
  %e = extractvalue { ptr, i32 } %caught, 0
  %p = call ptr @__cxa_begin_catch(ptr %e)
  %value = load i32, ptr %p
  call void @__cxa_end_catch()
  %trail = load i32, ptr @trail
  %sum = add i32 %value, %trail
  ret i32 %sum
wrong:
  ret i32 -1
}
define void @promise() nounwind {
  call void @clean()
  ret void
}
define i32 @main() {
  call void @clean()
  ret i32 0
}`

func TestUnwinding(t *testing.T) {
	m := enginetest.Parse(t, throwing)
	for name, want := range map[string]string{
		"catch":   "i32 42",
		"skip":    "exception: the function throws int (40)",
		"promise": "an exception leaves @promise, which is marked nounwind",
		"":        "abort: std::terminate was called after a throw of int (40)",
	} {
		for _, run := range []engine.Engine{Run, runGeneral} {
			result, err := run(t.Context(), m, engine.Call{Func: m.Func(name)}, engine.Options{})
			got := result.String()
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, want) {
				t.Errorf("@%s gives %s, want %s", name, got, want)
			}
		}
	}
}
