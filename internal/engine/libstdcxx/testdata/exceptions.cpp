// Throwing, catching, unwinding and run-time types.
#include <cstdio>
#include <cstdlib>
#include <cxxabi.h>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <typeinfo>
#include <vector>

struct Noisy {
  const char *name;
  Noisy(const char *name) : name(name) { printf("+%s ", name); }
  Noisy(const Noisy &other) : name(other.name) { printf("copy:%s ", name); }
  ~Noisy() { printf("-%s(%d) ", name, std::uncaught_exceptions()); }
};

struct A { int a = 1; virtual ~A() {} };
struct B : virtual A { int b = 2; };
struct C : virtual A { int c = 3; };
struct D : B, C { int d = 4; };
struct Left : A {};
struct Right : A {};
struct Twice : Left, Right {};
struct Hidden : private A { A *base() { return this; } };
struct Mine : std::runtime_error { using runtime_error::runtime_error; };
struct Own : std::exception { const char *what() const noexcept override { return "own"; } };
enum Colour { red, green };

template <class F> void attempt(F f) {
  try {
    Noisy guard("guard");
    f();
    printf("no throw");
  } catch (int n) { printf("int %d", n);
  } catch (const char *s) { printf("text %s", s ? s : "null");
  } catch (C &c) { printf("C %d %d", c.c, c.a);
  } catch (const A *a) { printf("A* %d", a ? a->a : -1);
  } catch (A &) { printf("A");
  } catch (const int *const *) { printf("int**");
  } catch (void *) { printf("void*");
  } catch (int D::*) { printf("member");
  } catch (Noisy copy) { printf("noisy ");
  } catch (const std::system_error &e) { printf("system %s %s %d", e.what(), e.code().category().name(), e.code().value());
  } catch (const std::logic_error &e) { printf("logic %s %s", typeid(e).name(), e.what());
  } catch (const std::exception &e) { printf("%s %s", typeid(e).name(), e.what());
  } catch (...) { printf("other %s", abi::__cxa_current_exception_type()->name()); }
  puts("");
}

void deep(int n) {
  Noisy local("deep");
  if (n == 0) throw n;
  deep(n - 1);
}

void nested(const std::exception &e) {
  printf("[%s]", e.what());
  try { std::rethrow_if_nested(e); } catch (const std::exception &inner) { nested(inner); }
}

int main() {
  static D d;
  static int number, *pointer = &number;
  volatile size_t huge = size_t(1) << 60;
  attempt([] { deep(2); });
  attempt([] { throw "word"; });
  attempt([] { throw nullptr; });
  attempt([] { throw D(); });
  attempt([] { throw &d; });
  attempt([] { throw (D *)nullptr; });
  attempt([] { throw Twice(); });
  attempt([] { throw Hidden(); });
  attempt([] { throw &pointer; });
  attempt([] { throw pointer; });
  attempt([] { throw &D::d; });
  attempt([] { throw green; });
  attempt([] { throw 2.5; });
  attempt([] { throw Noisy("thrown"); });
  attempt([] { throw Mine(std::string(20, 'm')); });
  attempt([] { throw Own(); });
  attempt([] { try { throw Noisy("again"); } catch (...) { try { throw; } catch (Noisy &) { printf("inner "); } throw; } });
  attempt([] { try { throw Noisy("first"); } catch (...) { throw 2; } });
  attempt([] { (void)std::vector<int>(3).at(7); });
  attempt([] { (void)std::string("abc").substr(9); });
  attempt([] { std::stoi("x"); });
  attempt([] { std::function<void()>()(); });
  attempt([] { std::shared_ptr<int> p{std::weak_ptr<int>()}; });
  attempt([&] { pointer = (int *)operator new(huge); });
  attempt([] { A a, *volatile p = &a; printf("%d", dynamic_cast<D &>(*p).d); });
  attempt([] { A *volatile none = nullptr; puts(typeid(*none).name()); });
  attempt([] { throw std::system_error(2, std::generic_category(), "open"); });
  attempt([] { std::out_of_range a("a"), b = a; a = std::out_of_range("new"); printf("%s ", b.what()); throw a; });
  attempt([] { int v[] = {2, 1}; qsort(v, 2, sizeof *v, [](const void *, const void *) -> int { throw 9; }); });

  std::exception_ptr kept;
  attempt([&] { try { throw Noisy("kept"); } catch (...) { kept = std::current_exception(); std::rethrow_exception(kept); } });
  attempt([&] { std::rethrow_exception(kept); });
  kept = std::make_exception_ptr(Mine("made"));
  attempt([&] { std::rethrow_exception(kept); });
  try {
    try { throw Own(); } catch (...) { std::throw_with_nested(Mine("outer")); }
  } catch (const std::exception &e) { nested(e); }

  Twice twice;
  Hidden hidden;
  A *volatile a = &d, *volatile right = static_cast<Right *>(&twice), *volatile base = hidden.base();
  B *volatile b = &d;
  printf("\n%d %d %d ", dynamic_cast<D *>(a)->d, dynamic_cast<C *>(b)->c, dynamic_cast<void *>(a) == &d);
  printf("%d %d ", dynamic_cast<Left *>(right) == &twice, dynamic_cast<Twice *>(right) == &twice);
  printf("%d %d %d\n", !dynamic_cast<Left *>(a), !dynamic_cast<Hidden *>(base), typeid(*a) == typeid(D));
  int status;
  char *name = abi::__cxa_demangle(typeid(std::vector<const char *>).name(), nullptr, nullptr, &status);
  printf("%s %d %s\n", name, status, typeid(unsigned long).name());
  free(name);

  std::set_terminate([] { puts("terminated"); exit(0); });
  Noisy never("never destroyed");
  throw 1;
}
