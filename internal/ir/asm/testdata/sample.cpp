// C++ with exceptions, virtual calls and templates, and no headers, so that it builds for any target.
struct Shape { virtual ~Shape(); virtual double area() const = 0; int id = 0; };
struct Named { virtual const char *name() const { return "named"; } };
struct Square : virtual Shape, Named {
    double side;
    explicit Square(double s) : side(s) {}
    double area() const override { return side * side; }
    const char *name() const override { return "square"; }
};
Shape::~Shape() {}

template <class T, int N, template <class> class Box, class... Rest> struct Holder { Box<T> boxes[N]; static constexpr int size = N; };
template <class T> struct Plain { T value; };
Holder<int, 3, Plain, char, long> holder;

namespace outer { inline namespace v1 { enum class Mode : char { on, off }; } }
using namespace outer;
struct Guard { Guard(); ~Guard(); };
Guard global;
void risky(Mode);

double measure(double (Shape::*method)() const, int Shape::*field) {
    static Square first(2);
    Guard guard;
    try {
        Shape *s = new Square(3);
        risky(Mode::on);
        auto scale = [&](double x) { return x * (s->*field); };
        return scale((s->*method)()) + (dynamic_cast<Named *>(s) != nullptr);
    } catch (const Square &caught) {
        return caught.area();
    } catch (...) {
        throw;
    }
}
