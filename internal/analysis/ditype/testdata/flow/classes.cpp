// Bases, new, and pointers to members.
#include <new>
#include <stdlib.h>

struct Top { int *top; };
struct Middle : Top { short *middle; };
struct Bottom : Middle { float *bottom; };
struct Second { long pad; double *second; };
struct Both : Top, Second { char **own; };
struct Empty {};
struct Thin : Empty { static int shared; long *thin; };
struct Shared { long pad; unsigned *shared; };
struct Left : virtual Shared { int left; };
struct Right : virtual Shared { int right; };
struct Diamond : Left, Right { int own; };
struct Tidy { int n; ~Tidy(); };
struct Remote { virtual void key(); int *hidden; };
struct Pooled { long n[2]; static void *operator new(size_t); };
struct Owner { float pad; Second part; };
template <class T> struct Box { long n; T *items; T *&get() { return items; } };
namespace outer { struct Inner { int n; }; }
Diamond diamond;

void second_base(Both *b) { b->second = (double *)malloc(8); } //= double * | name b->second
void middle_class(Bottom *b) { b->middle = (short *)malloc(8); } //= short * | name b->middle
void empty_base(Thin &t) { t.thin = (long *)malloc(8); } //= long * | name t.thin
void virtual_base(Left *l) { l->shared = (unsigned *)malloc(8); } //= unsigned int *
void virtual_complete() { diamond.shared = (unsigned *)malloc(8); } //= unsigned int *
void downcast(Top *t) { static_cast<Bottom *>(t)->bottom = (float *)malloc(8); } //= float *
void downcast_back(Second *s) { static_cast<Both *>(s)->own = (char **)malloc(8); } //= char **
void only_declared(Remote *r) { r->hidden = (int *)malloc(8); } //= ? | note -fstandalone-debug
void member_pointer(Owner *o, Second Owner::*part) { (o->*part).second = (double *)malloc(8); } //= double *
void member_pointer_alone(Both *b, char **Both::*m) { b->*m = (char **)malloc(8); } //= char **
void reference(Box<short> &b) { b.get() = (short *)malloc(8); } //= short *
void instance(Box<float> *b) { b->items = (float *)malloc(8); } //= float *
struct Rows { Rows(); long **data; long *&operator[](int i) { return data[i]; } };
void subscript(Rows &rows) { rows[2] = (long *)malloc(8); } //= long *
Top *derived() { return new Bottom; } //= Bottom * | count 1
int *array(long n) { return new int[n]; } //= int * | count n
int **pointers() { return new int *[4]; } //= int ** | count 4
Tidy *cookie(long n) { return new Tidy[n]; } //= Tidy * | count n | note new[] keeps
Tidy *constant_cookie() { return new Tidy[5]; } //= Tidy * | count 5 | name constant_cookie(…)
Second *no_cookie() { return new Second[5]; } //= Second * | count 5
outer::Inner *quiet() { return new (std::nothrow) outer::Inner; } //= outer::Inner *
Pooled *own_operator() { return new Pooled; } //= Pooled * | count 1
Second *raw_operator(long n) { return static_cast<Second *>(::operator new(n * sizeof(Second))); } //= Second * | count n
