; The usual cases of exp, log, pow, sin and cos, so that a call need not leave WebAssembly.
;
; Each computes its result as a sum hi + lo, with a bound on the error, which is called its doubt. If the
; whole range rounds to one double, that is the correctly rounded result, and so also the one that
; package elementary gives. Otherwise it returns zero, and the library is asked. That happens in a few
; calls of a hundred. The method is Ziv's: "Fast evaluation of elementary mathematical functions
; with correctly rounded last bit" (1991). elementary/tables.go describes the tables.
;
; Adding 1.5 * 2^n to a small number and taking it away again rounds that to a multiple of 2^(n-52).

@quick.powers = external global [128 x [2 x double]]
@quick.logarithms = external global [193 x [3 x double]]
@quick.sines = external global [640 x [2 x double]]

declare double @llvm.fabs.f64(double)
declare double @llvm.fmuladd.f64(double, double, double)

define double @quick.exp(double %x) {
  %y = call double @exponential(double %x, double 0.0, double 0.0)
  ret double %y
}

; e^(x + tail) = 2^(k/128) * e^r, where r is below 2^-8.
define double @exponential(double %x, double %tail, double %given.doubt) {
  %size = call double @llvm.fabs.f64(double %x)
  %usual = fcmp olt double %size, 700.0
  br i1 %usual, label %reduce, label %unsure
reduce:
  %shifted = call double @llvm.fmuladd.f64(double %x, double 184.6649652337873, double 6755399441055744.0)
  %k = fsub double %shifted, 6755399441055744.0
  ; ln 2 / 128 is in two parts, of which the first is so short that this product is exact.
  %r.hi = call double @llvm.fmuladd.f64(double %k, double -0.0054152123482253955, double %x)
  %r.lo = call double @llvm.fmuladd.f64(double %k, double 1.0082281460997769e-13, double %tail)
  %r = fadd double %r.hi, %r.lo
  %p3 = call double @llvm.fmuladd.f64(double %r, double 0.001388888888888889, double 0.008333333333333333)
  %p2 = call double @llvm.fmuladd.f64(double %r, double %p3, double 0.041666666666666664)
  %p1 = call double @llvm.fmuladd.f64(double %r, double %p2, double 0.16666666666666666)
  %series = call double @llvm.fmuladd.f64(double %r, double %p1, double 0.5)
  %r2 = fmul double %r, %r
  %growth = call double @llvm.fmuladd.f64(double %r2, double %series, double %r)

  %k.bits = bitcast double %shifted to i64
  %j = and i64 %k.bits, 127
  %entry = getelementptr [2 x double], ptr @quick.powers, i64 %j
  %entry.lo = getelementptr double, ptr %entry, i64 1
  %power.lo = load double, ptr %entry.lo
  %hi = load double, ptr %entry
  %lo = call double @llvm.fmuladd.f64(double %hi, double %growth, double %power.lo)

  %doubt = fadd double %given.doubt, 3.469446951953614e-18 ; 2^-58
  %lo.least = fsub double %lo, %doubt
  %lo.most = fadd double %lo, %doubt
  %least = fadd double %hi, %lo.least
  %most = fadd double %hi, %lo.most
  %sure = fcmp oeq double %least, %most
  br i1 %sure, label %scale, label %unsure
scale:
  %whole = lshr i64 %k.bits, 7
  %exponent = shl i64 %whole, 52
  %bits = bitcast double %least to i64
  %scaled = add i64 %bits, %exponent
  %y = bitcast i64 %scaled to double
  ret double %y
unsure:
  ret double 0.0
}

define double @quick.log(double %x) {
  %log = call [3 x double] @logarithm(double %x)
  %hi = extractvalue [3 x double] %log, 0
  %lo = extractvalue [3 x double] %log, 1
  %doubt = extractvalue [3 x double] %log, 2
  %lo.least = fsub double %lo, %doubt
  %lo.most = fadd double %lo, %doubt
  %least = fadd double %hi, %lo.least
  %most = fadd double %hi, %lo.most
  %sure = fcmp oeq double %least, %most
  br i1 %sure, label %done, label %unsure
done:
  ret double %least
unsure:
  ret double 0.0
}

; With x = 2^e * c * (1 + r), where c is a multiple of 1/128, this gives hi, lo and the doubt of
; e * ln 2 + log c + log(1 + r). Unless x is positive and normal, the doubt is infinite.
define [3 x double] @logarithm(double %x) {
  %bits = bitcast double %x to i64
  %above.least = sub i64 %bits, u0x0010000000000000
  %usual = icmp ult i64 %above.least, u0x7FE0000000000000
  br i1 %usual, label %reduce, label %unsure
reduce:
  ; m = x / 2^e is from 0.75 to 1.5.
  %above.three.quarters = sub i64 %bits, u0x3FE8000000000000
  %e.integer = ashr i64 %above.three.quarters, 52
  %e = sitofp i64 %e.integer to double
  %exponent = shl i64 %e.integer, 52
  %m.bits = sub i64 %bits, %exponent
  %m = bitcast i64 %m.bits to double
  %shifted = fadd double %m, 52776558133248.0
  %c = fsub double %shifted, 52776558133248.0
  %shifted.bits = bitcast double %shifted to i64
  %j = and i64 %shifted.bits, 255
  %entry = getelementptr [3 x double], ptr @quick.logarithms, i64 %j
  %entry.inverse = getelementptr double, ptr %entry, i64 2
  %entry.lo = getelementptr double, ptr %entry, i64 1
  %inverse = load double, ptr %entry.inverse
  %log.c.lo = load double, ptr %entry.lo
  %log.c.hi = load double, ptr %entry

  %d = fsub double %m, %c
  %r = fmul double %d, %inverse
  %r.shifted = fadd double %r, 1536.0
  %r.hi = fsub double %r.shifted, 1536.0
  %d.hi = fmul double %r.hi, %c
  %d.lo = fsub double %d, %d.hi
  ; The three terms of hi are multiples of 2^-42, so their sum is exact.
  %table.hi = call double @llvm.fmuladd.f64(double %e, double 0.6931471805598903, double %log.c.hi)
  %table.lo = call double @llvm.fmuladd.f64(double %e, double 5.497923018708371e-14, double %log.c.lo)
  %hi = fadd double %table.hi, %r.hi
  %small = call double @llvm.fmuladd.f64(double %d.lo, double %inverse, double %table.lo)
  %p5 = call double @llvm.fmuladd.f64(double %r, double -0.125, double 0.14285714285714285)
  %p4 = call double @llvm.fmuladd.f64(double %r, double %p5, double -0.16666666666666666)
  %p3 = call double @llvm.fmuladd.f64(double %r, double %p4, double 0.2)
  %p2 = call double @llvm.fmuladd.f64(double %r, double %p3, double -0.25)
  %p1 = call double @llvm.fmuladd.f64(double %r, double %p2, double 0.3333333333333333)
  %series = call double @llvm.fmuladd.f64(double %r, double %p1, double -0.5)
  %r2 = fmul double %r, %r
  %lo = call double @llvm.fmuladd.f64(double %r2, double %series, double %small)

  %size = call double @llvm.fabs.f64(double %hi)
  %doubt.of.sum = call double @llvm.fmuladd.f64(double %size, double 2.710505431213761e-20, double 2.5849394142282115e-26) ; 2^-65 and 2^-85
  %doubt = call double @llvm.fmuladd.f64(double %r2, double 8.881784197001252e-16, double %doubt.of.sum) ; 2^-50
  %one = insertvalue [3 x double] poison, double %hi, 0
  %two = insertvalue [3 x double] %one, double %lo, 1
  %three = insertvalue [3 x double] %two, double %doubt, 2
  ret [3 x double] %three
unsure:
  ret [3 x double] [double 0.0, double 0.0, double 0x7FF0000000000000]
}

; x^y = e^(y * log x). Both factors are cut to 26 bits, so that the main part of the product is exact.
define double @quick.pow(double %x, double %y) {
  %is.square = fcmp oeq double %y, 2.0
  br i1 %is.square, label %square, label %general
square:
  %x2 = fmul double %x, %x
  ret double %x2
general:
  %log = call [3 x double] @logarithm(double %x)
  %hi = extractvalue [3 x double] %log, 0
  %lo = extractvalue [3 x double] %log, 1
  %log.doubt = extractvalue [3 x double] %log, 2
  %sum = fadd double %hi, %lo
  %sum.bits = bitcast double %sum to i64
  %log.hi.bits = and i64 %sum.bits, u0xFFFFFFFFF8000000
  %log.hi = bitcast i64 %log.hi.bits to double
  %hi.rest = fsub double %hi, %log.hi
  %log.lo = fadd double %hi.rest, %lo
  %y.bits = bitcast double %y to i64
  %y.hi.bits = and i64 %y.bits, u0xFFFFFFFFF8000000
  %y.hi = bitcast i64 %y.hi.bits to double
  %y.lo = fsub double %y, %y.hi
  %product.hi = fmul double %y.hi, %log.hi
  %cross = fmul double %y.lo, %log.hi
  %product.lo = call double @llvm.fmuladd.f64(double %y, double %log.lo, double %cross)
  %size = call double @llvm.fabs.f64(double %y)
  %product.doubt = fmul double %size, %log.doubt
  %doubt = fmul double %product.doubt, 2.0 ; since the result, before it is scaled, is below 2
  %power = call double @exponential(double %product.hi, double %product.lo, double %doubt)
  ret double %power
}

define double @quick.sin(double %x) {
  %y = call double @sine(double %x, i64 0)
  ret double %y
}

define double @quick.cos(double %x) {
  %y = call double @sine(double %x, i64 128)
  ret double %y
}

; The sine of x + ahead * π/256. With that angle as a + r, where a is a multiple of π/256, this is
; sin a + r cos a + (cos r - 1) sin a + (sin r - r) cos a.
define double @sine(double %x, i64 %ahead) {
  %size = call double @llvm.fabs.f64(double %x)
  %usual = fcmp olt double %size, 1.5e6
  br i1 %usual, label %reduce, label %unsure
reduce:
  %shifted = call double @llvm.fmuladd.f64(double %x, double 81.48733086305042, double 6755399441055744.0)
  %k = fsub double %shifted, 6755399441055744.0
  ; π/256 is in three parts, of which the first two are so short that their products are exact.
  %rough = call double @llvm.fmuladd.f64(double %k, double -0.01227184641174972, double %x)
  %second = fmul double %k, -1.0866459121405825e-10
  %nearly = fsub double %rough, %second
  %r.shifted = fadd double %nearly, 100663296.0
  %r.hi = fsub double %r.shifted, 100663296.0
  %rough.rest = fsub double %rough, %r.hi
  %nearly.rest = fsub double %rough.rest, %second
  %r.lo = call double @llvm.fmuladd.f64(double %k, double -4.783776559169348e-19, double %nearly.rest)
  %r = fadd double %r.hi, %r.lo

  %k.bits = bitcast double %shifted to i64
  %turned = add i64 %k.bits, %ahead
  %j = and i64 %turned, 511
  %entry = getelementptr [2 x double], ptr @quick.sines, i64 %j
  %entry.sin.lo = getelementptr double, ptr %entry, i64 1
  %entry.cos.hi = getelementptr double, ptr %entry, i64 256
  %entry.cos.lo = getelementptr double, ptr %entry, i64 257
  %cos.lo = load double, ptr %entry.cos.lo
  %cos.hi = load double, ptr %entry.cos.hi
  %sin.lo = load double, ptr %entry.sin.lo
  %sin.hi = load double, ptr %entry
  %sin = fadd double %sin.hi, %sin.lo
  %cos = fadd double %cos.hi, %cos.lo

  ; These three are multiples of 2^-26, so hi is exact.
  %hi = call double @llvm.fmuladd.f64(double %r.hi, double %cos.hi, double %sin.hi)
  %r2 = fmul double %r, %r
  %c1 = call double @llvm.fmuladd.f64(double %r2, double -0.001388888888888889, double 0.041666666666666664)
  %cos.series = call double @llvm.fmuladd.f64(double %r2, double %c1, double -0.5)
  %s1 = call double @llvm.fmuladd.f64(double %r2, double -0.0001984126984126984, double 0.008333333333333333)
  %sin.series = call double @llvm.fmuladd.f64(double %r2, double %s1, double -0.16666666666666666)
  %slope = fmul double %r, %cos
  %odd = fmul double %slope, %sin.series
  %curve = call double @llvm.fmuladd.f64(double %sin, double %cos.series, double %odd)
  %cross = call double @llvm.fmuladd.f64(double %r.lo, double %cos.hi, double %sin.lo)
  %straight = call double @llvm.fmuladd.f64(double %r, double %cos.lo, double %cross)
  %lo = call double @llvm.fmuladd.f64(double %r2, double %curve, double %straight)

  %hi.size = call double @llvm.fabs.f64(double %hi)
  %doubt = call double @llvm.fmuladd.f64(double %hi.size, double 2.168404344971009e-19, double 2.6469779601696886e-23) ; 2^-62 and 2^-75
  %lo.least = fsub double %lo, %doubt
  %lo.most = fadd double %lo, %doubt
  %least = fadd double %hi, %lo.least
  %most = fadd double %hi, %lo.most
  %sure = fcmp oeq double %least, %most
  br i1 %sure, label %done, label %unsure
done:
  ret double %least
unsure:
  ret double 0.0
}
