// Regular expressions, times, std::call_once and wide strings.
#include <ctime>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <regex>

int main() {
  std::string text = "to: ann@example.org, Bob@Example.COM";
  std::regex address(R"((\w+)@([a-z.]+))", std::regex::icase);
  for (std::sregex_iterator i(text.begin(), text.end(), address), end; i != end; ++i) std::cout << (*i)[1] << " at " << i->position(2) << '\n';
  std::cout << std::regex_replace(text, address, "$2!$1") << '\n';
  for (const char *wrong : {"(a", "[a", "a{2", "a{3,1}", "[z-a]", "*", "[[:none:]]", "\\2", "\\"}) {
    try {
      std::regex unused(wrong);
    } catch (const std::regex_error &e) {
      std::cout << e.code() << ' ' << e.what() << '\n';
    }
  }

  std::time_t second = 1700000000;
  std::cout << std::put_time(std::gmtime(&second), "%F at %T, %% %Ey") << '\n';

  std::once_flag flag;
  for (int i = 0; i < 2; i++) std::call_once(flag, [](int n) { std::cout << "once " << n << '\n'; }, i);

#if __cplusplus >= 202002L // before that, the members are in the library
  std::wstring wide = L"a wide string";
  wide.insert(2, 3, L'x');
  if (wide.find(L"wide") != 5 || wide >= L"b") return 1;
#endif
}
