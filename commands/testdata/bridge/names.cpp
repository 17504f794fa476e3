namespace geo {
template <class T> T larger(T a, T b) { return a > b ? a : b; }
}
int twice(int x) { return x + x; }
int twice(int x, int y) { return twice(x + y); }
extern "C" int größe(int x) { return geo::larger(x, 1) + geo::larger(2L, 3L); }
