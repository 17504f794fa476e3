// The standard streams, with "3 -4 x 2.5 ff 7 8 nine" on standard input.
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <memory>
#include <vector>
using namespace std;

struct Shape {
  virtual double area() const = 0;
  virtual ~Shape() { cout << "gone\n"; }
};
struct Square : Shape {
  double area() const override { return 1.0 / 3; }
};

static Shape &lasting() {
  static Square one;
  return one;
}

int main() {
  ios::sync_with_stdio(false);
  cin.tie(nullptr);
  short small;
  long large;
  char letter;
  float real;
  unsigned mask;
  cin >> small >> large >> letter >> real >> hex >> mask >> dec;
  cout << small << ' ' << large << letter << real << " " << mask << endl;
  vector<int> rest;
  int n = 5;
  while (cin >> n) rest.push_back(n);
  sort(rest.rbegin(), rest.rend());
  for (int x : rest) cout << setw(4) << x << left << setfill('.') << setw(3) << "|";
  cout << n << cin.fail() << cin.eof() << boolalpha << !cin << flush;
  cin.clear();
  while (cin >> letter) cout.put(letter);
  cout << cin.eof() << '\n' << right << hex << showbase << -1 << ' ' << uppercase << 255ull << oct << ' ' << 8 << dec << nouppercase;
  cout << internal << showpos << setw(6) << 42 << 7u << noshowpos << (void *)0 << '\n';
  unique_ptr<Shape> shape(new Square);
  cout << shape->area() << ' ' << 1e10 << fixed << setprecision(2) << ' ' << lasting().area() << scientific << ' ' << 1.5L << endl;
}
