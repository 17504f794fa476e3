// Each rounding mode, in arithmetic and in the library.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#pragma STDC FENV_ACCESS ON

int main(void) {
  volatile double one = 1, three = 3, half = 2.5;
  int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int i = 0; i < 4; i++) {
    fenv_t saved;
    fegetenv(&saved);
    fesetround(modes[i]);
    printf("%d %d %a %a %ld %g %.2f %.0f\n", fegetround(), FLT_ROUNDS, one / three, -one / three, lrint(half), nearbyint(-half), 0.25, 2.0);
    fesetenv(&saved);
    printf("%d\n", fegetround());
  }
}
