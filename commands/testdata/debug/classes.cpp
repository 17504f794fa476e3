namespace app { int counter = 4; enum class Mode { A, B }; }
struct Base { int id = 1; virtual ~Base() {} };
struct Shared { int shared = 9; };
struct Derived : Base, virtual Shared {
  int id = 2;
  int sum(const int &extra) { return id + shared + extra; }
};
struct Big { long n[4]; Big() { n[0] = 6; } Big(const Big &); };
Big make() {
  Big result;
  return result;
}
int add(int a) { return a + 1; }
int add(int a, int b) { return a + b; }
int main() {
  Derived *two = new Derived[2];
  app::Mode mode = app::Mode::B;
  return two[1].sum(add(1) + add(2, 3)) + make().n[0];
}
