// Strings and the containers whose nodes the library manages, under random operations.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
using namespace std;

static long blocks;
void *operator new(size_t size) { return blocks++, (char *)malloc(size + 16) + 16; }
void operator delete(void *p) noexcept { if (p) blocks--, free((char *)p - 16); }

static unsigned seed = 1;
static size_t pick(size_t n) { return (seed = seed * 1103515245 + 12345) / 65536 % n; }

static void strings() {
  string s = "seed", t(20, 't');
  for (int round = 0; round < 900; round++) {
    size_t at = pick(s.size() + 1), from = pick(s.size() + 1), n = pick(12);
    char c = 'a' + pick(5);
    long found = 0;
    switch (pick(26)) {
    case 0: s += c; break;
    case 1: s.append(t, pick(t.size() + 1), n); break;
    case 2: s.insert(at, s, from, n); break;
    case 3: s.replace(at, pick(6), s.c_str() + from, min(n, s.size() - from)); break;
    case 4: s.erase(at, n); break;
    case 5: s.resize(pick(40), c); break;
    case 6: s.swap(t); break;
    case 7: t = s.substr(at, 3 * n); break;
    case 8: t = std::move(s); s = "moved"; break;
    case 9: s.insert(s.begin() + at, n, c); break;
    case 10: s.replace(s.begin(), s.begin() + at, {c, 'z'}); break;
    case 11: s.shrink_to_fit(); break;
    case 12: s.reserve(pick(70)); break;
    case 13: s = "<" + t.substr(0, 9) + c + to_string(round); break;
    case 14: found = s.find(c, at) + 100 * s.rfind(c, at); break;
    case 15: found = s.find("ab", at) + 100 * s.rfind(t.substr(0, 2)) + s.rfind("", from); break;
    case 16: found = s.find_first_of("bc", at) + 100 * s.find_last_not_of("at", from); break;
    case 17: found = s.find_last_of(t, at) + 100 * s.find_first_not_of(c); break;
    case 18: found = (s < t) + 2 * (s == t) + 4 * (s.compare(at, n, t) > 0) + 8 * (s.compare("m") < 0); break;
    case 19: reverse(s.begin(), s.end()); t.assign(s.rbegin(), s.rend()); break;
    case 20: s.assign(s, at, 20); break;
    case 21: if (!s.empty()) found = s.back() + s.front() + s.at(0), s.pop_back(); break;
    case 22: s.erase(remove(s.begin(), s.end(), c), s.end()); break;
    case 23: t = string(string_view(s).substr(at)); t += string_view("sv"); break;
    case 24: s.append(s); found = hash<string>()(s); break;
    case 25: { char part[12]; found = s.copy(part, n, at); t = c + string(part, found); } break;
    }
    printf("%s %zu %s %ld\n", s.c_str(), s.capacity(), t.c_str(), found);
  }
}

static void trees() {
  multiset<int> set;
  for (int round = 0; round < 3000; round++) {
    int key = pick(60);
    auto at = set.lower_bound(key);
    if (round / 300 % 2 == (pick(4) == 0)) set.insert(key);
    else if (at != set.end()) set.erase(at);
    if (round % 50 || set.empty()) continue;
    printf("%zu %d %d %d %td\n", set.size(), *set.begin(), *set.rbegin(), is_sorted(set.begin(), set.end()), distance(set.rbegin(), set.rend()));
  }
  map<string, int> counts;
  for (int i = 0; i < 50; i++) counts[string(1 + pick(3), 'a' + pick(3))]++;
  for (auto &[word, n] : counts) printf("%s=%d ", word.c_str(), n);
}

static void lists() {
  list<int> a, b;
  for (int round = 0; round < 200; round++) {
    auto at = next(a.begin(), pick(a.size() + 1));
    switch (pick(8)) {
    case 0: a.reverse(); break;
    case 1: a.swap(b); break;
    case 2: a.splice(at, b); break;
    case 3: a.sort(); break;
    case 4: if (at != a.end()) a.erase(at); break;
    default: a.insert(at, pick(100));
    }
    if (round % 10) continue;
    for (int x : a) printf("%d ", x);
    puts(a.empty() || a.back() == *prev(a.end()) ? "" : "broken");
  }
}

static void tables() {
  unordered_map<string, int> table;
  for (int i = 0; i < 300; i++) table["key" + to_string(pick(1000))] = i;
  table.max_load_factor(0.5);
  table["more"] = 1;
  for (auto &[key, value] : table) printf("%s:%d ", key.c_str(), value);
  table.reserve(5000);
  printf("%zu\n", table.bucket_count());
}

int main() {
  strings();
  trees();
  lists();
  tables();
  {
    mutex lock;
    lock_guard<mutex> held(lock);
    auto shared = make_shared<string>(30, 's');
    weak_ptr<string> weak = shared;
    function<size_t()> size = [shared] { return shared->size(); };
    auto array = make_unique<int[]>(4);
    printf("%ld %zu %d\n", weak.use_count(), size(), array[3]);
  }
  printf("%ld\n", blocks);
}
