// C++ that leans on the standard library.
#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

int count(const std::vector<std::string> &words) {
    std::map<std::string, std::shared_ptr<int>> seen;
    for (const auto &word : words) {
        if (word.empty()) throw std::invalid_argument("empty");
        seen.emplace(word, std::make_shared<int>(std::count(word.begin(), word.end(), 'a')));
    }
    return seen.size();
}
