// What emitted C++ needs beyond the language. Each part begins with a line of "//:", the names that
// it defines, and after "<" those of earlier parts that it uses. Only the parts in use are emitted.

//: Int
// Int is an integer of a width that C++ lacks. Its words are lowest first, and spare bits are zero.
template <int N> struct Int { u64 w[(N + 63) / 64]; };
template <class T> constexpr int width = 8 * sizeof(T);
template <> constexpr int width<bool> = 1;
template <int N> constexpr int width<Int<N>> = N;
template <class T> constexpr int words = (width<T> + 63) / 64;

template <class T> u64 word(T x, int i) { return i >= 0 && i < words<T> ? u64(u128(x) >> 64 * i) : 0; }
template <int N> u64 word(const Int<N> &x, int i) { return i >= 0 && i < words<Int<N>> ? x.w[i] : 0; }

// make builds an integer from its words, which it asks for lowest first.
template <class T, class F> T make(F next) {
  if constexpr (__is_class(T)) {
    T x;
    for (int i = 0; i < words<T>; i++) x.w[i] = next(i);
    x.w[words<T> - 1] &= ~u64(0) >> (64 * words<T> - width<T>);
    return x;
  } else {
    u128 low = next(0);
    return T(width<T> == 1 ? low & 1 : words<T> == 1 ? low : low | u128(next(1)) << 64);
  }
}
template <class To, class T> To resize(T x) { return make<To>([&](int i) { return word(x, i); }); }
template <class T> bool bit(T x, int i) { return word(x, i / 64) >> i % 64 & 1; }
template <class T> bool negative(T x) { return bit(x, width<T> - 1); }

template <int N> Int<N> operator~(Int<N> a) { return make<Int<N>>([&](int i) { return ~a.w[i]; }); }
template <int N> Int<N> operator&(Int<N> a, Int<N> b) { return make<Int<N>>([&](int i) { return a.w[i] & b.w[i]; }); }
template <int N> Int<N> operator|(Int<N> a, Int<N> b) { return make<Int<N>>([&](int i) { return a.w[i] | b.w[i]; }); }
template <int N> Int<N> operator^(Int<N> a, Int<N> b) { return make<Int<N>>([&](int i) { return a.w[i] ^ b.w[i]; }); }
template <int N> Int<N> operator+(Int<N> a, Int<N> b) {
  u128 sum = 0;
  return make<Int<N>>([&](int i) { return u64(sum = (sum >> 64) + a.w[i] + b.w[i]); });
}
template <int N> Int<N> operator-(Int<N> a, Int<N> b) { return ~(~a + b); }
template <int N> Int<N> operator<<(Int<N> a, Int<N> by) {
  int far = by.w[0] / 64 % N, near = by.w[0] % 64;
  return make<Int<N>>([&](int i) { return word(a, i - far) << near | word(a, i - far - 1) >> 1 >> (63 - near); });
}
template <int N> Int<N> operator>>(Int<N> a, Int<N> by) {
  int far = by.w[0] / 64 % N, near = by.w[0] % 64;
  return make<Int<N>>([&](int i) { return word(a, i + far) >> near | word(a, i + far + 1) << 1 << (63 - near); });
}
template <int N> bool operator<(Int<N> a, Int<N> b) {
  int i = words<Int<N>> - 1;
  while (i > 0 && a.w[i] == b.w[i]) i--;
  return a.w[i] < b.w[i];
}
template <int N> bool operator>(Int<N> a, Int<N> b) { return b < a; }
template <int N> bool operator<=(Int<N> a, Int<N> b) { return !(b < a); }
template <int N> bool operator>=(Int<N> a, Int<N> b) { return !(a < b); }
template <int N> bool operator!=(Int<N> a, Int<N> b) { return a < b || b < a; }
template <int N> bool operator==(Int<N> a, Int<N> b) { return !(a != b); }
template <int N> Int<N> operator*(Int<N> a, Int<N> b) {
  Int<N> product{};
  for (int j = 0; j < words<Int<N>>; j++) {
    u128 sum = 0;
    product = make<Int<N>>([&](int i) { return u64(sum = (sum >> 64) + product.w[i] + u128(a.w[j]) * word(b, i - j)); });
  }
  return product;
}
template <int N> Int<N> operator/(Int<N> a, Int<N> b) {
  if constexpr (N <= 128) return resize<Int<N>>(resize<u128>(a) / resize<u128>(b));
  Int<N> quotient{}, rest{};
  for (int i = N - 1; i >= 0; i--) {
    rest = rest + rest + resize<Int<N>>(bit(a, i));
    if (rest >= b) rest = rest - b, quotient.w[i / 64] |= u64(1) << i % 64;
  }
  return quotient;
}
template <int N> Int<N> operator%(Int<N> a, Int<N> b) { return a - a / b * b; }
//: resize < Int
//: sext < Int
template <class To, class T> To sext(T x) { return negative(x) ? To(~resize<To>(T(~x))) : resize<To>(x); }
//: biased < Int
// biased flips the sign bit, so that comparing without sign compares with it.
template <class T> T biased(T x) { return x ^ resize<T>(1) << resize<T>(width<T> - 1); }
//: ashr < Int
template <class T> T ashr(T a, T by) { return negative(a) ? ~(~a >> by) : a >> by; }
//: abs < Int
template <class T> T abs(T a) { return negative(a) ? T(T{} - a) : a; }
//: sdiv < abs
template <class T> T sdiv(T a, T b) { return negative(a ^ b) ? T{} - abs(a) / abs(b) : abs(a) / abs(b); }
//: srem < abs
template <class T> T srem(T a, T b) { return negative(a) ? T{} - abs(a) % abs(b) : abs(a) % abs(b); }
//: ctpop < Int
template <class T> T ctpop(T a) {
  int n = 0;
  for (int i = 0; i < words<T>; i++) n += __builtin_popcountll(word(a, i));
  return resize<T>(n);
}
//: ctlz < Int
template <class T> T ctlz(T a) {
  for (int i = words<T> - 1; i >= 0; i--)
    if (word(a, i)) return resize<T>(width<T> - 64 * (i + 1) + __builtin_clzll(word(a, i)));
  return resize<T>(width<T>);
}
//: cttz < Int
template <class T> T cttz(T a) {
  for (int i = 0; i < words<T>; i++)
    if (word(a, i)) return resize<T>(64 * i + __builtin_ctzll(word(a, i)));
  return resize<T>(width<T>);
}
//: bswap < Int
template <class T> T bswap(T a) {
  using Whole = Int<64 * words<T>>;
  Whole swapped = make<Whole>([&](int i) { return __builtin_bswap64(word(a, words<T> - 1 - i)); });
  return resize<T>(swapped >> resize<Whole>(width<Whole> - width<T>));
}
//: bitreverse < Int
template <class T> T bitreverse(T a) {
  T reversed{};
  for (int i = 0; i < width<T>; i++) reversed = reversed + reversed + resize<T>(bit(a, i));
  return reversed;
}
//: fshl < Int
template <class T> T fshl(T high, T low, T by) {
  if (width<T> == 1 || (by = by % resize<T>(width<T>)) == T{}) return high;
  return T(high << by | low >> T(resize<T>(width<T>) - by));
}
//: fshr < Int
template <class T> T fshr(T high, T low, T by) {
  if (width<T> == 1 || (by = by % resize<T>(width<T>)) == T{}) return low;
  return T(high << T(resize<T>(width<T>) - by) | low >> by);
}
//: sadd_overflows < Int
template <class T> bool sadd_overflows(T a, T b) { return negative(a) == negative(b) && negative(a) != negative(T(a + b)); }
//: ssub_overflows < Int
template <class T> bool ssub_overflows(T a, T b) { return negative(a) != negative(b) && negative(a) != negative(T(a - b)); }
//: uadd_overflows
template <class T> bool uadd_overflows(T a, T b) { return T(a + b) < a; }
//: usub_overflows
template <class T> bool usub_overflows(T a, T b) { return a < b; }
//: smul_overflows < sext
template <class T> bool smul_overflows(T a, T b) {
  using Wide = Int<2 * width<T>>;
  Wide product = sext<Wide>(a) * sext<Wide>(b);
  return product != sext<Wide>(resize<T>(product));
}
//: umul_overflows < Int
template <class T> bool umul_overflows(T a, T b) {
  using Wide = Int<2 * width<T>>;
  Wide product = resize<Wide>(a) * resize<Wide>(b);
  return product != resize<Wide>(resize<T>(product));
}
//: load
// Memory has no type and need not be aligned.
template <class T> T load(const char *p) { T x; __builtin_memcpy(&x, p, sizeof x); return x; }
//: store
template <class T> void store(char *p, T x) { __builtin_memcpy(p, &x, sizeof x); }
//: load_bits < Int
template <class T> T load_bits(const char *p) { Int<64 * words<T>> x{}; __builtin_memcpy(&x, p, (width<T> + 7) / 8); return resize<T>(x); }
//: store_bits < Int
template <class T> void store_bits(char *p, T x) { __builtin_memcpy(p, &x, (width<T> + 7) / 8); }
//: load_volatile store_volatile
template <class T> struct __attribute__((packed, may_alias)) Cell { volatile T value; };
// The address is hidden, or the compiler may keep a small local array in a register.
template <class T> T load_volatile(const char *p) { __asm__("" : "+r"(p)); return ((const Cell<T> *)p)->value; }
template <class T> void store_volatile(char *p, T x) { __asm__("" : "+r"(p)); ((Cell<T> *)p)->value = x; }
//: load_atomic store_atomic exchange
template <class T> T load_atomic(const char *p) { T x; __atomic_load((T *)p, &x, __ATOMIC_SEQ_CST); return x; }
template <class T> void store_atomic(char *p, T x) { __atomic_store((T *)p, &x, __ATOMIC_SEQ_CST); }
template <class T> bool exchange(char *p, T old, T x) {
  return __atomic_compare_exchange((T *)p, &old, &x, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
//: bitcast
template <class To, class T> To bitcast(T x) { To y{}; __builtin_memcpy(&y, &x, sizeof x); return y; }
//: Xmm pack lane
// A vector is passed with its lanes side by side, in a double or in an Xmm.
typedef u64 Xmm __attribute__((vector_size(16)));
template <class To, class T, class... More> To pack(T first, More... more) {
  T lanes[sizeof(To) / sizeof(T)] = {first, more...};
  To whole;
  __builtin_memcpy(&whole, lanes, sizeof whole);
  return whole;
}
template <class T, class From> T lane(From whole, int i) { T x; __builtin_memcpy(&x, (char *)&whole + i * sizeof x, sizeof x); return x; }
//: ByValue by_value
// ByValue is a byval argument. Its misaligned member keeps it on the stack however small it is.
template <u64 Size, u64 Align> struct __attribute__((packed, aligned(Align))) ByValue { char first; short misaligned; char rest[Size < 8 ? 5 : Size - 3]; };
template <u64 Size, u64 Align> ByValue<Size, Align> by_value(const char *p) { ByValue<Size, Align> x; __builtin_memcpy(&x, p, Size); return x; }
//: List
typedef __builtin_va_list List __attribute__((may_alias));
//: restart_list
// C++ cannot start a list without a fixed parameter. This puts back the register that one took, on x86-64.
inline void restart_list(char *list, u64 first) {
  char *saved;
  __builtin_memcpy(&saved, list + 16, 8);
  __builtin_memcpy(saved, &first, 8);
  __builtin_memset(list, 0, 4);
}
//: aligned
inline Ptr aligned(void *p, u64 align) { return Ptr(p) + (-u64(p) & (align - 1)); }
//: Stack < aligned
// Stack holds the allocas of a function that releases some before it returns.
struct Stack {
  Ptr top = nullptr;
  Ptr allocate(u64 size, u64 align) {
    Ptr block = Ptr(__builtin_malloc(sizeof top + size + align));
    __builtin_memcpy(block, &top, sizeof top);
    top = block;
    return aligned(block + sizeof top, align);
  }
  void restore(Ptr saved) {
    while (top != saved) {
      Ptr block = top;
      __builtin_memcpy(&top, block, sizeof top);
      __builtin_free(block);
    }
  }
  ~Stack() { restore(nullptr); }
};
//: fmodf128
extern "C" __float128 fmodf128(__float128, __float128);
