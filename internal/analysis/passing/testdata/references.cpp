// The comment after a call is the verdict on its first argument.
struct Account { int balance; short branch; long history[4]; Account *partner;
  int get() const; void set(int);
  const int &seen() const;
  const int &unseen() const;
};
struct Big { long n[5]; };
void take(const int &);
void takeLong(const long &);
void takePointer(int *);
void takeBig(Big);
int shared;
const int *kept;
#define APART __attribute__((noinline))
APART const int &Account::seen() const { return balance; }
APART const int &same(const int &n) { return n; }
APART const int &larger(const int &x, const int &y) { return x < y ? y : x; }
APART void takeAndKeep(const int &n) { kept = &n; }
APART void takeAndForward(const int &n) { (takeAndKeep)(n); }
APART const int &takeAndReturn(const int &n) { return n; }
APART void takeAndRead(const int &n) { shared = n; }

void field(Account &a) { take(a.balance); } //= direct
void narrower(Account &a) { take(a.branch); } //= temporary never
void global() { take(shared); } //= direct
void element(Account &a, int i) { takeLong(a.history[i]); } //= direct
void chain(Account &a) { take(a.partner->partner->balance); } //= direct
void parameter(int n) { take(n); } //= direct
void local() { int n = 4; take(n); shared = n; } //= direct
void heap() { take(*new int(1)); } //= direct
void computed(Account &a) { take(a.balance + 1); } //= temporary never
void getter(Account &a) { take(a.get()); } //= temporary never
void accessor(Account &a) { take(a.seen()); } //= direct
void hidden(Account &a) { take(a.unseen()); } //= either
void through(Account &a) { take(same(a.branch)); } //= temporary never
void throughToField(Account &a) { take(same(a.balance)); } //= direct
void mixed(Account &a) { take(larger(a.balance, a.branch)); } //= either never
void paths(Account &a, bool c) { const int &copy = a.branch; take(c ? a.balance : copy); } //= either never
void byValue(Big &b) { takeBig(b); } //= temporary never
void copiedBack(Account &a) { int n = a.branch; takePointer(&n); a.branch = n; } //= temporary always
void setBack(Account &a) { int n = a.get(); takePointer(&n); a.set(n); } //= temporary always
void maybeBack(Account &a, bool c) { int n = a.branch; takePointer(&n); if (c) a.branch = n; } //= temporary on some paths
void elsewhere(Account &a) { int n = a.branch; takePointer(&n); shared = n; } //= direct
void keeps(Account &a) { takeAndKeep(a.branch); } //= temporary never, outlives
void keepsField(Account &a) { takeAndKeep(a.balance); } //= direct
void forwards(Account &a) { takeAndForward(a.branch); } //= temporary never, outlives
void reads(Account &a) { takeAndRead(a.branch); } //= temporary never
int dangles(Account &a) { const int &r = takeAndReturn(a.branch); return r; } //= temporary never, outlives
const int &returns(Account &a) { return takeAndReturn(a.branch); } //= temporary never, outlives
