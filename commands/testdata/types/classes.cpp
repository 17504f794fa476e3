struct Shared { int id; };
struct Tag {};
struct Left : virtual Shared { char side; };
struct Both : Left, Tag { virtual void f() {} unsigned flag : 3; };
template <class T> struct Box { T item; };
namespace pool { void *take(unsigned long); }
struct Hidden;
Both both;
Box<int> ints;
Box<double> doubles;
Hidden *hidden;
float *make() { return (float *)pool::take(8); }
