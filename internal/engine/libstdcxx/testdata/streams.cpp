// String streams, file streams, and buffers and streams of the program's own.
#include <complex>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <limits>
#include <memory>
#include <sstream>
using namespace std;

static void show(const char *what, istream &in) { cout << what << ':' << in.rdstate() << ',' << in.gcount() << ' '; }

template <class T> void parse(const char *text, ios::fmtflags flags = ios::dec) {
  istringstream in(text);
  in.flags(flags | ios::skipws);
  T value = 7;
  in >> value;
  cout << value << '/' << in.rdstate();
  in.clear();
  cout << '/' << in.tellg() << ' ';
}

static void numerals() {
  for (auto text : {"12 x", "-5", "+0x1fz", "017", "70000", "-99999999999999999999", "1.5e3,", "1e", ".5", "-", "", "1e999", "true", "fals", "1"}) {
    parse<short>(text), parse<int>(text), parse<unsigned>(text), parse<long>(text, ios::hex), parse<long long>(text, {});
    parse<float>(text), parse<double>(text), parse<long double>(text), parse<bool>(text), parse<bool>(text, ios::boolalpha);
    cout << endl;
  }
  for (auto flags : {ios::dec, ios::hex | ios::showbase | ios::internal | ios::fixed, ios::oct | ios::showbase | ios::left | ios::showpoint,
                     ios::showpos | ios::internal | ios::scientific | ios::uppercase, ios::fixed | ios::scientific | ios::boolalpha}) {
    ostringstream out;
    out.flags(flags);
    out << setfill('*') << setw(9) << -42 << setw(9) << 42u << setw(7) << (short)-1 << ' ' << 0L << setw(15) << 1.5f << setprecision(3) << setw(14)
        << -1234.5678 << ' ' << 1e100L << setw(6) << true << setw(4) << 'c' << setw(5) << "s" << (void *)0 << (void *)255 << nullptr
        << complex<double>(1, -2) << setbase(16) << resetiosflags(ios::showbase) << 255 << quoted("a\"b");
    cout << out.str() << '\n';
  }
}

static void text(iostream &s) {
  s << "first line\nsecond;third  word 12 rest of it\n" << string(600, 'x') << "\nend";
  s.seekg(0);
  string line;
  char part[8], c;
  getline(s, line), cout << line, getline(s, line, ';'), cout << line;
  s >> setw(3) >> line >> part >> ws, cout << line << part << (char)s.peek();
  s.get(c), s.unget(), s.get(part, 4), show(part, s);
  s.putback('r'), s.ignore(100, '2'), show("ignore", s);
  s.getline(part, 8), show(part, s), s.clear();
  s.ignore(numeric_limits<streamsize>::max(), '\n'), cout << s.tellg() << ' ';
  getline(s, line), cout << line.size() << ' ' << s.rdbuf()->in_avail();
  s.read(part, 7), show("read", s), cout << s.tellg() << s.get();
  s.clear(), s.seekp(2), s << "XY" << flush, s.seekg(-3, ios::end), s >> line, show(line.c_str(), s);
  s.seekg(0), s.read(part, 6), cout.write(part, 6) << endl;
}

struct Shouting : streambuf {
  int overflow(int c) override {
    if (c == '!') throw c;
    return putchar(toupper(c));
  }
  int sync() override { return putchar('|'), 0; }
};

struct Counting : streambuf {
  char digit = '0';
  int underflow() override {
    if (digit == '5') return EOF;
    setg(&digit, &digit, &digit + 1);
    return ++digit;
  }
};

struct Log : ostringstream {
  ~Log() { cout << "log " << str() << endl; }
};

struct Both : stringstream {
  Both() : stringstream("3 4") {}
};

static ifstream opened(const string &name) {
  ifstream in(name);
  return in.ignore(), std::move(in);
}

int main() {
  numerals();
  stringstream memory;
  text(memory);
  {
    fstream file("data.txt", ios::in | ios::out | ios::trunc);
    text(file);
    ofstream("data.txt") << "1 2 3\n";
    ofstream more("data.txt", ios::app);
    more << 4 << ' ' << 5;
  }
  ifstream in = opened("data.txt"), missing("missing.txt");
  copy(istream_iterator<int>(in), {}, ostream_iterator<int>(cout, ","));
  in.close(), in.open("data.txt");
  cout << string(istreambuf_iterator<char>(in), {}) << in.is_open() << !missing << ifstream("data.txt").rdbuf() << endl;
  try {
    missing.exceptions(ios::failbit);
  } catch (const ios::failure &e) { cout << e.what() << e.code().message() << endl; }

  stringstream moved = std::move(memory), other("other", ios::out | ios::ate);
  other << '+';
  moved.swap(other);
  other.str("reset");
  other << 'R';
  cout << moved.str() << other.str() << endl;
  auto old = cout.rdbuf(other.rdbuf());
  cout << "captured";
  cout.rdbuf(old);
  cout << other.str() << endl;

  Shouting shouting;
  ostream loud(&shouting);
  loud << "quiet " << 1.5 << endl << "no!more";
  cout << loud.bad();
  loud.clear(), loud.exceptions(ios::badbit);
  try { loud << '!'; } catch (int c) { cout << c; }
  Counting counting;
  int n, slot = ios::xalloc();
  istream(&counting) >> n;
  cout.iword(slot + 20) = n;
  ios saved(nullptr);
  saved.copyfmt(cout);
  cout << hex << saved.iword(slot + 20) << isalpha('a', cout.getloc()) << toupper('a', locale());
  cout.copyfmt(saved);
  cout << 20 << endl;

  unique_ptr<ostream> log(new Log), both(new Both), plain(new stringstream);
  *log << "entry";
  *dynamic_cast<istream *>(both.get()) >> n;
  cout << n << !dynamic_cast<istream *>(log.get()) << endl;

  string name;
  cin >> n >> name;
  getline(cin >> ws, name);
  cout << n << name << cin.eof() << getchar() << endl;
}
