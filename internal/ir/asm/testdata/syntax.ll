; The corners of the grammar that compilers seldom reach. The writer gives this file back exactly.
source_filename = "a\22b\\c.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "one"
module asm "two"

%0 = type { i8, %"with space" }
%"with space" = type <{ i16, [2 x <4 x float>] }>
%"0" = type opaque
%empty = type {}

$shared = comdat any
$"odd name" = comdat largest

@0 = private unnamed_addr constant [3 x i8] c"a\00\FF", align 1
@"0" = external global %"0"
@shared = linkonce_odr hidden thread_local(initialexec) global i32 -1, section ".data.x", partition "p", comdat, align 8, !note !0
@placed = weak addrspace(3) externally_initialized global i8 undef, code_model "large", no_sanitize_address, comdat($"odd name") #1
@weak = extern_weak global i32
@floats = global { half, bfloat, float, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 1.500000e+00, float 0x7FF4000020000000, double 0x3FD5555555555555, double -0.000000e+00, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@ints = global { i1, i7, i128, i200 } { i1 true, i7 -64, i128 -170141183460469231731687303715884105728, i200 18446744073709551616 }
@nested = global %0 { i8 1, %"with space" <{ i16 2, [2 x <4 x float>] [<4 x float> zeroinitializer, <4 x float> splat (float 2.000000e+00)] }> }
@none = global { %empty, <{}>, [0 x i8] } { %empty {}, <{}> <{}>, [0 x i8] [] }
@exprs = global [3 x i64] [i64 sub nsw (i64 ptrtoint (ptr @later to i64), i64 ptrtoint (ptr dso_local_equivalent @control to i64)), i64 ptrtoint (ptr no_cfi @control to i64), i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @placed to ptr) to i64)]
@ranged = global ptr getelementptr inbounds nuw inrange(-8, 16) ([3 x i64], ptr @exprs, i32 0, i32 1)
@signed = global ptr ptrauth (ptr @later, i32 0, i64 1234)
@label = global ptr blockaddress(@control, %3)
@far = global ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @further, i64 1)
@further = addrspace(2) global i16 0
@later = common global i32 0

@alias = internal alias i64, getelementptr (i64, ptr @exprs, i32 1)
@again = unnamed_addr alias i64, ptr @alias

@chosen = ifunc void (), ptr @resolver

declare !note !0 extern_weak cc 10 noundef range(i32 0, 10) i32 @declared(ptr byval(%0) align 16, i8 signext "key"="value", ...) local_unnamed_addr addrspace(1) memory(argmem: read) "quoted"

declare i32 @personality(...)

declare target("spirv.Image", void, 1, 0) @handle(<vscale x 2 x i64>)

define ptr @resolver() section "text" align 32 gc "shadow-stack" prefix i32 1 prologue i8 -112 {
  ret ptr null
}

define void @control(i32 %0, ptr %"a b") #0 personality ptr @personality !note !0 {
  switch i32 %0, label %2 [
    i32 -1, label %3
  ]

2:                                                ; preds = %1
  indirectbr ptr %"a b", [label %3]

3:                                                ; preds = %2, %1
  invoke void @control(i32 1, ptr nonnull null) [ "deopt"(i32 1, i64 2), "other"() ]
          to label %goto unwind label %pad

goto:                                             ; preds = %3
  callbr void asm sideeffect inteldialect "nop", "!i"()
          to label %"the end" [label %other]

pad:                                              ; preds = %3
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @later]
  resume { ptr, i32 } %caught

other:                                            ; preds = %goto
  unreachable

"the end":                                        ; preds = %goto
  unreachable
}

define void @funclets() personality ptr @personality {
entry:
  invoke void @funclets()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %entry
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done

cleanup:                                          ; preds = %dispatch
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

done:                                             ; preds = %handler, %entry
  ret void
}

define void @forward(ptr %p, ...) {
  musttail call void (ptr, ...) @forward(ptr %p, ...)
  ret void
}

define float @operations(ptr %p, <2 x float> %v, i64 %n) {
entry:
  %many = alloca i32, i64 %n, align 4, addrspace(5)
  %x = load atomic volatile i64, ptr %p syncscope("singlethread") acquire, align 8, !range !3
  store atomic i64 %x, ptr %p seq_cst, align 8
  fence syncscope("agent") release
  %pair = cmpxchg weak volatile ptr %p, i64 %x, i64 0 acq_rel monotonic, align 8
  %old = atomicrmw volatile fmax ptr %p, float 1.000000e+00 monotonic, align 4
  %ok = extractvalue { i64, i1 } %pair, 1, !note !0
  %deep = insertvalue { i8, [2 x i1] } poison, i1 %ok, 1, 0
  %lanes = getelementptr nusw i8, ptr %p, <2 x i64> <i64 0, i64 1>
  %mixed = shufflevector <2 x float> %v, <2 x float> undef, <3 x i32> <i32 0, i32 poison, i32 3>
  %less = fcmp nnan ninf ult <2 x float> %v, zeroinitializer
  %best = select fast <2 x i1> %less, <2 x float> %v, <2 x float> %v
  %small = trunc nuw nsw i64 %n to i8
  %large = uitofp nneg i8 %small to float
  %bits = or disjoint i8 %small, 1
  %half = ashr exact i8 %bits, 1
  %fixed = freeze i8 %half
  %next = va_arg ptr %p, double
  %result = notail call reassoc float @operations(ptr %p, <2 x float> %best, i64 0)
  br label %loop

loop:                                             ; preds = %loop, %entry
  %sum = phi nsz float [ %large, %entry ], [ %negated, %loop ], !note !0
  %negated = fneg arcp contract afn float %sum
  br label %loop, !llvm.loop !1
}

attributes #0 = { alignstack=16 nounwind uwtable(sync) "a"="b" }
attributes #1 = { "bss-section"="x" }

!named = !{!0, !2, !4, !5}
!with\20space = !{}

!0 = !{}
!1 = distinct !{!1, !{!"inline", null}}
!2 = !{ptr @later, !"\01", <2 x i8> <i8 1, i8 2>, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_deref)}
!3 = !{i64 0, i64 9}
!4 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!0, !"x"})
!5 = !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, name: "T", value: !"Box")
